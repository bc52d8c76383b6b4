//! Telling work that it is no longer wanted: Go's `context`.

use std::fmt;
use std::io::{self, ErrorKind};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::RecvError;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use slab::Slab;

use super::channel::source::Source;
use super::channel::{Receiver, Sender, channel};
use super::tickets::Claim;
use crate::clock::{self, has_passed};
use crate::job;
use crate::scheduler::preempt::safe_point;
use crate::task::status::WaitReason;
use crate::wait_list::Key;

/// A node in a tree, whose cancelling cancels all below it. Clones are the same node, and dropping
/// one cancels nothing.
#[derive(Clone)]
pub struct Context {
    node: Arc<Node>,
    done: Receiver<()>,
    _canceller: Arc<Canceller>,
}

/// Why a context was cancelled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// `cancel` was called, on it or above it.
    Cancelled,
    /// Its deadline passed first.
    TimedOut,
}

struct Node {
    /// No later than the parent's, so a deadline never has to be passed down.
    deadline: Option<Instant>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    cause: Option<Cause>,
    /// Never sent on. Dropping it is what wakes everyone.
    sender: Option<Sender<()>>,
    children: Slab<Arc<Node>>,
    /// The parent, and our key among its children.
    parent: Option<(Arc<Node>, usize)>,
    is_abandoned: bool,
    /// How many ways there are left to cancel it: through its own `Context`, and from above.
    cancellers: u8,
    /// Whether cancelling it runs an action. Only the private child of an `on_cancel` has one.
    has_action: bool,
}

impl Context {
    /// The root of a new tree.
    pub fn new() -> Context {
        Context::with_no_parent(None)
    }

    /// A context that can be cancelled without cancelling this one.
    pub fn child(&self) -> Context {
        self.child_until(None)
    }

    /// A child that is cancelled when `time` has passed.
    pub fn with_timeout(&self, time: Duration) -> Context {
        self.child_until(clock::after(time))
    }

    /// A child that is cancelled at `deadline`.
    pub fn with_deadline(&self, deadline: Instant) -> Context {
        self.child_until(Some(deadline))
    }

    /// Cancels this context and all below it. It never waits.
    pub fn cancel(&self) {
        let mut nodes = vec![self.node.clone()];
        let mut marked = Vec::new();
        while let Some(node) = nodes.pop() {
            let mut state = node.state.lock().unwrap();
            // One that is marked and still open is being cancelled by someone else. We go through
            // it all the same, since we must not return before that is done.
            if state.sender.is_some() {
                state.cause = node.cause(&state).or(Some(Cause::Cancelled));
                nodes.extend(state.children.iter().map(|(_, child)| child.clone()));
                marked.push(node.clone());
            }
        }
        // Last, so that whoever wakes finds the whole tree cancelled. Children go first, so that
        // all below a closed node is closed.
        for node in marked.iter().rev() {
            node.state.lock().unwrap().sender = None;
        }
    }

    /// A guard that cancels, even in a panic: Go's `defer cancel()`.
    pub fn cancel_on_drop(&self) -> CancelGuard {
        CancelGuard(self.clone())
    }

    /// Whether it has been cancelled, or its deadline has passed.
    pub fn is_cancelled(&self) -> bool {
        self.cause().is_some()
    }

    /// Why it was cancelled, or `None` if it was not.
    pub fn cause(&self) -> Option<Cause> {
        let state = self.node.state.lock().unwrap();
        let cause = self.node.cause(&state);
        let is_half_done = state.cause.is_some() && state.sender.is_some();
        drop(state);
        if is_half_done {
            self.cancel();
        }
        cause
    }

    /// The same, for `?`: Go's `Err`.
    pub fn check(&self) -> io::Result<()> {
        match self.cause() {
            None => Ok(()),
            Some(Cause::TimedOut) => Err(io::Error::new(ErrorKind::TimedOut, "deadline exceeded")),
            // Not `Interrupted`, which std's loops take as a reason to try again.
            Some(Cause::Cancelled) => Err(io::Error::other("cancelled")),
        }
    }

    /// When it will be cancelled, if nobody does so sooner.
    pub fn deadline(&self) -> Option<Instant> {
        self.node.deadline
    }

    /// A channel that disconnects when it is cancelled.
    pub fn done(&self) -> Receiver<()> {
        self.done.clone()
    }

    /// Has `action` run when it is cancelled: Go's `AfterFunc`. To end a parked read, let that move
    /// the socket's deadline, or close it. A task waits meanwhile, so this panics as `spawn` does.
    ///
    /// An action that is due runs even while the runtime shuts down. One that can no longer fall
    /// due, since nothing is left that could cancel the context, is dropped.
    #[track_caller]
    pub fn on_cancel(&self, action: impl FnOnce() + Send + 'static) -> OnCancel {
        safe_point();
        self.try_on_cancel(action).unwrap_or_else(|error| panic!("{error}"))
    }

