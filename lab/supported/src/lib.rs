//! Stops the build on a system that the book does not support.
//!
//! The chapters and the lab depend on this crate, so cargo never reaches them there, and the one
//! useful message is not buried under their missing imports.

#[cfg(not(all(
    any(target_os = "linux", target_os = "macos", target_os = "freebsd"),
    any(target_arch = "x86_64", target_arch = "aarch64"),
)))]
compile_error!("this book needs Linux, macOS or FreeBSD on x86-64 or aarch64; on Windows, use WSL");
