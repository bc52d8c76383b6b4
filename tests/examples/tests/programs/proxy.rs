use std::io::{self, ErrorKind, Read};
use std::net::TcpListener;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use anyhow::Result;
use harness::{Client, PATIENCE, Server};

use crate::{example, reset_on_close};

/// A proxy, and the two ends of one connection through it.
pub fn connected() -> Result<(Server, Client, Client)> {
    connected_with_timeout("600000")
}

fn connected_with_timeout(millis: &str) -> Result<(Server, Client, Client)> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let to = format!("localhost:{}", listener.local_addr()?.port());
    let proxy = example("proxy").with_args(["--to", &to, "--timeout", millis]).serve()?;
    let (accepted, accept) = mpsc::channel();
    thread::spawn(move || accepted.send(listener.accept()));
    let near = proxy.connect()?;
    Ok((proxy, near, Client::over(accept.recv_timeout(PATIENCE)??.0)?))
}

fn is_reset(read: io::Result<Vec<u8>>) -> bool {
    read.is_err_and(|error| error.kind() == ErrorKind::ConnectionReset)
}

#[test]
fn megabytes_go_both_ways_at_once() -> Result<()> {
    let (_proxy, near, far) = connected()?;
    let bytes = |step: u32| Vec::from_iter((0..8 << 20).map(|index| (index * step % 251) as u8));
    let (there, back) = (bytes(3), bytes(7));
    thread::scope(|scope| {
        for (from, to, sent) in [(&near, &far, &there), (&far, &near, &back)] {
            scope.spawn(move || from.send(sent).unwrap());
            scope.spawn(move || {
                let mut received = vec![0; sent.len()];
                to.stream().read_exact(&mut received).unwrap();
                assert!(received == *sent);
            });
        }
    });
    Ok(())
}

#[test]
fn a_half_close_is_passed_on_from_either_end() -> Result<()> {
    for is_swapped in [false, true] {
        let (_proxy, near, far) = connected()?;
        let (mut asker, mut answerer) = if is_swapped { (far, near) } else { (near, far) };
        asker.send("question")?;
        asker.half_close()?;
        assert_eq!(answerer.read_to_end()?, b"question");
        answerer.send("answer")?;
        drop(answerer);
        assert_eq!(asker.read_to_end()?, b"answer");
    }
    Ok(())
}

#[test]
fn a_reset_is_not_passed_off_as_a_polite_end() -> Result<()> {
    let (_proxy, mut near, far) = connected()?;
    far.send("half an answer\n")?;
    near.expect("half an answer\n")?;
    reset_on_close(far.stream())?;
    drop(far);
    assert!(is_reset(near.read_to_end()));
    Ok(())
}

#[test]
#[cfg(target_os = "linux")]
fn the_proxy_knows_itself_under_any_spelling() -> Result<()> {
    use socket2::{Domain, Socket, Type};

    // Bound but not listening: on Linux the proxy may share the port, and nobody else is given it.
    let reserved = Socket::new(Domain::IPV4, Type::STREAM, None)?;
    reserved.set_reuse_address(true)?;
    reserved.bind(&std::net::SocketAddr::from(([127, 0, 0, 1], 0)).into())?;
    let own = reserved.local_addr()?.as_socket().expect("it is IPv4");
    for host in ["127.0.0.1", "localhost", "0.0.0.0", "[::ffff:127.0.0.1]"] {
        let to = format!("{host}:{}", own.port());
        let mut proxy =
            example("proxy").with_args(["--addr", &own.to_string(), "--to", &to]).spawn()?;
        assert!(!proxy.wait(PATIENCE)?.success());
        assert!(proxy.stderr().contains("the proxy itself"), "{}", proxy.stderr());
    }
    Ok(())
}

#[test]
#[cfg(target_os = "linux")]
fn a_silent_client_is_let_go_once_the_server_has_closed_and_keeps_its_answer() -> Result<()> {
    let (proxy, mut near, mut far) = connected_with_timeout("300")?;
    near.send("question\n")?;
    far.expect("question\n")?;
    let descriptors = || std::fs::read_dir(format!("/proc/{}/fd", proxy.id())).map(Iterator::count);
    let with_client = descriptors()?;
    // More than the client's kernel takes unread, so some is still in the proxy's.
    let answer = vec![7; 200_000];
    far.send(&answer)?;
    drop(far);
    let start = std::time::Instant::now();
    while descriptors()? > with_client - 2 {
        assert!(start.elapsed() < PATIENCE, "the proxy still has the sockets");
        thread::sleep(Duration::from_millis(10));
    }
    assert!(near.read_to_end()? == answer);
    Ok(())
}

#[test]
fn a_client_that_does_not_read_is_let_go() -> Result<()> {
    let (_proxy, _near, far) = connected_with_timeout("300")?;
    let error = io::copy(&mut io::repeat(7), &mut far.stream()).unwrap_err();
    assert!(!harness::timed_out(&error), "the proxy is still waiting for the client");
    Ok(())
}

#[test]
fn a_client_that_has_finished_asking_may_wait_longer_than_the_timeout() -> Result<()> {
    let (_proxy, mut near, mut far) = connected_with_timeout("200")?;
    near.half_close()?;
    assert_eq!(far.read_to_end()?, b"");
    thread::sleep(Duration::from_millis(500));
    far.send("answer")?;
    drop(far);
    assert_eq!(near.read_to_end()?, b"answer");
    Ok(())
}
