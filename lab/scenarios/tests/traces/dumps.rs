//! `dump` and `Monitor`.

use std::io::Read;
use std::time::Duration;

use netpoller::net::UnixStream;
use netpoller::sync::channel;
use netpoller::{Monitor, Runtime, dump, sleep, spawn, yield_now};

use crate::run;

#[test]
fn alike_tasks_are_grouped_under_where_they_were_spawned() {
    let (text, line) = run(Runtime::new().procs(1).without_sysmon(), || {
        let (_sender, receiver) = channel::<()>(0);
        let (mut stream, _peer) = UnixStream::pair().unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(3600))).unwrap();
        let line = line!();
        vec![receiver; 7].into_iter().for_each(|it| drop(spawn(move || it.recv())));
        spawn(move || stream.read(&mut [0]));
        spawn(|| sleep(Duration::from_secs(3600)));
        yield_now();
        spawn(|| ());
        (dump().unwrap(), line)
    })
    .unwrap();
    let groups = [
        ("1 runnable for", 5, ": G11"),
        ("1 sleeping for", 3, ": G10"),
        ("1 waiting for a socket to read or a deadline for", 2, ": G9"),
        ("7 waiting for a channel to receive for", 1, ": G2, G3, G4, G5, G6, ..."),
    ];
    assert!(text.starts_with("netpoller: 11 tasks\n") && text.contains("1 running for"), "{text}");
    for (start, offset, end) in groups {
        let place = format!("spawned at {}:{}:", file!(), line + offset);
        let is_it =
            |row: &str| row.trim().starts_with(start) && row.contains(&place) && row.ends_with(end);
        assert!(text.lines().any(is_it), "no `{start} … {place} … {end}` in\n{text}");
    }
}

#[test]
fn a_wait_is_at_least_as_old_as_it_really_is() {
    let text = run(Runtime::new().procs(1).without_sysmon(), || {
        spawn(|| sleep(Duration::from_secs(3600)));
        yield_now();
        sleep(Duration::from_millis(1100));
        dump().unwrap()
    })
    .unwrap();
    let age = text.split_once("sleeping for ").unwrap().1.split_once(" s,").unwrap().0;
    assert!(age.parse::<f64>().unwrap() >= 1.1, "{text}");
}

#[test]
fn a_monitor_works_on_a_plain_thread_and_after_shutdown() {
    let monitor = run(Runtime::new(), || Monitor::current().unwrap()).unwrap();
    assert_eq!(monitor.dump(), "netpoller: 0 tasks\n");
    assert!(dump().unwrap_err().to_string().contains("outside a task"));
}
