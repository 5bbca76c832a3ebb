//! The figures of linear stability, which need no simulation.

use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::Style;
use super::axis::{MAP_PLANE, MapAxis, map_scales, number};
use super::canvas::key::{Key, Mark};
use super::canvas::page::Pen;
use super::canvas::page_layout::PageLayout;
use super::canvas::palette::{BLACK, BLANK, Colour, GREY, LINES};
use super::canvas::plot::Plot;
use super::canvas::raster::Raster;
use super::canvas::scale::Scale;
use super::curves::Curves;
use super::single::line_chart;
use crate::domain::Mesh;
use crate::error::Result;
use crate::model::Parameters;
use crate::profile::{MAP_AXES, Profile, RegionMap};
use crate::spec::Spec;
use crate::spec::values::Span;
use crate::stability::{Analysis, Stability, base_state, uniform_states};

/// The points along each side at which a plane's regions are painted.
const LATTICE: usize = 128;
const STABILITIES: [(Option<Stability>, Colour, &str); 8] = [
    (Some(Stability::Stable), [0xb9, 0xd3, 0xf2], "stable"),
    (Some(Stability::Neutral), [0xe3, 0xec, 0xf7], "neutral"),
    (Some(Stability::Turing), [0xfc, 0xd0, 0x4a], "Turing-unstable"),
    (Some(Stability::Wave), [0x9e, 0xd6, 0xa5], "wave-unstable"),
    (Some(Stability::Hopf), [0xd3, 0xb0, 0xdc], "Hopf-unstable"),
    (Some(Stability::TuringHopf), [0xe8, 0x9f, 0x7c], "Turing- and Hopf-unstable"),
    (Some(Stability::Unstable), [0xfb, 0xe9, 0xe4], "unstable when uniform"),
    (None, BLANK, "no uniform state"),
];

/// Lists the values of the free parameters that are not in `except`, as a sentence.
fn stated(spec: &Spec, values: &[f64], except: &[usize]) -> String {
    let axes = spec.free_axes().filter(|axis| !except.contains(axis));
    let stated: Vec<_> =
        axes.map(|axis| format!("{} = {}", spec.axes[axis].name, number(values[axis]))).collect();
    if stated.is_empty() { String::new() } else { stated.join(", ") + "." }
}

/// The dispersion relation of every state.
pub(crate) fn draw_dispersion(
    dir: &Path,
    spec: &Spec,
    values: &[f64],
    analysis: &Analysis,
    style: &Style,
) -> Result<Vec<PathBuf>> {
    let Analysis { states, base, wavenumbers: qs, verdict, .. } = analysis;
    let mut lines =
        vec![(String::new(), Pen::solid(BLACK, 0.4), vec![[0.0, 0.0], [qs[qs.len() - 1], 0.0]])];
    let others = [
        Pen::solid(LINES[1], 1.0),
        Pen::solid(GREY, 1.0).dashed(3.5, 2.0),
        Pen::solid(LINES[2], 1.0),
        Pen::solid(LINES[3], 1.0),
    ];
    let mut shown = vec![0.0];
    for (index, (named, pen)) in states.iter().zip(others.into_iter().cycle()).enumerate() {
        let growths: Vec<_> = qs.iter().map(|&q| [q, named.state.growth(q)]).collect();
        // The decaying modes of the other stable states would flatten the rest, so they do not count
        // towards the scale.
        let is_minor = Some(index) != *base && states.len() > 1 && growths[0][1] < 0.0;
        let rates = growths.iter().map(|point| point[1]);
        shown.extend(rates.filter(|&rate| !is_minor || rate >= growths[0][1]));
        let pen = if Some(index) == *base { Pen::solid(LINES[0], 1.5) } else { pen };
        lines.push((format!("{} state", named.name), pen, growths));
    }
    let scales = [
        Scale::holding("wavenumber q", qs.iter().copied(), 0.0),
        Scale::holding("growth rate", shown, 0.06),
    ];
    if let Some(q) = base.and_then(|base| states[base].peak.q).filter(|&q| q > 0.0) {
        let pen = Pen::solid(LINES[0], 0.6).dashed(1.0, 1.5);
        lines.push((
            format!("its peak, q = {}", number(q)),
            pen,
            scales[1].range.map(|y| [q, y]).into(),
        ));
    }
    let title = format!("Dispersion in the {} model: {verdict}", spec.model.name());
    line_chart(title, stated(spec, values, &[]), &scales, &lines, style)?.save(
        dir,
        "dispersion",
        style,
    )
}

