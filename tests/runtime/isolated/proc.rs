//! What Linux says about this process.

use std::fs;

/// A figure from /proc/self/status, in that file's unit.
fn status(name: &str) -> usize {
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(':'));
    line.unwrap().split_whitespace().next().unwrap().parse().unwrap()
}

pub fn threads() -> usize {
    status("Threads")
}

/// Resident bytes, and those of the page tables.
pub fn memory() -> usize {
    (status("VmRSS") + status("VmPTE")) * 1024
}

pub fn address_space() -> usize {
    status("VmSize") * 1024
}

pub fn mappings() -> usize {
    fs::read_to_string("/proc/self/maps").unwrap().lines().count()
}
