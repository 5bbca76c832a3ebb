//! The linear theory of a spec's model: at one point, along one parameter, or in the plane of two.

use super::values::{Span, Values};
use super::{Axis, Spec};
use crate::error::{Result, bad_input};
use crate::stability::{Analysis, Curve, Threshold, curves, thresholds};

/// The index of a parameter, and the interval over which it varies.
pub(crate) type ParameterRange = (usize, Span);

/// Maps the unit square to the parameters, of which those outside `ranges` keep their `values`.
fn chart<'a>(
    values: &'a [f64],
    ranges: &'a [ParameterRange],
) -> impl Fn([f64; 2]) -> Vec<f64> + Sync + 'a {
    move |shares| {
        let mut values = values.to_vec();
        ranges.iter().zip(shares).for_each(|(&(axis, span), share)| values[axis] = span.at(share));
        values
    }
}

impl Spec {
    /// The first value of each parameter, which is NaN if it has none. A model without uniform
    /// states is refused.
    pub fn first_parameters(&self) -> Result<Vec<f64>> {
        self.check_signs()?;
        if self.model.varies_in_space() {
            return Err(bad_input!(
                "the model varies in space, so it has no uniform states; give each parameter one value with --set"
            ));
        }
        if self.model.is_forced() {
            return Err(bad_input!(
                "the model depends on time, so it has no steady states; freeze the time with --set t=VALUE"
            ));
        }
        let first =
            |axis: &Axis| axis.values.first().copied().or_else(|| axis.given.as_ref()?.least());
        let values: Vec<_> = self.axes[..self.dt_axis()]
            .iter()
            .map(|axis| first(axis).unwrap_or(f64::NAN))
            .collect();
        let values = self.model.derive(&self.inputs(&values));
        self.admit_totals(&[&values])?;
        Ok(values)
    }

    /// The parameters that have more than one value, each with its two ends.
    pub fn parameter_ranges(&self) -> Vec<ParameterRange> {
        let span = |axis: usize| match &self.axes[axis].given {
            Some(Values::Span(span)) => Some((axis, *span)),
            _ if self.axes[axis].values.len() < 2 => None,
            _ => {
                let values = self.axes[axis].values.iter().copied();
                let ends = [values.clone().reduce(f64::min)?, values.reduce(f64::max)?];
                Some((axis, Span { ends, is_log: self.axes[axis].is_log() }))
            }
        };
        self.free_axes().filter_map(span).collect()
    }

    /// The uniform states at these parameter `values`, with their stability.
    pub fn analysis(&self, values: &[f64]) -> Result<Analysis> {
        self.admit_well_posed(values)?;
        Ok(match self.profile {
            Some(profile) => profile.theory.analysis(values),
            None => Analysis::new(&self.model, values, self.watched),
        })
    }

    /// The bifurcations along one parameter, each with that parameter's value.
    pub fn bifurcations_along(
        &self,
        values: &[f64],
        range: ParameterRange,
    ) -> Vec<(f64, Threshold)> {
        let found = thresholds(&self.model, &chart(values, &[range]), range.1.share_of_zero());
        found.into_iter().map(|it| (range.1.at(it.place[0]), it)).collect()
    }

    /// Returns the bifurcation curves in the plane of two parameters, in parameter coordinates.
    pub fn curves_over(&self, values: &[f64], ranges: [ParameterRange; 2]) -> Vec<Curve> {
        let mut found = curves(&self.model, &chart(values, &ranges));
        for place in found.iter_mut().flat_map(|curve| &mut curve.places) {
            *place = [0, 1].map(|side| ranges[side].1.at(place[side]));
        }
        found
    }
}
