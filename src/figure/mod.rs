//! Figures. Each is drawn once with plotters, in points, and saved as PNG, SVG or PDF.

mod atlas;
mod axis;
mod curves;
mod heat;
mod hysteresis;
mod key;
mod layout;
mod letters;
mod map;
mod page;
mod palette;
mod phase;
mod plot;
mod raster;
mod sheet;
mod single;
mod svg;
mod theory;

use std::io::Write;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use crate::error::{Result, WithPath, bad_input};
use crate::pearson;
use crate::store::{FIELDS, FIGURES, Row, Run, Status, TRAJECTORIES, write_whole};
use axis::{Axis, number};
use layout::Layout;
use page::Page;
pub(crate) use palette::{ColourMap, U_RANGE, hex, regime_colour};
pub(crate) use raster::{Look, WHOLE, png, resample};
use single::Single;
pub(crate) use theory::draw_theory;

/// The most pixels in one figure.
const MAX_PIXELS: f64 = 2e8;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Format {
    Png,
    Svg,
    Pdf,
}

/// How figures look. Lengths are in inches, and each figure has its own where none is given.
pub(crate) struct Style {
    pub formats: Vec<Format>,
    pub width: Option<f64>,
    pub height: Option<f64>,
    pub dpi: f64,
    pub title: Option<String>,
    pub look: Look,
    pub heat: ColourMap,
}

impl Default for Style {
    fn default() -> Self {
        let (formats, heat) = (vec![Format::Png], ColourMap::Viridis);
        Self {
            formats,
            width: None,
            height: None,
            dpi: 300.0,
            title: None,
            look: Look::default(),
            heat,
        }
    }
}

impl Style {
    /// Refuses a page that would have too many pixels.
    pub fn check(&self, width: f64, height: f64) -> Result<()> {
        if width * height * self.dpi.powi(2) <= MAX_PIXELS {
            return Ok(());
        }
        Err(bad_input!(
            "{width:.1} by {height:.1} inches at {} dpi are over the limit of {MAX_PIXELS:e} pixels; lower --dpi or --width",
            self.dpi
        ))
    }
}

/// What of a run is drawn, as `feedkill plot` asks for it.
#[derive(Default)]
pub(crate) struct View {
    pub x: Option<String>,
    pub y: Option<String>,
    pub only: Vec<String>,
    pub columns: Vec<String>,
    /// The ends of a heat map's colour bar.
    pub range: Option<[f64; 2]>,
    pub cell: Option<usize>,
    pub dir: Option<PathBuf>,
}

/// The figures of one run. Each kind has its methods in a file of its own.
struct Drawing<'a> {
    run: &'a Run,
    rows: &'a [Row],
    style: &'a Style,
    view: &'a View,
    dir: &'a Path,
    /// Whether the run has all the points of Pearson's Figure 3.
    is_pearsons: bool,
}

/// Draws some figures, and returns their files.
type Job<'a> = Box<dyn Fn() -> Result<Vec<PathBuf>> + Send + Sync + 'a>;

/// Draws every figure that suits the run and the view, and returns the files.
pub(crate) fn draw_run(run: &Run, style: &Style, view: &View) -> Result<Vec<PathBuf>> {
    view.columns.iter().try_for_each(|name| heat::check_column(name))?;
    let rows = run.rows()?;
    if rows.is_empty() {
        return Err(bad_input!(
            "no cell of {} has finished yet; let its sweep run on",
            run.dir.display()
        ));
    }
    let (rows, dir) = (
        layout::chosen(rows, &run.spec, view)?,
        view.dir.clone().unwrap_or_else(|| run.dir.join(FIGURES)),
    );
    let drawing =
        Drawing { run, rows: &rows, style, view, dir: &dir, is_pearsons: pearson::covers(&rows) };
    let mut jobs = Vec::new();
    if let Some(cell) = view.cell {
        let row = rows.iter().find(|row| row.cell == cell);
        let row = row.ok_or_else(|| bad_input!("--cell: the run has no finished cell {cell}; choose one from the `cell` column of its table"))?;
        jobs.extend(drawing.single_jobs(row, format!("cell_{cell}_")));
    } else if view.columns.is_empty() && run.spec.points().len() * run.spec.cells_per_point() == 1 {
        jobs.extend(drawing.single_jobs(&rows[0], String::new()));
    }
    for column in &view.columns {
        jobs.push(drawing.job(format!("heatmap_{column}"), |drawing| drawing.heat_map(column)));
        jobs.extend(run.spec.path.then(|| {
            drawing.job(format!("hysteresis_{column}"), |drawing| drawing.hysteresis(column))
        }));
    }
    if view.cell.is_none() && view.columns.is_empty() && !run.spec.spatial_map {
        jobs.extend(drawing.map_jobs());
    }
    let written: Vec<_> = jobs.par_iter().map(|job| job()).collect();
    Ok(written.into_iter().collect::<Result<Vec<_>>>()?.concat())
}

