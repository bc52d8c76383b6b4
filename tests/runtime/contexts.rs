//! Cancellation.

use std::io::ErrorKind;
use std::sync::Arc;
use std::thread;
use std::time::Instant;

use netpoller::sync::{Cause, Context, OnCancel, RecvError, TryRecvError, WaitGroup, channel};
use netpoller::{select, sleep, spawn, stats};

use crate::support::*;

#[test]
fn cancelling_spreads_down_and_neither_up_nor_sideways() {
    let root = Context::new();
    let (left, right) = (root.child(), root.child());
    let below = left.child().with_timeout(HOUR);
    left.cancel();
    let causes = [&root, &right, &left, &below, &left.child()].map(Context::cause);
    assert_eq!(causes[..2], [None; 2]);
    assert_eq!(causes[2..], [Some(Cause::Cancelled); 3]);
    assert_eq!(right.done().try_recv(), Err(TryRecvError::Empty));
    assert_eq!(left.child().done().recv(), Err(RecvError));
}

#[test]
fn a_deadline_is_inherited_wakes_every_waiter_and_stays_the_cause() {
    run(procs(2), || {
        let (start, parent) = (Instant::now(), Context::new().with_timeout(ms(20)));
        let child = parent.with_timeout(HOUR);
        assert_eq!(child.deadline(), parent.deadline());
        let waiters = (0..10)
            .map(|_| child.done())
            .map(|done| spawn(move || select! { recv(done) -> it => it }));
        assert_eq!(join_all(waiters), [Err(RecvError); 10]);
        assert!(start.elapsed() >= ms(20));
        parent.cancel();
        assert_eq!([parent.cause(), child.cause()], [Some(Cause::TimedOut); 2]);
        assert_eq!(kind(child.check()), ErrorKind::TimedOut);
    });
}

#[test]
fn dropping_a_context_cancels_nothing_and_cuts_nobody_off() {
    let orphan = Context::new().done();
    let root = Context::new();
    let done = root.child().child().done();
    assert_eq!([orphan.try_recv(), done.try_recv()], [Err(TryRecvError::Empty); 2]);
    root.cancel();
    assert_eq!(done.try_recv(), Err(TryRecvError::Disconnected));
}

#[test]
fn on_cancel_reaches_a_parked_read_from_a_plain_thread() {
    run(procs(1), || {
        let (context, (stream, _peer)) = (Context::new(), tcp_pair());
        let stream = Arc::new(stream);
        let its_stream = stream.clone();
        context.child().on_cancel(move || its_stream.close().unwrap());
        let reader = parked(move || kind(read_byte(&*stream)));
        thread::spawn(move || context.cancel());
        assert_eq!(reader.join().unwrap(), ErrorKind::NotConnected);
    });
}

#[test]
fn an_action_runs_or_is_stopped_and_either_way_its_task_ends() {
    run(procs(2), || {
        let (ran, mut stopped) = (Count::default(), 0);
        for round in 0..500 {
            let (context, its_ran) = (Context::new(), ran.clone());
            let action = context.on_cancel(move || _ = its_ran.add());
            spawn(move || context.cancel());
            sleep(ms(u64::from(round % 50 == 0)));
            stopped += usize::from(action.stop());
        }
        sleep_until(|| stats().unwrap().tasks == 1);
        assert_eq!(ran.get() + stopped, 500);
    });
}

#[test]
fn a_child_made_during_a_cancel_is_cancelled() {
    for _ in 0..200 {
        let root = Context::new();
        let children = thread::scope(|scope| {
            scope.spawn(|| root.cancel());
            Vec::from_iter((0..50).map(|_| root.child().child()))
        });
        assert!(children.iter().all(Context::is_cancelled));
    }
}

#[test]
fn a_long_chain_takes_no_stack_to_cancel_or_to_drop() {
    run(procs(1), || {
        let root = Context::new();
        let last = (0..50_000).fold(root.child(), |context, _| context.child());
        root.cancel();
        assert!(last.is_cancelled());
    });
}

#[test]
fn a_panic_still_cancels_and_still_counts_as_done() {
    run(procs(1), || {
        let (context, group) = (Context::new(), WaitGroup::new());
        let guard = context.cancel_on_drop();
        let task = group.spawn(move || {
            let _guard = guard;
            sleep(ms(5));
            std::panic::resume_unwind(Box::new("quietly"))
        });
        group.wait();
        assert!(context.is_cancelled() && task.join().is_err());
    });
}

#[test]
fn when_either_of_two_cancels_returns_the_whole_tree_is_closed() {
    run(procs(2), || {
        for _ in 0..10 {
            let root = Context::new();
            let children = Vec::from_iter((0..10_000).map(|_| root.child()));
            let done = Vec::from_iter(children.iter().map(Context::done));
            let is_closed =
                || done.iter().all(|it| it.try_recv() == Err(TryRecvError::Disconnected));
            thread::scope(|scope| {
                for _ in 0..2 {
                    scope.spawn(|| assert!((root.cancel(), is_closed()).1));
                }
                // Nor does one who only looks see it half done.
                spin_until(|| root.is_cancelled());
                assert!(root.done().try_recv() == Err(TryRecvError::Disconnected) && is_closed());
            });
            assert!(children.iter().all(Context::is_cancelled));
        }
    });
}

