//! Early stopping. A cell stops only once it has arrived for good, so its field is its end state.

use crate::engine::Probe;
use crate::model::{Grid, Parameters};
use crate::stability::{State, blue_state};

/// Within this of the red state, with v also below (F + k) / 2, v can only decay.
const RED_DISTANCE: f64 = 1e-3;
const BLUE_DISTANCE: f64 = 1e-4;

pub(super) fn is_red(probe: &Probe, parameters: &Parameters) -> bool {
    let [u, v] = probe.distance_from(1.0, 0.0);
    u < RED_DISTANCE && v < RED_DISTANCE.min(parameters.rates.removal() / 2.0)
}

/// The largest distance of either species from the blue state, if there is one.
pub(super) fn blue_distance(probe: &Probe, parameters: &Parameters) -> Option<f64> {
    blue_state(parameters.rates).map(|blue| {
        let [u, v] = probe.distance_from(blue.u, blue.v);
        u.max(v)
    })
}

/// Whether a cell is on the blue state and staying, given its distance at this check and the last.
/// A flat field on a state that any mode of the grid destabilises is about to leave it.
pub(super) fn is_blue(
    distance: Option<f64>,
    before: Option<f64>,
    grid: &Grid,
    parameters: &Parameters,
) -> bool {
    let stable = |blue: State| blue.growth_on(grid, parameters) < 0.0;
    distance.zip(before).is_some_and(|(now, before)| now < BLUE_DISTANCE && now <= before)
        && blue_state(parameters.rates).is_some_and(stable)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Protocol;

    #[test]
    fn red_needs_both_species_to_have_arrived() {
        let probe =
            |u, v| Probe { finite: true, u_range: [u, 1.0], v_range: [0.0, v], change: 0.0 };
        let parameters = Parameters::pearson(0.02, 0.06);
        assert!(is_red(&probe(0.9995, 5e-4), &parameters));
        assert!(!is_red(&probe(0.998, 0.0), &parameters));
        assert!(!is_red(&probe(1.0, 2e-3), &parameters));
        assert!(!is_red(&probe(1.0, 5e-4), &Parameters::pearson(4e-4, 4e-4)));
    }

    #[test]
    fn blue_needs_to_be_near_approaching_and_stable() {
        let grid = Protocol::Pearson.settings().grid;
        let stops = |now, before, feed, kill| {
            is_blue(Some(now), before, &grid, &Parameters::pearson(feed, kill))
        };
        assert!(stops(5e-5, Some(6e-5), 0.05, 0.05));
        assert!(!stops(2e-4, Some(3e-4), 0.05, 0.05));
        assert!(!stops(5e-5, Some(4e-5), 0.05, 0.05));
        assert!(!stops(5e-5, None, 0.05, 0.05));
        assert!(!stops(0.0, Some(0.0), 0.055, 0.0618), "Turing-unstable");
        assert!(!stops(0.0, Some(0.0), 0.02, 0.045), "unstable only under forward Euler");
    }
}
