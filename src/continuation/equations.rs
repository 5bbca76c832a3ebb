//! The discretised steady equations, and their Jacobian.
//!
//! Derivatives are central differences of eighth order (Fornberg, Math. Comp. 51, 699, 1988). The
//! mesh is cell-centred, with ghost points filled by reflection, so no point lies at the
//! singularity r = 0 of the radial Laplacian. Nested operators are applied in turn, each on as many
//! ghost points as the next needs. A flux is expanded as `c lap(e) + c' e'`.
//!
//! General walls are terms of the rates, which are written for second differences and mirror images.
//! So the points near such a wall take second differences.

use nalgebra::DVector;

use super::banded::Banded;
use super::problem::{Discretisation, DomainKind, Problem, StateVector};
use super::profile::STENCIL_RADIUS;
use super::terms::Function;
use crate::domain::Boundary;
use crate::expression::{Cut, Inputs, Operator, Symbol};

/// The weights at distances 0 to 4. Those of the first derivative change sign on the left.
const FIRST_DERIVATIVE: [f64; STENCIL_RADIUS + 1] =
    [0.0, 4.0 / 5.0, -1.0 / 5.0, 4.0 / 105.0, -1.0 / 280.0];
const SECOND_DERIVATIVE: [f64; STENCIL_RADIUS + 1] =
    [-205.0 / 72.0, 8.0 / 5.0, -1.0 / 5.0, 8.0 / 315.0, -1.0 / 560.0];

/// The same two for second differences.
const COMPACT: [[f64; STENCIL_RADIUS + 1]; 2] =
    [[0.0, 0.5, 0.0, 0.0, 0.0], [-2.0, 1.0, 0.0, 0.0, 0.0]];

/// The symmetry of a small perturbation.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Symmetry {
    /// The perturbation is proportional to `cos(m theta)` in a disc, or to a spherical harmonic of
    /// degree m in a ball. On a line, m = 0 is even and m = 1 is odd.
    Angular(u32),
    /// A Bloch wave, `v(x + period) = exp(i phase) v(x)`. Its even real part and its odd imaginary
    /// part are separate unknowns, stored side by side at each mesh point.
    Bloch(f64),
}

/// The equations, evaluated at one [`StateVector`].
pub(super) struct Equations<'a> {
    pub problem: &'a Problem,
    pub point: &'a StateVector,
    pub discretisation: Discretisation,
    /// The number of ghost points at each end. An index into `fields` counts them.
    border: usize,
    /// The species and then the auxiliary fields, in the model's units.
    fields: Vec<Vec<f64>>,
    /// For each auxiliary field and then for the rates, the values of [`Function::formulas`] at each index.
    evaluated: Vec<Vec<Vec<f64>>>,
}

/// How a value changes with each species at the points around it. The species vary fastest.
type Sensitivity = Vec<f64>;

impl<'a> Equations<'a> {
    pub fn new(problem: &'a Problem, point: &'a StateVector) -> Self {
        let (discretisation, terms) = (problem.discretisation(point), &problem.terms);
        let border = STENCIL_RADIUS * terms.rates.depth;
        let extended = |(species, unit): (usize, &f64)| {
            let indices = -(border as isize)..(discretisation.points + border) as isize;
            indices
                .map(|index| {
                    unit * problem.value_or_ghost(point, &discretisation.walls, index, species)
                })
                .collect()
        };
        let fields = problem.scales.spans.iter().enumerate().map(extended).collect();
        let mut equations =
            Self { problem, point, discretisation, border, fields, evaluated: Vec::new() };
        for function in terms.auxiliaries.iter().chain([&terms.rates]) {
            let values = equations.where_known(function, |index| {
                equations.evaluate(function, equations.image(index))
            });
            equations
                .fields
                .push(values.iter().map(|it| *it.first().unwrap_or(&f64::NAN)).collect());
            equations.evaluated.push(values);
        }
        equations
    }

