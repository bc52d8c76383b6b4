//! `select!` takes whichever comes first: a quick reply, a slow one, or the end of our patience.

use std::io;
use std::time::Duration;

use ch15_channels::sync::{Receiver, Sender, channel};
use ch15_channels::{run, select, sleep, spawn};

fn main() -> io::Result<()> {
    let first = || {
        // The senders are kept, since a closed channel is always ready.
        let (_keep_open, quick) = reply_after(20);
        let (_keep_open, slow) = reply_after(100);
        loop {
            select! {
                recv(slow) -> reply => println!("slow: {reply:?}"),
                recv(quick) -> reply => println!("quick: {reply:?}"),
                timeout(Duration::from_millis(200)) => break println!("nothing for 200 ms"),
            }
        }
    };
    // SAFETY: these tasks hold only numbers and channels when they park.
    unsafe { run(2, first) }
}

fn reply_after(millis: u64) -> (Sender<u64>, Receiver<u64>) {
    let (sender, receiver) = channel(0);
    let repliers_sender = sender.clone();
    spawn(move || {
        sleep(Duration::from_millis(millis));
        let _ = repliers_sender.send(millis);
    });
    (sender, receiver)
}
