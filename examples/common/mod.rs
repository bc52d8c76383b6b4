//! What the examples share: the flags, the banner and the accept loop.

use std::io::{self, Write};
use std::num::NonZero;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use netpoller::net::{TcpListener, TcpStream};
use netpoller::{Runtime, sleep, try_spawn};

/// `accept` usually fails for want of descriptors, and trying again at once would burn a core.
pub const ACCEPT_PAUSE: Duration = Duration::from_millis(10);

#[derive(clap::Args)]
pub struct Flags {
    /// Where to listen; port 0 picks a free one
    #[arg(long, value_name = "HOST:PORT", default_value = "127.0.0.1:7878")]
    addr: String,
    /// How many threads run tasks at once [default: the cores available]
    #[arg(long, value_name = "N")]
    procs: Option<NonZero<usize>>,
    /// How long the other end may keep us waiting
    #[arg(long, value_name = "MS", default_value = "10000")]
    timeout: NonZero<u32>,
}

impl Flags {
    pub fn runtime(&self) -> Runtime {
        #[cfg(target_env = "gnu")]
        return_large_blocks_to_the_kernel();
        self.procs.map_or_else(Runtime::new, |procs| Runtime::new().procs(procs.get()))
    }

    pub fn timeout(&self) -> Duration {
        Duration::from_millis(self.timeout.get().into())
    }

    /// Listens, and says where.
    pub fn listen(&self) -> io::Result<TcpListener> {
        // Each client costs a descriptor, and shells start programs with as few as 256.
        rlimit::increase_nofile_limit(u64::MAX)?;
        let listener = TcpListener::bind(self.addr.trim()).map_err(|error| {
            io::Error::other(format!("cannot listen on {:?}: {error}", self.addr))
        })?;
        writeln!(io::stdout(), "listening on {}", listener.local_addr()?)?;
        Ok(listener)
    }
}

/// glibc gives a block of 128 KiB or more its own mapping, which `free` unmaps. But it raises that
/// threshold whenever such a block is freed, and from then on keeps the memory that a burst of
/// large messages took. A threshold that has been set by hand stays where it is.
#[cfg(target_env = "gnu")]
fn return_large_blocks_to_the_kernel() {
    use std::ffi::c_int;

    const M_MMAP_THRESHOLD: c_int = -3;
    unsafe extern "C" {
        fn mallopt(parameter: c_int, value: c_int) -> c_int;
    }
    // SAFETY: it takes no pointers, and no other thread has been started that could be allocating.
    unsafe { mallopt(M_MMAP_THRESHOLD, 128 << 10) };
}

/// Gives each client a task of its own, for ever.
pub fn serve_each<F>(listener: &TcpListener, serve: F) -> !
where
    F: Fn(&TcpStream) -> io::Result<()> + Send + Sync + 'static,
{
    let serve = Arc::new(serve);
    let mut has_warned = false;
    loop {
        let serve = serve.clone();
        let taken = listener.accept().and_then(|(stream, _)| {
            // An error in here, such as a reset, is the end of one client and not of the server.
            try_spawn(move || stream.set_nodelay(true).and_then(|()| serve(&stream)))
        });
        if let Err(error) = taken {
            // Only once, so that no client can flood the log.
            if !std::mem::replace(&mut has_warned, true) {
                let _ = writeln!(io::stderr(), "warning: cannot take a client: {error}");
            }
            sleep(ACCEPT_PAUSE);
        }
    }
}

/// Turns what `Runtime::run` returned into one line and an exit status.
pub fn report(outcome: io::Result<io::Result<()>>) -> ExitCode {
    let Err(error) = outcome.flatten() else { return ExitCode::SUCCESS };
    let _ = writeln!(io::stderr(), "error: {error}");
    ExitCode::FAILURE
}