    /// `value` at each index at which `function` can be evaluated, and nothing at the others.
    fn where_known(&self, function: &Function, value: impl Fn(usize) -> Vec<f64>) -> Vec<Vec<f64>> {
        let (len, margin) = (self.fields[0].len(), STENCIL_RADIUS * function.depth);
        (0..len)
            .map(
                |index| {
                    if (margin..len - margin).contains(&index) { value(index) } else { Vec::new() }
                },
            )
            .collect()
    }

    /// The index at which a field is evaluated for this one. Beyond a general wall, that is its mirror image.
    fn image(&self, index: usize) -> usize {
        let (own, points) = (index as isize - self.border as isize, self.discretisation.points);
        if self.problem.has_general_walls() {
            self.border + Boundary::Neumann.fold(own, points)
        } else {
            index
        }
    }

    fn is_compact(&self, index: usize) -> bool {
        let interior =
            self.border + STENCIL_RADIUS..self.border + self.discretisation.points - STENCIL_RADIUS;
        self.problem.has_general_walls() && !interior.contains(&index)
    }

    /// The factor on `c'' e''` that makes a flux of second differences equal the difference of its faces.
    fn face_correction(&self, index: usize) -> f64 {
        if self.is_compact(index) { self.discretisation.dx.powi(2) / 4.0 } else { 0.0 }
    }

    fn position(&self, index: usize) -> f64 {
        (index as f64 - self.border as f64 + 0.5) * self.discretisation.dx
    }

    fn evaluate(&self, function: &Function, index: usize) -> Vec<f64> {
        let inputs =
            Inputs { position: [self.position(index), 0.0, 0.0], ..self.discretisation.inputs(0) };
        let slope = |field| self.apply(Operator::Derivative(0), field, index);
        let bend = |field| self.apply(Operator::Second(0), field, index);
        function.formulas.with(|symbol| match symbol {
            Symbol::Species(species) => self.fields[species][index],
            Symbol::Operator(operator, field) => self.apply(operator, field, index),
            Symbol::Flux(flux, [c, e]) => {
                self.fields[c][index] * self.apply(flux.second_derivative(), e, index)
                    + slope(c) * slope(e)
                    + self.face_correction(index) * bend(c) * bend(e)
            }
            Symbol::Cut(Cut::Edge(_, by)) => f64::from(
                index - self.border == if by < 0 { 0 } else { self.discretisation.points - 1 },
            ),
            other => inputs.value(other),
        })
    }

    /// The index of each point of an operator's stencil, with its weight.
    fn stencil(&self, operator: Operator, index: usize) -> impl Iterator<Item = (usize, f64)> {
        let dx = self.discretisation.dx;
        let [of_second, of_first] = match operator {
            Operator::Derivative(_) => [0.0, 1.0],
            Operator::Second(_) => [1.0, 0.0],
            _ => [1.0, f64::from(self.problem.geometry as u8 - 1) / self.position(index)],
        };
        let [of_second, of_first] = [of_second / (dx * dx), of_first / dx];
        let [first, second] =
            if self.is_compact(index) { COMPACT } else { [FIRST_DERIVATIVE, SECOND_DERIVATIVE] };
        (-(STENCIL_RADIUS as isize)..=STENCIL_RADIUS as isize).map(move |offset| {
            let distance = offset.unsigned_abs();
            let weight =
                of_second * second[distance] + of_first * offset.signum() as f64 * first[distance];
            (index.wrapping_add_signed(offset), weight)
        })
    }

    fn apply(&self, operator: Operator, field: usize, index: usize) -> f64 {
        let values = &self.fields[field];
        self.stencil(operator, index)
            .map(|(other, weight)| weight * (values[other] - values[index]))
            .sum()
    }

