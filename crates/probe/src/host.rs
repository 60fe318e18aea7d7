//! Facts about the host computer: its clock, operating system, CPU and RAM.

use std::env::consts::{ARCH, OS};

use sysinfo::{CpuRefreshKind, MemoryRefreshKind, RefreshKind, System};

/// Returns the current time in UTC, in the form `2026-02-04T11:28:32.062849+00:00`.
pub fn now_utc() -> String {
    jiff::Timestamp::now().strftime("%Y-%m-%dT%H:%M:%S.%6f+00:00").to_string()
}

/// Describes the operating system, as in `Linux (Ubuntu 24.04), kernel 6.8.0, x86_64`.
pub fn os() -> String {
    let name = System::long_os_version().unwrap_or_else(|| OS.into());
    format!("{name}, kernel {}, {ARCH}", System::kernel_version().as_deref().unwrap_or("unknown"))
}

pub fn cpu_name() -> Option<String> {
    let system =
        System::new_with_specifics(RefreshKind::nothing().with_cpu(CpuRefreshKind::nothing()));
    Some(system.cpus().first()?.brand().trim().to_owned()).filter(|name| !name.is_empty())
}

/// Returns the number of CPU cores that this process may use, or 1 if that is unknown.
pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

pub fn variable(name: &str) -> Option<String> {
    std::env::var_os(name).map(|value| value.to_string_lossy().into())
}

/// Returns the host's total RAM and how much of it this process can still get, both in bytes and
/// within the limits of a container or of `ulimit`. Returns `None` where the available RAM is unknown.
pub fn host_memory() -> Option<(u64, u64)> {
    let system = System::new_with_specifics(
        RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram()),
    );
    let (total, available) =
        (system.total_memory(), Some(system.available_memory()).filter(|&bytes| bytes > 0)?);
    let limits = crate::memory_limits::all("/".as_ref()).into_iter();
    Some(
        limits
            .fold((total, available), |least, limit| (least.0.min(limit.0), least.1.min(limit.1))),
    )
}
