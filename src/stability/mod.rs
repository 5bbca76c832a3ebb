//! Linear stability of the uniform steady states.

mod curves;
#[cfg(test)]
mod tests;

use nalgebra::{Complex, Matrix2, Vector2};
use serde::{Deserialize, Serialize};
use strum::Display;

use crate::model::{Diffusion, Grid, Parameters, Rates};
pub(crate) use curves::{hopf, saddle_node, special_points, turing};

/// A discriminant this close to zero is rounding error: (0.04, 0.06) lies exactly on the fold.
const FOLD_TOLERANCE: f64 = 16.0 * f64::EPSILON;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, Serialize)]
#[strum(serialize_all = "lowercase")]
#[serde(rename_all = "lowercase")]
pub(crate) enum StateName {
    Red,
    Saddle,
    Blue,
}

/// What linear theory says about a point of the plane.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Display, Serialize, Deserialize)]
#[strum(serialize_all = "snake_case")]
#[serde(rename_all = "snake_case")]
pub(crate) enum Region {
    #[default]
    RedOnly,
    Fold,
    BlueStable,
    /// Blue is stable to uniform perturbations and unstable to a band of wavenumbers.
    Turing,
    BlueUnstable,
}

/// A uniform steady state.
#[derive(Clone, Copy, Debug)]
pub(crate) struct State {
    pub name: StateName,
    pub u: f64,
    pub v: f64,
    pub jacobian: Matrix2<f64>,
}

/// The top of a dispersion relation.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Peak {
    /// `None` when growth keeps rising with q, as it does for a species that does not diffuse.
    pub q: Option<f64>,
    pub growth: f64,
}

/// The red state, then the saddle and the blue state where they exist. On the fold those coincide.
pub(crate) fn steady_states(rates: Rates) -> Vec<State> {
    let mut states = vec![State::new(StateName::Red, 1.0, 0.0, rates)];
    if let Some(blue) = blue_state(rates) {
        let u = 1.0 - blue.u;
        states.extend([State::new(StateName::Saddle, u, rates.removal() / u, rates), blue]);
    }
    states
}

pub(crate) fn blue_state(rates: Rates) -> Option<State> {
    let discriminant = discriminant(rates)?;
    // The smaller root, in the form that does not cancel.
    let u = (1.0 - discriminant) / (2.0 * (1.0 + discriminant.sqrt()));
    Some(State::new(StateName::Blue, u, rates.removal() / u, rates)).filter(|_| u > 0.0)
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
        Some(blue) if blue.peak(diffusion).growth > 0.0 => Region::Turing,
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
pub(crate) fn wavenumbers(rates: Rates, diffusion: Diffusion) -> Vec<f64> {
    let slowest = if diffusion.du * diffusion.dv > 0.0 {
        diffusion.du.min(diffusion.dv)
    } else {
        diffusion.du.max(diffusion.dv)
    };
    let top =
        Some(1.2 * (rates.removal() / slowest).sqrt()).filter(|top| top.is_normal()).unwrap_or(1.0);
    (0..=200).map(|index| top * f64::from(index) / 200.0).collect()
}

impl State {
    fn new(name: StateName, u: f64, v: f64, rates: Rates) -> Self {
        let jacobian =
            Matrix2::new(-v * v - rates.feed, -2.0 * u * v, v * v, 2.0 * u * v - rates.removal());
        Self { name, u, v, jacobian }
    }

    /// The Jacobian's eigenvalues: larger real part first, then positive imaginary part first.
    pub fn eigenvalues(&self) -> [Complex<f64>; 2] {
        eigenvalues(&self.jacobian)
    }

    /// The dispersion relation: how fast a mode of wavenumber `q` grows.
    pub fn growth(&self, diffusion: Diffusion, q: f64) -> f64 {
        eigenvalues(&self.mode_matrix(diffusion, q * q))[0].re
    }

    pub fn peak(&self, diffusion: Diffusion) -> Peak {
        let Diffusion { du, dv } = diffusion;
        let jacobian = &self.jacobian;
        let at = |q: f64| Peak { q: Some(q), growth: self.growth(diffusion, q) };
        let other = if du == dv {
            None
        } else if du * dv == 0.0 {
            let growth = if dv == 0.0 { jacobian.m22 } else { jacobian.m11 };
            Some(Peak { q: None, growth })
        } else {
            // Where the derivative of the larger real eigenvalue with respect to q^2 vanishes.
            let coupling = (-jacobian.m12 * jacobian.m21 / (du * dv)).sqrt() * (du + dv);
            let q_squared = (jacobian.m11 - jacobian.m22 + coupling.copysign(du - dv)) / (du - dv);
            (q_squared > 0.0).then(|| at(q_squared.sqrt()))
        };
        let uniform = at(0.0);
        other.filter(|peak| peak.growth > uniform.growth).unwrap_or(uniform)
    }

    /// How fast the fastest mode of the grid grows under forward Euler, which turns an eigenvalue s
    /// into ln|1 + s dt| / dt. Near the Hopf curve even its sign differs from the equation's.
    pub fn growth_on(&self, grid: &Grid, parameters: &Parameters) -> f64 {
        let rates =
            grid.mode_eigenvalues().map(|q_squared| self.step_factor(parameters, q_squared));
        rates.fold(0.0, f64::max).ln() / parameters.dt
    }

    /// The factor by which one step multiplies a mode, in the long run.
    fn step_factor(&self, parameters: &Parameters, q_squared: f64) -> f64 {
        let step =
            Matrix2::identity() + self.mode_matrix(parameters.diffusion, q_squared) * parameters.dt;
        let discriminant = ((step.m11 - step.m22) / 2.0).powi(2) + step.m12 * step.m21;
        if discriminant < 0.0 {
            step.determinant().sqrt()
        } else {
            step.trace().abs() / 2.0 + discriminant.sqrt()
        }
    }

    fn mode_matrix(&self, diffusion: Diffusion, q_squared: f64) -> Matrix2<f64> {
        self.jacobian
            - Matrix2::from_diagonal(&Vector2::new(diffusion.du, diffusion.dv)) * q_squared
    }
}

fn eigenvalues(matrix: &Matrix2<f64>) -> [Complex<f64>; 2] {
    let mut values: [Complex<f64>; 2] = matrix.complex_eigenvalues().into();
    values.sort_by(|a, b| b.re.total_cmp(&a.re).then(b.im.total_cmp(&a.im)));
    values
}
