//! Adaptive refinement of the parameter grid where neighbouring points have different outcomes.
//!
//! The grid's rectangles are the leaves of a quadtree. A leaf splits when the points on its outline
//! do not all have the same outcome. The uniform regimes R and B count as different, which finds a
//! thin crescent of patterns between them. Points that a neighbour's split has put on the outline
//! count too, which lets the refinement follow the crescent.

use std::collections::HashMap;

use rust_decimal::Decimal;

use crate::spec::values::{Decade, Span};
use crate::spec::{Point, Spec};

/// A place in units of the finest spacing, along the two axes of the plane.
type GridNode = [usize; 2];

#[derive(Clone, Copy)]
struct Rectangle {
    corner: GridNode,
    level: u32,
}

pub(crate) struct Quadtree {
    /// The coarse axes, sorted.
    axes: [Vec<f64>; 2],
    /// Whether each axis is bisected on a logarithmic scale.
    are_log: [bool; 2],
    depth: u32,
    leaves: Vec<Rectangle>,
    /// The number of the point at each node.
    nodes: HashMap<GridNode, usize>,
    /// The number of each point that has only coordinates in the plane, by [`Point::key`].
    numbers: HashMap<[u64; 2], usize>,
    /// How many points there are of any kind.
    count: usize,
}

impl Quadtree {
    /// `points` are the spec's own points, followed by any that an earlier refinement has added.
    pub fn new(spec: &Spec, points: &[Point]) -> Self {
        let axes = spec.grid_axes().map(|axis| {
            let mut axis = axis.to_vec();
            axis.sort_by(f64::total_cmp);
            axis
        });
        let plain = points.iter().enumerate().filter(|(_, point)| point.listed.is_none());
        let numbers = plain.map(|(number, point)| (point.key(), number)).collect();
        let mut tree = Self {
            axes,
            are_log: [0, 1]
                .map(|side| spec.plane.get(side).is_some_and(|&axis| spec.axes[axis].is_log())),
            depth: spec.refinements(),
            leaves: Vec::new(),
            nodes: HashMap::new(),
            numbers,
            count: points.len(),
        };
        let [rows, columns] = spec.grid_axes().map(<[f64]>::len);
        for (row, column) in (0..rows).flat_map(|row| (0..columns).map(move |column| (row, column)))
        {
            let corner = [row << tree.depth, column << tree.depth];
            tree.nodes.insert(corner, tree.numbers[&tree.point(corner).key()]);
            if (row + 1 < rows || rows == 1) && (column + 1 < columns || columns == 1) {
                tree.leaves.push(Rectangle { corner, level: 0 });
            }
        }
        tree
    }

    fn point(&self, node: GridNode) -> Point {
        Point::from([0, 1].map(|axis| {
            let (coarse, part) = (node[axis] >> self.depth, node[axis] % (1 << self.depth));
            let value = |index: usize| self.axes[axis][index];
            if part == 0 {
                return value(coarse);
            }
            if self.are_log[axis] {
                let span = Span { ends: [value(coarse), value(coarse + 1)], is_log: true };
                return span.round_at(part as f64 / f64::from(1 << self.depth));
            }
            let ends = [value(coarse), value(coarse + 1)];
            let decade = Decade::of(&ends);
            let [low, high] = ends.map(|end| decade.decimal(end));
            decade.float(low + (high - low) * Decimal::from(part) / Decimal::from(1 << self.depth))
                + 0.0
        }))
    }

    /// Returns the sides of a leaf of this level, in units of the finest spacing. The side is 0
    /// along an axis that has only one value.
    fn sides(&self, level: u32) -> GridNode {
        self.axes.each_ref().map(|axis| usize::from(axis.len() > 1) << (self.depth - level))
    }

    /// Splits every leaf that has two points on its outline that `differ`. Returns whether any leaf
    /// split, and the new points with their levels. Their numbers continue from the existing
    /// points.
    pub fn split(&mut self, differ: impl Fn(usize, usize) -> bool) -> (bool, Vec<(Point, u32)>) {
        let is_mixed = |leaf: &Rectangle| {
            let ([row, column], [height, width]) = (leaf.corner, self.sides(leaf.level));
            let upright =
                (row..=row + height).flat_map(|row| [[row, column], [row, column + width]]);
            let level = (column..=column + width)
                .flat_map(|column| [[row, column], [row + height, column]]);
            let mut outline = upright.chain(level).filter_map(|node| self.nodes.get(&node));
            outline.any(|&point| differ(point, self.nodes[&leaf.corner]))
        };
        let (mixed, plain): (Vec<_>, _) = self.leaves.iter().copied().partition(is_mixed);
        self.leaves = plain;
        let mut added = Vec::new();
        for &Rectangle { corner, level } in &mixed {
            let (level, sides) = (level + 1, self.sides(level + 1));
            let [rows, columns] = sides.map(|side| if side > 0 { 3 } else { 1 });
            for (row, column) in
                (0..rows).flat_map(|row| (0..columns).map(move |column| (row, column)))
            {
                let node = [corner[0] + row * sides[0], corner[1] + column * sides[1]];
                let point = self.point(node);
                let number = *self.numbers.entry(point.key()).or_insert(self.count);
                if number == self.count {
                    added.push((point, level));
                    self.count += 1;
                }
                self.nodes.insert(node, number);
                if row < 2 && column < 2 && level < self.depth {
                    self.leaves.push(Rectangle { corner: node, level });
                }
            }
        }
        (!mixed.is_empty(), added)
    }
}
