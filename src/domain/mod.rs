//! Grids, the fields that live on them, and the running statistics of a field.
//!
//! A grid is cell-centred and indexed `[z, y, x]`: point `i` lies at `(i + 1/2) dx`, and a wall lies
//! half a spacing beyond the outermost point.

mod boundary;
mod differences;
mod field;
mod grid;
mod landscape;
mod mesh;
mod numerics;
mod random;
mod region;
mod rim;
mod tally;
mod vectorised;

pub(crate) use boundary::{Boundaries, Boundary, Side};
pub(crate) use differences::Differences;
pub(crate) use field::{Field, narrowed};
pub(crate) use grid::{Grid, Stencil};
pub(crate) use landscape::Landscape;
pub(crate) use mesh::Mesh;
pub(crate) use numerics::{Integrator, Numerics, Precision};
pub(crate) use random::{Random, noise_key, uniform_number};
pub(crate) use region::Region;
pub(crate) use rim::Rim;
pub(crate) use tally::{Plane, Probe, Tally, summarise};
pub(crate) use vectorised::{once, vectorised};
