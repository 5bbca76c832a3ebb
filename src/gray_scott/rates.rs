//! The parameters by their names.

/// The reaction's two rates, F and k.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Rates {
    pub feed: f64,
    pub kill: f64,
}

impl Rates {
    pub fn of(values: &[f64]) -> Self {
        Self { feed: values[0], kill: values[1] }
    }

    /// The rate at which v is removed, F + k.
    pub fn removal(self) -> f64 {
        self.feed + self.kill
    }
}

/// The diffusivities of u and v.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Diffusion {
    pub du: f64,
    pub dv: f64,
}

impl Diffusion {
    pub fn of(values: &[f64]) -> Self {
        Self { du: values[2], dv: values[3] }
    }
}
