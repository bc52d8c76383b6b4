//! The checks for exercise 5.1. The first tries your poller alone, and the rest your server.

use std::io::Write;
use std::os::fd::AsFd;
use std::time::Duration;

use ch05_level_triggered::poller::{Interest, Poller};
use exercise_kit::observe::greeted;
use exercise_kit::{
    Context, Result, binary, comes_to_rest, ensure, socket_pair, stuck_reader, watched,
};

/// The socket has both a byte to read and room to write, all along. What is reported therefore
/// shows what the kernel believes that we want, and under which token.
#[test]
fn a_socket_is_reported_for_its_interest_only() -> Result<()> {
    watched(|| {
        let ((mut peer, socket), poller) = (socket_pair()?, Poller::new()?);
        peer.write_all(b"!")?;
        socket.peek(&mut [0])?;
        let reported = || -> Result<Vec<_>> {
            let events = poller.wait(Some(Duration::ZERO))?;
            Ok(events.iter().map(|it| (it.token, it.readable, it.writable)).collect())
        };
        let reports = |expected: &[_], when: &str| {
            let found = reported()?;
            ensure!(found == expected, "{when}, (token, readable, writable) was {found:?}");
            Ok(())
        };
        poller.add(socket.as_fd(), 7, Interest::Read)?;
        reports(&[(7, true, false)], "watched for reading")?;
        poller.modify(socket.as_fd(), 7, Interest::Write)?;
        reports(&[(7, false, true)], "watched for writing")?;
        poller.modify(socket.as_fd(), 7, Interest::Read)?;
        reports(&[(7, true, false)], "watched for reading again")?;
        poller.remove(socket.as_fd()).context("`remove` failed")?;
        reports(&[], "removed")
    })
}

/// A turn advances the connection. One that has finished must leave the map, which closes it.
#[test]
fn clients_are_answered_and_closed() -> Result<()> {
    binary!(5).passes("lines::every_byte_and_ending_is_echoed")?;
    binary!(5).passes("rough_clients::resets_end_one_client_and_leak_nothing")
}

/// A client stops reading, and later catches up. The server should sleep at both times, which takes
/// one change of interest on the way in and another on the way out.
#[test]
fn interest_follows_a_slow_reader() -> Result<()> {
    binary!(5).serve(|server| {
        let mut slow = stuck_reader(server).context("while the client was not reading")?;
        slow.catch_up()?;
        comes_to_rest(server).context("after the client had caught up")?;
        slow.finish()
    })
}

/// A short reply is written within its turn, so the connection was reading before and is reading
/// after. The kernel has nothing to learn.
#[test]
fn an_ordinary_request_needs_no_registration() -> Result<()> {
    let logging = binary!(5).with(|it| it.with_env("NETPOLLER_LOG_REGISTRATIONS", "1"));
    let log = logging.serve(|server| {
        let mut client = greeted(server)?;
        (0..20).try_for_each(|_| client.ping())?;
        server.kill();
        Ok(server.stderr())
    })?;
    let calls = log.matches("poller: modify").count();
    ensure!(calls == 0, "21 pings took {calls} calls of `modify`");
    Ok(())
}
