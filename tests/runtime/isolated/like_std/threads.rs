//! Tasks against threads: channels, joins, locks and locals.

use std::cell::{Cell, RefCell};
use std::time::Duration;

use crate::support::*;

scripts! {
    fn channels(notes) {
        for capacity in [0, 1, 2] {
            let (sender, receiver) = channel(capacity);
            note!(notes, subjects: sender, receiver);
            note!(notes, plain: receiver.try_recv(), receiver.recv_timeout(Duration::ZERO), receiver.recv_timeout(ms(1)));
            note!(notes, plain: [1, 2, 3].map(|it| format!("{:?}", sender.try_send(it))), receiver.recv_timeout(Duration::ZERO));
            drop(sender);
            note!(notes, plain: receiver.try_iter().count(), receiver.try_recv(), receiver.recv(), receiver.recv_timeout(Duration::MAX));
            note!(notes, plain: receiver.recv_timeout(Duration::ZERO), receiver.iter().next());

            // Values that nobody can receive any more are dropped with the receiver.
            let ((sender, receiver), drops) = (channel(capacity), Count::default());
            drop((sender.try_send(drops.on_drop()), receiver));
            note!(notes, plain: drops.get(), sender.send(drops.on_drop()).map_err(|it| it.to_string()));
            note!(notes, plain: sender.try_send(drops.on_drop()).map_err(|it| it.to_string()));

            let (sender, receiver) = channel(capacity);
            let producer = spawn(move || (0..).find_map(|it| sender.send(it).err()).is_some());
            note!(notes, plain: receiver.into_iter().take(5).collect::<Vec<_>>(), producer.join().unwrap());
        }
        note!(notes, plain: channel(1).0.try_send(1).is_ok());
        let (sender, receiver) = channel(3);
        (1..=3).for_each(|it| sender.send(it).unwrap());
        let mut borrowing = IntoIterator::into_iter(&receiver);
        note!(notes, subjects: borrowing);
        note!(notes, plain: borrowing.next(), borrowing.size_hint());
        // One that has come up empty goes on when there is more.
        let mut ready = receiver.try_iter();
        note!(notes, plain: ready.by_ref().count(), sender.send(4), ready.next(), ready.next(), sender.send(5));
        drop((ready, sender));
        let mut owning = receiver.into_iter();
        note!(notes, subjects: owning);
        note!(notes, plain: owning.next(), owning.next(), owning.next());
    }

    fn joins_and_scopes(notes) {
        note!(notes, plain: message(spawn(|| panic!("on purpose")).join()));
        note!(notes, plain: spawn(|| std::panic::panic_any(7)).join().unwrap_err().downcast::<i32>().ok());
        note!(notes, plain: scope(|scope| scope.spawn(|| panic!("on purpose")).join().is_err()));
        note!(notes, plain: panic_of(|| scope(|scope| { scope.spawn(|| panic!("child")); panic!("parent") })));
        note!(notes, plain: panic_of(|| scope(|scope| drop(scope.spawn(|| panic!("on purpose"))))).contains("scoped"));
        // A result that nobody joins has been dropped by the time that the scope returns.
        let drops = Count::default();
        scope(|scope| drop(scope.spawn(|| drop(scope.spawn(|| drops.on_drop())))));
        note!(notes, plain: drops.get());

        let (go, wait) = channel(0);
        let task = spawn(move || wait.recv());
        note!(notes, subjects: task);
        note!(notes, plain: task.is_finished(), go.send(1), sleep_until(|| task.is_finished()), task.join().unwrap());
        scope(|family| {
            let (go, wait) = channel(0);
            let child = family.spawn(move || wait.recv());
            note!(notes, subjects: family, child);
            note!(notes, plain: child.is_finished(), go.send(2), sleep_until(|| child.is_finished()), child.join().unwrap());
            note!(notes, plain: family.spawn(|| 3).join().unwrap());
        });
        note!(notes, plain: yield_now(), sleep(Duration::ZERO), timed(|| sleep(ms(3))).1 >= ms(3));
    }

    fn mutexes(notes) {
        let mut mutex = Mutex::<Vec<u8>>::default();
        let mut guard = unpoisoned(mutex.lock());
        note!(notes, subjects: mutex, guard);
        note!(notes, plain: guard.push(1), &guard, if_free(mutex.try_lock()), drop(guard), if_free(mutex.try_lock()));
        note!(notes, plain: unpoisoned(mutex.get_mut()).push(2), unpoisoned(mutex.lock()));
        // A guard that is forgotten keeps the lock, but not the value.
        std::mem::forget(mutex.lock());
        note!(notes, plain: if_free(mutex.try_lock()), unpoisoned(mutex.into_inner()));
        note!(notes, plain: unpoisoned((&Mutex::new([1_u8, 2]) as &Mutex<[u8]>).lock()));
    }

    fn read_write_locks(notes) {
        let mut lock = RwLock::<u8>::default();
        let reader = unpoisoned(lock.read());
        note!(notes, subjects: lock, reader);
        // A `try_write` that fails shuts nobody out.
        note!(notes, plain: if_free(lock.try_write()).is_some(), if_free(lock.try_read()).map(|it| *it), *reader);
        scope(|scope| {
            note!(notes, plain: scope.spawn(|| *unpoisoned(lock.read())).join().unwrap());
            let writer = scope.spawn(|| *unpoisoned(lock.write()) += 1);
            note!(notes, plain: sleep(ms(5)), writer.is_finished(), *reader, drop(reader));
        });
        let mut writer = unpoisoned(lock.write());
        note!(notes, subjects: writer);
        *writer += 1;
        note!(notes, plain: if_free(lock.try_read()).is_some(), if_free(lock.try_write()).is_some(), drop(writer));
        note!(notes, plain: if_free(lock.try_write()).map(|it| *it), *unpoisoned(lock.write()));
        note!(notes, plain: unpoisoned(lock.get_mut()), unpoisoned(lock.into_inner()), *unpoisoned(RwLock::new(9).read()));
    }

    fn once_locks(notes) {
        let once = OnceLock::default();
        note!(notes, subjects: once);
        note!(notes, plain: once.get(), panic_of(|| once.get_or_init(|| panic!("on purpose"))), once.get());
        let (has_begun, go) = (Count::default(), Count::default());
        scope(|scope| {
            scope.spawn(|| once.get_or_init(|| {
                has_begun.add();
                sleep_until(|| go.get() == 1);
                1
            }));
            sleep_until(|| has_begun.get() == 1);
            let (setter, maker) = (scope.spawn(|| once.set(2)), scope.spawn(|| *once.get_or_init(|| 3)));
            note!(notes, plain: sleep(ms(5)), once.get(), go.add(), setter.join().unwrap(), maker.join().unwrap());
        });
        note!(notes, plain: once.set(4), once.into_inner(), OnceLock::new().set(5), OnceLock::<u8>::new().into_inner());
    }

    fn conditions(notes) {
        let (condition, mutex) = (Condvar::default(), Mutex::new(0));
        let lock = || unpoisoned(mutex.lock());
        note!(notes, subjects: condition);
        note!(notes, plain: Condvar::new().notify_all(), condition.notify_one());
        for time in [Duration::ZERO, ms(2)] {
            let waited = unpoisoned(condition.wait_timeout_while(lock(), time, |_| true)).1;
            note!(notes, subjects: waited);
            note!(notes, plain: waited.timed_out(), unpoisoned(condition.wait_timeout_while(lock(), time, |_| false)));
            // A wait may end for no reason, but not every time.
            note!(notes, plain: (0..100).any(|_| unpoisoned(condition.wait_timeout(lock(), time)).1.timed_out()));
        }
        scope(|scope| {
            // The other cannot count until the wait has unlocked.
            let count_soon = || {
                let guard = lock();
                scope.spawn(|| {
                    *lock() += 1;
                    condition.notify_all();
                });
                guard
            };
            note!(notes, plain: unpoisoned(condition.wait_while(count_soon(), |count| *count < 1)));
            note!(notes, plain: unpoisoned(condition.wait_timeout_while(count_soon(), Duration::MAX, |count| *count < 2)));
            note!(notes, plain: unpoisoned(condition.wait_timeout(count_soon(), Duration::MAX)).1);
            note!(notes, plain: drop(condition.wait(count_soon())));
        });
        note!(notes, plain: lock(), condition.notify_all());
    }

    fn locals(notes) {
        type Action = Option<OnDrop<Box<dyn FnMut()>>>;
        local! {
            static NUMBER: Cell<u32> = const { Cell::new(1) };
            static SET_ONLY: Cell<u32> = panic!("the initialiser has run");
            static DERIVED: RefCell<Vec<u32>> = RefCell::new(vec![NUMBER.get()]);
            static AT_THE_END: Cell<Action> = Cell::new(None);
            static MADE_LATE: Cell<Action> = Cell::new(None);
        }
        note!(notes, subjects: NUMBER, SET_ONLY, DERIVED);
        note!(notes, plain: panic_of(|| SET_ONLY.get()), SET_ONLY.set(5), SET_ONLY.get(), NUMBER.with(|it| it.replace(2)));
        note!(notes, plain: DERIVED.with_borrow_mut(|it| it.push(3)), DERIVED.with_borrow(Vec::clone));
        note!(notes, plain: panic_of(|| DERIVED.with_borrow(|_| DERIVED.with_borrow_mut(|_| ()))));
        note!(notes, plain: spawn(|| (NUMBER.get(), DERIVED.with_borrow(Vec::clone))).join().unwrap());

        // A destructor reads a plain value that was set before it, one that was set after, and makes a third.
        let (report, reports) = std::sync::mpsc::channel();
        let task = spawn(move || {
            NUMBER.set(7);
            AT_THE_END.set(Some(OnDrop(Box::new(move || {
                report.send(NUMBER.get()).unwrap();
                let report = report.clone();
                MADE_LATE.set(Some(OnDrop(Box::new(move || report.send(SET_ONLY.get()).unwrap()))));
            }))));
            SET_ONLY.set(8);
        });
        note!(notes, plain: task.join().is_ok(), Vec::from_iter(reports.try_iter()));
    }
}
