//! When each filter fires, and what it reports.

use std::io::{self, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::os::unix::net::UnixStream;

use kqueue_model::*;

use crate::kq::*;

#[test]
fn a_condition_that_already_holds_is_reported_for_as_long_as_it_holds() {
    let (kq, (ours, _theirs)) = (Kq::new(), readable_pair());
    kq.change(tagged(usize::MAX - 1, read(&ours, EV_ADD)));
    for _ in 0..3 {
        let event = kq.one();
        assert_eq!((event.ident, event.filter), (read(&ours, 0).ident, EVFILT_READ));
        assert_eq!((event.udata.addr(), event.flags & EV_EOF), (usize::MAX - 1, 0));
    }
    consume(&ours, 1);
    assert_eq!(kq.filters(), []);
}

#[test]
fn many_triggers_make_one_event_whose_data_counts_the_bytes() {
    let (kq, (ours, mut theirs)) = (Kq::new(), UnixStream::pair().unwrap());
    kq.change(read(&ours, EV_ADD | EV_CLEAR));
    for _ in 0..3 {
        theirs.write_all(b"four").unwrap();
    }
    assert_eq!(kq.one().data, 12);
}

#[test]
fn an_event_whose_condition_has_passed_is_not_returned() {
    let (kq, (ours, _theirs)) = (Kq::new(), readable_pair());
    kq.change(read(&ours, EV_ADD | EV_CLEAR));
    consume(&ours, 1);
    assert_eq!(kq.filters(), []);
}

#[test]
fn ev_clear_reports_each_arrival_once() {
    let (kq, (ours, mut theirs)) = (Kq::new(), tcp_pair());
    kq.change(read(&ours, EV_ADD | EV_CLEAR));
    for unread in 1..=3 {
        theirs.write_all(b"x").unwrap();
        assert_eq!(kq.one().data, unread);
        assert_eq!(kq.filters(), []);
    }
}

#[test]
fn one_descriptor_can_have_a_level_filter_and_an_edge_filter() {
    let (kq, (ours, _theirs)) = (Kq::new(), readable_pair());
    kq.change(tagged(1, read(&ours, EV_ADD)));
    kq.change(tagged(2, write(&ours, EV_ADD | EV_CLEAR)));
    let events: Vec<_> = kq.poll().iter().map(|event| (event.filter, event.udata.addr())).collect();
    assert_eq!(events, [(EVFILT_READ, 1), (EVFILT_WRITE, 2)]);
    assert_eq!(kq.filters(), [EVFILT_READ]);
}

#[test]
fn deleting_one_filter_leaves_the_other() {
    let (kq, (ours, mut theirs)) = (Kq::new(), UnixStream::pair().unwrap());
    kq.call(&[read(&ours, EV_ADD), write(&ours, EV_ADD)], 0, None).unwrap();
    kq.change(write(&ours, EV_DELETE));
    assert_eq!(kq.filters(), []);
    theirs.write_all(b"x").unwrap();
    assert_eq!(kq.filters(), [EVFILT_READ]);
}

#[test]
#[cfg_attr(not(target_arch = "x86_64"), ignore = "qemu-user does not pass TCP_INFO on")]
fn an_edge_on_one_tcp_filter_does_not_fire_the_other() {
    let (kq, (ours, mut theirs)) = (Kq::new(), tcp_pair());
    kq.call(&[read(&ours, EV_ADD | EV_CLEAR), write(&ours, EV_ADD | EV_CLEAR)], 0, None).unwrap();
    assert_eq!(kq.one().filter, EVFILT_WRITE);
    theirs.write_all(b"x").unwrap();
    assert_eq!(kq.one().filter, EVFILT_READ);

    ours.set_nonblocking(true).unwrap();
    consume(&theirs, fill(&ours));
    assert_eq!(kq.one().filter, EVFILT_WRITE);
}

#[test]
fn the_write_filter_is_silent_while_the_buffer_is_full() {
    for mode in [0, EV_CLEAR] {
        let (kq, (ours, theirs)) = (Kq::new(), UnixStream::pair().unwrap());
        ours.set_nonblocking(true).unwrap();
        kq.change(write(&ours, EV_ADD | mode));
        let room = kq.one().data;
        let sent = fill(&ours);
        assert_eq!(kq.filters(), []);
        consume(&theirs, sent);
        assert_eq!(kq.one().data, room);
    }
}

#[test]
fn a_listener_fires_for_each_new_client() {
    let (kq, listener) = (Kq::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    kq.change(read(&listener, EV_ADD | EV_CLEAR));
    assert_eq!(kq.filters(), []);
    for waiting in 1..=3 {
        let _client = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
        let backlog = kq.one().data;
        // Under qemu-user the length of the queue cannot be had, and the model says 1.
        assert!(backlog == waiting || (backlog == 1 && !cfg!(target_arch = "x86_64")));
    }
}

#[test]
fn eof_can_come_with_data_still_to_read_and_only_for_its_own_direction() {
    let (kq, (ours, theirs)) = (Kq::new(), readable_pair());
    theirs.shutdown(Shutdown::Write).unwrap();
    kq.call(&[read(&ours, EV_ADD), write(&ours, EV_ADD)], 0, None).unwrap();
    let eofs = || kq.poll().iter().map(|event| event.flags & EV_EOF != 0).collect::<Vec<_>>();
    assert_eq!(kq.poll()[0].data, 1);
    assert_eq!(eofs(), [true, false]);
    theirs.shutdown(Shutdown::Read).unwrap();
    assert_eq!(eofs(), [true, true]);
}

#[test]
fn a_fin_is_an_edge() {
    let (kq, (ours, mut theirs)) = (Kq::new(), tcp_pair());
    kq.change(read(&ours, EV_ADD | EV_CLEAR));
    theirs.write_all(b"x").unwrap();
    assert_eq!(kq.one().flags & EV_EOF, 0);
    theirs.shutdown(Shutdown::Write).unwrap();
    assert_eq!(kq.one().flags & EV_EOF, EV_EOF);
}

#[test]
fn a_reset_wakes_a_writer_and_leaves_the_error_for_it() {
    let (kq, (ours, theirs)) = (Kq::new(), tcp_pair());
    ours.set_nonblocking(true).unwrap();
    kq.change(write(&ours, EV_ADD | EV_CLEAR));
    kq.one();
    fill(&ours);
    drop(theirs); // Closing with bytes unread sends a reset.
    while kq.one().flags & EV_EOF == 0 {}
    assert_eq!(ours.take_error().unwrap().unwrap().kind(), io::ErrorKind::ConnectionReset);
}

#[test]
fn pipes_report_bytes_room_and_the_other_end_leaving() {
    let (kq, (reader, mut writer)) = (Kq::new(), io::pipe().unwrap());
    kq.change(write(&writer, EV_ADD));
    let room = kq.one().data;
    writer.write_all(b"abc").unwrap();
    assert_eq!(kq.one().data, room - 3);
    drop(writer);
    kq.change(read(&reader, EV_ADD));
    let event = kq.one();
    assert_eq!((event.data, event.flags & EV_EOF), (3, EV_EOF));

    let (kq, (_, writer)) = (Kq::new(), io::pipe().unwrap());
    kq.change(write(&writer, EV_ADD));
    assert_eq!(kq.one().flags & EV_EOF, EV_EOF);
}

#[test]
fn a_user_event_fires_when_triggered_and_only_ev_clear_resets_it() {
    for (mode, afterwards) in [(EV_CLEAR, 0), (0, 1)] {
        let kq = Kq::new();
        kq.change(user(7, EV_ADD | mode, 0));
        assert_eq!(kq.filters(), []);
        kq.change(user(7, 0, NOTE_TRIGGER));
        kq.change(user(7, 0, NOTE_TRIGGER));
        let event = kq.one();
        assert_eq!((event.ident, event.filter), (7, EVFILT_USER));
        assert_eq!(kq.poll().len(), afterwards);
    }
}

#[test]
fn a_user_event_carries_24_bits_of_flags() {
    let kq = Kq::new();
    kq.change(user(1, EV_ADD, NOTE_TRIGGER));
    for (operation, expected) in [
        (NOTE_FFCOPY | 0xff_00f0, 0xff_00f0),
        (NOTE_FFOR | 0x00_000f, 0xff_00ff),
        (NOTE_FFAND | 0x0f_ff3c, 0x0f_003c),
        (NOTE_FFNOP | 0x12_3456, 0x0f_003c),
    ] {
        kq.change(user(1, 0, operation));
        assert_eq!(kq.one().fflags, expected);
    }
}
