//! One call to `kevent`, on a kqueue that many threads share.

use std::io;
use std::os::fd::RawFd;
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

use super::abi::{EV_ERROR, EV_RECEIPT, kevent};
use super::code_of;
use super::sleep::{Sleeper, Waker};
use super::table::Table;

pub struct Queue {
    epoll: RawFd,
    state: Mutex<State>,
}

struct State {
    table: Table,
    /// The threads that are asleep in `kevent` and have not yet been woken.
    sleepers: Vec<Waker>,
}

impl Queue {
    pub fn new(epoll: RawFd) -> Queue {
        Queue { epoll, state: Mutex::new(State { table: Table::new(epoll), sleepers: Vec::new() }) }
    }

    /// Returns at most `room` entries: the outcomes of changes if there are any, or else events.
    pub fn kevent(
        &self,
        changes: &[kevent],
        room: usize,
        timeout: Option<Duration>,
    ) -> io::Result<Vec<kevent>> {
        let deadline = timeout.map(|timeout| Instant::now() + timeout);
        let mut state = self.state.lock().unwrap();
        let outcomes = apply(&mut state.table, changes, room);
        if room == 0 || !outcomes.as_ref().is_ok_and(Vec::is_empty) {
            state.pass_on_what_is_left();
            return outcomes;
        }
        loop {
            let events = state.table.retrieve(room)?;
            let left = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
            if !events.is_empty() || left == Some(Duration::ZERO) {
                state.pass_on_what_is_left();
                return Ok(events);
            }
            state = self.sleep(state, left)?;
        }
    }

    fn sleep<'a>(
        &'a self,
        mut state: MutexGuard<'a, State>,
        limit: Option<Duration>,
    ) -> io::Result<MutexGuard<'a, State>> {
        let sleeper = Sleeper::new();
        state.sleepers.push(sleeper.waker());
        drop(state);
        let outcome = sleeper.sleep(self.epoll, limit);

        let mut state = self.state.lock().unwrap();
        // A thread that is still on the list was not woken by the model, so an `EINTR` is real.
        if let Some(place) = state.sleepers.iter().position(|waker| *waker == sleeper.waker()) {
            state.sleepers.swap_remove(place);
            outcome?;
        }
        Ok(state)
    }
}

impl State {
    /// epoll cannot wake a sleeper for an event that only the table knows of. One is enough,
    /// since that one comes through here in its turn.
    fn pass_on_what_is_left(&mut self) {
        if self.table.has_pending()
            && let Some(waker) = self.sleepers.pop()
        {
            // SAFETY: a listed thread cannot leave `Queue::sleep` without the lock that we hold.
            unsafe { waker.wake() };
        }
    }
}

/// Applies changes in order, and returns an entry for each that failed or wants a receipt. The
/// first that needs an entry and finds no room is the last to be applied.
fn apply(table: &mut Table, changes: &[kevent], room: usize) -> io::Result<Vec<kevent>> {
    let mut outcomes = Vec::new();
    for change in changes {
        let result = table.change(change);
        if result.is_ok() && change.flags & EV_RECEIPT == 0 {
            continue;
        }
        if outcomes.len() == room {
            return result.map(|()| outcomes);
        }
        let data = result.map_or_else(|failure| code_of(&failure) as isize, |()| 0);
        outcomes.push(kevent { flags: change.flags | EV_ERROR, data, ..*change });
    }
    Ok(outcomes)
}
