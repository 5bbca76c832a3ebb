//! The value W of each field at a wall, and its rise R = W - f, as the conditions imply them.

use super::WallWriter;
use crate::domain::Side;
use crate::expression::{Binary, Cut, Id, Operator, Powers, Symbol};
use crate::model::Condition;

impl WallWriter<'_> {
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
    pub(super) fn on_wall(&mut self, expression: Id, side: Side) -> Id {
        self.replaced(expression, |writer, symbol| match symbol {
            Symbol::Position(axis) => Some(writer.wall_position(axis, side)),
            Symbol::Species(species) => Some(writer.wall_value(species, side)),
            _ => None,
        })
    }

    pub(super) fn wall_value(&mut self, field: usize, side: Side) -> Id {
        if field < self.rates.len()
            && let Some(value) = self.condition(field, side).value
        {
            return self.placed(value, side);
        }
        let (own, rise) = (self.field(field), self.rise(field, side));
        self.graph.sum(own, rise)
    }

    pub(super) fn rise(&mut self, field: usize, side: Side) -> Id {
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
}
