//! The change list: flags, receipts and errors.

use std::io::Write;
use std::os::fd::AsRawFd;
use std::ptr;

use kqueue_model::*;
use libc::{EBADF, EFAULT, EINVAL, ENOENT};

use crate::kq::*;

fn outcomes(entries: Vec<kevent>) -> Vec<(usize, i32)> {
    assert!(entries.iter().all(|entry| entry.flags & EV_ERROR != 0), "{entries:?}");
    entries.iter().map(|entry| (entry.ident, entry.data as i32)).collect()
}

#[test]
fn adding_again_modifies_and_runs_the_filter_again() {
    let (kq, (ours, _theirs)) = (Kq::new(), readable_pair());
    for tag in [1, 2] {
        kq.change(tagged(tag, read(&ours, EV_ADD | EV_CLEAR)));
        assert_eq!(kq.one().udata.addr(), tag);
    }
}

#[test]
fn a_disabled_event_is_held_back_until_it_is_enabled() {
    for mode in [0, EV_CLEAR] {
        let (kq, (ours, _theirs)) = (Kq::new(), readable_pair());
        kq.change(read(&ours, EV_ADD | EV_DISABLE | mode));
        assert_eq!(kq.filters(), []);
        kq.change(read(&ours, EV_ENABLE));
        assert_eq!(kq.filters(), [EVFILT_READ]);
        kq.change(read(&ours, EV_DISABLE));
        assert_eq!(kq.filters(), []);
    }
}

#[test]
fn oneshot_deletes_and_dispatch_disables() {
    for (mode, enabling, afterwards) in [(EV_ONESHOT, Err(ENOENT), 0), (EV_DISPATCH, Ok(()), 1)] {
        let (kq, (ours, mut theirs)) = (Kq::new(), readable_pair());
        kq.change(read(&ours, EV_ADD | mode));
        kq.one();
        theirs.write_all(b"x").unwrap();
        assert_eq!(kq.filters(), []);
        assert_eq!(kq.call(&[read(&ours, EV_ENABLE)], 0, None).map(drop), enabling);
        assert_eq!(kq.poll().len(), afterwards);
    }
}

#[test]
fn all_changes_are_applied_before_any_event_is_read() {
    let (kq, (ours, _theirs)) = (Kq::new(), readable_pair());
    kq.change(read(&ours, EV_ADD));
    let changes = [user(1, EV_ADD, NOTE_TRIGGER), read(&ours, EV_DELETE)];
    let events = kq.call(&changes, 8, Some(PATIENCE)).unwrap();
    assert_eq!(events.iter().map(|event| event.filter).collect::<Vec<_>>(), [EVFILT_USER]);
}

#[test]
fn a_failed_change_becomes_an_entry_if_there_is_room_and_errno_if_not() {
    let (kq, (ours, _theirs)) = (Kq::new(), readable_pair());
    for (change, code) in [
        (read(&ours, EV_DELETE), ENOENT),
        (user(1, 0, NOTE_TRIGGER), ENOENT),
        (read(&i32::MAX, EV_ADD), EBADF),
        (read(&-1, EV_ADD), EBADF),
        (kevent { filter: -99, ..user(1, EV_ADD, 0) }, EINVAL),
    ] {
        assert_eq!(kq.call(&[change], 0, None).unwrap_err(), code);
        assert_eq!(outcomes(kq.call(&[change], 1, None).unwrap()), [(change.ident, code)]);
    }
}

#[test]
fn receipts_answer_each_change_and_drain_no_event() {
    let kq = Kq::new();
    let changes = [
        user(1, EV_ADD | EV_CLEAR | EV_RECEIPT, NOTE_TRIGGER),
        user(2, EV_DELETE | EV_RECEIPT, 0),
        user(3, EV_ADD | EV_RECEIPT, 0),
    ];
    assert_eq!(outcomes(kq.call(&changes, 8, None).unwrap()), [(1, 0), (2, ENOENT), (3, 0)]);
    assert_eq!(kq.one().ident, 1);
}

#[test]
fn changes_after_a_receipt_that_does_not_fit_are_not_processed() {
    let kq = Kq::new();
    let changes = [1, 2, 3].map(|ident| user(ident, EV_ADD | EV_RECEIPT, NOTE_TRIGGER));
    assert_eq!(outcomes(kq.call(&changes, 1, None).unwrap()), [(1, 0)]);
    assert_eq!(kq.poll().iter().map(|event| event.ident).collect::<Vec<_>>(), [1, 2]);
}

#[test]
fn one_array_can_be_both_lists() {
    let kq = Kq::new();
    let mut array = [user(1, EV_ADD, 0), user(2, EV_ADD, NOTE_TRIGGER)];
    let list = array.as_mut_ptr();
    // SAFETY: the array holds two events, and a null timeout is allowed.
    let count = unsafe { kevent(kq.0.as_raw_fd(), list, 2, list, 2, ptr::null()) };
    assert_eq!((count, array[0].ident), (1, 2));
}

#[test]
fn bad_arguments_set_errno() {
    let kq = Kq::new();
    let kq = kq.0.as_raw_fd();
    assert_eq!(call(-1, &[], 1, None).unwrap_err(), EBADF);
    for (seconds, nanos) in [(-1, 0), (0, -1), (0, 1_000_000_000), (i64::MAX, 0)] {
        assert_eq!(call(kq, &[], 1, Some(timespec(seconds, nanos))).unwrap_err(), EINVAL);
    }
    // SAFETY: the model refuses a null list before it would use it.
    assert_eq!(unsafe { kevent(kq, ptr::null(), 1, ptr::null_mut(), 0, ptr::null()) }, -1);
    assert_eq!(std::io::Error::last_os_error().raw_os_error(), Some(EFAULT));
}
