//! The contract on `Runtime::run` holds: only the calls in `src/may_switch.md` move a task.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::net::{Ipv4Addr, Ipv6Addr, Shutdown};
use std::thread;
use std::time::Instant;

use netpoller::net::{TcpListener, TcpStream, UdpSocket, UnixListener, UnixStream};
use netpoller::sync::*;
use netpoller::{
    Monitor, Runtime, io, process, scope, select, sleep, spawn, task_local, yield_now,
};

use crate::public_api::PUBLIC_API;
use crate::support::*;

const TABLE: &str = include_str!("../../../src/may_switch.md");

/// Names are `Type::method`, or `::function` for one that belongs to no type.
#[derive(Default)]
struct Probe {
    called: BTreeSet<&'static str>,
    moved: BTreeSet<&'static str>,
}

impl Probe {
    fn call<T>(&mut self, name: &'static str, call: impl FnOnce() -> T) -> T {
        let (before, value) = (this_thread(), call());
        if this_thread() != before {
            self.moved.insert(name);
        }
        self.called.insert(name);
        value
    }

    fn call_and_drop<T>(&mut self, name: &'static str, call: impl FnOnce() -> T) {
        self.call(name, || drop(call()));
    }
}

macro_rules! methods {
    ($probe:ident, $type:ident, $value:expr => $($method:ident $arguments:tt),*) => {{
        $($probe.call_and_drop(concat!(stringify!($type), "::", stringify!($method)), || $value.$method $arguments);)*
    }};
}

/// What every socket has. `$std` is a fresh one of std's, which is adopted and then closed.
macro_rules! socket {
    ($probe:ident, $type:ident, $value:expr, $std:expr) => {{
        let later = Some(Instant::now() + HOUR);
        methods!($probe, $type, $value => try_clone(), local_addr(), take_error(), set_deadline(later), set_read_deadline(None));
        let adopted = $probe.call(concat!(stringify!($type), "::from_std"), || $type::from_std($std).unwrap());
        methods!($probe, $type, adopted => close());
        $probe.call_and_drop("dropping a socket", || (adopted, $type::from_std($std)));
    }};
}

macro_rules! data_socket {
    ($probe:ident, $type:ident, $value:expr, $std:expr) => {{
        socket!($probe, $type, $value, $std);
        methods!($probe, $type, $value => peer_addr(), set_write_deadline(None), read_timeout(), write_timeout(),
            set_read_timeout(Some(HOUR)), set_write_timeout(None));
    }};
}

fn call_on_the_runtime(probe: &mut Probe) {
    let runtime = probe.call("Runtime::new", Runtime::new);
    methods!(probe, Runtime, runtime.clone() => procs(1), stack_size(1), max_threads(2), trace(""), trace_capacity(1), guard_with_mprotect());
    // SAFETY: inside a task it is refused, and inside `blocking` so is this setting.
    probe.call("Runtime::run", || unsafe { runtime.procs(0).run(|| ()) }).unwrap_err();
    probe.call("::stats", netpoller::stats).unwrap();
    probe.call("::dump", netpoller::dump).unwrap();
    let monitor = probe.call("Monitor::current", Monitor::current).unwrap();
    methods!(probe, Monitor, monitor => dump());
}

fn call_on_sync(probe: &mut Probe) {
    let (sender, receiver) = probe.call("::channel", || channel(1));
    methods!(probe, Sender, sender => try_send(1), try_send(2), clone(), len(), is_empty());
    methods!(probe, Receiver, receiver => try_recv(), try_recv(), clone(), len(), is_empty());
    for _ in 0..2 {
        probe.call("select! with default", || select! { send(sender, 3) -> _ => {} default => {} });
    }
    probe.call("Receiver::try_iter", || receiver.try_iter().count());
    probe.call("select! with default", || select! { recv(receiver) -> _ => {} default => {} });
    probe.call_and_drop("dropping a channel", || (sender, receiver));

    let mut mutex = probe.call("Mutex::new", || Mutex::new(0));
    let guard = probe.call("Mutex::try_lock", || mutex.try_lock());
    probe.call("formatting a Mutex", || format!("{mutex:?}"));
    probe.call_and_drop("unlocking", || guard);
    probe.call("Mutex::get_mut", || *mutex.get_mut());
    methods!(probe, Mutex, mutex => into_inner());

    let group = probe.call("WaitGroup::new", WaitGroup::new);
    methods!(probe, WaitGroup, group => add(1), done());
}

