//! How figures look, whatever they show.

use super::canvas::fonts::FONT;
use super::canvas::naming::Naming;
use super::canvas::palette::ColourMap;
use super::canvas::raster::FieldStyle;
use super::canvas::scale::Scale;
use crate::error::{Result, bad_input};
use crate::spec::Spec;

/// The most pixels in one figure.
const MAX_PIXELS: f64 = 2e8;

#[derive(Clone, Copy, PartialEq, strum::Display, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub(crate) enum Format {
    Png,
    Svg,
    Pdf,
    /// The figure as data, for another library to draw.
    Json,
}

#[derive(Clone, Copy, PartialEq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub(crate) enum Legend {
    /// The legend is compact on a narrow page, and full otherwise.
    Auto,
    Full,
    /// The legend runs in lines below the plots, and names families instead of describing each
    /// regime.
    Compact,
    None,
}

/// How figures look. Lengths are in inches, and each figure chooses any that is not given.
pub(crate) struct Style {
    pub formats: Vec<Format>,
    pub width: Option<f64>,
    pub height: Option<f64>,
    pub dpi: f64,
    pub title: Option<String>,
    /// With `None`, fields and heat maps each use their default colour map.
    pub colours: Option<ColourMap>,
    pub has_relief: bool,
    /// The size of the axis labels, in points. All other text, marks and lines scale with it.
    pub font_size: f64,
    pub legend: Legend,
    pub has_caption: bool,
    /// Whether letters are written on the regions and the points of a map.
    pub has_letters: bool,
    /// Whether the bifurcation curves of linear theory are drawn.
    pub has_curves: bool,
    /// Whether the borders between the regions of a phase diagram are curves, and not the edges of its cells.
    pub is_smooth: bool,
    pub naming: Naming,
}

impl Default for Style {
    fn default() -> Self {
        Self {
            formats: vec![Format::Png],
            width: None,
            height: None,
            dpi: 300.0,
            title: None,
            colours: None,
            has_relief: false,
            font_size: FONT,
            legend: Legend::Auto,
            has_caption: true,
            has_letters: true,
            has_curves: true,
            is_smooth: false,
            naming: Naming::default(),
        }
    }
}

impl Style {
    /// How many times larger everything is printed than it is drawn.
    pub(super) fn zoom(&self) -> f64 {
        self.font_size / FONT
    }

    /// Converts a printed length in inches to the points in which a figure is drawn.
    pub(super) fn points(&self, inches: f64) -> f64 {
        72.0 * inches / self.zoom()
    }

    /// Returns whether a figure is only about as wide as a journal's column. `usual` is its default
    /// width in inches.
    pub(super) fn is_narrow(&self, usual: f64) -> bool {
        self.points(self.width.unwrap_or(usual)) < NARROW
    }

    pub(super) fn heat(&self) -> ColourMap {
        self.colours.unwrap_or(ColourMap::Viridis)
    }

    /// Refuses a page that would have too many pixels.
    pub fn check(&self, width: f64, height: f64) -> Result<()> {
        if width * height * self.dpi.powi(2) <= MAX_PIXELS {
            return Ok(());
        }
        Err(bad_input!(
            "{width:.1} by {height:.1} inches at {} dpi are over the limit of {MAX_PIXELS:e} pixels; lower --dpi or --width",
            self.dpi
        ))
    }

    /// How to colour a `species` that takes the `values`. A profile fixes the colours of its measured one.
    pub fn look(
        &self,
        spec: &Spec,
        species: usize,
        values: impl IntoIterator<Item = f64>,
    ) -> FieldStyle {
        let profile = spec.profile.filter(|profile| profile.measured == species);
        let range = profile.map_or_else(|| shown_range(values), |profile| profile.colour_range);
        FieldStyle {
            species,
            name: spec.model.species[species].clone(),
            range,
            colours: if profile.is_some() { self.colours.unwrap_or_default() } else { self.heat() },
            is_reversed: profile.is_some_and(|profile| profile.activator != species),
            has_shape: spec.model.shape.is_some(),
            relief: self.has_relief.then_some(profile.map_or(species, |profile| profile.activator)),
        }
    }
}

/// Returns the range of the finite `values`, widened to at least `0.02 |max|` so that rounding
/// noise does not show as a pattern.
fn shown_range(values: impl IntoIterator<Item = f64>) -> [f64; 2] {
    let [low, high] = Scale::holding("", values, 0.0).range;
    let lacking = (0.02 * high.abs() - (high - low)).max(0.0);
    [low - lacking / 2.0, high + lacking / 2.0]
}

/// On a page narrower than this, in points, the key goes below the plots.
pub(crate) const NARROW: f64 = 380.0;
