//! Whether the system has room for a large crowd. Its limits are read, and never changed.

use std::fs;
use std::net::TcpListener;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use rlimit::Resource;

use super::clients::source;

/// Descriptors, mappings and threads that are needed however small the crowd is. Most of the
/// mappings are those that the finished runtime leaves to `malloc`.
const SPARE_DESCRIPTORS: u64 = 24;
const SPARE_MAPPINGS: u64 = 5000;
const SPARE_THREADS: u64 = 100;

/// Generous guesses at what the kernel holds for both ends of a connection, and for a thread.
const KERNEL_BYTES_A_CONNECTION: u64 = 10 << 10;
const KERNEL_BYTES_A_THREAD: u64 = 32 << 10;

/// Linux's `PID_MAX_LIMIT`, which not even root can pass.
const MOST_PIDS: u64 = 4 << 20;

const MAX_PER_PROCESS: u64 = 10_000;
const MAX_PROCESSES: u64 = 1000;
pub const MAX_CLIENTS: u64 = MAX_PROCESSES * MAX_PER_PROCESS;

/// What one more client costs the server.
#[derive(Clone, Copy)]
pub struct Cost {
    pub bytes: u64,
    pub threads: u64,
    pub mappings: u64,
}

/// How many clients call from one address. They take at most half of its ports: the search for a
/// free one is slow after that, and other programs need some too.
pub fn per_process() -> usize {
    let ports = match setting("net.ipv4.ip_local_port_range")[..] {
        [first, last] => last + 1 - first,
        _ => u64::MAX,
    };
    (ports / 2).clamp(1, MAX_PER_PROCESS) as usize
}

/// Fails with every limit that is too low, and the way to raise each.
pub fn require(clients: u64, per_process: u64, cost: Cost) -> Result<()> {
    let running = threads_running();
    let mut low = low_settings(clients, cost, running, setting);
    low.extend(low_own_limits(clients, cost, running)?);
    low.extend(low_control_groups(clients * cost.threads));
    low.extend(low_ports(clients.div_ceil(per_process)));
    low.extend(low_memory(clients, cost, harness::available_memory()?));
    ensure!(low.is_empty(), "there is no room for {clients} clients.\n\n{}", low.join("\n"));
    Ok(())
}

fn shortage(what: &str, limit: u64, needed: u64, remedy: &str) -> Option<String> {
    (limit < needed).then(|| format!("{what}: {needed} needed, {limit} allowed\n    {remedy}"))
}

/// The limits that `sysctl` sets. Those that this system does not have are passed over.
fn low_settings(
    clients: u64,
    cost: Cost,
    running: u64,
    read: impl Fn(&str) -> Vec<u64>,
) -> Vec<String> {
    let first = |name| read(name).first().copied();
    let in_use = |name| first(name).unwrap_or(0);
    let (one_end, both_ends) = (clients + SPARE_DESCRIPTORS, 2 * clients + SPARE_DESCRIPTORS);
    let open = in_use("fs.file-nr") + in_use("kern.num_files") + in_use("kern.openfiles");
    let mappings = with_spare(clients * cost.mappings, SPARE_MAPPINGS);
    let threads = with_spare(clients * cost.threads, running + SPARE_THREADS);
    // A firewall that is following no connection is not in use.
    let tracked = match in_use("net.netfilter.nf_conntrack_count") {
        0 => 0,
        others => others + clients,
    };
    let needs = [
        // The limit that we advise for the server cannot be set unless it is under this one.
        ("descriptors for any one process", "fs.nr_open", ample(one_end)),
        ("descriptors for any one process", "kern.maxfilesperproc", one_end),
        ("descriptors in the whole system", "fs.file-max", open + both_ends),
        ("descriptors in the whole system", "kern.maxfiles", open + both_ends),
        ("sockets in the whole system", "kern.ipc.maxsockets", open + both_ends),
        ("sockets that epoll watches", "fs.epoll.max_user_watches", one_end),
        ("connections that the firewall follows", "net.netfilter.nf_conntrack_max", tracked),
        ("mappings for the server", "vm.max_map_count", mappings),
        ("threads in the whole system", "kernel.threads-max", threads),
        ("ids for threads", "kernel.pid_max", threads),
        ("threads for the server", "kern.threads.max_threads_per_proc", threads),
    ];
    let check = |(what, name, needed)| {
        let remedy = match name {
            "kernel.pid_max" if ample(needed) > MOST_PIDS => "ask for fewer clients".to_owned(),
            _ => format!("sudo sysctl -w {name}={}", ample(needed)),
        };
        shortage(what, first(name)?, needed, &remedy)
    };
    needs.into_iter().filter_map(check).collect()
}

/// The limits that the server inherits from the user's shell.
fn low_own_limits(clients: u64, cost: Cost, running: u64) -> Result<Vec<String>> {
    let check = |what, limit, needed, name, letter| {
        let remedy = match cfg!(target_os = "linux") {
            true => format!("sudo prlimit --pid $$ --{name}={}", ample(needed)),
            false => format!("in a shell of root's: ulimit -{letter} {}", ample(needed)),
        };
        shortage(what, limit, needed, &remedy)
    };
    let (limit, needed) = (rlimit::increase_nofile_limit(u64::MAX)?, clients + SPARE_DESCRIPTORS);
    let mut low = Vec::from_iter(check("descriptors for the server", limit, needed, "nofile", 'n'));
    // Only Linux counts threads as processes.
    if cfg!(target_os = "linux") {
        let needed = with_spare(clients * cost.threads, running + SPARE_THREADS);
        low.extend(check("threads for one user", Resource::NPROC.get()?.0, needed, "nproc", 'u'));
    }
    Ok(low)
}

