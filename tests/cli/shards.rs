//! Splitting a sweep, and joining it again.

use crate::folder::{Folder, SMALL, assert_says, number};

#[test]
fn merged_shards_are_the_unsharded_run() {
    let folder = Folder::new();
    let flags = format!(
        "--feed 0.02:0.05:0.01 --kill 0.055,0.06 --replicates 2 --time 200 --save-every 100 {SMALL}"
    );
    folder.sweep("whole", &flags);
    for index in 0..3 {
        folder.sweep(&format!("s{index}"), &format!("{flags} --shard {index}/3"));
    }
    folder.sweep("again", &format!("{flags} --shard 1/3"));
    folder.sweep("other", &format!("{flags} --shard 2/3 --seed 9"));
    for (shards, message) in [
        ("s0 s2", "missing: shard 1/3"),
        ("s0 s1 s2 again", "again is a duplicate"),
        ("s0 s1 other", "other is foreign: it differs from s0 in seed"),
        ("s0 s1 s2 whole", "whole is foreign"),
    ] {
        assert_says(&folder.refusal(&format!("merge {shards} --out joined")), message);
    }
    assert!(!folder.path("joined").exists());
    folder.run("merge s2 s0 s1 --out joined --no-figures");
    folder.assert_same("joined", "whole");
}

#[test]
fn a_shard_with_no_cells_merges_too() {
    let (folder, flags) = (Folder::new(), format!("--feed 0.04 --kill 0.06 --time 20 {SMALL}"));
    folder.sweep("whole", &flags);
    let counts = [0, 1].map(|index| {
        folder.sweep(&format!("s{index}"), &format!("{flags} --shard {index}/2")).len()
    });
    assert_eq!(counts, [1, 0]);
    folder.run("merge s0 s1 --out joined --no-figures");
    folder.assert_same("joined", "whole");
}

#[test]
fn shards_of_pearsons_plane_take_about_as_many_steps() {
    let folder = Folder::new();
    // With as many shards as values of k, dealing cells out in order would give one shard a column.
    let flags = "--feed 0.005:0.08:0.001 --kill 0.03:0.072:0.006 --size 48 --length 0.47 --time 20000 --dt 1";
    let steps = |index| {
        let rows = folder.sweep(&format!("s{index}"), &format!("{flags} --shard {index}/8"));
        rows.iter().map(|row| number(&row["t_end"])).sum::<f64>()
    };
    let steps: Vec<_> = (0..8).map(steps).collect();
    let mean = steps.iter().sum::<f64>() / 8.0;
    assert!(steps.iter().all(|&steps| steps < 1.25 * mean), "{steps:?}");
}
