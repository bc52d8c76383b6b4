//! Which files of the runtime are checked, and the changes to them that the models must catch.

use super::{Mutant, Subject};

/// What loom says when two uses of ordinary memory are not ordered.
const RACE: &str = "Causality violation";

/// What loom says when every thread is asleep.
const DEADLOCK: &str = "deadlock";

pub const SUBJECTS: &[Subject] = &[PARK, READINESS, RUN_QUEUE, IDLE, LEASE, SEMAPHORE, TIMERS];

const PARK: Subject = Subject {
    name: "park",
    files: &["structures/park_word"],
    mutants: &[
        Mutant {
            name: "commit_is_relaxed",
            from: "(RUNNING, PARKED, Release,",
            to: "(RUNNING, PARKED, Relaxed,",
            model: "a_wake_up_is_never_lost",
            symptom: RACE,
        },
        Mutant {
            name: "commit_ignores_an_early_wake_up",
            from: "self.0.compare_exchange(RUNNING, PARKED, Release, Relaxed).is_ok()",
            to: "{ self.0.swap(PARKED, Release); true }",
            model: "a_wake_up_is_never_lost",
            symptom: "must end once",
        },
        Mutant {
            name: "wake_does_not_acquire",
            from: "swap(NOTIFIED, AcqRel)",
            to: "swap(NOTIFIED, Release)",
            model: "a_wake_up_is_never_lost",
            symptom: RACE,
        },
        Mutant {
            name: "wake_does_not_release",
            from: "swap(NOTIFIED, AcqRel)",
            to: "swap(NOTIFIED, Acquire)",
            model: "a_wake_up_is_never_lost",
            symptom: "must end once",
        },
        Mutant {
            name: "every_later_waker_queues_the_task",
            from: "AcqRel) == PARKED",
            to: "AcqRel) != RUNNING",
            model: "two_wakers_never_both_run_the_task",
            symptom: RACE,
        },
        Mutant {
            name: "resume_is_relaxed",
            from: "swap(RUNNING, Acquire)",
            to: "swap(RUNNING, Relaxed)",
            model: "a_wake_up_is_never_lost",
            symptom: "must end once",
        },
    ],
};

const READINESS: Subject = Subject {
    name: "readiness",
    files: &[
        "structures/wait_slot",
        "structures/semaphore",
        "state/poll_desc",
        "scheduler/permit",
        "net/net_fd",
    ],
    mutants: &[
        Mutant {
            name: "register_is_relaxed",
            from: "(EMPTY, word, Release,",
            to: "(EMPTY, word, Relaxed,",
            model: "an_edge_is_never_lost",
            symptom: RACE,
        },
        Mutant {
            name: "register_overwrites_news",
            from: "self.word.compare_exchange(EMPTY, word, Release, Relaxed).is_ok()",
            to: "{ self.word.swap(word, Release); true }",
            model: "an_edge_is_never_lost",
            symptom: DEADLOCK,
        },
        Mutant {
            name: "notify_does_not_acquire",
            from: "swap(NOTIFIED, AcqRel)",
            to: "swap(NOTIFIED, Release)",
            model: "an_edge_is_never_lost",
            symptom: RACE,
        },
        Mutant {
            name: "notify_does_not_release",
            from: "swap(NOTIFIED, AcqRel)",
            to: "swap(NOTIFIED, Acquire)",
            model: "a_close_reaches_a_read",
            symptom: DEADLOCK,
        },
        Mutant {
            name: "news_is_not_kept",
            from: "swap(NOTIFIED, AcqRel)",
            to: "swap(EMPTY, AcqRel)",
            model: "an_edge_is_never_lost",
            symptom: DEADLOCK,
        },
        Mutant {
            name: "clear_is_relaxed",
            from: "swap(EMPTY, Acquire)",
            to: "swap(EMPTY, Relaxed)",
            model: "a_close_reaches_a_read",
            symptom: DEADLOCK,
        },
        Mutant {
            name: "the_slot_is_cleared_after_eagain",
            from: "if self.side.slot.register(waker())",
            to: "self.side.slot.clear(); if self.side.slot.register(waker())",
            model: "an_edge_is_never_lost",
            symptom: DEADLOCK,
        },
        Mutant {
            name: "a_short_read_always_means_drained",
            from: " && !self.desc.has_had_odd_event()",
            to: "",
            model: "a_fin_that_shares_an_edge_with_data_is_seen",
            symptom: DEADLOCK,
        },
        Mutant {
            name: "a_close_wakes_nobody",
            from: "waiters.for_each(wake);",
            to: "",
            model: "a_close_reaches_a_read",
            symptom: DEADLOCK,
        },
        Mutant {
            name: "a_deadline_is_announced_before_it_is_set",
            from: "limit.store(value, Relaxed);\n        side.slot.notify().into_iter().for_each(wake);",
            to: "side.slot.notify().into_iter().for_each(wake); limit.store(value, Relaxed);",
            model: "a_new_deadline_reaches_a_read",
            symptom: DEADLOCK,
        },
    ],
};

