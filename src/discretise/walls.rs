//! Writes general conditions at the walls, and the shape of the domain, into the rates.
//!
//! An engine gives second differences whose ghost points are mirror images, so that nothing diffuses
//! through a wall. Each condition then adds a term in the cells next to its wall. With f a field, W its
//! value at the wall, and R = W - f its *rise*,
//!
//! ```text
//! lap(f) gains K R / dx^2,    df/dx gains T R / dx
//! ```
//!
//! At a side of the box K = 2 and T = -1 or 1. At the rim of a shape they come from `domain/rim.rs`, as do
//! the weights of the differences between cells.
//!
//! If a species has a flux J at a wall, the outermost operators of its equation pass nothing there, and
//! its rate gains J A / dx for a wall of area A. So its total changes by exactly what J lets in.

use std::collections::{BTreeMap, HashMap};

use super::{Outside, Passes};
use crate::domain::{Boundaries, Grid, Side};
use crate::expression::{Binary, Cut, Flux, Graph, Id, Node, Operator, Powers, Symbol, Uses};
use crate::model::{Condition, Model};

/// Rewrites the rates and the auxiliary fields of `passes`, whose fields all have mirror images as ghosts.
pub(super) fn write_into(passes: &mut Passes, model: &Model, grid: &Grid, outside: Outside) {
    let axes = Vec::from_iter((0..3).filter(|&axis| grid.mesh.sides()[axis] > 1));
    let mut writer = WallWriter {
        model,
        sides: grid
            .walls()
            .filter(|_| !model.is_round())
            .chain(model.shape.as_ref().map(|_| Side::Rim))
            .collect(),
        axes,
        boundary: grid.boundary,
        outside,
        rates: passes.rates.clone(),
        definitions: passes.auxiliaries.iter().map(|it| it.definition).collect(),
        graph: &mut passes.graph,
        rises: HashMap::new(),
    };
    for auxiliary in &mut passes.auxiliaries {
        let definition = writer.rewritten(auxiliary.definition, None);
        auxiliary.definition = writer.inside(definition);
    }
    for (species, rate) in passes.rates.iter_mut().enumerate() {
        let (own, influx) = (writer.rewritten(*rate, Some(species)), writer.influx(species));
        let sum = writer.graph.sum(own, influx);
        *rate = writer.inside(sum);
    }
}

struct WallWriter<'a> {
    model: &'a Model,
    graph: &'a mut Graph,
    sides: Vec<Side>,
    /// The axes that have more than one point.
    axes: Vec<usize>,
    boundary: Boundaries,
    outside: Outside,
    /// The rates and the auxiliary fields as they were.
    rates: Vec<Id>,
    definitions: Vec<Id>,
    rises: HashMap<(usize, Side), Id>,
}

