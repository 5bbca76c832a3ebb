//! The shape of a domain within its box: a disc, an expression that is positive inside, or a picture.

use std::fmt;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

use super::Model;
use crate::domain::{Grid, Mesh, Region, Rim, Side};
use crate::expression::{Formulas, Inputs};

/// The number of recent geometries that are kept.
const MOST_KNOWN: usize = 32;
/// The outline of a picture counts as smooth over this many pixels.
const GRAIN: f64 = 2.5;

#[derive(Clone)]
pub(crate) enum Outline<Expression> {
    /// The disc or the ball that fits the box.
    Disc,
    Expression(Expression),
    /// Whether each pixel is inside, with the bottom row first. It is fitted into the box without distortion.
    Picture(Mesh, Arc<[bool]>),
}

impl<T> fmt::Debug for Outline<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Outline").finish_non_exhaustive()
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Shape {
    pub outline: Outline<Formulas>,
    known: Arc<Mutex<Vec<Known>>>,
}

/// A recent geometry, after its [`Shape::key`].
type Known = (Grid, Vec<f64>, Arc<Geometry>);

/// A shape on the mesh of one cell.
#[derive(Debug)]
pub(crate) struct Geometry {
    pub rim: Rim,
    stiffness: OnceLock<f64>,
    /// The lowest eigenvalues of minus the Laplacian, times dx^2, under the model's conditions.
    pub eigenvalues: OnceLock<Vec<f64>>,
}

impl Shape {
    pub(super) fn new(outline: Outline<Formulas>) -> Self {
        Self { outline, known: Arc::default() }
    }

    /// All that the shape's points depend on: the grid, and the values of some of the `parameters`.
    pub fn key(&self, grid: &Grid, parameters: &[f64]) -> (Grid, Vec<f64>) {
        match &self.outline {
            Outline::Expression(formula) => {
                (*grid, formula.parameters().map(|it| parameters[it]).collect())
            }
            // These only scale with the box.
            _ => (Grid { length: 1.0, ..*grid }, Vec::new()),
        }
    }

    pub fn on(&self, grid: &Grid, parameters: &[f64]) -> Arc<Geometry> {
        let (grid, used) = self.key(grid, parameters);
        if let Some(known) = self.known.lock().iter().find(|it| it.0 == grid && it.1 == used) {
            return known.2.clone();
        }
        let geometry = Arc::new(Geometry {
            rim: self.rim(&grid, parameters),
            stiffness: OnceLock::new(),
            eigenvalues: OnceLock::new(),
        });
        let mut known = self.known.lock();
        known.truncate(MOST_KNOWN - 1);
        known.insert(0, (grid, used, geometry.clone()));
        geometry
    }

    fn rim(&self, grid: &Grid, parameters: &[f64]) -> Rim {
        let (inputs, sides, centre) = (grid.inputs(parameters), grid.sides(), grid.centre());
        match &self.outline {
            Outline::Disc => {
                let radius = sides[..grid.mesh.dimensions()]
                    .iter()
                    .fold(f64::MAX, |least, it| least.min(it / 2.0));
                let square =
                    |at: [f64; 3]| (0..3).map(|it| (at[it] - centre[it]).powi(2)).sum::<f64>();
                Rim::new(grid, |at| radius * radius - square(at), 0.0)
            }
            Outline::Expression(formula) => {
                let mut nodes = Vec::new();
                let level = |position| {
                    formula.first(&mut nodes, |it| Inputs { position, ..inputs }.value(it))
                };
                Rim::new(grid, level, 0.0)
            }
            Outline::Picture(mesh, inside) => {
                let lens = [mesh.nx as f64, mesh.ny as f64];
                let pixel = (sides[0] / lens[0]).min(sides[1] / lens[1]);
                let level = |at: [f64; 3]| {
                    let [x, y] =
                        [0, 1].map(|it| ((at[it] - centre[it]) / pixel + lens[it] / 2.0).floor());
                    let is_shown = (0.0..lens[0]).contains(&x) && (0.0..lens[1]).contains(&y);
                    f64::from(is_shown && inside[mesh.point([x as usize, y as usize, 0])])
                };
                Rim::new(grid, level, GRAIN * pixel)
            }
        }
    }
}

impl Model {
    /// The shape of a cell on this grid, unless the cell fills its box.
    pub fn geometry(&self, grid: &Grid, parameters: &[f64]) -> Option<Arc<Geometry>> {
        Some(self.shape.as_ref()?.on(grid, parameters))
    }

    /// Whether the domain is the disc or the ball, which reaches no wall of its box.
    pub fn is_round(&self) -> bool {
        self.shape.as_ref().is_some_and(|it| matches!(it.outline, Outline::Disc))
    }

    /// The points inside that shape.
    pub fn region(&self, grid: &Grid, parameters: &[f64]) -> Option<Arc<Region>> {
        Some(self.geometry(grid, parameters)?.rim.region.clone())
    }

    /// The factor by which the walls raise the spectral radius of the transport terms.
    pub fn wall_stiffness(&self, grid: &Grid, parameters: &[f64]) -> f64 {
        let is_clamped = self.walls.all().any(|(_, it)| it.value.and(it.slope).is_some());
        let of_laplacian = self.geometry(grid, parameters).map_or(1.0, |geometry| {
            *geometry.stiffness.get_or_init(|| {
                let conditions =
                    || (0..self.species.len()).map(|it| self.walls.condition(it, Side::Rim));
                let may_be_fixed = conditions().any(|it| !it.is_closed(&self.graph));
                let may_be_closed = conditions().any(|it| it.value.is_none() || it.slope.is_some());
                let kinds = [may_be_fixed.then_some(true), may_be_closed.then_some(false)];
                // Under an exchange, the rim has both the stretched faces and the conductance.
                1.0 + kinds
                    .into_iter()
                    .flatten()
                    .map(|it| geometry.rim.stiffness(it) - 1.0)
                    .sum::<f64>()
            })
        });
        of_laplacian.powf(f64::from(self.order()) / 2.0) * if is_clamped { 1.5 } else { 1.0 }
    }
}
