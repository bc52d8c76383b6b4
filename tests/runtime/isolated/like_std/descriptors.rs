//! Files, sockets, pipes and standard input.

use std::io::{self, IoSlice, IoSliceMut, Read, Seek, SeekFrom, Write};
use std::net::{Ipv4Addr, Ipv6Addr, Shutdown, SocketAddr};
use std::os::fd::{AsFd, AsRawFd};
use std::time::Duration;

use nix::unistd::dup2_stdin;

use super::script::Notes;
use crate::support::*;

fn slices(parts: [&'static str; 3]) -> [IoSlice<'static>; 3] {
    parts.map(|part| IoSlice::new(part.as_bytes()))
}

/// Reads into an empty buffer and two of five bytes.
fn scatter(mut source: impl Read) -> io::Result<(usize, [[u8; 5]; 2])> {
    let [mut first, mut second] = [[0; 5]; 2];
    let count =
        source.read_vectored(&mut [&mut [][..], &mut first, &mut second].map(IoSliceMut::new))?;
    Ok((count, [first, second]))
}

fn take(mut source: impl Read, room: usize) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; room];
    let count = source.read(&mut bytes)?;
    Ok(bytes[..count].into())
}

/// Every method of `Write`. `exercise_reading` takes these pieces alike, however they arrive.
pub fn exercise_writing(notes: &mut Notes, mut sink: impl Write) {
    note!(notes, subjects: sink);
    note!(notes: sink.write(b""), sink.write_vectored(&[]), sink.write_all(b""), sink.write(b"abc"));
    note!(notes: sink.write_vectored(&slices(["", "hello", "world"])), sink.write_all(b"0123456789"));
    note!(notes: sink.write_fmt(format_args!("{:>9}", "end")), sink.flush());
}

/// Every method of `Read`.
pub fn exercise_reading(notes: &mut Notes, mut source: impl Read) {
    note!(notes, subjects: source);
    let (mut exact, mut text, mut rest) = ([0; 4], String::from("kept"), vec![1]);
    note!(notes: source.read(&mut []), source.read_vectored(&mut []), source.read_exact(&mut []));
    note!(notes: take(&mut source, 3), scatter(&mut source), source.read_exact(&mut exact));
    note!(notes: source.read_to_string(&mut text), source.read_to_end(&mut rest), source.read_exact(&mut [0]));
    note!(notes, plain: (exact, text, rest));
}

pub fn file_with(bytes: &[u8]) -> std::fs::File {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(bytes).and_then(|()| file.rewind()).unwrap();
    file
}

fn exercise_streams<S: AsRawFd>(
    notes: &mut Notes,
    pair: fn() -> (S, S),
    shutdown: fn(&S, Shutdown) -> io::Result<()>,
) where
    for<'a> &'a S: Read + Write,
{
    let (one, other) = pair();
    exercise_writing(notes, &one);
    drop(one);
    exercise_reading(notes, &other);

    let (one, other) = pair();
    let (mut near, mut far) = (&one, &other);
    note!(notes: near.write(b""), near.write_all(b""), near.write_vectored(&[]), near.flush());
    note!(notes: near.write_vectored(&slices(["", "hello", "world"])), scatter(far));
    note!(notes: near.write_vectored(&[IoSlice::new(b"x"); 2000]), take(far, 4000).map(|it| it.len()));
    note!(notes: write!(near, "{}", 1234), take(far, 2), far.read(&mut []), far.read_vectored(&mut []), take(far, 9));
    note!(notes: near.write(b"\xff"), shutdown(near, Shutdown::Write), near.write(b"late"), near.write_all(b""));
    note!(notes: near.write_vectored(&slices(["a", "b", "c"])), far.read_to_string(&mut String::new()));
    note!(notes: take(far, 1), scatter(far), far.read_exact(&mut [0]), far.write(b"back"), take(near, 9));

    let (one, other) = pair();
    drop(other);
    await_event(&one, libc::POLLIN);
    note!(notes: take(&one, 1), (0..).try_for_each(|_| (&one).write_all(b"x")).map_err(|_| io::Error::other("")));
    note!(notes: (&one).write(b"x"), (&one).write_vectored(&slices(["a", "b", "c"])));
}

macro_rules! exercise_timeouts {
    ($notes:ident, $socket:ident) => {
        note!($notes, subjects: $socket);
        note!($notes: $socket.read_timeout(), $socket.write_timeout());
        note!($notes: $socket.set_read_timeout(Some(Duration::ZERO)), $socket.set_write_timeout(Some(Duration::ZERO)));
        note!($notes: $socket.set_read_timeout(Some(HOUR)), $socket.try_clone().unwrap().read_timeout(), $socket.write_timeout());
        note!($notes: $socket.set_write_timeout(Some(Duration::MAX)), $socket.set_read_timeout(None), $socket.read_timeout());
        note!($notes: $socket.take_error());
    };
}

