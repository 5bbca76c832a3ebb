//! The `pattern` column in sweeps, and the figures that go with it.

use serde_json::{Value, json};

use crate::folder::{Folder, assert_says, backends, copy, ended_with, in_repository, number};

const LINES: &str = "--feed 0.02,0.04 --kill 0.047,0.06,0.062 --size 256x1 --backend cpu";

fn named(row: &Value) -> Value {
    json!([row["pattern"], row["dynamics"]])
}

#[test]
fn nine_in_ten_patterned_lines_of_gray_scott_are_named() {
    let flags = "--feed 0.005:0.08:0.005 --kill 0.03:0.07:0.001 --size 256x1 --backend cpu";
    let mut rows = Folder::new().sweep("run", flags);
    rows.retain(|row| row["regime"] == "unclassified");
    let count = |pattern: &str| rows.iter().filter(|row| row["pattern"] == pattern).count();
    assert!(10 * count("unclassified") < rows.len(), "{} of {}", count("unclassified"), rows.len());
    assert!(["periodic", "localised", "turbulence"].iter().all(|pattern| count(pattern) > 5));
}

#[test]
fn a_line_keeps_its_history_through_a_merge_and_damage_and_shows_it() {
    let folder = Folder::new();
    let rows = folder.sweep("run", LINES);
    assert_eq!(named(&rows[0]), json!(["turbulence", "chaotic"]));
    assert_eq!(named(&rows[4]), json!(["periodic", "steady"]));
    assert_eq!(named(&rows[5]), json!(["localised", "steady"]));
    let history = |dir: &str| {
        let (shape, values) = folder.array(&format!("{dir}/space_time.zarr/u"));
        assert_eq!(shape, [6, 125, 256]);
        Vec::from_iter(values.into_iter().map(f32::to_bits))
    };
    let (stored, steady) = (history("run"), &folder.fields("run")[4]);
    let first_row = stored[4 * 125 * 256..].iter().map(|&bits| f32::from_bits(bits));
    assert!(first_row.zip(steady).all(|(then, now)| (then - now).abs() < 2e-3));

    (0..2).for_each(|shard| {
        drop(folder.sweep(&format!("s{shard}"), &format!("{LINES} --shard {shard}/2")))
    });
    folder.run("merge s0 s1 --out merged --no-figures");
    folder.run("plot merged --format svg");
    assert!(history("merged") == stored);
    assert_says(&folder.text("merged/figures/atlas.svg"), "Space and time in");
    assert_says(&folder.text("merged/figures/phase_diagram.svg"), "periodic");
    std::fs::remove_dir_all(folder.path("merged/space_time.zarr")).unwrap();
    let again = folder.command(&format!("sweep {LINES} --no-figures --out merged")).output();
    assert_says(&ended_with(0, &again.unwrap()), "damaged");
    assert!(history("merged") == stored);
}

#[test]
fn lines_are_refined_counted_and_verified_by_their_patterns() {
    let folder = Folder::new();
    let flags = "--feed 0.04 --kill 0.06,0.062 --size 256x1 --time 40000 --backend cpu";
    let rows = folder.sweep("run", &format!("{flags} --refine 1 --replicates 2 --verify"));
    assert_eq!((rows.len(), &rows[0]["pattern_refined"]), (6, &json!("periodic")));
    assert_eq!(rows[0]["verified"], true);
    let point = &folder.table("run/summary.parquet")[0];
    let found = ["regime", "pattern", "share_periodic", "share_R"].map(|name| &point[name]);
    assert_eq!(json!(found), json!(["unclassified", "periodic", 1.0, 0.0]));
}

#[test]
fn a_front_and_a_spiral_have_their_known_speeds() {
    let folder = Folder::new();
    for backend in backends() {
        let row =
            &folder.sweep(backend, &format!("--model nagumo --size 400x1 --backend {backend}"))[0];
        assert_eq!(named(row), json!(["front", "moving"]));
        assert!((number(&row["wave_speed"]) / (0.2 * 2_f64.sqrt()) - 1.0).abs() < 0.01, "{row}");
    }
    let row = &folder.sweep("spiral", "--model barkley --backend cpu")[0];
    assert_eq!(json!([named(row), row["spiral_tips"]]), json!([["waves", "moving"], 1.0]));
    assert!((number(&row["wave_speed"]) / (10.986 / 3.418) - 1.0).abs() < 0.05, "{row}");
}

#[test]
fn a_species_with_an_offset_makes_the_same_pattern() {
    let flags =
        "--equation u=lap(u)+0.1-(u-s)+(u-s)^2*(v+s) --equation v=40*lap(v)+0.9-(u-s)^2*(v+s)";
    let rows = Folder::new().sweep("run", &format!("{flags} --set s=0,1000 --size 64"));
    assert!(rows.iter().all(|row| named(row) == json!(["spots", "steady"])), "{rows:?}");
}

#[test]
fn a_run_of_an_earlier_release_gets_its_patterns_from_classify() {
    let folder = Folder::new();
    copy(&in_repository("tests/fixtures/format-1"), &folder.path("run"));
    let before = folder.rows("run");
    folder.run("classify run");
    for (old, new) in before.iter().zip(folder.rows("run")) {
        assert!(
            new["pattern"].is_string() && new["outline"].is_null() == old["edge_width"].is_null()
        );
    }
}

#[test]
fn any_text_is_mapped_and_a_sample_fills_its_plane() {
    let folder = Folder::new();
    let flags =
        "--equation u=D*lap(u)+a+b*u-u^3 --set a=-1:1 --set b=log:0.1:10 --set D=2*c --set c=0.25";
    folder.sweep("run", &format!("{flags} --sample 64 --size 4 --time 50"));
    folder.run("plot run --column linear_region,status,pattern --format svg");
    let map = folder.text("run/figures/heatmap_status.svg").replace('\u{a0}', " ");
    for words in ["stopped_early", "nearest", "c = 0.25", "D = 2*c", "saddle-node"] {
        assert_says(&map, words);
    }
    folder.write("points.csv", "F,k,who\n0.02,0.05,<b>&\n0.03,0.06,\n");
    folder.sweep("notes", "--points points.csv --size 8 --time 10");
    folder.run("plot notes --column who --format svg");
    assert_says(&folder.text("notes/figures/heatmap_who.svg"), "&lt;b");
    assert_says(&folder.text("notes/figures/heatmap_who.svg"), "no value");

    folder
        .sweep("rates", "--feed 0.03 --kill 0.06 --du 1e-5,2e-5 --dv 1e-6,1e-5 --size 8 --time 10");
    folder.run("plot rates --format svg");
    assert_says(&folder.text("rates/figures/atlas.svg").replace('\u{a0}', " "), "F = 0.03");
}
