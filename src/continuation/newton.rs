//! Newton's method with zero, one or two free continuation parameters, and the inner product that
//! defines arclength.

use nalgebra::{DVector, Matrix2, Vector2};

use super::conserved::Jacobian;
use super::equations::Equations;
use super::problem::{Problem, StateVector};
use super::profile::MAX_POINTS;

/// The iteration has converged when the relative size of the Newton update is below this.
const TOLERANCE: f64 = 1e-9;
/// A residual below this multiple of [`Problem::rate_scale`] is rounding error.
const ROUNDING_RESIDUAL: f64 = 1e-11;
const MAX_ITERATIONS: usize = 8;
const MAX_DAMPED_ITERATIONS: usize = 40;
/// The step of the central difference with respect to a continuation parameter, as a share of its
/// range.
const PARAMETER_STEP: f64 = 1e-6;
/// The arclength of crossing a whole range. A change of the pattern by its own height has an
/// arclength of about 1.
const RANGE_ARCLENGTH: f64 = 4.0;
/// The lower bound on a pattern's height in the metric, in scaled units.
const MIN_HEIGHT: f64 = 0.1;

/// The weighted inner product that defines arclength. Each species has a weight proportional to
/// `1 / (width height^2)` of its pattern, so that arclength does not depend on the amplitude, the
/// mesh or the empty part of the domain.
pub(super) struct Metric(Vec<f64>);

impl Metric {
    pub fn at(problem: &Problem, point: &StateVector) -> Self {
        let deviation = problem.deviation(point);
        let weight = |species: usize| {
            let (values, height) =
                (problem.values_of(&deviation, species), problem.height(point, species));
            let width = 4.0 * values.map(|value| (value / height).powi(2)).sum::<f64>();
            let points = problem.points(point) as f64;
            let width = if height > MIN_HEIGHT { width.min(points) } else { points };
            (problem.species() as f64 * width * height.max(MIN_HEIGHT).powi(2)).recip()
        };
        Self((0..problem.species()).map(weight).collect())
    }

    /// The vector `W direction`, where W is the diagonal matrix of weights. A Euclidean dot product
    /// with it equals the weighted one with `direction`.
    pub fn dual(&self, direction: &StateVector) -> StateVector {
        let weighted = |entry: usize, _, value: f64| value * self.0[entry % self.0.len()];
        StateVector {
            values: direction.values.map_with_location(weighted),
            shares: direction.shares * RANGE_ARCLENGTH.powi(2),
            radius: direction.radius,
        }
    }

    pub fn dot(&self, first: &StateVector, second: &StateVector) -> f64 {
        self.dual(first).dot(second)
    }

    pub fn length(&self, direction: &StateVector) -> f64 {
        self.dot(direction, direction).sqrt()
    }

    pub fn unit(&self, direction: &StateVector) -> StateVector {
        direction.times(self.length(direction).recip())
    }
}

/// The Jacobian, bordered by one column and one row for each constraint. The columns belong to the
/// free continuation parameters. The system is solved by block elimination (Keller's bordering
/// algorithm), so only the banded Jacobian is factorised.
pub(super) struct Bordered<'a> {
    factors: Jacobian,
    constraints: &'a [StateVector],
    /// For each free parameter p, the direction `(du/dp, 1)` with `du/dp = -J^-1 dF/dp`, where F is
    /// the residual and J its Jacobian.
    sensitivities: Vec<StateVector>,
    radius: f64,
}

impl<'a> Bordered<'a> {
    pub fn new(equations: &Equations, constraints: &'a [StateVector]) -> Self {
        let (problem, point) = (equations.problem, equations.point);
        let factors = equations.jacobian();
        let sensitivity = |range: usize| {
            let shares = Vector2::ith(range, 1.0);
            let [before, after] = [-PARAMETER_STEP, PARAMETER_STEP].map(|offset| {
                let moved = StateVector { shares: point.shares + shares * offset, ..point.clone() };
                Equations::new(problem, &moved).residual()
            });
            StateVector {
                values: factors.solve((before - after) / (2.0 * PARAMETER_STEP)),
                shares,
                radius: point.radius,
            }
        };
        let sensitivities = (0..constraints.len()).map(sensitivity).collect();
        Self { factors, constraints, sensitivities, radius: point.radius }
    }

