//! The bifurcation curves and their special points, drawn over a map of the (F, k) plane.

use super::axis::Axis;
use super::key::{Key, Symbol};
use super::page::{Pen, Point};
use super::palette::{BLACK, WHITE};
use super::plot::{Plot, Scale};
use crate::model::{Diffusion, Rates};
use crate::pearson;
use crate::stability::{hopf, saddle_node, special_points, turing};

const SAMPLES: u32 = 400;
/// The blue state exists only below this F.
const LAST_FEED: f64 = 0.25;
const MARKERS: [Symbol; 3] =
    [Symbol::Marker(4, 0.125), Symbol::Marker(3, 0.0), Symbol::Marker(4, 0.0)];

/// What of the theory lies within a pair of scales, in their coordinates.
#[derive(Default)]
pub(super) struct Curves {
    lines: Vec<(&'static str, Pen, Vec<[f64; 2]>)>,
    points: Vec<(&'static str, Symbol, [f64; 2])>,
}

impl Curves {
    /// There are none unless the axes are F and k.
    pub fn new(axes: [Axis; 2], scales: &[Scale; 2], diffusion: Diffusion) -> Self {
        let side = match axes {
            [Axis::Kill, Axis::Feed] => 1,
            [Axis::Feed, Axis::Kill] => 0,
            _ => return Self::default(),
        };
        let place = |Rates { feed, kill }| if side == 1 { [kill, feed] } else { [feed, kill] };
        let inside = |point: &[f64; 2]| {
            (0..2).all(|side| (0.0..=1.0).contains(&scales[side].share(point[side])))
        };
        let special = special_points(diffusion);
        let [low, high] = scales[side].range.map(|feed| feed.clamp(1e-7, LAST_FEED - 1e-7));
        let mut feeds: Vec<_> = (0..=SAMPLES)
            .map(|index| low + (high - low) * f64::from(index) / f64::from(SAMPLES))
            .collect();
        feeds.extend(special.iter().flat_map(|(_, rates)| [rates.feed - 1e-7, rates.feed + 1e-7]));
        feeds.sort_by(f64::total_cmp);

        // Past the Hopf curve the blue state has already gone, and its Turing threshold means nothing.
        let first_turing = |feed| {
            Some(turing(feed, diffusion)?.kill)
                .filter(|&kill| hopf(feed).is_none_or(|hopf| kill <= hopf))
        };
        let pen = Pen::solid(BLACK, 0.8);
        let curves: [(_, _, &dyn Fn(f64) -> Option<f64>); 3] = [
            ("saddle-node curve", pen, &saddle_node),
            ("Hopf curve", pen.dashed(3.5, 2.0), &hopf),
            ("Turing curve", Pen::solid([0xd4, 0x11, 0x59], 1.1).dashed(1.1, 1.1), &first_turing),
        ];
        let trace = |kill: &dyn Fn(f64) -> Option<f64>| {
            feeds
                .iter()
                .filter_map(|&feed| Some(place(Rates { feed, kill: kill(feed)? })))
                .collect::<Vec<_>>()
        };
        let lines = curves.into_iter().map(|(name, pen, kill)| (name, pen, trace(kill)));
        let points = special
            .iter()
            .zip(MARKERS)
            .map(|(&(name, rates), marker)| (name, marker, place(rates)));
        Self {
            lines: lines.filter(|line| line.2.iter().any(inside)).collect(),
            points: points.filter(|point| inside(&point.2)).collect(),
        }
    }

    pub fn explain(&self, key: &mut Key) {
        let lines = self.lines.iter().map(|&(name, pen, _)| (Symbol::Line(pen), name.to_owned()));
        for (symbol, text) in lines
            .chain(self.points.iter().map(|&(name, marker, _)| (marker, format!("{name} point"))))
        {
            if key.entries.iter().all(|entry| entry.1 != text) {
                key.add(symbol, text);
            }
        }
    }

    pub fn draw(&self, plot: &Plot) {
        self.draw_under(plot, &[], 0.0);
    }

    /// A marker on which one of Pearson's `marks` will lie, as a disc of `radius`, shows around it.
    pub fn draw_under(&self, plot: &Plot, marks: &[pearson::Point], radius: f64) {
        for (_, pen, line) in &self.lines {
            plot.line(line.iter().copied(), Pen::solid(WHITE, pen.width + 0.7));
        }
        self.lines.iter().for_each(|(_, pen, line)| plot.line(line.iter().copied(), *pen));
        for &(_, marker, at) in &self.points {
            let covered = marks.iter().any(|mark| at == [mark.rates.kill, mark.rates.feed]);
            marker.draw(plot.page, plot.at(at), if covered { 1.8 * radius } else { 3.0 });
        }
    }

    /// Places on the page that lettering should keep off.
    pub fn obstacles(&self, plot: &Plot) -> Vec<Point> {
        let along = self.lines.iter().flat_map(|line| line.2.iter().step_by(4));
        along.chain(self.points.iter().map(|point| &point.2)).map(|&at| plot.at(at)).collect()
    }
}
