//! Figures. Each is drawn once with plotters, in points, and saved as PNG, SVG or PDF.

mod atlas;
mod axis;
mod branch;
mod canvas;
mod caption;
mod categories;
mod curves;
mod gallery;
mod heat;
mod hysteresis;
mod layout;
mod letters;
mod map;
mod matches;
mod phase;
mod single;
mod solid;
mod territory;
mod theory;
mod tiles;

use std::collections::HashMap;
use std::io::Write;
use std::path::PathBuf;
use std::sync::Mutex;

use rayon::prelude::*;

use crate::error::{Result, WithPath, bad_input};
use crate::gray_scott::{self, Rates, figure_3};
use crate::spec::Spec;
use crate::store::{FIELDS, FIGURES, Row, Run, Status, TRAJECTORIES, Traces, vti, write_whole};
use axis::Axis;
pub(crate) use branch::draw_continuation;
use canvas::page::Page;
pub(crate) use canvas::palette::{ColourMap, hex, outcome_colour};
use canvas::plot::Scale;
use canvas::raster::Look;
pub(crate) use canvas::raster::{Raster, WHOLE, png, resample};
use curves::Curves;
pub(crate) use curves::trace_colours;
use layout::Layout;
pub(crate) use matches::Query;
use single::Single;
pub(crate) use theory::{draw_dispersion, draw_gray_scott_regions, draw_regions};

/// The most pixels in one figure.
const MAX_PIXELS: f64 = 2e8;

#[derive(Clone, Copy, PartialEq, strum::Display, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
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
    /// Fields and heat maps each have their own unless one is given.
    pub colours: Option<ColourMap>,
    pub has_relief: bool,
}

impl Default for Style {
    fn default() -> Self {
        Self {
            formats: vec![Format::Png],
            width: None,
            height: None,
            dpi: 300.0,
            title: None,
            colours: None,
            has_relief: false,
        }
    }
}

impl Style {
    fn heat(&self) -> ColourMap {
        self.colours.unwrap_or(ColourMap::Viridis)
    }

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
    /// Curves of continuations, to lay over the maps.
    pub traces: Vec<Traces>,
}

/// The figures of one run. Each kind has its methods in a file of its own.
struct Drawing<'a> {
    run: &'a Run,
    rows: &'a [Row],
    style: &'a Style,
    view: &'a View,
    dir: PathBuf,
    /// Whether the run has all the points of Pearson's Figure 3.
    is_pearsons: bool,
    /// Several figures have the same curves, which take a while to trace.
    traced: Mutex<HashMap<String, Curves>>,
}

/// Draws some figures, and returns their files.
type Task<'a> = Box<dyn Fn() -> Result<Vec<PathBuf>> + Send + Sync + 'a>;

/// Draws every figure that suits the run and the view, and returns the files.
pub(crate) fn draw_run(run: &Run, style: &Style, view: &View) -> Result<Vec<PathBuf>> {
    let columns = view.columns.iter().map(|name| heat::column_named(run, name));
    let columns = columns.collect::<Result<Vec<_>>>()?;
    let rows = run.rows()?;
    if rows.is_empty() {
        return Err(bad_input!(
            "no cell of {} has finished yet; let its sweep run on",
            run.dir.display()
        ));
    }
    let rows = layout::chosen(rows, &run.spec, view)?;
    let drawing = Drawing::new(run, &rows, style, view);
    let mut tasks = Vec::new();
    if let Some(cell) = view.cell {
        let row = rows.iter().find(|row| row.cell == cell);
        let row = row.ok_or_else(|| bad_input!("--cell: the run has no finished cell {cell}; choose one from the `cell` column of its table"))?;
        tasks.extend(drawing.single_tasks(row, format!("cell_{cell}_")));
    } else if view.columns.is_empty() && run.spec.cell_count() == 1 {
        tasks.extend(drawing.single_tasks(&rows[0], String::new()));
    }
    for column in columns {
        let is_numeric = column.kind.is_numeric();
        tasks.push(drawing.task(format!("heatmap_{}", column.name), move |drawing| {
            if is_numeric { drawing.heat_map(column) } else { drawing.category_map(column) }
        }));
        tasks.extend((run.spec.is_path() && is_numeric).then(|| {
            drawing.task(format!("hysteresis_{}", column.name), |drawing| {
                drawing.hysteresis(&column.name)
            })
        }));
    }
    if view.cell.is_none() && view.columns.is_empty() && !run.spec.is_spatial_map() {
        drop(drawing.layout(&[Axis::Replicate]));
        tasks.extend(drawing.map_tasks());
    }
    let written: Vec<_> = tasks.par_iter().map(|task| task()).collect();
    Ok(written.into_iter().collect::<Result<Vec<_>>>()?.concat())
}

