//! Divides the rates of one cell into the part L u that is integrated exactly, and the rest N(u).
//!
//! L is the linearisation about the base state, without its odd derivatives. For reaction-diffusion
//! equations it is the diffusion alone, which needs no state.

use nalgebra::DMatrix;

use super::axes::Axes;
use super::linear::Linear;
use super::multipliers::{Multipliers, OperatorTerm};
use super::noise::gains;
use super::strips::Strips;
use crate::discretise::{Combination, Layers};
use crate::engine::Scheme;
use crate::engine::cpu::vector::Real;
use crate::expression::Inputs;
use crate::model::Parameters;
use crate::stability::{Scales, State};

/// A term of N counts as cancelled by L if less than this fraction of it is left.
const CANCELLED: f64 = 1e-12;

pub(super) struct Splitting<T> {
    pub parameters: Parameters,
    /// The part of L that comes from the reaction.
    pub jacobian: DMatrix<f64>,
    pub linear: Linear<T>,
    /// The derivatives that each layer begins with, and the part of N that is formed from modes.
    pub derivatives: Vec<Multipliers<T>>,
    pub remainder: Multipliers<T>,
    /// The factors on the modes of each noise.
    pub gains: Vec<Strips<T>>,
}

impl<T: Real> Splitting<T> {
    /// The reaction's Jacobian joins L only if the rates have a `local` part from which to subtract it.
    pub fn new<S>(
        scheme: &Scheme,
        parameters: &Parameters,
        (layers, local): (&Layers, bool),
        axes: &Axes<S, T>,
        modes: &Strips<T>,
    ) -> Self {
        let (model, inputs, count) = (&scheme.model, scheme.inputs(parameters), scheme.species());
        let (mut jacobian, transport) = if model.is_reaction_diffusion() {
            (DMatrix::zeros(count, count), model.transport(&inputs))
        } else {
            let base = State::at(
                model,
                &inputs,
                Scales::new(model, &inputs, scheme.measured).background().to_vec(),
            );
            (base.jacobian, base.transport)
        };
        jacobian.apply(|entry| *entry = if local && entry.is_finite() { *entry } else { 0.0 });
        let even = transport.without_odd_derivatives();
        let terms_of =
            |row: usize, combination: &Combination| terms(layers, &inputs, row, combination);
        let mut remainder: Vec<_> =
            layers.rates.iter().enumerate().flat_map(|(row, it)| terms_of(row, &it.1)).collect();
        for (powers, matrix) in even.terms() {
            for (row, channel) in (0..count * count).map(|entry| (entry / count, entry % count)) {
                let alike = remainder
                    .extract_if(.., |it| (it.row, it.powers, it.channel) == (row, powers, channel));
                let coefficient =
                    alike.map(|it| it.coefficient).sum::<f64>() - matrix[(row, channel)];
                if coefficient.abs() > CANCELLED * matrix[(row, channel)].abs() {
                    remainder.push(OperatorTerm { row, coefficient, powers, channel });
                }
            }
        }
        let multipliers =
            |terms: &[OperatorTerm]| Multipliers::new(terms, axes, inputs.spacing, modes);
        let of_layer = |layer: usize| {
            let own = layers.derivatives.iter().enumerate().filter(|(_, it)| it.1 == layer);
            multipliers(&Vec::from_iter(own.flat_map(|(row, it)| terms_of(row, &it.0))))
        };
        let steps = [inputs.spacing, parameters.dt];
        let gains = layers.noises.iter().map(|it| gains((&jacobian, &even), it.1, axes, steps));
        Self {
            parameters: parameters.clone(),
            gains: gains.collect(),
            linear: Linear::new(&jacobian, &even, axes, steps),
            jacobian,
            derivatives: (0..layers.count()).map(of_layer).collect(),
            remainder: multipliers(&remainder),
        }
    }
}

/// The terms of a `combination` that are not zero in this cell.
fn terms(
    layers: &Layers,
    inputs: &Inputs,
    row: usize,
    combination: &Combination,
) -> Vec<OperatorTerm> {
    let coefficients =
        layers.graph.formulas(&Vec::from_iter(combination.iter().map(|it| it.0))).at(inputs);
    let term =
        |(coefficient, &(_, powers, channel))| OperatorTerm { row, coefficient, powers, channel };
    coefficients.into_iter().zip(combination).map(term).filter(|it| it.coefficient != 0.0).collect()
}