const RUN_QUEUE: Subject = Subject {
    name: "run_queue",
    files: &["structures/run_queue"],
    mutants: &[
        Mutant {
            name: "push_does_not_release_the_tail",
            from: "store(tail + 1, Release)",
            to: "store(tail + 1, Relaxed)",
            model: "each_item_goes_to_the_owner_or_the_thief",
            symptom: "never filled",
        },
        Mutant {
            name: "push_does_not_acquire_the_head",
            from: "self.0.head.load(Acquire)",
            to: "self.0.head.load(Relaxed)",
            model: "a_slot_is_reused_only_after_its_thief_has_read_it",
            symptom: RACE,
        },
        Mutant {
            name: "span_does_not_acquire_the_tail",
            from: "self.tail.load(Acquire)",
            to: "self.tail.load(Relaxed)",
            model: "each_item_goes_to_the_owner_or_the_thief",
            symptom: "never filled",
        },
        Mutant {
            name: "span_does_not_acquire_the_head",
            from: "self.head.load(Acquire)",
            to: "self.head.load(Relaxed)",
            model: "two_thieves_never_share_an_item",
            symptom: "subtract with overflow",
        },
        Mutant {
            name: "span_trusts_any_length",
            from: "if length <= CAPACITY",
            to: "if true",
            model: "nothing_is_lost_when_the_ring_wraps",
            symptom: "out of range",
        },
        Mutant {
            name: "claim_is_relaxed",
            from: "head + count, Release,",
            to: "head + count, Relaxed,",
            model: "a_slot_is_reused_only_after_its_thief_has_read_it",
            symptom: RACE,
        },
        Mutant {
            name: "pop_ignores_a_failed_claim",
            from: "if self.0.claim(head, 1)",
            to: "if self.0.claim(head, 1) || true",
            model: "each_item_goes_to_the_owner_or_the_thief",
            symptom: RACE,
        },
        Mutant {
            name: "a_thief_ignores_a_failed_claim",
            from: "if self.claim(head, words.len())",
            to: "if self.claim(head, words.len()) || true",
            model: "nothing_is_lost_when_the_ring_wraps",
            symptom: RACE,
        },
        Mutant {
            name: "half_is_rounded_down",
            from: "length.div_ceil(2)",
            to: "length / 2",
            model: "a_thief_takes_the_older_half_rounded_up",
            symptom: "the wrong share",
        },
        Mutant {
            name: "next_is_not_released",
            from: "next.swap(word, Release)",
            to: "next.swap(word, Relaxed)",
            model: "the_next_slot_goes_to_the_owner_or_the_thief",
            symptom: RACE,
        },
        Mutant {
            name: "next_is_not_acquired",
            from: "next.swap(ptr::null_mut(), Acquire)",
            to: "next.swap(ptr::null_mut(), Relaxed)",
            model: "the_next_slot_goes_to_the_owner_or_the_thief",
            symptom: RACE,
        },
        Mutant {
            name: "is_empty_is_relaxed",
            from: "next.load(Acquire)",
            to: "next.load(Relaxed)",
            model: "a_queue_never_looks_empty_during_a_yield",
            symptom: "it looked empty",
        },
        Mutant {
            name: "is_empty_looks_at_the_ring_first",
            from: "self.0.next.load(Acquire).is_null() && self.0.span().1 == 0",
            to: "self.0.span().1 == 0 && self.0.next.load(Acquire).is_null()",
            model: "a_queue_never_looks_empty_during_a_yield",
            symptom: "it looked empty",
        },
    ],
};

