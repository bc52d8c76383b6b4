//! Child processes.

use std::io::{ErrorKind, Write};
use std::os::unix::process::ExitStatusExt;
use std::sync::{Arc, LazyLock};
use std::time::Instant;

use netpoller::io::pipe;
use netpoller::net::{UdpSocket, UnixStream};
use netpoller::process::{Command, Stdio};
use netpoller::sync::Context;
use netpoller::{blocking, dump, spawn, stats};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::child::alone;
use crate::support::*;

fn shell(script: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", script]);
    command
}

#[test]
fn output_drains_both_pipes_and_matches_stds() {
    let script = "yes e | head -c 300000 >&2; yes o | head -c 300000; cat; exit 3";
    let ours = run(in_order(), || shell(script).output().unwrap());
    assert!(ours == std::process::Command::new("sh").args(["-c", script]).output().unwrap());
    assert_eq!((ours.status.code(), ours.stderr.len()), (Some(3), 300_000));
    // Natively that is `NotFound`. Under qemu, for std too, it is a child that exits with 127.
    let kind = |outcome: std::io::Result<_>| outcome.map_err(|error| error.kind());
    let ours = run(procs(1), || Command::new("/no/such").status());
    assert_eq!(kind(ours), kind(std::process::Command::new("/no/such").status()));
}

#[test]
fn a_pipe_of_ours_blocks_for_a_child_and_no_other_child_keeps_it_open() {
    alone(|| {
        run(procs(1), || {
            let (reader, mut writer) = pipe().unwrap();
            let cat = Command::new("cat").stdin(reader).stdout(Stdio::piped()).spawn().unwrap();
            // With a nonblocking input, `cat` would have failed by now.
            shell("sleep 0.1").status().unwrap();
            writer.write_all(b"late").unwrap();
            drop(writer);
            let output = cat.wait_with_output().unwrap();
            assert!(output.status.success() && output.stdout == b"late");
        });
    });
}

#[test]
fn all_who_wait_get_the_one_status_and_a_late_kill_does_nothing() {
    run(procs(2), || {
        let child = Arc::new(Command::new("sleep").arg("600").spawn().unwrap());
        let waiters =
            [child.clone(), child.clone()].map(|child| parked(move || child.wait().unwrap()));
        assert_eq!(child.try_wait().unwrap(), None);
        child.kill().unwrap();
        assert!(join_all(waiters).iter().all(|status| status.signal() == Some(libc::SIGKILL)));
        assert!(child.kill().is_ok() && child.wait().is_ok());
    });
}

#[test]
fn a_child_that_is_dropped_is_reaped_when_it_ends() {
    run(procs(1), || {
        let child = shell("sleep 0.05").spawn().unwrap();
        let id = child.id();
        drop(child);
        sleep_until(|| is_gone(id) && stats().unwrap().tasks == 1);
    });
}

#[test]
fn a_context_kills_the_child_and_does_not_wait_for_a_grandchild() {
    alone(|| {
        run(procs(1), || {
            // The grandchild has both pipes until its input ends, which is after the test.
            let ((input, _keep_open), context) = (pipe().unwrap(), Context::new());
            let mut command = shell("exec 3<&0; cat <&3 & echo ready; wait");
            command.stdin(input).stdout(Stdio::piped()).stderr(Stdio::piped()).context(&context);
            let mut child = command.spawn().unwrap();
            assert_eq!(read_byte(child.stdout.as_mut().unwrap()).unwrap(), b'r');
            let output = parked(move || child.wait_with_output().unwrap());
            context.cancel();
            assert_eq!(output.join().unwrap().status.signal(), Some(libc::SIGKILL));
            assert_mentions(command.spawn().err().unwrap(), "cancelled");
            assert!(shell("true").context(&Context::new()).output().unwrap().status.success());
            sleep_until(|| stats().unwrap().tasks == 1);
        });
    });
}

