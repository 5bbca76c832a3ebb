//! The named numerical set-ups.

use crate::domain::{Boundaries, Boundary, Grid, Mesh, Stencil};
use crate::profile::Protocol;

const fn periodic(side: usize, length: f64, stencil: Stencil) -> Grid {
    Grid {
        mesh: Mesh::plane(side, side),
        length,
        stencil,
        boundary: Boundaries([Boundary::Periodic; 3]),
    }
}

/// Pearson (1993). He does not name his stencil, and the 5-point one reproduces his map.
pub(super) const PEARSON: Protocol = Protocol {
    name: "pearson",
    grid: periodic(256, 2.5, Stencil::Five),
    values: &[2e-5, 1e-5],
    dt: 1.0,
    time: 200_000.0,
    start: "square",
    start_size: 20.0 * 2.5 / 256.0,
    pitfall: None,
};

pub(super) const PROTOCOLS: [Protocol; 3] = [
    PEARSON,
    // Munafo's xmorphia. The mesh follows from his dx = 1/143, and the stencil and the time are ours.
    Protocol {
        name: "munafo",
        grid: periodic(458, 3.2, Stencil::Five),
        dt: 0.5,
        start: "rectangles",
        ..PEARSON
    },
    // The tutorials' "Du = 1, Dv = 0.5", whose kernel is 0.3 times the 9-point Laplacian.
    Protocol {
        name: "sims",
        grid: periodic(256, 256.0, Stencil::Nine),
        values: &[0.3, 0.15],
        dt: 1.0,
        time: 50_000.0,
        start: "drops",
        start_size: 20.0,
        pitfall: Some((
            1.0,
            "The sims protocol already holds Du = 1 and Dv = 0.5, scaled by the 0.3 of its kernel: leave out --du and --dv",
        )),
    },
];
