//! The drawing tools that all figures share. None of them depends on a run directory.

pub(super) mod fonts;
pub(super) mod isosurface;
pub(super) mod key;
pub(super) mod naming;
pub(super) mod page;
pub(super) mod page_layout;
pub(super) mod palette;
mod picture;
pub(super) mod plot;
pub(super) mod raster;
mod record;
pub(super) mod scale;
pub(super) mod svg;
