//! The bifurcation curves of the blue state, each as k for a given F.

use super::rates::{Diffusion, Rates};
use super::states::blue_state;
use crate::stability::State;

/// Where the Turing band opens.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TuringThreshold {
    pub kill: f64,
    /// The first wavenumber to grow.
    pub q: f64,
}

/// The largest k at which the blue state exists.
pub(crate) fn saddle_node(feed: f64) -> Option<f64> {
    Some(feed.sqrt() / 2.0 - feed).filter(|&kill| kill > 0.0)
}

/// The k above which the blue state is unstable to uniform oscillation. It ends at F = 1/16.
pub(crate) fn hopf(feed: f64) -> Option<f64> {
    crossing(feed, |blue| blue.jacobian.trace())
}

/// The k above which a band of non-zero wavenumbers has a positive real eigenvalue. Where this
/// exceeds [`hopf`], the blue state has already lost stability.
pub(crate) fn turing(feed: f64, diffusion: Diffusion) -> Option<TuringThreshold> {
    let Diffusion { du, dv } = diffusion;
    let kill = crossing(feed, |blue| {
        let determinant = determinant(blue).max(0.0);
        dv * blue.jacobian[(0, 0)] + du * blue.jacobian[(1, 1)]
            - 2.0 * (du * dv * determinant).sqrt()
    })?;
    let determinant = determinant(&blue_state(Rates { feed, kill })?);
    let q = (determinant / (du * dv)).powf(0.25);
    q.is_finite().then_some(TuringThreshold { kill, q })
}

/// The points of codimension two, by name. The Turing-Hopf point exists only if Du exceeds Dv.
pub(crate) fn special_points(diffusion: Diffusion) -> Vec<(&'static str, Rates)> {
    let mut points = vec![
        ("Bogdanov-Takens", Rates { feed: 1.0 / 16.0, kill: 1.0 / 16.0 }),
        ("Bautin", Rates { feed: 3.0 / 256.0, kill: 9.0 / 256.0 }),
    ];
    let turing_first = |feed| {
        turing(feed, diffusion).zip(hopf(feed)).is_some_and(|(turing, hopf)| turing.kill < hopf)
    };
    let feed = bisect(1e-9, 1.0 / 16.0 - 1e-6, turing_first);
    points.extend(feed.and_then(|feed| Some(("Turing-Hopf", Rates { feed, kill: hopf(feed)? }))));
    points
}

fn determinant(State { jacobian, .. }: &State) -> f64 {
    jacobian[(0, 0)] * jacobian[(1, 1)] - jacobian[(1, 0)] * jacobian[(0, 1)]
}

/// The k between zero and the fold at which `excess` of the blue state turns positive.
fn crossing(feed: f64, excess: impl Fn(&State) -> f64) -> Option<f64> {
    bisect(0.0, saddle_node(feed)?, |kill| {
        blue_state(Rates { feed, kill }).is_some_and(|blue| excess(&blue) > 0.0)
    })
}

/// The point at which `is_past` turns true, if it is false at `low` and true at `high`.
fn bisect(mut low: f64, mut high: f64, is_past: impl Fn(f64) -> bool) -> Option<f64> {
    if is_past(low) || !is_past(high) {
        return None;
    }
    for _ in 0..f64::MANTISSA_DIGITS {
        let middle = low.midpoint(high);
        *(if is_past(middle) { &mut high } else { &mut low }) = middle;
    }
    Some(low.midpoint(high))
}
