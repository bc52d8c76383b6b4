//! Runs code that may hang, spin or crash, says which it did, and leaves no process behind.
//!
//! A slow machine must not be taken for a wrong answer, so the verdicts do not come from the time
//! on the wall. A hang is a stretch in which no thread ran or wanted to, and a spin is CPU time.

mod group;

use std::collections::HashMap;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::thread::sleep;
use std::time::Duration;

use anyhow::{Context, Result};
use harness::{Figures, Signal};

use self::group::Group;

/// Time is counted in these and not read from a clock, so that Ctrl-Z or a closed lid costs none.
const TICKS_A_SECOND: u32 = 5;

const MAX_MEMORY: u64 = 2 << 30;
const MAX_OUTPUT: u64 = 64 << 20;

#[derive(Clone, Copy)]
pub struct Budget {
    /// For all of the processes together.
    pub cpu_seconds: u32,
    /// How long all of them may be asleep at once.
    pub quiet_seconds: u32,
    /// How long they may go on at all.
    pub seconds: u32,
}

pub struct Ending {
    /// Stdout and stderr together. Of a long one, only the start and the end.
    pub output: String,
    pub status: ExitStatus,
    /// Why it had to be stopped, if it had.
    pub excess: Option<String>,
}

pub fn run(mut command: Command, budget: Budget) -> Result<Ending> {
    // A file, since a pipe would stay open for as long as any stray process held it.
    let mut log = tempfile::tempfile()?;
    command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log.try_clone()?);
    // These would change what a check or a server does, and so a verdict.
    for name in ["RUST_MIN_STACK", "NETPOLLER_LOG_REGISTRATIONS", "LOOM_MAX_PREEMPTIONS"] {
        command.env_remove(name);
    }
    let group = Group::new()?;
    let mut child = group.spawn(command)?;

    let excess = watch(&mut child, &group, &log, budget)?;
    if excess.is_some() && group.kill_all_but(child.id())? > 0 {
        // With its server gone the check fails by itself, and says what it was waiting for.
        (0..2 * TICKS_A_SECOND).any(|_| ends_within_a_tick(&mut child));
    }
    drop(group);
    let status = child.wait()?;
    Ok(Ending { output: excerpt(&mut log)?, status, excess })
}

/// Returns when the child has ended, or with the reason to end it.
fn watch(child: &mut Child, group: &Group, log: &File, budget: Budget) -> Result<Option<String>> {
    let Budget { cpu_seconds, quiet_seconds, seconds } = budget;
    // By process id, so that the time of one that has ended still counts.
    let mut cpu = HashMap::new();
    let mut quiet_ticks = 0;
    for _ in 0..seconds * TICKS_A_SECOND {
        if ends_within_a_tick(child) {
            return Ok(None);
        }
        let (mut is_quiet, mut memory) = (true, 0);
        for member in group.members()? {
            let Ok(figures) = Figures::of(member.id) else { continue }; // It has just ended.
            let has_run = cpu.insert(member.id, figures.cpu) != Some(figures.cpu);
            is_quiet &= !has_run && !member.is_awake;
            memory += figures.memory;
        }
        quiet_ticks = if is_quiet { quiet_ticks + 1 } else { 0 };

        return Ok(Some(if quiet_ticks >= quiet_seconds * TICKS_A_SECOND {
            format!(
                "It hung, and was stopped: every thread was asleep for {quiet_seconds} s. \
                 Something is blocked in a call, or waits for a wake-up that will never come."
            )
        } else if cpu.values().sum::<Duration>().as_secs() >= cpu_seconds.into() {
            format!(
                "It spun, and was stopped after {cpu_seconds} s of CPU time. \
                 Some loop goes round and round without getting the work done."
            )
        } else if memory > MAX_MEMORY {
            format!("It took over {} GiB of memory, and was stopped.", MAX_MEMORY >> 30)
        } else if log.metadata()?.len() > MAX_OUTPUT {
            format!("It printed over {} MiB, and was stopped.", MAX_OUTPUT >> 20)
        } else {
            continue;
        }));
    }
    Ok(Some(format!("It kept waking but had not finished in {seconds} s, and was stopped.")))
}

fn ends_within_a_tick(child: &mut Child) -> bool {
    const GLANCES: u32 = 20;
    (0..GLANCES).any(|_| {
        sleep(Duration::from_secs(1) / TICKS_A_SECOND / GLANCES);
        !matches!(child.try_wait(), Ok(None))
    })
}

fn excerpt(log: &mut File) -> Result<String> {
    const EACH_END: u64 = 4096;
    let (length, mut bytes) = (log.metadata()?.len(), Vec::new());
    log.rewind()?;
    if length > 2 * EACH_END {
        log.take(EACH_END).read_to_end(&mut bytes)?;
        bytes.extend(format!("\n[{} bytes left out]\n", length - 2 * EACH_END).bytes());
        log.seek(SeekFrom::Start(length - EACH_END))?;
    }
    log.take(2 * EACH_END).read_to_end(&mut bytes).context("cannot read the output")?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

impl Ending {
    pub fn is_success(&self) -> bool {
        self.status.success() && self.excess.is_none()
    }

    /// What went wrong, if the program was in no state to say so itself.
    pub fn diagnosis(&self) -> Option<String> {
        self.excess.clone().or_else(|| crash(self.status))
    }
}

/// What the signal that ended a program means, if one did.
pub fn crash(status: ExitStatus) -> Option<String> {
    let signal = Signal::try_from(status.signal()?).ok()?;
    let meaning = match signal {
        Signal::SIGSEGV | Signal::SIGBUS => {
            " It used or jumped to an address that is not its own: look for a wrong \
             stack pointer or return address, a stack that overflowed, or one that was freed."
        }
        Signal::SIGILL | Signal::SIGTRAP => " It jumped to something that is not code.",
        Signal::SIGABRT => " It gave up, as Rust does when a panic cannot unwind.",
        _ => "",
    };
    Some(format!("It crashed with {signal}.{meaning}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shell(script: &str) -> Ending {
        let mut command = Command::new("/bin/sh");
        command.args(["-c", script]);
        run(command, Budget { cpu_seconds: 1, quiet_seconds: 1, seconds: 120 }).unwrap()
    }

    #[test]
    fn a_spin_counts_in_any_process_of_the_group() {
        let ending = shell("while :; do :; done & wait");
        assert!(!ending.is_success() && ending.diagnosis().unwrap().starts_with("It spun"));
    }

    #[test]
    fn a_long_output_keeps_its_two_ends() {
        let ending = shell("echo first; yes | head -n 100000; echo last");
        assert!(ending.is_success() && ending.output.len() < 10_000);
        assert!(ending.output.starts_with("first\n") && ending.output.ends_with("last\n"));
    }
}
