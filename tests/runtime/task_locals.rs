//! `task_local!`.

use std::cell::{Cell, RefCell};
use std::thread;

use netpoller::{blocking, sleep, spawn, task_local, yield_now};

use crate::support::*;

task_local! {
    static NUMBER: Cell<usize> = const { Cell::new(0) };
    static GUARD: RefCell<Option<Slow>> = RefCell::new(None);
}

/// Waits in its destructor, and then uses another task-local.
struct Slow(Count);

impl Drop for Slow {
    fn drop(&mut self) {
        sleep(ms(1));
        NUMBER.set(7);
        self.0.add();
    }
}

#[test]
fn a_value_follows_its_task_and_is_not_inherited() {
    run(procs(2).always_migrate(), || {
        NUMBER.set(1000);
        let seen = join_all((0..50).map(|number| {
            spawn(move || {
                NUMBER.with(|cell| (cell.set(cell.get() + number), yield_now()));
                blocking(|| NUMBER.get())
            })
        }));
        assert_eq!((seen, NUMBER.get()), (Vec::from_iter(0..50), 1000));
    });
}

#[test]
fn values_are_dropped_before_join_returns_and_the_next_task_starts_afresh() {
    run(procs(1), || {
        let drops = Count::default();
        for round in 1..=20 {
            let slow = Slow(drops.clone());
            spawn(move || GUARD.with_borrow_mut(|it| *it = Some(slow))).join().unwrap();
            assert_eq!(drops.get(), round);
            assert_eq!(
                spawn(|| (NUMBER.get(), GUARD.with_borrow(Option::is_none))).join().unwrap(),
                (0, true)
            );
        }
    });
}

#[test]
fn each_plain_thread_has_its_own() {
    NUMBER.set(3);
    assert_eq!((thread::spawn(|| NUMBER.get()).join().unwrap(), NUMBER.get()), (0, 3));
}

#[test]
fn set_skips_the_initialiser_and_a_destructor_can_use_what_was_made_before_it() {
    struct Reader(std::sync::mpsc::Sender<(usize, String)>);
    impl Drop for Reader {
        fn drop(&mut self) {
            self.0.send((SET_ONLY.get(), NAME.with_borrow(String::clone))).unwrap();
        }
    }
    task_local! {
        static SET_ONLY: Cell<usize> = unreachable!("it is set before it is read");
        static NAME: RefCell<String> = RefCell::default();
        static READER: Cell<Option<Reader>> = Cell::new(None);
    }
    let (report, reports) = std::sync::mpsc::channel();
    let script = move || {
        NAME.with_borrow_mut(|name| name.push('a'));
        READER.set(Some(Reader(report)));
        SET_ONLY.set(5);
    };
    thread::spawn(script.clone()).join().unwrap();
    run(procs(1), script);
    assert_eq!(Vec::from_iter(reports), [(5, "a".to_owned()), (5, "a".to_owned())]);
}
