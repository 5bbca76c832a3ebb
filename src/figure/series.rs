//! What was tracked, against time: a panel for each name, and a line for each cell.

use std::collections::HashSet;

use super::Drawing;
use super::axis::MapAxis;
use super::canvas::key::{Key, Mark};
use super::canvas::page::{Page, Pen};
use super::canvas::page_layout::{PAGE_WIDTH, PageLayout, lettered};
use super::canvas::palette::{DISTINCT, outcome_colour};
use super::canvas::plot::Plot;
use super::canvas::scale::Scale;
use crate::error::{Result, bad_input};
use crate::store::{Observable, Row, Sample, Source};

/// The most cells, and the most times per cell, that are drawn. Any more are subsampled.
const MOST_CELLS: usize = 200;
const MOST_TIMES: usize = 1000;
/// The line colour for a uniform field, whose regime's colour would hardly show as a line.
const FLAT: [u8; 3] = [0x22; 3];

impl Drawing<'_> {
    pub(super) fn series(&self) -> Result<Page> {
        let (rows, names) = (self.tracked_rows()?, &self.run.schema.observables);
        let (pens, key) = self.pens(&rows);
        let value = |index: usize| move |(time, values): &Sample| Some([*time, values[index]?]);
        let scales = |index: usize| {
            let points = || rows.iter().flat_map(|row| &row.series);
            let values = points().filter_map(value(index)).map(|[_, value]| value);
            let times = Scale::holding("time", points().map(|(time, _)| *time), 0.0);
            self.view.limited([times, Scale::holding(label(&names[index]), values, 0.05)])
        };
        let scales = (0..names.len()).map(scales).collect::<Result<Vec<_>>>()?;
        let mut note = self.method_of(&rows);
        if self.view.cell.is_none() && rows.len() < self.rows.len() {
            note += &format!(" {} of the {} cells are shown.", rows.len(), self.rows.len());
        }
        if rows.iter().flat_map(|row| &row.series).any(|(_, values)| values.contains(&None)) {
            note += " A line breaks where there is no value, as a flat field has no shapes.";
        }
        let title = match &rows[..] {
            [only] if !self.whereabouts(only).is_empty() => {
                format!("Time series at {}", self.whereabouts(only))
            }
            _ => format!("Time series of the {} model", self.model_name()),
        };
        let mut sheet = PageLayout::new(title, key, &scales[0]);
        sheet.gutters[0] = scales.iter().map(|[_, up]| up.beside()).fold(0.0, f64::max);
        sheet.shares_axes = self.style.is_narrow(PAGE_WIDTH);
        let columns = Some(if sheet.shares_axes { 1 } else { 2 });
        let is_stacked = sheet.shares_axes;
        let (page, rects) = PageLayout {
            note,
            columns,
            panels: names.len(),
            has_headings: names.len() > 1,
            ..sheet
        }
        .begin(self.style)?;
        for (index, (&rect, scales)) in rects.iter().zip(&scales).enumerate() {
            let among = if is_stacked { &rects[..] } else { &[] };
            Plot { page: &page, rect, scales }.draw_among(
                among,
                &lettered(index, rects.len(), ""),
                |plot| {
                    for (row, &pen) in rows.iter().zip(&pens) {
                        for stretch in row.series.split(|(_, values)| values[index].is_none()) {
                            plot.line(stretch.iter().filter_map(value(index)), pen);
                        }
                    }
                },
            );
        }
        Ok(page)
    }

    /// Returns the rows to draw, with their series.
    fn tracked_rows(&self) -> Result<Vec<Row>> {
        let spread = self.rows.iter().step_by(self.rows.len().div_ceil(MOST_CELLS));
        let cells: HashSet<_> = match self.view.cell {
            Some(cell) => [cell].into(),
            None => spread.map(|row| row.cell).collect(),
        };
        let mut rows = Vec::new();
        for row in self.run.each_whole_row()? {
            let row = row?;
            if cells.contains(&row.cell) && !row.series.is_empty() {
                let stride = row.series.len().div_ceil(MOST_TIMES);
                rows.push(Row {
                    series: row.series.iter().step_by(stride).cloned().collect(),
                    ..row
                });
            }
        }
        if rows.is_empty() {
            return Err(bad_input!(
                "these cells have no series; run the sweep's command again to mend it"
            ));
        }
        rows.sort_by_key(|row| self.run.spec.numbering.index_of(row.cell));
        Ok(rows)
    }

    /// Returns a pen for each row, and the legend. A few cells each get a colour, and are named by
    /// the values in which they differ. Many cells are coloured by outcome.
    fn pens(&self, rows: &[Row]) -> (Vec<Pen>, Key) {
        let (spec, mut key) = (&self.run.spec, Key::default());
        let differs =
            |axis: &MapAxis| rows.iter().any(|row| axis.of(row, spec) != axis.of(&rows[0], spec));
        let axes: Vec<_> = MapAxis::all(spec).into_iter().filter(differs).collect();
        let mut pens = Vec::new();
        for (index, row) in rows.iter().enumerate() {
            let outcome = row.drawn_outcome();
            let is_flat = row.features.shape.mesh_noise.is_none() && outcome.is_classified();
            let (pen, name) = match DISTINCT.get(index).filter(|_| rows.len() <= DISTINCT.len()) {
                Some(&colour) => {
                    let stated: Vec<_> = axes.iter().map(|axis| axis.stated(row, spec)).collect();
                    (Pen::solid(colour, 1.1), stated.join(", "))
                }
                None if is_flat => (Pen::solid(FLAT, 0.4), "uniform".into()),
                None => (Pen::solid(outcome_colour(outcome), 0.8), outcome.words().into()),
            };
            if !name.is_empty() && key.entries.iter().all(|entry| entry.1 != name) {
                key.add(Mark::Line(pen), name);
            }
            pens.push(pen);
        }
        (pens, key)
    }
}

fn label(Observable { name, source }: &Observable) -> String {
    if let Source::Mean(_) = source { format!("mean {name}") } else { name.clone() }
}
