//! Every task that has not ended, so that shutdown can find those that are parked: Go's `allgs`.

use std::sync::{Arc, Mutex};

use slab::Slab;

use super::task::Task;

/// One shard for each processor, so that tasks which spawn do not fight over a lock.
pub struct Registry(Box<[Shard]>);

#[derive(Default)]
#[repr(align(128))]
struct Shard(Mutex<Slab<Arc<Task>>>);

/// Where a task is filed.
#[derive(Clone, Copy, Default)]
pub struct Entry {
    shard: u32,
    key: u32,
}

impl Registry {
    pub fn new(shards: usize) -> Registry {
        Registry((0..shards).map(|_| Shard::default()).collect())
    }

    pub fn insert(&self, shard: usize, task: Arc<Task>) -> Entry {
        let key = self.0[shard].0.lock().unwrap().insert(task);
        Entry { shard: shard as u32, key: key as u32 }
    }

    pub fn remove(&self, entry: Entry) {
        self.0[entry.shard as usize].0.lock().unwrap().remove(entry.key as usize);
    }

    pub fn count(&self) -> usize {
        self.0.iter().map(|shard| shard.0.lock().unwrap().len()).sum()
    }

    /// A copy of the list, so that the caller holds no lock while it goes through them.
    pub fn tasks(&self) -> Vec<Arc<Task>> {
        let mut tasks = Vec::new();
        for shard in &self.0 {
            tasks.extend(shard.0.lock().unwrap().iter().map(|(_, task)| task.clone()));
        }
        tasks
    }
}