/// The stability of the base state over the plane of two parameters, with the others at `values`.
pub(crate) fn draw_regions(
    dir: &Path,
    spec: &Spec,
    values: &[f64],
    plane: [(usize, Span); 2],
    style: &Style,
) -> Result<Vec<PathBuf>> {
    let axes = plane.map(|(axis, _)| MapAxis::Value(axis));
    let scales = plane.map(|(axis, span)| {
        Scale::spanning(MapAxis::Value(axis).label(spec), span.ends, 0.0, span.is_log)
    });
    let stability = |pixel: usize| {
        let mut values = values.to_vec();
        for (side, index) in
            [pixel % LATTICE, LATTICE - 1 - pixel / LATTICE].into_iter().enumerate()
        {
            values[plane[side].0] = scales[side].at((index as f64 + 0.5) / LATTICE as f64);
        }
        let states = uniform_states(&spec.model, &values);
        Some(base_state(&states, spec.watched)?.stability())
    };
    let found: Vec<_> = (0..LATTICE * LATTICE).into_par_iter().map(stability).collect();
    let mut key = Key::default();
    for (_, colour, words) in STABILITIES.into_iter().filter(|kind| found.contains(&kind.0)) {
        key.add(Mark::Swatch(colour, ""), words);
    }
    let curves = Curves::new(spec, axes, &scales, &Parameters::new(values.to_vec(), 0.0));
    curves.explain(&mut key);
    let title = format!("Linear stability of the {} model", spec.model.name());
    let note = stated(spec, values, &plane.map(|(axis, _)| axis))
        + " Colours are those of the base state, and curves those of any state.";
    let (page, rects) =
        PageLayout { note, aspect: 0.9, ..PageLayout::new(title, key, &scales) }.begin(style)?;
    let colour = |found: &Option<Stability>| {
        STABILITIES.iter().find(|kind| kind.0 == *found).map_or(BLANK, |kind| kind.1)
    };
    Plot { page: &page, rect: rects[0], scales: &scales }.draw("", |plot| {
        page.image(
            plot.rect,
            &Raster { size: Mesh::square(LATTICE), pixels: found.iter().map(colour).collect() },
        );
        curves.draw(plot);
    });
    page.save(dir, "linear_regions", style)
}

/// The linear regions over a profile's whole map, with a mark at `values` if they give a place on it.
pub(crate) fn draw_map_regions(
    dir: &Path,
    profile: &Profile,
    values: &[f64],
    style: &Style,
) -> Result<Vec<PathBuf>> {
    let RegionMap { regions, views, remark } = profile.theory.regions(values);
    let views = views.map(|(heading, ranges)| (heading, map_scales(profile, ranges)));
    let curves =
        views.each_ref().map(|(_, scales)| Curves::of_map(profile, MAP_PLANE, scales, values));
    let (mut key, mark) = (Key::default(), Mark::Disc(BLACK, ""));
    regions.iter().for_each(|&(words, colour, _)| key.add(Mark::Swatch(colour, ""), words));
    curves[0].explain(&mut key);
    let named = profile.parameters.iter().zip(values);
    let stated: Vec<_> =
        named.map(|(it, &value)| format!("{} = {}", it.name, number(value))).collect();
    let (place, others) = stated.split_at(MAP_AXES.len());
    let marked = Some([values[1], values[0]]).filter(|at| !at[0].is_nan());
    marked.iter().for_each(|_| key.add(mark, place.join(", ")));
    let note = format!("{}. {remark}", others.join(", "));
    let sheet = PageLayout {
        note,
        panels: 2,
        has_headings: true,
        aspect: 1.05,
        ..PageLayout::new("Linear stability of the uniform states", key, &views[1].1)
    };
    let (page, rects) = sheet.begin(style)?;
    for ((rect, (heading, scales)), curves) in rects.into_iter().zip(&views).zip(&curves) {
        Plot { page: &page, rect, scales }.draw(heading, |plot| {
            page.fill(rect, regions[0].1);
            for (_, colour, outline) in &regions[1..] {
                page.polygon(outline.iter().map(|&[up, across]| plot.at([across, up])), *colour);
            }
            curves.draw(plot);
            marked.iter().for_each(|&at| mark.draw(&page, plot.at(at), 2.2));
        });
    }
    page.save(dir, "linear_regions", style)
}
