//! The epoll instance behind a kqueue: always edge-triggered, and only a source of hints.

use std::io;
use std::os::fd::RawFd;

use libc::{EPOLL_CTL_ADD, EPOLL_CTL_DEL, EPOLL_CTL_MOD, EPOLLET, epoll_event};

use super::{check, code_of, error};

/// Something happened to `fd`, and `ready` holds the `EPOLL…` bits that were true afterwards.
pub struct Hint {
    pub fd: RawFd,
    pub generation: u32,
    pub ready: i32,
}

pub fn create() -> io::Result<RawFd> {
    // A child process does not inherit a kqueue, and close-on-exec is the nearest thing.
    // SAFETY: the call takes no pointer.
    check(unsafe { libc::epoll_create1(libc::EPOLL_CLOEXEC) })
}

pub fn is_open(fd: RawFd) -> bool {
    // SAFETY: the call takes no pointer and changes nothing.
    unsafe { libc::fcntl(fd, libc::F_GETFD) != -1 }
}

/// Asks for hints about `interest`, in place of any that were asked for before.
pub fn watch(epoll: RawFd, fd: RawFd, generation: u32, interest: i32) -> io::Result<()> {
    let apply = |operation| control(epoll, operation, fd, interest, generation);
    apply(EPOLL_CTL_ADD).or_else(|failure| match code_of(&failure) {
        libc::EEXIST => apply(EPOLL_CTL_MOD),
        // A regular file, which epoll refuses and the model therefore lacks.
        libc::EPERM => Err(error(libc::EINVAL)),
        _ => Err(failure),
    })
}

/// Asks for fewer hints than before.
pub fn narrow(epoll: RawFd, fd: RawFd, generation: u32, interest: i32) {
    // It fails only if another thread has just closed `fd`, and then no hint is wanted.
    let _ = control(epoll, EPOLL_CTL_MOD, fd, interest, generation);
}

pub fn unwatch(epoll: RawFd, fd: RawFd) {
    // It fails only if another thread has just closed `fd`, which has the same effect.
    let _ = control(epoll, EPOLL_CTL_DEL, fd, 0, 0);
}

/// Whether `fd` still names the file that was watched under that number. epoll knows an entry by
/// file and number together, so adding it again fails with `EEXIST` exactly when it does.
pub fn still_watches(epoll: RawFd, fd: RawFd) -> bool {
    match control(epoll, EPOLL_CTL_ADD, fd, 0, 0) {
        Ok(()) => {
            unwatch(epoll, fd);
            false
        }
        Err(failure) => code_of(&failure) == libc::EEXIST,
    }
}

/// Takes every hint that has gathered, without waiting.
pub fn take_hints(epoll: RawFd) -> io::Result<Vec<Hint>> {
    const BATCH: usize = 128;
    let mut batch = [epoll_event { events: 0, u64: 0 }; BATCH];
    let mut hints = Vec::new();
    loop {
        // SAFETY: `batch` has room for `BATCH` events.
        let result = unsafe { libc::epoll_wait(epoll, batch.as_mut_ptr(), BATCH as i32, 0) };
        let count = match check(result) {
            Ok(count) => count as usize,
            // An emulator can interrupt even a call that does not wait.
            Err(failure) if code_of(&failure) == libc::EINTR => continue,
            // The kqueue has been closed, and its number may be something else by now.
            Err(_) => return Err(error(libc::EBADF)),
        };
        hints.extend(batch[..count].iter().map(|event| Hint {
            fd: event.u64 as RawFd,
            generation: (event.u64 >> 32) as u32,
            ready: event.events as i32,
        }));
        if count < BATCH {
            return Ok(hints);
        }
    }
}

fn control(
    epoll: RawFd,
    operation: i32,
    fd: RawFd,
    interest: i32,
    generation: u32,
) -> io::Result<()> {
    let token = u64::from(generation) << 32 | fd as u64;
    let mut event = epoll_event { events: (interest | EPOLLET) as u32, u64: token };
    // SAFETY: `event` outlives the call.
    check(unsafe { libc::epoll_ctl(epoll, operation, fd, &mut event) }).map(drop)
}
