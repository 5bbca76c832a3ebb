//! No command destroys a file that feedkill did not write, or an edit of one that it did.
#![cfg(unix)]

use std::fs;
use std::path::PathBuf;

use polars::prelude::{Column, ParquetReader, ParquetWriter, SerReader};

use crate::folder::{Dice, Folder, assert_says, copy, files, in_repository};
use crate::running::{BRIEF, stop_brief_sweep};

const TINY: &str = "--feed 0.03,0.04 --kill 0.06,0.062 --size 16 --length 0.16 --backend cpu";
const PULSE: &str = "continue --equation u=lap(u)-a*u+u^3 --set a=1 --format svg --vary";

/// Names that feedkill gives, or that look as if it might.
const NAMES: [&str; 22] = [
    "notes.txt",
    "bunny.stl",
    "final.png",
    "cell_culture_final.png",
    "atlas.svg",
    "phase_diagram.svg",
    "heatmap_u_mean.svg",
    "branch.svg",
    "explorer.html",
    "summary.parquet",
    "series.parquet",
    "curves.parquet",
    "cells.parquet",
    "zarr.json",
    "c.0",
    "c.1.0.0",
    "rows.jsonl",
    "0.sweep",
    "3.sweep",
    ".tmpAb12Cd",
    ".drawing",
    "run.json",
];
const FOLDERS: [&str; 7] =
    ["", "figures", "meshes", "unfinished", "kept", "trajectories.zarr/u", "meshes/8x8.zarr/u"];

/// Adds and edits a few files of the run in `dir`, and returns what each then holds. A change within
/// a file shows only against a record, so it is left out unless the run `has_record`.
fn meddle(
    folder: &Folder,
    dir: &str,
    has_record: bool,
    dice: &mut Dice,
) -> Vec<(PathBuf, Vec<u8>)> {
    let (root, mut changed) = (folder.path(dir), Vec::new());
    let own = files(&root);
    for turn in 0..8 {
        let (place, text) = (dice.pick(&own), format!("the user's text, number {turn}"));
        let file = match turn {
            0..3 => PathBuf::from(dice.pick(&FOLDERS)).join(dice.pick(&NAMES)),
            3..5 => place.with_file_name(dice.pick(&NAMES)),
            _ => place.clone(),
        };
        let mut bytes = fs::read(root.join(&file)).unwrap_or_default();
        let middle = dice.below(bytes.len() + 1);
        match dice.below(if has_record { 3 } else { 2 }) {
            0 => bytes = text.into(),
            1 => bytes.extend(text.bytes()),
            _ => drop(bytes.splice(middle..bytes.len().min(middle + text.len()), text.bytes())),
        }
        folder.write(root.join(&file).to_str().unwrap(), bytes);
        changed.push(file);
    }
    changed.into_iter().map(|file| (file.clone(), fs::read(root.join(file)).unwrap())).collect()
}

/// Runs each of `commands` on a meddled copy of `base`, and a seeded second one after it. `DIR`
/// stands for the copy.
fn assert_nothing_is_lost(folder: &Folder, base: &str, commands: &[String], rounds: usize) {
    let (mut dice, mut successes) = (Dice::new(base.len() as u64), 0);
    let has_record = folder.path(base).join(".feedkill").exists();
    for (trial, first) in commands.iter().cycle().take(rounds * commands.len()).enumerate() {
        let dir = format!("{base}-{trial}");
        copy(&folder.path(base), &folder.path(&dir));
        let theirs = meddle(folder, &dir, has_record, &mut dice);
        for line in [first, dice.pick(commands)].map(|line| line.replace("DIR", &dir)) {
            let output = folder.command(&line).output().unwrap();
            let said = String::from_utf8_lossy(&output.stderr);
            assert!(matches!(output.status.code(), Some(0 | 2)), "{line}: {said}");
            successes += usize::from(output.status.success());
            let read = |file: &PathBuf| fs::read(folder.path(&dir).join(file)).unwrap();
            let left: Vec<_> = files(&folder.path(&dir)).iter().map(read).collect();
            for (file, bytes) in &theirs {
                assert!(left.contains(bytes), "{line} lost {}: {said}", file.display());
            }
        }
    }
    // A refusal loses nothing, and proves nothing either.
    assert!(successes > rounds * commands.len(), "only {successes} commands on {base} ran");
}

