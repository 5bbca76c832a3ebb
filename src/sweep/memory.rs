//! How much memory this process may have.

use indicatif::HumanBytes;
use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

use crate::error::{Result, bad_input};

/// Refuses `what` if it needs more `bytes` than the machine or a limit on this process can give.
pub(crate) fn check_memory(bytes: f64, what: &str, advice: &str) -> Result<()> {
    let (mut system, pid) = (System::new(), sysinfo::Pid::from_u32(std::process::id()));
    system.refresh_memory();
    let memory = ProcessRefreshKind::nothing().with_memory();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, memory);
    let process = system.process(pid);
    let group =
        process.and_then(|process| process.cgroup_limits()).map(|limits| limits.total_memory);
    let mapped = process.map_or(0, |process| process.virtual_memory());
    let limits = [
        (Some(system.available_memory()).filter(|&free| free > 0), "is available"),
        (group, "is the limit of this job's control group (Slurm's --mem)"),
        (address_space().map(|limit| limit.saturating_sub(mapped)), "is left under `ulimit -v`"),
    ];
    match limits
        .into_iter()
        .filter_map(|(limit, name)| Some((limit?, name)))
        .min_by_key(|limit| limit.0)
    {
        Some((limit, name)) if bytes > limit as f64 => {
            let (needed, limit) = (HumanBytes(bytes as u64), HumanBytes(limit));
            Err(bad_input!("{what} needs about {needed} of memory, and {limit} {name}; {advice}"))
        }
        _ => Ok(()),
    }
}

/// The bytes that `ulimit -v` allows, on Linux, if it is set.
fn address_space() -> Option<u64> {
    let limits = std::fs::read_to_string("/proc/self/limits").ok()?;
    let line = limits.lines().find_map(|line| line.strip_prefix("Max address space"))?;
    line.split_whitespace().next()?.parse().ok()
}
