//! Signals, as a channel.
//!
//! A handler may interrupt anything, so it can take no lock and wake no task. It writes a byte to a
//! pipe. A task is parked at the other end, and does the rest.

mod unblocker;

use std::io::{self, ErrorKind, PipeReader, PipeWriter, Read};
use std::os::fd::AsFd;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering::AcqRel};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Instant;

pub use libc::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGWINCH};
use nix::errno::Errno;
use nix::sys::signal::{SaFlags, SigAction, SigHandler, SigSet, Signal, sigaction};
use socket2::SockRef;

use self::unblocker::Unblocker;
use crate::blocking::on_this_thread;
use crate::job;
use crate::net_fd::NetFd;
use crate::netpoll::poll_desc::Direction;
use crate::platform::process::without_forking;
use crate::scheduler::preempt::safe_point;
use crate::sync::{Receiver, Sender, Source, channel};
use crate::task::status::WaitReason;

/// Signals belong to the process, so all runtimes share these. The pipe is never closed.
static PIPE: OnceLock<(PipeReader, PipeWriter)> = OnceLock::new();
static WATCHED: Mutex<Vec<Watched>> = Mutex::new(Vec::new());

/// Whether each signal has a byte in the pipe, which therefore never fills. The AcqRel swaps
/// pair: a signal that finds its flag set came before the task cleared it and told the watchers.
static IS_PENDING: [AtomicBool; 64] = [const { AtomicBool::new(false) }; 64];

struct Watched {
    signal: Signal,
    earlier_action: SigAction,
    unblocker: Option<Unblocker>,
    watchers: Vec<(usize, Sender<i32>)>,
}

/// Delivers each of `signals`, such as [`SIGTERM`], to a channel: Go's `signal.Notify`. Every
/// channel that watches a signal gets it, but holds at most one of each kind, so repeats merge.
/// A signal is heard even if the program was started with it blocked or ignored. When the last
/// watcher is dropped, it does again whatever it did before. The channel disconnects when its
/// runtime has shut down.
pub fn notify(signals: &[i32]) -> io::Result<Receiver<i32>> {
    if signals.is_empty() {
        return Err(io::Error::new(ErrorKind::InvalidInput, "no signal was named"));
    }
    safe_point();
    let (sender, receiver) = channel(signals.len());
    let watcher = Watcher(Arc::new(NetFd::watch(on_this_thread(open_pipe)?, WaitReason::Signal)?));
    let its_watcher = watcher.clone();
    signals.iter().try_for_each(|&signal| on_this_thread(|| watcher.watch(signal, &sender)))?;
    job::start_duty(move || its_watcher.deliver_all())?;
    Ok(receiver.with_source(watcher))
}

/// The receiver has one, and so has the task that reads the pipe. Dropping either ends the watch.
#[derive(Clone)]
struct Watcher(Arc<NetFd<PipeReader>>);

/// Signals are really sent, so a receiver has nothing to ask its source.
impl Source<i32> for Watcher {}

impl Watcher {
    fn id(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }

    fn watch(&self, number: i32, sender: &Sender<i32>) -> io::Result<()> {
        use Signal::{SIGBUS, SIGFPE, SIGILL, SIGKILL, SIGSEGV, SIGSTOP};
        // Returning from a fault's handler would only make the fault again.
        let may_catch = |it: &_| ![SIGKILL, SIGSTOP, SIGSEGV, SIGBUS, SIGILL, SIGFPE].contains(it);
        let signal = Signal::try_from(number).ok().filter(may_catch).ok_or_else(|| {
            io::Error::new(ErrorKind::InvalidInput, format!("signal {number} cannot be watched"))
        })?;
        let mut all = WATCHED.lock().unwrap();
        if let Some(watched) = all.iter_mut().find(|it| it.signal == signal) {
            // The caller may have named it twice.
            if watched.watchers.iter().all(|(id, _)| *id != self.id()) {
                watched.watchers.push((self.id(), sender.clone()));
            }
            return Ok(());
        }
        // An earlier watcher may have left a byte unread, and that is no news for this one.
        IS_PENDING[number as usize].swap(false, AcqRel);
        let flags = SaFlags::SA_RESTART | SaFlags::SA_ONSTACK;
        let action = SigAction::new(SigHandler::Handler(ring), flags, SigSet::empty());
        // SAFETY: the handler makes only atomic operations and a `write`.
        let earlier_action = unsafe { sigaction(signal, &action) }?;
        let watchers = vec![(self.id(), sender.clone())];
        all.push(Watched { signal, earlier_action, unblocker: None, watchers });
        // Only now, since the signal may be pending already.
        all.last_mut().expect("it has just been added").unblocker = Unblocker::if_blocked(signal)?;
        Ok(())
    }

    /// The task that reads the pipe.
    fn deliver_all(self) {
        let deliver = || while self.0.retry(Direction::Read, deliver_one).is_ok() {};
        // Shutdown ends that wait, and the signals that came before it must still be delivered.
        let _ = catch_unwind(AssertUnwindSafe(deliver));
        while self.0.call(deliver_one).is_ok() {}
    }
}

/// Whichever watcher's task reads a byte tells them all.
fn deliver_one(mut pipe: &PipeReader) -> io::Result<()> {
    let mut byte = [0];
    pipe.read_exact(&mut byte)?;
    let number = i32::from(byte[0]);
    let all = WATCHED.lock().unwrap();
    let is_news = IS_PENDING[number as usize].swap(false, AcqRel);
    if is_news && let Some(watched) = all.iter().find(|it| it.signal as i32 == number) {
        watched.watchers.iter().for_each(|(_, sender)| sender.send_unless_queued(number));
    }
    Ok(())
}

impl Drop for Watcher {
    fn drop(&mut self) {
        WATCHED.lock().unwrap().retain_mut(|watched| {
            watched.watchers.retain(|(id, _)| *id != self.id());
            if watched.watchers.is_empty() {
                watched.unblocker = None;
                // SAFETY: that action was in force before ours.
                let _ = unsafe { sigaction(watched.signal, &watched.earlier_action) };
            }
            !watched.watchers.is_empty()
        });
        // This ends our task.
        let _ =
            self.0.change_limits(Direction::Read, |limits| limits.deadline = Some(Instant::now()));
    }
}

/// A copy of the reading end, for one more poller to watch.
fn open_pipe() -> io::Result<PipeReader> {
    let (reader, writer) = without_forking(io::pipe)?;
    SockRef::from(&reader).set_nonblocking(true)?;
    PIPE.get_or_init(|| (reader, writer)).0.try_clone()
}

extern "C" fn ring(signal: i32) {
    let errno = Errno::last_raw();
    let was_pending = IS_PENDING[signal as usize].swap(true, AcqRel);
    if !was_pending && let Some((_, writer)) = PIPE.get() {
        let _ = nix::unistd::write(writer.as_fd(), &[signal as u8]);
    }
    // The code that we interrupted may have been about to read it.
    Errno::set_raw(errno);
}
