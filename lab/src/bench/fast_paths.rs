//! Each of the runtime's fast paths, as the edits that take it out.

use anyhow::{Context, Result};

pub struct FastPath {
    pub name: &'static str,
    /// Under `src/`.
    pub file: &'static str,
    /// Text that occurs once in the file, and what replaces it.
    pub edits: &'static [(&'static str, &'static str)],
    /// Where it shows: workloads, and their numbers of Ps.
    pub shows_in: &'static [(&'static str, usize)],
}

impl FastPath {
    /// What becomes of its file's text.
    pub fn remove_from(&self, text: &str) -> Result<String> {
        self.edits.iter().try_fold(text.to_owned(), |mut text, (from, to)| {
            patch::replace([&mut text], from, to).context(self.file)?;
            Ok(text)
        })
    }
}

const SWITCH: &str =
    if cfg!(target_arch = "aarch64") { "platform/aarch64.rs" } else { "platform/x86_64.rs" };

pub static ALL: &[FastPath] = &[
    FastPath {
        name: "timeouts are finer than 1 ms",
        file: "netpoll.rs",
        edits: &[(
            "saturating_duration_since(Instant::now())",
            "saturating_duration_since(Instant::now()).max(Duration::from_millis(1))",
        )],
        shows_in: &[("sleep", 1)],
    },
    FastPath {
        name: "a crowd of timers fires together",
        file: "netpoll/timers.rs",
        edits: &[("bucket.timers.len() < CROWD", "true")],
        shows_in: &[("timers", 1)],
    },
    FastPath {
        name: "each processor has its own timers",
        file: "netpoll.rs",
        edits: &[("let (key, poller_would", "let shard = shard * 0; let (key, poller_would")],
        shows_in: &[("timeouts", 2)],
    },
    FastPath {
        name: "the switch is inlined",
        file: SWITCH,
        edits: &[(
            "#[inline(always)]\npub unsafe fn switch",
            "#[inline(never)]\npub unsafe fn switch",
        )],
        shows_in: &[("yield", 1)],
    },
    FastPath {
        name: "the lease has no lock",
        file: "scheduler/lease.rs",
        edits: &[
            (
                "self.word.store(Box::",
                "let _lock = self.running_since.lock(); self.word.store(Box::",
            ),
            ("let processor = unm", "let _lock = self.running_since.lock(); let processor = unm"),
            (
                "word.is_null() || has",
                "let _lock = self.running_since.lock(); word.is_null() || has",
            ),
        ],
        shows_in: &[("yield", 1), ("mutex", 1)],
    },
    FastPath {
        name: "the global queue shows its length",
        file: "scheduler/global_queue.rs",
        edits: &[("self.length.load(Relaxed) == 0", "self.tasks.lock().unwrap().is_empty()")],
        shows_in: &[("yield", 2)],
    },
    FastPath {
        name: "a lock guesses that it is free",
        file: "scheduler/semaphore.rs",
        edits: &[
            ("self.state.compare_exchange(PERMIT, 0, Acquire, Relaxed)", "Err::<usize, usize>(0)"),
            ("self.state.compare_exchange(0, PERMIT, Release, Relaxed).is_err()", "true"),
        ],
        shows_in: &[("mutex", 1)],
    },
    FastPath {
        name: "a channel's lock backs off",
        file: "sync/channel.rs",
        edits: &[("BACK_OFFS: usize = 4", "BACK_OFFS: usize = 0")],
        shows_in: &[("pool", 2)],
    },
    FastPath {
        name: "each worker has a cache",
        file: "scheduler/worker/cache.rs",
        edits: &[
            ("pool.reserve_spares(BATCH)", "0"),
            ("self.last_used.replace(Some(stack))", "Some(stack)"),
            ("1 << 14", "0"),
        ],
        shows_in: &[("spawn", 1), ("spawn", 2)],
    },
    FastPath {
        name: "spare tasks outlast a pause",
        file: "scheduler/worker/cache.rs",
        edits: &[("spare.len() <= MOST_TASKS", "false")],
        shows_in: &[("bursts", 1), ("bursts", 2)],
    },
    FastPath {
        name: "a joiner goes to the back",
        file: "job.rs",
        edits: &[("for_each(wake_at_the_back)", "for_each(crate::scheduler::park::wake)")],
        shows_in: &[("spawn", 1)],
    },
    FastPath {
        name: "a woken task is prefetched",
        file: "scheduler/prefetch.rs",
        edits: &[("task.has_parked()", "task.has_parked() && false")],
        shows_in: &[("naps", 1), ("echo-10k", 1)],
    },
    FastPath {
        name: "timers are kept in buckets",
        file: "netpoll.rs",
        edits: &[
            (
                "pub mod timer_shard;",
                "#[path = \"../chapters/16-runtime/steps/16j-traces/src/netpoll/timer_shard.rs\"] pub mod timer_shard;",
            ),
            (
                "mod timers;",
                "#[path = \"../chapters/16-runtime/steps/16j-traces/src/netpoll/timers.rs\"] mod timers;",
            ),
        ],
        shows_in: &[("sleepers", 1), ("timeouts", 1)],
    },
    FastPath {
        name: "a short read skips the next",
        file: "net_fd.rs",
        edits: &[("(1..room).contains(&count)", "room == 0")],
        shows_in: &[("echo", 1)],
    },
    FastPath {
        name: "one event at a time skips a poll",
        file: "scheduler/worker/search.rs",
        edits: &[("self.expects_events.take()", "true")],
        shows_in: &[("echo-1", 1)],
    },
    FastPath {
        name: "a blocking call summons sysmon",
        file: "scheduler/sysmon.rs",
        edits: &[("thread.unpark();", "_ = thread;")],
        shows_in: &[("block", 1)],
    },
    FastPath {
        name: "the slice is 3 ms, not 10",
        file: "scheduler/lease.rs",
        edits: &[("Duration::from_millis(3)", "Duration::from_millis(10)")],
        shows_in: &[("spin", 1), ("fan-out", 1)],
    },
];

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;
    use crate::bench::workload::Workload;
    use crate::sources;

    #[test]
    fn every_edit_fits_the_runtime_and_names_real_workloads() {
        let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("../src");
        for path in ALL {
            let text = sources::read(&src.join(path.file)).unwrap();
            path.remove_from(&text).unwrap();
            for (name, procs) in path.shows_in {
                assert!(Workload::lookup(name).unwrap().procs.contains(procs), "{}", path.name);
            }
        }
    }
}
