//! From what the user asks to a problem and its first steady state.

use std::f64::consts::TAU;

use nalgebra::Vector2;
use serde_json::json;

use super::problem::{DomainKind, Geometry, Problem, Quantity, Range, StateVector};
use super::start::count_peaks;
use super::terms::Terms;
use crate::discretise::changes_sign;
use crate::domain::{Boundary, Field, Grid};
use crate::error::{Result, bad_input};
use crate::expression::{Node, Operator, Symbol};
use crate::model::Model;
use crate::spec::Spec;
use crate::stability::Scales;

/// Where else along the range a pulse is looked for.
const OTHER_SHARES: [f64; 5] = [0.5, 0.25, 0.75, 0.05, 0.95];

/// Where the first steady state comes from.
#[derive(Debug)]
pub(crate) enum Origin {
    Search,
    Turing,
    Uniform,
    Field(Field, Grid),
}

pub(crate) struct BranchSetup {
    pub spec: Spec,
    /// The value of each of the model's parameters at the start.
    pub parameters: Vec<f64>,
    pub geometry: Geometry,
    /// With neither, and no range over the length, a pattern stands alone.
    pub length: Option<f64>,
    pub boundary: Option<Boundary>,
    pub peaks: Option<usize>,
    pub ranges: Vec<Range>,
    pub origin: Origin,
}

impl BranchSetup {
    /// A digest that is the same for two set-ups that have the same branch, however their flags
    /// were spelt.
    pub fn digest(&self) -> String {
        let (spec, model) = (&self.spec, &self.spec.model);
        let origin = match &self.origin {
            Origin::Search => json!("search"),
            Origin::Turing => json!("turing"),
            Origin::Uniform => json!("uniform"),
            Origin::Field(field, grid) => json!([field.mesh.sides(), grid.length, field.values]),
        };
        let range = |it: &Range| json!([it.name, it.span.ends, it.span.is_log]);
        let mut request = json!({
            "equations": model.file.equations,
            "definitions": model.file.shared,
            "species": model.species,
            "walls": spec.settings.wall,
            "watched": spec.watched,
            "parameters": self.parameters,
            "dimensions": self.geometry as usize,
            "length": self.length,
            "boundary": self.boundary.map(|it| it.to_string()),
            "peaks": self.peaks,
            "ranges": Vec::from_iter(self.ranges.iter().map(range)),
            "origin": origin,
        });
        if let Some(totals) = &spec.settings.total {
            request["totals"] = json!(totals);
        }
        blake3::hash(request.to_string().as_bytes()).to_string()
    }

    pub(super) fn build_problem(&self) -> Result<(Problem, StateVector)> {
        let spec = &self.spec;
        let watched = spec.activator();
        let mut problem = Problem {
            model: spec.model.clone(),
            terms: Terms::new(&spec.model).into(),
            parameters: self.parameters.clone(),
            length: self.length.unwrap_or(f64::NAN),
            geometry: self.geometry,
            domain: self.domain(watched)?,
            ranges: self.ranges.clone(),
            watched,
            scales: Scales::new(&spec.model, &spec.inputs(&self.parameters), watched),
        };
        self.check_model(&problem)?;
        let shares = self.shares(&problem)?;
        if problem.domain != DomainKind::Open && problem.at(shares).1.is_nan() {
            problem.length = self.natural_length(&problem, shares)?;
        }
        match self.first_state(&problem, shares) {
            Ok(start) => Ok((problem, start)),
            Err(error) => self.row_in_place_of_pulse(&problem).ok_or(error),
        }
    }

    /// Where a line has no single pulse, the periodic row from its Turing point may still be followed.
    fn row_in_place_of_pulse(&self, problem: &Problem) -> Option<(Problem, StateVector)> {
        let is_open_line = problem.domain == DomainKind::Open && self.geometry == Geometry::Line;
        let row = (is_open_line && matches!(self.origin, Origin::Search)).then(|| Self {
            spec: self.spec.clone(),
            parameters: self.parameters.clone(),
            ranges: self.ranges.clone(),
            origin: Origin::Turing,
            ..*self
        })?;
        let found = row.build_problem().ok()?;
        log::warn!(
            "no single pulse was found, so the branch is the periodic row from the Turing point"
        );
        Some(found)
    }

