//! Waiting costs nothing.

use std::mem::MaybeUninit;
use std::time::Duration;

use netpoller::net::TcpStream;
use netpoller::{blocking, sleep, spawn};

use crate::child::alone;
use crate::support::*;

pub struct Usage {
    pub cpu: Duration,
    /// How often a thread has gone to sleep.
    pub sleeps: i64,
}

pub fn usage() -> Usage {
    let mut usage = MaybeUninit::<libc::rusage>::uninit();
    // SAFETY: a call that succeeds has filled it in.
    let usage = unsafe {
        assert_eq!(libc::getrusage(libc::RUSAGE_SELF, usage.as_mut_ptr()), 0);
        usage.assume_init()
    };
    let time = |time: libc::timeval| Duration::new(time.tv_sec as u64, time.tv_usec as u32 * 1000);
    Usage { cpu: time(usage.ru_utime) + time(usage.ru_stime), sleeps: usage.ru_nvcsw }
}

#[test]
fn a_thousand_idle_connections_wake_no_thread_after_a_burst() {
    alone(|| {
        run(procs(4), || {
            let (listener, address) = listen();
            let connect = |_| {
                let (client, server) = (TcpStream::connect(address), listener.accept().unwrap().0);
                server.set_read_timeout(Some(HOUR)).unwrap();
                spawn(move || std::io::copy(&mut &server, &mut &server));
                spawn(move || client.inspect(|client| blocking(|| ping(client, 7))).unwrap())
            };
            let _clients = join_all((0..1000).map(connect));
            sleep(ms(300));
            let before = usage();
            sleep(ms(1000));
            let (cpu, sleeps) = (usage().cpu - before.cpu, usage().sleeps - before.sleeps);
            // What is left is the cost of this task's own sleep. A thread that woke as rarely as
            // Go's sysmon does while it is busy would add a hundred.
            assert!(cpu < ms(50) && sleeps < 50, "{cpu:?} of CPU and {sleeps} sleeps");
        });
    });
}
