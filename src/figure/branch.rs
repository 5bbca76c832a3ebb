//! The figures of a continuation: its bifurcation diagram, its two-parameter curves and its Busse
//! balloon.

use std::path::{Path, PathBuf};

use super::Style;
use super::axis::{MapAxis, number};
use super::canvas::key::{Key, Mark};
use super::canvas::page::{Page, Pen};
use super::canvas::page_layout::{PageLayout, lettered};
use super::canvas::palette::{BLACK, DISTINCT, GREY, LINES, WHITE};
use super::canvas::plot::Plot;
use super::canvas::scale::Scale;
use super::curves::Curves;
use crate::continuation::{Balloon, Continuation, DomainKind, Geometry, Range, Solution};
use crate::error::Result;
use crate::profiles::title_of;
use crate::store::{FIGURES, Traces};

const STABLE: Pen = Pen::solid(BLACK, 1.6);
const UNSTABLE: Pen = Pen::solid(GREY, 0.8).dashed(2.5, 1.8);
const UNIFORM: [(Option<bool>, Pen, &str); 3] = [
    (Some(true), Pen::solid(LINES[0], 1.2), "uniform, stable"),
    (Some(false), Pen::solid(LINES[0], 0.7).dashed(2.5, 1.8), "uniform, unstable"),
    (None, Pen::solid(LINES[0], 0.9).dashed(0.9, 1.5), "uniform, stability not computed"),
];
/// The labels of the solutions whose profiles are drawn, each in a colour of its own.
const MARKS: [&str; 6] = ["1", "2", "3", "4", "5", "6"];
const OTHER_EVENT: Mark = Mark::Disc(WHITE, "");
const PROFILE_POINTS: usize = 300;
/// A localised pattern is drawn to a little beyond where it falls to this fraction of its height.
const FAINT: f64 = 0.01;

/// Draws the figures of a continuation, and returns the paths of their files.
pub(crate) fn draw_continuation(
    dir: &Path,
    found: &Continuation,
    style: &Style,
) -> Result<Vec<PathBuf>> {
    let dir = &dir.join(FIGURES);
    let mut files = diagram(found, style)?.save(dir, "branch", style)?;
    if !found.curves.is_empty() {
        files.extend(curves(found, style)?.save(dir, "curves", style)?);
    }
    if let Some(balloon) = found.balloon.as_ref().filter(|balloon| !balloon.stretches.is_empty()) {
        files.extend(stable_rows(found, balloon, style)?.save(dir, "balloon", style)?);
    }
    Ok(files)
}

fn scale(range: &Range) -> Scale {
    Scale::spanning(&range.name, range.span.ends, 0.0, range.span.is_log)
}

fn title(found: &Continuation, what: &str) -> String {
    format!(
        "{what} of a {} in the {} model",
        found.problem.subject(),
        title_of(&found.problem.model)
    )
}

fn stated(fixed: impl IntoIterator<Item = (String, f64)>) -> String {
    let all: Vec<_> =
        fixed.into_iter().map(|(name, value)| format!("{name} = {}", number(value))).collect();
    if all.is_empty() { String::new() } else { all.join(", ") + ". " }
}

/// The start, and the events that matter most, in their order along the branch.
fn marked(solutions: &[Solution]) -> Vec<&Solution> {
    let rank = |solution: &Solution| match &solution.event {
        None => solution.is_start.then_some(0),
        Some(event) if event.bounds_stability => Some(1),
        Some(event) => Some(if Traces::shows(event) { 2 } else { 3 }),
    };
    let mut ranked: Vec<_> =
        (0..solutions.len()).filter_map(|index| Some((rank(&solutions[index])?, index))).collect();
    ranked.sort_unstable();
    ranked.truncate(MARKS.len());
    ranked.sort_by_key(|&(_, index)| index);
    ranked.into_iter().map(|(_, index)| &solutions[index]).collect()
}

