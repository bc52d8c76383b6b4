//! Which files of the runtime are checked, and the changes to them that the models must catch.

use super::{Mutant, Subject};

/// What loom says when two uses of ordinary memory are not ordered.
const RACE: &str = "Causality violation";

/// What loom says when every thread is asleep.
const DEADLOCK: &str = "deadlock";

/// What std says of a box that is made from a slot which was never filled.
const EMPTY_SLOT: &str = "null";

pub const SUBJECTS: &[Subject] = &[PARK, READINESS, RUN_QUEUE, IDLE, LEASE, SEMAPHORE, TIMERS];

const PARK: Subject = Subject {
    name: "park",
    files: &["task/wait_slot"],
    mutants: &[
        Mutant {
            name: "commit_is_relaxed",
            from: "(EMPTY, waiter, Release,",
            to: "(EMPTY, waiter, Relaxed,",
            model: "a_wake_up_is_never_lost",
            symptom: RACE,
        },
        Mutant {
            name: "commit_ignores_an_early_wake_up",
            from: "self.word.compare_exchange(EMPTY, waiter, Release, Relaxed).is_err()",
            to: "{ self.word.swap(waiter, Release); false }",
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
            name: "take_is_relaxed",
            from: "fetch_update(Acquire,",
            to: "fetch_update(Relaxed,",
            model: "a_task_that_is_borrowed_from_its_slot_loses_no_wake_up",
            symptom: RACE,
        },
        Mutant {
            name: "take_erases_the_news",
            from: "(word != NOTIFIED).then_some(EMPTY)",
            to: "Some(EMPTY)",
            model: "a_task_that_is_borrowed_from_its_slot_loses_no_wake_up",
            symptom: "must end once",
        },
        Mutant {
            name: "clear_is_relaxed",
            from: "swap(EMPTY, Acquire)",
            to: "swap(EMPTY, Relaxed)",
            model: "a_wake_up_is_never_lost",
            symptom: "must end once",
        },
    ],
};

const READINESS: Subject = Subject {
    name: "readiness",
    files: &["task/wait_slot", "netpoll/poll_desc", "scheduler/semaphore", "net_fd"],
    mutants: &[
        Mutant {
            name: "commit_is_relaxed",
            from: "(EMPTY, waiter, Release,",
            to: "(EMPTY, waiter, Relaxed,",
            model: "an_edge_is_never_lost",
            symptom: RACE,
        },
        Mutant {
            name: "commit_overwrites_news",
            from: "self.word.compare_exchange(EMPTY, waiter, Release, Relaxed).is_err()",
            to: "{ self.word.swap(waiter, Release); false }",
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
            from: "if slot.commit(waker())",
            to: "slot.clear(); if slot.commit(waker())",
            model: "an_edge_is_never_lost",
            symptom: DEADLOCK,
        },
        Mutant {
            name: "a_short_read_always_means_drained",
            from: " && !self.desc.has_had_exception()",
            to: "",
            model: "a_fin_that_shares_an_edge_with_data_is_seen",
            symptom: DEADLOCK,
        },
        Mutant {
            name: "a_close_wakes_nobody",
            from: "waiters.into_iter().flatten().for_each(wake);",
            to: "",
            model: "a_close_reaches_a_read",
            symptom: DEADLOCK,
        },
        Mutant {
            name: "a_deadline_is_announced_before_it_is_set",
            from: "self.desc.change_limits(direction, change);\n        self.desc.slot(direction).notify().into_iter().for_each(wake);",
            to: "self.desc.slot(direction).notify().into_iter().for_each(wake); self.desc.change_limits(direction, change);",
            model: "a_new_deadline_reaches_a_read",
            symptom: DEADLOCK,
        },
    ],
};

