//! The linear theory of a model that has it in closed form.

use crate::domain::Grid;
use crate::stability::{Analysis, Bifurcation, Scales};

/// What the general method of `stability` lacks: names for the states and the regions, exact values
/// on a fold, and points of codimension two. `values` are always those of a cell's parameters.
pub(crate) trait ClosedForms: Sync {
    fn scales(&self, values: &[f64]) -> Scales;

    fn analysis(&self, values: &[f64]) -> Analysis;

    /// Where the bifurcations lie along the map's second parameter.
    fn thresholds(&self, values: &[f64]) -> Vec<NamedThreshold>;

    /// The curves over this range of the map's first parameter.
    fn curves(&self, values: &[f64], range: [f64; 2]) -> MapCurves;

    fn regions(&self, values: &[f64]) -> RegionMap;

    /// The time step from which forward Euler is unstable whatever the field.
    fn dt_limit(&self, grid: &Grid, values: &[f64]) -> f64;

    /// Whether a field whose species lie in these `ranges` can only decay to the ground state.
    fn has_died_out(&self, values: &[f64], ranges: &[[f32; 2]]) -> bool;

    /// A number that is alike for places on the map whose cells take about as long.
    fn cost_rank(&self, place: [f64; 2]) -> f64;
}

pub(crate) struct NamedThreshold {
    /// Its key in JSON.
    pub key: &'static str,
    /// The name of its curve. It has none if it is a wavenumber.
    pub curve: Option<&'static str>,
    pub value: Option<f64>,
}

pub(crate) struct MapCurves {
    pub lines: Vec<(Bifurcation, Vec<[f64; 2]>)>,
    /// The points of codimension two, by name.
    pub points: Vec<(&'static str, [f64; 2])>,
}

/// A region's description, its colour and its outline.
type PaintedRegion = (&'static str, [u8; 3], Vec<[f64; 2]>);

/// The figure of the linear regions over the whole map.
pub(crate) struct RegionMap {
    /// Each is painted over those before it, and the first fills the page.
    pub regions: Vec<PaintedRegion>,
    /// The heading of each panel, and its range of each parameter of the map.
    pub views: [(&'static str, [[f64; 2]; 2]); 2],
    pub remark: &'static str,
}
