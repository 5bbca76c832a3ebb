//! Sweeps that are stopped by real signals and real write failures.
#![cfg(unix)]

use std::process::{Command, Stdio};

use crate::damage::harm;
use crate::extension::contents;
use crate::folder::{BINARY, Folder, SMALL, assert_says, backends, copy, ended_with};
use crate::running::Running;

const MANY: &str = "--feed 0.02:0.05:0.002 --kill 0.055,0.06 --replicates 2 --size 128 --length 1.25 \
                    --time 30000 --save-every 10000 --backend cpu --threads 2";

/// Finishes the sweep in `run`, holds it to an unbroken one, and returns its messages.
fn finish(folder: &Folder, flags: &str) -> String {
    assert_eq!(folder.manifest("run")["complete"], false);
    let output = folder.command(&format!("sweep --no-figures --out run {flags}")).output().unwrap();
    folder.sweep("unbroken", flags);
    let messages = ended_with(0, &output);
    folder.assert_same("run", "unbroken");
    assert!(!folder.path("run/unfinished").exists());
    messages
}

#[test]
fn after_several_kills_the_same_command_gives_the_bits_of_an_unbroken_run() {
    let folder = Folder::new();
    for cells in [3, 1, 5] {
        assert!(!Running::start(&folder, MANY).until_finished(cells).end("KILL").status.success());
    }
    assert_says(&folder.run("plot run --format svg"), "phase_diagram.svg");
    assert_says(&folder.text("run/figures/phase_diagram.svg"), "unfinished");
    assert_says(&finish(&folder, MANY), "resuming");
}

#[test]
fn an_interrupted_run_has_its_table_and_its_fields() {
    for signal in ["INT", "TERM"] {
        let folder = Folder::new();
        let output = Running::start(&folder, MANY).until_finished(3).end(signal);
        assert_says(&ended_with(1, &output), "run the same command to resume");
        let (rows, fields) = (folder.rows("run"), folder.fields("run"));
        assert!((3..64).contains(&rows.len()));
        assert!(
            rows.iter().all(|row| fields[row["cell"].as_u64().unwrap() as usize][0].is_finite())
        );
        assert_says(&finish(&folder, MANY), &format!("resuming: {} cells", rows.len()));
    }
}

#[test]
fn one_long_cell_goes_on_from_its_checkpoint_on_either_engine() {
    for backend in backends() {
        let folder = Folder::new();
        let size = if *backend == "cpu" {
            "--time 300000"
        } else {
            "--time 30000 --size 48 --length 0.47"
        };
        let flags = format!("--feed 0.03 --kill 0.057 {size} --backend {backend}");
        let output = Running::start(&folder, &flags).until(|_| true).end("INT");
        ended_with(1, &output);
        finish(&folder, &flags);
        let updates = |dir| folder.manifest(dir)["timings"]["updates"].clone();
        assert_eq!(updates("run"), updates("unbroken"), "no step is taken twice");
    }
}

#[test]
fn a_spectral_cell_in_float64_goes_on_from_the_checkpoint_of_its_second_attempt() {
    let folder = Folder::new();
    let flags = "--model rietkerk --set R=1.05 --size 48 --scheme etdrk4 --precision 64";
    let running = Running::start(&folder, flags).until(|report| report["stage"] == "retry");
    ended_with(1, &running.end("INT"));
    assert!(folder.path("run/unfinished/0.sweep2").exists());
    finish(&folder, flags);
    let [resumed, unbroken] =
        ["run", "unbroken"].map(|dir| folder.exact_array(&format!("{dir}/fields.zarr/P")));
    assert!(resumed == unbroken);
    assert_eq!(
        folder.manifest("run")["timings"]["updates"],
        folder.manifest("unbroken")["timings"]["updates"]
    );
}

