//! The uniform states and their stability, in closed form.

use nalgebra::{DMatrix, DVector};
use strum::Display;

use super::rates::{Diffusion, Rates};
use crate::model::Transport;
use crate::stability::{Analysis, NamedState, State};

/// In the order of [`steady_states`].
const STATE_NAMES: [&str; 3] = ["red", "saddle", "blue"];
/// A discriminant this close to zero is rounding error: (0.04, 0.06) lies exactly on the fold.
const FOLD_TOLERANCE: f64 = 16.0 * f64::EPSILON;

/// What linear theory says about a point of the plane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Region {
    RedOnly,
    Fold,
    BlueStable,
    /// Blue is stable to uniform perturbations and unstable to a band of wavenumbers.
    Turing,
    BlueUnstable,
}

/// The red state, then the saddle and the blue state where they exist. On the fold those coincide.
pub(crate) fn steady_states(rates: Rates) -> Vec<State> {
    let mut states = vec![state(1.0, 0.0, rates)];
    if let Some(blue) = blue_state(rates) {
        let u = 1.0 - blue.values[0];
        states.extend([state(u, rates.removal() / u, rates), blue]);
    }
    states
}

pub(crate) fn blue_state(rates: Rates) -> Option<State> {
    let discriminant = discriminant(rates)?;
    // The smaller root, in the form that does not cancel.
    let u = (1.0 - discriminant) / (2.0 * (1.0 + discriminant.sqrt()));
    Some(state(u, rates.removal() / u, rates)).filter(|_| u > 0.0)
}

/// `1 - 4 (F + k)^2 / F` where that is not negative, and exactly zero on the fold.
fn discriminant(rates: Rates) -> Option<f64> {
    let value = 1.0 - 4.0 * rates.removal().powi(2) / rates.feed;
    (value >= -FOLD_TOLERANCE).then_some(if value > FOLD_TOLERANCE { value } else { 0.0 })
}

pub(crate) fn region(rates: Rates, diffusion: Diffusion) -> Region {
    match blue_state(rates) {
        None => Region::RedOnly,
        Some(_) if discriminant(rates) == Some(0.0) => Region::Fold,
        Some(blue) if blue.eigenvalues()[0].re > 0.0 => Region::BlueUnstable,
        Some(blue) if diffusion.about(blue.clone()).peak().growth > 0.0 => Region::Turing,
        Some(_) => Region::BlueStable,
    }
}

impl Region {
    pub fn words(self) -> &'static str {
        match self {
            Self::RedOnly => "only the red state exists",
            Self::Fold => "on the fold, where the saddle and the blue state meet",
            Self::BlueStable => "the blue state is stable",
            Self::Turing => "the blue state is Turing-unstable",
            Self::BlueUnstable => "the blue state is unstable even when uniform",
        }
    }
}

/// Evenly spaced wavenumbers from 0 to where diffusion has overcome the reaction.
fn wavenumbers(rates: Rates, diffusion: Diffusion) -> Vec<f64> {
    let slowest = if diffusion.du * diffusion.dv > 0.0 {
        diffusion.du.min(diffusion.dv)
    } else {
        diffusion.du.max(diffusion.dv)
    };
    let top =
        Some(1.2 * (rates.removal() / slowest).sqrt()).filter(|top| top.is_normal()).unwrap_or(1.0);
    (0..=200).map(|index| top * f64::from(index) / 200.0).collect()
}

pub(crate) fn analysis(rates: Rates, diffusion: Diffusion) -> Analysis {
    let region = region(rates, diffusion);
    let named = |(state, name): (State, &str)| NamedState {
        name: name.into(),
        stability: state.stability(),
        peak: state.peak(),
        state,
    };
    let states: Vec<_> = steady_states(rates)
        .into_iter()
        .map(|it| diffusion.about(it))
        .zip(STATE_NAMES)
        .map(named)
        .collect();
    Analysis {
        base: states.iter().position(|state| state.name == "blue"),
        states,
        region: region.to_string(),
        verdict: region.words().into(),
        wavenumbers: wavenumbers(rates, diffusion),
    }
}

fn state(u: f64, v: f64, rates: Rates) -> State {
    let jacobian = DMatrix::from_row_slice(
        2,
        2,
        &[-v * v - rates.feed, -2.0 * u * v, v * v, 2.0 * u * v - rates.removal()],
    );
    let transport = Diffusion { du: 0.0, dv: 0.0 }.transport();
    State { values: vec![u, v], jacobian, transport, conserved: 0 }
}

impl Diffusion {
    pub fn transport(self) -> Transport {
        let diffusion = DMatrix::from_diagonal(&DVector::from_vec(vec![self.du, self.dv]));
        Transport {
            diffusion,
            advection: [(); 3].map(|()| DMatrix::zeros(2, 2)),
            others: Vec::new(),
        }
    }

    /// A state of the reaction alone, with this diffusion.
    pub fn about(self, state: State) -> State {
        State { transport: self.transport(), ..state }
    }
}
