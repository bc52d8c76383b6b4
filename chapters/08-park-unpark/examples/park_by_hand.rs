//! Park and unpark with no socket in sight. A parked task is a value, and here it sits in a variable.

use std::cell::Cell;
use std::io;
use std::rc::Rc;

use ch08_park_unpark::task::park;
use ch08_park_unpark::{run, spawn, unpark, yield_now};

fn main() -> io::Result<()> {
    run(|| {
        let drawer = Rc::new(Cell::new(None));

        let sleepers_drawer = drawer.clone();
        spawn(move || {
            println!("sleeper: parking");
            park(move |task| sleepers_drawer.set(Some(task)));
            println!("sleeper: running again");
        });

        for round in 1..=3 {
            yield_now();
            println!("main: round {round}, and the sleeper is in no queue");
        }
        unpark(drawer.take().expect("the sleeper has parked"));
        println!("main: unparked it, which only queues it");
        yield_now();
    })
}
