//! The bifurcation curves and their special points, drawn over a map of two parameters.

use super::axis::{MAP_PLANE, MapAxis};
use super::canvas::key::{Key, Mark};
use super::canvas::page::{PagePoint, Pen};
use super::canvas::palette::{BLACK, Colour, DISTINCT, WHITE};
use super::canvas::plot::Plot;
use super::canvas::scale::Scale;
use crate::continuation::EventKind;
use crate::model::Parameters;
use crate::profile::{MapCurves, MapPlace, Profile, PublishedPoint};
use crate::spec::Spec;
use crate::stability::{self, Bifurcation};
use crate::store::{Trace, Traces};

const MARKERS: [Mark; 3] = [Mark::Marker(4, 0.125), Mark::Marker(3, 0.0), Mark::Marker(4, 0.0)];

/// The bifurcation curves and special points to draw on one plot, in the coordinates of its axes.
#[derive(Clone, Default)]
pub(super) struct Curves {
    lines: Vec<(String, Pen, Vec<[f64; 2]>)>,
    points: Vec<(&'static str, Mark, [f64; 2])>,
}

fn style(kind: Bifurcation) -> (&'static str, Pen) {
    let pen = Pen::solid(BLACK, 0.8);
    match kind {
        Bifurcation::Fold => ("saddle-node curve", pen),
        Bifurcation::Hopf => ("Hopf curve", pen.dashed(3.5, 2.0)),
        Bifurcation::Turing => {
            ("Turing curve", Pen::solid([0xd4, 0x11, 0x59], 1.1).dashed(1.1, 1.1))
        }
        Bifurcation::SecondaryTuring => {
            ("Turing curve beyond Hopf", Pen::solid([0xd4, 0x11, 0x59], 0.7).dashed(0.7, 2.4))
        }
        Bifurcation::Wave => {
            ("wave instability", Pen::solid([0x00, 0x5a, 0xb5], 1.1).dashed(5.0, 1.2))
        }
    }
}

/// Returns a colour for each traced curve. Curves of the same name have the same colour.
pub(crate) fn trace_colours<'a>(traces: impl Iterator<Item = &'a Trace>) -> Vec<Colour> {
    let mut names = Vec::new();
    let colour = |trace: &'a Trace| {
        let known = names.iter().position(|name| *name == &trace.name);
        names.extend(known.is_none().then_some(&trace.name));
        DISTINCT[known.unwrap_or(names.len() - 1) % DISTINCT.len()]
    };
    traces.map(colour).collect()
}

impl Curves {
    /// Adds the continuation curves that lie in the plane of `axes` through the parameter values
    /// `cell`.
    pub fn add_traces(&mut self, traces: &[Traces], axes: [MapAxis; 2], cell: &[f64]) {
        let all = || traces.iter().flat_map(|own| own.lines.iter().map(move |line| (own, line)));
        for ((own, line), colour) in all().zip(trace_colours(all().map(|(_, line)| line))) {
            let side =
                |axis: MapAxis| own.plane.iter().position(|&own| MapAxis::Value(own) == axis);
            let ([Some(across), Some(up)], true) = (axes.map(side), own.holds_for(cell)) else {
                continue;
            };
            let pen = Pen::solid(colour, 1.5);
            let pen = if line.kind == EventKind::Hopf { pen.dashed(4.5, 1.8) } else { pen };
            self.lines.push((
                line.name.clone(),
                pen,
                line.points.iter().map(|at| [at[across], at[up]]).collect(),
            ));
        }
    }

    /// Computes the curves of linear theory, with the other parameters as in `cell`. There are no
    /// curves unless both axes are parameters of the model.
    pub fn new(spec: &Spec, axes: [MapAxis; 2], scales: &[Scale; 2], cell: &Parameters) -> Self {
        let [MapAxis::Value(across), MapAxis::Value(up)] = axes else { return Self::default() };
        if across.max(up) == spec.dt_axis() || !spec.model.is_homogeneous() {
            return Self::default();
        }
        let are_all_free = spec.model.parameters.iter().all(|parameter| parameter.is_free);
        if let Some(profile) = spec.profile
            && are_all_free
            && MAP_PLANE.iter().all(|axis| axes.contains(axis))
        {
            return Self::of_map(profile, axes, scales, &cell.values);
        }
        let ranges = [(across, scales[0].span()), (up, scales[1].span())];
        let line = |curve: stability::Curve| {
            let (name, pen) = style(curve.kind);
            (name.into(), pen, curve.places)
        };
        Self {
            lines: spec.curves_over(&cell.values, ranges).into_iter().map(line).collect(),
            points: Vec::new(),
        }
    }

    /// Takes the curves from a profile's closed forms. `axes` are the axes of its map, in either
    /// order.
    pub fn of_map(
        profile: &Profile,
        axes: [MapAxis; 2],
        scales: &[Scale; 2],
        values: &[f64],
    ) -> Self {
        let side = usize::from(axes == MAP_PLANE);
        let place = |at: MapPlace| [at[side], at[1 - side]];
        let inside = |point: &[f64; 2]| {
            (0..2).all(|side| (0.0..=1.0).contains(&scales[side].share(point[side])))
        };
        let MapCurves { lines, points } = profile.theory.curves(values, scales[side].range);
        let lines = lines.into_iter().map(|(kind, places)| {
            (style(kind).0.to_owned(), style(kind).1, Vec::from_iter(places.into_iter().map(place)))
        });
        let points =
            points.into_iter().zip(MARKERS).map(|((name, at), marker)| (name, marker, place(at)));
        Self {
            lines: lines.filter(|line| line.2.iter().any(inside)).collect(),
            points: points.filter(|point| inside(&point.2)).collect(),
        }
    }

    pub fn explain(&self, key: &mut Key) {
        let lines = self.lines.iter().map(|(name, pen, _)| (Mark::Line(*pen), name.clone()));
        let points = self.points.iter().map(|&(name, marker, _)| (marker, format!("{name} point")));
        for (symbol, text) in lines.chain(points) {
            if key.entries.iter().all(|entry| entry.1 != text) {
                let brief = text.strip_suffix(" curve").or(text.strip_suffix(" point"));
                key.add_with_brief(symbol, &text, brief.unwrap_or(&text));
            }
        }
    }

    pub fn draw(&self, plot: &Plot) {
        self.draw_under(plot, &[], 0.0);
    }

    /// Draws the curves and their special points. A point that one of Pearson's `marks` will cover
    /// with a disc of `radius` is drawn larger, so that it stays visible.
    pub fn draw_under(&self, plot: &Plot, marks: &[PublishedPoint], radius: f64) {
        for (_, pen, line) in &self.lines {
            plot.line(line.iter().copied(), Pen::solid(WHITE, pen.width + 0.7));
        }
        self.lines.iter().for_each(|(_, pen, line)| plot.line(line.iter().copied(), *pen));
        for &(_, marker, at) in &self.points {
            let covered = marks.iter().any(|mark| at == mark.drawn_at());
            marker.draw(plot.page, plot.at(at), if covered { 1.8 * radius } else { 3.0 });
        }
    }

    /// Returns the positions on the page that letters should avoid.
    pub fn obstacles(&self, plot: &Plot) -> Vec<PagePoint> {
        let along = self.lines.iter().flat_map(|line| line.2.iter().step_by(4));
        along.chain(self.points.iter().map(|point| &point.2)).map(|&at| plot.at(at)).collect()
    }
}
