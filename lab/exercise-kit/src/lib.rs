//! What the exercises' checks share: the book's black-box checks, ways to watch a server, and
//! sockets to try a library on.
//!
//! ```ignore
//! use exercise_kit::{Result, binary};
//!
//! /// This comment is what the reader is told when the check fails.
//! #[test]
//! fn a_line_is_echoed() -> Result<()> {
//!     binary!(1).serve(|server| Ok(server.connect()?.ping()?))
//! }
//! ```

mod binary;

use std::net::{TcpListener, TcpStream};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

pub use anyhow::{Context, Result, anyhow, bail, ensure};
pub use binary::Binary;
pub use chapter_tests::flood::Flood;
pub use chapter_tests::observe;
pub use harness::{Client, PATIENCE, Server, Signal};
pub use {nix, socket2};

/// The exercise's own server, to be started as chapter `$chapter`'s would be.
#[macro_export]
macro_rules! binary {
    ($chapter:literal) => {
        $crate::Binary::new(env!(concat!("CARGO_BIN_EXE_", env!("CARGO_PKG_NAME"))), $chapter)
    };
}

/// Runs a check that calls the reader's code directly, so that plain `cargo test` ends even if
/// that code does not. `cargo lab exercise check` notices much sooner, and says more.
pub fn watched<T: Send + 'static>(check: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    let (sender, outcome) = mpsc::channel();
    thread::Builder::new().name("check".into()).spawn(move || drop(sender.send(check())))?;
    match outcome.recv_timeout(2 * PATIENCE) {
        Ok(outcome) => outcome,
        Err(RecvTimeoutError::Timeout) => bail!("still not finished after {:?}", 2 * PATIENCE),
        Err(RecvTimeoutError::Disconnected) => bail!("the check ended in that panic"),
    }
}

/// The two ends of a new connection on loopback. Both block.
pub fn socket_pair() -> Result<(TcpStream, TcpStream)> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let near = TcpStream::connect(listener.local_addr()?)?;
    let (far, _) = listener.accept()?;
    near.set_nodelay(true)?;
    far.set_nodelay(true)?;
    Ok((near, far))
}

/// Waits for a stretch in which the server uses no CPU time at all. It gives up once the server
/// has used more than any tidying up could explain, however long a busy machine makes that take.
pub fn comes_to_rest(server: &Server) -> Result<()> {
    let limit = server.cpu_time()? + Duration::from_millis(300);
    observe::eventually("the server stopped waking", || {
        let before = server.cpu_time()?;
        ensure!(before < limit, "the server burns CPU with nothing to do");
        thread::sleep(observe::WINDOW);
        Ok(server.cpu_time()? == before)
    })
}

/// The same for a server that may wake now and then: it may use a tenth of a core.
pub fn calms_down(server: &Server) -> Result<()> {
    let limit = server.cpu_time()? + Duration::from_millis(300);
    observe::eventually("the server stopped spinning", || {
        let before = server.figures()?;
        ensure!(before.cpu < limit, "the server burns CPU with nothing to do");
        thread::sleep(observe::WINDOW);
        let after = server.figures()?;
        // On a busy machine a spinning server may get little CPU time, but it never goes to sleep.
        let has_slept = before.context_switches.is_none()
            || after.context_switches > before.context_switches
            || after.cpu == before.cpu;
        Ok(has_slept && after.cpu - before.cpu < observe::WINDOW / 10)
    })
}