/// systemd and containers limit the threads of a group of processes, and of the groups above it.
fn low_control_groups(threads: u64) -> Vec<String> {
    let groups = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    let ours = groups.lines().find_map(|line| line.strip_prefix("0::/")).unwrap_or_default();
    let check = |group: &Path| {
        let folder = Path::new("/sys/fs/cgroup").join(group);
        let read = |name| fs::read_to_string(folder.join(name)).ok()?.trim().parse::<u64>().ok();
        let needed = with_spare(threads, read("pids.current")? + SPARE_THREADS);
        let remedy = format!("echo {} | sudo tee '{}/pids.max'", ample(needed), folder.display());
        shortage("threads in this control group", read("pids.max")?, needed, &remedy)
    };
    Path::new(ours).ancestors().filter_map(check).collect()
}

fn low_ports(processes: u64) -> Option<String> {
    if processes > MAX_PROCESSES {
        let remedy = "sudo sysctl -w net.ipv4.ip_local_port_range='32768 60999'";
        return shortage("addresses, with so few ports on each", MAX_PROCESSES, processes, remedy);
    }
    // Linux answers to all of 127.0.0.0/8. The others must be given each address.
    let addresses = (0..processes as usize).map(source);
    let missing = addresses.filter(|&address| TcpListener::bind((address, 0)).is_err());
    let remedies = Vec::from_iter(missing.map(|it| format!("sudo ifconfig lo0 alias {it}/32")));
    let present = processes - remedies.len() as u64;
    shortage("loopback addresses, for their ports", present, processes, &remedies.join("\n    "))
}

fn low_memory(clients: u64, cost: Cost, free: u64) -> Option<String> {
    let each = cost.bytes + KERNEL_BYTES_A_CONNECTION + cost.threads * KERNEL_BYTES_A_THREAD;
    // The last tenth is left for everything else.
    let allowed = free / 10 * 9;
    let remedy = format!("free some, or ask for fewer: --clients {}", allowed / ample(each));
    shortage("megabytes of memory", allowed / 1_000_000, clients * each / 1_000_000, &remedy)
}

/// A tenth more, so that our advice still holds when other programs have taken a little more.
fn ample(needed: u64) -> u64 {
    (needed + needed / 10).next_multiple_of(1000)
}

/// On the whole machine. Linux gives the number in a line such as `0.20 0.18 0.12 1/80 11206`.
fn threads_running() -> u64 {
    let text = fs::read_to_string("/proc/loadavg").unwrap_or_default();
    text.split(['/', ' ']).nth(4).and_then(|word| word.parse().ok()).unwrap_or(0)
}

/// What the clients do not use at all cannot run out because of them.
fn with_spare(needed: u64, spare: u64) -> u64 {
    if needed == 0 { 0 } else { needed + spare }
}

/// The numbers in one of the kernel's settings, or none if it has no such setting.
pub fn setting(name: &str) -> Vec<u64> {
    let text = match cfg!(target_os = "linux") {
        true => fs::read(format!("/proc/sys/{}", name.replace('.', "/"))),
        false => Command::new("sysctl").args(["-n", name]).output().map(|output| output.stdout),
    };
    let text = String::from_utf8(text.unwrap_or_default()).unwrap_or_default();
    text.split_whitespace().filter_map(|word| word.parse().ok()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const EVENT_LOOP: Cost = Cost { bytes: 500, threads: 0, mappings: 0 };

    fn remedies(clients: u64, cost: Cost) -> Vec<String> {
        let read = |name: &str| match name {
            "fs.file-nr" => vec![1000, 0, 400_000],
            "fs.file-max" => vec![400_000],
            "vm.max_map_count" => vec![65_530],
            "kernel.pid_max" => vec![32_768],
            "net.netfilter.nf_conntrack_max" => vec![100],
            _ => vec![],
        };
        let low = low_settings(clients, cost, 500, read);
        low.iter().map(|it| it.split_once("sudo sysctl -w ").unwrap().1.to_owned()).collect()
    }

    #[test]
    fn a_setting_is_named_only_if_this_server_would_reach_it() {
        let stacks = Cost { mappings: 2, ..EVENT_LOOP };
        let threads = Cost { threads: 1, ..stacks };
        assert!(remedies(100_000, EVENT_LOOP).is_empty());
        assert!(remedies(25_000, threads).is_empty());
        assert_eq!(remedies(100_000, stacks), ["vm.max_map_count=226000"]);
        let all = ["fs.file-max=552000", "vm.max_map_count=556000", "kernel.pid_max=276000"];
        assert_eq!(remedies(250_000, threads), all);
    }

    #[test]
    fn no_command_is_offered_that_the_kernel_would_refuse() {
        let read = |name: &str| if name == "kernel.pid_max" { vec![32_768] } else { vec![] };
        let low = low_settings(5_000_000, Cost { threads: 1, ..EVENT_LOOP }, 500, read);
        assert!(low[0].ends_with("ask for fewer clients"), "{low:?}");
    }

    #[test]
    fn the_count_that_is_offered_for_want_of_memory_fits() {
        let advice = low_memory(250_000, EVENT_LOOP, 1 << 30).unwrap();
        let fewer = advice.rsplit(' ').next().unwrap().parse().unwrap();
        assert_eq!(low_memory(fewer, EVENT_LOOP, 1 << 30), None);
        assert!(low_memory(2 * fewer, EVENT_LOOP, 1 << 30).is_some());
    }

    #[test]
    fn too_few_ports_are_named() {
        assert_eq!(low_ports(1), None);
        assert!(low_ports(MAX_PROCESSES + 1).unwrap().contains("ip_local_port_range"));
    }
}
