//! Ranks the cells of a run by their similarity to an image.

use rayon::prelude::*;

use crate::error::{Result, bad_input};
use crate::measure::{ImageDescriptor, NormalisedImage};
use crate::store::{Row, Run};

/// A cell whose descriptor is further than this from the image's shows a different kind of pattern.
pub(crate) const MAX_SIMILAR_DISTANCE: f64 = 1.0;
/// A cell fits about as well as the best one if its distance exceeds the best by at most this. Two
/// random seeds at the same parameters differ by about as much.
const SEED_SCATTER: f64 = 0.25;
/// The distance of any species other than the watched one is multiplied by this.
const UNWATCHED_PENALTY: f64 = 1.25;

pub(crate) struct Match<'a> {
    pub row: &'a Row,
    /// The species whose field is most similar to the image.
    pub species: usize,
    pub distance: f64,
}

impl Match<'_> {
    /// Whether this match is about as good as one at the `best` distance.
    pub fn fits(&self, best: f64) -> bool {
        self.distance <= best + SEED_SCATTER
    }
}

/// Every cell with a two-dimensional pattern, nearest first. It is an error if there is none. If
/// `only` is given, only that species is compared.
pub(crate) fn ranked<'a>(
    run: &Run,
    rows: &'a [Row],
    wanted: &ImageDescriptor,
    only: Option<usize>,
) -> Result<Vec<Match<'a>>> {
    let (spec, fields) = (&run.spec, run.fields()?);
    let nearest = |row: &'a Row| {
        let field = fields.field(&[row.cell])?;
        let field = if spec.model.shape.is_some() { field.extended() } else { field };
        let candidates =
            (0..spec.model.species.len()).filter(|&one| only.is_none_or(|only| only == one));
        let matches = candidates.filter(|_| field.is_finite()).filter_map(|species| {
            let descriptor =
                NormalisedImage::new(&field.narrow(species), field.mesh, 1.0).descriptor()?;
            let penalty =
                if species == only.unwrap_or(spec.watched) { 1.0 } else { UNWATCHED_PENALTY };
            Some(Match { row, species, distance: penalty * descriptor.distance(wanted) })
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
            "no cell of {} has a two-dimensional pattern to compare with; sweep other parameter values on a two-dimensional mesh",
            run.dir.display()
        ));
    }
    Ok(matches)
}

/// The best match of `ranked`, and those that fit about as well.
pub(crate) fn fitting<'a, 'b>(ranked: &'a [Match<'b>]) -> &'a [Match<'b>] {
    &ranked[..ranked.partition_point(|found| found.fits(ranked[0].distance))]
}
