//! Runs one scenario with the tracer on. `cargo lab trace` starts this as `scenarios NAME FILE`.

mod scripts;

use std::io;
use std::process::ExitCode;

use netpoller::Runtime;

struct Scenario {
    name: &'static str,
    procs: usize,
    /// On a busy machine sysmon takes any task for a hog, so only its own scenarios have it.
    has_sysmon: bool,
    first_task: fn() -> io::Result<()>,
}

const SCENARIOS: [Scenario; 6] = [
    Scenario { name: "read", procs: 1, has_sysmon: false, first_task: scripts::read },
    Scenario { name: "deadline", procs: 1, has_sysmon: false, first_task: scripts::deadline },
    Scenario { name: "steal", procs: 2, has_sysmon: false, first_task: scripts::steal },
    Scenario { name: "ping-pong", procs: 1, has_sysmon: false, first_task: scripts::ping_pong },
    Scenario { name: "blocking", procs: 1, has_sysmon: true, first_task: scripts::hand_off },
    Scenario { name: "hog", procs: 1, has_sysmon: true, first_task: scripts::hog },
];

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [name, file] = &arguments[..] else {
        SCENARIOS.iter().for_each(|scenario| println!("{}", scenario.name));
        return ExitCode::SUCCESS;
    };
    let Err(error) = record(name, file) else { return ExitCode::SUCCESS };
    eprintln!("error: {error}");
    ExitCode::FAILURE
}

fn record(name: &str, file: &str) -> io::Result<()> {
    let scenario = SCENARIOS.iter().find(|scenario| scenario.name == name);
    let scenario = scenario.ok_or(io::Error::other(format!("there is no scenario {name:?}")))?;
    let runtime = Runtime::new().procs(scenario.procs).trace(file).trace_capacity(10_000);
    let runtime = if scenario.has_sysmon { runtime } else { runtime.without_sysmon() };
    // SAFETY: the scripts use no thread-local, and hold nothing thread-bound while they wait.
    unsafe { runtime.run(scenario.first_task) }?
}
