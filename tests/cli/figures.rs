//! What is drawn where.

use std::collections::HashSet;
use std::fs::File;

use crate::drawn::{Colour, Figure};
use crate::folder::{Folder, SMALL, assert_says, ended_with, number};

/// At this resolution a point is 1.4 pixels.
const DRAWN: &str = "--format png,svg --dpi 100";
/// The blue state holds at (0.031, 0.041), (0.091, 0.041) and (0.091, 0.058), but not at (0.031, 0.058).
const CORNERS: &str =
    "--feed 0.031,0.091 --kill 0.041,0.058 --start blue-noise --size 4 --length 0.04 --time 5000";

#[test]
fn the_phase_diagram_and_the_atlas_have_each_cell_at_its_place() {
    let folder = Folder::new();
    folder.run(&format!("sweep {CORNERS} --out run {DRAWN}"));
    let [phase, atlas] = ["phase_diagram", "atlas"]
        .map(|name| Figure::open(&folder, &format!("run/figures/{name}")));
    assert_ne!(phase.legend("uniform red"), phase.legend("uniform blue"));
    let rows = folder.rows("run");
    assert_eq!(rows.iter().filter(|row| row["regime"] == "R").count(), 1);
    for row in rows {
        let (kill, feed, is_red) =
            (row["k"].to_string(), row["F"].to_string(), row["regime"] == "R");
        assert_eq!(
            phase.at(&kill, &feed),
            phase.legend(if is_red { "uniform red" } else { "uniform blue" })
        );
        let [red, _, blue] = atlas.at(&kill, &feed);
        assert_eq!(red > blue, is_red);
    }
    assert!(
        phase.place("0.041")[0] < phase.place("0.058")[0]
            && phase.place("0.091")[1] < phase.place("0.031")[1]
    );
    assert_eq!(phase.places("Bogdanov-Takens point").len(), 1);

    folder.run(&format!("plot run -x F -y k --out turned {DRAWN}"));
    let turned = Figure::open(&folder, "turned/phase_diagram");
    assert_eq!(turned.at("0.031", "0.058"), turned.legend("uniform red"));
    assert_eq!(turned.at("0.091", "0.041"), turned.legend("uniform blue"));
}

#[test]
fn a_heat_map_spans_its_colour_map_and_an_unknown_column_lists_the_known() {
    let folder = Folder::new();
    let rows = folder.sweep("run", CORNERS);
    folder.run(&format!("plot run --column u_mean --colormap grey {DRAWN}"));
    let figure = Figure::open(&folder, "run/figures/heatmap_u_mean");
    let low = rows.iter().map(|row| number(&row["u_mean"])).fold(1.0, f64::min);
    for row in &rows {
        let grey = figure.at(&row["k"].to_string(), &row["F"].to_string())[0];
        assert!(
            (f64::from(grey) - 255.0 * (number(&row["u_mean"]) - low) / (1.0 - low)).abs() < 2.0
        );
    }
    folder.run(&format!("plot run --column u_mean --colormap grey --range -0.8:0.8 {DRAWN}"));
    let figure = Figure::open(&folder, "run/figures/heatmap_u_mean");
    for row in &rows {
        let grey = figure.at(&row["k"].to_string(), &row["F"].to_string())[0];
        let share = ((number(&row["u_mean"]) + 0.8) / 1.6).min(1.0);
        assert!((f64::from(grey) - 255.0 * share).abs() < 2.0);
    }
    assert_says(&folder.refusal("plot run --column u_mean --range 1:0"), "the lower first");
    let message = folder.refusal("plot run --column wavelenght");
    assert_says(&message, "did you mean \"wavelength\"");
    assert_says(&message, "activity");
}

#[test]
fn one_outlier_is_marked_and_does_not_take_the_colour_bar() {
    let folder = Folder::new();
    let feeds = "0.011,0.012,0.013,0.014,0.015,0.016,0.017,0.018,0.9";
    folder.sweep("run", &format!("--feed {feeds} --kill 0.07 --size 4 --length 1 --time 0"));
    folder.run(&format!("plot run --column F {DRAWN}"));
    let figure = Figure::open(&folder, "run/figures/heatmap_F");
    figure.place("1 above the colour bar");
    figure.place("0.014");
}

#[test]
fn starts_of_one_file_name_are_told_apart() {
    let folder = Folder::new();
    for name in ["a", "b"] {
        std::fs::create_dir(folder.path(name)).unwrap();
        folder.save_start(&format!("{name}/field.npy"), [4, 4], |_, _| [1.0, 0.0]);
    }
    let starts = "--start a/field.npy,b/field.npy";
    folder.run(&format!("sweep --feed 0.03 --kill 0.06 --time 1 {starts} --out run {DRAWN}"));
    let figure = Figure::open(&folder, "run/figures/phase_diagram");
    assert_ne!(figure.place("(a) start = a/field.npy"), figure.place("(b) start = b/field.npy"));
}

