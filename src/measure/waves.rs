//! The speed of waves and fronts, and the number of spiral tips, from the last two frames.

use super::features::finite;
use super::{Motion, Space};

/// A field whose `standing_share` exceeds this is a standing wave, and has no wave speed.
pub(crate) const MIN_STANDING_SHARE: f64 = 0.7;
/// A wave speed needs a `turnover` above this, or a `fluctuation` above the next limit.
const MIN_TURNOVER: f64 = 0.1;
/// Spiral tips are counted only if `fluctuation` is above this.
const MIN_FLUCTUATION: f64 = 0.5;
/// Two tips of opposite charge within this many edge widths come from colliding fronts, and are not
/// counted.
const COLLISION_IN_EDGE_WIDTHS: f64 = 1.5;
/// More phase singularities than this are taken to be noise, and no count is given.
const MAX_SINGULARITIES: usize = 20_000;

/// Adds the features of waves to `motion`. The `frames` are the latest sample, the final frame,
/// which is `interval` later, and the time mean. `edge` is the width of an edge in mesh spacings.
pub(super) fn add(
    motion: &mut Motion,
    space: &Space,
    frames: [&[f32]; 3],
    interval: f64,
    edge: f64,
) {
    let [latest, u, _] = frames;
    motion.standing_share =
        standing_share(frames.map(|it| space.select(it)).each_ref().map(|it| &it[..]));
    let fluctuates = motion.fluctuation > Some(MIN_FLUCTUATION);
    let has_changed = fluctuates || motion.turnover > Some(MIN_TURNOVER);
    let is_standing = fluctuates && motion.standing_share > Some(MIN_STANDING_SHARE);
    if has_changed && !is_standing {
        let speed = finite(normal_displacement(space, latest, u) * space.dx / interval);
        motion.wave_speed = motion.drift_speed.or(speed);
    }
    if fluctuates && space.mesh.dimensions() == 2 {
        let tips =
            motion.u_time_mean.and_then(|level| tips(space, [latest, u], level as f32, edge));
        motion.spiral_tips = tips.map(|tips| tips as f64);
    }
}

/// The squared correlation over space between `u - mean` and du/dt. The two are proportional in a
/// standing wave, which gives 1, and in quadrature in a travelling wave, which gives 0.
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

/// The mean normal displacement of the contours between two frames, in mesh spacings:
/// `sum |u - latest| / sum |grad u|`, with the denominator averaged over both frames.
fn normal_displacement(space: &Space, latest: &[f32], u: &[f32]) -> f64 {
    let [before, now] = [latest, u].map(|it| space.select(it));
    let volume: f64 =
        before.iter().zip(&*now).map(|(before, now)| f64::from(now - before).abs()).sum();
    let length =
        |slope: &[f32; 3]| slope.iter().map(|&it| f64::from(it).powi(2)).sum::<f64>().sqrt();
    let slopes = |u| space.gradient(u).iter().map(length).sum::<f64>();
    volume / slopes(latest).midpoint(slopes(u))
}

/// Counts phase singularities: the squares of the mesh around which the time-delay phase
/// `atan2(latest - level, u - level)` winds by 2 pi.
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
    let mut singularities: Vec<_> = space.points().filter_map(winding).collect();
    if singularities.len() > MAX_SINGULARITIES {
        return None;
    }
    let mut count = 0;
    while let Some((place, turns)) = singularities.pop() {
        let cancels = |&(other, others): &([f64; 2], f64)| {
            others == -turns && space.offset(place, other).norm() < COLLISION_IN_EDGE_WIDTHS * edge
        };
        match singularities.iter().rposition(cancels) {
            Some(partner) => drop(singularities.remove(partner)),
            None => count += 1,
        }
    }
    Some(count)
}
