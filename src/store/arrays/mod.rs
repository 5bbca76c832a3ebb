//! The Zarr arrays of fields, frames and space-time plots.

pub(super) mod chunks;
pub(super) mod fields;
pub(super) mod group;
pub(super) mod shard;
pub(super) mod space_time;
pub(super) mod vti;
pub(super) mod zarr;
