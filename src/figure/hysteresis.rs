//! The hysteresis plot, which overlays the forward and the backward leg of a path.

use std::collections::BTreeMap;

use super::Drawing;
use super::axis::{MapAxis, number};
use super::canvas::key::{Key, Mark};
use super::canvas::page::{Page, Pen};
use super::canvas::page_layout::{PageLayout, lettered};
use super::canvas::palette::{LINES, outcome_colour};
use super::canvas::plot::Plot;
use super::canvas::scale::Scale;
use super::maps::heat::column_named;
use super::maps::layout::MAX_PANELS;
use crate::error::{Result, bad_input};
use crate::store::{Direction, Row};

const FORTH: Pen = Pen::solid(LINES[0], 1.6);
const BACK: Pen = Pen::solid(LINES[1], 1.2).dashed(3.5, 2.0);

impl Drawing<'_> {
    pub(super) fn hysteresis(&self, column: &str) -> Result<Page> {
        let (spec, stops) = (&self.run.spec, self.run.spec.points());
        let source = column_named(self.run, column)?;
        let value_of = |row: &Row| source.get(row).as_f64();
        let mut walks: BTreeMap<usize, Vec<&Row>> = BTreeMap::new();
        self.rows
            .iter()
            .for_each(|row| walks.entry(spec.variant_of(row.cell)).or_default().push(row));
        if walks.len() > MAX_PANELS {
            return Err(bad_input!(
                "{} walks would each take a panel, and {MAX_PANELS} is the limit; choose some with --where",
                walks.len()
            ));
        }
        // An axis outside the plane varies along the path only if the points give it.
        let is_walked = |axis: &MapAxis| {
            let is_listed =
                matches!(*axis, MapAxis::Value(axis) if spec.axes[axis].values.len() <= 1);
            (axis.is_in_plane(spec) || is_listed) && axis.values(spec).len() > 1
        };
        let varying: Vec<_> = MapAxis::all(spec).into_iter().filter(is_walked).collect();
        let along = |row: &Row| match (&varying[..], row.path_stop.unwrap_or(0)) {
            ([only], _) => only.of(row, spec),
            (_, stop) => stop.min(stops.len() - 1 - stop) as f64,
        };
        let [first, turn] = [0, stops.len() / 2].map(|stop| {
            let values = spec.plane.iter().zip(stops[stop].at);
            let stated = values
                .map(|(&axis, value)| format!("{} = {}", spec.axes[axis].name, number(value)));
            stated.collect::<Vec<_>>().join(", ")
        });
        let label = match varying[..] {
            [only] => only.label(spec).to_owned(),
            _ => format!("stop, from {first} to {turn}"),
        };
        let scales = self.view.limited([
            Scale::spanning(
                &label,
                self.rows.iter().map(along),
                0.04,
                matches!(varying[..], [only] if only.is_log(spec)),
            ),
            Scale::holding(column, self.rows.iter().filter_map(value_of), 0.07),
        ])?;
        let mut key = Key::of_outcomes(self.rows.iter().map(Row::drawn_outcome));
        key.add(Mark::Line(FORTH), "forth (large discs)");
        key.add(Mark::Line(BACK), "back (small discs)");
        let note = format!("{} The path begins at {first}.", self.method());
        let sheet = PageLayout::new(
            "Hysteresis: each stop begins from the field of the one before",
            key,
            &scales,
        );
        let (page, rects) =
            PageLayout { note, panels: walks.len(), has_headings: walks.len() > 1, ..sheet }
                .begin(self.style)?;
        let others: Vec<_> = MapAxis::all(spec)
            .into_iter()
            .filter(|axis| {
                *axis != MapAxis::Direction
                    && !varying.contains(axis)
                    && axis.values(spec).len() > 1
            })
            .collect();
        for (index, (rect, walk)) in rects.into_iter().zip(walks.values()).enumerate() {
            let heading: Vec<_> = others.iter().map(|axis| axis.stated(walk[0], spec)).collect();
            Plot { page: &page, rect, scales: &scales }.draw(
                &lettered(index, walks.len(), &heading.join(", ")),
                |plot| {
                    let point = |row: &&Row| Some([along(row), value_of(row)?]);
                    let forth = walk.partition_point(|row| row.direction == Some(Direction::Forth));
                    plot.line(walk[..forth].iter().filter_map(point), FORTH);
                    plot.line(walk[forth.saturating_sub(1)..].iter().filter_map(point), BACK);
                    let large = (rect.size()[0] / stops.len() as f64).clamp(2.0, 5.5);
                    for (index, row, at) in walk
                        .iter()
                        .enumerate()
                        .filter_map(|(index, row)| Some((index, row, plot.at(point(row)?))))
                    {
                        let radius = if index < forth { large } else { 0.65 * large };
                        let letter = if radius > 3.0 { row.drawn_outcome().letter() } else { "" };
                        Mark::Disc(outcome_colour(row.drawn_outcome()), letter)
                            .draw(&page, at, radius);
                    }
                },
            );
        }
        Ok(page)
    }
}