#[test]
fn adaptive_cells_go_on_from_any_leg_with_the_bits_of_an_unbroken_run() {
    for backend in backends() {
        let folder = Folder::new();
        let size = if *backend == "cpu" { "256 --tolerance 1e-4" } else { "24" };
        let chaos = "--model ginzburg-landau --set alpha=2 --set beta=-2";
        let flags = format!("{chaos} --size {size} --backend {backend}");
        for stage in ["sweep", "retry"] {
            let running = Running::start(&folder, &flags).until(|report| report["stage"] == stage);
            ended_with(1, &running.end("INT"));
        }
        Running::start(&folder, &flags).until(|_| true).end("KILL");
        finish(&folder, &flags);
        assert_eq!(folder.rows("run")[0]["scheme"], "adaptive");
    }
}

#[test]
fn a_kill_loses_only_the_steps_since_the_last_checkpoint() {
    let (folder, flags) =
        (Folder::new(), "--feed 0.02 --kill 0.055 --time 600000 --backend cpu --threads 1");
    let running = Running::start(&folder, &format!("{flags} --checkpoint-every 1"));
    running.until(|_| folder.path("run/unfinished/0.sweep").exists()).end("KILL");
    finish(&folder, flags);
    let updates = |dir| folder.manifest(dir)["timings"]["updates"].as_f64().unwrap();
    assert!(updates("run") < updates("unbroken"));
}

#[test]
fn a_damaged_checkpoint_or_earlier_frame_starts_its_cell_again() {
    let folder = Folder::new();
    let flags = "--feed 0.02 --kill 0.055 --size 128 --length 1.25 --time 200000 --save-every 100000 \
                 --backend cpu --threads 1";
    ended_with(1, &Running::start(&folder, flags).until(|_| true).end("TERM"));
    folder.sweep("unbroken", flags);
    for (file, how) in
        [("unfinished/0.sweep", "one bit flipped"), ("trajectories.zarr/v/c.0.0.0.0", "missing")]
    {
        let dir = how.replace(' ', "-");
        copy(&folder.path("run"), &folder.path(&dir));
        harm(&folder.path(&dir).join(file), how);
        let output = folder.command(&format!("sweep --no-figures --out {dir} {flags}")).output();
        assert_says(&ended_with(0, &output.unwrap()), "damaged");
        folder.assert_same(&dir, "unbroken");
        assert!(
            folder.array(&format!("{dir}/trajectories.zarr/v")).1.iter().all(|v| v.is_finite())
        );
    }
}

#[test]
fn a_signal_sent_twice_still_saves_even_with_stderr_closed() {
    let folder = Folder::new();
    let Running { mut child, progress } = Running::start(&folder, MANY).until_finished(1);
    drop(progress);
    let line = format!("kill -TERM {0}; kill -INT {0}", child.id());
    Command::new("sh").args(["-c", &line]).status().unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(1));
    assert!(!folder.rows("run").is_empty());
}

#[test]
fn figures_that_a_kill_cut_short_are_drawn_by_the_same_command() {
    let (folder, line) = (
        Folder::new(),
        format!("sweep --feed 0.02,0.03 --kill 0.05,0.06 --time 20 {SMALL} --out run"),
    );
    let mut child =
        folder.command(&line).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    while !folder.path("run/figures").exists() {
        assert!(child.try_wait().unwrap().is_none());
        std::thread::yield_now();
    }
    child.kill().and_then(|()| child.wait()).unwrap();
    assert_says(&folder.run(&line), "atlas");
    assert!(!folder.run(&line).contains("atlas"));
}

#[cfg(target_os = "linux")]
#[test]
fn a_limit_on_memory_is_named() {
    let line = "ulimit -v 1048576; exec \"$0\" sweep --out run --feed 0.03 --kill 0.06 --size 4096 --length 40";
    let folder = Folder::new();
    let output =
        Command::new("sh").args(["-c", line, BINARY]).current_dir(folder.path("")).output();
    assert_says(&ended_with(2, &output.unwrap()), "ulimit -v");
}

