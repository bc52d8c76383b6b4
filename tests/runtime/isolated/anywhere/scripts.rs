//! Short programs that between them make every public call, and check that each result is whole.

use std::io::{self, Read, Seek, Write};

use netpoller::net::{TcpListener, TcpStream, UdpSocket, UnixListener, UnixStream};
use netpoller::process::{Command, Stdio};
use netpoller::sync::*;
use netpoller::{blocking, fs, scope, select, signal, sleep, spawn, try_spawn, yield_now};

use crate::may_switch::make_the_other_calls;
use crate::support::*;

pub struct Script {
    /// Which calls of `src/may_switch.md` it makes.
    pub calls: &'static str,
    pub play: fn(&Context) -> io::Result<()>,
}

pub const SCRIPTS: &[Script] = &[
    Script { calls: "", play: the_other_calls },
    Script {
        calls: "::spawn ::try_spawn ::scope ::yield_now ::sleep ::blocking JoinHandle::join \
            Scope::spawn Scope::try_spawn ScopedJoinHandle::join WaitGroup::spawn WaitGroup::wait",
        play: tasks,
    },
    Script {
        calls: "::select! Sender::send Sender::send_timeout Receiver::recv Receiver::recv_timeout \
            Receiver::iter Receiver::into_iter",
        play: channels,
    },
    Script {
        calls: "Mutex::lock RwLock::read RwLock::write OnceLock::get_or_init OnceLock::set \
            Condvar::wait Condvar::wait_while Condvar::wait_timeout Condvar::wait_timeout_while \
            Semaphore::acquire Semaphore::acquire_owned",
        play: locks,
    },
    Script { calls: "Context::on_cancel ::notify", play: actions_and_signals },
    Script {
        calls: "TcpListener::bind TcpListener::accept TcpListener::incoming TcpStream::connect \
            TcpStream::connect_timeout TcpStream::peek TcpStream::Read TcpStream::Write",
        play: tcp,
    },
    Script {
        calls: "UnixListener::bind UnixListener::accept UnixListener::incoming UnixStream::connect \
            UnixStream::Read UnixStream::Write",
        play: unix,
    },
    Script {
        calls: "UdpSocket::bind UdpSocket::connect UdpSocket::send UdpSocket::send_to UdpSocket::recv \
            UdpSocket::recv_from UdpSocket::peek UdpSocket::peek_from",
        play: udp,
    },
    Script {
        calls: "::read ::read_to_string ::write File::open File::create File::metadata File::set_len \
            File::sync_all File::Read File::Write File::Seek",
        play: files,
    },
    Script {
        calls: "Pollable::read_with Pollable::write_with Pollable::Read Pollable::Write \
            Stdin::read_line Stdin::lines Stdin::Read",
        play: pipes,
    },
    // One process each. Under an emulator, several take longer than shutdown waits for a destructor.
    Script { calls: "Command::status", play: child_status },
    Script { calls: "Command::output", play: child_output },
    Script { calls: "Command::spawn Child::wait Child::wait_with_output", play: child_handle },
];

fn the_other_calls(_: &Context) -> io::Result<()> {
    make_the_other_calls();
    Ok(())
}

fn tasks(_: &Context) -> io::Result<()> {
    let work = || (yield_now(), sleep(ms(1)), blocking(|| 7)).2;
    assert_eq!([work(), spawn(work).join().unwrap(), try_spawn(work)?.join().unwrap()], [7; 3]);
    let scoped =
        scope(|scope| [scope.spawn(work), scope.try_spawn(work).unwrap()].map(|it| it.join().ok()));
    assert_eq!(scoped, [Some(7); 2]);
    let (group, count) = (WaitGroup::new(), Count::default());
    let its_count = count.clone();
    group.spawn(move || its_count.add());
    group.wait();
    assert_eq!(count.get(), 1);
    Ok(())
}

fn channels(context: &Context) -> io::Result<()> {
    let (sender, receiver) = channel(0);
    spawn(move || {
        (sender.send(1), sender.send_timeout(2, HOUR), (3..=5).try_for_each(|it| sender.send(it)))
    });
    let first = [receiver.recv().ok(), receiver.recv_timeout(HOUR).ok(), receiver.iter().next()];
    assert_eq!((first, Vec::from_iter(receiver)), ([Some(1), Some(2), Some(3)], vec![4, 5]));
    let (done, ticker) = (context.done(), tick(ms(1)));
    select! { recv(done) -> _ => context.check(), recv(ticker) -> _ => Ok(()) }
}

