//! Turns the kernel's events into tasks that can run. It returns them, and never calls the
//! scheduler: Go's `netpoll`.

use std::cell::RefCell;
use std::collections::HashMap;
use std::io;
use std::os::fd::BorrowedFd;
use std::rc::Rc;
use std::time::Duration;

use crate::poll_desc::{Direction, PollDesc};
use crate::poller::{Poller, Token};
use crate::task::TaskList;

/// Whether a poll may put the thread to sleep.
#[derive(Clone, Copy, PartialEq)]
pub enum Wait {
    No,
    Yes,
}

pub struct Netpoll {
    poller: Poller,
    sockets: RefCell<Sockets>,
}

#[derive(Default)]
struct Sockets {
    descs: HashMap<Token, Rc<PollDesc>>,
    /// Tokens are never reused, so a late event for a closed socket finds nothing.
    last_token: Token,
}

impl Netpoll {
    pub fn new() -> io::Result<Netpoll> {
        Ok(Netpoll { poller: Poller::new()?, sockets: RefCell::default() })
    }

    /// Registers a socket, once, for both directions.
    pub fn open(&self, socket: BorrowedFd) -> io::Result<(Token, Rc<PollDesc>)> {
        let mut sockets = self.sockets.borrow_mut();
        sockets.last_token += 1;
        let token = sockets.last_token;
        self.poller.add(socket, token)?;
        Ok((token, sockets.descs.entry(token).or_default().clone()))
    }

    /// Forgets a socket that is about to be closed.
    pub fn close(&self, socket: BorrowedFd, token: Token) {
        // If this fails, closing the socket takes it out of the poller anyway.
        let _ = self.poller.remove(socket);
        self.sockets.borrow_mut().descs.remove(&token);
    }

    /// Returns the tasks whose wait is over. There may be none, even after sleeping.
    pub fn poll(&self, wait: Wait) -> TaskList {
        let timeout = (wait == Wait::No).then_some(Duration::ZERO);
        let events = self.poller.wait(timeout).expect("the poller's descriptor is ours alone");

        let mut tasks = TaskList::new();
        let sockets = self.sockets.borrow();
        for event in events {
            let Some(desc) = sockets.descs.get(&event.token) else { continue };
            if event.readable {
                tasks.extend(desc.slot(Direction::Read).notify());
            }
            if event.writable {
                tasks.extend(desc.slot(Direction::Write).notify());
            }
        }
        tasks
    }
}
