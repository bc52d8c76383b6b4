//! The runtime's threads, and how many there may be.

mod reserve;

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};
use std::{io, mem};

use self::reserve::Reserve;
use crate::platform::memory;
use crate::stack::overflow::SignalStack;

/// Each hog costs a thread and competes for a core. So many for each processor are made at once.
const HOGS_PER_PROCESSOR: usize = 8;

pub struct Threads {
    handles: Mutex<Vec<JoinHandle<()>>>,
    pub reserve: Reserve,
    /// These two guard no other memory, so they are Relaxed.
    workers: AtomicUsize,
    max_workers: Arc<AtomicUsize>,
    /// How many threads are set aside for hogs.
    pub hog_share: usize,
    /// How many tasks may keep a thread while they wait: in `blocking`, or at shutdown.
    pub blocking_share: usize,
}

/// Lets there be one more worker, until it is dropped.
pub struct Allowance(Arc<AtomicUsize>);

impl Threads {
    pub fn new(procs: usize, max_workers: usize) -> Threads {
        // Hogs and blocking calls share the spare workers, so one is left for each processor.
        let spare = max_workers - procs;
        let hog_share = (HOGS_PER_PROCESSOR * procs).min(spare / 2);
        Threads {
            handles: Mutex::default(),
            reserve: Reserve::default(),
            workers: AtomicUsize::new(0),
            max_workers: Arc::new(AtomicUsize::new(max_workers)),
            hog_share,
            blocking_share: spare - hog_share,
        }
    }

    pub fn start(&self, name: &str, body: impl FnOnce() + Send + 'static) -> io::Result<()> {
        // std aborts if a new thread, once it has its stack, cannot map a little more.
        memory::check_headroom()?;
        let signal_stack = SignalStack::new()?;
        let body = move || signal_stack.install_during(body);
        let handle = thread::Builder::new().name(name.to_owned()).spawn(body)?;
        self.handles.lock().unwrap().push(handle);
        Ok(())
    }

    /// Fails if we have as many as we may, or if the OS says no.
    #[allow(deprecated, reason = "`fetch_update` has a new name from Rust 1.95")]
    pub fn start_worker(&self, body: impl FnOnce() + Send + 'static) -> io::Result<()> {
        let Threads { workers, max_workers, reserve, .. } = self;
        if reserve.call_up() {
            return Ok(());
        }
        let if_room = |count| (count < max_workers.load(Relaxed)).then_some(count + 1);
        workers.fetch_update(Relaxed, Relaxed, if_room).or(Err(io::ErrorKind::QuotaExceeded))?;
        let started = self.start("netpoller", body);
        if started.is_err() {
            workers.fetch_sub(1, Relaxed);
        }
        started
    }

    pub fn allow_another_worker(&self) -> Allowance {
        self.max_workers.fetch_add(1, Relaxed);
        Allowance(self.max_workers.clone())
    }

    pub fn may_start_worker(&self) -> bool {
        self.workers.load(Relaxed) < self.max_workers.load(Relaxed) || !self.reserve.is_empty()
    }

    /// Called by a worker that is no longer needed. Nobody will join it.
    pub fn retire(&self) {
        let this = thread::current().id();
        self.handles.lock().unwrap().retain(|handle| handle.thread().id() != this);
        self.workers.fetch_sub(1, Relaxed);
    }

    pub fn count(&self) -> usize {
        self.handles.lock().unwrap().len()
    }

    /// Wakes any that is waiting as a plain thread does.
    pub fn unpark_all(&self) {
        self.handles.lock().unwrap().iter().for_each(|handle| handle.thread().unpark());
    }

    /// Waits for them to end, but only briefly if some may be stuck inside a leaked task.
    pub fn join(&self, some_may_be_stuck: bool) {
        const PATIENCE: Duration = Duration::from_millis(100);
        let mut handles = mem::take(&mut *self.handles.lock().unwrap());
        if some_may_be_stuck {
            let deadline = Instant::now() + PATIENCE;
            while Instant::now() < deadline && !handles.iter().all(JoinHandle::is_finished) {
                thread::sleep(Duration::from_millis(1));
            }
            handles.retain(JoinHandle::is_finished);
        }
        for handle in handles {
            handle.join().expect("the runtime's own threads do not panic");
        }
    }
}

impl Drop for Allowance {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Relaxed);
    }
}