    #[track_caller]
    pub(crate) fn try_on_cancel(
        &self,
        action: impl FnOnce() + Send + 'static,
    ) -> io::Result<OnCancel> {
        let handle = OnCancel { wait: self.child(), claim: Claim::default() };
        let node = handle.wait.node.clone();
        let done = handle.wait.done();
        let claim = handle.claim.clone();
        node.state.lock().unwrap().has_action = true;
        job::start_duty(move || {
            let wait = || done.recv_until(None, WaitReason::Cancellation);
            // Shutdown may end this wait, and find the action due all the same.
            let _ = catch_unwind(AssertUnwindSafe(wait));
            let mut state = node.state.lock().unwrap();
            let is_due = node.cause(&state).is_some();
            state.has_action = is_due;
            drop(state);
            if is_due && claim.take() {
                action();
            }
        })?;
        Ok(handle)
    }

    fn with_no_parent(deadline: Option<Instant>) -> Context {
        let (sender, done) = channel(0);
        let state = Mutex::new(State { sender: Some(sender), cancellers: 1, ..State::default() });
        let node = Arc::new(Node { deadline, state });
        let done = done.with_source(InUse(node.clone()));
        Context { done, _canceller: Arc::new(Canceller(node.clone())), node }
    }

    fn child_until(&self, deadline: Option<Instant>) -> Context {
        let earlier = [deadline, self.node.deadline].into_iter().flatten().min();
        let child = Context::with_no_parent(earlier);
        let mut ours = self.node.state.lock().unwrap();
        let mut its = child.node.state.lock().unwrap();
        if ours.cause.is_some() {
            its.cause = ours.cause;
            its.sender = None;
        } else {
            its.cancellers += 1;
            let key = ours.children.insert(child.node.clone());
            its.parent = Some((self.node.clone(), key));
        }
        drop(its);
        child
    }
}

impl Node {
    fn cause(&self, state: &State) -> Option<Cause> {
        state.cause.or(has_passed(self.deadline).then_some(Cause::TimedOut))
    }
}

/// The source of a `done` channel. So it is dropped with the last `Context` or channel that could
/// show this node to anyone.
struct InUse(Arc<Node>);

/// A deadline is news for every receiver, so each has a timer of its own.
impl Source<()> for InUse {
    fn try_recv(&self) -> Option<Result<(), RecvError>> {
        has_passed(self.0.deadline).then_some(Err(RecvError))
    }

    fn due(&self, _: &mut Option<Key>) -> Option<Instant> {
        self.0.deadline
    }
}

impl Drop for InUse {
    /// Takes the node off its parent's list, unless it is still a way down to others.
    fn drop(&mut self) {
        let mut node = self.0.clone();
        node.state.lock().unwrap().is_abandoned = true;
        loop {
            let mut state = node.state.lock().unwrap();
            let is_needless = state.is_abandoned && state.children.is_empty();
            let Some((parent, key)) = state.parent.take_if(|_| is_needless) else { return };
            drop(state);
            parent.state.lock().unwrap().children.remove(key);
            node = parent;
        }
    }
}

/// Dropped with the last `Context` that could cancel this node.
struct Canceller(Arc<Node>);

impl Drop for Canceller {
    /// Ends the tasks that are waiting, here or below, for a cancellation that can no longer come.
    fn drop(&mut self) {
        let mut nodes = vec![self.0.clone()];
        while let Some(node) = nodes.pop() {
            let mut state = node.state.lock().unwrap();
            state.cancellers -= 1;
            if state.cancellers == 0 && state.cause.is_none() && node.deadline.is_none() {
                nodes.extend(state.children.iter().map(|(_, child)| child.clone()));
                if state.has_action {
                    state.sender = None;
                }
            }
        }
    }
}

/// Cancels its context when it is dropped.
#[must_use = "the context is cancelled as soon as this is dropped"]
#[derive(Debug)]
pub struct CancelGuard(Context);

impl Drop for CancelGuard {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

/// An action that is waiting for a cancellation. Dropping this leaves it waiting.
pub struct OnCancel {
    wait: Context,
    claim: Claim,
}

impl OnCancel {
    /// Prevents the action, and ends its task. Returns `false` if it is too late: the context has
    /// been cancelled, so the action has begun or is about to.
    pub fn stop(self) -> bool {
        let is_due = self.wait.is_cancelled() && self.wait.node.state.lock().unwrap().has_action;
        let is_in_time = !is_due && self.claim.take();
        self.wait.cancel();
        is_in_time
    }
}

impl Default for Context {
    fn default() -> Context {
        Context::new()
    }
}

impl fmt::Debug for Context {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("Context").field("cause", &self.cause()).finish()
    }
}
