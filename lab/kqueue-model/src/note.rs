//! One registration. BSD kernels call it a knote.

use std::os::fd::RawFd;
use std::{io, ptr};

use super::abi::*;
use super::error;
use super::filter::Direction;

/// The manual's (ident, filter) pair.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Key {
    Descriptor(RawFd, Direction),
    User(usize),
}

impl Key {
    pub fn of(change: &kevent) -> io::Result<Key> {
        let fd = || RawFd::try_from(change.ident).map_err(|_| error(libc::EBADF));
        match change.filter {
            EVFILT_READ => Ok(Key::Descriptor(fd()?, Direction::Read)),
            EVFILT_WRITE => Ok(Key::Descriptor(fd()?, Direction::Write)),
            EVFILT_USER => Ok(Key::User(change.ident)),
            _ => Err(error(libc::EINVAL)),
        }
    }
}

#[derive(Default)]
pub struct Note {
    ident: usize,
    filter: i16,
    /// `EV_CLEAR`, `EV_ONESHOT` and `EV_DISPATCH`, as they were when the note was created.
    mode: u16,
    /// The caller's pointer, as an exposed address.
    udata: usize,
    pub enabled: bool,
    /// For a user event: whether it has been triggered, and its 24 bits of flags.
    triggered: bool,
    user_flags: u32,
    /// For `EV_CLEAR` on TCP: the byte count and the EOF flag at the last report.
    reported: Option<(u64, bool)>,
}

impl Note {
    pub fn new(change: &kevent) -> Note {
        let mode = change.flags & (EV_CLEAR | EV_ONESHOT | EV_DISPATCH);
        Note { ident: change.ident, filter: change.filter, mode, ..Note::default() }
    }

    pub fn has(&self, mode: u16) -> bool {
        self.mode & mode != 0
    }

    /// Every change replaces `udata`, even one that only triggers or enables.
    pub fn modify(&mut self, change: &kevent) {
        self.udata = change.udata.expose_provenance();
        self.reported = None;
        if change.flags & EV_DISABLE != 0 {
            self.enabled = false;
        } else if change.flags & (EV_ADD | EV_ENABLE) != 0 {
            self.enabled = true;
        }
        if self.filter == EVFILT_USER {
            self.triggered |= change.fflags & NOTE_TRIGGER != 0;
            let bits = change.fflags & NOTE_FFLAGSMASK;
            match change.fflags & NOTE_FFCTRLMASK {
                NOTE_FFNOP => {}
                NOTE_FFAND => self.user_flags &= bits,
                NOTE_FFOR => self.user_flags |= bits,
                _ => self.user_flags = bits,
            }
        }
    }

    /// Runs the filter, and returns the event if there is one to report.
    pub fn fire(&mut self, key: Key) -> Option<kevent> {
        if !self.enabled {
            return None;
        }
        let mut event = kevent {
            ident: self.ident,
            filter: self.filter,
            flags: self.mode,
            fflags: self.user_flags,
            data: 0,
            udata: ptr::with_exposed_provenance_mut(self.udata),
        };
        match key {
            Key::User(_) if !self.triggered => return None,
            Key::User(_) if self.has(EV_CLEAR) => (self.triggered, self.user_flags) = (false, 0),
            Key::User(_) => {}
            Key::Descriptor(fd, direction) => {
                let report = direction.run(fd)?;
                if self.has(EV_CLEAR) && self.is_old_news(fd, direction, report.eof) {
                    return None;
                }
                event.data = report.data;
                event.flags |= if report.eof { EV_EOF } else { 0 };
            }
        }
        Some(event)
    }

    /// Whether the edge belonged to the descriptor's other filter. When in doubt it did not: an
    /// extra event costs the caller one `EAGAIN`, and a missing one would hang it.
    fn is_old_news(&mut self, fd: RawFd, direction: Direction, eof: bool) -> bool {
        let now = direction.progress(fd).map(|bytes| (bytes, eof));
        // A listener receives no bytes, so its count says nothing.
        let now = now.filter(|&(bytes, _)| bytes > 0 || direction == Direction::Write);
        now.is_some() && std::mem::replace(&mut self.reported, now) == now
    }
}
