//! Sleeping until epoll has a hint or another thread has news.
//!
//! The usual way to wake such a sleeper is an eventfd. But the caller closes a kqueue without
//! telling the model, so nobody would ever close that second descriptor. A signal needs none.
//! SIGURG is ignored by default and hardly used, which is why Go takes it for preemption too.

use std::os::fd::RawFd;
use std::sync::Once;
use std::time::Duration;
use std::{io, mem, ptr};

const WAKE_SIGNAL: i32 = libc::SIGURG;

/// Holds the wake-up signal back, so that one sent before [`sleep`](Self::sleep) is not lost.
/// Dropping it lets a late one through, which therefore never interrupts the caller's own calls.
pub struct Sleeper {
    callers_mask: libc::sigset_t,
}

/// Wakes one [`Sleeper`].
#[derive(PartialEq)]
pub struct Waker(libc::pthread_t);

// SAFETY: a `pthread_t` only names a thread, even in a C library that makes it a pointer.
unsafe impl Send for Waker {}

impl Sleeper {
    pub fn new() -> Sleeper {
        static HANDLER: Once = Once::new();
        extern "C" fn interrupt(_signal: i32) {}
        // SAFETY: the handler does nothing, which is safe at any moment.
        HANDLER.call_once(|| unsafe {
            libc::signal(WAKE_SIGNAL, interrupt as extern "C" fn(i32) as libc::sighandler_t);
        });

        // SAFETY: zeroes are an empty `sigset_t`, and both sets outlive the calls.
        unsafe {
            let (mut held_back, mut callers_mask) = (mem::zeroed(), mem::zeroed());
            libc::sigaddset(&mut held_back, WAKE_SIGNAL);
            libc::pthread_sigmask(libc::SIG_BLOCK, &held_back, &mut callers_mask);
            Sleeper { callers_mask }
        }
    }

    pub fn waker(&self) -> Waker {
        // SAFETY: the call has no requirements.
        Waker(unsafe { libc::pthread_self() })
    }

    /// Any signal ends the sleep with `EINTR`, the wake-up included.
    pub fn sleep(&self, epoll: RawFd, limit: Option<Duration>) -> io::Result<()> {
        let mut entry = libc::pollfd { fd: epoll, events: libc::POLLIN, revents: 0 };
        // `ppoll` counts nanoseconds, where `epoll_wait` counts milliseconds.
        let limit = limit.map(|limit| libc::timespec {
            tv_sec: limit.as_secs() as _,
            tv_nsec: limit.subsec_nanos().into(),
        });
        let limit = limit.as_ref().map_or(ptr::null(), ptr::from_ref);
        let mut mask = self.callers_mask;
        // SAFETY: every pointer is to a local that outlives the calls, or is a null limit.
        let result = unsafe {
            libc::sigdelset(&mut mask, WAKE_SIGNAL);
            libc::ppoll(&mut entry, 1, limit, &mask)
        };
        super::check(result).map(drop)
    }
}

impl Drop for Sleeper {
    fn drop(&mut self) {
        // SAFETY: the mask is the one that this thread had before.
        unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &self.callers_mask, ptr::null_mut()) };
    }
}

impl Waker {
    /// # Safety
    ///
    /// The sleeper's thread must still exist.
    pub unsafe fn wake(self) {
        // SAFETY: the caller promises that the thread exists.
        unsafe { libc::pthread_kill(self.0, WAKE_SIGNAL) };
    }
}
