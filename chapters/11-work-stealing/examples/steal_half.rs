//! The run queue alone, with numbers for tasks: a thief takes half, and a full ring sheds half.

use std::iter;

use ch11_work_stealing::run_queue::{self, CAPACITY};

fn main() {
    let (mut owner, thief) = run_queue::new();
    for number in 1..=7 {
        owner.push(Box::new(number)).unwrap();
    }
    println!("the owner queues 1 to 7");
    println!("a thief takes    {:?}", thief.steal_half());
    println!("another takes    {:?}", thief.steal_half());
    println!("the owner is left {:?}", iter::from_fn(|| owner.pop()).collect::<Vec<_>>());

    let shed = (1..).find_map(|number| owner.push(Box::new(number)).err()).unwrap();
    let (newcomer, oldest) = shed.split_last().unwrap();
    println!(
        "the ring holds {CAPACITY}, so {newcomer} goes to the global queue, and {} to {} with it",
        oldest[0],
        oldest[oldest.len() - 1],
    );
}
