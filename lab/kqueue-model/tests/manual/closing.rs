//! Closing a descriptor removes its events.

use std::io::Write;
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;

use kqueue_model::*;

use crate::kq::*;

/// Closes `old` and gives its number to `new`, with no gap in which another test could take it.
fn replace(old: &UnixStream, new: &UnixStream) {
    // SAFETY: both are open, and `old` goes on owning its number.
    assert_ne!(unsafe { libc::dup2(new.as_raw_fd(), old.as_raw_fd()) }, -1);
}

#[test]
fn closing_removes_an_event_even_while_a_duplicate_is_open() {
    let (kq, (ours, mut theirs)) = (Kq::new(), readable_pair());
    let _duplicate = ours.try_clone().unwrap();
    kq.change(read(&ours, EV_ADD));
    kq.one();
    drop(ours);
    theirs.write_all(b"x").unwrap();
    assert_eq!(kq.filters(), []);
}

#[test]
fn the_next_owner_of_a_number_inherits_nothing() {
    let (kq, (ours, _theirs), (next, _peer)) = (Kq::new(), readable_pair(), readable_pair());
    kq.call(&[read(&ours, EV_ADD), write(&ours, EV_ADD)], 0, None).unwrap();
    replace(&ours, &next);
    assert_eq!(kq.filters(), []);
    assert_eq!(kq.call(&[read(&ours, EV_DELETE)], 0, None).unwrap_err(), libc::ENOENT);
}

#[test]
fn a_reused_number_starts_afresh_and_hears_nothing_of_its_old_file() {
    let (kq, (ours, mut theirs), (next, _peer)) = (Kq::new(), readable_pair(), readable_pair());
    let _keeps_the_old_file_open = ours.try_clone().unwrap();
    kq.call(&[read(&ours, EV_ADD), write(&ours, EV_ADD)], 0, None).unwrap();
    replace(&ours, &next);
    kq.change(tagged(2, read(&ours, EV_ADD | EV_CLEAR)));
    assert_eq!(kq.one().udata.addr(), 2);
    theirs.write_all(b"x").unwrap();
    assert_eq!(kq.filters(), []);
}

#[test]
fn kqueues_are_independent() {
    let (first, second, (ours, _theirs)) = (Kq::new(), Kq::new(), readable_pair());
    first.change(read(&ours, EV_ADD | EV_CLEAR));
    assert_eq!(second.filters(), []);
    second.change(read(&ours, EV_ADD | EV_CLEAR));
    assert_eq!((first.filters(), second.filters()), (vec![EVFILT_READ], vec![EVFILT_READ]));
}
