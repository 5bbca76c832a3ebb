//! What successive looks at a disturbance say about its trend.

/// Over nine looks, which span a factor of six in time, a disturbance is fading if its amplitude has fallen
/// to the first fraction. It is growing if its edge has moved outwards by the second factor.
const FADING: f64 = 0.9;
const GROWING: f64 = 1.3;

pub(super) struct Look {
    /// In ticks.
    pub time: f64,
    pub amplitude: f64,
    /// In the units of the equations.
    pub edge: f64,
    pub is_at_rest: bool,
}

pub(super) fn has_come_to_rest(looks: &[Look]) -> bool {
    looks.last_chunk::<2>().is_some_and(|last| last.iter().all(|it| it.is_at_rest))
}

pub(super) fn is_fading(looks: &[Look]) -> bool {
    let highest = |looks: &[Look]| looks.iter().map(|it| it.amplitude).fold(0.0, f64::max);
    looks.last_chunk::<9>().is_some_and(|it| highest(&it[6..]) < FADING * highest(&it[..3]))
}

/// Whether a disturbance has become narrower or lower.
pub(super) fn is_shrinking(looks: &[Look]) -> bool {
    looks.last_chunk().is_some_and(|[first, .., last]: &[Look; 9]| {
        last.edge < first.edge || last.amplitude < FADING * first.amplitude
    })
}

pub(super) fn is_growing(looks: &[Look]) -> bool {
    looks.last_chunk().is_some_and(|[first, .., last]: &[Look; 9]| last.edge > GROWING * first.edge)
}
