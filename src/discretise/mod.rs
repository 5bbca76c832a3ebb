//! Time-stepping methods as tables of coefficients, and the steps at which they are stable.
//!
//! A *stage* evaluates the right side F once at every point, from that point's neighbours. The
//! engines run stages, and know nothing of the methods that are made of them.

mod layers;
mod limits;
mod methods;
mod passes;
#[cfg(test)]
mod tests;
mod walls;

pub(crate) use layers::{Combination, Layers, spectral_obstacle};
pub(crate) use limits::StabilityLimits;
pub(crate) use methods::{Family, Method, Stage, Step};
pub(crate) use passes::{Outside, Passes, changes_sign};
