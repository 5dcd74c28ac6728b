//! How much more memory Linux lets this process use.
//!
//! A container or a batch job is a control group (cgroup) with a limit. Groups nest, and every group
//! above the process's own limits it too. Slurm, for one, sets the limit on the job, and runs the
//! process some levels below.

use std::{
    fs,
    path::{Path, PathBuf},
};

/// In bytes, by the files below `root`, which is `/` except in tests. `None` without `/proc`.
pub(super) fn available(root: &Path) -> Option<u64> {
    let system = |key| Some(1024 * number(&root.join("proc/meminfo"), key)?);
    let swap = system("SwapFree:").unwrap_or(0);
    let groups = groups(root).unwrap_or_default();
    let rooms = groups.iter().filter_map(|group| room_in(group, swap));
    rooms
        .chain(system("MemAvailable:").map(|it| it + swap))
        .min()
}

/// The folders of the process's groups and of all above them, in both versions of cgroups.
fn groups(root: &Path) -> Option<Vec<PathBuf>> {
    let memberships = fs::read_to_string(root.join("proc/self/cgroup")).ok()?;
    let mounts = fs::read(root.join("proc/self/mountinfo")).ok()?;
    let has_memory = |list: &str| list.split(',').any(|it| it == "memory");
    // A membership is `number:controllers:path`. Version 2 lists no controllers.
    let path_in = |is_version_2: bool| {
        memberships.lines().find_map(|line| {
            let (controllers, path) = line.split_once(':')?.1.split_once(':')?;
            (if is_version_2 {
                controllers.is_empty()
            } else {
                has_memory(controllers)
            })
            .then_some(path)
        })
    };
    let groups_in = |mount: &str| {
        // A container mounts only a part of the hierarchy, which starts at `top`.
        let [_, _, _, top, folder, .., kind, _, options] = mount.split(' ').collect::<Vec<_>>()[..]
        else {
            return None;
        };
        let path = match kind {
            "cgroup2" => path_in(true),
            "cgroup" if has_memory(options) => path_in(false),
            _ => None,
        };
        let (below, folder) = (
            Path::new(path?).strip_prefix(top).ok()?,
            folder.strip_prefix('/')?,
        );
        let groups = below.ancestors().map(|it| root.join(folder).join(it));
        Some(groups.collect::<Vec<_>>())
    };
    let mounts = String::from_utf8_lossy(&mounts);
    Some(mounts.lines().filter_map(groups_in).flatten().collect())
}

/// What a group's limit leaves, with as much of the system's free `swap` as the group may use.
/// Cached files do not count as used: the kernel drops them to make room.
fn room_in(group: &Path, swap: u64) -> Option<u64> {
    let value = |file| number(&group.join(file), "");
    let used = |key| number(&group.join("memory.stat"), key).unwrap_or(0);
    if let Some(limit) = value("memory.max") {
        let swapped = value("memory.swap.current").unwrap_or(0);
        let allowed = value("memory.swap.max").map_or(swap, |it| it.saturating_sub(swapped));
        let room = limit.saturating_sub(used("anon ") + used("shmem "));
        return Some(room.saturating_add(swap.min(allowed)));
    }
    // Version 1 has a second limit, on memory and swap together.
    let held = used("total_rss ") + used("total_shmem ");
    let room = value("memory.limit_in_bytes")?.saturating_sub(held);
    let together = value("memory.memsw.limit_in_bytes").unwrap_or(u64::MAX);
    Some((room.saturating_add(swap)).min(together.saturating_sub(held + used("total_swap "))))
}

/// The number after `key`, on the first line of `file` that starts with it. `None` for `max`.
fn number(file: &Path, key: &str) -> Option<u64> {
    let text = fs::read_to_string(file).ok()?;
    let rest = text.lines().find_map(|line| line.strip_prefix(key))?;
    rest.split_whitespace().next()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What is available on a system with 1,024,000 bytes free, a tenth as much swap, and `files`.
    fn available_with(membership: &str, mount: &str, files: &[(&str, &str)]) -> Option<u64> {
        let root = tempfile::tempdir().unwrap();
        let system = [
            ("proc/meminfo", "MemAvailable:  1000 kB\nSwapFree: 100 kB\n"),
            ("proc/self/cgroup", membership),
            ("proc/self/mountinfo", mount),
        ];
        for (name, text) in system.iter().chain(files) {
            let path = root.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        available(root.path())
    }

    #[test]
    fn the_tightest_group_above_the_process_counts() {
        let mount = "30 20 0:26 / /cg rw shared:4 - cgroup2 cgroup2 rw";
        let with = |files| available_with("0::/slurm/job/task\n", mount, files);
        let job = [
            ("cg/slurm/job/task/memory.max", "max\n"),
            ("cg/slurm/memory.max", "900000\n"),
            ("cg/slurm/other/memory.max", "1\n"),
            ("cg/slurm/job/memory.max", "5000\n"),
            ("cg/slurm/job/memory.stat", "anon 1000\nfile 3000\n"),
            ("cg/slurm/job/memory.swap.max", "0\n"),
        ];
        assert_eq!(with(&job), Some(4000));
        assert_eq!(with(&job[..5]), Some(4000 + 102_400));
        assert_eq!(with(&job[..1]), Some(1_126_400));
    }

    #[test]
    fn version_1_counts_also_where_a_container_mounts_a_part_of_it() {
        let mount = "39 36 0:35 / /cpu rw - cgroup cgroup rw,cpu\n\
                     40 36 0:36 /docker/a /mem rw - cgroup cgroup rw,memory";
        let files = [
            ("mem/memory.limit_in_bytes", "9223372036854771712\n"),
            ("mem/job/memory.limit_in_bytes", "5000\n"),
            ("mem/job/memory.memsw.limit_in_bytes", "5500\n"),
            ("mem/job/memory.stat", "rss 1\ntotal_rss 1000\n"),
        ];
        let membership = "5:cpu:/\n4:memory:/docker/a/job\n0::/\n";
        assert_eq!(available_with(membership, mount, &files), Some(4500));
    }
}
