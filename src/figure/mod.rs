//! Figures.

mod palette;
mod raster;

use crate::error::Result;
pub(crate) use palette::{ColourMap, U_RANGE, hex, regime_colour};
pub(crate) use raster::{Look, WHOLE, png, resample};
use std::path::{Path, PathBuf};
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub(crate) enum Format {
    Png,
    Svg,
    Pdf,
}
#[derive(Default)]
pub(crate) struct Style {
    pub formats: Vec<Format>,
    pub width: Option<f64>,
    pub height: Option<f64>,
    pub dpi: f64,
    pub title: Option<String>,
    pub look: Look,
    pub heat: ColourMap,
}
impl Style {
    pub fn check(&self, _: f64, _: f64) -> Result<()> {
        Ok(())
    }
}
#[derive(Default)]
pub(crate) struct View {
    pub x: Option<String>,
    pub y: Option<String>,
    pub only: Vec<String>,
    pub columns: Vec<String>,
    pub cell: Option<usize>,
    pub dir: Option<PathBuf>,
}
pub(crate) fn draw_run(_: &crate::store::Run, _: &Style, _: &View) -> Result<Vec<PathBuf>> {
    Ok(vec![])
}
pub(crate) fn draw_theory(
    _: &Path,
    _: Option<crate::model::Rates>,
    _: crate::model::Diffusion,
    _: &Style,
) -> Result<Vec<PathBuf>> {
    Ok(vec![])
}
