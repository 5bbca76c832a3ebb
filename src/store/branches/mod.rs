//! The directory of a continuation.

pub(super) mod branch;
mod branch_tables;
pub(super) mod traces;