/// Draws the phase diagram alone, under this `name`, and returns its files.
pub(crate) fn draw_phase_diagram(
    run: &Run,
    style: &Style,
    view: &View,
    name: &str,
) -> Result<Vec<PathBuf>> {
    let rows = run.rows()?;
    let drawing = Drawing::new(run, &rows, style, view);
    drawing.phase_diagram()?.save(&drawing.dir, name, style)
}

/// Draws the picture of a search beside its best matches, and returns the files.
pub(crate) fn draw_matches(
    run: &Run,
    rows: &[Row],
    style: &Style,
    view: &View,
    query: &Query,
) -> Result<Vec<PathBuf>> {
    let drawing = Drawing::new(run, rows, style, view);
    drawing.match_map(query)?.save(&drawing.dir, "match", style)
}

impl<'a> Drawing<'a> {
    fn new(run: &'a Run, rows: &'a [Row], style: &'a Style, view: &'a View) -> Self {
        let dir = view.dir.clone().unwrap_or_else(|| run.dir.join(FIGURES));
        let is_pearsons = is_pearsons(&run.spec, rows);
        Self { run, rows, style, view, dir, is_pearsons, traced: Mutex::default() }
    }

    fn task(
        &'a self,
        name: impl Into<String>,
        draw: impl Fn(&Self) -> Result<Page> + Send + Sync + 'a,
    ) -> Task<'a> {
        let name = name.into();
        Box::new(move || draw(self)?.save(&self.dir, &name, self.style))
    }

    fn map_tasks(&'a self) -> Vec<Task<'a>> {
        let (spec, mut tasks) =
            (&self.run.spec, vec![self.task("phase_diagram", Self::phase_diagram)]);
        // A table is often copied without its fields.
        if self.run.dir.join(FIELDS).exists() {
            tasks.push(self.task("atlas", Self::atlas));
            tasks.push(Box::new(|| {
                self.gallery()?
                    .map_or(Ok(Vec::new()), |page| page.save(&self.dir, "gallery", self.style))
            }));
        }
        tasks.extend(self.is_pearsons.then(|| self.task("pearson_comparison", Self::comparison)));
        tasks.extend(spec.is_path().then(|| {
            let species = &spec.model.species[if spec.is_gray_scott() { 1 } else { spec.watched }];
            self.task("hysteresis", move |drawing| drawing.hysteresis(&format!("{species}_mean")))
        }));
        if spec.ensemble_size() > 1 && !spec.has_identical_runs() {
            tasks.push(self.task("entropy", Self::entropy_map));
            tasks.push(Box::new(|| {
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
                    .map(|(index, page)| page.save(&self.dir, &name(index), self.style));
                Ok(saved.collect::<Result<Vec<_>>>()?.concat())
            }));
        }
        tasks
    }

    fn single_tasks(&'a self, row: &'a Row, prefix: String) -> Vec<Task<'a>> {
        let (spec, single) = (&self.run.spec, move || Single { drawing: self, row });
        let (field, named) = (|| self.run.field_of(row), |name: &str| format!("{prefix}{name}"));
        let mut tasks =
            vec![self.task(
                named(if spec.is_spatial_map() { "spatial_map" } else { "final" }),
                move |_| single().final_field(&field()?),
            )];
        if row.status != Status::Diverged
            && spec.grid.mesh.dimensions() > 0
            && !spec.is_spatial_map()
        {
            tasks.push(self.task(named("spectrum"), move |_| single().spectrum(&field()?)));
        }
        if spec.grid.mesh.is_solid() {
            let image = move || Ok(vti(spec, row, &field()?).into_bytes());
            tasks.push(self.file_task(named("final.vti"), image));
        }
        if self.run.dir.join(TRAJECTORIES).exists() {
            tasks.push(self.task(named("time_series"), move |_| single().time_series()));
            tasks.extend(
                (spec.grid.mesh.dimensions() == 1)
                    .then(|| self.task(named("space_time"), move |_| single().space_time())),
            );
            tasks.push(self.file_task(named("movie.gif"), move || single().movie()));
        }
        tasks
    }

    /// Writes a file that has one format of its own.
    fn file_task(
        &'a self,
        name: String,
        make: impl Fn() -> Result<Vec<u8>> + Send + Sync + 'a,
    ) -> Task<'a> {
        Box::new(move || {
            let (bytes, path) = (make()?, self.dir.join(&name));
            std::fs::create_dir_all(&self.dir).writing(&self.dir)?;
            write_whole(&path, &self.dir, |file| file.write_all(&bytes))?;
            Ok(vec![path])
        })
    }

    fn layout(&self, pooled: &[Axis]) -> Result<Layout<'a>> {
        Layout::new(self, pooled)
    }

    /// The curves of the plane in which `row` lies.
    fn curves(&self, axes: [Axis; 2], scales: &[Scale; 2], row: &Row) -> Curves {
        let spec = &self.run.spec;
        let others = spec.free_axes().filter(|&axis| !axes.contains(&Axis::Value(axis)));
        let others: Vec<_> = others.map(|axis| row.parameters.values[axis]).collect();
        let key = format!("{:?}", (axes, scales.each_ref().map(|scale| scale.range), others));
        let traced = || self.traced.lock().expect("no holder panics");
        let known = traced().get(&key).cloned();
        let mut curves = known.unwrap_or_else(|| Curves::new(spec, axes, scales, &row.parameters));
        traced().insert(key, curves.clone());
        curves.add_traces(&self.view.traces, axes, &row.parameters.values);
        curves
    }

    fn look(&self, values: impl IntoIterator<Item = f64>) -> Look {
        self.style.look(&self.run.spec, self.run.spec.watched, values)
    }
}

