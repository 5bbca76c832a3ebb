//! How much memory this process may have.

use indicatif::HumanBytes;
use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

use crate::error::{Result, bad_input};

/// Refuses `what` if it needs more `bytes` than the machine or a limit on this process can give.
pub(crate) fn check_memory(bytes: f64, what: &str, advice: &str) -> Result<()> {
    /// So little is not worth the milliseconds that it takes to find the limits.
    const NEGLIGIBLE: f64 = 1e7;
    (bytes > NEGLIGIBLE)
        .then(Allowance::find)
        .flatten()
        .map_or(Ok(()), |allowance| allowance.check(bytes, what, || advice.into()))
}

/// The tightest limit on memory, and the words that say whose it is.
pub(crate) struct Allowance(u64, &'static str);

impl Allowance {
    pub fn holds(&self, bytes: f64) -> bool {
        bytes <= self.0 as f64
    }

    pub fn check(&self, bytes: f64, what: &str, advice: impl FnOnce() -> String) -> Result<()> {
        if self.holds(bytes) {
            return Ok(());
        }
        let (needed, limit, name) = (HumanBytes(bytes as u64), HumanBytes(self.0), self.1);
        Err(bad_input!("{what} needs about {needed} of memory, and {limit} {name}; {}", advice()))
    }

    pub fn find() -> Option<Self> {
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
            (
                address_space().map(|limit| limit.saturating_sub(mapped)),
                "is left under `ulimit -v`",
            ),
        ];
        let known = limits.into_iter().filter_map(|(limit, name)| Some(Self(limit?, name)));
        known.min_by_key(|allowance| allowance.0)
    }
}

/// The bytes that `ulimit -v` allows, on Linux, if it is set.
fn address_space() -> Option<u64> {
    let limits = std::fs::read_to_string("/proc/self/limits").ok()?;
    let line = limits.lines().find_map(|line| line.strip_prefix("Max address space"))?;
    line.split_whitespace().next()?.parse().ok()
}