fn locks(_: &Context) -> io::Result<()> {
    let (stage, changed) = (Mutex::new(0), Condvar::new());
    let (lock, once, semaphore) =
        (RwLock::new(0), OnceLock::new(), std::sync::Arc::new(Semaphore::new(1)));
    scope(|scope| {
        let mut guard = stage.lock();
        scope.spawn(|| {
            let _permit = semaphore.acquire_owned();
            *lock.write() = *once.get_or_init(|| 7);
            *stage.lock() = 1;
            changed.notify_all();
        });
        while *guard == 0 {
            guard = changed.wait(guard);
        }
        let guard = changed.wait_timeout(changed.wait_while(guard, |it| *it == 0), ms(1)).0;
        assert!(changed.wait_timeout_while(guard, ms(1), |_| true).1.timed_out());
        let _permit = semaphore.acquire();
        assert_eq!((*lock.read(), once.set(8)), (7, Err(8)));
    });
    Ok(())
}

fn actions_and_signals(context: &Context) -> io::Result<()> {
    let (child, (ran, has_run)) = (context.child(), channel(1));
    child.on_cancel(move || _ = ran.send(7));
    child.cancel();
    assert_eq!(has_run.recv(), Ok(7));
    // Its default action is to do nothing.
    let signals = signal::notify(&[signal::SIGWINCH])?;
    nix::sys::signal::raise(nix::sys::signal::SIGWINCH)?;
    assert_eq!(signals.recv(), Ok(signal::SIGWINCH));
    Ok(())
}

/// Sends more than the kernel holds, so that both ends have to wait.
fn pour(mut writer: impl Write + Send + 'static, reader: impl Read) -> io::Result<()> {
    let writer = spawn(move || writer.write_all(&[7; 1 << 16].repeat(16)));
    let bytes = read_all(reader)?;
    writer.join().unwrap()?;
    assert_eq!(bytes.len(), 1 << 20);
    Ok(())
}

fn tcp(_: &Context) -> io::Result<()> {
    let listener = TcpListener::bind("localhost:0")?;
    let address = listener.local_addr()?;
    let (mut client, server) = (TcpStream::connect(address)?, listener.accept()?.0);
    client.write_all(b"x")?;
    assert_eq!((server.peek(&mut [0; 9])?, read_byte(&server)?), (1, b'x'));
    pour(TcpStream::connect_timeout(&address, HOUR)?, listener.incoming().next().unwrap()?)
}

fn unix(_: &Context) -> io::Result<()> {
    let path = unused_path();
    let listener = UnixListener::bind(&path)?;
    pour(UnixStream::connect(&path)?, listener.accept()?.0)?;
    let mut client = UnixStream::connect(&path)?;
    client.write_all(b"x")?;
    assert_eq!(read_byte(listener.incoming().next().unwrap()?)?, b'x');
    Ok(())
}

fn udp(_: &Context) -> io::Result<()> {
    let (socket, room) = (UdpSocket::bind("localhost:0")?, &mut [0; 9]);
    socket.send_to(b"a", socket.local_addr()?)?;
    socket.connect(socket.local_addr()?)?;
    socket.send(b"bc")?;
    let lengths = [
        socket.peek_from(room)?.0,
        socket.recv_from(room)?.0,
        socket.peek(room)?,
        socket.recv(room)?,
    ];
    assert_eq!(lengths, [1, 1, 2, 2]);
    Ok(())
}

fn files(_: &Context) -> io::Result<()> {
    let path = unused_path();
    let mut file = fs::File::create(&path)?;
    file.write_all(b"abcd")?;
    file.set_len(3)?;
    file.sync_all()?;
    assert_eq!((file.stream_position()?, file.metadata()?.len()), (4, 3));
    assert_eq!(read_all(fs::File::open(&path)?)?, b"abc");
    fs::write(&path, "e")?;
    assert_eq!((fs::read(&path)?, fs::read_to_string(&path)?), (b"e".into(), "e".into()));
    Ok(())
}

fn pipes(_: &Context) -> io::Result<()> {
    let (reader, writer) = netpoller::io::pipe()?;
    writer.write_with(|mut pipe| pipe.write(b"x"))?;
    assert_eq!(reader.read_with(|mut pipe| pipe.read(&mut [0; 9]))?, 1);
    pour(writer, reader)?;
    // A test's child has no input.
    let mut stdin = netpoller::io::stdin();
    assert_eq!((stdin.read_line(&mut String::new())?, stdin.read(&mut [0])?), (0, 0));
    assert!(stdin.lines().next().is_none());
    Ok(())
}

fn child_status(_: &Context) -> io::Result<()> {
    assert!(Command::new("true").status()?.success());
    Ok(())
}

fn child_output(_: &Context) -> io::Result<()> {
    let output = Command::new("sh").args(["-c", "printf %100000s x >&2; echo whole"]).output()?;
    assert_eq!((&*output.stdout, output.stderr.len()), (&b"whole\n"[..], 100_000));
    Ok(())
}

fn child_handle(context: &Context) -> io::Result<()> {
    let child =
        Command::new("echo").arg("whole").context(context).stdout(Stdio::piped()).spawn()?;
    assert!(child.wait()?.success());
    assert_eq!(child.wait_with_output()?.stdout, b"whole\n");
    Ok(())
}
