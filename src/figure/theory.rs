//! The figures of linear stability, which need no simulation.

use std::path::{Path, PathBuf};

use super::Style;
use super::axis::{Axis, number};
use super::curves::Curves;
use super::key::{Key, Symbol};
use super::page::{Page, Pen};
use super::palette::{BLACK, Colour, GREY, LINES};
use super::plot::{Plot, Scale};
use super::sheet::Sheet;
use super::single::line_chart;
use crate::error::Result;
use crate::model::{Diffusion, Rates};
use crate::stability::{Region, hopf, region, saddle_node, steady_states, turing, wavenumbers};

const REGIONS: [(Region, Colour); 4] = [
    (Region::RedOnly, [0xfb, 0xe9, 0xe4]),
    (Region::BlueUnstable, [0xd3, 0xb0, 0xdc]),
    (Region::Turing, [0xfc, 0xd0, 0x4a]),
    (Region::BlueStable, [0xb9, 0xd3, 0xf2]),
];

pub(crate) fn draw_theory(
    dir: &Path,
    rates: Option<Rates>,
    diffusion: Diffusion,
    style: &Style,
) -> Result<Vec<PathBuf>> {
    let mut paths = regions(rates, diffusion, style)?.save(dir, "linear_regions", style)?;
    if let Some(rates) = rates {
        paths.extend(dispersion(rates, diffusion, style)?.save(dir, "dispersion", style)?);
    }
    Ok(paths)
}

fn described(diffusion: Diffusion) -> String {
    format!("Du = {}, Dv = {}.", number(diffusion.du), number(diffusion.dv))
}

fn dispersion(rates: Rates, diffusion: Diffusion, style: &Style) -> Result<Page> {
    let (qs, states) = (wavenumbers(rates, diffusion), steady_states(rates));
    let pens = [
        Pen::solid(LINES[1], 1.0),
        Pen::solid(GREY, 1.0).dashed(3.5, 2.0),
        Pen::solid(LINES[0], 1.5),
    ];
    let mut lines =
        vec![(String::new(), Pen::solid(BLACK, 0.4), vec![[0.0, 0.0], [qs[qs.len() - 1], 0.0]])];
    for (state, pen) in states.iter().zip(pens) {
        lines.push((
            format!("{} state", state.name),
            pen,
            qs.iter().map(|&q| [q, state.growth(diffusion, q)]).collect(),
        ));
    }
    // The red state only ever falls, and would flatten the others if it set the scale.
    let (red, others) = (&lines[1].2, lines.iter().skip(2).flat_map(|line| &line.2));
    let shown =
        others.chain(&red[..if states.len() > 1 { 1 } else { red.len() }]).map(|point| point[1]);
    let scales = [
        Scale::holding("wavenumber q", qs, 0.0),
        Scale::holding("growth rate", shown.chain([0.0]), 0.06),
    ];
    if let Some(q) = states.get(2).and_then(|blue| blue.peak(diffusion).q).filter(|&q| q > 0.0) {
        lines.push((
            format!("its peak, q = {q:.3}"),
            Pen::solid(LINES[0], 0.6).dashed(1.0, 1.5),
            scales[1].range.map(|y| [q, y]).into(),
        ));
    }
    let title = format!(
        "Dispersion at F = {}, k = {}: {}",
        rates.feed,
        rates.kill,
        region(rates, diffusion).words()
    );
    line_chart(title, described(diffusion), &scales, &lines, style)
}

fn regions(rates: Option<Rates>, diffusion: Diffusion, style: &Style) -> Result<Page> {
    let view = |kills, feeds| {
        [Scale::new(Axis::Kill.label(), kills), Scale::new(Axis::Feed.label(), feeds)]
    };
    let Rates { feed, kill } = rates.unwrap_or(Rates { feed: 0.0, kill: 0.0 });
    let views = [
        (
            "wherever the blue state exists",
            view([0.0, 0.075f64.max(1.05 * kill)], [0.0, 0.26f64.max(1.05 * feed)]),
        ),
        ("near the tip", view([0.052, 0.064], [0.025, 0.095])),
    ];
    let curves = views
        .each_ref()
        .map(|(_, scales)| Curves::new([Axis::Kill, Axis::Feed], scales, diffusion));
    let (mut key, mark) = (Key::default(), Symbol::Disc(BLACK, ""));
    REGIONS
        .into_iter()
        .for_each(|(region, colour)| key.add(Symbol::Swatch(colour, ""), region.words()));
    curves[0].explain(&mut key);
    rates.into_iter().for_each(|_| key.add(mark, format!("F = {feed}, k = {kill}")));
    let note = described(diffusion)
        + " Most patterns lie where linear theory has no blue state to start from.";
    let sheet = Sheet {
        note,
        panels: 2,
        has_headings: true,
        aspect: 1.05,
        ..Sheet::new("Linear stability of the uniform states", key, &views[1].1)
    };
    let (page, rects) = sheet.begin(style)?;

    // Each region is painted from k = 0 to its edge, over those whose edges lie further out.
    let before_hopf = |feed| hopf(feed).or(saddle_node(feed));
    let before_turing = |feed| {
        Some(
            before_hopf(feed)?
                .min(turing(feed, diffusion).map_or(f64::MAX, |threshold| threshold.kill)),
        )
    };
    let edges: [&dyn Fn(f64) -> Option<f64>; 3] = [&saddle_node, &before_hopf, &before_turing];
    for ((rect, (heading, scales)), curves) in rects.into_iter().zip(&views).zip(&curves) {
        Plot { page: &page, rect, scales }.draw(heading, |plot| {
            page.fill(rect, REGIONS[0].1);
            for (edge, (_, colour)) in edges.iter().zip(&REGIONS[1..]) {
                let feeds = (0..=1000).map(|index| (f64::from(index) / 2000.0).powi(2));
                page.polygon(feeds.map(|feed| plot.at([edge(feed).unwrap_or(0.0), feed])), *colour);
            }
            curves.draw(plot);
            rates.into_iter().for_each(|_| mark.draw(&page, plot.at([kill, feed]), 2.2));
        });
    }
    Ok(page)
}
