//! The experiments that use a chapter's runtime directly. `cargo lab` starts this program as
//! `probes CHAPTER switch PROCS`, `probes CHAPTER many COUNT BYTES` or, for a step's own experiment,
//! `probes CHAPTER NAME`, and reads one line of JSON.

// Much of `Runtime` is there for the steps' probes.
#![cfg_attr(not(feature = "steps"), allow(dead_code))]

mod figures;
mod futures;
#[cfg(feature = "steps")]
mod library;
mod many;
mod runtime;
#[cfg(feature = "steps")]
mod steps;
mod switch;

use std::{env, process};

use anyhow::{Result, bail};
use serde_json::Value;

use crate::runtime::Runtime;

fn main() -> Result<()> {
    let args: Vec<String> = env::args().skip(1).collect();
    match args.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["17", "switch", _] => ch17_async::run(async { answer(futures::switch().await) })?,
        ["17", "many", count, bytes] => {
            let many = futures::many(count.parse()?, bytes.parse()?);
            ch17_async::run(async { answer(many.await) })?;
        }
        [chapter, "switch", procs] => {
            let runtime = Runtime::of(chapter)?;
            (runtime.run)(procs.parse()?, Box::new(move || answer(switch::rate(runtime))))?;
        }
        [chapter, "many", count, bytes] => {
            let (runtime, count, bytes) = (Runtime::of(chapter)?, count.parse()?, bytes.parse()?);
            (runtime.run)(1, Box::new(move || answer(many::park(runtime, count, bytes))))?;
        }
        ["17", _] => answer(Ok(Value::Null)),
        #[cfg(feature = "steps")]
        [chapter, name] => answer(steps::probe(name)?(Runtime::of(chapter)?)),
        _ => bail!("this program is for `cargo lab try` to start"),
    }
    Ok(())
}

/// Exits at once, even from inside the first task, because shutdown is not measured.
fn answer(answer: Result<Value>) {
    match &answer {
        Ok(answer) => println!("{answer}"),
        Err(error) => eprintln!("error: {error:#}"),
    }
    process::exit(answer.is_err().into())
}