    /// The residual of the steady equations, which is du/dt in scaled units.
    pub fn rates(&self) -> DVector<f64> {
        let (count, stride) =
            (self.problem.species(), self.problem.terms.rates.arguments.len() + 1);
        let rates = &self.evaluated[self.evaluated.len() - 1][self.border..];
        let rate = |entry: usize, _| {
            rates[entry / count][entry % count * stride] / self.problem.scales.spans[entry % count]
        };
        DVector::from_fn(self.point.values.len(), rate)
    }

    /// The derivative du/dx in scaled units, which is the eigenfunction of the translation mode.
    pub fn slopes(&self) -> DVector<f64> {
        let (count, units) = (self.problem.species(), &self.problem.scales.spans);
        let slope = |entry: usize, _| {
            self.apply(Operator::Derivative(0), entry % count, self.border + entry / count)
                / units[entry % count]
        };
        DVector::from_fn(self.point.values.len(), slope)
    }

    /// An estimate of the largest local growth rate or frequency of the reaction: the maximum over
    /// the mesh of `J_ii` and `sqrt(|J_ij J_ji|)`, where J is the reaction's Jacobian.
    pub fn max_reaction_rate(&self) -> f64 {
        let count = self.problem.species();
        let at = |point: usize| {
            let species: Vec<_> =
                self.fields[..count].iter().map(|it| it[self.border + point]).collect();
            let jacobian = self
                .problem
                .model
                .jacobian(&Inputs { species: &species, ..self.discretisation.inputs(point) });
            let of_pair = |row, column, own: f64| {
                if row == column { own } else { (own * jacobian[(column, row)]).abs().sqrt() }
            };
            jacobian.map_with_location(of_pair).max()
        };
        (0..self.discretisation.points).map(at).fold(0.0, f64::max)
    }

    /// The sensitivity of one `output` of function `number`, by the chain rule over the `known` ones of
    /// the auxiliary fields. The Laplacian of a perturbation at an index has the further factor `-damping`.
    fn sensitivity(
        &self,
        (number, output): (usize, usize),
        index: usize,
        known: &[Vec<Sensitivity>],
        damping: impl Fn(usize) -> f64,
    ) -> Sensitivity {
        let (count, terms) = (self.problem.species(), &self.problem.terms);
        let function = terms.auxiliaries.get(number).unwrap_or(&terms.rates);
        let radius = STENCIL_RADIUS * function.depth;
        let mut sums = vec![0.0; (2 * radius + 1) * count];
        let mut add = |operator: Option<Operator>, field: usize, factor: f64| {
            let own = match operator {
                None => 1.0,
                Some(Operator::Laplacian) => -damping(index),
                Some(_) => 0.0,
            };
            for (at, weight) in
                operator.into_iter().flat_map(|it| self.stencil(it, index)).chain([(index, own)])
            {
                let first = (at + radius - index) * count;
                let Some(auxiliary) = field.checked_sub(count) else {
                    sums[first + field] += factor * weight;
                    continue;
                };
                let inner = &known[auxiliary][at];
                let places = &mut sums[first - (inner.len() - count) / 2..];
                places.iter_mut().zip(inner).for_each(|(sum, part)| *sum += factor * weight * part);
            }
        };
        let partials =
            &self.evaluated[number][index][output * (function.arguments.len() + 1) + 1..];
        for (&argument, &partial) in
            function.arguments.iter().zip(partials).filter(|(_, it)| **it != 0.0)
        {
            match argument {
                Symbol::Operator(operator, field) => add(Some(operator), field, partial),
                Symbol::Flux(flux, [c, e]) => {
                    let (second, first) = (flux.second_derivative(), Operator::Derivative(0));
                    add(None, c, partial * self.apply(second, e, index));
                    add(Some(second), e, partial * self.fields[c][index]);
                    add(Some(first), c, partial * self.apply(first, e, index));
                    add(Some(first), e, partial * self.apply(first, c, index));
                    for [one, other] in
                        [[c, e], [e, c]].into_iter().filter(|_| self.is_compact(index))
                    {
                        let bend = self.face_correction(index) * self.apply(second, other, index);
                        add(Some(Operator::Second(0)), one, partial * bend);
                    }
                }
                Symbol::Species(species) => add(None, species, partial),
                _ => unreachable!("an argument is a field"),
            }
        }
        sums
    }

