//! The summary of `--verify`, which repeats each cell with half the mesh spacing and shorter steps.

use std::io::{self, Write};

use crate::measure::ConvergenceMetrics;
use crate::spec::Spec;
use crate::store::Row;

/// At most this many cells whose label changed are listed individually.
const LISTED: usize = 20;

#[derive(Default)]
pub(super) struct Verification {
    cells: usize,
    compared: usize,
    artefacts: usize,
    named: Vec<String>,
    /// For each field of [`ConvergenceMetrics`], this holds every cell's absolute relative change
    /// under refinement, paired with the cell's number.
    changes: [Vec<(f64, usize)>; ConvergenceMetrics::FIELDS.len()],
}

impl Verification {
    pub fn add(&mut self, spec: &Spec, row: &Row) {
        self.cells += 1;
        self.compared += usize::from(row.verified.is_some());
        self.artefacts += usize::from(row.verified == Some(false));
        if row.verified == Some(false) && self.named.len() < LISTED {
            self.named.push(format!(
                "  {}: {}, but {} when refined",
                spec.describe_cell(row.cell, &row.parameters),
                row.outcome().name(),
                row.refined_outcome().name()
            ));
        }
        let change = row.refined_metrics.change_from(&row.features);
        for (changes, (_, get, _)) in self.changes.iter_mut().zip(ConvergenceMetrics::FIELDS) {
            changes.extend(get(&change).map(|change| (change.abs(), row.cell)));
        }
    }

    pub fn write(self, out: &mut dyn Write) -> io::Result<()> {
        let Self { cells, compared, artefacts, named, changes } = self;
        writeln!(
            out,
            "verify: {artefacts} of {compared} labels change with half the spacing and shorter steps; any that does is an artefact of the numerics"
        )?;
        if compared < cells {
            let lacking = cells - compared;
            writeln!(
                out,
                "  {lacking} cells are not verified, since one of their two runs has no label"
            )?;
        }
        named.iter().try_for_each(|line| writeln!(out, "{line}"))?;
        if artefacts > named.len() {
            let more = artefacts - named.len();
            writeln!(out, "  and {more} more, whose `verified` is false in the table")?;
        }
        for (changes, (name, ..)) in changes.into_iter().zip(ConvergenceMetrics::FIELDS) {
            if let Some(extent) = extent(changes) {
                writeln!(out, "  the {name} changes by {extent}")?;
            }
        }
        Ok(())
    }
}

/// Describes the median and the largest of the changes, or returns `None` if there are none.
fn extent(mut changes: Vec<(f64, usize)>) -> Option<String> {
    let percent = |share: f64| format!("{:.2}%", 100.0 * share);
    changes.sort_by(|a, b| a.0.total_cmp(&b.0));
    let &(largest, cell) = changes.last()?;
    Some(match changes.len() {
        1 => format!("{} in cell {cell}", percent(largest)),
        count => format!(
            "a median of {} in {count} cells, and at most {} in cell {cell}",
            percent(changes[count / 2].0.midpoint(changes[(count - 1) / 2].0)),
            percent(largest)
        ),
    })
}
