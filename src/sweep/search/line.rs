//! Steps a cell's equations on a line or a radius, with the same engine as a full run.

use std::sync::Arc;

use crate::domain::{Boundary, Field, Grid, Integrator, Mesh, Precision};
use crate::engine::cpu::InstructionSet;
use crate::engine::{Engine, Order, Scheme};
use crate::error::Result;
use crate::model::{MAX_SPECIES, Model, Parameters};

/// Steps are never made to end at a time that is observed.
const NO_LANDING: u64 = 1 << 20;
/// A line has this many points for each of the medium's finest lengths.
pub(super) const POINTS_PER_LENGTH: f64 = 1.6;
/// A line is first looked at after this many ticks, and from then on at this multiple of the time
/// before. A front then cannot cross it between two looks.
const FIRST_LOOK: f64 = 4.0;
const LOOK_RATIO: f64 = 1.25;

/// The number of ticks from the look at `time`, which is in ticks, to the next.
pub(super) fn ticks_to_next_look(time: f64) -> u32 {
    (time * (LOOK_RATIO - 1.0)).max(FIRST_LOOK) as u32
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum LineKind {
    /// It runs outwards from the centre of a symmetric disturbance.
    Short,
    /// The same for a disturbance that has spread over most of a short line.
    Long,
    /// The same for a pulse whose back has not formed by the end of a long line.
    VeryLong,
    /// It is periodic, and keeps the advection along x that the others leave out.
    Ring,
    /// It runs from a peak of a lattice to halfway to the next.
    Cell,
}

impl LineKind {
    /// Whether a pattern is meant to fill the line, so that nothing can spread on it.
    pub fn is_periodic(self) -> bool {
        matches!(self, Self::Ring | Self::Cell)
    }

    pub fn mesh(self) -> Mesh {
        Mesh::plane([256, 2048, 8192, 512, 32][self as usize], 1)
    }
}

/// An engine for each kind of line, made when it is first needed.
pub(super) struct Lines {
    /// The equations without and with advection, from [`Model::on_a_line`].
    models: [Arc<Model>; 2],
    engines: [Option<Box<dyn Engine>>; 5],
}

pub(super) type Haste = [f64; MAX_SPECIES];

/// How a line is stepped.
#[derive(Clone, Copy)]
pub(super) struct LineSetup<'a> {
    pub parameters: &'a [f64],
    /// The dimension d in the Laplacian `u'' + (d - 1) u' / r`.
    pub dimensions: usize,
    /// The factor on the rate of each species, unless all are 1.
    pub haste: Option<Haste>,
    pub dx: f64,
    /// The unit in which its time is counted.
    pub tick: f64,
    pub tolerance: f64,
}

impl Lines {
    pub fn new(models: [Arc<Model>; 2]) -> Self {
        Self { models, engines: Default::default() }
    }

    pub fn load(&mut self, kind: LineKind, setup: &LineSetup, field: &Field) -> Result<()> {
        let is_ring = kind == LineKind::Ring;
        let engine = self.engines[kind as usize].get_or_insert_with(|| {
            let boundary = if is_ring { Boundary::Periodic } else { Boundary::Neumann };
            let grid = Grid {
                mesh: kind.mesh(),
                length: 1.0,
                boundary: boundary.into(),
                ..Grid::default()
            };
            let scheme = Scheme {
                integrator: Integrator::Adaptive,
                precision: Precision::Double,
                ..Scheme::new(self.models[usize::from(is_ring)].clone(), grid, 0)
            };
            InstructionSet::best().engine(&scheme, 1)
        });
        let haste = setup.haste.unwrap_or([1.0; MAX_SPECIES]);
        let values = [setup.parameters, &[setup.dimensions as f64 - 1.0], &haste].concat();
        let parameters = Parameters {
            tolerance: Some(setup.tolerance),
            length: Some(setup.dx * kind.mesh().nx as f64),
            ..Parameters::new(values, setup.tick)
        };
        engine.load(0, &parameters, field, None)
    }

    /// Advances the line that was loaded last of this kind, and returns its field.
    pub fn advance(&mut self, kind: LineKind, ticks: u32) -> Result<Field> {
        let engine =
            self.engines[kind as usize].as_mut().expect("a line is loaded before it is stepped");
        let order =
            Order { fetch_field: true, steps_to_landing: NO_LANDING, ..Order::advance(0, ticks) };
        let field = engine.run(&[order])?.pop().and_then(|reply| reply.field);
        Ok(field.expect("an engine answers what it is asked"))
    }
}
