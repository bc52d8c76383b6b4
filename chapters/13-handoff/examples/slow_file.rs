//! One processor, a ticking task, and a read from a file that takes 300 ms: first with std's `read`,
//! and then with ours. A named pipe with a late writer stands in for the slow disk.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::Duration;
use std::{env, fs, io, process, thread};

use ch13_handoff::{run, sleep, spawn};
use nix::sys::stat::Mode;
use nix::unistd::mkfifo;

fn main() -> io::Result<()> {
    let pipe = env::temp_dir().join(format!("slow-file-{}", process::id()));
    mkfifo(&pipe, Mode::S_IRWXU)?;
    let path = pipe.clone();
    let first = move || {
        println!("std::fs::read: {} ticks meanwhile", ticks_during(&path, |path| fs::read(path))?);
        let ticks = ticks_during(&path, |path| ch13_handoff::fs::read(path))?;
        println!("our fs::read:  {ticks} ticks meanwhile");
        Ok(())
    };
    // SAFETY: these tasks hold only a path and a counter when they park.
    let outcome = unsafe { run(1, first) };
    fs::remove_file(pipe)?;
    outcome?
}

fn ticks_during(pipe: &Path, read: fn(&Path) -> io::Result<Vec<u8>>) -> io::Result<u32> {
    // Relaxed has no partner: the count guards no other memory.
    let ticks = Arc::new(AtomicU32::new(0));
    let tickers_count = ticks.clone();
    spawn(move || {
        loop {
            sleep(Duration::from_millis(10));
            tickers_count.fetch_add(1, Relaxed);
        }
    });
    let writers_path = pipe.to_owned();
    thread::spawn(move || {
        thread::sleep(Duration::from_millis(300));
        fs::write(writers_path, "at last")
    });
    read(pipe)?;
    Ok(ticks.load(Relaxed))
}
