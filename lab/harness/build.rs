//! Records what this crate is compiled for. Cargo tells only build scripts, and a test needs to
//! know in order to build the chapters in the same way.

fn main() {
    for name in ["HOST", "TARGET", "PROFILE"] {
        let value = std::env::var(name).expect("cargo sets it");
        println!("cargo::rustc-env=HARNESS_{name}={value}");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