    fn domain(&self, watched: usize) -> Result<DomainKind> {
        let has = |quantity| self.ranges.iter().any(|range| range.quantity == quantity);
        let is_row = self.peaks.is_some()
            || has(Quantity::Wavenumber)
            || matches!(self.origin, Origin::Turing);
        let is_bounded = self.length.is_some()
            || has(Quantity::Length)
            || matches!(self.origin, Origin::Uniform);
        let peaks = match &self.origin {
            Origin::Field(field, _) if field.mesh.dimensions() == 1 => {
                count_peaks(field.species(watched))
            }
            _ => 1,
        };
        match (self.geometry, self.boundary) {
            (_, None) if !is_row && !is_bounded => Ok(DomainKind::Open),
            (Geometry::Line, None | Some(Boundary::Periodic)) => {
                Ok(DomainKind::Row(self.peaks.unwrap_or(peaks.max(1))))
            }
            _ if is_row => Err(bad_input!(
                "--peaks, a wavenumber and --start turing belong to a periodic row; use --geometry line, and no walls"
            )),
            (_, Some(Boundary::Periodic)) => Err(bad_input!(
                "a {} has no periodic boundary; use neumann or dirichlet, or none",
                self.geometry
            )),
            (_, boundary) => Ok(DomainKind::Walls(boundary.unwrap_or(Boundary::Neumann))),
        }
    }

    fn check_model(&self, problem: &Problem) -> Result<()> {
        if problem.model.shape.is_some() || problem.model.growth.is_some() {
            return Err(bad_input!(
                "a branch has neither a shape nor growth; start from a run in a fixed box, and for a round domain give --geometry disc and a --length"
            ));
        }
        if problem.has_general_walls() && !problem.is_between_walls() {
            return Err(bad_input!(
                "these conditions at the walls can be continued only on a line with a --length; a disc or a ball takes --boundary neumann, or --boundary dirichlet with one constant value for each species"
            ));
        }
        let transport = self.spec.scales(&self.parameters).typical.transport;
        let breaks_symmetry =
            problem.model.varies_in_space() || (0..3).any(|axis| transport.advects_along(axis));
        if breaks_symmetry && !problem.is_between_walls() {
            return Err(bad_input!(
                "a model that advects or varies in space has no symmetric patterns; continue it on a line between walls, with --length and --boundary neumann or dirichlet"
            ));
        }
        if !problem.model.is_autonomous() {
            return Err(bad_input!(
                "a model with t or noise() has no steady patterns; take that term out, or freeze the time with --set t=VALUE"
            ));
        }
        if !problem.model.is_reaction_diffusion()
            && !is_isotropic(&problem.model, self.geometry)
            && !problem.is_between_walls()
        {
            return Err(bad_input!(
                "these equations single out a direction, so they have no symmetric patterns; continue them on a line between walls, with --length and --boundary neumann or dirichlet"
            ));
        }
        if problem.model.has_steps() {
            return Err(bad_input!(
                "Newton's method cannot cross the jump of step(); use a steep tanh"
            ));
        }
        let inputs = self.spec.inputs(&self.parameters);
        if let Some(sum) =
            problem.model.conserved_sums(&inputs).first().filter(|_| !problem.has_open_walls())
        {
            let open = problem.model.sum_without_total(&inputs);
            if open.is_some() || problem.domain == DomainKind::Open {
                let sum = problem.model.spell_sum(open.as_ref().unwrap_or(sum));
                return Err(bad_input!(
                    "the model conserves {sum}, so its steady states are isolated only in a bounded domain with a given mean; give --length and --total '{sum}=VALUE'"
                ));
            }
        }
        self.spec.admit_totals(&[&self.parameters])?;
        self.spec.admit_well_posed(&self.parameters)
    }

    /// Where in its ranges the start lies. A length that is not given is at the low end.
    fn shares(&self, problem: &Problem) -> Result<Vector2<f64>> {
        let mut shares = Vector2::zeros();
        for (share, range) in shares.iter_mut().zip(&self.ranges) {
            let value = match range.quantity {
                Quantity::Parameter(index) => Some(self.parameters[index]),
                Quantity::Length => self.length,
                Quantity::Wavenumber => {
                    self.length.map(|length| TAU * problem.peaks() as f64 / length)
                }
            };
            let Some(value) = value else {
                *share = if matches!(self.origin, Origin::Uniform) { 0.0 } else { 0.5 };
                continue;
            };
            let (name, [low, high]) = (&range.name, range.span.ends);
            if !(low..=high).contains(&value) {
                return Err(bad_input!(
                    "the start has {name} = {value}, outside the range {low}:{high}; widen the range, or start within it"
                ));
            }
            *share = range.span.share(value);
        }
        Ok(shares)
    }

