//! Numerical continuation, in float64, of steady patterns that depend on one coordinate: patterns
//! on a line, and radially symmetric ones in a disc or a ball.
//!
//! `docs/continuation.md` describes the method.

mod arclength;
mod balloon;
mod banded;
mod branch;
mod conserved;
mod curves;
mod equations;
mod events;
mod modes;
mod newton;
mod posing;
mod problem;
mod profile;
mod search;
mod spectrum;
mod start;
mod terms;
mod uniform;

use crate::error::Result;
pub(crate) use balloon::Balloon;
pub(crate) use branch::{Branch, Solution};
pub(crate) use curves::EventCurve;
pub(crate) use events::{Event, EventKind};
pub(crate) use posing::{BranchSetup, Origin};
pub(crate) use problem::{DomainKind, Geometry, Problem, Quantity, Range};

/// A branch of steady states, with the two-parameter curves and the Busse balloon that have been
/// computed from it.
pub(crate) struct Continuation {
    pub problem: Problem,
    pub branch: Branch,
    pub curves: Vec<EventCurve>,
    pub balloon: Option<Balloon>,
}

impl Continuation {
    pub fn of_branch(setup: &BranchSetup) -> Result<Self> {
        let (problem, start) = setup.build_problem()?;
        let range = &problem.ranges[0];
        log::info!("following the branch from {} = {}", range.name, problem.value(&start, 0));
        let branch = problem.branch(&start);
        Ok(Self { problem, branch, curves: Vec::new(), balloon: None })
    }

    /// Continues each event that is `wanted` in two parameters. For a periodic row, it also
    /// computes the Busse balloon.
    pub fn trace(&mut self, wanted: impl Fn(&Event) -> bool) {
        let events = self.branch.events().map(|(_, event)| event);
        self.curves =
            self.problem.curves(&events.filter(|event| wanted(event)).collect::<Vec<_>>());
        let mut solutions: Vec<_> = self.branch.solutions.iter().collect();
        solutions.sort_by_key(|solution| !solution.is_start);
        let seeds: Vec<_> = solutions.iter().map(|solution| &solution.point).collect();
        self.balloon = self.problem.balloon(&seeds);
    }
}