    /// The update that cancels the `residual` to first order, and whose dot products with the
    /// constraints equal `targets`.
    pub fn solve(&self, residual: DVector<f64>, mut targets: Vector2<f64>) -> Option<StateVector> {
        let values = -self.factors.solve(residual);
        let mut change = StateVector { values, shares: Vector2::zeros(), radius: self.radius };
        let mut matrix = Matrix2::identity();
        for (row, constraint) in self.constraints.iter().enumerate() {
            targets[row] -= constraint.dot(&change);
            for (column, sensitivity) in self.sensitivities.iter().enumerate() {
                matrix[(row, column)] = constraint.dot(sensitivity);
            }
        }
        for (sensitivity, &factor) in self.sensitivities.iter().zip(&matrix.lu().solve(&targets)?) {
            change = change.plus(factor, sensitivity);
        }
        change.dot(&change).is_finite().then_some(change)
    }
}

/// The maximum norm of a Newton update. The profile's part is relative to the profile where that
/// exceeds 1.
fn size(change: &StateVector, point: &StateVector) -> f64 {
    (change.values.amax() / point.values.amax().max(1.0)).max(change.shares.amax())
}

impl Problem {
    /// The corrector: Newton's method from `guess`, with updates orthogonal to every constraint.
    pub(super) fn corrected(
        &self,
        mut guess: StateVector,
        constraints: &[StateVector],
    ) -> Option<StateVector> {
        let mut last = f64::INFINITY;
        for _ in 0..MAX_ITERATIONS {
            let equations = Equations::new(self, &guess);
            let residual = equations.residual();
            let is_solved = residual.amax() < ROUNDING_RESIDUAL * self.rate_scale();
            let change = Bordered::new(&equations, constraints).solve(residual, Vector2::zeros());
            // At a branch point itself, the update is rounding error divided by a zero eigenvalue.
            if is_solved && change.as_ref().is_none_or(|it| size(it, &guess) >= TOLERANCE) {
                return Some(guess);
            }
            let change = change?;
            guess = guess.plus(1.0, &change);
            match size(&change, &guess) {
                ..TOLERANCE => return Some(guess),
                // Near a branch point the Jacobian is almost singular, and rounding limits the
                // accuracy.
                now if now > last => return (now < 100.0 * TOLERANCE).then_some(guess),
                now => last = now,
            }
        }
        None
    }

    /// A basis of the tangent space of the steady states at `point`. Tangent i has a dot product of
    /// 1 with constraint i, and of 0 with any other.
    pub(super) fn tangents(
        &self,
        point: &StateVector,
        constraints: &[StateVector],
    ) -> Option<Vec<StateVector>> {
        let bordered = Bordered::new(&Equations::new(self, point), constraints);
        let tangent =
            |index| bordered.solve(DVector::zeros(point.values.len()), Vector2::ith(index, 1.0));
        (0..constraints.len()).map(tangent).collect()
    }

    /// The damped Newton method at fixed parameters, for a rough guess. A step is halved until the
    /// simplified Newton update after it is smaller than the full update. This is the natural
    /// monotonicity test (Deuflhard, Newton Methods for Nonlinear Problems, 2004).
    pub(super) fn damped_newton(&self, mut guess: StateVector) -> Option<StateVector> {
        for _ in 0..MAX_DAMPED_ITERATIONS {
            let equations = Equations::new(self, &guess);
            let bordered = Bordered::new(&equations, &[]);
            let change = bordered.solve(equations.residual(), Vector2::zeros())?;
            if size(&change, &guess) < 100.0 * TOLERANCE {
                return Some(guess.plus(1.0, &change));
            }
            let trial = |halvings: i32| {
                let trial = guess.plus(0.5_f64.powi(halvings), &change);
                let next =
                    bordered.solve(Equations::new(self, &trial).residual(), Vector2::zeros())?;
                (next.values.norm() < change.values.norm()).then_some(trial)
            };
            guess = (0..7).find_map(trial)?;
        }
        None
    }

    /// Refines the mesh and widens an unbounded domain until they resolve this steady state.
    pub(super) fn refine_until_resolved(&self, mut point: StateVector) -> Option<StateVector> {
        while let Some(size) = self.refined_size(&point) {
            if size.0 > MAX_POINTS {
                return None;
            }
            point = self.damped_newton(self.resampled(
                &point,
                &self.discretisation(&point).walls,
                size,
            ))?;
        }
        Some(point)
    }
}
