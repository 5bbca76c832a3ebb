//! Figures. Each is drawn once with plotters, in points, and saved as PNG, SVG or PDF, or as data.

mod axis;
mod branch;
mod canvas;
mod caption;
mod curves;
mod drawing;
mod fit;
mod frames;
mod gallery;
mod hysteresis;
mod insets;
mod maps;
mod screen;
mod series;
mod single;
mod solid;
mod style;
mod theory;
mod tiles;

use std::path::PathBuf;

use parking_lot::Mutex;
use rayon::prelude::*;

use crate::error::{Error, Result, advice, bad_input};
use crate::store::{FIELDS, FIGURES, Row, Run, SERIES, Status, TRAJECTORIES, vti, write_figure};
use axis::{MAP_PLANE, MapAxis};
pub(crate) use branch::draw_continuation;
pub(crate) use canvas::naming::Naming;
use canvas::page::Page;
pub(crate) use canvas::palette::{ColourMap, blend, hex, outcome_colour};
use canvas::raster::FieldStyle;
pub(crate) use canvas::raster::{Raster, WHOLE, png, resample};
use canvas::scale::Scale;
use curves::Curves;
pub(crate) use curves::trace_colours;
use drawing::Drawing;
pub(crate) use drawing::View;
pub(crate) use fit::draw_fit;
pub(crate) use insets::Query;
use maps::layout::Layout;
pub(crate) use screen::draw_screen;
use single::Single;
pub(crate) use style::{Format, Legend, Style};
pub(crate) use theory::{draw_dispersion, draw_map_regions, draw_regions};

struct FigureJob<'a> {
    name: String,
    /// Draws the figure, and returns the paths of its files.
    draw: Box<dyn Fn() -> Result<Vec<PathBuf>> + Send + Sync + 'a>,
}

impl<'a> FigureJob<'a> {
    fn new(name: &str, draw: impl Fn() -> Result<Vec<PathBuf>> + Send + Sync + 'a) -> Self {
        Self { name: name.into(), draw: Box::new(draw) }
    }
}

