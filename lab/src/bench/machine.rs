//! The machine: what it is, and keeping a program on some of its cores.

use std::process::Command;
use std::{env, fs, thread};

use anyhow::Result;
use serde::Serialize;

use crate::{Lab, peers};

/// Only Linux lets us choose. Elsewhere programs run where the OS puts them.
const CAN_PIN: bool = cfg!(target_os = "linux");

#[derive(Default, Serialize)]
pub struct Machine {
    pub cpu: String,
    pub cores: usize,
    pub system: String,
    pub is_pinned: bool,
    pub versions: Vec<String>,
}

/// The cores that this process may use, by the OS's numbers.
pub struct Cores(Vec<usize>);

impl Machine {
    pub fn describe(lab: &Lab, cores: &Cores) -> Result<Machine> {
        let mut versions = Vec::from_iter(first_line("rustc", &["--version"]));
        versions.extend(peers::GO.version().ok().map(|line| line.replace("go version ", "")));
        let lock: toml::Table = fs::read_to_string(peers::source(lab, "Cargo.lock"))?.parse()?;
        for package in lock["package"].as_array().into_iter().flatten() {
            if let (Some(name @ ("tokio" | "hyper" | "may" | "may_minihttp")), Some(version)) =
                (package["name"].as_str(), package["version"].as_str())
            {
                versions.push(format!("{name} {version}"));
            }
        }
        let system = first_line("uname", &["-srm"]).unwrap_or(env::consts::OS.into());
        let cpu = cpu_name().unwrap_or(env::consts::ARCH.into());
        Ok(Machine { cpu, cores: cores.count(), system, is_pinned: CAN_PIN, versions })
    }
}

fn cpu_name() -> Option<String> {
    match env::consts::OS {
        "linux" => fs::read_to_string("/proc/cpuinfo").ok()?.lines().find_map(|line| {
            Some(line.strip_prefix("model name")?.split_once(':')?.1.trim().to_owned())
        }),
        "macos" => first_line("sysctl", &["-n", "machdep.cpu.brand_string"]),
        _ => first_line("sysctl", &["-n", "hw.model"]),
    }
}

fn first_line(program: &str, args: &[&str]) -> Option<String> {
    let output = Command::new(program).args(args).output().ok()?;
    String::from_utf8_lossy(&output.stdout).lines().next().map(str::to_owned)
}

impl Cores {
    pub fn available() -> Result<Cores> {
        platform::allowed().map(Cores)
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// One for each of its Ps.
    pub fn for_contender(&self, procs: usize) -> Cores {
        Cores(self.0[..procs].to_vec())
    }

    /// The next one, or all of them if the contender has them all.
    pub fn for_load(&self, procs: usize) -> Cores {
        Cores(self.0.get(procs..=procs).unwrap_or(&self.0).to_vec())
    }

    /// Calls `start` on a thread that has only these cores. A program inherits the cores of the
    /// thread that starts it, and so do all its own threads.
    pub fn run<T: Send>(&self, start: impl FnOnce() -> Result<T> + Send) -> Result<T> {
        let starter = || platform::pin(&self.0).and_then(|()| start());
        thread::scope(|scope| scope.spawn(starter).join().expect("starting does not panic"))
    }
}

#[cfg(target_os = "linux")]
mod platform {
    use anyhow::Result;
    use nix::sched::{CpuSet, sched_getaffinity, sched_setaffinity};
    use nix::unistd::Pid;

    const THIS_THREAD: Pid = Pid::from_raw(0);

    pub fn allowed() -> Result<Vec<usize>> {
        let set = sched_getaffinity(THIS_THREAD)?;
        Ok((0..CpuSet::count()).filter(|&core| set.is_set(core) == Ok(true)).collect())
    }

    pub fn pin(cores: &[usize]) -> Result<()> {
        let mut set = CpuSet::new();
        cores.iter().try_for_each(|&core| set.set(core))?;
        Ok(sched_setaffinity(THIS_THREAD, &set)?)
    }

    #[test]
    fn a_program_runs_only_on_the_core_that_it_was_given() {
        let cores = super::Cores::available().unwrap();
        let allowed_to_a_child = || {
            let status = std::process::Command::new("cat").arg("/proc/self/status").output()?;
            Ok(String::from_utf8(status.stdout)?)
        };
        let status = cores.for_contender(1).run(allowed_to_a_child).unwrap();
        assert!(status.contains(&format!("Cpus_allowed_list:\t{}\n", cores.0[0])), "{status}");
        assert_eq!(allowed().unwrap(), cores.0);
    }
}

#[cfg(not(target_os = "linux"))]
mod platform {
    use anyhow::Result;

    pub fn allowed() -> Result<Vec<usize>> {
        Ok((0..std::thread::available_parallelism()?.get()).collect())
    }

    pub fn pin(_: &[usize]) -> Result<()> {
        Ok(())
    }
}