#[test]
fn a_thousand_children_hold_no_threads() {
    alone(|| {
        rlimit::increase_nofile_limit(4096).unwrap();
        run(procs(2), || {
            let (input, keep_open) = std::io::pipe().unwrap();
            let started = Count::default();
            let tasks = Vec::from_iter((0..1000).map(|_| {
                let (input, started) = (input.try_clone().unwrap(), started.clone());
                spawn(move || {
                    let child = Command::new("cat").stdin(input).spawn().unwrap();
                    started.add();
                    child.wait().unwrap().success()
                })
            }));
            sleep_until(|| started.get() == 1000);
            let threads = stats().unwrap().workers;
            // A busy machine makes hogs of a few tasks, and each of those is given a thread.
            assert!(threads <= 24, "{threads} threads:\n{}", dump().unwrap());
            drop(keep_open);
            assert_eq!(join_all(tasks), [true; 1000]);
        });
    });
}

/// Whether the process has been reaped. A zombie still answers to its id.
fn is_gone(id: u32) -> bool {
    kill(Pid::from_raw(id as i32), None).is_err()
}

fn piped(script: &str) -> Command {
    let mut command = shell(script);
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

#[test]
fn what_has_arrived_is_delivered_before_a_cancellation() {
    alone(|| {
        run(procs(2), || {
            // A pipe on macOS may hold no more than 16 KiB.
            let length = if cfg!(target_os = "linux") { 60_000 } else { 16_000 };
            for _ in 0..100 {
                let context = Context::new();
                let mut command = piped(&format!("head -c {length} /dev/zero; echo oops >&2"));
                let child = command.context(&context).spawn().unwrap();
                child.wait().unwrap();
                context.cancel();
                let output = child.wait_with_output().unwrap();
                assert_eq!((output.stdout.len(), &*output.stderr), (length, &b"oops\n"[..]));
            }
        })
    });
}

#[test]
fn output_that_is_cut_short_is_an_error_unless_the_child_was_killed() {
    alone(|| {
        run(procs(1), || {
            let child = piped("echo part; exec sleep 600").spawn().unwrap();
            let id = Pid::from_raw(child.id() as i32);
            child
                .stdout
                .as_ref()
                .unwrap()
                .set_read_deadline(Some(Instant::now() + ms(20)))
                .unwrap();
            assert_eq!(kind(child.wait_with_output()), ErrorKind::TimedOut);
            kill(id, Some(libc::SIGKILL.try_into().unwrap())).unwrap();

            let ((input, _keep_open), context) = (pipe().unwrap(), Context::new());
            let mut command = piped("exec 3<&0; cat <&3 & echo part");
            let child = command.stdin(input).context(&context).spawn().unwrap();
            assert!(child.wait().unwrap().success());
            context.cancel();
            assert_mentions(child.wait_with_output().unwrap_err(), "cancelled");
        })
    });
}

#[test]
fn a_child_that_is_cancelled_as_the_first_task_returns_is_dead_when_run_returns() {
    static NEVER: LazyLock<Context> = LazyLock::new(Context::new);
    for round in 0..20 {
        let id = run(procs(2), || {
            let context = Context::new();
            let guard = context.cancel_on_drop();
            let child = Command::new("sleep").arg("20").context(&context).spawn().unwrap();
            let id = child.id();
            match round % 4 {
                0 => drop((child, guard)),
                1 => drop((guard, child)),
                // Only the dropping of an action that never fell due cancels this one.
                2 => drop((child, NEVER.on_cancel(move || drop(guard)))),
                _ => drop(spawn(move || (guard, child.wait()))),
            }
            id
        });
        assert!(is_gone(id));
    }
}

#[test]
fn a_child_is_reaped_and_heeds_its_context_wherever_its_handle_goes() {
    let context = Context::new();
    let [dropped, kept, unwatched] = run(procs(1), || {
        let start = |seconds| Command::new("sleep").arg(seconds).context(&context).spawn().unwrap();
        [start("600"), start("600"), shell("sleep 0.05").spawn().unwrap()]
    });
    let ids = [dropped.id(), unwatched.id()];
    drop((dropped, unwatched));
    sleep_until(|| is_gone(ids[1]));
    assert!(!is_gone(ids[0]));
    context.cancel();
    sleep_until(|| is_gone(ids[0]) && is_gone(kept.id()));
    assert_eq!(kept.wait().unwrap().signal(), Some(libc::SIGKILL));
}

#[test]
fn dropped_children_hold_no_descriptors_and_no_tasks() {
    alone(|| {
        let (input, keep_open) = std::io::pipe().unwrap();
        rlimit::Resource::NOFILE.set(64, 64).unwrap();
        run(procs(2), || {
            let start =
                |_| Command::new("cat").stdin(input.try_clone().unwrap()).spawn().unwrap().id();
            let ids = Vec::from_iter((0..100).map(start));
            assert_eq!(stats().unwrap().tasks, 1);
            std::fs::File::open("/dev/null").unwrap();
            drop(keep_open);
            sleep_until(|| ids.iter().all(|&id| is_gone(id)));
        });
    });
}

#[test]
fn commands_inside_and_outside_blocking_do_not_wait_for_each_other() {
    let succeeds = || Command::new("true").status().unwrap().success();
    run(procs(1).max_threads(3), || {
        let (inside, go) = (Count::default(), Count::default());
        let (its_inside, its_go) = (inside.clone(), go.clone());
        let holder = spawn(move || {
            blocking(|| {
                its_inside.add();
                sleep_until(|| its_go.get() == 1);
                succeeds()
            })
        });
        sleep_until(|| inside.get() == 1);

        // The one permit is taken. The first of these waits for it, and the second for its turn.
        let context = Context::new();
        let cancellable = |context: Context| {
            spawn(move || Command::new("true").context(&context).status().unwrap_err().to_string())
        };
        let waiting = [cancellable(context.clone()), cancellable(context.clone())];
        sleep_until(|| dump().unwrap().contains("2 waiting for a thread to block"));
        context.cancel();
        assert_eq!(join_all(waiting), ["cancelled"; 2]);
        let late = Command::new("true").context(&Context::new().with_timeout(ms(5))).status();
        assert_eq!(kind(late), ErrorKind::TimedOut);

        let outside = spawn(succeeds);
        sleep_until(|| dump().unwrap().contains("1 waiting for a thread to block"));
        go.add();
        assert_eq!(join_all([holder, outside]), [true; 2]);
    });
}

#[test]
#[cfg(target_os = "linux")]
fn a_pipe_that_a_child_shares_with_us_blocks_for_it_and_not_for_us() {
    alone(|| {
        run(procs(1), || {
            let (reader, mut writer) = pipe().unwrap();
            let ours = netpoller::io::Pollable::new(reader.get_ref().try_clone().unwrap()).unwrap();
            let cat = Command::new("cat").stdin(reader).stdout(Stdio::piped()).spawn().unwrap();
            ours.set_read_deadline(Some(Instant::now() + ms(100))).unwrap();
            assert_eq!(kind(read_byte(&ours)), ErrorKind::TimedOut);
            writer.write_all(b"late").unwrap();
            drop(writer);
            assert_eq!(cat.wait_with_output().unwrap().stdout, b"late");
        })
    });
}

/// Those of the first 100 descriptors that are open.
fn open_descriptors() -> Vec<i32> {
    // SAFETY: the call only asks, and any number may be asked about.
    Vec::from_iter((0..100).filter(|&number| unsafe { libc::fcntl(number, libc::F_GETFD) } >= 0))
}

#[test]
fn a_start_that_fails_closes_its_pipes() {
    alone(|| {
        run(procs(1), || {
            let (live, cancelled, before) = (Context::new(), Context::new(), open_descriptors());
            cancelled.cancel();
            for (program, context) in [("/no/such", &live), ("a\0b", &live), ("true", &cancelled)] {
                let mut command = Command::new(program);
                // Under qemu, a missing program is a child that exits with 127.
                let output = command.stdin(Stdio::piped()).context(context).output();
                assert!(!output.is_ok_and(|it| it.status.success()));
                assert_eq!(open_descriptors(), before);
            }
            sleep_until(|| stats().unwrap().tasks == 1);
        });
    });
}

#[test]
fn a_child_has_none_of_our_descriptors_even_while_others_are_being_opened() {
    let script = "n=0; while [ $n -lt 64 ]; do [ -e /dev/fd/$n ] && echo $n; n=$((n+1)); done";
    let list = move || shell(script).output().unwrap().stdout;
    alone(|| {
        // Whatever this process was started with is not ours to keep from a child.
        let inherited = std::process::Command::new("sh").args(["-c", script]).output().unwrap();
        run(procs(2), || {
            let _signals = netpoller::signal::notify(&[libc::SIGUSR1]).unwrap();
            let listers = [(); 2].map(|()| spawn(move || [(); 10].map(|()| list())));
            while !listers.iter().all(|task| task.is_finished()) {
                let _open = (pipe(), UnixStream::pair(), UdpSocket::bind(LOOPBACK));
                let ends = UnixStream::pair().unwrap();
                ends.0.close().unwrap();
                let _connected = tcp_pair();
                netpoller::sleep(ms(1));
            }
            assert_eq!(join_all(listers).concat(), vec![inherited.stdout; 20]);
        });
    });
}

#[test]
fn closing_the_input_may_race_with_a_wait_and_with_a_kill() {
    alone(|| {
        run(procs(2), || {
            for is_killed in [false, true].repeat(20) {
                let mut child =
                    shell("read word; [ $word = right ]").stdin(Stdio::piped()).spawn().unwrap();
                let mut input = child.stdin.take().unwrap();
                let (written, status) = netpoller::scope(|scope| {
                    let writer = scope.spawn(move || input.write_all(b"right"));
                    if is_killed {
                        scope.spawn(|| child.kill().unwrap());
                    }
                    let status = child.wait().unwrap();
                    (writer.join().unwrap().map_err(|error| error.kind()), status)
                });
                let was_killed = is_killed && status.signal() == Some(libc::SIGKILL);
                assert!(status.success() || was_killed, "{status}");
                assert!(written.is_ok() || was_killed && written == Err(ErrorKind::BrokenPipe));
            }
        });
    });
}

#[test]
fn a_context_kills_a_child_that_nobody_waits_for_and_that_ignores_other_signals() {
    alone(|| {
        run(procs(1), || {
            let parent = Context::new();
            let mut command = piped("trap '' INT TERM; echo ready; exec sleep 600");
            let mut child = command.stdin(Stdio::piped()).context(&parent.child()).spawn().unwrap();
            assert_eq!(read_byte(child.stdout.as_ref().unwrap()).unwrap(), b'r');
            parent.cancel();
            let written = child.stdin.take().unwrap().write_all(&vec![0; FLOOD]);
            assert_eq!(kind(written), ErrorKind::BrokenPipe);
            assert_eq!(child.wait().unwrap().signal(), Some(libc::SIGKILL));

            // On a slow machine the time may be over before the child has been started.
            match shell("exec sleep 600").context(&Context::new().with_timeout(ms(50))).status() {
                Ok(status) => assert_eq!(status.signal(), Some(libc::SIGKILL)),
                Err(error) => assert_eq!(error.kind(), ErrorKind::TimedOut),
            }
        });
    });
}

#[test]
fn a_child_that_is_stopped_has_not_ended() {
    alone(|| {
        run(in_order(), || {
            let mut child = Command::new("cat").stdin(Stdio::piped()).spawn().unwrap();
            let (id, input) = (Pid::from_raw(child.id() as i32), child.stdin.take());
            kill(id, Signal::SIGSTOP).unwrap();
            drop(input);
            let waiter = spawn(move || child.wait().unwrap());
            netpoller::sleep(ms(30));
            assert!(!waiter.is_finished());
            kill(id, Signal::SIGCONT).unwrap();
            assert!(waiter.join().unwrap().success());
        });
    });
}

#[test]
fn waiting_leaves_the_input_open() {
    alone(|| {
        run(procs(1), || {
            let child = Command::new("true").stdin(Stdio::piped()).spawn().unwrap();
            assert!(child.wait().unwrap().success() && child.stdin.is_some());
        });
    });
}
