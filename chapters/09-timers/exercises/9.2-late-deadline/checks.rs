//! The checks for exercise 9.2. In each, one task parks in a call and another changes its deadline.

use std::io::{self, ErrorKind, Read, Write};
use std::rc::Rc;
use std::time::{Duration, Instant};

use ch09_timers::net::TcpStream;
use ch09_timers::{run, sleep, spawn};
use exercise_kit::{Result, ensure, narrow_socket_pair, watched};

const SOON: Duration = Duration::from_millis(20);
const HOUR: Duration = Duration::from_secs(3600);

/// The read began with no deadline, so it started no timer. Something has to make it look again.
#[test]
fn a_deadline_reaches_a_parked_read() -> Result<()> {
    times_out(|stream, _| {
        let other = stream.clone();
        spawn(move || other.set_read_deadline(Some(Instant::now() + SOON)).unwrap());
        (&*stream).read(&mut [0])
    })
}

/// The peer never reads, so the write parks for want of room. It waits in a slot of its own.
#[test]
fn a_deadline_reaches_a_parked_write() -> Result<()> {
    times_out(|stream, _| {
        let other = stream.clone();
        stream.set_write_deadline(Some(Instant::now() + HOUR))?;
        spawn(move || {
            // Long enough for the last acknowledgement, which would wake the writer too.
            sleep(25 * SOON);
            other.set_write_deadline(Some(Instant::now())).unwrap();
        });
        (&*stream).write_all(&vec![0; 8 << 20]).map(|()| 0)
    })
}

/// Being woken is no proof that the time is up. This read's deadline is put off and then cleared, and
/// only after that does its byte come.
#[test]
fn a_deadline_that_is_put_off_does_not_end_the_call() -> Result<()> {
    let outcome = on_a_socket(|stream, mut peer| {
        let other = stream.clone();
        stream.set_read_deadline(Some(Instant::now() + HOUR))?;
        spawn(move || {
            for deadline in [Some(Instant::now() + 2 * HOUR), None] {
                other.set_read_deadline(deadline).unwrap();
                sleep(SOON);
            }
            peer.write_all(b"!").unwrap();
        });
        (&*stream).read(&mut [0])
    })?;
    ensure!(matches!(outcome, Ok(1)), "the read gave {outcome:?}, and not its byte");
    Ok(())
}

type Call = fn(Rc<TcpStream>, std::net::TcpStream) -> io::Result<usize>;

fn times_out(call: Call) -> Result<()> {
    let outcome = on_a_socket(call)?;
    let has_timed_out = outcome.as_ref().is_err_and(|error| error.kind() == ErrorKind::TimedOut);
    ensure!(has_timed_out, "the call gave {outcome:?}, and did not time out");
    Ok(())
}

fn on_a_socket(call: Call) -> Result<io::Result<usize>> {
    let (peer, socket) = narrow_socket_pair()?;
    watched(move || Ok(run(move || call(Rc::new(TcpStream::from_std(socket)?), peer))?))
}
