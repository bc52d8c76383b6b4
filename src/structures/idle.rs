//! Processors with nothing to do, and workers with no processor.
//!
//! A worker that has a processor and is looking for tasks is *spinning*. A new task wakes a worker
//! only if none is spinning, and a spinner that finds a task wakes the next if there are more. The
//! danger is a task that arrives just as the last spinner gives up. So each side writes, then
//! fences, then reads what the other side writes:
//!
//! ```text
//!   the producer                        the worker
//!   queue the task                      stop spinning, give up the processor
//!   fence                               fence
//!   is anyone spinning, or idle?        is any task queued?
//! ```
//!
//! One of the two fences comes first, and whoever passes the other sees that side's write. The
//! counters are Relaxed because these fences order them.
//!
//! One free worker sleeps in the poller, and runs the tasks that it finds there itself. Then nobody
//! is polling. Go wakes another worker each time, to take over. We keep one *on watch*: it looks in
//! every millisecond, and takes over only if the poller has not come back.

use std::mem;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::time::Duration;

use super::primitives::{AtomicUsize, Condvar, Mutex, MutexGuard, fence};

/// The longest that the poller is left unattended while a processor is idle.
const WATCH_INTERVAL: Duration = Duration::from_millis(1);

/// What this protocol needs from the scheduler around it.
pub trait Surroundings {
    /// Whether any run queue holds a task.
    fn has_queued_tasks(&self) -> bool;
    /// Starts a thread that will call `wait_for_processor`, and says whether it could.
    fn start_worker(&self) -> bool;
    /// Ends the current sleep in the poller, or else the next.
    fn interrupt_poller(&self);
}

pub struct Idle<P> {
    procs: usize,
    spinning: AtomicUsize,
    /// The length of `State::processors`, for reading without the lock.
    idle_processors: AtomicUsize,
    state: Mutex<State<P>>,
    offered: Condvar,
    became_busy: Condvar,
}

struct State<P> {
    processors: Vec<P>,
    /// Processors that the next free worker should take. Each counts as spinning already.
    offers: Vec<P>,
    /// Workers that are in `wait_for_processor`, or on their way there.
    free_workers: usize,
    /// How many more may be started. Below zero after `adjust_worker_limit` has taken one back.
    unstarted_workers: isize,
    /// Whether a free worker is asleep in the poller.
    is_polling: bool,
    /// Whether a free worker is on watch.
    is_watching: bool,
    /// Whether a poll has ended since the last watch began. If not, all is quiet and watches stop.
    poll_has_ended: bool,
    /// How often an idle processor has been put to work.
    wake_ups: u64,
    wake_ups_seen_by_sysmon: u64,
    sysmon_is_asleep: bool,
    is_halted: bool,
}

impl<P> Idle<P> {
    /// The caller starts the first worker, so that it can report a failure.
    pub fn new(processors: Vec<P>, max_workers: usize) -> Idle<P> {
        Idle {
            procs: processors.len(),
            spinning: AtomicUsize::new(0),
            idle_processors: AtomicUsize::new(processors.len()),
            state: Mutex::new(State {
                processors,
                offers: Vec::new(),
                free_workers: 1,
                unstarted_workers: max_workers as isize - 1,
                is_polling: false,
                is_watching: false,
                poll_has_ended: false,
                wake_ups: 0,
                wake_ups_seen_by_sysmon: 0,
                sysmon_is_asleep: false,
                is_halted: false,
            }),
            offered: Condvar::new(),
            became_busy: Condvar::new(),
        }
    }

    /// Sets one more worker spinning, unless one is already or no processor is idle: Go's `wakep`.
    /// Call it after queueing a task.
    #[inline]
    pub fn wake_worker(&self, around: &impl Surroundings) {
        // Pairs with the fence in `look_again`.
        fence(SeqCst);
        if self.spinning.load(Relaxed) == 0 && self.has_idle_processor() {
            self.offer_idle_processor(around);
        }
    }

    pub fn has_idle_processor(&self) -> bool {
        self.idle_processors.load(Relaxed) > 0
    }

    /// Asks to spin. Half as many thieves as victims is plenty, and more only burn CPU.
    pub fn start_spinning(&self) -> bool {
        let busy = self.procs - self.idle_processors.load(Relaxed);
        let allowed = 2 * self.spinning.load(Relaxed) < busy;
        if allowed {
            self.spinning.fetch_add(1, Relaxed);
        }
        allowed
    }

    /// Called by a spinner that has found a task.
    pub fn stop_spinning(&self, around: &impl Surroundings) {
        self.spinning.fetch_sub(1, Relaxed);
        self.look_again(around);
    }

    /// Gives up a processor whose queue is empty. The caller must then wait for another.
    pub fn release(&self, around: &impl Surroundings, processor: P, was_spinning: bool) {
        let mut state = self.state.lock().unwrap();
        state.processors.push(processor);
        state.free_workers += 1;
        self.idle_processors.fetch_add(1, Relaxed);
        drop(state);
        self.spinning.fetch_sub(usize::from(was_spinning), Relaxed);
        self.look_again(around);
    }

    /// Wakes a worker for any task whose producer may have been counting on the caller.
    pub fn look_again(&self, around: &impl Surroundings) {
        // Pairs with the fence in `wake_worker`.
        fence(SeqCst);
        if around.has_queued_tasks() {
            self.wake_worker(around);
        }
    }

