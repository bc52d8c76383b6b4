//! Doug McIlroy's sieve, a favourite of Go's: one task for each prime, joined by channels with no
//! buffer. Each task strikes out the multiples of its prime and passes the rest along.

use std::io;

use ch15_channels::sync::{Receiver, channel};
use ch15_channels::{run, spawn};

fn main() -> io::Result<()> {
    let first = || {
        let mut numbers = feed(2..);
        for _ in 0..20 {
            let prime = numbers.recv().expect("the numbers never end");
            print!("{prime} ");
            let incoming = std::iter::from_fn(move || numbers.recv().ok());
            numbers = feed(incoming.filter(move |number| number % prime != 0));
        }
        println!();
    };
    // SAFETY: these tasks hold only numbers and channels when they park.
    unsafe { run(2, first) }
}

/// Starts a task that sends `numbers`, until nobody is listening.
fn feed(mut numbers: impl Iterator<Item = u32> + Send + 'static) -> Receiver<u32> {
    let (sender, receiver) = channel(0);
    spawn(move || {
        let _ = numbers.try_for_each(|number| sender.send(number));
    });
    receiver
}
