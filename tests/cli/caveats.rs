//! Labels that the numerics made say so, and the cure that they name works.

use npyz::Order;
use serde_json::Value;

use crate::folder::{Folder, assert_says, number};

/// The flags at the end of a row's reason.
fn cure(row: &Value) -> &str {
    row["reason"].as_str().unwrap().rsplit_once("; use ").unwrap().1
}

#[test]
fn spots_pinned_to_a_coarse_mesh_get_the_size_that_frees_them() {
    let (folder, point) = (Folder::new(), "--feed 0.035 --kill 0.065 --time 50000");
    let row = &folder.sweep("coarse", &format!("{point} --size 128 --length 2.5"))[0];
    assert_eq!([&row["regime"], &row["caveat"]], ["unclassified", "coarse_mesh"]);
    assert_eq!(cure(row), "--size 256 --length 2.5");
    let row = &folder.sweep("cured", &format!("{point} {}", cure(row)))[0];
    assert_eq!([&row["regime"], &row["caveat"]], [&"lambda".into(), &Value::Null]);
}

#[test]
fn thin_edges_that_the_mesh_resolves_keep_their_label() {
    let flags = "--feed 0.0425 --kill 0.066 --dv 5e-6 --size 128 --length 1.25 --time 50000";
    let row = &Folder::new().sweep("run", flags)[0];
    assert!(number(&row["edge_points"]) < 2.05, "{row}");
    assert_eq!(row["regime"], "lambda", "{row}");
}

#[test]
fn one_ring_in_a_small_domain_is_no_spiral() {
    let flags = "--feed 0.01625 --kill 0.0475 --size 96 --length 0.9375 --time 20000";
    let row = &Folder::new().sweep("run", flags)[0];
    assert_eq!([&row["regime"], &row["caveat"]], ["unclassified", "small_domain"], "{row}");
    assert_ne!(row["runner_up"], "xi");
}

#[test]
fn the_summary_counts_what_a_small_domain_has_killed_or_cramped() {
    let folder = Folder::new();
    // In Pearson's domain: alpha, beta, eta, and a start that dies where it stands.
    folder.write("points.csv", "F,k\n0.015,0.049\n0.015,0.04\n0.035,0.063\n0.03,0.07\n");
    let report = folder.run(
        "sweep --points points.csv --size 48 --length 0.46875 --time 50000 --no-figures --out run",
    );
    assert_says(&report, "caveat died_out: 2 cells");
    assert_says(&report, "caveat small_domain: 1 cell");
    let rows = folder.rows("run");
    assert!(rows[..3].iter().all(|row| number(&row["confidence"]) < 0.9), "{rows:#?}");
    assert_eq!([&rows[3]["regime"], &rows[3]["confidence"]], [&Value::from("R"), &1.0.into()]);
}

#[test]
fn frames_of_v_are_noticed_and_read_in_any_order_of_axes() {
    let folder = Folder::new();
    let point = "--feed 0.035 --kill 0.065";
    folder.sweep("grown", &format!("{point} --size 128x112 --length 1.25 --time 60000"));
    folder.sweep("run", "--start grown:0 --time 2000 --save-every 100");
    let (_, v) = folder.array("run/trajectories.zarr/v");
    folder.save("v.npy", &[21, 112, 128], Order::C, v.iter().copied());
    let time_last = (0..v.len()).map(|index| v[index % 21 * 112 * 128 + index / 21]);
    folder.save("yxt.npy", &[112, 128, 21], Order::C, time_last);

    let unsaid = folder.json("classify v.npy --frame-dt 100");
    assert_eq!(unsaid["regime"], "unclassified");
    assert_says(unsaid["reason"].as_str().unwrap(), "looks like v");
    let said = folder.json("classify v.npy --frame-dt 100 --species v");
    assert_eq!(said["regime"], "lambda", "{said}");
    assert_eq!(folder.json("classify yxt.npy --frame-dt 100 --species v --axes yxt"), said);
    assert_says(&folder.refusal("classify v.npy --frame-dt 100 --axes tx"), "does not fit");
}

#[test]
fn a_field_that_a_coarse_mesh_has_kept_uniform_is_doubted() {
    // The first is Turing-unstable, and the second has spots on Pearson's mesh.
    for flags in [
        "--model schnakenberg --size 16 --length 500",
        "--feed 0.02 --kill 0.058 --size 32 --length 2.5 --time 5000",
    ] {
        let row = &Folder::new().sweep("run", flags)[0];
        assert_eq!([&row["pattern"], &row["caveat"]], ["uniform", "coarse_mesh"], "{row}");
        assert!(number(&row["confidence"]) <= 0.5, "{row}");
    }
    let stable = "--model schnakenberg --set Dv=2 --size 16 --length 500";
    assert_eq!(Folder::new().sweep("run", stable)[0]["confidence"], 1.0);
}
