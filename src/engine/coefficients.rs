//! The hand-written time step for equations of Gray-Scott's form, as both engines compute it:
//!
//! ```text
//! du/dt = a lap(u) - u v^2 + b u + c
//! dv/dt = d lap(v) + u v^2 + e v
//! ```

use crate::domain::{Grid, Precision, Stencil};
use crate::expression::{Formulas, Inputs, Operator, Symbol};
use crate::model::polynomial::monomial;
use crate::model::{Model, Parameters};

/// Added to each species at every step. A dying v then levels off near 1e-17 instead of decaying
/// into denormal numbers, which are slow on many processors. It rides on a fused multiply-add, so
/// it costs nothing, and its square is still a normal number.
const DENORMAL_GUARD: f64 = 1e-18;

/// The coefficients a, b, c, d and e of a model, if its equations have this form.
pub(super) fn gray_scott_form(model: &Model) -> Option<Formulas> {
    let (mut graph, rates) = (model.species.len() == 2).then(|| model.polynomials())??;
    let (mut rates, [u, v]) = (<[_; 2]>::try_from(rates).ok()?, [0, 1].map(Symbol::Species));
    let laplacian = |species| Symbol::Operator(Operator::Laplacian, species);
    let zero = graph.number(0.0);
    let mut take = |species: usize, factors: &[Symbol]| {
        rates[species].remove(&monomial(factors.iter().copied())).unwrap_or(zero)
    };
    let cubic = [0, 1].map(|species| graph.value(take(species, &[u, v, v])));
    let others = [
        take(0, &[laplacian(0)]),
        take(0, &[u]),
        take(0, &[]),
        take(1, &[laplacian(1)]),
        take(1, &[v]),
    ];
    let has_no_other_term = rates.iter().all(|rate| rate.is_empty());
    (cubic == [Some(-1.0), Some(1.0)] && has_no_other_term).then(|| graph.formulas(&others))
}

/// With `sum` the stencil's weighted sum of a species' neighbourhood, a step of dt = 1 is
///
/// ```text
/// u' = u_spread sum_u + (u_keep - v v) u + u_source
/// v' = v_spread sum_v + (v_keep + u v) v + v_source
/// ```
///
/// For any other dt the cubic terms carry the factor dt, and the right-hand sides are increments to
/// u and v. Folding the 1 into `keep` would round away the digits of F dt as dt shrinks.
///
/// The 5- and 7-point `sum` is that of the nearest neighbours. The 9-point one has the separable
/// weights `[1 4 1] x [1 4 1]`, and `keep` makes up for its centre weight.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Coefficients {
    /// Each of these three is for u and for v.
    pub spread: [f64; 2],
    pub keep: [f64; 2],
    pub source: [f64; 2],
    pub dt: f64,
}

pub(super) fn is_incremental(dt: f64) -> bool {
    dt != 1.0
}

impl Coefficients {
    /// `form` is what [`gray_scott_form`] gives.
    pub fn new(
        form: &Formulas,
        grid: &Grid,
        parameters: &Parameters,
        precision: Precision,
    ) -> Self {
        let [a, b, c, d, e] = form.at(&Inputs::of(&parameters.values))[..] else {
            unreachable!("the form has five coefficients")
        };
        let dt = parameters.dt;
        let (divisor, weight_sum) = match grid.stencil {
            Stencil::Five => (1.0, 4.0),
            Stencil::Seven => (1.0, 6.0),
            Stencil::Nine => (6.0, 36.0),
        };
        let own = if is_incremental(dt) { 0.0 } else { 1.0 };
        let fold = |diffusivity: f64, growth: f64| {
            let spread = diffusivity * dt / (divisor * grid.dx().powi(2));
            // `keep` is made from the rounded `spread`, so a flat field feels no diffusion.
            let spread = precision.round(spread);
            (spread, own - weight_sum * spread + growth * dt)
        };
        let (u_spread, u_keep) = fold(a, b);
        let (v_spread, v_keep) = fold(d, e);
        // A v that grows never becomes denormal, and must not be seeded where it is zero.
        let source = [c * dt + DENORMAL_GUARD, if e <= 0.0 { DENORMAL_GUARD } else { 0.0 }];
        Self { spread: [u_spread, v_spread], keep: [u_keep, v_keep], source, dt }
    }

    /// In the order of `shaders/gray_scott.wgsl`.
    pub fn numbers(&self) -> Vec<f64> {
        [self.spread, self.keep, self.source, [self.dt, 0.0]].concat()
    }
}
