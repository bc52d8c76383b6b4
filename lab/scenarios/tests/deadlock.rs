//! A deadlock is reported, and nothing else is.

use std::io::{ErrorKind, Read};
use std::os::unix::process::ExitStatusExt;
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;
use std::{env, io, thread};

use netpoller::net::{TcpListener, TcpStream, UnixStream};
use netpoller::sync::{Mutex, WaitGroup, channel};
use netpoller::{Runtime, blocking, select, sleep, spawn};

/// Longer than two of the runtime's checks.
const LULL: Duration = Duration::from_millis(600);

const TESTS: [(&str, fn()); 9] = [
    ("every_kind_of_wait_is_reported_and_unwound", every_kind_of_wait_is_reported_and_unwound),
    ("it_is_reported_once_the_last_timer_has_gone", it_is_reported_once_the_last_timer_has_gone),
    ("a_socket_that_nobody_reads_hides_nothing", a_socket_that_nobody_reads_hides_nothing),
    ("a_task_that_will_not_unwind_ends_the_process", a_task_that_will_not_unwind_ends_the_process),
    ("a_timer_is_no_deadlock", a_timer_is_no_deadlock),
    ("another_thread_is_no_deadlock", another_thread_is_no_deadlock),
    ("a_task_without_a_processor_is_no_deadlock", a_task_without_a_processor_is_no_deadlock),
    ("an_io_waiter_is_no_deadlock", an_io_waiter_is_no_deadlock),
    ("busy_channels_are_no_deadlock", busy_channels_are_no_deadlock),
];

fn main() {
    // A watchdog cannot be a thread here. SIGALRM ends the process.
    nix::unistd::alarm::set(120);
    if env::var_os("BE_STUBBORN").is_some() {
        return be_stubborn();
    }
    let filter =
        env::args().skip(1).find(|argument| !argument.starts_with('-')).unwrap_or_default();
    for (name, test) in TESTS.iter().filter(|(name, _)| name.contains(&filter)) {
        test();
        println!("test {name} ... ok");
    }
}

fn run<T: Send>(first: impl FnOnce() -> T + Send) -> io::Result<T> {
    // SAFETY: no task here uses a thread-local, or holds anything thread-bound while it waits.
    unsafe { Runtime::new().procs(2).run(first) }
}

fn wait_for_ever() {
    let (_sender, receiver) = channel::<()>(0);
    let _ = receiver.recv();
}

fn every_kind_of_wait_is_reported_and_unwound() {
    static DROPS: AtomicUsize = AtomicUsize::new(0);
    static LOCK: Mutex<()> = Mutex::new(());
    struct Counted;
    impl Drop for Counted {
        fn drop(&mut self) {
            DROPS.fetch_add(1, SeqCst);
        }
    }
    let waits: [fn(); 5] = [
        wait_for_ever,
        || drop(LOCK.lock()),
        || {
            let (sender, _receiver) = channel(0);
            let _ = sender.send(());
        },
        || {
            let (sender, receiver) = channel(0);
            select! { send(sender, ()) -> _ => {}, recv(receiver) -> _ => {} }
        },
        || {
            let group = WaitGroup::new();
            group.add(1);
            group.wait();
        },
    ];
    let outcome = run(|| {
        let _held = LOCK.lock();
        let tasks = waits.map(|wait| spawn(move || (Counted, wait()).1));
        tasks.map(|task| task.join().is_ok())
    });
    assert_eq!(outcome.unwrap_err().kind(), ErrorKind::Deadlock);
    assert_eq!(DROPS.load(SeqCst), 5);
}

fn it_is_reported_once_the_last_timer_has_gone() {
    let mut has_slept = false;
    let outcome = run(|| {
        sleep(LULL);
        has_slept = true;
        wait_for_ever();
    });
    assert_eq!((outcome.unwrap_err().kind(), has_slept), (ErrorKind::Deadlock, true));
}

fn a_socket_that_nobody_reads_hides_nothing() {
    let outcome = run(|| {
        let _pair = UnixStream::pair().unwrap();
        wait_for_ever();
    });
    assert_eq!(outcome.unwrap_err().kind(), ErrorKind::Deadlock);
}

fn be_stubborn() {
    let _ = run(|| {
        loop {
            let _ = std::panic::catch_unwind(wait_for_ever);
        }
    });
    println!("run returned");
}

fn a_task_that_will_not_unwind_ends_the_process() {
    let child = Command::new(env::current_exe().unwrap()).env("BE_STUBBORN", "1").output().unwrap();
    let stderr = String::from_utf8_lossy(&child.stderr);
    assert_eq!((child.status.code(), child.status.signal()), (Some(2), None), "{stderr}");
    assert!(
        stderr.contains("deadlock") && stderr.contains("1 waiting for a channel to receive"),
        "{stderr}"
    );
    assert!(child.stdout.is_empty());
}

fn a_timer_is_no_deadlock() {
    run(|| {
        let (_sender, receiver) = channel::<()>(0);
        spawn(move || receiver.recv_timeout(LULL)).join().unwrap().unwrap_err();
    })
    .unwrap();
}

fn another_thread_is_no_deadlock() {
    let (sender, receiver) = channel(0);
    let sender = thread::spawn(move || {
        thread::sleep(LULL);
        sender.send(7)
    });
    assert_eq!(run(|| receiver.recv()).unwrap(), Ok(7));
    sender.join().unwrap().unwrap();
}

fn a_task_without_a_processor_is_no_deadlock() {
    run(|| {
        spawn(|| blocking(|| thread::sleep(LULL))).join().unwrap();
        spawn(|| thread::sleep(LULL)).join().unwrap();
    })
    .unwrap();
}

fn an_io_waiter_is_no_deadlock() {
    let outcome = run(|| {
        // The news must come from another process, since a thread of ours would hide the question.
        let (ours, theirs) = std::os::unix::net::UnixStream::pair()?;
        let mut peer =
            Command::new("sleep").arg("0.6").stdout(std::os::fd::OwnedFd::from(theirs)).spawn()?;
        let length = UnixStream::from_std(ours)?.read(&mut [0])?;
        blocking(|| peer.wait())?;
        // Dialling before anyone accepts is fine too.
        let listener = TcpListener::bind("127.0.0.1:0")?;
        TcpStream::connect(listener.local_addr()?).map(|_| length)
    });
    assert_eq!(outcome.unwrap().unwrap(), 0);
}

/// At almost every moment, all of these tasks but one are parked on a channel.
fn busy_channels_are_no_deadlock() {
    let laps = run(|| {
        let (start, mut receiver) = channel(0);
        for _ in 0..50 {
            let (sender, next) = channel(0);
            let from = std::mem::replace(&mut receiver, next);
            spawn(move || from.iter().try_for_each(|lap: u32| sender.send(lap + 1)));
        }
        let began = std::time::Instant::now();
        std::iter::repeat_with(|| start.send(0).ok().and(receiver.recv().ok()))
            .take_while(|_| began.elapsed() < LULL)
            .all(|hops| hops == Some(50))
    });
    assert!(laps.unwrap());
}
