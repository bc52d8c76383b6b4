//! What a task is doing, and since when. Only dumps and traces read it; the scheduler never does.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// What a parked task is waiting for: Go's `waitReason`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Wait {
    Sleep,
    Accept,
    Connect,
    Read,
    Write,
    SocketTurn,
    Send,
    Receive,
    Select,
    Mutex,
    Group,
    Join,
    Children,
    BlockingPermit,
}

/// In the order above.
const WAITS: [(Wait, &str); 14] = [
    (Wait::Sleep, "its sleep to end"),
    (Wait::Accept, "a client"),
    (Wait::Connect, "a connection"),
    (Wait::Read, "a socket to read"),
    (Wait::Write, "a socket to write"),
    (Wait::SocketTurn, "its turn at a socket"),
    (Wait::Send, "a channel to send"),
    (Wait::Receive, "a channel to receive"),
    (Wait::Select, "a select"),
    (Wait::Mutex, "a mutex"),
    (Wait::Group, "a wait group"),
    (Wait::Join, "a task to end"),
    (Wait::Children, "its scoped tasks"),
    (Wait::BlockingPermit, "a thread to block"),
];

impl Wait {
    /// Completes "waiting for".
    pub fn describe(self) -> &'static str {
        WAITS[self as usize].1
    }

    pub fn is_on_poller(self) -> bool {
        matches!(self, Wait::Accept | Wait::Connect | Wait::Read | Wait::Write)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Activity {
    Runnable,
    Running,
    Blocking,
    Parked { wait: Wait, has_deadline: bool },
}

/// An activity in the low byte, and the millisecond when it began in the rest. It is Relaxed: a dump
/// may be a moment out of date, and the deadlock check reads the task's park word first.
pub struct Status(AtomicU64);

/// The low byte of a parked task is these flags and its `Wait`.
const PARKED: u8 = 0x80;
const HAS_DEADLINE: u8 = 0x40;

impl Status {
    pub fn runnable(millisecond: u64) -> Status {
        Status(AtomicU64::new(millisecond << 8))
    }

    #[inline]
    pub fn set(&self, activity: Activity, millisecond: u64) {
        let code = match activity {
            Activity::Runnable => 0,
            Activity::Running => 1,
            Activity::Blocking => 2,
            Activity::Parked { wait, has_deadline: false } => PARKED | wait as u8,
            Activity::Parked { wait, has_deadline: true } => PARKED | HAS_DEADLINE | wait as u8,
        };
        self.0.store(millisecond << 8 | u64::from(code), Relaxed);
    }

    pub fn get(&self) -> (Activity, u64) {
        let word = self.0.load(Relaxed);
        let activity = match word as u8 {
            0 => Activity::Runnable,
            1 => Activity::Running,
            2 => Activity::Blocking,
            code => Activity::Parked {
                wait: WAITS[usize::from(code & !(PARKED | HAS_DEADLINE))].0,
                has_deadline: code & HAS_DEADLINE != 0,
            },
        };
        (activity, word >> 8)
    }
}