const IDLE: Subject = Subject {
    name: "idle",
    files: &["structures/idle"],
    mutants: &[
        Mutant {
            name: "the_producer_has_no_fence",
            from: "fence(SeqCst);\n        if self.spinning",
            to: "if self.spinning",
            model: "a_task_that_comes_as_the_last_spinner_gives_up_is_run",
            symptom: DEADLOCK,
        },
        Mutant {
            name: "the_worker_has_no_fence",
            from: "fence(SeqCst);\n        if around",
            to: "if around",
            model: "a_task_that_comes_as_the_last_spinner_gives_up_is_run",
            symptom: DEADLOCK,
        },
        Mutant {
            name: "the_fences_are_only_acq_rel",
            from: "Ordering::{Relaxed, SeqCst}",
            to: "Ordering::{Relaxed, AcqRel as SeqCst}",
            model: "a_task_that_comes_as_the_last_spinner_gives_up_is_run",
            symptom: DEADLOCK,
        },
        Mutant {
            name: "release_does_not_look_again",
            from: "(was_spinning), Relaxed);\n        self.look_again(around);",
            to: "(was_spinning), Relaxed);",
            model: "a_task_that_comes_as_the_last_spinner_gives_up_is_run",
            symptom: DEADLOCK,
        },
        Mutant {
            name: "a_spinner_wakes_no_successor",
            from: "fetch_sub(1, Relaxed);\n        self.look_again(around);",
            to: "fetch_sub(1, Relaxed);",
            model: "two_tasks_get_two_processors",
            symptom: DEADLOCK,
        },
        Mutant {
            name: "an_offer_never_interrupts_the_poller",
            from: "if state.is_polling && wanted == state.free_workers",
            to: "if false",
            model: "a_task_that_comes_as_the_last_spinner_gives_up_is_run",
            symptom: DEADLOCK,
        },
        Mutant {
            name: "an_offer_wakes_no_sleeper",
            from: "self.offered.notify_one();",
            to: "",
            model: "a_task_wakes_a_worker_that_is_asleep",
            symptom: DEADLOCK,
        },
        Mutant {
            name: "the_poller_leaves_its_tasks_queued",
            from: "if has_tasks\n",
            to: "if false\n",
            model: "two_events_in_one_poll_get_two_processors",
            symptom: DEADLOCK,
        },
        Mutant {
            name: "nobody_replaces_the_poller",
            from: "if !state.is_watching && state.needs_poller()",
            to: "if false",
            model: "someone_polls_while_the_poller_runs_a_task",
            symptom: DEADLOCK,
        },
        Mutant {
            name: "the_watch_never_ends",
            from: "wait_timeout(state, WATCH_INTERVAL).unwrap().0",
            to: "wait(state).unwrap()",
            model: "the_worker_on_watch_takes_over_the_poller",
            symptom: DEADLOCK,
        },
        Mutant {
            name: "sysmon_is_not_woken",
            from: "self.became_busy.notify_one();",
            to: "",
            model: "sysmon_wakes_when_a_processor_is_busy",
            symptom: DEADLOCK,
        },
    ],
};

