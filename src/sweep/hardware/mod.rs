//! Choosing the CPU or the GPUs, and keeping their engines busy.

pub(super) mod backend;
pub(super) mod choice;
pub(super) mod driver;
pub(super) mod speed;
mod workers;
