//! The tools that every figure is drawn with. None of them knows of a run.

pub(super) mod fonts;
pub(super) mod isosurface;
pub(super) mod key;
pub(super) mod page;
pub(super) mod palette;
pub(super) mod plot;
pub(super) mod raster;
pub(super) mod sheet;
pub(super) mod svg;