/// Every command that writes to the run of the sweep `flags`, which `more` extends.
fn commands_on_a_run(flags: &str, more: &str) -> Vec<String> {
    let sweep = format!("sweep --out DIR --format svg {flags}");
    vec![
        format!("{sweep} --extend {more}"),
        format!("sweep --out DIR --format svg {TINY} --time 20 --overwrite"),
        "plot DIR --format svg --column u_mean".into(),
        "explore DIR".into(),
        "classify DIR".into(),
        sweep,
    ]
}

#[test]
fn no_command_on_a_finished_run_loses_a_byte_of_the_users() {
    let folder = Folder::new();
    let flags = format!("{TINY} --time 40 --replicates 2 --save-every 20 --track u_mean");
    folder.run(&format!("sweep --out run --format svg {flags}"));
    folder.run("explore run");
    let mut commands = commands_on_a_run(&flags, "--verify");
    commands.push(format!("sweep --out DIR --format svg --extend {}", flags.replace("40", "60")));
    for shard in 0..2 {
        folder.sweep(&format!("shard{shard}"), &format!("{flags} --shard {shard}/2"));
    }
    commands.push("merge shard0 shard1 --out DIR --no-figures".into());
    assert_nothing_is_lost(&folder, "run", &commands, 4);
}

#[test]
fn no_command_on_an_unfinished_run_loses_a_byte_of_the_users() {
    let folder = Folder::new();
    for (dir, signal) in [("interrupted", "TERM"), ("killed", "KILL")] {
        stop_brief_sweep(&folder, dir, signal);
        assert_nothing_is_lost(&folder, dir, &commands_on_a_run(BRIEF, ""), 2);
    }
}

#[test]
fn no_command_on_an_earlier_format_or_a_continuation_loses_a_byte_of_the_users() {
    let folder = Folder::new();
    copy(&in_repository("tests/fixtures/format-2-track"), &folder.path("earlier"));
    let commands = commands_on_a_run("earlier/run.json", "--feed 0.03,0.04,0.05");
    assert_nothing_is_lost(&folder, "earlier", &commands, 3);

    folder.run(&format!("{PULSE} a=0.9:1.1 --out branch"));
    let commands =
        ["a=0.9:1.1", "a=0.8:1.1 --overwrite"].map(|it| format!("{PULSE} {it} --out DIR"));
    assert_nothing_is_lost(&folder, "branch", &commands, 4);
}

#[test]
fn a_file_in_the_way_is_moved_and_the_message_says_where() {
    let folder = Folder::new();
    folder.write("run/figures/atlas.svg", "first");
    folder.write("run/explorer.html", "page");
    folder.write("run/meshes/bunny.stl", "bunny");
    let said = folder.messages(&format!("sweep --out run --format svg {TINY} --time 20"));
    assert_says(&said, "run/figures/atlas.svg is not on feedkill's record");
    assert_says(&said, "now run/figures/kept/atlas.svg");
    folder.write("run/figures/atlas.svg", "second");
    assert_says(&folder.messages("plot run --format svg"), "now run/figures/kept/atlas-2.svg");
    assert_eq!(folder.messages("plot run --format svg"), "");
    folder.run(&format!("sweep --out run --no-figures {TINY} --time 10 --overwrite"));
    let left =
        ["figures/kept/atlas.svg", "figures/kept/atlas-2.svg", "explorer.html", "meshes/bunny.stl"];
    assert_eq!(
        left.map(|it| folder.text(&format!("run/{it}"))),
        ["first", "second", "page", "bunny"]
    );
}

#[test]
fn a_table_that_was_saved_again_is_kept_and_costs_no_simulation() {
    let folder = Folder::new();
    let rows = folder.sweep("run", &format!("{TINY} --time 20"));
    let path = folder.path("run/cells.parquet");
    let mut table =
        ParquetReader::new(fs::File::open(&path).unwrap()).finish().unwrap().head(Some(3));
    table.with_column(Column::new("mine".into(), [1.5, 2.5, 3.5])).unwrap();
    ParquetWriter::new(fs::File::create(&path).unwrap()).finish(&mut table).unwrap();

    assert_says(&folder.messages("classify run"), "now run/kept/cells.parquet");
    assert_eq!(folder.rows("run"), rows);
    assert_eq!(folder.table("run/kept/cells.parquet")[2]["mine"], 3.5);
}

