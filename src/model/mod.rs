//! The Gray-Scott model in physical units:
//!
//! ```text
//! du/dt = Du lap(u) - u v^2 + F (1 - u)
//! dv/dt = Dv lap(v) + u v^2 - (F + k) v
//! ```
//!
//! The grid is cell-centred and indexed `[y, x]`: point `i` lies at `(i + 1/2) dx`, and a Neumann
//! wall lies half a spacing beyond the outermost point. Time advances by forward Euler, as in
//! Pearson (1993), whose map depends on that scheme's bias. No value is ever clamped.

mod grid;
mod protocol;
mod start;

pub(crate) use grid::{Boundary, Field, Grid, Mesh, Stencil};
pub(crate) use protocol::Protocol;
pub(crate) use start::{Pattern, StartRandom};

/// The reaction's two rates.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Rates {
    pub feed: f64,
    pub kill: f64,
}

impl Rates {
    /// The rate at which V is removed, F + k.
    pub fn removal(self) -> f64 {
        self.feed + self.kill
    }

    /// The reaction terms of `(du/dt, dv/dt)`.
    pub fn reaction(self, u: f64, v: f64) -> (f64, f64) {
        let autocatalysis = u * v * v;
        (self.feed * (1.0 - u) - autocatalysis, autocatalysis - self.removal() * v)
    }

    /// Identifies a point of the plane exactly, for sets and maps.
    pub fn key(self) -> (u64, u64) {
        (self.feed.to_bits(), self.kill.to_bits())
    }
}

/// The diffusion coefficients of U and V.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Diffusion {
    pub du: f64,
    pub dv: f64,
}

/// Everything that may differ between two cells stepped side by side.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Parameters {
    pub rates: Rates,
    pub diffusion: Diffusion,
    pub dt: f64,
}

#[cfg(test)]
impl Parameters {
    /// Pearson's diffusion and time step at the given rates.
    pub fn pearson(feed: f64, kill: f64) -> Self {
        let settings = Protocol::Pearson.settings();
        Self { rates: Rates { feed, kill }, diffusion: settings.diffusion, dt: settings.dt }
    }
}
