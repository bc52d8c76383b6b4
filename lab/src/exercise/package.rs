//! The files of an exercise's crate.

use std::fs::{self, File};
use std::hash::Hasher;
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result};
use catalogue::exercise::Exercise;
use catalogue::overlay::Files;
use catalogue::sources::parse;
use fnv::FnvHasher;
use tempfile::NamedTempFile;
use toml::{Table, Value, toml};
use walkdir::{DirEntry, WalkDir};

use super::checks::Suite;
use super::inherited;
use super::manifest::{Freezer, essentials, merge};
use super::platform::Platform;
use crate::sources;

/// Where chapter 16's server goes, since the runtime has `src/` to itself.
const RUNTIME_SERVER: &str = "src/bin/server";

pub const CHECKS: &str = "tests/checks.rs";

/// What the overlay is laid on: the chapter's sources, and the exercise's checks.
pub fn base(root: &Path, exercise: &Exercise) -> Result<Files> {
    let mut files = read_sources(&exercise.chapter.folder)?;
    if exercise.chapter.is_runtime() {
        for (path, text) in std::mem::replace(&mut files, read_sources(root)?) {
            files.insert(Path::new(RUNTIME_SERVER).join(path.strip_prefix("src")?), text);
        }
    }
    files.insert(CHECKS.into(), exercise.checks()?);
    Ok(files)
}

/// The manifest for a crate in a subfolder of `parent`, where this puts its dependencies too.
pub fn manifest(root: &Path, parent: &Path, exercise: &Exercise) -> Result<Table> {
    let (chapter, freezer) = (&exercise.chapter, Freezer::new(root, parent)?);
    let name = format!("exercise-{}-{}", chapter.id, exercise.id.number);
    let mut manifest = essentials(&chapter.folder)?;

    if chapter.is_runtime() {
        if let Some(Value::Table(dependencies)) = manifest.get_mut("dependencies") {
            dependencies.remove("netpoller");
        }
        merge(&mut manifest, essentials(root)?);
        let (name, main) = (name.clone(), format!("{RUNTIME_SERVER}/main.rs"));
        // The runtime's unit tests are its maintainers' business, and have dependencies to match.
        let targets = toml! {
            lib = { name = "netpoller", test = false, doctest = false }
            bin = [{ name = name, path = main }]
        };
        merge(&mut manifest, targets);
    } else {
        let mut whole: Table = parse(&chapter.folder.join("Cargo.toml"))?;
        whole.retain(|key, _| key == "dev-dependencies");
        merge(&mut manifest, whole);
        if chapter.folder.join("src/lib.rs").exists() {
            let library = chapter.package.replace('-', "_");
            merge(&mut manifest, toml! { lib = { name = library, doctest = false } });
        }
    }

    let ours = toml! {
        workspace = {}
        package = { name = name }
        dev-dependencies = { exercise-kit = { workspace = true } }
    };
    merge(&mut manifest, ours);
    let inherited = inherited::files(root, exercise)?;
    for suite in Suite::ALL.into_iter().filter(|suite| inherited.contains_key(&suite.file())) {
        // Plain `cargo test` keeps to the exercise's own checks.
        let name = suite.name();
        merge(&mut manifest, toml! { test = [{ name = name, test = false }] });
    }
    if inherited.contains_key(&Suite::Runtime.file()) {
        let watchdog = root.join("tests/watchdog").to_string_lossy().into_owned();
        let needs = toml! {
            [dev-dependencies]
            fastrand.workspace = true
            libc.workspace = true
            nix.workspace = true
            rlimit.workspace = true
            socket2.workspace = true
            tempfile.workspace = true
            watchdog = { path = watchdog, default-features = false }
        };
        merge(&mut manifest, needs);
    }
    merge(&mut manifest, exercise.details.cargo.clone());
    freezer.detach(&mut manifest, &chapter.folder)?;

    // A starter imports what its answer will need, and warnings about that would bury the errors.
    let quiet = toml! {
        [lints.rust]
        dead_code = "allow"
        missing_docs = "allow"
        unused_imports = "allow"
        unused_mut = "allow"
        unused_variables = "allow"

        [lints.clippy]
        boxed_local = "allow"
    };
    merge(&mut manifest, quiet);
    Ok(manifest)
}

