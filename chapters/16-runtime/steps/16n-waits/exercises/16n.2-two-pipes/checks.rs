//! The checks for exercise 16n.2.

use ch16n_waits::Runtime;
use ch16n_waits::process::Command;
use exercise_kit::{Result, ensure, watched};

/// The child writes a megabyte of errors, one of output, and another of errors.
#[test]
fn a_child_may_fill_either_pipe() -> Result<()> {
    run(|| {
        let script = "m() { head -c 1000000 /dev/zero; }; m >&2; m; m >&2";
        let output = Command::new("sh").args(["-c", script]).output()?;
        let sizes = (output.stdout.len(), output.stderr.len());
        ensure!(sizes == (1_000_000, 2_000_000), "the output and errors had {sizes:?} bytes");
        Ok(())
    })
}

fn run(first: impl FnOnce() -> Result<()> + Send + 'static) -> Result<()> {
    // SAFETY: these tasks hold nothing that is tied to a thread while they park.
    watched(|| unsafe { Runtime::new().procs(1).run(first) }?)
}
