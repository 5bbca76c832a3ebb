//! Classifies a field from its measured features. Nothing here sees the field itself, the
//! parameters or the equations.

mod dynamics;
mod label;
pub(crate) mod letters;
mod numerics;
mod outcome;
pub(crate) mod patterns;
mod tree;
mod wording;

pub(crate) use label::{Caveat, Dynamics, Label, Name};
pub(crate) use letters::{Family, Regime};
pub(crate) use numerics::FieldExtent;
pub(crate) use outcome::{Counts, Outcome};
pub(crate) use patterns::{Pattern, Phase};
use wording::brief;
