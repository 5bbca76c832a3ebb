//! The figures that show many cells at their places in a plane of parameters.

mod atlas;
mod categories;
mod comparison;
pub(super) mod heat;
mod lattice;
pub(super) mod layout;
mod letters;
mod map;
pub(super) mod matches;
mod origins;
mod phase;
mod place;
mod smooth;
mod squares;
mod territory;
