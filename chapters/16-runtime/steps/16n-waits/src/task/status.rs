//! What a task is doing, and since when. Dumps, traces and the deadlock check read it.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::clock;

/// What a parked task is waiting for: Go's `waitReason`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum WaitReason {
    Sleep,
    Accept,
    Descriptor,
    Process,
    Signal,
    Read,
    Write,
    SocketLock,
    Send,
    Receive,
    Select,
    Cancellation,
    Mutex,
    Condition,
    Permit,
    Group,
    Join,
    Children,
    BlockingPermit,
}

/// In the order above.
const REASONS: &[(WaitReason, &str)] = &[
    (WaitReason::Sleep, "its sleep to end"),
    (WaitReason::Accept, "a client"),
    (WaitReason::Descriptor, "a descriptor"),
    (WaitReason::Process, "a child process"),
    (WaitReason::Signal, "a signal"),
    (WaitReason::Read, "a socket to read"),
    (WaitReason::Write, "a socket to write"),
    (WaitReason::SocketLock, "its turn at a socket"),
    (WaitReason::Send, "a channel to send"),
    (WaitReason::Receive, "a channel to receive"),
    (WaitReason::Select, "a select"),
    (WaitReason::Cancellation, "a cancellation"),
    (WaitReason::Mutex, "a mutex"),
    (WaitReason::Condition, "a condition"),
    (WaitReason::Permit, "a permit"),
    (WaitReason::Group, "a wait group"),
    (WaitReason::Join, "a task to end"),
    (WaitReason::Children, "its scoped tasks"),
    (WaitReason::BlockingPermit, "a thread to block"),
];

impl WaitReason {
    /// Completes "waiting for".
    pub fn describe(self) -> &'static str {
        REASONS[self as usize].1
    }

    pub fn is_on_poller(self) -> bool {
        (WaitReason::Accept..=WaitReason::Write).contains(&self)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Activity {
    Runnable,
    Running,
    Blocking,
    Ended,
    Parked { reason: WaitReason, has_deadline: bool },
}

impl Activity {
    /// Whether the task is one of the runtime's own, and has nothing to do yet.
    pub fn is_standing_by(self) -> bool {
        matches!(
            self,
            Activity::Parked { reason: WaitReason::Cancellation | WaitReason::Signal, .. }
        )
    }
}

/// An activity in the low byte, and the millisecond when it began in the rest. It is Relaxed: a dump
/// may be a moment out of date, and the deadlock check reads the task's slot first.
#[derive(Default)]
pub struct Status(AtomicU64);

/// The low byte of a parked task is these flags and its reason.
const PARKED: u8 = 0x80;
const HAS_DEADLINE: u8 = 0x40;

impl Status {
    #[inline]
    pub fn set(&self, activity: Activity) {
        let code = match activity {
            Activity::Runnable => 0,
            Activity::Running => 1,
            Activity::Blocking => 2,
            Activity::Ended => 3,
            Activity::Parked { reason, has_deadline: false } => PARKED | reason as u8,
            Activity::Parked { reason, has_deadline: true } => PARKED | HAS_DEADLINE | reason as u8,
        };
        self.0.store(clock::rough_millisecond() << 8 | u64::from(code), Relaxed);
    }

    pub fn get(&self) -> (Activity, u64) {
        let word = self.0.load(Relaxed);
        let activity = match word as u8 {
            0 => Activity::Runnable,
            1 => Activity::Running,
            2 => Activity::Blocking,
            3 => Activity::Ended,
            code => Activity::Parked {
                reason: REASONS[usize::from(code & !(PARKED | HAS_DEADLINE))].0,
                has_deadline: code & HAS_DEADLINE != 0,
            },
        };
        (activity, word >> 8)
    }
}
