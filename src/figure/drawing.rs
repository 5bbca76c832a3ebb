//! What all the figures of a run share: its rows, the style, and the part of it that is shown.

use std::collections::HashMap;
use std::path::PathBuf;

use parking_lot::Mutex;

use super::canvas::scale::Scale;
use super::curves::Curves;
use super::style::Style;
use crate::error::{Result, bad_input};
use crate::profile::Profile;
use crate::store::{Row, Run, Traces};

/// Selects what to draw of a run, as the flags of `feedkill plot` ask.
#[derive(Default)]
pub(crate) struct View {
    pub x: Option<String>,
    pub y: Option<String>,
    pub only: Vec<String>,
    pub columns: Vec<String>,
    /// The ends of a heat map's colour bar.
    pub range: Option<[f64; 2]>,
    /// The limits of the horizontal and the vertical axis.
    pub limits: [Option<[f64; 2]>; 2],
    /// An expression of the parameters, whose value heads each panel.
    pub panel_title: Option<String>,
    pub cell: Option<usize>,
    /// The names of the figures to draw. If this is empty, every figure that suits the run is
    /// drawn.
    pub figures: Vec<String>,
    pub dir: Option<PathBuf>,
    /// Curves of continuations, to lay over the maps.
    pub traces: Vec<Traces>,
}

impl View {
    /// Returns `scales` with their ranges set to the user's limits, where those are given.
    pub(super) fn limited(&self, mut scales: [Scale; 2]) -> Result<[Scale; 2]> {
        for ((scale, limits), flag) in scales.iter_mut().zip(self.limits).zip(["xlim", "ylim"]) {
            let Some([low, high]) = limits else { continue };
            if scale.is_log && low <= 0.0 {
                return Err(bad_input!("--{flag}: that axis is logarithmic; give limits above 0"));
            }
            scale.range = [low, high];
            scale.named.retain(|(value, _)| (low..=high).contains(value));
        }
        Ok(scales)
    }
}

/// The figures of one run. Each kind has its methods in a file of its own.
pub(super) struct Drawing<'a> {
    pub run: &'a Run,
    pub rows: &'a [Row],
    pub style: &'a Style,
    pub view: &'a View,
    pub dir: PathBuf,
    /// The profile, if the run has all the points of its published map.
    pub published: Option<&'static Profile>,
    /// A cache of bifurcation curves, which are slow to trace and which several figures share.
    pub traced: Mutex<HashMap<String, Curves>>,
}
