//! Running a script on both sides, and keeping track of the names that it has used.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Debug;

use crate::support::*;

#[derive(Default)]
pub struct Notes {
    results: Vec<(&'static str, String)>,
    /// The types that each variable stands for.
    subjects: BTreeMap<&'static str, Vec<&'static str>>,
    /// `Type`, `Type::method` or `::function`.
    pub exercised: BTreeSet<String>,
}

impl Notes {
    /// A pipe is both a `Pollable` and whatever is inside that.
    pub fn subject(&mut self, variable: &'static str, full_type: &'static str) {
        let depth = if full_type.contains("Pollable<") { 2 } else { 1 };
        let paths = full_type.split(['<', '>']).take(depth);
        let types = Vec::from_iter(paths.filter_map(|path| path.rsplit("::").next()));
        self.exercised.extend(types.iter().map(|name| name.to_string()));
        self.subjects.insert(variable, types);
    }

    pub fn value(&mut self, call: &'static str, value: impl Debug) {
        self.results.push((call, format!("{value:?}")));
        let is_in_a_path = |letter: char| letter.is_alphanumeric() || "_.:".contains(letter);
        let callees = call.split_inclusive('(').filter_map(|text| text.strip_suffix('('));
        for callee in callees.filter_map(|text| text.rsplit(|it| !is_in_a_path(it)).next()) {
            let callee = callee.trim_start_matches("fs::");
            if let Some((variable, method)) = callee.split_once('.') {
                let types = self.subjects.get(variable).into_iter().flatten();
                self.exercised.extend(types.map(|owner| format!("{owner}::{method}")));
            } else if callee.contains("::") {
                self.exercised.insert(callee.into());
            } else {
                self.exercised.insert(format!("::{callee}"));
            }
        }
    }

    pub fn result(&mut self, call: &'static str, result: std::io::Result<impl Debug>) {
        self.value(call, result.map_err(|error| error.kind()));
    }
}

/// Notes each call's result, or its error's kind. `ok` is for values that cannot be compared.
///
/// A function counts as exercised once a call of it has been noted. For a method, the variable that
/// it is called on must first be named after `subjects`.
macro_rules! note {
    ($notes:ident, subjects: $($variable:ident),+) => {
        $($notes.subject(stringify!($variable), std::any::type_name_of_val(&$variable));)+
    };
    ($notes:ident, ok: $($call:expr),+) => { $($notes.result(stringify!($call), $call.map(drop));)+ };
    ($notes:ident, plain: $($call:expr),+) => { $($notes.value(stringify!($call), $call);)+ };
    ($notes:ident: $($call:expr),+) => { $($notes.result(stringify!($call), $call);)+ };
}

#[derive(Clone, Copy)]
pub struct Script {
    pub with_std: fn(&mut Notes),
    pub with_ours: fn(&mut Notes),
}

impl Script {
    pub fn notes_of_ours(self) -> Notes {
        let mut notes = Notes::default();
        run(procs(2), || (self.with_ours)(&mut notes));
        notes
    }

    pub fn assert_alike(self) {
        let mut expected = Notes::default();
        (self.with_std)(&mut expected);
        let (expected, found) = (expected.results, self.notes_of_ours().results);
        assert!(!expected.is_empty() && expected.len() == found.len());
        let pairs = expected.iter().zip(&found).filter(|(std, ours)| std != ours);
        let differences: Vec<_> = pairs
            .map(|((call, std), (_, ours))| format!("{call}: std {std}, ours {ours}"))
            .collect();
        assert!(differences.is_empty(), "\n{}", differences.join("\n"));
    }
}

/// Makes a test of each script, and `SCRIPTS` of them all.
macro_rules! scripts {
    ($(fn $name:ident($notes:ident) $body:block)*) => {
        pub const SCRIPTS: &[super::script::Script] = &[$($name::SCRIPT),*];
        $(
            #[allow(unused_imports, reason = "each script uses only some")]
            #[allow(unused_mut, reason = "some methods need `mut` only in std")]
            mod $name {
                use super::*;
                use crate::like_std::script::{Script, our_side, std_side};

                pub const SCRIPT: Script = Script {
                    with_std: |$notes| { use std_side::*; $body },
                    with_ours: |$notes| { use our_side::*; $body },
                };
            }

            #[test]
            fn $name() {
                crate::child::alone(|| $name::SCRIPT.assert_alike());
            }
        )*
    };
}

pub mod std_side {
    pub use std::io::{pipe, stdin};
    pub use std::net::{TcpListener, TcpStream, UdpSocket};
    pub use std::os::unix::net::{UnixListener, UnixStream};
    pub use std::process::Command;
    pub use std::sync::{Condvar, Mutex, OnceLock, RwLock, mpsc::sync_channel as channel};
    pub use std::thread::{scope, sleep, spawn, yield_now};
    pub use std::{fs, thread_local as local};

    pub fn unpoisoned<T>(result: std::sync::LockResult<T>) -> T {
        result.unwrap()
    }

    pub fn if_free<T>(result: std::sync::TryLockResult<T>) -> Option<T> {
        result.ok()
    }

    pub fn as_std(command: &mut Command) -> &mut Command {
        command
    }
}

pub mod our_side {
    pub use std::convert::{identity as if_free, identity as unpoisoned};

    pub use netpoller::io::{pipe, stdin};
    pub use netpoller::net::{TcpListener, TcpStream, UdpSocket, UnixListener, UnixStream};
    pub use netpoller::process::Command;
    pub use netpoller::sync::{Condvar, Mutex, OnceLock, RwLock, channel};
    pub use netpoller::{fs, scope, sleep, spawn, task_local as local, yield_now};

    pub fn as_std(command: &mut Command) -> &mut std::process::Command {
        command.as_std_mut()
    }
}
