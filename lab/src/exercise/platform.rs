//! Which poller and CPU an exercise is built for.
//!
//! An overlay edits the file of every poller and CPU, and the chapter's own `cfg`s choose. All
//! that is left to do here is to tell which of those files a given build compiles.

use std::env;
use std::path::Path;
use std::process::Command;

const OTHER_CPU: &str = if cfg!(target_arch = "x86_64") { "aarch64" } else { "x86_64" };

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Platform {
    /// This machine as it is
    Native,
    /// The kqueue back end, over the model (Linux only)
    Kqueue,
    /// The other CPU, under qemu-user (Linux only)
    Qemu,
}

impl Platform {
    /// The stems of the files that are written for this platform's poller and CPU.
    fn stems(self) -> [&'static str; 2] {
        let is_epoll = cfg!(target_os = "linux") && self != Platform::Kqueue;
        let cpu = if self == Platform::Qemu { OTHER_CPU } else { env::consts::ARCH };
        [if is_epoll { "epoll" } else { "kqueue" }, cpu]
    }

    pub fn name(self) -> String {
        self.stems().join("/")
    }

    pub fn compiles(self, file: &Path) -> bool {
        let stem = file.file_stem().unwrap_or_default().to_str().unwrap_or_default();
        self.stems().contains(&stem) || !["epoll", "kqueue", "x86_64", "aarch64"].contains(&stem)
    }

    /// Whether it takes this platform to try an edit to `file`.
    pub fn is_needed_for(self, file: &Path) -> bool {
        self.compiles(file) && (self == Platform::Native || !Platform::Native.compiles(file))
    }

    /// `cargo SUBCOMMAND` for the crate in `folder`.
    pub fn cargo(self, subcommand: &str, folder: &Path) -> Command {
        let mut cargo = crate::tool::cargo(subcommand, folder);
        // This variable overrides every other source of flags. The reader's own would replace the
        // ones in the crate's settings, and so choose the poller.
        let flags = if self == Platform::Kqueue { "--cfg\x1fkqueue_model" } else { "" };
        cargo.env("CARGO_ENCODED_RUSTFLAGS", flags);
        // Nor may their profile decide whether an overflow is caught, or a panic can be.
        for (key, value) in
            [("OPT_LEVEL", "0"), ("DEBUG_ASSERTIONS", "true"), ("OVERFLOW_CHECKS", "true")]
        {
            cargo.envs(["DEV", "TEST"].map(|it| (format!("CARGO_PROFILE_{it}_{key}"), value)));
        }
        cargo.env("CARGO_PROFILE_DEV_PANIC", "unwind");
        if self == Platform::Qemu {
            let (name, linker) = setting("LINKER", format!("{OTHER_CPU}-linux-gnu-gcc"));
            cargo.env(name, linker).arg(format!("--target={OTHER_CPU}-unknown-linux-gnu"));
        }
        cargo
    }

    /// The command that starts a binary which was built for this platform.
    pub fn start(self, binary: &Path) -> Command {
        if self != Platform::Qemu {
            return Command::new(binary);
        }
        // Without G_SLICE, a child of qemu 7 may hang on a lock in GLib's allocator.
        let qemu =
            format!("env G_SLICE=always-malloc qemu-{OTHER_CPU} -L /usr/{OTHER_CPU}-linux-gnu");
        let (name, runner) = setting("RUNNER", qemu);
        let mut words = runner.split_whitespace();
        let mut command = Command::new(words.next().unwrap_or_default());
        // The checks start their server in the same way.
        command.args(words).arg(binary).env(name, &runner);
        command
    }
}

/// The name of one of Cargo's variables for the other CPU, and the user's value or else Debian's.
fn setting(key: &str, default: String) -> (String, String) {
    let name = format!("CARGO_TARGET_{}_UNKNOWN_LINUX_GNU_{key}", OTHER_CPU.to_uppercase());
    let value = env::var(&name).unwrap_or(default);
    (name, value)
}
