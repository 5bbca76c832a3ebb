//! Figures at the size at which a journal prints them.

use crate::drawn::Figure;
use crate::folder::{Folder, SMALL, assert_says, copy, ended_with, in_repository};

const COLUMN: &str = "--width 86mm --height 86mm";

fn pearsons() -> Folder {
    let folder = Folder::new();
    copy(&in_repository("data/pearson"), &folder.path("run"));
    folder
}

fn drawn(folder: &Folder, name: &str, flags: &str) -> Figure {
    folder.run(&format!("plot run --figure {name} --format png,svg --dpi 150 {flags}"));
    Figure::open(folder, &format!("run/figures/{name}"))
}

/// The share of the page's height that the axis of F from 0.02 to 0.08 takes, scaled to all of it.
fn share_of_map(figure: &Figure) -> f64 {
    (figure.place("0.02")[1] - figure.place("0.08")[1]) / 0.75 / figure.size[1] as f64
}

#[test]
fn pearsons_map_fits_a_square_of_one_column() {
    let folder = pearsons();
    let whole = drawn(&folder, "phase_diagram", COLUMN);
    assert_eq!(whole.size, [508, 508]);
    assert!(share_of_map(&whole) > 0.5, "{}", share_of_map(&whole));
    assert!(["stripes", "Hopf", "doubtful"].iter().all(|words| whole.places(words).len() == 1));
    let is_on_page = |(_, at): &(String, [f64; 2])| at.iter().all(|at| (0.0..508.0).contains(at));
    assert!(whole.texts.iter().all(is_on_page));

    let bare = drawn(
        &folder,
        "phase_diagram",
        &format!("{COLUMN} --no-caption --no-legend --no-letters --title="),
    );
    assert!(share_of_map(&bare) > 0.82);
    let words = bare.texts.iter().filter(|(text, _)| text.parse::<f64>().is_err());
    assert_eq!(Vec::from_iter(words.map(|(text, _)| text)), ["feed rate F", "kill rate k"]);
    assert!(drawn(&folder, "phase_diagram", "--no-curves").places("Hopf curve").is_empty());
    assert_eq!(
        drawn(&folder, "phase_diagram", "--width 86mm --legend full").places("maze").len(),
        1
    );
}

#[test]
fn limits_crop_the_map_and_its_legend() {
    let folder = pearsons();
    let figure = drawn(&folder, "phase_diagram", "--xlim 0.058:0.068 --ylim 0.03:0.06");
    assert!(figure.places("0.070").is_empty() && figure.places("spirals").is_empty());
    assert_eq!(figure.at("0.062", "0.040"), figure.legend("maze"));
    assert_says(&folder.refusal("plot run --xlim 1:2"), "--xlim is of k");
    assert_says(&folder.refusal("plot run --figure atlass"), "phase_diagram");
}

#[test]
fn the_font_has_the_size_asked_for_and_the_page_keeps_its_own() {
    let folder = pearsons();
    for points in [6.0, 11.0] {
        drawn(&folder, "phase_diagram", &format!("--width 5 --font-size {points}"));
        let svg = folder.text("run/figures/phase_diagram.svg");
        let svg = resvg::usvg::roxmltree::Document::parse(&svg).unwrap();
        let root = svg.root_element();
        let units: f64 =
            root.attribute("viewBox").unwrap().split(' ').nth(2).unwrap().parse().unwrap();
        let label = svg.descendants().find(|node| node.text() == Some("kill rate k")).unwrap();
        let size: f64 = label.attribute("font-size").unwrap().parse().unwrap();
        assert_eq!(root.attribute("width"), Some("5.0000in"));
        assert!((size * 360.0 / units - points).abs() < 0.01);
    }
}

#[test]
fn in_one_column_the_comparison_is_one_panel() {
    let folder = pearsons();
    assert_eq!(drawn(&folder, "pearson_comparison", "--width 86mm").places("kill rate k").len(), 1);
    assert_eq!(drawn(&folder, "pearson_comparison", "").places("(b) feedkill").len(), 1);
}

#[test]
fn panels_are_lettered_and_can_be_titled_by_a_ratio() {
    let folder = Folder::new();
    folder.sweep(
        "run",
        &format!("--feed 0.03,0.04 --kill 0.05,0.06 --du 1.5e-5,2e-5 {SMALL} --time 100"),
    );
    assert_eq!(drawn(&folder, "phase_diagram", "").places("(b) Du = 2e-5").len(), 1);
    let titled = drawn(&folder, "atlas", "--panel-title Du/Dv");
    assert!(titled.place("(a) Du/Dv = 1.5")[0] < titled.place("(b) Du/Dv = 2")[0]);
    assert_says(&folder.refusal("plot run --panel-title F/k"), "changes within a panel");
    assert_says(&folder.refusal("plot run --panel-title Du/Dw"), "\"Dw\" is unknown");
}

#[test]
fn a_refined_atlas_has_its_seams_on_one_even_grid() {
    let folder = Folder::new();
    folder.sweep(
        "run",
        &format!("--feed 0.02:0.06:0.02 --kill 0.04:0.08:0.02 {SMALL} --time 2000 --refine 2"),
    );
    let levels: Vec<_> = folder.rows("run").iter().map(|row| row["refine_level"].clone()).collect();
    assert!(levels.contains(&2.into()) && levels.len() < 81);
    let figure = drawn(&folder, "atlas", "--no-curves");
    let [left, right] = ["0.040", "0.080"].map(|tick| figure.places(tick).last().unwrap()[0]);
    for feed in ["0.020", "0.035", "0.060"] {
        let y = figure.place(feed)[1];
        let is_white = |&x: &usize| figure.pixel([x as f64, y]) == [255; 3];
        let seams: Vec<_> = (left as usize..right as usize).filter(is_white).collect();
        assert_eq!(seams.chunk_by(|a, b| b - a < 3).count(), 8, "at F = {feed}");
    }
}

#[test]
fn a_figure_that_has_no_room_is_named_and_the_others_are_drawn() {
    let folder = Folder::new();
    let names = "u,v,u*v,u^2,v^2,u_std,v_max";
    folder
        .sweep("run", &format!("--feed 0.03,0.04 --kill 0.06 {SMALL} --time 100 --track {names}"));
    let output = folder.command(&format!("plot run {COLUMN}")).output().unwrap();
    assert_says(&ended_with(0, &output), "series is left out: 86 by 86 mm");
    assert_says(&String::from_utf8_lossy(&output.stdout), "atlas.png");
    assert_says(&folder.refusal(&format!("plot run {COLUMN} --figure series")), "for series");
}

#[test]
fn limits_cut_the_tiles_of_an_atlas_and_do_not_shrink_them() {
    let folder = Folder::new();
    folder.save_start("bars.npy", [32, 32], |x, _| [(x / 2 % 2) as f64, 0.0]);
    folder.sweep(
        "run",
        &format!("--feed 0.03,0.04 --kill 0.05:0.07:0.01 {SMALL} --time 0 --start bars.npy"),
    );
    let figure = drawn(&folder, "atlas", "--no-curves --xlim 0.05:0.07 --colormap grey");
    let ([left, right], y) =
        (["0.05", "0.07"].map(|tick| figure.place(tick)[0]), figure.place("0.03")[1]);
    let shades =
        (left as usize + 3..right as usize - 3).map(|x| figure.pixel([x as f64, y])[0] > 128);
    let bars = Vec::from_iter(shades).chunk_by(PartialEq::eq).filter(|bar| bar.len() > 5).count();
    assert_eq!(bars, 32);
}
