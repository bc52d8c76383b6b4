//! The crate's public names. They are read from rustdoc's pages, since macros write many of them.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

#[derive(Default)]
pub struct PublicApi {
    /// `Type::method`, or `::function` for one that belongs to no type.
    pub functions: BTreeSet<String>,
    /// With the aliases.
    pub types: BTreeSet<String>,
    /// Each type, with each of `Read`, `Write` and `Seek` that it implements.
    pub io_traits: BTreeSet<(String, &'static str)>,
}

pub static PUBLIC_API: LazyLock<PublicApi> = LazyLock::new(|| {
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).join("public-functions");
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["doc", "--quiet", "--no-deps", "--lib", "--target-dir"]).arg(&target);
    assert!(cargo.status().unwrap().success());
    let mut api = PublicApi::default();
    api.add_folder(&target.join("doc/netpoller"));
    // In case rustdoc changes its pages.
    assert!(api.functions.contains("TcpStream::set_nodelay") && api.functions.contains("::spawn"));
    assert!(api.types.contains("PipeReader") && api.io_traits.contains(&("File".into(), "Seek")));
    api
});

impl PublicApi {
    fn add_folder(&mut self, folder: &Path) {
        for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            match path.file_name().unwrap().to_str().unwrap().split('.').collect::<Vec<_>>()[..] {
                [_] => self.add_folder(&path),
                ["fn", name, "html"] => _ = self.functions.insert(format!("::{name}")),
                ["type", name, "html"] => _ = self.types.insert(name.into()),
                ["struct" | "enum", name, "html"] => {
                    self.add_type(name, &fs::read_to_string(&path).unwrap());
                }
                _ => {}
            }
        }
    }

    fn add_type(&mut self, owner: &str, page: &str) {
        self.types.insert(owner.into());
        let ends = ["deref-methods", "trait-implementations", "synthetic-implementations"];
        let end = ends.iter().filter_map(|id| page.find(&format!(" id=\"{id}"))).min();
        for rest in page[..end.unwrap_or(page.len())].split(" id=\"method.").skip(1) {
            self.functions.insert(format!("{owner}::{}", rest.split(['"', '-']).next().unwrap()));
        }
        for name in ["Read", "Write", "Seek"] {
            if page.contains(&format!(" id=\"impl-{name}-for-{owner}")) {
                self.io_traits.insert((owner.into(), name));
            }
        }
    }
}