#[test]
fn a_third_axis_gets_panels_and_too_many_are_refused() {
    let folder = Folder::new();
    folder.run(&format!("sweep {CORNERS} --dt 1,0.5 --out run {DRAWN}"));
    let figure = Figure::open(&folder, "run/figures/phase_diagram");
    assert!(figure.place("(a) dt = 0.5")[0] < figure.place("(b) dt = 1")[0]);
    folder.sweep("many", &format!("{CORNERS} --dv 1e-6:4e-6:5e-8"));
    assert_says(&folder.refusal("plot many"), "61 panels");
    assert_says(&folder.run("plot many --where Dv=2e-6 --format svg"), "phase_diagram.svg");
}

#[test]
fn a_row_a_list_and_one_cell_in_which_everything_dies() {
    let folder = Folder::new();
    folder.write("points.csv", "F,k\n0.02,0.08\n0.05,0.1\n0.03,0.12\n");
    for (dir, flags, [across, up]) in [
        ("row", "--feed 0.035 --kill 0.08,0.09", ["0.09", "0.035"]),
        ("list", "--points points.csv", ["0.100", "0.050"]),
        ("one", "--feed 0.035 --kill 0.08", ["0.08", "0.035"]),
    ] {
        folder.run(&format!("sweep {flags} {SMALL} --out {dir} {DRAWN}"));
        let figure = Figure::open(&folder, &format!("{dir}/figures/phase_diagram"));
        let place = [figure.place(across)[0], figure.place(up)[1]];
        assert_eq!(figure.around(place, 5), figure.legend("uniform red"), "{dir}");
        assert!(!folder.text(&format!("{dir}/figures/phase_diagram.svg")).contains("NaN"));
    }
}

#[test]
fn an_ensemble_has_its_shares_and_its_entropy_drawn() {
    let folder = Folder::new();
    folder.save_start("red.npy", [4, 4], |_, _| [1.0, 0.0]);
    let flags = CORNERS.replace("blue-noise", "blue-noise,red.npy");
    folder.run(&format!("sweep {flags} --out run --colormap grey {DRAWN}"));
    let entropy = Figure::open(&folder, "run/figures/entropy");
    assert_eq!([entropy.at("0.041", "0.091"), entropy.at("0.058", "0.031")], [[255; 3], [0; 3]]);
    // The first panel is that of R.
    let shares = Figure::open(&folder, "run/figures/probability");
    assert_eq!([shares.at("0.041", "0.091"), shares.at("0.058", "0.031")], [[128; 3], [255; 3]]);
}

#[test]
fn a_title_stays_text_and_the_size_is_as_asked() {
    let (folder, title) = (Folder::new(), "Müller & Søn: u < v </text> α");
    folder.sweep("run", CORNERS);
    let line = "plot run --format png,svg,pdf --width 127mm --height 4 --dpi 80 --title";
    ended_with(0, &folder.command(line).arg(title).output().unwrap());
    let figure = Figure::open(&folder, "run/figures/phase_diagram");
    assert_eq!((figure.places(title).len(), figure.size), (1, [400, 320]));
    let pdf = std::fs::read(folder.path("run/figures/phase_diagram.pdf")).unwrap();
    let pdf = String::from_utf8_lossy(&pdf);
    assert!(
        pdf.starts_with("%PDF")
            && pdf.contains("/MediaBox [0 0 360 288]")
            && pdf.contains("/FontFile2")
    );
}

#[test]
fn a_run_is_not_mirrored_or_transposed_in_its_picture_or_its_movie() {
    let folder = Folder::new();
    folder.save_start("start.npy", [64, 32], |x, y| {
        if x < 24 && y > 16 { [0.2, 0.3] } else { [1.0, 0.0] }
    });
    folder.run(&format!(
        "run --feed 0.04 --kill 0.05 --start start.npy --length 6.4 --time 4 --out run {DRAWN}"
    ));
    let is_blue = |[red, _, blue]: Colour| blue > red;
    let picture = Figure::open(&folder, "run/figures/final");
    let corners = [("1", "2.5"), ("5", "2.5"), ("1", "0.5"), ("5", "0.5")];
    assert_eq!(corners.map(|(x, y)| is_blue(picture.at(x, y))), [true, false, false, false]);

    let mut options = gif::DecodeOptions::new();
    options.set_color_output(gif::ColorOutput::RGBA);
    let movie =
        options.read_info(File::open(folder.path("run/figures/movie.gif")).unwrap()).unwrap();
    let frames: Vec<_> = movie.into_iter().map(Result::unwrap).collect();
    let (width, height) = (usize::from(frames[4].width), usize::from(frames[4].height));
    assert_eq!((frames.len(), width), (5, 2 * height));
    let pixel = |(x, y): (usize, usize)| {
        frames[4].buffer[4 * (y * height / 4 * width + x * width / 4)..][..3].try_into().unwrap()
    };
    assert_eq!([(1, 1), (3, 1), (1, 3)].map(|place| is_blue(pixel(place))), [true, false, false]);
}