    /// The matrix `L - shift I` in scaled units, where L is the linearised operator for a perturbation
    /// that has this symmetry and is proportional to `cos(transverse_wavenumber y)`.
    pub fn matrix(&self, symmetry: Symmetry, transverse_wavenumber: f64, shift: f64) -> Banded {
        let (count, points, units) =
            (self.problem.species(), self.discretisation.points, &self.problem.scales.spans);
        let (parts, order) = match symmetry {
            Symmetry::Angular(order) => (1, f64::from(order)),
            Symmetry::Bloch(_) => (2, 0.0),
        };
        let angular_eigenvalue = order * (order + f64::from(self.problem.geometry as u8) - 2.0);
        let damping = |index: usize| {
            transverse_wavenumber.powi(2) + angular_eigenvalue / self.position(index).powi(2)
        };
        let mut known = Vec::new();
        for (number, function) in self.problem.terms.auxiliaries.iter().enumerate() {
            known.push(self.where_known(function, |index| {
                let own = self.sensitivity((number, 0), self.image(index), &known, damping);
                if self.image(index) == index {
                    own
                } else {
                    own.rchunks(count).flatten().copied().collect()
                }
            }));
        }
        let entry =
            |index: usize, part: usize, species: usize| (index * parts + part) * count + species;
        let mut matrix =
            Banded::zeros(points * parts * count, (self.border + 1) * parts * count - 1);
        let [near, far] = self.mirrors(symmetry);
        for (index, row) in (0..points * count).map(|pair| (pair / count, pair % count)) {
            let mut weights =
                self.sensitivity((known.len(), row), self.border + index, &known, damping);
            weights[self.border * count + row] -= shift;
            for (place, &weight) in weights.iter().enumerate().filter(|(_, it)| **it != 0.0) {
                let (other, mirror) = match (index + place / count) as isize - self.border as isize
                {
                    before @ ..0 => ((-1 - before) as usize, near),
                    after if after as usize >= points => (2 * points - 1 - after as usize, far),
                    inside => (inside as usize, [[1.0, 0.0], [0.0, 1.0]]),
                };
                let weight = weight * units[place % count] / units[row];
                for (own, theirs) in (0..parts * parts).map(|pair| (pair / parts, pair % parts)) {
                    matrix.add(
                        entry(index, own, row),
                        entry(other, theirs, place % count),
                        weight * mirror[own][theirs],
                    );
                }
            }
        }
        matrix
    }

    /// For each end of the mesh, the matrix that gives the real and imaginary parts of a
    /// perturbation at a ghost point from those at its mirror image.
    fn mirrors(&self, symmetry: Symmetry) -> [[[f64; 2]; 2]; 2] {
        let problem = self.problem;
        let flipped_if = |is_odd: bool| [[if is_odd { -1.0 } else { 1.0 }, 0.0], [0.0; 2]];
        match symmetry {
            Symmetry::Bloch(phase) => {
                let (sin, cos) = phase.sin_cos();
                [[[1.0, 0.0], [0.0, -1.0]], [[cos, sin], [sin, -cos]]]
            }
            Symmetry::Angular(order) => {
                // With an odd reflection at the outer end, the translation mode du/dx satisfies the
                // boundary condition wherever the mesh ends.
                let is_translation = order == 1 && !matches!(problem.domain, DomainKind::Walls(_));
                let is_fixed = problem.has_fixed_walls();
                [
                    order % 2 == 1 || is_fixed && problem.is_between_walls(),
                    is_translation || is_fixed,
                ]
                .map(flipped_if)
            }
        }
    }
}
