//! Assigns each of a run's cells to a place on a map. Every axis that varies is horizontal,
//! vertical, split into panels, or pooled with a note in the caption, so no cell hides another.

use std::collections::{BTreeMap, BTreeSet};

use super::place::Place;
use super::{squares, territory};
use crate::error::{Result, bad_input};
use crate::figure::axis::{MapAxis, number};
use crate::figure::canvas::scale::Scale;
use crate::figure::curves::Curves;
use crate::figure::{Drawing, View};
use crate::model::Role;
use crate::spec::Spec;
use crate::store::Row;

pub(crate) const MAX_PANELS: usize = 36;
/// With fewer scattered points than this, each is drawn as a disc instead of filling its territory.
const FEWEST_MAPPED: usize = 16;

pub(crate) struct Layout<'a> {
    pub axes: [MapAxis; 2],
    pub scales: [Scale; 2],
    /// The grid values along each axis. Both are empty for scattered points.
    pub grids: [Vec<f64>; 2],
    pub panels: Vec<Panel<'a>>,
    /// The axes along which scattered points also differ, and that are not shown. If there are any, the points are pooled in squares.
    pub hidden: Vec<MapAxis>,
}

pub(crate) struct Panel<'a> {
    pub heading: String,
    pub curves: Curves,
    /// Coarse cells come before the finer ones that cover parts of them.
    pub places: Vec<Place<'a>>,
}

/// Maps a float to an integer such that the order is preserved.
fn sortable(value: f64) -> u64 {
    if value < 0.0 { !value.to_bits() } else { value.abs().to_bits() | 1 << 63 }
}

/// The rows that `--where` lets through.
pub(crate) fn chosen(mut rows: Vec<Row>, spec: &Spec, view: &View) -> Result<Vec<Row>> {
    for condition in &view.only {
        let (name, wanted) = condition
            .split_once('=')
            .ok_or_else(|| bad_input!("--where {condition}: write AXIS=VALUE, such as dt=0.5"))?;
        let (axis, wanted) = (MapAxis::named(name, spec)?, wanted.trim());
        let fits = |value: f64| {
            axis.text(value, spec) == wanted || !axis.is_nominal() && wanted.parse() == Ok(value)
        };
        rows.retain(|row| fits(axis.of(row, spec)));
        if rows.is_empty() {
            let known: Vec<_> =
                axis.values(spec).iter().take(12).map(|&value| axis.text(value, spec)).collect();
            return Err(bad_input!(
                "--where {condition} leaves no cell; {} takes values such as {}",
                axis.name(spec),
                known.join(", ")
            ));
        }
    }
    Ok(rows)
}