#[test]
fn a_run_that_shares_its_files_by_hard_links_changes_alone() {
    let folder = Folder::new();
    folder.run(&format!("sweep --out finished --format svg {TINY} --time 20 --save-every 10"));
    stop_brief_sweep(&folder, "unfinished", "TERM");
    for (dir, flags) in [
        ("finished", format!("{TINY} --time 40 --save-every 10 --extend")),
        ("unfinished", BRIEF.into()),
    ] {
        let (original, linked) = (folder.path(dir), folder.path(&format!("{dir}-linked")));
        let content = || {
            Vec::from_iter(files(&original).iter().map(|it| fs::read(original.join(it)).unwrap()))
        };
        for file in files(&original) {
            fs::create_dir_all(linked.join(&file).parent().unwrap()).unwrap();
            fs::hard_link(original.join(&file), linked.join(&file)).unwrap();
        }
        let before = content();
        folder.run(&format!("sweep --out {dir}-linked --format svg {flags}"));
        assert!(content() == before, "{dir}");
        folder.sweep(&format!("{dir}-fresh"), &flags);
        assert!(folder.fields(&format!("{dir}-linked")) == folder.fields(&format!("{dir}-fresh")));
    }
}

#[test]
fn files_behind_a_linked_folder_and_a_start_in_the_run_outlast_it() {
    let folder = Folder::new();
    folder.write("paper/final.png", "theirs");
    fs::create_dir_all(folder.path("run/meshes")).unwrap();
    std::os::unix::fs::symlink(folder.path("paper"), folder.path("run/figures")).unwrap();
    folder.save_start("run/meshes/start.npy", [16, 16], |_, _| [0.5, 0.25]);
    let sweep = format!("sweep --out run {TINY} --start run/meshes/start.npy --overwrite");
    folder.run(&format!("{sweep} --time 20 --format svg"));
    folder.run(&format!("{sweep} --time 10 --no-figures"));
    assert_eq!(files(&folder.path("paper")), [PathBuf::from("final.png")]);
    assert!(folder.path("run/meshes/start.npy").exists());
}

#[test]
fn a_folder_whose_visible_files_were_removed_takes_another_sweep() {
    let folder = Folder::new();
    folder.sweep("run", &format!("{TINY} --time 20"));
    fs::remove_dir_all(folder.path("run/fields.zarr")).unwrap();
    for file in ["run/run.json", "run/cells.parquet"] {
        fs::remove_file(folder.path(file)).unwrap();
    }
    assert_eq!(folder.sweep("run", &format!("{TINY} --time 10"))[0]["t_end"], 10.0);
}

#[test]
fn the_page_keeps_its_title_and_its_curves_when_the_run_grows() {
    let folder = Folder::new();
    copy(&in_repository("tests/fixtures/format-2-continuation"), &folder.path("spot"));
    let sweep = "sweep --out run --format svg --kill 0.07,0.072 --size 8 --length 0.08 --time 1";
    folder.run(&format!("{sweep} --feed 0.029,0.031"));
    folder.run("explore run --title Breathing --curves spot");
    let before = folder.text("run/explorer.html");
    folder.run(&format!("{sweep} --feed 0.029,0.03,0.031 --extend"));
    let page = folder.text("run/explorer.html");
    assert!(page != before && page.contains("Breathing") && page.contains("spot: Hopf"));
}

#[test]
fn the_name_of_a_column_never_becomes_a_path() {
    let folder = Folder::new();
    folder.write("points.csv", "F,k,mass(g/L),x/../../../up\n0.03,0.06,1,2\n0.04,0.06,3,4\n");
    folder.sweep("run", "--points points.csv --size 8 --length 0.08 --time 1");
    let printed = folder.run("plot run --format svg --column mass(g/L),x/../../../up");
    let drawn = files(&folder.path("run/figures"));
    assert_eq!((printed.lines().count(), drawn.len()), (2, 2));
    assert!(drawn.iter().all(|file| file.iter().count() == 1), "{drawn:?}");
}
