//! The checks for exercise 6.1. Several stop your server while clients send, so that everything
//! arrives behind a single edge.

use exercise_kit::observe::{crowd, greeted, while_stopped};
use exercise_kit::{Context, Result, binary, comes_to_rest, ensure};

/// A turn advances the connection. One that has finished must leave the map, which closes it.
#[test]
fn a_line_is_echoed() -> Result<()> {
    binary!(6).passes("lines::every_byte_and_ending_is_echoed")
}

/// Two thousand lines came with one event, and take more than one turn to read. The kernel will not
/// mention them again, so the server has to remember that this connection never said `EAGAIN`.
#[test]
fn one_edge_is_enough_for_many_reads() -> Result<()> {
    binary!(6).passes("lines::pipelined_lines_come_back_in_order")
}

/// The last line and the FIN came with one event. It takes a second read to find the FIN.
#[test]
fn a_fin_behind_the_data_is_found() -> Result<()> {
    binary!(6).passes("lines::data_and_fin_together_get_the_echo_and_eof")
}

/// One client has 18 reads' worth waiting, and the last of its lines stalls the thread. Another has
/// one line, and should have had its turn long before that.
#[test]
fn a_long_drain_lets_others_in() -> Result<()> {
    binary!(6).serve(|server| {
        let (hog, mut other) = (greeted(server)?, greeted(server)?);
        while_stopped(server, || {
            hog.send(format!("{:99}\n", "work").repeat(600) + "block 10000\n")?;
            Ok(other.send("ping\n")?)
        })?;
        let unfair = "the second client had to wait for all that the first had sent";
        other.expect("ping\n").context(unfair)?;
        let mut replies = vec![0; 1 << 16];
        let length = hog.stream().peek(&mut replies)?;
        ensure!(!replies[..length].ends_with(b"block 10000\n"), unfair);
        Ok(())
    })
}

/// A connection that has said `EAGAIN` is the kernel's to watch. While it is in `self.ready`, the
/// poller is not allowed to sleep.
#[test]
fn an_idle_server_sleeps() -> Result<()> {
    binary!(6).serve(|server| {
        let mut clients = crowd(server, 3)?;
        comes_to_rest(server)?;
        Ok(clients[1].ping()?)
    })
}