#[cfg(target_os = "linux")]
#[test]
fn a_start_that_is_too_large_is_refused_from_its_header() {
    let folder = Folder::new();
    let header =
        format!("{:117}\n", "{'descr': '<f4', 'fortran_order': False, 'shape': (2, 12000, 12000)}");
    folder.write("huge.npy", [b"\x93NUMPY\x01\x00\x76\x00", header.as_bytes()].concat());
    let file = std::fs::File::options().write(true).open(folder.path("huge.npy")).unwrap();
    file.set_len(128 + 8 * 12_000 * 12_000).unwrap();
    for (flags, cause) in [
        ("--start huge.npy --length 120 --dry-run", "ulimit -v"),
        ("--start huge.npy --size 64", "12000x12000"),
    ] {
        let line = format!(
            "ulimit -v 4000000; exec \"$0\" sweep --out run --feed 0.03 --kill 0.06 {flags}"
        );
        let output =
            Command::new("sh").args(["-c", &line, BINARY]).current_dir(folder.path("")).output();
        assert_says(&ended_with(2, &output.unwrap()), cause);
    }
}

#[test]
fn a_sweep_of_hours_says_so_before_it_begins() {
    let (folder, flags) = (Folder::new(), "--feed 0.03 --kill 0.06 --time 1e10 --backend cpu");
    let mut running = Running::start(&folder, flags);
    let mut lines = std::io::BufRead::lines(&mut running.progress).map(Result::unwrap);
    let notice = lines.find(|line| line.starts_with("note") || line.starts_with('{')).unwrap();
    running.end("KILL");
    assert_says(&notice, "this will take about");
    assert_says(&notice, "1.0e10 steps");
}

#[test]
fn a_full_disk_in_a_merge_is_named_and_the_merge_can_be_repeated() {
    let (folder, flags) =
        (Folder::new(), "--feed 0.03,0.04 --kill 0.06 --size 4 --length 0.04 --time 5");
    (0..2).for_each(|shard| {
        drop(folder.sweep(&shard.to_string(), &format!("{flags} --shard {shard}/2")))
    });
    // Only the table is larger than this.
    let line = "trap '' XFSZ; ulimit -f 30; exec \"$0\" merge 0 1 --out run --no-figures";
    let output =
        Command::new("sh").args(["-c", line, BINARY]).current_dir(folder.path("")).output();
    assert_says(&ended_with(1, &output.unwrap()), "cells.parquet: File too large");
    folder.run("merge 0 1 --out run --no-figures");
    folder.sweep("whole", flags);
    folder.assert_same("run", "whole");
}

#[test]
fn every_stage_of_a_refined_sweep_resumes() {
    let folder = Folder::new();
    let flags = "--feed 0.03,0.04 --kill 0.052,0.068 --size 64 --length 0.625 --time 8000 --refine 2 \
                 --lyapunov --verify --backend cpu --threads 2";
    for stage in ["refine", "lyapunov", "verify"] {
        Running::start(&folder, flags).until(|report| report["stage"] == stage).end("KILL");
    }
    finish(&folder, flags);
}

#[test]
fn a_full_disk_keeps_what_was_finished() {
    let (folder, flags) =
        (Folder::new(), format!("--feed 0.02:0.05:0.001 --kill 0.06 --time 100 {SMALL}"));
    // Past this size a write fails as it does on a full disk, here in the middle of a row.
    let line = format!("trap '' XFSZ; ulimit -f 40; exec \"$0\" sweep --out run {flags}");
    let output =
        Command::new("sh").args(["-c", &line, BINARY]).current_dir(folder.path("")).output();
    let messages = ended_with(1, &output.unwrap());
    assert_says(&messages, "cannot write");
    assert_says(&messages, "Finished work is kept");
    assert_says(&finish(&folder, &flags), "resuming");
}

