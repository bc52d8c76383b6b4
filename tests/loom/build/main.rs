//! Copies files from the runtime's `src/` into `OUT_DIR`: once as they are, and once for each mutant.
//! Each set of copies becomes a module that is laid out like the runtime, with the models inside it.

mod subjects;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{env, fs};

use subjects::SUBJECTS;

/// Some files of the runtime that are checked together.
struct Subject {
    /// Its models are the public functions in `src/models/NAME.rs`.
    name: &'static str,
    files: &'static [&'static str],
    mutants: &'static [Mutant],
}

/// A change to the runtime that `model` must fail on, with `symptom` in its output.
struct Mutant {
    name: &'static str,
    /// Text that occurs exactly once in the subject's files.
    from: &'static str,
    to: &'static str,
    model: &'static str,
    symptom: &'static str,
}

/// A path under `src/`, without its extension, and that file's text.
type Source = (&'static str, String);

/// A file, text that occurs once in it, and what every copy has in its place.
const REWRITES: &[(&str, &str, &str)] = &[
    // Small enough for a model to fill the ring and wrap round it.
    ("scheduler/run_queue", "CAPACITY: usize = 256;", "CAPACITY: usize = 4;"),
    ("scheduler/run_queue", "thread::sleep(GRACE);", ""),
    // loom's atomics cannot be made in a constant.
    ("scheduler/semaphore", "const fn new", "fn new"),
];

fn main() {
    for (file, ..) in REWRITES {
        assert!(SUBJECTS.iter().any(|it| it.files.contains(file)), "no subject has {file}");
    }
    let mut code = String::new();
    for subject in SUBJECTS {
        let sources: Vec<Source> = (subject.files.iter())
            .map(|&file| (file, read(&in_crate(&format!("../../src/{file}.rs")))))
            .collect();
        code += &format!("mod {} {{\n{}", subject.name, real(subject, &sources));
        for mutant in subject.mutants {
            code += &mutated(subject, mutant, &sources);
        }
        code += "}\n";
    }
    fs::write(in_output("subjects.rs"), code).unwrap();
}

/// The code as it is, and a test for each model.
fn real(subject: &Subject, sources: &[Source]) -> String {
    let mut tests = String::new();
    for line in read(&models_of(subject)).lines() {
        if let Some(model) = line.strip_prefix("pub fn ").and_then(|rest| rest.split('(').next()) {
            tests += &format!("#[test] fn {model}() {{ models::{model}() }}\n");
        }
    }
    assert!(!tests.is_empty(), "{} has no models", subject.name);
    module(subject, "real", sources, &tests)
}

/// The code with one change, and a test that its model fails.
fn mutated(subject: &Subject, mutant: &Mutant, sources: &[Source]) -> String {
    let Mutant { name, from, to, model, symptom } = mutant;
    let mut sources = sources.to_vec();
    if let Err(error) = patch::replace(sources.iter_mut().map(|(_, text)| text), from, to) {
        panic!("the mutant {name} in build/subjects.rs does not fit {:?}: {error}", subject.files);
    }
    let test = format!(
        "#[test] fn is_caught() {{ crate::mutant::must_fail(module_path!(), models::{model}, {symptom:?}) }}\n"
    );
    format!("#[allow(warnings, clippy::all)]\n{}", module(subject, name, &sources, &test))
}

/// Whatever the copies import and is not among them comes from `stand_ins`.
fn module(subject: &Subject, name: &str, sources: &[Source], tests: &str) -> String {
    let root = format!("crate::{}::{name}", subject.name);
    let mut copies = BTreeMap::new();
    for (file, text) in sources {
        let copy = in_output(&format!("{}/{name}/{file}/mod.rs", subject.name));
        fs::create_dir_all(copy.parent().unwrap()).unwrap();
        fs::write(&copy, adapt(file, text, &root)).unwrap();
        copies.insert(*file, copy);
    }
    let (layers, models) = (folder("", &copies), models_of(subject));
    format!("mod {name} {{\n{layers}#[path = {models:?}] mod models;\n{tests}}}\n")
}

/// What is in the folder `prefix`: copies, folders that lead to copies, and otherwise stand-ins.
fn folder(prefix: &str, copies: &BTreeMap<&str, PathBuf>) -> String {
    let stand_ins = prefix.replace('/', "::");
    let mut code = format!("#[allow(unused_imports)] pub use crate::stand_ins::{stand_ins}*;\n");
    let names = copies.keys().filter_map(|file| file.strip_prefix(prefix)?.split('/').next());
    for name in BTreeSet::from_iter(names) {
        code += "#[allow(dead_code, unused_imports)]\n";
        code += &match copies.get(&*format!("{prefix}{name}")) {
            // It declares the files below it itself.
            Some(copy) => format!("#[path = {copy:?}] pub mod {name};\n"),
            None => {
                format!("pub mod {name} {{\n{}}}\n", folder(&format!("{prefix}{name}/"), copies))
            }
        };
    }
    code
}

/// The only differences between a copy and its original. None moves a line.
fn adapt(file: &str, text: &str, root: &str) -> String {
    let misfit = |error| format!("src/{file}.rs cannot be adapted to loom: {error}");
    let mut text = patch::redirect(text, "crate::primitives", root).map_err(misfit).unwrap();
    for (_, old, new) in REWRITES.iter().filter(|rewrite| rewrite.0 == file) {
        patch::replace([&mut text], old, new).map_err(misfit).unwrap();
    }
    text
}

fn read(path: &Path) -> String {
    println!("cargo::rerun-if-changed={}", path.display());
    let text = fs::read_to_string(path).unwrap_or_else(|error| panic!("{path:?}: {error}"));
    text.replace("\r\n", "\n")
}

fn models_of(subject: &Subject) -> PathBuf {
    in_crate(&format!("src/models/{}.rs", subject.name))
}

fn in_crate(path: &str) -> PathBuf {
    Path::new(&env::var_os("CARGO_MANIFEST_DIR").unwrap()).join(path)
}

fn in_output(path: &str) -> PathBuf {
    Path::new(&env::var_os("OUT_DIR").unwrap()).join(path)
}
