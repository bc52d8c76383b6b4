//! A safe handle on the two calls, and things to watch with it.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::ptr;
use std::time::Duration;

use kqueue_model::*;

/// How long a test waits for an event that must come.
pub const PATIENCE: Duration = Duration::from_secs(60);

pub struct Kq(pub OwnedFd);

impl Kq {
    pub fn new() -> Kq {
        // SAFETY: the call has no requirements.
        let kq = unsafe { kqueue() };
        assert!(kq >= 0, "kqueue: {}", io::Error::last_os_error());
        // SAFETY: the descriptor is new, and nothing else owns it.
        Kq(unsafe { OwnedFd::from_raw_fd(kq) })
    }

    /// One call to `kevent`. The error is its errno.
    pub fn call(
        &self,
        changes: &[kevent],
        room: usize,
        timeout: Option<Duration>,
    ) -> Result<Vec<kevent>, i32> {
        let timeout = timeout.map(|time| timespec(time.as_secs() as _, time.subsec_nanos().into()));
        call(self.0.as_raw_fd(), changes, room, timeout)
    }

    pub fn change(&self, change: kevent) {
        self.call(&[change], 0, None).unwrap();
    }

    /// The events that are there now.
    pub fn poll(&self) -> Vec<kevent> {
        self.call(&[], 64, Some(Duration::ZERO)).unwrap()
    }

    /// The filters that fire now.
    pub fn filters(&self) -> Vec<i16> {
        self.poll().iter().map(|event| event.filter).collect()
    }

    /// Waits for events, and expects exactly one.
    #[track_caller]
    pub fn one(&self) -> kevent {
        let events = self.call(&[], 64, Some(PATIENCE)).unwrap();
        assert_eq!(events.len(), 1, "{events:?}");
        events[0]
    }
}

pub fn call(
    kq: i32,
    changes: &[kevent],
    room: usize,
    timeout: Option<libc::timespec>,
) -> Result<Vec<kevent>, i32> {
    let mut events = vec![user(0, 0, 0); room];
    let timeout = timeout.as_ref().map_or(ptr::null(), ptr::from_ref);
    let (count, room) = (changes.len() as i32, room as i32);
    // SAFETY: both lists have the lengths given, and the timeout is null or alive.
    match unsafe { kevent(kq, changes.as_ptr(), count, events.as_mut_ptr(), room, timeout) } {
        -1 => Err(io::Error::last_os_error().raw_os_error().unwrap()),
        count => Ok(events[..count as usize].to_vec()),
    }
}

pub fn timespec(tv_sec: i64, tv_nsec: i64) -> libc::timespec {
    libc::timespec { tv_sec, tv_nsec }
}

pub fn user(ident: usize, flags: u16, fflags: u32) -> kevent {
    kevent { ident, filter: EVFILT_USER, flags, fflags, data: 0, udata: ptr::null_mut() }
}

pub fn read(fd: &impl AsRawFd, flags: u16) -> kevent {
    kevent { filter: EVFILT_READ, ..user(fd.as_raw_fd() as usize, flags, 0) }
}

pub fn write(fd: &impl AsRawFd, flags: u16) -> kevent {
    kevent { filter: EVFILT_WRITE, ..read(fd, flags) }
}

pub fn tagged(tag: usize, change: kevent) -> kevent {
    kevent { udata: ptr::without_provenance_mut(tag), ..change }
}

/// A connected pair whose first end has one byte to read.
pub fn readable_pair() -> (UnixStream, UnixStream) {
    let (ours, mut theirs) = UnixStream::pair().unwrap();
    theirs.write_all(b"x").unwrap();
    (ours, theirs)
}

pub fn tcp_pair() -> (TcpStream, TcpStream) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let theirs = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
    (listener.accept().unwrap().0, theirs)
}

/// Writes to a nonblocking socket until it is full, and returns how much that took.
pub fn fill(mut socket: impl Write) -> usize {
    let mut total = 0;
    loop {
        match socket.write(&[0; 16 * 1024]) {
            Ok(count) => total += count,
            Err(error) if error.kind() == ErrorKind::WouldBlock => return total,
            Err(error) => panic!("{error}"),
        }
    }
}

pub fn consume(mut socket: impl Read, count: usize) {
    socket.read_exact(&mut vec![0; count]).unwrap();
}
