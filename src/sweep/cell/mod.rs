//! The work on one cell, from its start to its row.

mod abundance;
mod bounded;
mod describe;
pub(super) mod flaws;
mod noise;
mod schedule;
pub(super) mod simulation;
pub(super) mod starts;
pub(super) mod stopping;
pub(super) mod task;
mod tracking;
pub(super) mod twins;