const LEASE: Subject = Subject {
    name: "lease",
    files: &["structures/lease"],
    mutants: &[
        Mutant {
            name: "begin_is_relaxed",
            from: "(Box::into_raw(processor), Release)",
            to: "(Box::into_raw(processor), Relaxed)",
            model: "a_hog_keeps_its_processor_or_sysmon_takes_it",
            symptom: RACE,
        },
        Mutant {
            name: "end_loads_and_then_stores",
            from: "self.word.swap(ptr::null_mut(), Relaxed)",
            to: "(self.word.load(Relaxed), self.word.swap(ptr::null_mut(), Relaxed)).0",
            model: "a_hog_keeps_its_processor_or_sysmon_takes_it",
            symptom: "one owner",
        },
        Mutant {
            name: "a_processor_in_use_stays_in_the_word",
            from: "change_own(|_| ptr::null_mut())",
            to: "change_own(|word| word)",
            model: "sysmon_never_takes_a_processor_that_is_in_use",
            symptom: RACE,
        },
        Mutant {
            name: "it_is_put_back_relaxed",
            from: "self.word.store(word, Release)",
            to: "self.word.store(word, Relaxed)",
            model: "sysmon_never_takes_a_processor_that_is_in_use",
            symptom: RACE,
        },
        Mutant {
            name: "sysmon_does_not_acquire",
            from: "(old, new, Acquire,",
            to: "(old, new, Relaxed,",
            model: "a_blocking_call_keeps_its_processor_or_sysmon_takes_it",
            symptom: RACE,
        },
        Mutant {
            name: "sysmon_ignores_a_failed_exchange",
            from: "if !self.exchange(word, ptr::without_provenance_mut(leaving))",
            to: "if !self.exchange(word, ptr::without_provenance_mut(leaving)) && false",
            model: "a_hog_keeps_its_processor_or_sysmon_takes_it",
            symptom: "one owner",
        },
    ],
};

const SEMAPHORE: Subject = Subject {
    name: "semaphore",
    files: &["structures/semaphore", "scheduler/permit"],
    mutants: &[
        Mutant {
            name: "acquire_is_relaxed",
            from: "fetch_update(Acquire,",
            to: "fetch_update(Relaxed,",
            model: "one_permit_keeps_two_threads_apart",
            symptom: RACE,
        },
        Mutant {
            name: "a_quiet_release_is_relaxed",
            from: "fetch_update(Release,",
            to: "fetch_update(Relaxed,",
            model: "one_permit_keeps_two_threads_apart",
            symptom: RACE,
        },
        Mutant {
            name: "a_contended_release_is_relaxed",
            from: "fetch_add(PERMIT, Release)",
            to: "fetch_add(PERMIT, Relaxed)",
            model: "one_permit_keeps_three_threads_apart",
            symptom: RACE,
        },
        Mutant {
            name: "enqueue_does_not_look_again",
            from: "if self.try_acquire() {",
            to: "if false {",
            model: "one_permit_keeps_two_threads_apart",
            symptom: DEADLOCK,
        },
        Mutant {
            name: "release_forgets_the_other_waiters",
            from: "if waiters.is_empty()",
            to: "if true",
            model: "two_permits_reach_two_waiters",
            symptom: DEADLOCK,
        },
        Mutant {
            name: "an_invitation_is_ignored",
            from: "Outcome::Invited if semaphore.try_acquire() => break,",
            to: "",
            model: "a_waiter_that_gives_up_strands_nobody",
            symptom: DEADLOCK,
        },
        Mutant {
            name: "a_loser_goes_to_the_back",
            from: "waiters.push_front(waiter)",
            to: "waiters.push_back(waiter)",
            model: "a_waiter_is_overtaken_only_once",
            symptom: "overtaken again",
        },
    ],
};

const TIMERS: Subject = Subject {
    name: "timers",
    files: &["state/timers"],
    mutants: &[
        Mutant {
            name: "earliest_is_only_released",
            from: "store(earliest, SeqCst)",
            to: "store(earliest, std::sync::atomic::Ordering::Release)",
            model: "the_poller_sees_a_new_timer_or_is_interrupted",
            symptom: "oversleeps",
        },
        Mutant {
            name: "earliest_is_only_acquired",
            from: "earliest.load(SeqCst)",
            to: "earliest.load(std::sync::atomic::Ordering::Acquire)",
            model: "the_poller_sees_a_new_timer_or_is_interrupted",
            symptom: "oversleeps",
        },
        Mutant {
            name: "wakes_at_is_only_acquired",
            from: "wakes_at.load(SeqCst)",
            to: "wakes_at.load(std::sync::atomic::Ordering::Acquire)",
            model: "the_poller_sees_a_new_timer_or_is_interrupted",
            symptom: "oversleeps",
        },
        Mutant {
            name: "wakes_at_is_only_released",
            from: "store(NEVER, SeqCst)",
            to: "store(NEVER, std::sync::atomic::Ordering::Release)",
            model: "the_poller_sees_a_new_timer_or_is_interrupted",
            symptom: "oversleeps",
        },
    ],
};
