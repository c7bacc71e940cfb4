//! How much memory this process may use, and a context that keeps within it.

use crate::Error;
use gpcurves_model::context::{self, Context};
use std::fs;
use std::path::Path;
use sysinfo::{MemoryRefreshKind, RefreshKind, System};

/// What is assumed of a system that does not tell its memory.
const UNKNOWN_MEMORY: f64 = 16e9;

/// Slurm's unit of memory.
const MEBIBYTE: f64 = 1024.0 * 1024.0;

/// The caller's context, with these threads and bytes in place of its own.
pub(crate) fn context(threads: Option<usize>, bytes: Option<f64>) -> Context {
    let context = Context::current().with_memory(bytes.unwrap_or_else(memory));
    threads.into_iter().fold(context, Context::with_threads)
}

/// Runs `work` in such a [`context`].
pub(crate) fn within<T: Send>(
    threads: Option<usize>,
    bytes: Option<f64>,
    work: impl FnOnce() -> Result<T, Error> + Send,
) -> Result<T, Error> {
    let outcome = context(threads, bytes).run(work);
    // Only the caller's context can have been cancelled, and it is the one to report that.
    context::check();
    outcome?
}

/// The bytes that may be used: the limit of the caller's context, if it has one. Otherwise it is the
/// least of the machine's memory and the limits set by containers, schedulers and `ulimit`.
pub(crate) fn memory() -> f64 {
    if context::memory().is_finite() {
        return context::memory();
    }
    let groups = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    let limits = [
        group_limit("/sys/fs/cgroup".as_ref(), &groups),
        slurm_limit(),
        free_address_space(),
    ];
    let physical = physical_memory().unwrap_or(UNKNOWN_MEMORY);
    limits.into_iter().flatten().fold(physical, f64::min)
}

fn physical_memory() -> Option<f64> {
    let ram = RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram());
    let bytes = System::new_with_specifics(ram).ok()?.total_memory();
    (bytes > 0).then_some(bytes as f64)
}

/// The least limit of the control `groups` of a process, and of all those above them. Beyond
/// `memory.high` a process is not killed, but all but stopped.
///
/// sysinfo reports no limit if the process's own group has none, as under Slurm and systemd.
fn group_limit(root: &Path, groups: &str) -> Option<f64> {
    let least = |line: &str| {
        // A line is `ID:CONTROLLERS:/PATH`, with no controllers in version 2.
        let (controllers, group) = line.split_once(':')?.1.split_once(":/")?;
        let files = match controllers {
            "" => &["memory.max", "memory.high"][..],
            _ if controllers.split(',').any(|name| name == "memory") => &["memory.limit_in_bytes"],
            _ => return None,
        };
        let folders = Path::new(group).ancestors();
        let folders = folders.map(|folder| root.join(controllers).join(folder));
        let paths = folders.flat_map(|folder| files.iter().map(move |file| folder.join(file)));
        paths
            .filter_map(|path| number_after(path, ""))
            .reduce(f64::min)
    };
    groups.lines().filter_map(least).reduce(f64::min)
}

/// What `--mem` or `--mem-per-cpu` granted on this node. Slurm may enforce it by polling alone, and
/// takes 0 to mean all.
fn slurm_limit() -> Option<f64> {
    let number = |name| {
        std::env::var(name)
            .ok()?
            .parse::<f64>()
            .ok()
            .filter(|&value| value > 0.0)
    };
    let per_cpu = || Some(number("SLURM_MEM_PER_CPU")? * number("SLURM_CPUS_ON_NODE")?);
    Some(number("SLURM_MEM_PER_NODE").or_else(per_cpu)? * MEBIBYTE)
}

/// What `ulimit -v` and `ulimit -d` leave, beside the code, stacks and data that are mapped already.
pub(crate) fn free_address_space() -> Option<f64> {
    let free = |(limit, used)| {
        let used = 1024.0 * number_after("/proc/self/status", used)?;
        Some((number_after("/proc/self/limits", limit)? - used).max(1.0))
    };
    let limits = [
        ("Max address space", "VmSize:"),
        ("Max data size", "VmData:"),
    ];
    limits.into_iter().filter_map(free).reduce(f64::min)
}

fn number_after(file: impl AsRef<Path>, label: &str) -> Option<f64> {
    let text = fs::read_to_string(file).ok()?;
    let rest = text.lines().find_map(|line| line.strip_prefix(label))?;
    rest.split_whitespace().next()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_lowest_limit_of_the_group_and_those_above_it_counts() {
        let root = tempfile::tempdir().unwrap();
        for (file, limit) in [
            ("user/memory.high", "9000\n"),
            ("user/job/memory.max", "4000\n"),
            ("user/job/step/memory.high", "max\n"),
            ("memory/slurm/memory.limit_in_bytes", "7000\n"),
            (
                "memory/slurm/task/memory.limit_in_bytes",
                "9223372036854771712\n",
            ),
        ] {
            let path = root.path().join(file);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, limit).unwrap();
        }
        let limit = |groups| group_limit(root.path(), groups);
        assert_eq!(limit("1:cpu:/other\n0::/user/job/step\n"), Some(4000.0));
        assert_eq!(limit("0::/user/job/without-the-controller\n"), Some(4000.0));
        assert_eq!(limit("0::/user\n"), Some(9000.0));
        assert_eq!(limit("4:memory:/slurm/task\n0::/\n"), Some(7000.0));
        assert_eq!(limit("1:cpu:/user\n0::/\n"), None);
    }

    #[test]
    fn the_machine_tells_its_memory() {
        assert!(physical_memory().is_some_and(|bytes| bytes > 1e8));
    }
}