#[test]
fn an_action_that_nothing_can_cancel_any_more_is_dropped() {
    run(procs(1), || {
        let (ran, dropped) = (Count::default(), Count::default());
        let watch = |context: &Context| {
            let (ran, witness) = (ran.clone(), dropped.on_drop());
            context.on_cancel(move || drop((ran.add(), witness)));
        };
        let (gone, kept) = (Context::new(), Context::new());
        let (done, below) = (gone.done(), gone.child());
        [&gone, &gone.child().child(), &below, &kept.child()].into_iter().for_each(watch);
        watch(&gone.with_timeout(ms(5)));
        thread::spawn(move || drop(gone)).join().unwrap();
        sleep_until(|| dropped.get() == 3 && stats().unwrap().tasks == 3);
        assert_eq!((ran.get(), done.try_recv()), (1, Err(TryRecvError::Empty)));
        [below, kept].iter().for_each(Context::cancel);
        sleep_until(|| ran.get() == 3);
    });
}

#[test]
fn an_action_that_is_due_is_past_stopping_even_before_its_task_has_run() {
    run(in_order(), || {
        let ran = Count::default();
        let watch = |context: &Context| {
            let ran = ran.clone();
            context.on_cancel(move || _ = ran.add())
        };
        let context = Context::new();
        let [stopped, due, below] = [&context, &context, &context.child()].map(watch);
        assert!(stopped.stop());
        context.cancel();
        let (late, expired) = (watch(&context), watch(&Context::new().with_timeout(ms(0))));
        assert_eq!([due, below, late, expired].map(OnCancel::stop), [false; 4]);
        sleep_until(|| stats().unwrap().tasks == 1);
        assert_eq!(ran.get(), 4);
    });
}

#[test]
fn an_action_whose_runtime_has_gone_never_begins() {
    let context = Context::new();
    let action = run(procs(1), || context.on_cancel(|| ()));
    context.cancel();
    assert!(action.stop());
}

#[test]
fn an_action_waits_for_its_cause_and_nobody_waits_for_the_action() {
    run(procs(1), || {
        let (context, (sender, receiver)) = (Context::new(), channel(0));
        let its_sender = sender.clone();
        context.on_cancel(move || its_sender.send("cancelled").unwrap());
        context.with_timeout(ms(5)).on_cancel(move || sender.send("timed out").unwrap());
        assert_eq!(receiver.recv(), Ok("timed out"));
        context.cancel();
        assert_eq!(Vec::from_iter(receiver), ["cancelled"]);
    });
}

#[test]
fn a_whole_tree_may_be_cancelled_at_every_node_at_once() {
    run(procs(2), || {
        for seed in 0..20 {
            let mut tree = vec![Context::new()];
            for index in 0..200 {
                tree.push(tree[index / 3].child());
            }
            fastrand::Rng::with_seed(seed).shuffle(&mut tree);
            join_all(tree.into_iter().map(|context| {
                spawn(move || {
                    context.cancel();
                    assert_eq!(context.done().try_recv(), Err(TryRecvError::Disconnected));
                })
            }));
        }
    });
}

#[test]
fn whoever_hears_of_a_cancel_may_cancel_above_and_below_it() {
    run(procs(2), || {
        for _ in 0..200 {
            let top = Context::new();
            let middle = top.child();
            let (bottom, done, its_top) = (middle.child(), middle.done(), top.clone());
            let listener = spawn(move || {
                done.recv().unwrap_err();
                assert!(bottom.is_cancelled());
                [bottom, its_top].iter().for_each(Context::cancel);
            });
            middle.cancel();
            assert_eq!(top.done().recv(), Err(RecvError));
            listener.join().unwrap();
        }
    });
}

#[test]
fn the_cause_is_whichever_came_first_even_if_nobody_was_looking() {
    let parent = Context::new();
    let (expired, waiting) = (parent.with_deadline(Instant::now()), parent.with_timeout(HOUR));
    let below_expired = expired.with_timeout(HOUR);
    parent.cancel();
    expired.cancel();
    let timed_out = [&expired, &below_expired, &expired.child()].map(Context::cause);
    assert_eq!(timed_out, [Some(Cause::TimedOut); 3]);
    let cancelled = [&parent, &waiting, &parent.with_timeout(ms(0))].map(Context::cause);
    assert_eq!(cancelled, [Some(Cause::Cancelled); 3]);

    // The cancel has to come before the deadline, which on a busy machine may take a few tries.
    let cancel_in_time = || {
        let context = Context::new().with_timeout(ms(5));
        context.cancel();
        (Instant::now() < context.deadline().unwrap()).then_some(context)
    };
    let early = std::iter::repeat_with(cancel_in_time).flatten().next().unwrap();
    thread::sleep(ms(6));
    assert_eq!([early.cause(), early.child().cause()], [Some(Cause::Cancelled); 2]);
}

#[test]
fn once_there_is_a_cause_the_end_of_a_chain_is_done() {
    for by_deadline in [false, true].repeat(20) {
        let root = Context::new().with_timeout(if by_deadline { ms(1) } else { HOUR });
        let last = (0..15).fold(root.child(), |context, _| context.with_timeout(HOUR).child());
        thread::scope(|scope| {
            if !by_deadline {
                scope.spawn(|| root.cancel());
            }
            spin_until(|| root.is_cancelled());
            assert_eq!(last.done().try_recv(), Err(TryRecvError::Disconnected));
            assert_eq!(last.cause(), root.cause());
        });
    }
}
