//! Every task that has not ended, so that those that are parked can be found: Go's `allgs`.

use std::panic::Location;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use slab::Slab;

use super::Body;
use super::status::Activity;
use super::waker::Waker;

pub struct Registry {
    /// One for each processor, so that tasks which spawn do not fight over a lock.
    shards: Box<[Shard]>,
    /// Relaxed has no partner: an id only has to be unique.
    last_id: AtomicU64,
}

/// Aligned so that no two share a cache line.
#[derive(Default)]
#[repr(align(128))]
struct Shard(Mutex<Slab<Record>>);

#[derive(Clone)]
pub struct Record {
    pub id: u64,
    pub spawned_at: &'static Location<'static>,
    pub waker: Arc<Waker>,
    pub body: Arc<dyn Body>,
}

impl Record {
    /// A task that has ended keeps its record for as long as a worker's cache keeps the task.
    fn is_alive(&self) -> bool {
        self.waker.status.get().0 != Activity::Ended
    }
}

/// Where a task's record is.
#[derive(Clone, Copy)]
pub struct Entry {
    shard: u32,
    key: u32,
}

impl Registry {
    pub fn new(procs: usize) -> Registry {
        Registry { shards: (0..procs).map(|_| Shard::default()).collect(), last_id: 0.into() }
    }

    pub fn next_id(&self) -> u64 {
        self.last_id.fetch_add(1, Relaxed) + 1
    }

    pub fn last_id(&self) -> u64 {
        self.last_id.load(Relaxed)
    }

    pub fn insert(&self, shard: usize, record: Record) -> Entry {
        let key = self.shards[shard].0.lock().unwrap().insert(record);
        Entry { shard: shard as u32, key: key as u32 }
    }

    /// Gives the place of a task that has ended to a new one, which has the same waker.
    pub fn reuse(
        &self,
        entry: Entry,
        id: u64,
        spawned_at: &'static Location<'static>,
        body: Arc<dyn Body>,
    ) {
        let record = &mut self.shards[entry.shard as usize].0.lock().unwrap()[entry.key as usize];
        (record.id, record.spawned_at, record.body) = (id, spawned_at, body);
        record.waker.status.set(Activity::Runnable);
    }

    pub fn remove(&self, entry: Entry) {
        self.shards[entry.shard as usize].0.lock().unwrap().remove(entry.key as usize);
    }

    pub fn count(&self) -> usize {
        let count = |records: &Slab<Record>| records.iter().filter(|(_, it)| it.is_alive()).count();
        self.shards.iter().map(|shard| count(&shard.0.lock().unwrap())).sum()
    }

    pub fn is_empty(&self) -> bool {
        self.shards.iter().all(|shard| shard.0.lock().unwrap().is_empty())
    }

    /// Copies of some records, so that the caller holds no lock while it goes through them.
    pub fn find(&self, is_wanted: impl Fn(u64) -> bool) -> Vec<Record> {
        let mut found = Vec::new();
        for shard in &self.shards {
            let records = shard.0.lock().unwrap();
            let records = records.iter().map(|(_, record)| record);
            found.extend(
                records.filter(|record| is_wanted(record.id) && record.is_alive()).cloned(),
            );
        }
        found
    }

    pub fn all(&self) -> Vec<Record> {
        self.find(|_| true)
    }
}
