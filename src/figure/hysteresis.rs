//! A path's way forth and its way back, side by side.

use std::collections::BTreeMap;

use super::Drawing;
use super::axis::Axis;
use super::heat::value_of;
use super::key::{Key, Symbol, letter_of};
use super::layout::MAX_PANELS;
use super::page::{Page, Pen};
use super::palette::{LINES, regime_colour};
use super::plot::{Plot, Scale};
use super::sheet::Sheet;
use crate::error::{Result, bad_input};
use crate::store::{Direction, Row};

const FORTH: Pen = Pen::solid(LINES[0], 1.6);
const BACK: Pen = Pen::solid(LINES[1], 1.2).dashed(3.5, 2.0);

impl Drawing<'_> {
    pub(super) fn hysteresis(&self, column: &str) -> Result<Page> {
        let (spec, stops) = (&self.run.spec, self.run.spec.points());
        let mut walks: BTreeMap<usize, Vec<&Row>> = BTreeMap::new();
        self.rows
            .iter()
            .for_each(|row| walks.entry(row.cell % spec.cells_per_point()).or_default().push(row));
        if walks.len() > MAX_PANELS {
            return Err(bad_input!(
                "{} walks would each take a panel, and {MAX_PANELS} is the limit; choose some with --where",
                walks.len()
            ));
        }
        // These vary along the path only if its points give them. A list of them makes more walks.
        let own = [(Axis::Du, &spec.du), (Axis::Dv, &spec.dv), (Axis::Dt, &spec.dt)];
        let own = own.into_iter().filter(|(_, values)| values.len() == 1).map(|(axis, _)| axis);
        let varying: Vec<_> = [Axis::Kill, Axis::Feed]
            .into_iter()
            .chain(own)
            .filter(|axis| axis.values(spec).len() > 1)
            .collect();
        let along = |row: &Row| match (&varying[..], row.path_stop.unwrap_or(0)) {
            ([only], _) => only.of(row, spec),
            (_, stop) => stop.min(stops.len() - 1 - stop) as f64,
        };
        let (first, turn) = (stops[0].rates, stops[stops.len() / 2].rates);
        let label = match varying[..] {
            [only] => only.label().to_owned(),
            _ => format!(
                "stop, from (F, k) = ({}, {}) to ({}, {})",
                first.feed, first.kill, turn.feed, turn.kill
            ),
        };
        let scales = [
            Scale::holding(label, self.rows.iter().map(along), 0.04),
            Scale::holding(column, self.rows.iter().filter_map(|row| value_of(row, column)), 0.07),
        ];
        let mut key = Key::of_regimes(self.rows.iter().map(|row| row.label.regime));
        key.add(Symbol::Line(FORTH), "forth (large discs)");
        key.add(Symbol::Line(BACK), "back (small discs)");
        let note =
            format!("{} The path begins at F = {}, k = {}.", self.method(), first.feed, first.kill);
        let sheet = Sheet::new(
            "Hysteresis: each stop begins from the field of the one before",
            key,
            &scales,
        );
        let (page, rects) =
            Sheet { note, panels: walks.len(), has_headings: walks.len() > 1, ..sheet }
                .begin(self.style)?;
        let others: Vec<_> = Axis::all()
            .skip(2)
            .filter(|&axis| axis != Axis::Direction && axis.values(spec).len() > 1)
            .collect();
        for (rect, walk) in rects.into_iter().zip(walks.values()) {
            let heading: Vec<_> = others
                .iter()
                .map(|axis| format!("{axis} = {}", axis.text(axis.of(walk[0], spec), spec)))
                .collect();
            Plot { page: &page, rect, scales: &scales }.draw(&heading.join(", "), |plot| {
                let point = |row: &&Row| Some([along(row), value_of(row, column)?]);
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
                    let letter = if radius > 3.0 { letter_of(row.label.regime) } else { "" };
                    Symbol::Disc(regime_colour(row.label.regime), letter).draw(&page, at, radius);
                }
            });
        }
        Ok(page)
    }
}
