//! What a sweep will run, and what that will take.

pub(super) mod directory;
pub(super) mod estimate;
pub(super) mod extension;
pub(super) mod forecast;
pub(super) mod refine;
pub(super) mod rounds;
