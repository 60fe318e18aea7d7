//! The limits that Linux may put on this process's memory. Other systems have none of these files.

use std::fs;
use std::path::Path;

/// The address space that each thread may take for its stack and for an arena of the allocator.
const THREAD_BYTES: u64 = 72 << 20;

/// Returns each limit in bytes, with how much of it is left. `root` is the root of the file system.
pub fn all(root: &Path) -> Vec<(u64, u64)> {
    [control_groups(root), resource_limits(root)].concat()
}

/// Returns the limits of the process's control group and of each that holds it, as containers, systemd and
/// Slurm set them. The cache of files does not count as used, since the system gives it up.
fn control_groups(root: &Path) -> Vec<(u64, u64)> {
    let (groups, mut limits) = (read(&root.join("proc/self/cgroup")), Vec::new());
    for line in groups.lines() {
        let (mount, limit, used, group) = match Vec::from_iter(line.splitn(3, ':'))[..] {
            [_, "", group] => ("sys/fs/cgroup", "memory.max", ["anon ", "shmem "], group),
            [_, "memory", group] => (
                "sys/fs/cgroup/memory",
                "memory.limit_in_bytes",
                ["total_rss ", "total_shmem "],
                group,
            ),
            _ => continue,
        };
        for group in Path::new(group.trim_start_matches('/')).ancestors() {
            let folder = root.join(mount).join(group);
            let counts = read(&folder.join("memory.stat"));
            let used = used.iter().filter_map(|kind| number_after(&counts, kind)).sum();
            limits.extend(
                number_after(&read(&folder.join(limit)), "")
                    .map(|limit| (limit, limit.saturating_sub(used))),
            );
        }
    }
    limits
}

/// Returns the limits of `ulimit -v` and `ulimit -d`, with some room kept for threads.
fn resource_limits(root: &Path) -> Vec<(u64, u64)> {
    let [limits, status] =
        ["limits", "status"].map(|name| read(&root.join("proc/self").join(name)));
    let limit = |(name, used)| {
        let limit = number_after(&limits, name)?;
        let left = limit.saturating_sub(number_after(&status, used)? << 10);
        Some((limit, left - (left / 2).min(THREAD_BYTES * (1 + crate::cores() as u64))))
    };
    [("Max address space", "VmSize:"), ("Max data size", "VmData:")]
        .into_iter()
        .filter_map(limit)
        .collect()
}

fn read(path: &Path) -> String {
    fs::read_to_string(path).unwrap_or_default()
}

/// Returns the number that follows `start` on the first line that begins so. "max" and "unlimited" are none.
fn number_after(text: &str, start: &str) -> Option<u64> {
    text.lines().find_map(|line| line.strip_prefix(start))?.split_whitespace().next()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn limits_in(files: &[(&str, &str)]) -> Vec<(u64, u64)> {
        let root = tempfile::tempdir().unwrap();
        for (path, text) in files {
            fs::create_dir_all(root.path().join(path).parent().unwrap()).unwrap();
            fs::write(root.path().join(path), text).unwrap();
        }
        all(root.path())
    }

    #[test]
    fn a_limit_may_be_on_any_group_above_the_process() {
        let version_2 = [
            ("proc/self/cgroup", "0::/job/step\n"),
            ("sys/fs/cgroup/job/step/memory.max", "max\n"),
            ("sys/fs/cgroup/job/memory.max", "1000\n"),
            ("sys/fs/cgroup/job/memory.stat", "file 600\nanon_thp 7\nanon 200\nshmem 100\n"),
        ];
        assert_eq!(limits_in(&version_2), [(1000, 700)]);
        // A container sees its own group as the root, under the name that the host has for it.
        let version_1 = [
            ("proc/self/cgroup", "5:cpu:/x\n4:memory:/docker/abc\n"),
            ("sys/fs/cgroup/memory/memory.limit_in_bytes", "500\n"),
            ("sys/fs/cgroup/memory/memory.stat", "rss 1\ntotal_rss 100\n"),
        ];
        assert_eq!(limits_in(&version_1), [(500, 400)]);
    }

    #[test]
    fn the_address_space_counts_too() {
        let limits = "Max data size  unlimited  unlimited  bytes\nMax address space  9216  unlimited  bytes\n";
        let files = [
            ("proc/self/limits", limits),
            ("proc/self/status", "VmSize:\t 1 kB\nVmData:\t 1 kB\n"),
        ];
        assert_eq!(limits_in(&files), [(9216, 4096)]);
    }
}