#[test]
fn two_processes_cannot_write_one_directory() {
    let folder = Folder::new();
    let first = Running::start(&folder, MANY).until_finished(1);
    first.send("STOP");
    let message = folder.refusal(&format!("sweep --out run {MANY}"));
    // Unlike a lock by `flock`, one by `fcntl` holds across the nodes of a cluster.
    let file = std::fs::File::options().write(true).open(folder.path("run/.lock")).unwrap();
    let locked =
        rustix::fs::fcntl_lock(&file, rustix::fs::FlockOperation::NonBlockingLockExclusive);
    first.end("KILL");
    assert_says(&message, "another feedkill is writing");
    assert!(locked.is_err());
}

#[test]
fn a_finished_run_is_left_alone_by_the_same_sweep_and_by_another() {
    let (folder, flags) = (Folder::new(), "--feed 0.04 --kill 0.06 --time 20 --start start.npy");
    folder.save_start("start.npy", [8, 8], |_, _| [0.5, 0.25]);
    let (rows, manifest) = (folder.sweep("run", flags), folder.text("run/run.json"));
    assert_eq!(folder.sweep("run", flags), rows);
    assert_says(&folder.refusal(&format!("sweep --out run {flags} --seed 1")), "differs in seed");
    folder.save_start("start.npy", [8, 8], |_, _| [0.5, 0.3]);
    assert_says(&folder.refusal(&format!("sweep --out run {flags}")), "the content of its start");
    assert_eq!((folder.rows("run"), folder.text("run/run.json")), (rows, manifest));
}

#[test]
fn kills_in_the_middle_of_an_extension_lose_nothing() {
    let folder = Folder::new();
    let common = "--kill 0.055,0.06 --size 128 --length 1.25 --backend cpu --threads 2 \
                  --save-every 5000 --track v_max --track-every 2500";
    let before = folder.sweep("run", &format!("{common} --feed 0.03:0.05:0.002 --time 10000"));
    let larger = format!("{common} --feed 0.02:0.05:0.002 --time 30000 --replicates 2");
    for (cells, signal) in [(0, "KILL"), (2, "KILL"), (3, "TERM"), (5, "KILL")] {
        let running = Running::start(&folder, &format!("{larger} --extend"));
        assert!(!running.until_finished(cells).end(signal).status.success());
        let rows = folder.rows("run");
        assert!(before.iter().zip(&rows).all(|(old, new)| old["F"] == new["F"]));
        assert!(rows.len() >= before.len());
    }
    folder.sweep("run", &format!("{larger} --extend"));
    folder.sweep("scratch", &larger);
    assert!(contents(&folder, "run") == contents(&folder, "scratch"));
}

#[test]
fn float64_starts_that_differ_only_beyond_float32_are_different_sweeps() {
    let folder = Folder::new();
    let save = |ripple: f64| {
        let values = (0..64).map(|index| 1.0 + ripple * f64::from(index % 3));
        folder.save("start.npy", &[1, 8, 8], npyz::Order::C, values);
    };
    let line = "sweep --equation u=lap(u)+u-1 --start start.npy --length 8 --time 20 --precision 64 \
                --backend cpu --no-figures --out run";
    save(0.0);
    folder.run(line);
    assert_says(&folder.messages(line), "already holds this sweep");
    save(1e-10);
    assert_says(&folder.refusal(line), "the content of its start");
    folder.refusal(&format!("{line} --extend"));

    // Format 2 stored only the digest of the float32 values, and such a run is still recognised.
    let mut manifest = folder.manifest("run");
    let digest = manifest["start_digests"][0].as_str().unwrap();
    manifest["start_digests"][0] = digest.split_once(':').unwrap().0.to_owned().into();
    std::fs::remove_dir_all(folder.path("run/.feedkill")).unwrap();
    folder.write("run/run.json", manifest.to_string());
    save(0.0);
    folder.run(line);
}
