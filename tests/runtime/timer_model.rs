//! Random operations on the runtime's timer heap, against a list that is searched from end to end.
//! The heap is private, so its file is compiled here a second time.

#[path = "../../src/structures/timer_heap.rs"]
mod timer_heap;

use fastrand::Rng;
use timer_heap::{TimerHeap, TimerKey};

struct Started {
    key: TimerKey,
    value: usize,
    /// `None` once it has fired.
    due: Option<u64>,
}

fn earliest(model: &[Started]) -> Option<u64> {
    model.iter().filter_map(|timer| timer.due).min()
}

/// Fires at most one timer. Of several that are due together, any may be the one.
fn fire(heap: &mut TimerHeap<usize>, model: &mut [Started], now: u64) -> bool {
    let expected = earliest(model).filter(|&due| due <= now);
    let fired = heap.pop_due(now).map(|value| {
        let timer = model.iter_mut().find(|timer| timer.value == value);
        timer.expect("a removed timer fired").due.take().expect("a timer fired twice")
    });
    assert_eq!(fired, expected);
    fired.is_some()
}

#[test]
fn timers_fire_once_in_order_and_never_early_or_after_they_are_removed() {
    for seed in 0..200 {
        println!("seed {seed}");
        let mut random = Rng::with_seed(seed);
        let (mut heap, mut model) = (TimerHeap::new(), Vec::new());
        // A narrow span makes ties, and a wide one a deep heap.
        let span = [4, 100, u64::MAX][seed as usize % 3];
        for value in 0..300 {
            match random.u8(..5) {
                0 => _ = fire(&mut heap, &mut model, random.u64(..=span)),
                1 if !model.is_empty() => {
                    let Started { key, value, due } =
                        model.swap_remove(random.usize(..model.len()));
                    assert_eq!(heap.remove(key), due.map(|_| value));
                }
                _ => {
                    let due = random.u64(..=span);
                    model.push(Started { key: heap.start(due, value), value, due: Some(due) });
                }
            }
            assert_eq!(heap.earliest(), earliest(&model));
            assert_eq!(heap.pending(), model.iter().filter(|timer| timer.due.is_some()).count());
        }
        while fire(&mut heap, &mut model, span) {}
        assert_eq!(heap.pending(), 0);
    }
}