/// What it takes, besides sources and a manifest, for plain `cargo` to work in the crate.
pub fn settings(root: &Path, platform: Platform) -> Result<Files> {
    // A change of flags rebuilds everything, so the model has a target folder of its own.
    let build = match platform {
        Platform::Kqueue => {
            "target-dir = \"../.target/kqueue\"\nrustflags = [\"--cfg\", \"kqueue_model\"]"
        }
        _ => "target-dir = \"../.target\"",
    };
    let config = format!(
        "# The exercises share one target folder, so their dependencies are compiled once.\n\
         [build]\n{build}\n"
    );
    let mut files = Files::from([(".cargo/config.toml".into(), config)]);
    for name in ["Cargo.lock", "rustfmt.toml"] {
        files.insert(name.into(), sources::read(&root.join(name))?);
    }
    Ok(files)
}

/// Everything that the crate in `folder` is compiled from.
pub fn read_sources(folder: &Path) -> Result<Files> {
    let mut paths: Vec<_> =
        sources::list(&folder.join("src"))?.iter().map(|it| Path::new("src").join(it)).collect();
    paths.extend(folder.join("build.rs").exists().then(|| "build.rs".into()));
    paths.into_iter().map(|path| Ok((path.clone(), sources::read(&folder.join(path))?))).collect()
}

/// Leaves alone a file that is already right, so that cargo does not take it for changed.
pub fn write_files(folder: &Path, files: &Files) -> Result<()> {
    for (path, text) in files {
        let path = folder.join(path);
        if fs::read(&path).ok().as_deref() != Some(text.as_bytes()) {
            fs::create_dir_all(path.parent().expect("a file is in a folder"))
                .and_then(|()| fs::write(&path, text))
                .with_context(|| format!("cannot write {}", path.display()))?;
        }
    }
    Ok(())
}

/// Replaces a file's text in one step, so that Ctrl-C or a full disk cannot leave half of it.
pub fn replace_file(path: &Path, text: &str) -> Result<()> {
    let replace = || -> Result<File> {
        let mut draft = NamedTempFile::new_in(path.parent().expect("a file is in a folder"))?;
        draft.write_all(text.as_bytes())?;
        if let Ok(old) = fs::metadata(path) {
            draft.as_file().set_permissions(old.permissions())?;
        }
        draft.as_file().sync_all()?;
        Ok(draft.persist(path)?)
    };
    replace().map(drop).with_context(|| format!("cannot write {}", path.display()))
}

/// Copies a crate, without its build output or what is hidden at its top.
pub fn copy_files(from: &Path, to: &Path) -> Result<()> {
    let is_wanted = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() != 1 || !(name.starts_with('.') || name == "target")
    };
    // An editor's lock file may be a link to nowhere. If a source is missing, the compiler says so.
    for entry in WalkDir::new(from).follow_links(true).into_iter().filter_entry(is_wanted).flatten()
    {
        let copy = to.join(entry.path().strip_prefix(from)?);
        if entry.file_type().is_dir() {
            fs::create_dir_all(copy)?;
        } else {
            // Not `fs::copy`, which on macOS keeps a file's age.
            fs::write(copy, fs::read(entry.path())?)?;
        }
    }
    Ok(())
}

/// A name for these contents. It is stored, and std's hasher may change with the compiler.
pub fn digest(files: &Files) -> String {
    let mut hasher = FnvHasher::default();
    for (path, text) in files {
        hasher.write(format!("{}\0{text}\0", path.display()).as_bytes());
    }
    format!("{:016x}", hasher.finish())
}

/// An editor that only changes the blanks has changed no check.
pub fn digest_of_checks(read: impl Fn(&Path) -> Option<String>) -> String {
    let text = String::from_iter(Suite::ALL.iter().filter_map(|suite| read(&suite.file())));
    digest(&Files::from([(CHECKS.into(), text.split_whitespace().collect())]))
}
