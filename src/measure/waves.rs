//! What the last two frames tell of waves and fronts: their speed, and the tips of their spirals.

use super::shape::finite;
use super::{Motion, Space};

/// A field whose motion stands in place by this share is a standing wave, and has no speed.
pub(crate) const STANDING: f64 = 0.7;
/// Nor has one that has changed by less than this share of its contrast, or tips below the second.
const LEAST_TURNOVER: f64 = 0.1;
const LEAST_FLUCTUATION: f64 = 0.5;
/// Opposite tips that are nearer than this many edge widths are only two fronts in collision.
const COLLIDING: f64 = 1.5;
/// More crossings than this are noise, and are not sorted into pairs.
const MOST_CROSSINGS: usize = 20_000;

/// Adds to `motion`. `latest` lies `interval` before `u`, and `mean` is the mean over time. `edge`
/// is the width of an edge in mesh spacings.
pub(super) fn add(
    motion: &mut Motion,
    space: &Space,
    frames: [&[f32]; 3],
    interval: f64,
    edge: f64,
) {
    let [latest, u, _] = frames;
    motion.standing_share = standing_share(frames);
    let is_restless = motion.fluctuation > Some(LEAST_FLUCTUATION);
    let has_changed = is_restless || motion.turnover > Some(LEAST_TURNOVER);
    let is_standing = is_restless && motion.standing_share > Some(STANDING);
    if has_changed && !is_standing {
        let speed = finite(advance(space, latest, u) * space.dx / interval);
        motion.wave_speed = motion.drift_speed.or(speed);
    }
    if is_restless && space.mesh.dimensions() == 2 {
        let tips =
            motion.u_time_mean.and_then(|level| tips(space, [latest, u], level as f32, edge));
        motion.spiral_tips = tips.map(|tips| tips as f64);
    }
}

/// A standing wave changes in proportion to its displacement, and a travelling one where that is least.
fn standing_share([latest, u, mean]: [&[f32]; 3]) -> Option<f64> {
    let [mut product, mut displacements, mut changes] = [0.0; 3];
    for ((&latest, &now), &mean) in latest.iter().zip(u).zip(mean) {
        let (displacement, change) =
            (f64::from(now.midpoint(latest) - mean), f64::from(now - latest));
        product += displacement * change;
        displacements += displacement * displacement;
        changes += change * change;
    }
    finite(product * product / (displacements * changes))
}

/// How far the contours have moved along their normals, in mesh spacings: the volume between the
/// frames, over the area of the slopes that swept it.
fn advance(space: &Space, latest: &[f32], u: &[f32]) -> f64 {
    let volume: f64 = latest.iter().zip(u).map(|(before, now)| f64::from(now - before).abs()).sum();
    let slopes =
        |u| space.gradient(u).iter().map(|&[x, y, z]| f64::from(x.hypot(y).hypot(z))).sum::<f64>();
    volume / slopes(latest).midpoint(slopes(u))
}

/// The points about which the phase of the two frames, taken about `level`, makes a whole turn.
fn tips(space: &Space, [latest, u]: [&[f32]; 2], level: f32, edge: f64) -> Option<usize> {
    let phase: Vec<_> = latest
        .iter()
        .zip(u)
        .map(|(before, now)| f64::from((before - level).atan2(now - level)))
        .collect();
    let winding = |(x, y)| {
        let corners = [(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)].map(|step| space.beside(x, y, step));
        let wraps = corners
            .array_windows()
            .map(|&[from, to]| Some(((phase[to?] - phase[from?]) / std::f64::consts::TAU).round()));
        let turns = wraps.sum::<Option<f64>>().filter(|&turns| turns != 0.0)?;
        Some(([x as f64, y as f64], turns))
    };
    let mut crossings: Vec<_> = space.points().filter_map(winding).collect();
    if crossings.len() > MOST_CROSSINGS {
        return None;
    }
    let mut count = 0;
    while let Some((place, turns)) = crossings.pop() {
        let cancels = |&(other, others): &([f64; 2], f64)| {
            others == -turns && space.offset(place, other).norm() < COLLIDING * edge
        };
        match crossings.iter().rposition(cancels) {
            Some(partner) => drop(crossings.remove(partner)),
            None => count += 1,
        }
    }
    Some(count)
}
