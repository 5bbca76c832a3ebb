//! Labelling a finished run again from its stored features.

use crate::classify::Counts;
use crate::error::{Result, bad_input};
use crate::measure::{Analyser, Shape};
use crate::store::{Row, Run, peaks};

impl Run {
    /// Rewrites the tables. Returns how many cells have each label, and how many labels changed.
    pub fn relabel(&self) -> Result<(Counts, usize)> {
        if !self.manifest.complete {
            return Err(bad_input!(
                "the sweep in {} is unfinished; run its command again first",
                self.dir.display()
            ));
        }
        let (mut counts, mut changed) = (Counts::default(), 0);
        self.rewrite_rows(|row| {
            let before = row.outcome();
            complete_shape(self, row);
            row.relabel(&self.spec);
            changed += usize::from(row.outcome() != before);
            counts.add(row.outcome());
        })?;
        Ok((counts, changed))
    }
}

/// Adds the features of a final field that an earlier release did not measure. A table may have come
/// without its fields.
fn complete_shape(run: &Run, row: &mut Row) {
    let shape = &row.features.shape;
    if shape.edge_width.is_some()
        && shape.outline.is_none()
        && let Ok(field) = run.field_of(row)
        && field.is_finite()
    {
        let values = field.narrow(run.spec.measured());
        let whole = Analyser::on(&row.numerics.grid).shape(peaks(&run.spec), &values);
        for (_, get, get_mut) in Shape::FIELDS {
            let feature = get_mut(&mut row.features.shape);
            *feature = feature.or(*get(&whole));
        }
    }
}