impl<'a> Layout<'a> {
    /// Rows that differ only along the axes `pooled` share a place, unless the view plots such an
    /// axis.
    pub fn new(drawing: &Drawing<'a>, pooled: &[MapAxis]) -> Result<Self> {
        let Drawing { rows, view, .. } = *drawing;
        let spec = &drawing.run.spec;
        let varies =
            |axis: &MapAxis| rows.iter().any(|row| axis.of(row, spec) != axis.of(&rows[0], spec));
        let planned = |axis: &MapAxis| view.only.is_empty() && axis.values(spec).len() > 1;
        let swept: Vec<_> = MapAxis::all(spec)
            .into_iter()
            .filter(|axis| !pooled.contains(axis) && (planned(axis) || varies(axis)))
            .collect();
        let axes = choose_axes(spec, view, &swept)?;
        let is_listed = |axis: &MapAxis| matches!(*axis, MapAxis::Value(axis) if spec.listed.first().is_some_and(|point| point.own[axis].is_some()));
        let unshown =
            Vec::from_iter(swept.iter().filter(|axis| is_listed(axis) && !axes.contains(axis)));
        let combination =
            |row: &Row| Vec::from_iter(unshown.iter().map(|axis| axis.of(row, spec).to_bits()));
        let are_many = unshown.len() > 2
            || BTreeSet::from_iter(rows.iter().map(combination)).len() > MAX_PANELS;
        let is_scattered = |axis: &MapAxis| {
            is_listed(axis)
                && (spec.sample.is_some() || are_many || axis.values(spec).len() > MAX_PANELS)
        };
        let (hidden, others): (Vec<_>, Vec<_>) =
            swept.into_iter().filter(|axis| !axes.contains(axis)).partition(is_scattered);

        let mut grids = axes.map(|axis| axis.values(spec));
        let are_listed = axes.iter().all(|axis| axis.is_in_plane(spec) || is_scattered(axis));
        let is_pooled = axes.map(|axis| !hidden.is_empty() && is_listed(&axis));
        for (side, axis) in axes.iter().enumerate().filter(|it| is_pooled[it.0]) {
            grids[side] =
                squares::centres(std::mem::take(&mut grids[side]), rows.len(), axis.is_log(spec));
        }
        if hidden.is_empty()
            && are_listed
            && !spec.has_grid()
            && grids[0].len() * grids[1].len() > spec.listed.len()
        {
            grids = Default::default();
        }
        let position = |row: &Row| {
            [0, 1].map(|side| match axes[side].of(row, spec) {
                value if is_pooled[side] => {
                    squares::nearest(&grids[side], value, axes[side].is_log(spec))
                }
                value => value,
            })
        };
        let mut sorted: BTreeMap<Vec<u64>, BTreeMap<[u64; 2], Vec<&Row>>> = BTreeMap::new();
        for row in rows {
            let bits = |axis: &MapAxis| sortable(axis.of(row, spec));
            sorted
                .entry(others.iter().map(bits).collect())
                .or_default()
                .entry(position(row).map(sortable))
                .or_default()
                .push(row);
        }
        if sorted.len() > MAX_PANELS {
            let names = others.iter().map(|axis| axis.name(spec)).collect::<Vec<_>>().join(" and ");
            return Err(bad_input!(
                "{names} would take {} panels, and {MAX_PANELS} is the limit; choose other --x and --y, or fix a value with --where",
                sorted.len()
            ));
        }
        let scales = [0, 1].map(|side| {
            let mut scale =
                scale(axes[side], &grids[side], rows.iter().map(|row| position(row)[side]), spec);
            // The centre of a square is no value worth a tick.
            scale.named.retain(|tick| {
                !is_pooled[side] || rows.iter().any(|row| axes[side].of(row, spec) == tick.0)
            });
            scale
        });
        let scales = view.limited(scales)?;
        let mut titles = BTreeSet::new();
        let panel = |places: BTreeMap<[u64; 2], Vec<&'a Row>>| {
            let mut places: Vec<_> = places
                .into_values()
                .map(|rows| place(position(rows[0]), rows, axes, &grids, spec))
                .collect();
            let first = places[0].rows[0];
            let own = Vec::from_iter(others.iter().map(|axis| axis.stated(first, spec))).join(", ");
            let all = places.iter().flat_map(|place| &place.rows);
            let title =
                view.panel_title.as_ref().map(|title| titled(spec, title, all)).transpose()?;
            // A title that another panel already has gets this panel's own values appended.
            let heading = match title {
                Some(title) if titles.insert(title.clone()) => title,
                Some(title) => format!("{title} ({own})"),
                None => own,
            };
            places.retain(|place| place.shows_within(&scales));
            places.sort_by_key(|place| place.level);
            if grids[0].is_empty() && places.len() >= FEWEST_MAPPED && drawing.published.is_none() {
                territory::share_out(&mut places, &scales);
            }
            let curves = if hidden.is_empty() {
                drawing.curves(axes, &scales, first)
            } else {
                Curves::default()
            };
            Ok(Panel { heading, curves, places })
        };
        let panels = sorted.into_values().map(panel).collect::<Result<Vec<_>>>()?;
        if panels.iter().all(|panel| panel.places.is_empty()) {
            let [across, up] = axes.map(|axis| axis.name(spec));
            return Err(bad_input!(
                "no cell lies within the limits; --xlim is of {across}, and --ylim of {up}"
            ));
        }
        Ok(Self { axes, scales, grids, panels, hidden })
    }

    pub fn places(&self) -> impl Iterator<Item = &Place<'a>> + Clone {
        self.panels.iter().flat_map(|panel| &panel.places)
    }

    /// Returns whether the map is divided among scattered points by nearest neighbour.
    pub fn has_territories(&self) -> bool {
        self.places().any(|place| !place.territory.is_empty())
    }

    /// The most rows at one place.
    pub fn pooled(&self) -> usize {
        self.places().map(|place| place.rows.len()).max().unwrap_or(0)
    }

    /// Returns a panel's height over its width. It is nearly square, unless the vertical axis has
    /// at most three values.
    pub fn aspect(&self) -> f64 {
        match self.grids.each_ref().map(Vec::len) {
            [across, up @ 1..=3] if across > up => 0.16 * up as f64 + 0.1,
            _ => 0.95,
        }
    }
}

/// Evaluates the title `[NAME=]EXPRESSION` for a panel. The expression must have the same value in
/// all the panel's `rows`.
fn titled<'a>(spec: &Spec, title: &str, rows: impl Iterator<Item = &'a &'a Row>) -> Result<String> {
    let (name, expression) = title.split_once('=').unwrap_or((title, title));
    let formula = spec.model.formula(Role::Title, "--panel-title", expression)?;
    let value = |row: &&Row| number(formula.at(&spec.inputs(&row.parameters.values))[0]);
    let mut values: Vec<_> = rows.map(value).collect();
    values.dedup();
    match &values[..] {
        [only] => Ok(format!("{} = {only}", name.trim())),
        _ => Err(bad_input!(
            "--panel-title: {expression} changes within a panel; use only parameters that are not on its axes"
        )),
    }
}

