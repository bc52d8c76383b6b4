//! The runtime's threads.

use std::sync::Mutex;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};
use std::{io, mem};

#[derive(Default)]
pub struct Threads {
    handles: Mutex<Vec<JoinHandle<()>>>,
}

impl Threads {
    pub fn start(&self, name: &str, body: impl FnOnce() + Send + 'static) -> io::Result<()> {
        let handle = thread::Builder::new().name(name.to_owned()).spawn(body)?;
        self.handles.lock().unwrap().push(handle);
        Ok(())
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