fn call_on_more_locks(probe: &mut Probe, waited: WaitTimeoutResult) {
    let mut lock = probe.call("RwLock::new", || RwLock::new(0));
    methods!(probe, RwLock, lock => try_read(), try_write(), get_mut(), into_inner());
    let once = probe.call("OnceLock::new", OnceLock::<u8>::new);
    methods!(probe, OnceLock, once => get(), into_inner());
    let condition = probe.call("Condvar::new", Condvar::new);
    methods!(probe, Condvar, condition => notify_one(), notify_all());
    methods!(probe, WaitTimeoutResult, waited => timed_out());
    let semaphore = probe.call("Semaphore::new", || Semaphore::new(1));
    methods!(probe, Semaphore, semaphore => try_acquire());

    task_local!(static NUMBER: Cell<u8> = Cell::new(0); static TEXT: RefCell<String> = RefCell::default());
    methods!(probe, LocalKey, NUMBER => with(|_| ()), get(), set(1));
    methods!(probe, LocalKey, TEXT => with_borrow(|_| ()), with_borrow_mut(|_| ()));
}

fn call_on_contexts(probe: &mut Probe, action: Option<OnCancel>) {
    probe.call_and_drop("::after", || after(HOUR));
    probe.call_and_drop("::tick", || tick(HOUR));
    let context = probe.call("Context::new", Context::new);
    methods!(probe, Context, context => child(), with_timeout(HOUR), with_deadline(Instant::now()), deadline(),
        done(), is_cancelled(), cause(), check(), cancel(), cancel_on_drop());
    probe.call("OnCancel::stop", || action.map(OnCancel::stop));
}

fn call_on_descriptors(probe: &mut Probe, child: &process::Child) {
    probe.call("::stdin", io::stdin);
    let (reader, writer) = probe.call("::pipe", io::pipe).unwrap();
    methods!(probe, Pollable, reader => get_ref(), set_read_deadline(None), set_write_deadline(None));
    let reader = probe.call("Pollable::into_inner", || reader.into_inner());
    probe.call_and_drop("Pollable::new", || io::Pollable::new(reader));
    let (mut command, null) =
        (probe.call("Command::new", || process::Command::new("true")), process::Stdio::null);
    methods!(probe, Command, command => arg(""), args([""]), env("A", ""), envs([("A", "")]), env_remove("A"),
        env_clear(), current_dir("/"), stdin(null()), stdout(writer), stderr(null()), context(&Context::new()), as_std_mut());
    methods!(probe, Child, child => id(), try_wait(), kill());
}

/// A literal address, in each form that std takes one in.
macro_rules! with_literals {
    ($probe:ident, $name:literal, $port:expr, $call:expr) => {{
        let (port, ip) = ($port, Ipv4Addr::LOCALHOST);
        let (text, address) = (format!("127.0.0.1:{port}"), std::net::SocketAddr::from((ip, port)));
        with_literals!(@ $probe, $name, $call, address, (ip, port), &[address][..], text.as_str(), &text,
            text.clone(), ("127.0.0.1", port), (ip.to_string(), port));
    }};
    (@ $probe:ident, $name:literal, $call:expr, $($address:expr),*) => {
        $($probe.call_and_drop($name, || $call($address).unwrap());)*
    };
}

fn call_on_sockets(probe: &mut Probe, stream: &TcpStream, unix: &UnixListener) {
    use std::os::fd::AsFd;
    let copy = |socket: &dyn AsFd| socket.as_fd().try_clone_to_owned().unwrap();

    with_literals!(probe, "TcpListener::bind", 0, TcpListener::bind);
    let listener = TcpListener::bind(LOOPBACK).unwrap();
    socket!(probe, TcpListener, listener, copy(&listener).into());
    methods!(probe, TcpListener, listener => ttl(), set_ttl(64));
    socket!(probe, UnixListener, unix, copy(unix).into());

    data_socket!(probe, TcpStream, stream, copy(stream).into());
    methods!(probe, TcpStream, stream => ttl(), set_ttl(64), nodelay(), set_nodelay(true), shutdown(Shutdown::Write));
    let (end, _) = probe.call("UnixStream::pair", UnixStream::pair).unwrap();
    data_socket!(probe, UnixStream, end, copy(&end).into());
    methods!(probe, UnixStream, end => shutdown(Shutdown::Both));

    with_literals!(probe, "UdpSocket::bind", 0, UdpSocket::bind);
    let udp = UdpSocket::bind(LOOPBACK).unwrap();
    with_literals!(probe, "UdpSocket::connect", udp.local_addr().unwrap().port(), |to| udp
        .connect(to));
    data_socket!(probe, UdpSocket, udp, copy(&udp).into());
    // These are no multicast groups, so the kernel refuses them and announces nothing.
    let (v4, v6) = (&Ipv4Addr::LOCALHOST, &Ipv6Addr::LOCALHOST);
    methods!(probe, UdpSocket, udp => ttl(), set_ttl(64), broadcast(), set_broadcast(false),
        multicast_loop_v4(), set_multicast_loop_v4(true), multicast_loop_v6(), set_multicast_loop_v6(true),
        multicast_ttl_v4(), set_multicast_ttl_v4(1), join_multicast_v4(v4, v4), leave_multicast_v4(v4, v4),
        join_multicast_v6(v6, 0), leave_multicast_v6(v6, 0));
}