/// Chooses the horizontal and the vertical axis, where the view does not name them. The first two
/// of [`MapAxis::all`] are used if they are swept, and otherwise other swept axes replace them.
fn choose_axes(spec: &Spec, view: &View, swept: &[MapAxis]) -> Result<[MapAxis; 2]> {
    let [x, y] = [&view.x, &view.y]
        .map(|name| name.as_deref().map(|name| MapAxis::named(name, spec)).transpose());
    let (x, y) = (x?, y?);
    if x.is_some() && x == y {
        return Err(bad_input!("--x and --y name the same axis; choose two"));
    }
    let pick = |usual: MapAxis, rival: MapAxis, taken: Option<MapAxis>| {
        let others = swept.iter().copied().filter(|&axis| axis != rival && axis != MapAxis::Start);
        let displaced = taken
            .filter(|&taken| taken != rival)
            .map(|_| rival)
            .filter(|rival| swept.contains(rival));
        let candidates = Some(usual)
            .filter(|usual| swept.contains(usual))
            .into_iter()
            .chain(displaced)
            .chain(others);
        candidates.chain([usual, rival]).find(|&axis| Some(axis) != taken).unwrap_or(usual)
    };
    let all = MapAxis::all(spec);
    let x = x.unwrap_or_else(|| pick(all[0], all[1], y));
    Ok([x, y.unwrap_or_else(|| pick(all[1], all[0], Some(x)))])
}

fn place<'a>(
    at: [f64; 2],
    rows: Vec<&'a Row>,
    axes: [MapAxis; 2],
    grids: &[Vec<f64>; 2],
    spec: &Spec,
) -> Place<'a> {
    let level = rows.iter().filter_map(|row| row.refine_level).min().unwrap_or(0);
    let span = |side: usize| {
        extent(
            axes[side],
            &grids[side],
            at[side],
            if axes[side].is_in_plane(spec) { level } else { 0 },
            spec,
        )
    };
    let corners =
        span(0).zip(span(1)).map(|([left, right], [bottom, top])| [[left, bottom], [right, top]]);
    Place { at, corners, territory: Vec::new(), level, rows }
}

/// Returns the interval that a cell covers along an axis, which reaches halfway to its neighbours
/// at its level of refinement. Returns `None` for a point off the grid.
pub(crate) fn extent(
    axis: MapAxis,
    grid: &[f64],
    value: f64,
    level: u32,
    spec: &Spec,
) -> Option<[f64; 2]> {
    let index = grid.partition_point(|&node| node < value);
    let on_node = grid.get(index) == Some(&value);
    if !on_node && level == 0 {
        return None;
    }
    if grid.len() < 2 {
        let half = if axis.is_nominal() || value == 0.0 { 0.5 } else { 0.01 * value.abs() };
        return Some([value - half, value + half]);
    }
    let reach = |upper: usize| {
        let upper = upper.clamp(1, grid.len() - 1);
        let gap = if axis.is_log(spec) {
            (grid[upper] / grid[upper - 1]).ln()
        } else {
            grid[upper] - grid[upper - 1]
        };
        gap / f64::from(2 << level)
    };
    let moves = [-reach(index), reach(index + usize::from(on_node))];
    Some(moves.map(|by| if axis.is_log(spec) { value * by.exp() } else { value + by }))
}

pub(crate) fn scale(
    axis: MapAxis,
    grid: &[f64],
    values: impl Iterator<Item = f64> + Clone,
    spec: &Spec,
) -> Scale {
    let ends = [grid.first(), grid.last()]
        .into_iter()
        .flatten()
        .filter_map(|&value| extent(axis, grid, value, 0, spec));
    let mut scale = Scale::spanning(axis.label(spec), ends.flatten(), 0.0, axis.is_log(spec));
    if grid.is_empty() || values.clone().any(|value| !(0.0..=1.0).contains(&scale.share(value))) {
        let covered = scale.range.into_iter().filter(|_| !grid.is_empty());
        let spare = if spec.sample.is_some() { 0.01 } else { 0.05 };
        scale = Scale::spanning(axis.label(spec), values.chain(covered), spare, axis.is_log(spec));
    } else if axis.is_nominal()
        || grid.len() <= 5
            && grid.array_windows().all(|&[a, b]| scale.share(b) - scale.share(a) > 0.08)
    {
        scale.named = grid.iter().map(|&value| (value, axis.text(value, spec))).collect();
    }
    scale
}

impl<'a> Drawing<'a> {
    /// Leaves out the points of a published map that lie off the grid, if there is one. They are there to be scored, and only
    /// a phase diagram with their letters explains them.
    pub(super) fn without_published_points(&self, mut layout: Layout<'a>) -> Layout<'a> {
        let has_cells = layout.places().any(|place| place.corners.is_some());
        if let Some(profile) = self.published.filter(|_| has_cells) {
            let is_shown = |place: &Place| {
                place.corners.is_some()
                    || profile.published_at(&place.rows[0].parameters.values).is_none()
            };
            layout.panels.iter_mut().for_each(|panel| panel.places.retain(is_shown));
        }
        layout
    }

    /// The layout of a map in which replicates share a place, without any published points off its grid.
    pub(super) fn plain_layout(&self) -> Result<Layout<'a>> {
        Ok(self.without_published_points(self.layout(&[MapAxis::Replicate])?))
    }
}
