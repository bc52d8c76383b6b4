//! Three tasks write their answers straight into their parent's array.

use std::io;
use std::time::Duration;

use ch16d_join::{Runtime, scope, sleep};

fn main() -> io::Result<()> {
    // SAFETY: the tasks use no thread-local, and hold nothing thread-bound while they wait.
    unsafe { Runtime::new().run(ask_all) }
}

fn ask_all() {
    let mut replies = [0; 3];
    scope(|scope| {
        for (question, reply) in (1..).zip(&mut replies) {
            scope.spawn(move || *reply = ask(question));
        }
        println!("all are spawned");
    });
    println!("the replies are {replies:?}");
}

fn ask(question: u32) -> u32 {
    sleep(Duration::from_millis(100));
    10 * question
}