    /// Gives another worker a processor whose own worker cannot use it: Go's `handoffp`. Even if its
    /// queue is empty, someone has to poll.
    pub fn hand_off(&self, around: &impl Surroundings, processor: P) {
        self.offer(around, self.state.lock().unwrap(), processor);
    }

    /// Counts a worker that has lost its processor, and is about to wait for another.
    pub fn add_free_worker(&self) {
        self.state.lock().unwrap().free_workers += 1;
    }

    /// Makes up for a worker that is stuck in a way that the limit did not provide for.
    pub fn adjust_worker_limit(&self, change: isize) {
        self.state.lock().unwrap().unstarted_workers += change;
    }

    /// Sleeps, or polls, until there is work and a processor. The caller is then spinning. `poll`
    /// sleeps in the poller, and says whether it queued any task. `None` means halt.
    pub fn wait_for_processor(
        &self,
        around: &impl Surroundings,
        mut poll: impl FnMut() -> bool,
    ) -> Option<P> {
        let mut state = self.state.lock().unwrap();
        while !state.is_halted {
            if let Some(processor) = state.offers.pop() {
                state.free_workers -= 1;
                if !state.is_watching && state.needs_poller() {
                    // One for each offer that is left, and one to poll.
                    let wanted = state.offers.len() + 1;
                    self.rouse_worker(around, state, wanted);
                }
                return Some(processor);
            }
            if state.needs_poller() {
                state.is_polling = true;
                drop(state);
                state = self.after_poll(poll());
            } else if !state.is_watching && mem::take(&mut state.poll_has_ended) {
                state.is_watching = true;
                state = self.offered.wait_timeout(state, WATCH_INTERVAL).unwrap().0;
                state.is_watching = false;
            } else {
                state = self.offered.wait(state).unwrap();
            }
        }
        None
    }

    /// Sleeps for as long as every processor is idle, if none has worked since the last call: a
    /// trickle of requests would otherwise have to wake sysmon after each nap. `false` means halt.
    pub fn wait_until_busy(&self) -> bool {
        let mut state = self.state.lock().unwrap();
        let wake_ups = state.wake_ups;
        let was_quiet = mem::replace(&mut state.wake_ups_seen_by_sysmon, wake_ups) == wake_ups;
        state.sysmon_is_asleep = was_quiet && state.processors.len() == self.procs;
        while state.sysmon_is_asleep && !state.is_halted {
            state = self.became_busy.wait(state).unwrap();
        }
        !state.is_halted
    }

    /// If every processor is idle, a number that stays the same for as long as they all remain so.
    pub fn quiet_spell(&self) -> Option<u64> {
        let state = self.state.lock().unwrap();
        (state.processors.len() == self.procs).then_some(state.wake_ups)
    }

    /// Ends every wait here, now and from now on, and starts no more workers.
    pub fn halt(&self, around: &impl Surroundings) {
        self.state.lock().unwrap().is_halted = true;
        self.offered.notify_all();
        self.became_busy.notify_all();
        around.interrupt_poller();
    }

    /// If the poll brought tasks, makes an offer for the caller itself to take.
    fn after_poll(&self, has_tasks: bool) -> MutexGuard<'_, State<P>> {
        let mut state = self.state.lock().unwrap();
        state.is_polling = false;
        state.poll_has_ended = true;
        // With no idle processor, every busy one will look at the queues before it rests.
        if has_tasks
            && state.offers.is_empty()
            && let Some(processor) = self.take_idle_processor(&mut state)
        {
            self.spinning.fetch_add(1, Relaxed);
            state.offers.push(processor);
        }
        state
    }

    fn take_idle_processor(&self, state: &mut State<P>) -> Option<P> {
        let processor = state.processors.pop()?;
        state.wake_ups += 1;
        self.idle_processors.fetch_sub(1, Relaxed);
        if mem::take(&mut state.sysmon_is_asleep) {
            self.became_busy.notify_one();
        }
        Some(processor)
    }

    #[cold]
    fn offer_idle_processor(&self, around: &impl Surroundings) {
        let mut state = self.state.lock().unwrap();
        if let Some(processor) = self.take_idle_processor(&mut state) {
            self.offer(around, state, processor);
        }
    }

    /// Finds a worker for `processor`, or starts one: Go's `startm`.
    fn offer(&self, around: &impl Surroundings, mut state: MutexGuard<State<P>>, processor: P) {
        self.spinning.fetch_add(1, Relaxed);
        state.offers.push(processor);
        let wanted = state.offers.len();
        if state.is_polling && wanted == state.free_workers {
            // The last free worker is in the poller, where it cannot hear the condition variable.
            drop(state);
            around.interrupt_poller();
        } else {
            self.rouse_worker(around, state, wanted);
        }
    }

    /// Wakes a free worker, or starts one if fewer than `wanted` are free. If none can be started,
    /// the job waits until one comes free.
    fn rouse_worker(
        &self,
        around: &impl Surroundings,
        mut state: MutexGuard<State<P>>,
        wanted: usize,
    ) {
        if wanted <= state.free_workers {
            drop(state);
            self.offered.notify_one();
        } else if state.unstarted_workers > 0 && !state.is_halted && around.start_worker() {
            state.unstarted_workers -= 1;
            state.free_workers += 1;
        }
    }
}

impl<P> State<P> {
    /// With no idle processor, a poller could only pass its tasks to another thread again.
    fn needs_poller(&self) -> bool {
        !self.is_polling && !self.processors.is_empty()
    }
}