fn diagram(found: &Continuation, style: &Style) -> Result<Page> {
    let (problem, solutions) = (&found.problem, &found.branch.solutions);
    let (range, species) = (&problem.ranges[0], &problem.model.species[problem.watched]);
    let place =
        |solution: &Solution| [problem.value(&solution.point, 0), problem.norm(&solution.point)];
    let marked = marked(solutions);
    let profiles: Vec<_> = marked.iter().map(|solution| profile(found, solution)).collect();

    let mut key = Key::default();
    for (is_stable, pen, words) in [(true, STABLE, "stable"), (false, UNSTABLE, "unstable")] {
        if solutions.iter().any(|it| it.is_stable() == is_stable) {
            key.add(Mark::Line(pen), words);
        }
    }
    let norms = Scale::holding("", solutions.iter().map(|it| place(it)[1]), 0.0).range;
    let mut uniform = problem.uniform_branches(found.branch.start());
    // A state far from the patterns would flatten their branch.
    let is_near = |point: &&[f64; 2]| {
        point[1] <= 2.0 * norms[1]
            && (problem.domain == DomainKind::Open || point[1] >= 2.0 * norms[0] - norms[1])
    };
    let across = Scale::spanning(
        &range.name,
        solutions.iter().map(|it| place(it)[0]),
        0.05,
        range.span.is_log,
    );
    let is_shown =
        |point: &&[f64; 2]| is_near(point) && (0.0..=1.0).contains(&across.share(point[0]));
    uniform.retain(|it| it.points.iter().any(|point| is_shown(&point)));
    let shown =
        Vec::from_iter(uniform.iter().flat_map(|it| &it.points).filter(is_shown).map(|it| it[1]));
    for (is_stable, pen, words) in UNIFORM {
        uniform
            .iter()
            .filter(|it| it.is_stable == is_stable)
            .take(1)
            .for_each(|_| key.add(Mark::Line(pen), words));
    }
    for ((solution, letter), colour) in marked.iter().zip(MARKS).zip(DISTINCT) {
        let what = solution.event.as_ref().map_or("start".into(), |event| event.words());
        let value: f64 = format!("{:.4e}", place(solution)[0]).parse().unwrap_or_default();
        key.add(Mark::Disc(colour, letter), format!("{what}, {} = {}", range.name, number(value)));
    }
    if found.branch.events().count() >= MARKS.len() {
        key.add(OTHER_EVENT, "other events");
    }
    let least = 1e-6 * problem.scales.spans[problem.watched];
    let above_rounding = |scale: Scale| match scale.range {
        [low, high] if high - low < least => {
            Scale { range: [low - 1e5 * least, high + 1e5 * least], ..scale }
        }
        _ => scale,
    };
    let norm = if problem.domain == DomainKind::Open { "norm" } else { "root mean square" };
    let scales = [
        across.clone(),
        above_rounding(Scale::holding(
            format!("{norm} of {species}"),
            norms.into_iter().chain(shown),
            0.06,
        )),
    ];
    let along = |side: usize| profiles.iter().flatten().map(move |point| point[side]);
    let position = if problem.geometry == Geometry::Line { "x" } else { "r" };
    let profile_scales = [
        Scale::holding(position, along(0), 0.0),
        above_rounding(Scale::holding(species, along(1), 0.05)),
    ];
    let mut sheet = PageLayout::new(title(found, "The branch"), key, &scales);
    sheet.gutters[0] = sheet.gutters[0].max(profile_scales[1].beside());
    let note = stated(problem.fixed(found.branch.start(), 1))
        + "Each profile is that of the numbered point of its colour.";
    let (columns, aspect) = if style.is_narrow(sheet.width) { (Some(1), 0.7) } else { (None, 0.9) };
    let (page, rects) =
        PageLayout { note, panels: 2, has_headings: true, columns, aspect, ..sheet }
            .begin(style)?;

    Plot { page: &page, rect: rects[0], scales: &scales }.draw(&lettered(0, 2, "Branch"), |plot| {
        for (stretch, (_, pen, _)) in uniform
            .iter()
            .filter_map(|it| Some((it, UNIFORM.iter().find(|kind| kind.0 == it.is_stable)?)))
        {
            plot.line(stretch.points.iter().copied(), *pen);
        }
        let legs: Vec<_> = solutions
            .array_windows()
            .map(|[from, to]| (from.is_stable() && to.is_stable(), [from, to]))
            .collect();
        for stretch in legs.chunk_by(|a, b| a.0 == b.0) {
            let points = [stretch[0].1[0]].into_iter().chain(stretch.iter().map(|leg| leg.1[1]));
            plot.line(points.map(place), if stretch[0].0 { STABLE } else { UNSTABLE });
        }
        for (index, _) in found.branch.events() {
            OTHER_EVENT.draw(&page, plot.at(place(&solutions[index])), 1.8);
        }
        for ((solution, letter), colour) in marked.iter().zip(MARKS).zip(DISTINCT) {
            Mark::Disc(colour, letter).draw(&page, plot.at(place(solution)), 4.2);
        }
    });
    Plot { page: &page, rect: rects[1], scales: &profile_scales }.draw(
        &lettered(1, 2, "Profiles"),
        |plot| {
            for (points, colour) in profiles.iter().zip(DISTINCT) {
                plot.line(points.iter().copied(), Pen::solid(colour, 1.1));
            }
        },
    );
    Ok(page)
}

