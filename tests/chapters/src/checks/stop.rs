//! SIGINT and SIGTERM.

use std::io::ErrorKind;

use anyhow::{Context, Result, ensure};
use harness::{PATIENCE, Server, Signal};

use crate::Subject;
use crate::flood::Flood;
use crate::observe::{busy_with, ends_with, eventually, greeted, has_news};

pub fn a_signal_drops_the_reply(subject: &Subject) -> Result<()> {
    subject.serve(|server| {
        let mut client = busy_with(server, "sleep 10000\n")?;
        server.signal(Signal::SIGTERM)?;
        ensure!(!server.wait(PATIENCE)?.success(), "it stopped gracefully: this wall is gone");
        ends_with(&mut client, "")
    })
}

pub fn a_signal_lets_requests_finish(subject: &Subject) -> Result<()> {
    let requests = ["sleep 200\nand this\n", "block 200\n", "spin 50\nsleep 1\n"];
    for signal in [Signal::SIGINT, Signal::SIGTERM] {
        subject.serve(|server| {
            let mut idle = greeted(server)?;
            let busy = requests.map(|request| busy_with(server, request));
            // This line has arrived, but waits in the kernel, where the server has yet to look.
            // The BSDs discard such bytes when a socket is shut down for reading.
            let unread = if cfg!(target_os = "linux") { "unread\n" } else { "" };
            let mut late = busy_with(server, "sleep 200\n")?;
            late.send(unread)?;
            server.signal(signal)?;
            for (client, request) in busy.into_iter().zip(requests) {
                ends_with(&mut client?, request).with_context(|| format!("after {signal}"))?;
            }
            ends_with(&mut late, format!("sleep 200\n{unread}"))?;
            ends_with(&mut idle, "").context("an idle client")?;
            exits_cleanly(server)
        })?;
    }
    Ok(())
}

pub fn a_client_that_does_not_read_cannot_prevent_a_stop(subject: &Subject) -> Result<()> {
    subject.serve(|server| {
        let mut flood = Flood::connect(server)?;
        // A client that is still in the backlog would be no obstacle.
        flood.client.ping()?;
        flood.send_until_held_back()?;
        server.signal(Signal::SIGTERM)?;
        exits_cleanly(server)
    })
}

/// The banner says that the server is ready, and that includes being ready to stop.
pub fn a_signal_ends_a_server_with_no_clients(subject: &Subject) -> Result<()> {
    for procs in [1, 2, 4] {
        subject.with_procs(procs).serve(|server| {
            server.signal(Signal::SIGTERM)?;
            exits_cleanly(server)
        })?;
    }
    Ok(())
}

pub fn a_stopping_server_takes_no_clients_and_a_second_signal_ends_it(
    subject: &Subject,
) -> Result<()> {
    subject.serve(|server| {
        // This connection also keeps the port from being given to any other listener.
        let mut busy = busy_with(server, "sleep 10000\n")?;
        let mut idle = greeted(server)?;
        server.signal(Signal::SIGTERM)?;
        ends_with(&mut idle, "").context("an idle client")?;
        eventually("new clients were refused", || {
            ensure!(!has_news(&busy)?, "the listener stayed open for as long as the last request");
            Ok(server.connect().is_err_and(|error| error.kind() == ErrorKind::ConnectionRefused))
        })?;
        server.signal(Signal::SIGTERM)?;
        ensure!(!server.wait(PATIENCE)?.success(), "it dropped a request and still reported 0");
        ends_with(&mut busy, "")
    })
}

fn exits_cleanly(server: &mut Server) -> Result<()> {
    let status = server.wait(PATIENCE)?;
    ensure!(status.success(), "the server ended with {status}");
    Ok(())
}