impl WallWriter<'_> {
    fn condition(&self, species: usize, side: Side) -> Condition {
        self.model.walls.condition(species, side)
    }

    fn cut(&mut self, cut: Cut) -> Id {
        self.graph.symbol(Symbol::Cut(cut))
    }

    /// It is 1 next to a side of the box, unless the rim of a shape comes first.
    fn edge(&mut self, axis: usize, by: isize) -> Id {
        let edge = self.cut(Cut::Edge(axis, by));
        let open =
            if self.model.shape.is_some() { self.cut(Cut::Open(axis, by)) } else { return edge };
        self.graph.product(edge, open)
    }

    fn field(&mut self, field: usize) -> Id {
        self.graph.symbol(Symbol::Species(field))
    }

    fn times(&mut self, number: f64, id: Id) -> Id {
        let number = self.graph.number(number);
        self.graph.product(number, id)
    }

    fn sum_over<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut term: impl FnMut(&mut Self, T) -> Id,
    ) -> Id {
        items.into_iter().fold(self.graph.number(0.0), |sum, item| {
            let term = term(self, item);
            self.graph.sum(sum, term)
        })
    }

    /// `id / dx^power`
    fn per_spacing(&mut self, id: Id, power: i32) -> Id {
        let (dx, power) = (self.graph.symbol(Symbol::Spacing), self.graph.number((-power).into()));
        let factor = self.graph.binary(Binary::Power, dx, power);
        self.graph.product(factor, id)
    }

    /// `weight * id`, which is 0 where `mask` is, even if `id` is not a number there.
    fn masked(&mut self, mask: Id, weight: Id, id: Id) -> Id {
        // A linear expression in the fields is finite everywhere, so the weight alone can be masked.
        let terms = self.graph.collect_terms(id);
        let is_finite =
            |it: &(Id, Id)| matches!(self.graph.node(it.0), Node::Number(_) | Node::Symbol(_));
        if terms.iter().all(is_finite) {
            let weight = if weight == mask {
                weight
            } else {
                self.graph.binary(Binary::Masked, mask, weight)
            };
            return self.graph.product(weight, id);
        }
        let masked = self.graph.binary(Binary::Masked, mask, id);
        self.graph.product(weight, masked)
    }

    fn inside(&mut self, id: Id) -> Id {
        let inside = if self.model.shape.is_some() { self.cut(Cut::Inside) } else { return id };
        self.graph.binary(Binary::Masked, inside, id)
    }

    /// Replaces the symbols of `expression` for which `instead` gives a node.
    fn replaced(
        &mut self,
        expression: Id,
        mut instead: impl FnMut(&mut Self, Symbol) -> Option<Id>,
    ) -> Id {
        let mut new = HashMap::new();
        for id in self.graph.reachable(&[expression], |_| false) {
            if let Node::Symbol(symbol) = self.graph.node(id) {
                new.extend(instead(self, symbol).map(|it| (symbol, it)));
            }
        }
        self.graph.substituted(expression, |_, symbol| new.get(&symbol).copied())
    }

    /// `expression` with the walls' terms. If it is the rate of a species, that is its `owner`.
    fn rewritten(&mut self, expression: Id, owner: Option<usize>) -> Id {
        self.replaced(expression, |writer, symbol| writer.operator(symbol, owner))
    }

    fn operator(&mut self, symbol: Symbol, owner: Option<usize>) -> Option<Id> {
        Some(match symbol {
            Symbol::Operator(Operator::Derivative(axis), field) => self.slope(axis, field, owner),
            Symbol::Operator(operator, field) => {
                let axis = if let Operator::Second(axis) = operator { Some(axis) } else { None };
                self.divergence(symbol, (Flux { axis, is_limited: false }, None), field, owner)
            }
            Symbol::Flux(flux, [factor, field]) => {
                self.divergence(symbol, (flux, Some(factor)), field, owner)
            }
            _ => return None,
        })
    }

    /// Whether the rate of `owner` takes no diffusive flux through this side from its operands.
    fn is_sealed(&self, owner: Option<usize>, side: Side) -> bool {
        owner.is_some_and(|species| {
            let (Condition { value, flux, slope, .. }, walls) =
                (self.condition(species, side), &self.model.walls);
            let follows_slope = slope.is_some() && walls.orders[species] <= 2;
            flux.is_some() || value.is_none() && !follows_slope && walls.diffuses[species]
        })
    }

    /// The factor a of a term `a df/dx` in the rate of a species, if that term is the divergence of a flux.
    fn advection(&mut self, species: usize, axis: usize, field: usize) -> Option<Id> {
        let factor = self
            .graph
            .derivative(self.rates[species], Symbol::Operator(Operator::Derivative(axis), field));
        let along = self.graph.derivative(factor, Symbol::Position(axis));
        let is_conservative =
            !self.graph.uses(factor).any(Uses::FIELD) && self.graph.value(along) == Some(0.0);
        is_conservative.then_some(factor)
    }

    /// Whether the value of a field at this side follows from a fixed value of some species.
    fn holds_fixed_value(&self, field: usize, side: Side) -> bool {
        let Some(auxiliary) = field.checked_sub(self.rates.len()) else {
            return self.condition(field, side).value.is_some();
        };
        self.graph.reachable(&[self.definitions[auxiliary]], |_| false).into_iter().any(|id| {
            match self.graph.node(id) {
                Node::Symbol(
                    Symbol::Species(it) | Symbol::Operator(_, it) | Symbol::Flux(_, [_, it]),
                ) => self.holds_fixed_value(it, side),
                _ => false,
            }
        })
    }

    /// Whether the differences of a field take its value at this side, and not its slope.
    fn is_fixed(&self, field: usize, side: Side) -> bool {
        let has_slope = field < self.rates.len() && self.condition(field, side).slope.is_some();
        self.holds_fixed_value(field, side) && !has_slope
    }

    /// The distance d from a point to the wall.
    fn distance(&mut self, side: Side) -> Id {
        let dx = self.graph.symbol(Symbol::Spacing);
        let share =
            if side == Side::Rim { self.cut(Cut::Distance) } else { self.graph.number(0.5) };
        self.graph.product(share, dx)
    }

    /// The coordinate along `axis` of the wall next to a point.
    fn wall_position(&mut self, axis: usize, side: Side) -> Id {
        let own = self.graph.symbol(Symbol::Position(axis));
        match side.end() {
            Some((across, -1)) if across == axis => self.graph.number(0.0),
            Some((across, _)) if across == axis => self.graph.symbol(Symbol::Side(axis)),
            Some(_) => own,
            None => {
                let (offset, dx) =
                    (self.cut(Cut::Offset(axis)), self.graph.symbol(Symbol::Spacing));
                let shift = self.graph.product(offset, dx);
                self.graph.sum(own, shift)
            }
        }
    }

    /// An expression of a condition at the wall's position, with the species of the point next to it.
    fn placed(&mut self, expression: Id, side: Side) -> Id {
        self.replaced(expression, |writer, symbol| match symbol {
            Symbol::Position(axis) => Some(writer.wall_position(axis, side)),
            _ => None,
        })
    }

    /// The same with the species' values at the wall.
    fn on_wall(&mut self, expression: Id, side: Side) -> Id {
        self.replaced(expression, |writer, symbol| match symbol {
            Symbol::Position(axis) => Some(writer.wall_position(axis, side)),
            Symbol::Species(species) => Some(writer.wall_value(species, side)),
            _ => None,
        })
    }

    fn wall_value(&mut self, field: usize, side: Side) -> Id {
        if field < self.rates.len()
            && let Some(value) = self.condition(field, side).value
        {
            return self.placed(value, side);
        }
        let (own, rise) = (self.field(field), self.rise(field, side));
        self.graph.sum(own, rise)
    }

    fn rise(&mut self, field: usize, side: Side) -> Id {
        if let Some(&known) = self.rises.get(&(field, side)) {
            return known;
        }
        let at_wall = match field.checked_sub(self.rates.len()) {
            Some(auxiliary) => self.auxiliary_at_wall(auxiliary, side),
            None => self.is_fixed(field, side).then(|| self.wall_value(field, side)),
        };
        let own = self.field(field);
        let rise = match at_wall {
            Some(value) => self.graph.difference(value, own),
            None if field < self.rates.len() => self.implied_rise(field, side),
            None => self.graph.number(0.0),
        };
        self.rises.insert((field, side), rise);
        rise
    }

    /// The rise `d du/dn` that a species would have if its condition did not depend on the species. Under a
    /// flux J, `D du/dn` is J less what advection brings in.
    fn explicit_rise(&mut self, species: usize, side: Side) -> Id {
        let (Condition { flux, slope, .. }, distance) =
            (self.condition(species, side), self.distance(side));
        if let Some(slope) = slope {
            let slope = self.placed(slope, side);
            return self.graph.product(distance, slope);
        }
        let Some(flux) = flux.filter(|_| self.model.walls.orders[species] <= 2) else {
            return self.graph.number(0.0);
        };
        let carried = self.sum_over(self.axes.clone(), |writer, axis| {
            let normal = match side.end() {
                Some((across, by)) => {
                    writer.graph.number(if across == axis { by as f64 } else { 0.0 })
                }
                None => writer.cut(Cut::Normal(axis)),
            };
            let speed =
                writer.advection(species, axis, species).unwrap_or(writer.graph.number(0.0));
            let (inward, own) = (writer.graph.product(normal, speed), writer.field(species));
            writer.graph.product(inward, own)
        });
        let (across, linear) = (side.end().map_or(0, |end| end.0), &self.model.linear[species]);
        let parts = [Operator::Laplacian, Operator::Second(across)]
            .map(|it| linear.get(&(Powers::of(it), species)).copied());
        let diffusivity = self.sum_over(parts.into_iter().flatten(), |_, part| part);
        if self.graph.value(diffusivity) == Some(0.0) {
            return diffusivity;
        }
        let flux = self.placed(flux, side);
        let (net, resistance) =
            (self.graph.difference(flux, carried), self.graph.quotient(distance, diffusivity));
        let rise = self.graph.product(resistance, net);
        self.graph.binary(Binary::Masked, diffusivity, rise)
    }

    /// A condition that holds the species is implicit in their values at the wall. With E the explicit rise,
    /// `R_i = E_i / (1 + sum over j of max(-dE_j/du_j, 0))` solves it to second order, both for Robin's
    /// condition and for an exchange between species. It tends to a fixed value as the exchange gets fast.
    fn implied_rise(&mut self, species: usize, side: Side) -> Id {
        let explicit = self.explicit_rise(species, side);
        let [zero, one] = [0.0, 1.0].map(|it| self.graph.number(it));
        let feedback = self.sum_over(0..self.rates.len(), |writer, other| {
            let coupling = writer.graph.derivative(explicit, Symbol::Species(other));
            if coupling == zero {
                return zero;
            }
            let theirs = writer.explicit_rise(other, side);
            let slope = writer.graph.derivative(theirs, Symbol::Species(other));
            let loss = writer.graph.negative(slope);
            writer.graph.binary(Binary::Max, loss, zero)
        });
        let divisor = self.graph.sum(one, feedback);
        self.graph.quotient(explicit, divisor)
    }

    /// The value of an auxiliary field at a wall, unless it has no slope there.
    fn auxiliary_at_wall(&mut self, auxiliary: usize, side: Side) -> Option<Id> {
        let (is_fixed, zero) =
            (self.holds_fixed_value(self.rates.len() + auxiliary, side), self.graph.number(0.0));
        let mut differs = false;
        let value = self.replaced(self.definitions[auxiliary], |writer, symbol| {
            let own = match symbol {
                Symbol::Species(species) => {
                    Some(writer.wall_value(species, side)).filter(|&it| it != writer.field(species))
                }
                Symbol::Position(axis) if is_fixed => Some(writer.wall_position(axis, side)),
                // A random flux does not cross a wall.
                Symbol::Noise(_) => Some(zero),
                Symbol::Operator(Operator::Derivative(axis), field) => {
                    side.end().filter(|end| end.0 == axis).map(|(_, by)| {
                        let rise = writer.rise(field, side);
                        let twice = writer.times(2.0 * by as f64, rise);
                        writer.per_spacing(twice, 1)
                    })
                }
                Symbol::Operator(operator, field) => {
                    writer.curvature_at_wall(operator, field, side)
                }
                Symbol::Flux(_, [_, field]) => {
                    writer.holds_fixed_value(field, side).then_some(zero)
                }
                _ => None,
            };
            differs |= own.is_some();
            own.or_else(|| writer.operator(symbol, None))
        });
        differs.then_some(value)
    }

    /// A second derivative at a wall that fixes its field. It is 0 unless it was given. If the slope g
    /// was given too, Taylor's series about the wall gives `2 (u - W + g d) / d^2`.
    fn curvature_at_wall(&mut self, operator: Operator, field: usize, side: Side) -> Option<Id> {
        let is_along = matches!((operator, side.end()), (Operator::Second(axis), Some((across, _))) if axis != across);
        let condition =
            (field < self.rates.len() && !is_along).then(|| self.condition(field, side));
        match condition.unwrap_or_default() {
            Condition { laplacian: Some(given), .. } => Some(self.placed(given, side)),
            Condition { value: Some(_), slope: Some(_), .. } => {
                let (own, rise, value) =
                    (self.field(field), self.rise(field, side), self.wall_value(field, side));
                let tangent = self.graph.sum(own, rise);
                let excess = self.graph.difference(tangent, value);
                // At the rim too d counts as dx / 2, since a smaller one would make the cell very stiff.
                let scaled = self.times(8.0, excess);
                Some(self.per_spacing(scaled, 2))
            }
            _ => self.holds_fixed_value(field, side).then(|| self.graph.number(0.0)),
        }
    }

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
    fn divergence(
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
    fn slope(&mut self, axis: usize, field: usize, owner: Option<usize>) -> Id {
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
    fn influx(&mut self, species: usize) -> Id {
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
