//! Stopping a sweep with a real signal.
#![cfg(unix)]

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Output, Stdio};

use serde_json::Value;

use crate::folder::Folder;

/// A sweep into `run` that is under way.
pub struct Running {
    pub child: Child,
    pub progress: BufReader<std::process::ChildStderr>,
}

impl Running {
    pub fn start(folder: &Folder, flags: &str) -> Self {
        Self::of(folder.command(&format!("sweep --no-figures --progress json --out run {flags}")))
    }

    pub fn of(mut command: Command) -> Self {
        let mut child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        Self { progress: BufReader::new(child.stderr.take().unwrap()), child }
    }

    /// Returns at the first report of progress that `wanted` accepts.
    pub fn until(mut self, wanted: impl Fn(&Value) -> bool) -> Self {
        let mut reports =
            (&mut self.progress).lines().flat_map(|line| serde_json::from_str(&line.unwrap()));
        assert!(reports.any(|report| wanted(&report)), "the sweep ended first");
        self
    }

    pub fn until_finished(self, cells: u64) -> Self {
        self.until(|report| report["finished"].as_u64() >= Some(cells))
    }

    pub fn send(&self, signal: &str) {
        let line = format!("kill -{signal} {}", self.child.id());
        assert!(Command::new("sh").args(["-c", &line]).status().unwrap().success());
    }

    pub fn end(mut self, signal: &str) -> Output {
        self.send(signal);
        self.child.stderr = Some(self.progress.into_inner());
        self.child.wait_with_output().unwrap()
    }
}

/// A short sweep that has every kind of file. Its four cells take about a tenth of a second each.
pub const BRIEF: &str = "--feed 0.03,0.04 --kill 0.06 --replicates 2 --size 32 --length 0.3125 \
                         --dt 0.01 --time 3000 --save-every 1000 --track u_mean --track-every 500 \
                         --backend cpu --threads 1";

/// Leaves in `dir` the sweep [`BRIEF`] as this `signal` leaves it, with at least two cells done.
pub fn stop_brief_sweep(folder: &Folder, dir: &str, signal: &str) {
    // On a busy machine the sweep may end before the signal arrives.
    for _ in 0..20 {
        Running::start(folder, BRIEF).until_finished(2).end(signal);
        if folder.manifest("run")["complete"] == false {
            return std::fs::rename(folder.path("run"), folder.path(dir)).unwrap();
        }
        std::fs::remove_dir_all(folder.path("run")).unwrap();
    }
    panic!("the sweep always ended before the signal");
}
