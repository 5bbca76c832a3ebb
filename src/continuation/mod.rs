//! Steady patterns on a line and round ones, followed through their folds in float64.
//!
//! `docs/continuation.md` gives the method.

mod balloon;
mod banded;
mod branch;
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
mod walk;

pub(crate) use balloon::Balloon;
pub(crate) use branch::{Branch, Solution};
pub(crate) use curves::Curve;
pub(crate) use events::{Event, EventKind};
pub(crate) use posing::{Origin, Question};
pub(crate) use problem::{Domain, Geometry, Problem, Quantity, Range};

use crate::error::Result;

/// A branch, and what has been traced from it.
pub(crate) struct Continuation {
    pub problem: Problem,
    pub branch: Branch,
    pub curves: Vec<Curve>,
    pub balloon: Option<Balloon>,
}

impl Continuation {
    pub fn of_branch(question: &Question) -> Result<Self> {
        let (problem, start) = question.pose()?;
        let branch = problem.branch(&start);
        Ok(Self { problem, branch, curves: Vec::new(), balloon: None })
    }

    /// Follows the events that are `wanted` through the second range, and finds a row's balloon.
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
