//! The range, mean and standard deviation of a field, and the limits below which it shows nothing.

/// A field whose range is below this many units is flat: whatever shapes it has are ripples or rounding.
pub(crate) const FLAT_RANGE: f64 = 0.02;

/// A field with more than this share of its variance at the scale of the mesh has no shapes.
pub(crate) const MESH_NOISE: f64 = 0.5;

pub(super) fn mean_and_std(values: impl Iterator<Item = f64> + Clone) -> (f64, f64) {
    let (count, sum) =
        values.clone().fold((0.0, 0.0), |(count, sum), value| (count + 1.0, sum + value));
    let mean = sum / count;
    (mean, (values.map(|value| (value - mean).powi(2)).sum::<f64>() / count).sqrt())
}

pub(crate) fn range(values: &[f32]) -> [f64; 2] {
    crate::domain::summarise(values).0.map(f64::from)
}