const RUN_QUEUE: Subject = Subject {
    name: "run_queue",
    files: &["scheduler/run_queue"],
    mutants: &[
        Mutant {
            name: "push_does_not_release_the_tail",
            from: "store(tail + 1, Release)",
            to: "store(tail + 1, Relaxed)",
            model: "each_item_goes_to_the_owner_or_the_thief",
            symptom: EMPTY_SLOT,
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
            symptom: EMPTY_SLOT,
        },
        Mutant {
            name: "span_does_not_acquire_the_head",
            from: "self.head.load(Acquire)",
            to: "self.head.load(Relaxed)",
            model: "two_thieves_never_share_an_item",
            symptom: "subtract with overflow",
        },
        Mutant {
            name: "claim_is_relaxed",
            from: "head + count, AcqRel,",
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
            from: "if self.claim(head, items.len())",
            to: "if self.claim(head, items.len()) || true",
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
            from: "Box::into_raw), Release)",
            to: "Box::into_raw), Relaxed)",
            model: "the_next_slot_goes_to_the_owner_or_the_thief",
            symptom: RACE,
        },
        Mutant {
            name: "next_is_not_acquired",
            from: "ptr::null_mut(), Acquire,",
            to: "ptr::null_mut(), Relaxed,",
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
    files: &["scheduler/idle", "scheduler/idle/sleep", "scheduler/idle/spinning"],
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
            from: "fetch_sub(1, Relaxed);\n        // Pairs with the fence in `wake_worker`.\n        fence(SeqCst);",
            to: "fetch_sub(1, Relaxed);",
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
            name: "an_offer_never_interrupts_the_poller",
            from: "if state.is_polling && state.offers.len() == state.free_workers",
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
            name: "a_refusal_does_not_look_at_the_reserve_again",
            from: "if !scheduler.threads.reserve.is_empty()",
            to: "if false",
            model: "a_worker_that_joins_the_reserve_as_a_thread_is_refused_is_called_up",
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
    files: &["scheduler/lease"],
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
            from: "unmarked(self.word.swap(ptr::null_mut(), Relaxed))",
            to: "unmarked((self.word.load(Relaxed), self.word.swap(ptr::null_mut(), Relaxed)).0)",
            model: "a_hog_keeps_its_processor_or_sysmon_takes_it",
            symptom: "one owner",
        },
        Mutant {
            name: "a_processor_in_use_stays_in_the_word",
            from: "let word = self.word.swap(ptr::null_mut(), Relaxed);",
            to: "let word = self.word.load(Relaxed);",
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
            from: "is_ours.then(",
            to: "true.then(",
            model: "a_hog_keeps_its_processor_or_sysmon_takes_it",
            symptom: "one owner",
        },
    ],
};

const SEMAPHORE: Subject = Subject {
    name: "semaphore",
    files: &["scheduler/semaphore"],
    mutants: &[
        Mutant {
            name: "acquire_is_relaxed",
            from: "(PERMIT, 0, Acquire,",
            to: "(PERMIT, 0, Relaxed,",
            model: "one_permit_keeps_two_threads_apart",
            symptom: RACE,
        },
        Mutant {
            name: "a_quiet_release_is_relaxed",
            from: "(0, PERMIT, Release,",
            to: "(0, PERMIT, Relaxed,",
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
            from: "if let Some(permit) = self.try_acquire() {",
            to: "if let Some(permit) = None {",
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
            from: "            if was_served {",
            to: "if was_served && !has_passed(deadline) {",
            model: "a_waiter_that_gives_up_strands_nobody",
            symptom: DEADLOCK,
        },
        Mutant {
            name: "a_loser_is_not_remembered",
            from: "None => has_lost_once = true,",
            to: "None => {}",
            model: "a_waiter_is_overtaken_only_once",
            symptom: "overtaken again",
        },
    ],
};

const TIMERS: Subject = Subject {
    name: "timers",
    files: &["netpoll/timer_shard", "netpoll/timers"],
    mutants: &[
        Mutant {
            name: "an_earlier_timer_does_not_interrupt",
            from: "is_none_or(|next_look| due < next_look)",
            to: "is_none()",
            model: "the_poller_sees_a_new_timer_or_is_interrupted",
            symptom: "oversleeps",
        },
        Mutant {
            name: "a_look_goes_with_its_timer",
            from: "next_look > Instant::now()",
            to: "false",
            model: "timeouts_that_are_cancelled_interrupt_the_poller_only_once",
            symptom: "not kept",
        },
        Mutant {
            name: "any_two_timers_are_a_crowd",
            from: "CROWD: usize = 8",
            to: "CROWD: usize = 2",
            model: "only_a_crowd_of_timers_is_served_late",
            symptom: "wrong wait",
        },
        Mutant {
            name: "an_old_key_cancels_the_next_in_its_slot",
            from: "serial == key.serial",
            to: "true",
            model: "timers_fire_once_in_order_and_within_their_millisecond",
            symptom: "wrong timer",
        },
        Mutant {
            name: "a_bucket_is_not_sorted",
            from: "self.ripe.sort_unstable();",
            to: "",
            model: "timers_fire_once_in_order_and_within_their_millisecond",
            symptom: "out of order",
        },
    ],
};
