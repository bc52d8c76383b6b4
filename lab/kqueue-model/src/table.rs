//! A kqueue's registrations, and the list of those that may have something to report.

use std::collections::{HashMap, HashSet, VecDeque};
use std::io;
use std::os::fd::RawFd;

use super::abi::{EV_ADD, EV_CLEAR, EV_DELETE, EV_DISPATCH, EV_ONESHOT, kevent};
use super::filter::Direction;
use super::note::{Key, Note};
use super::{epoll, error};

#[derive(Default)]
pub struct Table {
    epoll: RawFd,
    notes: HashMap<Key, Note>,
    /// The descriptors that have notes. epoll goes on reporting a closed descriptor for as long
    /// as a duplicate is open, so hints carry a generation that tells old owners from new.
    generations: HashMap<RawFd, u32>,
    last_generation: u32,
    pending: Pending,
}

impl Table {
    pub fn new(epoll: RawFd) -> Table {
        Table { epoll, ..Table::default() }
    }

    pub fn has_pending(&self) -> bool {
        !self.pending.order.is_empty()
    }

    pub fn change(&mut self, change: &kevent) -> io::Result<()> {
        let key = Key::of(change)?;
        self.forget_if_closed(key);
        if !self.notes.contains_key(&key) {
            match key {
                Key::Descriptor(fd, _) if !epoll::is_open(fd) => return Err(error(libc::EBADF)),
                _ if change.flags & EV_ADD == 0 => return Err(error(libc::ENOENT)),
                _ => self.add(key, Note::new(change))?,
            }
        }
        if change.flags & EV_DELETE != 0 {
            self.delete(key);
        } else if let Some(note) = self.notes.get_mut(&key) {
            note.modify(change);
            // The condition may hold already, and then no edge is on its way.
            self.pending.push(key);
        }
        Ok(())
    }

    /// Takes up to `room` events. If it finds none, nothing is left pending.
    pub fn retrieve(&mut self, room: usize) -> io::Result<Vec<kevent>> {
        for hint in epoll::take_hints(self.epoll)? {
            for direction in Direction::BOTH {
                if self.generations.get(&hint.fd) == Some(&hint.generation)
                    && hint.ready & direction.interest() != 0
                {
                    self.pending.push(Key::Descriptor(hint.fd, direction));
                }
            }
        }
        let mut events = Vec::new();
        // Level-triggered notes go back on the list, and must not be met twice in one call.
        for _ in 0..self.pending.order.len() {
            if events.len() == room {
                break;
            }
            let key = self.pending.pop();
            events.extend(self.deliver(key));
        }
        Ok(events)
    }

    fn deliver(&mut self, key: Key) -> Option<kevent> {
        let event = self.notes.get_mut(&key)?.fire(key)?;
        // Checking second proves that the filter looked at the right file.
        if self.forget_if_closed(key) {
            return None;
        }
        let note = self.notes.get_mut(&key)?;
        if note.has(EV_ONESHOT) {
            self.delete(key);
        } else if note.has(EV_DISPATCH) {
            note.enabled = false;
        } else if !note.has(EV_CLEAR) {
            self.pending.push(key);
        }
        Some(event)
    }

    fn add(&mut self, key: Key, note: Note) -> io::Result<()> {
        if let Key::Descriptor(fd, direction) = key {
            self.last_generation = self.last_generation.checked_add(1).unwrap_or(1);
            let generation = *self.generations.get(&fd).unwrap_or(&self.last_generation);
            epoll::watch(self.epoll, fd, generation, self.interest(fd) | direction.interest())?;
            self.generations.insert(fd, generation);
        }
        self.notes.insert(key, note);
        Ok(())
    }

    fn delete(&mut self, key: Key) {
        self.notes.remove(&key);
        let Key::Descriptor(fd, _) = key else { return };
        match self.interest(fd) {
            0 => {
                self.generations.remove(&fd);
                epoll::unwatch(self.epoll, fd);
            }
            rest => epoll::narrow(self.epoll, fd, self.generations[&fd], rest),
        }
    }

    /// Closing a descriptor deletes its notes. The model finds out the next time that it looks.
    fn forget_if_closed(&mut self, key: Key) -> bool {
        let Key::Descriptor(fd, _) = key else { return false };
        let closed = self.generations.contains_key(&fd) && !epoll::still_watches(self.epoll, fd);
        if closed {
            self.generations.remove(&fd);
            for direction in Direction::BOTH {
                self.notes.remove(&Key::Descriptor(fd, direction));
            }
        }
        closed
    }

    fn interest(&self, fd: RawFd) -> i32 {
        Direction::BOTH
            .into_iter()
            .filter(|&direction| self.notes.contains_key(&Key::Descriptor(fd, direction)))
            .fold(0, |bits, direction| bits | direction.interest())
    }
}

/// First in, first out, and each key at most once. A key may outlast its note.
#[derive(Default)]
struct Pending {
    order: VecDeque<Key>,
    members: HashSet<Key>,
}

impl Pending {
    fn push(&mut self, key: Key) {
        if self.members.insert(key) {
            self.order.push_back(key);
        }
    }

    fn pop(&mut self) -> Key {
        let key = self.order.pop_front().expect("the caller has counted the keys");
        self.members.remove(&key);
        key
    }
}
