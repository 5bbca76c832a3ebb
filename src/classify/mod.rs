//! Features in, labels out. Nothing here sees a field, a parameter or an equation.

mod dynamics;
mod label;
pub(crate) mod letters;
mod numerics;
mod outcome;
pub(crate) mod patterns;
mod tree;

pub(crate) use dynamics::Dynamics;
pub(crate) use label::Label;
pub(crate) use letters::{Family, Regime};
pub(crate) use numerics::{Caveat, Domain};
pub(crate) use outcome::{Counts, Outcome};
pub(crate) use patterns::{Pattern, Phase};

/// A flat field that repeats this well oscillates.
const PERIODIC: f64 = 0.6;

/// A number in about two significant digits.
fn brief(value: f64) -> String {
    match value.abs() {
        0.0 | 10.0.. => format!("{value:.0}"),
        0.01.. => format!("{value:.2}"),
        _ => format!("{value:.1e}"),
    }
}