impl Style {
    /// How to colour a `species` that takes the `values`. Gray-Scott's u has fixed colours.
    pub fn look(&self, spec: &Spec, species: usize, values: impl IntoIterator<Item = f64>) -> Look {
        let is_pearsons_u = spec.is_gray_scott() && species == 0;
        let range = if is_pearsons_u { gray_scott::U_RANGE } else { shown_range(values) };
        Look {
            species,
            name: spec.model.species[species].clone(),
            range,
            colours: if is_pearsons_u { self.colours.unwrap_or_default() } else { self.heat() },
            is_reversed: is_pearsons_u,
            relief: self.has_relief.then_some(if is_pearsons_u { 1 } else { species }),
        }
    }
}

/// The range of the finite `values`, widened if need be so that rounding gets no colours.
fn shown_range(values: impl IntoIterator<Item = f64>) -> [f64; 2] {
    let [low, high] = Scale::holding("", values, 0.0).range;
    let lacking = (0.02 * high.abs() - (high - low)).max(0.0);
    [low - lacking / 2.0, high + lacking / 2.0]
}

/// Whether the rows hold all the points of Pearson's Figure 3.
pub(crate) fn is_pearsons(spec: &Spec, rows: &[Row]) -> bool {
    spec.is_gray_scott() && figure_3::is_covered(rows.iter().map(|row| Rates::of(&row.parameters)))
}
