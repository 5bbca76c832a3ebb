//! The starts that a profile has under names of its own.

use crate::domain::{Field, Grid, Random};

/// Draws a start without its noise, from the grid, the cell's parameters and the size of its shapes.
pub(crate) type Painter = fn(&Grid, &[f64], f64, &mut Random) -> Field;

#[derive(Debug)]
pub(crate) struct NamedStart {
    pub name: &'static str,
    /// The relative noise that it has unless the user sets another.
    pub noise: f64,
    pub has_random_shapes: bool,
    /// Whether its shapes have a size of their own, and not one that follows the domain.
    pub has_length: bool,
    pub draw: Painter,
}

impl PartialEq for NamedStart {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}
