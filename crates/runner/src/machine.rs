//! How much memory and how many cores this process may use.

use std::fs;
use std::path::Path;

/// What is assumed of a system that does not tell its memory.
const UNKNOWN_MEMORY: f64 = 16e9;

/// The number of cores.
pub(crate) fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// The least of the machine's memory and the limits set by containers, schedulers and `ulimit`,
/// in bytes.
pub(crate) fn memory() -> f64 {
    let address_space = number_after("/proc/self/limits", "Max address space");
    (cgroup_limits().into_iter().chain(address_space))
        .fold(installed().unwrap_or(UNKNOWN_MEMORY), f64::min)
}

fn installed() -> Option<f64> {
    if cfg!(target_os = "macos") {
        let mut sysctl = std::process::Command::new("sysctl");
        let answer = sysctl.args(["-n", "hw.memsize"]).output().ok()?.stdout;
        return String::from_utf8(answer).ok()?.trim().parse().ok();
    }
    number_after("/proc/meminfo", "MemTotal:").map(|kibibytes| kibibytes * 1024.0)
}

/// The limits on this process's control group and on every group above it.
fn cgroup_limits() -> Vec<f64> {
    let groups = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    let mut limits = Vec::new();
    for line in groups.lines() {
        let (root, group, file) = match line.splitn(3, ':').collect::<Vec<_>>()[..] {
            [_, "", group] => ("/sys/fs/cgroup", group, "memory.max"),
            [_, "memory", group] => ("/sys/fs/cgroup/memory", group, "memory.limit_in_bytes"),
            _ => continue,
        };
        for folder in Path::new(group.trim_start_matches('/')).ancestors() {
            limits.extend(number_after(Path::new(root).join(folder).join(file), ""));
        }
    }
    limits
}

fn number_after(file: impl AsRef<Path>, label: &str) -> Option<f64> {
    let text = fs::read_to_string(file).ok()?;
    let rest = text.lines().find_map(|line| line.strip_prefix(label))?;
    rest.split_whitespace().next()?.parse().ok()
}