#[test]
fn relief_is_lit_from_the_upper_left_and_every_colour_map_differs() {
    let folder = Folder::new();
    folder.save_start("hill.npy", [60, 60], |x, y| {
        [0.5, 0.4 * (-((x as f64 - 29.5).hypot(y as f64 - 29.5) / 15.0).powi(2)).exp()]
    });
    folder.sweep("run", "--feed 0.04 --kill 0.06 --start hill.npy --length 6 --time 0");
    let flanks = |flags: &str| {
        folder.run(&format!("plot run --cell 0 {flags} {DRAWN}"));
        let figure = Figure::open(&folder, "run/figures/cell_0_final");
        // Both axes have these ticks, and those of y come first.
        let place = |x, y| [figure.places(x)[1][0], figure.place(y)[1]];
        [place("2", "4"), place("4", "2")].map(|place| figure.pixel(place))
    };
    let [lit, shaded] = flanks("--colormap grey --style relief");
    assert!(lit[0].saturating_sub(shaded[0]) > 50, "{lit:?} {shaded:?}");
    let flat = ["viridis", "magma", "fire", "ocean", "purple", "grey"]
        .map(|map| flanks(&format!("--colormap {map}")));
    assert!(flat.iter().all(|[one, other]| one == other));
    assert_eq!(HashSet::from(flat).len(), 6);
}

#[test]
fn the_other_figures_name_what_they_show() {
    let folder = Folder::new();
    folder.run(&format!("run --feed 0.055 --kill 0.0618 --size 256x1 --start blue-noise --time 4000 --out line {DRAWN}"));
    let spectrum = Figure::open(&folder, "line/figures/spectrum");
    let predicted = format!("predicted, q = {:.1}", number(&folder.rows("line")[0]["q_max"]));
    assert_eq!(spectrum.places(&predicted).len(), 1);
    folder.run(&format!("stability --feed 0.055 --kill 0.0618 --out theory {DRAWN}"));
    folder.run(&format!(
        "sweep --feed 0.04 --kill 0.05,0.07 --path --time 2000 {SMALL} --out path {DRAWN}"
    ));
    for (name, text) in [
        ("line/figures/space_time", "time"),
        ("line/figures/time_series", "mean v"),
        ("theory/dispersion", "blue state"),
        ("theory/linear_regions", "Turing-Hopf point"),
        ("path/figures/hysteresis", "back (small discs)"),
    ] {
        assert_eq!(Figure::open(&folder, name).places(text).len(), 1, "{name}");
    }
}

#[test]
fn the_spatial_map_has_f_up_and_k_across() {
    let folder = Folder::new();
    folder.run(&format!("run --spatial-map --feed 0.01:0.09 --kill 0.04:0.08 --size 160 --time 3000 --out run {DRAWN}"));
    let u = &folder.fields("run")[0];
    // At k = 0.05 the blue state is stable for F = 0.08, and does not exist for F = 0.012.
    assert!(u[140 * 160 + 40] < 0.4 && u[4 * 160 + 150] > 0.95 && u[140 * 160 + 150] > 0.95);
    let figure = Figure::open(&folder, "run/figures/spatial_map");
    let [red, _, blue] = figure.at("0.050", "0.08");
    assert!(blue > red && figure.place("feed rate F")[0] < figure.place("kill rate k")[0]);
}

#[test]
fn a_character_that_no_font_has_is_named_and_not_drawn_as_another() {
    let folder = Folder::new();
    folder.sweep("run", "--feed 0.03,0.04 --kill 0.06 --size 8 --length 0.08 --time 1");
    let plot = "plot run --figure phase_diagram --format pdf --title";
    // The first is built in, and the second is a code point that Unicode will never assign.
    assert_eq!(folder.messages(&format!("{plot} Фаза")), "");
    assert_says(&folder.messages(&format!("{plot} a\u{fdd0}")), "has the characters \u{fdd0}");
}
