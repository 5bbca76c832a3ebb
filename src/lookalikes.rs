//! Ranks the cells of a run by their similarity to an image.

use rayon::prelude::*;

use crate::domain::Field;
use crate::error::{Result, bad_input};
use crate::measure::{ImageDescriptor, NormalisedImage};
use crate::store::{FieldReader, Row, Run};

/// A cell whose descriptor is further than this from the image's shows a different kind of pattern.
pub(crate) const MAX_SIMILAR_DISTANCE: f64 = 1.0;
/// A cell fits about as well as the best one if its distance exceeds the best by at most this. Two
/// random seeds at the same parameters differ by about as much.
const SEED_SCATTER: f64 = 0.25;
/// The distance of any species other than the watched one is multiplied by this.
const UNWATCHED_PENALTY: f64 = 1.25;

/// An image that is sought among fields.
pub(crate) struct Sought {
    /// Its values as they were read.
    pub field: Field,
    /// The ways in which it may be meant, of which the first is the likelier.
    pub polarities: Vec<Polarity>,
}

pub(crate) struct Polarity {
    /// Whether the image's low values are the field's high ones.
    pub is_inverted: bool,
    pub descriptor: ImageDescriptor,
    /// As a share of the image's width.
    pub wavelength: Option<f64>,
}

impl Sought {
    /// Returns `None` if the image has no pattern in a plane. Unless it is known to be inverted, it may be either way.
    pub fn new(field: Field, is_inverted: bool) -> Option<Self> {
        let polarity = |&is_inverted: &bool| {
            let values = field.narrow(0).into_iter().map(|it| if is_inverted { -it } else { it });
            let image = NormalisedImage::new(&Vec::from_iter(values), field.mesh, 1.0);
            Some(Polarity {
                is_inverted,
                descriptor: image.descriptor()?,
                wavelength: image.shape.wavelength,
            })
        };
        let polarities = [false, true][usize::from(is_inverted)..]
            .iter()
            .map(polarity)
            .collect::<Option<_>>()?;
        Some(Self { field, polarities })
    }
}

/// The first of some ways to read an image, unless another is nearer to a field by more than chance could make it, or alone resembles one. Each comes
/// with its least distance.
pub(crate) fn likeliest<T>(readings: impl IntoIterator<Item = (T, f64)>) -> Option<(T, f64)> {
    readings.into_iter().reduce(|best, next| {
        let is_alone = next.1 < MAX_SIMILAR_DISTANCE && best.1 >= MAX_SIMILAR_DISTANCE;
        if is_alone || 1.5 * next.1 + SEED_SCATTER / 2.0 < best.1 { next } else { best }
    })
}

/// The final field of a cell, if it is a pattern in a plane.
pub(crate) fn patterned_field(run: &Run, fields: &FieldReader, row: &Row) -> Result<Option<Field>> {
    if row.features.shape.is_line() || row.features.shape.is_solid() {
        return Ok(None);
    }
    let field = fields.field(&[row.cell])?;
    Ok(Some(if run.spec.model.shape.is_some() { field.extended() } else { field })
        .filter(Field::is_finite))
}

pub(crate) fn descriptor_of(field: &Field, species: usize) -> Option<ImageDescriptor> {
    NormalisedImage::new(&field.narrow(species), field.mesh, 1.0).descriptor()
}

pub(crate) struct Match<'a> {
    pub row: &'a Row,
    /// The species whose field is most similar to the image.
    pub species: usize,
    pub distance: f64,
    /// Whether the image's dark parts are taken for the high values. That is the same for all cells.
    pub is_inverted: bool,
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
    sought: &Sought,
    only: Option<usize>,
) -> Result<Vec<Match<'a>>> {
    let (spec, fields) = (&run.spec, run.fields()?);
    let describe = |row: &'a Row| {
        let field = patterned_field(run, &fields, row)?;
        let candidates =
            (0..spec.model.species.len()).filter(|&one| only.is_none_or(|only| only == one));
        Ok((
            row,
            Vec::from_iter(
                candidates.filter_map(|it| Some((it, descriptor_of(field.as_ref()?, it)?))),
            ),
        ))
    };
    let described = rows.par_iter().map(describe).collect::<Result<Vec<_>>>()?;
    let rank = |&Polarity { is_inverted, ref descriptor, .. }: &Polarity| {
        let nearest = |(row, all): &(&'a Row, Vec<(usize, ImageDescriptor)>)| {
            let matches = all.iter().map(|&(species, ref own)| {
                let penalty =
                    if species == only.unwrap_or(spec.watched) { 1.0 } else { UNWATCHED_PENALTY };
                Match { row, species, distance: penalty * own.distance(descriptor), is_inverted }
            });
            matches.min_by(|a, b| a.distance.total_cmp(&b.distance))
        };
        let mut matches = Vec::from_iter(described.iter().filter_map(nearest));
        matches.sort_by(|a, b| a.distance.total_cmp(&b.distance));
        matches.first().map(|it| it.distance).map(|least| (matches, least))
    };
    likeliest(sought.polarities.iter().filter_map(rank)).map(|it| it.0).ok_or_else(|| {
        bad_input!(
            "no cell of {} has a two-dimensional pattern to compare with; sweep other parameter values on a two-dimensional mesh",
            run.dir.display()
        )
    })
}

/// The best match of `ranked`, and those that fit about as well.
pub(crate) fn fitting<'a, 'b>(ranked: &'a [Match<'b>]) -> &'a [Match<'b>] {
    &ranked[..ranked.partition_point(|found| found.fits(ranked[0].distance))]
}
