//! The cells of a run that look most like a picture.

use rayon::prelude::*;

use crate::error::{Result, bad_input};
use crate::measure::{Likeness, Still};
use crate::store::{Row, Run};

/// A cell at a greater distance than this shows another kind of pattern.
pub(crate) const UNLIKE: f64 = 1.0;
/// A cell fits about as well as the best one if it is no further than this beyond it. Two seeds of
/// one cell differ by about as much.
const SCATTER: f64 = 0.25;
/// Any species but the watched one counts as this many times as far.
const UNWATCHED: f64 = 1.25;

pub(crate) struct Match<'a> {
    pub row: &'a Row,
    /// The one whose field is most alike.
    pub species: usize,
    pub distance: f64,
}

impl Match<'_> {
    /// Whether it is about as near as the `best` distance.
    pub fn fits(&self, best: f64) -> bool {
        self.distance <= best + SCATTER
    }
}

/// Every patterned cell, nearest first. There is at least one.
pub(crate) fn ranked<'a>(
    run: &Run,
    rows: &'a [Row],
    wanted: &Likeness,
    only: Option<usize>,
) -> Result<Vec<Match<'a>>> {
    let (spec, fields) = (&run.spec, run.fields()?);
    let nearest = |row: &'a Row| {
        let field = fields.field(&[row.cell])?;
        let candidates =
            (0..spec.model.species.len()).filter(|&one| only.is_none_or(|only| only == one));
        let matches = candidates.filter(|_| field.is_finite()).filter_map(|species| {
            let likeness = Still::new(&field.narrow(species), field.mesh, 1.0).likeness()?;
            let handicap = if species == only.unwrap_or(spec.watched) { 1.0 } else { UNWATCHED };
            Some(Match { row, species, distance: handicap * likeness.distance(wanted) })
        });
        Ok(matches.min_by(|a, b| a.distance.total_cmp(&b.distance)))
    };
    let patterned = rows
        .par_iter()
        .filter(|row| !row.features.shape.is_line() && !row.features.shape.is_solid());
    let mut matches =
        patterned.filter_map(|row| nearest(row).transpose()).collect::<Result<Vec<_>>>()?;
    matches.sort_by(|a, b| a.distance.total_cmp(&b.distance));
    if matches.is_empty() {
        return Err(bad_input!(
            "no cell of {} has a pattern in a plane to compare with; sweep other values, in two dimensions",
            run.dir.display()
        ));
    }
    Ok(matches)
}

/// The first of `ranked`, and those that fit about as well.
pub(crate) fn fitting<'a, 'b>(ranked: &'a [Match<'b>]) -> &'a [Match<'b>] {
    &ranked[..ranked.partition_point(|found| found.fits(ranked[0].distance))]
}