scripts! {
    fn files(notes) {
        let path = unused_path();
        note!(notes, ok: fs::File::open(&path), fs::read(&path), fs::read_to_string(&path));
        note!(notes, ok: fs::File::open(""), fs::File::open("a\0b"), fs::File::create(path.join("inside")));
        exercise_writing(notes, fs::File::create(&path).unwrap());
        exercise_reading(notes, fs::File::open(&path).unwrap());
        let mut file = fs::File::create(&path).unwrap();
        note!(notes, subjects: file);
        note!(notes: file.write_vectored(&slices(["", "hello", "world"])), (&file).write_vectored(&slices(["a", "b", "c"])));
        note!(notes: file.write(b""), file.write_vectored(&[]), write!(file, "{}", 12), file.flush(), file.sync_all());
        note!(notes: take(&file, 1), file.stream_position(), file.metadata().map(|it| it.len()), fs::read(&path));
        note!(notes: file.seek(SeekFrom::Current(-100)), file.seek(SeekFrom::End(2)), file.write(b"\xff"));
        note!(notes: fs::read(&path), fs::read_to_string(&path), file.set_len(u64::MAX));

        let mut file = fs::File::open(&path).unwrap();
        note!(notes: scatter(&mut file), scatter(&file), file.read(&mut []), file.write(b"x"), file.set_len(0));
        note!(notes: file.rewind(), file.read_to_string(&mut String::new()), file.seek_relative(-3), read_all(&file));
        note!(notes: file.read_exact(&mut [0]), fs::write(&path, ""), fs::read(&path));
        let folder = path.parent().unwrap();
        note!(notes: fs::read(folder), fs::write(folder, "x"), fs::File::open(folder).and_then(|it| take(it, 1)));
    }

    fn tcp_streams(notes) {
        let pair = || {
            let listener = TcpListener::bind(LOOPBACK).unwrap();
            (TcpStream::connect(listener.local_addr().unwrap()).unwrap(), listener.accept().unwrap().0)
        };
        exercise_streams(notes, pair, TcpStream::shutdown);
        let (mut one, other) = pair();
        note!(notes, subjects: other);
        exercise_timeouts!(notes, one);
        note!(notes: one.nodelay(), one.set_nodelay(true), one.nodelay(), one.set_ttl(7), one.ttl(), one.set_ttl(256));
        note!(notes, plain: one.peer_addr().unwrap() == other.local_addr().unwrap());
        note!(notes: one.write(b"abc"), other.peek(&mut [0; 2]), other.peek(&mut [0; 9]), other.peek(&mut []));
        // What has arrived is read however short the timeout, also after a read that came up short.
        note!(notes: other.set_read_timeout(Some(Duration::from_nanos(1))), take(&other, 9), one.write(b"d"));
        await_event(&other, libc::POLLIN);
        note!(notes: take(&other, 9));

        socket2::SockRef::from(&other).set_linger(Some(Duration::ZERO)).unwrap();
        drop(other);
        await_event(&one, libc::POLLIN);
        note!(notes: take(&one, 1), take(&one, 1), one.write(b"x"), one.shutdown(Shutdown::Both), one.take_error());
        note!(notes, ok: one.peer_addr(), one.local_addr(), one.try_clone());
    }

    fn tcp_addresses(notes) {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        let none: &[SocketAddr] = &[];
        note!(notes, subjects: listener);
        note!(notes, ok: TcpListener::bind(address), TcpListener::bind(none), TcpListener::bind(&[address, LOOPBACK][..]));
        note!(notes, ok: TcpListener::bind("127.0.0.1"), TcpListener::bind("127.0.0.1:65536"), TcpListener::bind(""));
        note!(notes, ok: TcpListener::bind("127.0.0.1:"), TcpListener::bind("a\0b:1"), TcpListener::bind("localhost:0"));
        note!(notes, ok: TcpStream::connect(none), TcpStream::connect(LOOPBACK), TcpStream::connect(&[LOOPBACK, address][..]));
        note!(notes, ok: TcpStream::connect(("localhost", address.port())), TcpStream::connect(address.to_string()));
        note!(notes, ok: TcpStream::connect_timeout(&address, Duration::ZERO), TcpStream::connect_timeout(&LOOPBACK, HOUR));
        note!(notes: TcpStream::connect_timeout(&address, Duration::MAX).and_then(|it| it.write_timeout()));
        note!(notes: listener.accept().map(|it| it.1.ip()), listener.local_addr().map(|it| it.ip()));
        note!(notes, ok: listener.incoming().next().unwrap());
        note!(notes: listener.set_ttl(9), listener.ttl(), listener.take_error());
        note!(notes: listener.try_clone().unwrap().incoming().next().unwrap().and_then(|it| it.read_timeout()));
    }

    fn unix_sockets(notes) {
        exercise_streams(notes, || UnixStream::pair().unwrap(), UnixStream::shutdown);
        let (path, long) = (unused_path(), "x".repeat(200));
        note!(notes, ok: UnixStream::connect(&path), UnixStream::connect(&long), UnixListener::bind(&long));
        note!(notes, ok: UnixListener::bind(path.join("inside")), UnixListener::bind("a\0b"));
        let listener = UnixListener::bind(&path).unwrap();
        let (stream, (_, peer)) = (UnixStream::connect(&path).unwrap(), listener.accept().unwrap());
        exercise_timeouts!(notes, stream);
        let addresses = [peer, stream.local_addr().unwrap(), stream.peer_addr().unwrap(), listener.local_addr().unwrap()];
        note!(notes, plain: addresses.map(|it| it.as_pathname() == Some(&path)));
        note!(notes, subjects: listener);
        let _clients = [UnixStream::connect(&path), UnixStream::connect(&path)];
        note!(notes, ok: listener.accept(), listener.incoming().next().unwrap(), listener.try_clone(), listener.local_addr());
        note!(notes, ok: UnixStream::pair(), stream.local_addr(), stream.peer_addr());
        note!(notes: listener.take_error(), stream.shutdown(Shutdown::Read), take(&stream, 1));
        drop(listener);
        note!(notes, ok: UnixListener::bind(&path), UnixStream::connect(&path));
    }

    fn udp_sockets(notes) {
        let [one, other] = [(); 2].map(|()| UdpSocket::bind("127.0.0.1:0").unwrap());
        let (to, none): (_, &[SocketAddr]) = (other.local_addr().unwrap(), &[]);
        note!(notes, subjects: other);
        exercise_timeouts!(notes, one);
        note!(notes, ok: one.local_addr(), UdpSocket::bind(to), UdpSocket::bind(none), one.peer_addr(), one.connect(none), one.connect("nonsense"));
        note!(notes: one.send(b"x"), one.send_to(b"x", none), one.send_to(b"x", "[::1]:9"), one.send_to(&vec![0; 70_000], to));
        note!(notes: one.send_to(b"", to), one.send_to(b"long", &[to, LOOPBACK][..]), one.send_to(b"lost", to), one.send_to(b"z", to));
        note!(notes: other.recv(&mut [0; 9]), other.peek(&mut [0; 2]), other.peek_from(&mut [0; 9]).map(|it| it.0));
        note!(notes: other.recv_from(&mut [0; 2]).map(|it| it.0), other.recv(&mut []), other.recv(&mut [0; 9]));
        note!(notes: one.broadcast(), one.set_broadcast(true), one.broadcast(), one.set_ttl(3), one.ttl());
        note!(notes: one.set_multicast_loop_v4(false), one.multicast_loop_v4(), one.multicast_loop_v6());
        note!(notes: one.set_multicast_ttl_v4(5), one.multicast_ttl_v4(), one.connect(to), one.send(b"x"));
        // These are no multicast groups, so the kernel refuses them and announces nothing.
        let (v4, v6) = (&Ipv4Addr::LOCALHOST, &Ipv6Addr::LOCALHOST);
        note!(notes: one.join_multicast_v4(v4, v4), one.leave_multicast_v4(v4, v4), one.set_multicast_loop_v6(false));
        note!(notes: one.join_multicast_v6(v6, 0), one.leave_multicast_v6(v6, 0));
    }

    fn pipes(notes) {
        let (reader, writer) = pipe().unwrap();
        exercise_writing(notes, writer);
        exercise_reading(notes, reader);

        let (reader, writer) = pipe().unwrap();
        note!(notes: (&reader).read(&mut []), (&reader).read_vectored(&mut []));
        note!(notes: (&writer).write_vectored(&slices(["", "hello", "world"])), scatter(&reader));
        note!(notes: (&writer).write_vectored(&[IoSlice::new(b"x"); 2000]), take(&reader, 4000).map(|it| it.len()));
        // More than it holds, and then with no reader.
        let count = spawn(move || read_all(reader.take(1 << 20)).unwrap().len());
        note!(notes: (&writer).write_all(&vec![0; 1 << 20]));
        note!(notes, plain: count.join().unwrap());
        exercise_writing(notes, &writer);
        note!(notes, ok: pipe());
    }

    fn standard_input(notes) {
        let (reader, writer) = io::pipe().unwrap();
        exercise_writing(notes, writer);
        dup2_stdin(reader).unwrap();
        exercise_reading(notes, stdin());

        dup2_stdin(file_with(b"one\r\n\xff\ntwo\n\nthree\r\n\xff\nlast")).unwrap();
        let (input, mut line) = (stdin(), String::new());
        note!(notes, subjects: input);
        note!(notes: input.read_line(&mut line), input.read_line(&mut line), stdin().read_line(&mut line));
        note!(notes, plain: line, Vec::from_iter(input.lines().map(|it| it.map_err(|error| error.kind()))));

        // `nohup` gives a program an input that is open only for writing.
        let (_reader, writer) = io::pipe().unwrap();
        for unreadable in [std::fs::File::create("/dev/null").unwrap().as_fd(), writer.as_fd()] {
            dup2_stdin(unreadable).unwrap();
            exercise_reading(notes, stdin());
        }
        dup2_stdin(std::fs::File::open("/").unwrap()).unwrap();
        note!(notes: stdin().read_line(&mut String::new()));
    }
}
