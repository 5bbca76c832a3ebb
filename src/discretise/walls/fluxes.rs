//! The differences of a field as sums over the faces of a cell, with what passes through the walls.

use std::collections::BTreeMap;

use super::WallWriter;
use crate::discretise::Outside;
use crate::domain::Side;
use crate::expression::{Binary, Cut, Flux, Id, Operator, Symbol};

impl WallWriter<'_> {
    /// What flows into a cell through one face, if its potential rises by `rise` across that face and
    /// `coefficients` are those on the near and on the far side. `engine/reference.rs` has the same limiter.
    fn face_flux(&mut self, flux: Flux, coefficients: Option<[Id; 2]>, rise: Id) -> Id {
        let Some(coefficients) = coefficients else { return rise };
        let [near, far] = coefficients.map(|it| self.graph.product(it, rise));
        let sum = self.graph.sum(near, far);
        let mean = self.times(0.5, sum);
        if !flux.is_limited {
            return mean;
        }
        let zero = self.graph.number(0.0);
        let [least, most] = [(Binary::Min, near), (Binary::Max, far)].map(|(pick, it)| {
            let twice = self.times(2.0, it);
            self.graph.binary(pick, twice, zero)
        });
        let capped = self.graph.binary(Binary::Min, most, mean);
        self.graph.binary(Binary::Max, least, capped)
    }

    /// `div(c grad(field))`, where c is the field `factor` or else 1. In a box that is `symbol`.
    pub(super) fn divergence(
        &mut self,
        symbol: Symbol,
        (flux, factor): (Flux, Option<usize>),
        field: usize,
        owner: Option<usize>,
    ) -> Id {
        let axes = Vec::from_iter(
            self.axes.iter().copied().filter(|&it| flux.axis.is_none_or(|only| only == it)),
        );
        let is_rim_fixed = self.model.shape.is_some()
            && !self.is_sealed(owner, Side::Rim)
            && self.is_fixed(field, Side::Rim);
        // Sides that have the same condition share one term.
        let mut conductances: BTreeMap<Id, Id> = BTreeMap::new();
        for side in self.sides.clone() {
            if self.is_sealed(owner, side)
                || side.end().is_some_and(|(axis, _)| !axes.contains(&axis))
            {
                continue;
            }
            let conductance = match side.end() {
                Some((axis, by)) => {
                    let edge = self.edge(axis, by);
                    self.times(2.0, edge)
                }
                None if is_rim_fixed => {
                    self.sum_over(axes.clone(), |it, axis| it.cut(Cut::Conductance(axis)))
                }
                None => {
                    let area = self.sum_over(axes.clone(), |it, axis| it.cut(Cut::Area(axis)));
                    let distance = self.cut(Cut::Distance);
                    self.graph.quotient(area, distance)
                }
            };
            let (rise, coefficients) = (
                self.rise(field, side),
                factor.map(|it| [self.field(it), self.wall_value(it, side)]),
            );
            let inflow = self.face_flux(flux, coefficients, rise);
            let sum = conductances.entry(inflow).or_insert(self.graph.number(0.0));
            *sum = self.graph.sum(*sum, conductance);
        }
        let walls =
            self.sum_over(conductances, |writer, (inflow, it)| writer.masked(it, it, inflow));
        let is_native = self.model.shape.is_none()
            || is_rim_fixed && factor.is_none() && self.outside == Outside::Zero;
        if !is_native {
            let sum = self.with_faces(walls, &axes, (flux, factor), field, is_rim_fixed);
            return self.per_spacing(sum, 2);
        }
        // The engine's own differences take 0 - f across the rim, which is added back here.
        let (closed, own) = (self.faces_to_outside(&axes), self.field(field));
        let lost = self.graph.product(closed, own);
        let sum = self.graph.sum(walls, lost);
        let (native, walls) = (self.graph.symbol(symbol), self.per_spacing(sum, 2));
        self.graph.sum(native, walls)
    }

    /// How many of a point's neighbours along these axes lie outside the shape.
    fn faces_to_outside(&mut self, axes: &[usize]) -> Id {
        let faces = axes
            .iter()
            .flat_map(|&axis| [(axis, -1), (axis, 1)])
            .filter(|_| self.model.shape.is_some());
        self.sum_over(Vec::from_iter(faces), |writer, (axis, by)| {
            let (one, open) = (writer.graph.number(1.0), writer.cut(Cut::Open(axis, by)));
            let closed = writer.graph.difference(one, open);
            // Beyond a wall of the box there is a mirror image, and no neighbour.
            let edge = if writer.boundary[axis].has_walls() {
                writer.cut(Cut::Edge(axis, by))
            } else {
                return closed;
            };
            let has_neighbour = writer.graph.difference(one, edge);
            writer.graph.product(closed, has_neighbour)
        })
    }

    /// Adds to `sum` what flows into a cell of a shape from its neighbours along these axes.
    fn with_faces(
        &mut self,
        mut sum: Id,
        axes: &[usize],
        (flux, factor): (Flux, Option<usize>),
        field: usize,
        is_rim_fixed: bool,
    ) -> Id {
        for (axis, by) in axes.iter().flat_map(|&axis| [(axis, 1), (axis, -1)]) {
            // A face passes what the neighbour gains. Along x both cells write that as the gain of the
            // western one, so that an engine can compute it once.
            let is_own_gain = (axis, by) == (0, 1);
            let mut pair = |field| {
                let (own, beside) =
                    (self.field(field), self.graph.symbol(Symbol::Beside { field, axis, by }));
                if is_own_gain { [own, beside] } else { [beside, own] }
            };
            let ([near, far], coefficients) = (pair(field), factor.map(pair));
            let rise = self.graph.difference(far, near);
            let density = self.face_flux(flux, coefficients, rise);
            let area =
                self.cut(if is_rim_fixed { Cut::Open(axis, by) } else { Cut::Face(axis, by) });
            let gain = self.graph.product(area, density);
            sum = self.graph.binary(
                if is_own_gain { Binary::Add } else { Binary::Subtract },
                sum,
                gain,
            );
        }
        sum
    }

    /// The derivative of a field along an axis, as the difference of its values on opposite faces. A wall that
    /// has a flux for the `owner` counts with the value 0, so that advection carries nothing through it.
    pub(super) fn slope(&mut self, axis: usize, field: usize, owner: Option<usize>) -> Id {
        let carried = owner.filter(|&species| self.advection(species, axis, field).is_some());
        let is_dammed = |writer: &Self, side| {
            carried.is_some_and(|it| writer.condition(it, side).flux.is_some())
        };
        let own = self.field(field);
        let walls = self.sum_over(self.sides.clone(), |writer, side| match side.end() {
            Some((across, by)) if across == axis => {
                let rise = if is_dammed(writer, side) {
                    writer.graph.negative(own)
                } else {
                    writer.rise(field, side)
                };
                let (edge, sign) = (writer.edge(axis, by), writer.graph.number(by as f64));
                writer.masked(edge, sign, rise)
            }
            None if !is_dammed(writer, side) && writer.is_fixed(field, side) => {
                let [mask, tilt] =
                    [Cut::Conductance(axis), Cut::Tilt(axis)].map(|it| writer.cut(it));
                let (weight, rise) = (writer.times(0.5, tilt), writer.rise(field, side));
                writer.masked(mask, weight, rise)
            }
            _ => writer.graph.number(0.0),
        });
        if self.model.shape.is_none() {
            let (native, walls) = (
                self.graph.symbol(Symbol::Operator(Operator::Derivative(axis), field)),
                self.per_spacing(walls, 1),
            );
            return self.graph.sum(native, walls);
        }
        let faces = self.sum_over([-1, 1], |writer, by| {
            let beside = writer.graph.symbol(Symbol::Beside { field, axis, by });
            let (area, twice) = match is_dammed(writer, Side::Rim) {
                true => (writer.cut(Cut::Face(axis, by)), writer.graph.sum(beside, own)),
                false => (writer.cut(Cut::Open(axis, by)), writer.graph.difference(beside, own)),
            };
            let term = writer.graph.product(area, twice);
            writer.times(0.5 * by as f64, term)
        });
        let sum = self.graph.sum(faces, walls);
        self.per_spacing(sum, 1)
    }

    /// What the given fluxes add to the rate of a species.
    pub(super) fn influx(&mut self, species: usize) -> Id {
        let sum = self.sum_over(self.sides.clone(), |writer, side| {
            let Some(flux) = writer.condition(species, side).flux else {
                return writer.graph.number(0.0);
            };
            let area = match side.end() {
                Some((axis, by)) => writer.edge(axis, by),
                None => writer.sum_over(writer.axes.clone(), |it, axis| it.cut(Cut::Area(axis))),
            };
            let flux = writer.on_wall(flux, side);
            writer.masked(area, area, flux)
        });
        self.per_spacing(sum, 1)
    }
}
