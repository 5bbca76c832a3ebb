//! The marks on a phase diagram that say how each cell's field arises.

use super::place::Place;
use crate::figure::canvas::key::{Key, Mark};
use crate::figure::canvas::plot::Plot;
use crate::store::Row;

/// A mark's radius is this fraction of its cell's shorter side, and at most this many points.
const SHARE_OF_CELL: f64 = 0.2;
const LARGEST: f64 = 1.9;

struct Origin {
    mark: Mark,
    /// Where it lies in its cell, in halves of the cell's sides from the centre.
    offset: [f64; 2],
    holds: fn(&Row) -> bool,
    /// The legend's text, and its short form.
    words: [&'static str; 2],
}

const ORIGINS: [Origin; 2] = [
    Origin {
        mark: Mark::Pointer(-1.0),
        offset: [-0.45, 0.45],
        holds: |row| row.discovery.nucleus.is_some(),
        words: ["only from a large disturbance", "large disturbance"],
    },
    Origin {
        mark: Mark::Marker(16, 0.0),
        offset: [0.45, -0.45],
        holds: |row| row.discovery.front_velocity.is_some(),
        words: ["two stable uniform states", "bistable"],
    },
];

impl Origin {
    fn marks(&self, place: &Place) -> bool {
        2 * place.rows.iter().filter(|row| (self.holds)(row)).count() >= place.rows.len()
    }
}

pub(super) fn explain<'a>(places: impl Iterator<Item = &'a Place<'a>>, key: &mut Key) {
    let places: Vec<_> = places.collect();
    for origin in ORIGINS.iter().filter(|origin| places.iter().any(|place| origin.marks(place))) {
        key.add_with_brief(origin.mark, origin.words[0], origin.words[1]);
    }
}

pub(super) fn draw(plot: &Plot, places: &[Place]) {
    let point_side = 4.0 * plot.disc_radius(places.len());
    for (place, origin) in places.iter().flat_map(|place| ORIGINS.iter().map(move |it| (place, it)))
    {
        if origin.marks(place) {
            let (centre, size) = plot
                .rect_of(place)
                .map_or((plot.at(place.at), [point_side; 2]), |it| (it.centre(), it.size()));
            let at = [0, 1].map(|side| centre[side] + origin.offset[side] * size[side] / 2.0);
            origin.mark.draw(plot.page, at, (SHARE_OF_CELL * size[0].min(size[1])).min(LARGEST));
        }
    }
}
