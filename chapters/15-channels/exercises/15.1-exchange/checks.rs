//! The checks for exercise 15.1. Each runs a few tasks on your runtime, with one processor. They
//! report through std's channels, which do not depend on yours.

use std::iter;
use std::sync::mpsc::{self, RecvError, SendError};

use ch15_channels::sync::{Receiver, Sender, channel};
use ch15_channels::{run, select, spawn, yield_now};
use exercise_kit::{Result, ensure, watched, with_no_room_for_hogs};

/// With nobody waiting, a channel is a queue with a limit.
#[test]
fn a_buffer_holds_its_capacity_in_order() -> Result<()> {
    as_a_task(|| {
        let (sender, receiver) = channel(2);
        let sent = [1, 2, 3].map(|value| offer(&sender, value));
        ensure!(sent == [true, true, false], "three sends into room for two went {sent:?}");
        arrive(&receiver, &[1, 2])
    })
}

/// With no buffer, a send succeeds only by putting its value in the parcel of a receiver that is
/// waiting, and waking it. Receivers are served in the order in which they came.
#[test]
fn a_value_goes_straight_to_a_waiting_receiver() -> Result<()> {
    as_a_task(|| {
        let (sender, receiver) = channel(0);
        ensure!(!offer(&sender, 0), "a send succeeded with no receiver and no room");
        let waiting = [receiver.clone(), receiver].map(|from| parked(move || from.recv()));
        ensure!(offer(&sender, 1) && offer(&sender, 2), "a waiting receiver was overlooked");
        let got = waiting.map(outcome);
        ensure!(got == [Ok(1), Ok(2)], "the receivers got {got:?}");
        Ok(())
    })
}

/// Senders of 3 and 4 are waiting, behind a full buffer or behind none. Their values are newer than
/// those in the buffer, and older than that of a sender who comes after the first receive.
#[test]
fn waiting_senders_keep_their_place() -> Result<()> {
    as_a_task(|| {
        for buffered in [&[1, 2][..], &[]] {
            let (sender, receiver) = channel(buffered.len());
            buffered.iter().try_for_each(|value| sender.send(*value))?;
            let waiting = [3, 4].map(|value| {
                let sender = sender.clone();
                parked(move || sender.send(value))
            });
            let mut got = Vec::from_iter(poll(&receiver));
            ensure!(!offer(&sender, 5), "a newcomer took the room that a waiting sender was owed");
            got.extend(iter::from_fn(|| poll(&receiver)));
            let sent = [buffered, &[3, 4]].concat();
            ensure!(got == sent, "{sent:?} arrived as {got:?}");
            ensure!(waiting.map(outcome) == [Ok(()); 2], "a send failed, though its value arrived");
        }
        Ok(())
    })
}

/// What was sent before the last sender left can still be received. What is sent after the last
/// receiver has left goes back to its sender, even if there is room for it.
#[test]
fn a_closed_channel_loses_nothing() -> Result<()> {
    as_a_task(|| {
        let (sender, receiver) = channel(2);
        sender.send(1)?;
        drop(sender);
        let got = [receiver.recv(), receiver.recv()];
        ensure!(got == [Ok(1), Err(RecvError)], "after the last sender left, receives got {got:?}");

        let (sender, _) = channel(2);
        ensure!(sender.send(7) == Err(SendError(7)), "a send to nobody did not return its value");
        Ok(())
    })
}

/// A `select!` has a ticket on each of two channels. When one has served it, the other ticket is
/// stale, but it stays in its queue until the task next runs.
#[test]
fn a_select_is_served_only_once() -> Result<()> {
    as_a_task(|| {
        let ((to_a, a), (to_b, b)) = (channel(0), channel(0));
        let (keep_a, keep_b) = (a.clone(), b.clone());
        let waiting = parked(move || select! { recv(a) -> got => got, recv(b) -> got => got });
        ensure!(offer(&to_a, 1), "a waiting `select!` was overlooked");
        ensure!(!offer(&to_b, 2), "one `select!` was given a value by both channels");
        ensure!(outcome(waiting) == Ok(1), "the `select!` did not get its value");

        let (a, b) = (to_a.clone(), to_b.clone());
        let waiting =
            parked(move || select! { send(a, 1) -> sent => sent, send(b, 2) -> sent => sent });
        arrive(&keep_b, &[2])?;
        ensure!(poll(&keep_a).is_none(), "one `select!` had its value taken by both channels");
        Ok(outcome(waiting)?)
    })
}

fn offer(to: &Sender<u32>, value: u32) -> bool {
    select! { send(to, value) -> result => result.is_ok(), default => false }
}

fn poll(from: &Receiver<u32>) -> Option<u32> {
    select! { recv(from) -> result => result.ok(), default => None }
}

fn arrive(from: &Receiver<u32>, sent: &[u32]) -> Result<()> {
    let got: Vec<_> = iter::from_fn(|| poll(from)).take(10).collect();
    ensure!(got == sent, "{sent:?} arrived as {got:?}");
    Ok(())
}

/// Starts a task, and lets it run until it waits.
fn parked<T: Send + 'static>(body: impl FnOnce() -> T + Send + 'static) -> mpsc::Receiver<T> {
    let (sender, result) = mpsc::channel();
    spawn(move || drop(sender.send(body())));
    let_the_others_run();
    result
}

fn outcome<T>(result: mpsc::Receiver<T>) -> T {
    let_the_others_run();
    result.try_recv().expect("a task whose call was completed has not been woken")
}

/// Gives every other task far more turns than it needs.
fn let_the_others_run() {
    (0..500).for_each(|_| yield_now());
}

fn as_a_task(check: fn() -> Result<()>) -> Result<()> {
    // A time slice can end at any call, and hide a mistake by letting another task tidy up.
    let thrice = move || (0..3).try_for_each(|_| check());
    let first = move || with_no_room_for_hogs(spawn, yield_now, thrice);
    // SAFETY: these tasks hold nothing that is tied to a thread while they park.
    watched(move || unsafe { run(1, first) }?)
}