/// Goes round all the calls, for as long as `goes_on` says so of the round's number.
fn probe_rounds(probe: &mut Probe, goes_on: impl Fn(usize) -> bool) {
    let path = unused_path();
    let ((stream, _peer), unix) = (tcp_pair(), UnixListener::bind(&path).unwrap());
    let task = spawn(|| ());
    let process = process::Command::new("true").spawn().unwrap();
    let mut actions = Vec::from_iter((0..10).map(|_| Context::new().on_cancel(|| ())));
    let waited = Condvar::new().wait_timeout(Mutex::new(()).lock(), ms(1)).1;
    scope(|scope| {
        let child = scope.spawn(|| ());
        for round in (0..).take_while(|&round| goes_on(round)) {
            // However busy the machine, by the end of this sysmon has had its chance.
            if round == 5 {
                thread::sleep(ms(50));
            }
            methods!(probe, JoinHandle, task => is_finished(), id());
            methods!(probe, ScopedJoinHandle, child => is_finished());
            call_on_the_runtime(probe);
            call_on_sync(probe);
            call_on_more_locks(probe, waited);
            call_on_contexts(probe, actions.pop());
            call_on_descriptors(probe, &process);
            call_on_sockets(probe, &stream, &unix);
        }
    });
}

/// Makes every call that is not in the table, once.
pub fn make_the_other_calls() {
    probe_rounds(&mut Probe::default(), |round| round == 0);
}

/// Goes round for many slices, with another task waiting for the processor.
fn probe_everything(runtime: Runtime) -> Probe {
    let mut probe = Probe::default();
    run(runtime, || {
        spawn(|| {
            loop {
                sleep(ms(1));
            }
        });
        let began = Instant::now();
        probe_rounds(&mut probe, |round| round < 10 || began.elapsed() < ms(200));
    });
    probe
}

#[test]
fn no_other_call_moves_a_task_that_is_past_its_slice() {
    for runtime in [procs(1).always_migrate(), procs(2).always_migrate(), procs(1), procs(2)] {
        assert_eq!(probe_everything(runtime).moved, BTreeSet::new());
    }
}

#[test]
fn the_probe_notices_a_switch() {
    let mut probe = Probe::default();
    run(procs(1).always_migrate(), || probe.call("::yield_now", yield_now));
    assert_eq!(probe.moved, ["::yield_now"].into());
}

pub fn in_the_table() -> BTreeSet<String> {
    let quoted = |cell: &'static str| cell.split('`').skip(1).step_by(2);
    let mut names = BTreeSet::new();
    for row in TABLE.lines().filter(|line| line.starts_with('|')) {
        let cells: Vec<_> = row.split('|').collect();
        let types: Vec<_> =
            quoted(cells[1]).filter(|it| it.starts_with(char::is_uppercase)).collect();
        for owner in if types.is_empty() { vec![""] } else { types } {
            names.extend(quoted(cells[2]).map(|call| format!("{owner}::{call}")));
        }
    }
    names
}

#[test]
#[cfg_attr(kqueue_model, ignore = "the API is the same on the model")]
fn every_public_function_is_in_the_table_or_in_the_probe() {
    let public = &PUBLIC_API.functions;
    let (table, probed) = (in_the_table(), probe_everything(procs(1)).called);
    let mut unknown = public.clone();
    unknown.retain(|name| !table.contains(name) && !probed.contains(name.as_str()));
    assert!(unknown.is_empty(), "neither in src/may_switch.md nor probed here: {unknown:?}");
    let is_no_function = |name: &str| {
        ["::Read", "::Write", "::Seek", "::into_iter", "!"].iter().any(|end| name.ends_with(end))
    };
    let gone: Vec<_> = table.difference(public).filter(|name| !is_no_function(name)).collect();
    assert!(gone.is_empty(), "src/may_switch.md names what does not exist: {gone:?}");
}
