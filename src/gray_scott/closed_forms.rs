//! The closed forms, in the shape in which a profile offers them.

use std::f64::consts::TAU;

use super::curves::{hopf, saddle_node, special_points, turing};
use super::rates::{Diffusion, Rates};
use super::states::{Region, analysis, steady_states};
use crate::classify::letters::SAMPLE_INTERVAL;
use crate::domain::Grid;
use crate::profile::{ClosedForms, MapCurves, NamedThreshold, RegionMap};
use crate::stability::{Analysis, Bifurcation, Scales, State};

/// The points of each curve.
const SAMPLES: u32 = 400;
/// The blue state exists only below this F.
const LAST_FEED: f64 = 0.25;

pub(super) struct Theory;

impl ClosedForms for Theory {
    /// Time and concentration have the same scales all over Pearson's plane.
    fn scales(&self, values: &[f64]) -> Scales {
        let states = steady_states(Rates::of(values)).into_iter();
        let states: Vec<_> = states.map(|state| Diffusion::of(values).about(state)).collect();
        Scales {
            time: SAMPLE_INTERVAL,
            slowest_time: SAMPLE_INTERVAL,
            length: TAU * (Diffusion::of(values).dv * SAMPLE_INTERVAL).sqrt(),
            has_wavelength: false,
            front: None,
            growth: None,
            stiffness: states.iter().map(State::fastest_rate).fold(1.0 / SAMPLE_INTERVAL, f64::max),
            levels: vec![1.0; 2],
            spans: vec![1.0; 2],
            base: states.last().cloned(),
            typical: states[0].clone(),
            states,
        }
    }

    fn analysis(&self, values: &[f64]) -> Analysis {
        analysis(Rates::of(values), Diffusion::of(values))
    }

    fn thresholds(&self, values: &[f64]) -> Vec<NamedThreshold> {
        let feed = Rates::of(values).feed;
        let (kill, q) = turing(feed, Diffusion::of(values)).map(|it| (it.kill, it.q)).unzip();
        vec![
            NamedThreshold { key: "hopf", curve: Some("Hopf"), value: hopf(feed) },
            NamedThreshold { key: "turing", curve: Some("Turing"), value: kill },
            NamedThreshold {
                key: "saddle_node",
                curve: Some("saddle-node"),
                value: saddle_node(feed),
            },
            NamedThreshold { key: "turing_q", curve: None, value: q },
        ]
    }

    fn curves(&self, values: &[f64], range: [f64; 2]) -> MapCurves {
        let diffusion = Diffusion::of(values);
        let special = special_points(diffusion);
        let [low, high] = range.map(|feed| feed.clamp(1e-7, LAST_FEED - 1e-7));
        let even =
            (0..=SAMPLES).map(|index| low + (high - low) * f64::from(index) / f64::from(SAMPLES));
        let beside = special.iter().flat_map(|(_, rates)| [rates.feed - 1e-7, rates.feed + 1e-7]);
        let mut feeds: Vec<_> = even.chain(beside).collect();
        feeds.sort_by(f64::total_cmp);

        // Past the Hopf curve the blue state is unstable already, and its Turing threshold means nothing.
        let first_turing = |feed| {
            let kill = turing(feed, diffusion)?.kill;
            hopf(feed).is_none_or(|hopf| kill <= hopf).then_some(kill)
        };
        let line = |kill: &dyn Fn(f64) -> Option<f64>| {
            feeds.iter().filter_map(|&feed| Some([feed, kill(feed)?])).collect()
        };
        MapCurves {
            lines: vec![
                (Bifurcation::Fold, line(&saddle_node)),
                (Bifurcation::Hopf, line(&hopf)),
                (Bifurcation::Turing, line(&first_turing)),
            ],
            points: special.iter().map(|&(name, rates)| (name, [rates.feed, rates.kill])).collect(),
        }
    }

    /// Each region runs from k = 0 to its edge, and covers those whose edges lie further out.
    fn regions(&self, values: &[f64]) -> RegionMap {
        let before_hopf = |feed| hopf(feed).or(saddle_node(feed));
        let before_turing = |feed| {
            let turing = turing(feed, Diffusion::of(values)).map_or(f64::MAX, |it| it.kill);
            Some(before_hopf(feed)?.min(turing))
        };
        let outline = |edge: &dyn Fn(f64) -> Option<f64>| {
            let feeds = (0..=1000).map(|index| (f64::from(index) / 2000.0).powi(2));
            feeds.map(|feed| [feed, edge(feed).unwrap_or(0.0)]).collect()
        };
        let Rates { feed, kill } = Rates::of(values);
        let whole = [[0.0, 0.26f64.max(1.05 * feed)], [0.0, 0.075f64.max(1.05 * kill)]];
        RegionMap {
            regions: vec![
                (Region::RedOnly.words(), [0xfb, 0xe9, 0xe4], Vec::new()),
                (Region::BlueUnstable.words(), [0xd3, 0xb0, 0xdc], outline(&saddle_node)),
                (Region::Turing.words(), [0xfc, 0xd0, 0x4a], outline(&before_hopf)),
                (Region::BlueStable.words(), [0xb9, 0xd3, 0xf2], outline(&before_turing)),
            ],
            views: [
                ("wherever the blue state exists", whole),
                ("near the tip", [[0.025, 0.095], [0.052, 0.064]]),
            ],
            remark: "Most patterns lie where linear theory has no blue state to start from.",
        }
    }

    /// The limit is that of the red state, on which u decays at F and v at F + k.
    fn dt_limit(&self, grid: &Grid, values: &[f64]) -> f64 {
        let (Rates { feed, kill }, Diffusion { du, dv }) =
            (Rates::of(values), Diffusion::of(values));
        2.0 / (grid.max_q_squared() * du + feed).max(grid.max_q_squared() * dv + feed + kill)
    }

    /// Near the red state, v grows at the rate u v - (F + k), which is negative for small v.
    fn has_died_out(&self, values: &[f64], ranges: &[[f32; 2]]) -> bool {
        const NEAR: f64 = 1e-3;
        let is_within = |species: usize, level: f64, distance: f64| {
            ranges[species].iter().all(|&value| (f64::from(value) - level).abs() < distance)
        };
        is_within(0, 1.0, NEAR) && is_within(1, 0.0, NEAR.min(Rates::of(values).removal() / 2.0))
    }

    /// How far k lies beyond the fold, along which the crescent of patterns runs.
    fn cost_rank(&self, [feed, kill]: [f64; 2]) -> f64 {
        kill + feed - feed.sqrt() / 2.0
    }
}