/// Returns the spatial profile of the watched species. A symmetric solution on a line is mirrored
/// to show both halves.
fn profile(Continuation { problem, .. }: &Continuation, solution: &Solution) -> Vec<[f64; 2]> {
    let shares = (0..=PROFILE_POINTS).map(|index| index as f64 / PROFILE_POINTS as f64);
    let values = problem.profile(&solution.point, problem.watched, shares.clone());
    let extent = problem.extent(&solution.point);
    let mut points: Vec<_> =
        shares.zip(&values).map(|(share, &value)| [share * extent, value]).collect();
    if problem.domain == DomainKind::Open {
        let rise = |value: &f64| (value - values[PROFILE_POINTS]).abs();
        let height = values.iter().map(rise).fold(0.0, f64::max);
        points.truncate(
            values
                .iter()
                .rposition(|value| rise(value) > FAINT * height)
                .map_or(usize::MAX, |last| last * 4 / 3 + 2),
        );
    }
    if problem.geometry == Geometry::Line && !problem.is_between_walls() {
        let mirrored: Vec<_> = points.iter().rev().map(|&[x, value]| [-x, value]).collect();
        points.splice(0..0, mirrored);
    }
    points
}

fn curves(found: &Continuation, style: &Style) -> Result<Page> {
    let problem = &found.problem;
    let scales = [0, 1].map(|side| scale(&problem.ranges[side]));
    let mut traces = Traces::of(found, [0, 1]);
    for (line, curve) in traces.lines.iter_mut().zip(&found.curves) {
        line.name = curve.event.words();
    }
    let mut shown = found.curves.iter().map(|curve| Traces::shows(&curve.event));
    let (lines, others): (_, Vec<_>) =
        traces.lines.into_iter().partition(|_| shown.next() == Some(true));
    let (mut curves, mut key) = (Curves::default(), Key::default());
    curves.add_traces(&[Traces { lines, ..traces }], [0, 1].map(MapAxis::Value), &[]);
    curves.explain(&mut key);
    let faint = Pen::solid([0xaa; 3], 0.6);
    if !others.is_empty() {
        key.add(Mark::Line(faint), "events of unstable states");
    }
    let note = stated(problem.fixed(found.branch.start(), 2));
    PageLayout { note, aspect: 0.8, ..PageLayout::new(title(found, "The events"), key, &scales) }
        .plot(style, &scales, |plot| {
            others.iter().for_each(|other| plot.line(other.points.iter().copied(), faint));
            curves.draw(plot);
        })
}

fn stable_rows(found: &Continuation, balloon: &Balloon, style: &Style) -> Result<Page> {
    let (problem, stretches) = (&found.problem, &balloon.stretches);
    let wavenumbers = stretches.iter().map(|stretch| stretch.wavenumber);
    let scales = [scale(&balloon.range), Scale::holding("wavenumber", wavenumbers, 0.08)];
    let mut key = Key::default();
    key.add(Mark::Line(Pen::solid(LINES[0], 1.6)), "stable");
    let is_fixed = |(name, _): &(String, f64)| *name != "length" && *name != balloon.range.name;
    let note = stated(problem.fixed(found.branch.start(), 0).into_iter().filter(is_fixed))
        + "Each line is where an endless row of one wavenumber is stable in one dimension.";
    let title = format!("The Busse balloon of the {} model", title_of(&problem.model));
    PageLayout { note, ..PageLayout::new(title, key, &scales) }.plot(style, &scales, |plot| {
        let ends =
            |index: usize| stretches[index].ends.map(|value| [value, stretches[index].wavenumber]);
        for (lower, upper) in (0..stretches.len())
            .flat_map(|lower| (0..stretches.len()).map(move |upper| (lower, upper)))
        {
            if balloon.are_neighbours(&stretches[lower], &stretches[upper]) {
                let ([a, b], [d, c]) = (ends(lower), ends(upper));
                plot.page.polygon([a, b, c, d].map(|corner| plot.at(corner)), [0xd5, 0xe4, 0xf7]);
            }
        }
        (0..stretches.len()).for_each(|index| plot.line(ends(index), Pen::solid(LINES[0], 0.8)));
    })
}