    fn natural_length(&self, problem: &Problem, shares: Vector2<f64>) -> Result<f64> {
        let wavelength = match (&self.origin, problem.domain) {
            (Origin::Field(_, grid), _) => return Ok(grid.length),
            (_, DomainKind::Walls(_)) => {
                return Err(bad_input!("walls need a --length between them"));
            }
            _ => problem.critical_wavenumber(shares).map_or(problem.scales.length, |q| TAU / q),
        };
        Ok(wavelength * problem.peaks() as f64)
    }

    fn first_state(&self, problem: &Problem, shares: Vector2<f64>) -> Result<StateVector> {
        let name = &self.ranges[0].name;
        let uniform = || {
            let background = problem.scales.background();
            let size = problem.initial_mesh_size([1.0, shares[1]].into(), None);
            let guess = problem.sampled(shares, size, |_, species| background[species]);
            problem.refine_until_resolved(
                problem.damped_newton(guess.clone()).or_else(|| problem.pseudo_transient(guess))?,
            )
        };
        let turing = || {
            problem
                .row_from_turing_point(shares)
                .filter(|_| matches!(problem.domain, DomainKind::Row(_)))
        };
        match &self.origin {
            Origin::Field(field, grid) => problem.near_field(field, grid, shares).ok_or_else(|| {
                bad_input!(
                    "the start is flat, or is not near a steady state of this geometry: Newton's method finds none like it. Run it until it settles, or leave it out to look for a single {}",
                    self.noun()
                )
            }),
            Origin::Uniform => uniform().ok_or_else(|| bad_input!("no steady state was found near the uniform one")),
            Origin::Turing => turing().ok_or_else(|| {
                bad_input!(
                    "no Turing point of this row's wavelength lies in the range of {name}; `feedkill stability` finds them, and --length and --peaks set the wavelength"
                )
            }),
            Origin::Search => {
                log::info!("looking for a single {}", self.noun());
                let elsewhere = || {
                    let others = OTHER_SHARES.into_iter().filter(|&share| share != shares[0]);
                    let found = others.into_iter().find_map(|share| problem.pulse_from_bumps([share, shares[1]].into()))?;
                    log::warn!("no {} was found at the start, so the branch sets out from {name} = {}", self.noun(), problem.value(&found, 0));
                    Some(found)
                };
                let flat = || {
                    let found = uniform().filter(|_| problem.domain != DomainKind::Open)?;
                    log::warn!("no {} was found, so the branch is that of the steady state nearest to the uniform one", self.noun());
                    Some(found)
                };
                problem.pulse_from_bumps(shares).or_else(turing).or_else(elsewhere).or_else(flat).ok_or_else(|| {
                    bad_input!(
                        "no single {} was found at the start or elsewhere in the range of {name}; give other values, a cell that has one as --start DIR:CELL, or for a row --start turing",
                        self.noun()
                    )
                })
            }
        }
    }

    fn noun(&self) -> &'static str {
        if self.geometry == Geometry::Line { "pulse" } else { "spot" }
    }
}

/// Whether the equations keep the mirror symmetry of a pattern, and in a disc or a ball its rotations.
/// The latter is taken to hold if their only derivatives along an axis are slopes that y has as well as x.
fn is_isotropic(model: &Model, geometry: Geometry) -> bool {
    let (graph, mut slopes) = (&model.graph, [0; 3]);
    for id in graph.reachable(&model.rates, |_| false) {
        let operator = match graph.node(id) {
            Node::Symbol(Symbol::Operator(operator, _)) | Node::Operator(operator, _) => operator,
            Node::Flux(flux, ..) => flux.second_derivative(),
            _ => continue,
        };
        match operator {
            Operator::Derivative(axis) => slopes[axis] += 1,
            Operator::Second(axis) if axis > 0 || geometry != Geometry::Line => return false,
            _ => {}
        }
    }
    model.rates.iter().all(|&rate| changes_sign(graph, rate, 0) == Some(false))
        && (geometry == Geometry::Line || slopes[0] == slopes[1])
}
