//! Time-stepping methods as tables of coefficients, and the steps at which they are stable.
//!
//! A *stage* evaluates the right side F once at every point, from that point's neighbours. The
//! engines run stages, and know nothing of the methods that are made of them.

mod limits;
mod methods;
#[cfg(test)]
mod tests;

pub(crate) use limits::StabilityLimits;
pub(crate) use methods::{Family, Method, Stage, Step};