/// Draws every figure that suits the run and the view, and returns the files.
pub(crate) fn draw_run(run: &Run, style: &Style, view: &View) -> Result<Vec<PathBuf>> {
    let columns = view.columns.iter().map(|name| maps::heat::column_named(run, name));
    let columns = columns.collect::<Result<Vec<_>>>()?;
    let rows = run.rows()?;
    if rows.is_empty() {
        return Err(bad_input!(
            "no cell of {} has finished yet; let its sweep run on",
            run.dir.display()
        ));
    }
    let rows = maps::layout::chosen(rows, &run.spec, view)?;
    let drawing = Drawing::new(run, &rows, style, view);
    let mut tasks = Vec::new();
    if let Some(cell) = view.cell {
        let row = rows.iter().find(|row| row.cell == cell);
        let row = row.ok_or_else(|| bad_input!("--cell: the run has no finished cell {cell}; choose one from the `cell` column of its table"))?;
        tasks.extend(drawing.single_tasks(row));
    } else if view.columns.is_empty() && run.spec.cell_count() == 1 {
        tasks.extend(drawing.single_tasks(&rows[0]));
    }
    for column in columns {
        let is_numeric = column.kind.is_numeric();
        tasks.push(drawing.task(&format!("heatmap_{}", column.name), move |drawing| {
            if is_numeric { drawing.heat_map(column) } else { drawing.category_map(column) }
        }));
        tasks.extend((run.spec.is_path() && is_numeric).then(|| {
            drawing.task(&format!("hysteresis_{}", column.name), |drawing| {
                drawing.hysteresis(&column.name)
            })
        }));
    }
    if view.cell.is_none() && view.columns.is_empty() && !run.spec.is_spatial_map() {
        drop(drawing.layout(&[MapAxis::Replicate]));
        tasks.extend(drawing.map_tasks());
    }
    if view.columns.is_empty() && !run.spec.track.is_empty() && run.has(SERIES) {
        tasks.push(drawing.task(&drawing.prefixed("series"), Drawing::series));
    }
    let tasks = drawing.wanted(tasks)?;
    let outcomes: Vec<_> = tasks.par_iter().map(|task| (task.draw)()).collect();
    let may_leave_out = view.figures.is_empty() && outcomes.first().is_some_and(Result::is_ok);
    let mut files = Vec::new();
    for (FigureJob { name, .. }, outcome) in tasks.iter().zip(outcomes) {
        match outcome {
            Err(Error::Cramped(why)) if may_leave_out => log::warn!("{name} is left out: {why}"),
            Err(Error::Cramped(why)) => return Err(bad_input!("for {name}, {why}")),
            other => files.extend(other?),
        }
    }
    Ok(files)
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
        let published = run.published_map(rows);
        Self { run, rows, style, view, dir, published, traced: Mutex::default() }
    }

    fn task(
        &'a self,
        name: &str,
        draw: impl Fn(&Self) -> Result<Page> + Send + Sync + 'a,
    ) -> FigureJob<'a> {
        let file = name.to_owned();
        FigureJob::new(name, move || draw(self)?.save(&self.dir, &file, self.style))
    }

    /// Prefixes the name of a figure with `cell_N_` if the view selects one cell.
    fn prefixed(&self, name: &str) -> String {
        self.view.cell.map_or(name.into(), |cell| format!("cell_{cell}_{name}"))
    }

    /// Keeps the tasks that the view names, or all tasks if it names none.
    fn wanted(&self, mut tasks: Vec<FigureJob<'a>>) -> Result<Vec<FigureJob<'a>>> {
        let (wanted, prefix) = (&self.view.figures, self.prefixed(""));
        let plain = |task: &FigureJob| {
            let name = task.name.trim_start_matches(&prefix);
            name.replace(".gif", "").replace("final.vti", "vti")
        };
        let names: Vec<_> = tasks.iter().map(plain).collect();
        if let Some(name) = wanted.iter().find(|name| !names.contains(name)) {
            let known: Vec<_> = names.iter().map(String::as_str).collect();
            return Err(bad_input!(
                "--figure: \"{name}\" is not among the figures of this view; {}. --cell and --column give others",
                advice(name, &known)
            ));
        }
        tasks.retain(|task| wanted.is_empty() || wanted.contains(&plain(task)));
        Ok(tasks)
    }

    fn map_tasks(&'a self) -> Vec<FigureJob<'a>> {
        let (spec, mut tasks) =
            (&self.run.spec, vec![self.task("phase_diagram", Self::phase_diagram)]);
        // A table is often copied without its fields.
        if self.run.has(FIELDS) {
            tasks.push(self.task("atlas", Self::atlas));
            tasks.push(FigureJob::new("gallery", || {
                self.gallery()?
                    .map_or(Ok(Vec::new()), |page| page.save(&self.dir, "gallery", self.style))
            }));
        }
        tasks.extend(self.published.map(|profile| {
            self.task("pearson_comparison", move |drawing| drawing.comparison(profile))
        }));
        tasks.extend(spec.is_path().then(|| {
            let species = &spec.model.species[spec.activator()];
            self.task("hysteresis", move |drawing| drawing.hysteresis(&format!("{species}_mean")))
        }));
        let is_ensemble = spec.ensemble_size() > 1 && !spec.has_identical_runs();
        tasks.extend(is_ensemble.then(|| self.task("entropy", Self::entropy_map)));
        if is_ensemble || self.layout(&[MapAxis::Replicate]).is_ok_and(|it| !it.hidden.is_empty()) {
            tasks.push(FigureJob::new("probability", || {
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

    fn single_tasks(&'a self, row: &'a Row) -> Vec<FigureJob<'a>> {
        let (spec, single) = (&self.run.spec, move || Single { drawing: self, row });
        let (field, named) = (|| self.run.field_of(row), |name: &str| self.prefixed(name));
        let mut tasks = vec![self.task(
            &named(if spec.is_spatial_map() { "spatial_map" } else { "final" }),
            move |_| single().final_field(&field()?),
        )];
        if row.status != Status::Diverged
            && spec.grid.mesh.dimensions() > 0
            && !spec.is_spatial_map()
        {
            tasks.push(self.task(&named("spectrum"), move |_| single().spectrum(&field()?)));
        }
        if spec.grid.mesh.is_solid() {
            let image = move || Ok(vti(spec, row, &field()?).into_bytes());
            tasks.push(self.file_task(named("final.vti"), image));
        }
        if spec.frames() > 0 && self.run.has(TRAJECTORIES) {
            tasks.push(self.task(&named("time_series"), move |_| single().time_series()));
            tasks.extend(
                (spec.grid.mesh.dimensions() == 1)
                    .then(|| self.task(&named("space_time"), move |_| single().space_time())),
            );
            tasks.push(self.file_task(named("movie.gif"), move || single().movie()));
        }
        tasks
    }

    /// Makes a task that writes a file of a fixed format, such as a GIF, whatever the style's
    /// formats.
    fn file_task(
        &'a self,
        name: String,
        make: impl Fn() -> Result<Vec<u8>> + Send + Sync + 'a,
    ) -> FigureJob<'a> {
        FigureJob::new(&name.clone(), move || Ok(vec![write_figure(&self.dir, &name, &make()?)?]))
    }

    fn layout(&self, pooled: &[MapAxis]) -> Result<Layout<'a>> {
        Layout::new(self, pooled)
    }

    /// The curves of the plane in which `row` lies.
    fn curves(&self, axes: [MapAxis; 2], scales: &[Scale; 2], row: &Row) -> Curves {
        let spec = &self.run.spec;
        let others = spec.free_axes().filter(|&axis| !axes.contains(&MapAxis::Value(axis)));
        let others: Vec<_> = others.map(|axis| row.parameters.values[axis]).collect();
        let key = format!("{:?}", (axes, scales.each_ref().map(|scale| scale.range), others));
        let traced = || self.traced.lock();
        let known = traced().get(&key).cloned();
        let mut curves = known.unwrap_or_else(|| match self.style.has_curves {
            true => Curves::new(spec, axes, scales, &row.parameters),
            false => Curves::default(),
        });
        traced().insert(key, curves.clone());
        curves.add_traces(&self.view.traces, axes, &row.parameters.values);
        curves
    }

    /// The curves over these `scales` of the profile's map, with the other parameters of the first cell.
    fn map_curves(&self, scales: &[Scale; 2]) -> Curves {
        let profile = self.run.spec.profile.filter(|_| self.style.has_curves);
        let values = &self.rows[0].parameters.values;
        profile
            .map(|profile| Curves::of_map(profile, MAP_PLANE, scales, values))
            .unwrap_or_default()
    }

    fn look(&self, values: impl IntoIterator<Item = f64>) -> FieldStyle {
        self.style.look(&self.run.spec, self.run.spec.watched, values)
    }
}
