//! Where we borrow a name from std, we behave as std does. Each script is compiled twice, against
//! std's types and against ours, and the two must note the same results and error kinds.
//!
//! Left out is what the docs give as different: a timeout is always `TimedOut`, a panic poisons no
//! lock, and `Child::wait` leaves the child's input open.

#[macro_use]
mod script;

mod descriptors;
mod processes;
mod threads;

use std::collections::BTreeSet;

use crate::child::output_of;
use crate::public_api::PUBLIC_API;

/// What std has no stable name for. A type here stands for all its methods too.
const NO_NAMESAKE: &str = "
    Runtime Monitor Stats ::stats ::dump ::blocking ::try_spawn Scope::try_spawn JoinHandle::id
    Context Cause CancelGuard OnCancel Semaphore Permit OwnedPermit WaitGroup ::after ::tick
    SendTimeoutError Sender::send_timeout Sender::len Sender::is_empty Receiver::len Receiver::is_empty
    ::notify Command::context Command::as_std_mut
    Pollable::new Pollable::get_ref Pollable::into_inner Pollable::read_with Pollable::write_with";

/// The same, on whichever socket or pipe has them.
const OUR_OWN_METHODS: [&str; 5] =
    ["from_std", "close", "set_deadline", "set_read_deadline", "set_write_deadline"];

/// These are std's own types, which we only export again.
const FROM_STD: [&str; 5] =
    ["RecvError", "RecvTimeoutError", "SendError", "TryRecvError", "TrySendError"];

fn has_a_namesake(name: &str) -> bool {
    let (owner, method) = name.split_once("::").unwrap_or((name, ""));
    !OUR_OWN_METHODS.contains(&method)
        && !FROM_STD.contains(&owner)
        && !NO_NAMESAKE.split_whitespace().any(|listed| listed == name || listed == owner)
}

/// The stable methods that a type of std's may write for itself.
fn methods_of(io_trait: &str) -> &'static [&'static str] {
    match io_trait {
        "Read" => &["read", "read_vectored", "read_exact", "read_to_end", "read_to_string"],
        "Write" => &["write", "write_vectored", "write_all", "write_fmt", "flush"],
        _ => &["seek", "rewind", "stream_position", "seek_relative"],
    }
}

#[test]
#[cfg_attr(kqueue_model, ignore = "the API is the same on the model")]
fn every_borrowed_name_is_exercised_by_a_script() {
    let output = output_of(|| {
        for script in [descriptors::SCRIPTS, processes::SCRIPTS, threads::SCRIPTS].concat() {
            script.notes_of_ours().exercised.iter().for_each(|name| println!("exercised {name}"));
        }
    });
    let Some(output) = output else { return };
    assert!(output.status.success());
    let text = String::from_utf8_lossy(&output.stdout);
    let exercised =
        BTreeSet::from_iter(text.lines().filter_map(|it| it.strip_prefix("exercised ")));

    let mut public = &PUBLIC_API.functions | &PUBLIC_API.types;
    for (owner, io_trait) in &PUBLIC_API.io_traits {
        public.extend(methods_of(io_trait).iter().map(|method| format!("{owner}::{method}")));
    }
    let gone = Vec::from_iter(NO_NAMESAKE.split_whitespace().filter(|it| !public.contains(*it)));
    assert!(gone.is_empty(), "NO_NAMESAKE lists what does not exist: {gone:?}");
    public.retain(|name| has_a_namesake(name) && !exercised.contains(name.as_str()));
    assert!(public.is_empty(), "neither in a script's notes nor in NO_NAMESAKE: {public:?}");
}