impl<'a> Drawing<'a> {
    fn job(
        &'a self,
        name: impl Into<String>,
        draw: impl Fn(&Self) -> Result<Page> + Send + Sync + 'a,
    ) -> Job<'a> {
        let name = name.into();
        Box::new(move || draw(self)?.save(self.dir, &name, self.style))
    }

    fn map_jobs(&'a self) -> Vec<Job<'a>> {
        let (spec, mut jobs) =
            (&self.run.spec, vec![self.job("phase_diagram", Self::phase_diagram)]);
        // A table is often copied without its fields.
        if self.run.dir.join(FIELDS).exists() {
            jobs.push(self.job("atlas", Self::atlas));
            jobs.push(Box::new(|| {
                self.gallery()?
                    .map_or(Ok(Vec::new()), |page| page.save(self.dir, "gallery", self.style))
            }));
        }
        jobs.extend(self.is_pearsons.then(|| self.job("pearson_comparison", Self::comparison)));
        jobs.extend(
            spec.path.then(|| self.job("hysteresis", |drawing| drawing.hysteresis("v_mean"))),
        );
        if spec.ensemble_size() > 1 && !spec.has_identical_runs() {
            jobs.push(self.job("entropy", Self::entropy_map));
            jobs.push(Box::new(|| {
                let name = |index: usize| {
                    if index == 0 {
                        "probability".into()
                    } else {
                        format!("probability_{}", index + 1)
                    }
                };
                let saved = self
                    .probability_maps()?
                    .into_iter()
                    .enumerate()
                    .map(|(index, page)| page.save(self.dir, &name(index), self.style));
                Ok(saved.collect::<Result<Vec<_>>>()?.concat())
            }));
        }
        jobs
    }

    fn single_jobs(&'a self, row: &'a Row, prefix: String) -> Vec<Job<'a>> {
        let (spec, single) = (&self.run.spec, move || Single { drawing: self, row });
        let (field, named) =
            (|| self.run.fields()?.field(&[row.cell]), |name: &str| format!("{prefix}{name}"));
        let mut jobs = vec![
            self.job(named(if spec.spatial_map { "spatial_map" } else { "final" }), move |_| {
                single().final_field(&field()?)
            }),
        ];
        if row.status != Status::Diverged && spec.grid.mesh.dimensions() > 0 && !spec.spatial_map {
            jobs.push(self.job(named("spectrum"), move |_| single().spectrum(&field()?)));
        }
        if self.run.dir.join(TRAJECTORIES).exists() {
            jobs.push(self.job(named("time_series"), move |_| single().time_series()));
            jobs.extend(
                (spec.grid.mesh.dimensions() == 1)
                    .then(|| self.job(named("space_time"), move |_| single().space_time())),
            );
            let path = self.dir.join(named("movie.gif"));
            jobs.push(Box::new(move || {
                let movie = single().movie()?;
                std::fs::create_dir_all(self.dir).writing(self.dir)?;
                write_whole(&path, self.dir, |file| file.write_all(&movie))
                    .map(|()| vec![path.clone()])
            }));
        }
        jobs
    }

    fn layout(&self, pooled: &[Axis]) -> Result<Layout<'a>> {
        Layout::new(self.rows, &self.run.spec, self.view, pooled)
    }

    /// The protocol in a sentence. A label means nothing without it.
    fn method(&self) -> String {
        let (spec, first) = (&self.run.spec, &self.rows[0]);
        let is_fixed =
            |axis: &Axis| self.rows.iter().all(|row| axis.of(row, spec) == axis.of(first, spec));
        let fixed = [Axis::Du, Axis::Dv, Axis::Dt, Axis::Start].into_iter().filter(is_fixed);
        let fixed: String = fixed
            .map(|axis| format!(", {axis}\u{a0}=\u{a0}{}", axis.text(axis.of(first, spec), spec)))
            .collect();
        let (grid, state) =
            (spec.grid, if self.run.manifest.complete { "" } else { " The sweep is unfinished." });
        let (mesh, length, stencil) =
            (grid.mesh.to_string().replace('x', "×"), number(grid.length), grid.stencil as u8);
        format!(
            "Mesh {mesh}, length {length}, {}, {stencil}-point stencil{fixed}, time {}.{state}",
            grid.boundary, spec.time
        )
    }

    /// Says that `what` stands for the runs at each place, if there are several.
    fn pooling(&self, layout: &Layout, what: &str) -> String {
        match layout.pooled() {
            1 => String::new(),
            runs => format!(" Each place shows {what} of its {runs} runs."),
        }
    }
}
