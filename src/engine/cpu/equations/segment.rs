//! Writes the tape that steps a segment, which is a run of consecutive vectors in a row.
//!
//! Let `dy` be the second difference along y. A point's *side* s is u for the 5-point stencil, and
//! `u + dy / 6` for the 9-point one. Either Laplacian, times dx^2, is then
//! `dy + s(x - 1) - 2 s(x) + s(x + 1)`. This form is exactly zero on a uniform field, and rounds
//! identically in a mirror image.
//!
//! The adaptive scheme has the fourth-order Laplacian `4/3 (L1 - L2 / 16) / dx^2`, where Ld is the sum
//! of the differences from the points that are d away along the axes. In machine code the centre's two
//! terms share one multiply-add. Because that is fused, a uniform plane still gives exactly zero. The
//! first derivative is `2/3 (D1 - D2 / 8) / dx`, with Dd = u(x + d) - u(x - d).
//!
//! A flux `div(c grad(e))`, times 2 dx^2, is the difference of `(c1 + c2) (e2 - e1)` between opposite
//! faces, where 1 and 2 are the points on either side of a face. If it is limited, c1 + c2 is at most
//! four times the c of the point that it drains. Both points compute the same bits for a face, so the
//! sum over the mesh is conserved.
//!
//! In three dimensions the lower and upper rows lie in the neighbouring slices. `Base::Middle` then
//! points as many rows before the row being stepped as the stencil reaches, so that all neighbours
//! along y have non-negative offsets.

use std::collections::{BTreeMap, HashMap};

use crate::discretise::Passes;
use crate::engine::Scheme;
use crate::engine::cpu::stretches::Stretches;
use crate::engine::cpu::tape::{Base, Primitive, Value, Writer};
use crate::expression::{Cut, Flux, Instruction, Instructions, Operator, Symbol};

/// A value at one point that its neighbours along x also need.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Shared {
    Centre(usize),
    Side(usize),
}

/// The inputs from which the tapes of one pass are written.
#[derive(Clone, Copy)]
pub(super) struct RowInputs<'a> {
    pub scheme: &'a Scheme,
    pub rates: &'a Instructions,
    pub passes: &'a Passes,
    pub stretches: &'a Stretches,
    /// The vectors at each place of a row, in the order of `layout.rs`.
    pub channels: usize,
    pub pass: usize,
    pub reach: usize,
    /// Whether each species has the second register V, which forward Euler does without.
    pub has_velocities: bool,
    pub has_diagonals: bool,
}

impl RowInputs<'_> {
    fn species(&self) -> usize {
        self.rates.outputs.len()
    }

    pub fn channel(&self, field: usize) -> usize {
        if self.has_velocities && field >= self.species() { field + self.species() } else { field }
    }

    fn wall(&self, field: usize) -> (Base, usize) {
        (Base::Table, self.rates.constants.len() + field)
    }

    pub fn side(&self, field: usize) -> Shared {
        if self.has_diagonals { Shared::Side(field) } else { Shared::Centre(field) }
    }

    fn is_last(&self) -> bool {
        self.pass + 1 == self.passes.count()
    }

    /// The instructions whose results this pass stores.
    pub fn outputs(&self) -> Vec<usize> {
        match self.is_last() {
            true => self.rates.outputs.clone(),
            false => {
                self.passes.written_by(self.pass).map(|it| self.rates.auxiliaries[it]).collect()
            }
        }
    }
}

pub(super) struct SegmentWriter<'a, 'b> {
    plan: &'a RowInputs<'a>,
    pub writer: Writer<'b>,
    /// The number of places in the rows that this tape has already stepped.
    offset: usize,
    pub known: HashMap<(Shared, isize), Value>,
    /// The second difference along y, by species and place.
    y_differences: HashMap<(usize, usize), Value>,
}

impl<'a, 'b> SegmentWriter<'a, 'b> {
    pub fn new(plan: &'a RowInputs<'a>, writer: Writer<'b>) -> Self {
        let (known, y_differences) = Default::default();
        Self { plan, writer, offset: 0, known, y_differences }
    }

    pub fn begin_row(&mut self, offset: usize) {
        (self.offset, self.known, self.y_differences) = (offset, HashMap::new(), HashMap::new());
    }

    fn load(&mut self, base: Base, place: usize, channel: usize) -> Value {
        let is_shifted = base == Base::Middle && self.plan.scheme.grid.mesh.is_solid();
        let place = place + usize::from(is_shifted) * self.plan.reach * self.plan.stretches.vectors;
        self.writer.load((base, (self.offset + place) * self.plan.channels + channel))
    }

    /// The two points that are `distance` away from a place along `axis`, the lower one first.
    fn pair(&mut self, axis: usize, distance: usize, field: usize, place: usize) -> [Value; 2] {
        let (RowInputs { stretches, channels, scheme, .. }, channel) =
            (*self.plan, self.plan.channel(field));
        let steps = [-(distance as isize), distance as isize];
        match axis {
            0 => steps.map(|by| self.share(Shared::Centre(field), place as isize + by)),
            1 if scheme.grid.mesh.is_solid() => steps.map(|by| {
                let place = place + self.plan.reach.wrapping_add_signed(by) * stretches.vectors;
                self.writer.load((Base::Middle, (self.offset + place) * channels + channel))
            }),
            // On a line, the rows on either side are the row itself.
            _ if scheme.grid.mesh.outer_len() == 1 => [self.load(Base::Middle, place, channel); 2],
            _ => {
                let rows = [[Base::Lower, Base::Upper], [Base::FarLower, Base::FarUpper]];
                rows[distance - 1].map(|row| self.load(row, place, channel))
            }
        }
    }

    fn pair_sum(&mut self, axis: usize, distance: usize, field: usize, place: usize) -> Value {
        let [lower, upper] = self.pair(axis, distance, field, place);
        self.writer.apply(Primitive::Add, lower, upper)
    }

    pub fn share(&mut self, share: Shared, place: isize) -> Value {
        if let Some(&value) = self.known.get(&(share, place)) {
            return value;
        }
        let value = match share {
            Shared::Centre(field) => {
                self.load(Base::Middle, place as usize, self.plan.channel(field))
            }
            Shared::Side(field) => {
                let centre = self.load(Base::Middle, place as usize, field);
                let sum = self.pair_sum(1, 1, field, place as usize);
                let y_difference = self.writer.add_multiple(sum, -2.0, centre);
                self.y_differences.insert((field, place as usize), y_difference);
                self.writer.add_multiple(centre, 1.0 / 6.0, y_difference)
            }
        };
        self.known.insert((share, place), value);
        value
    }

    /// The points that are `step` west of a row's first vector, or east of its last. They lie in
    /// other lanes, and so are gathered by permutations.
    pub fn beyond_end(&mut self, share: Shared, step: isize) -> Value {
        let (grid, stretches) = (&self.plan.scheme.grid, self.plan.stretches);
        let own_place = if step < 0 { 0 } else { stretches.vectors - 1 };
        let beside = |lane: usize| stretches.x_at(own_place, lane) as isize + step;
        // For each source vector, this maps a destination lane to the lane that it reads.
        let mut sources: BTreeMap<usize, Vec<Option<usize>>> = BTreeMap::new();
        for lane in 0..stretches.lanes {
            let (place, from) =
                stretches.near_an_end(grid.boundary[0].fold(beside(lane), grid.mesh.nx));
            sources.entry(place).or_insert(vec![None; stretches.lanes])[lane] = Some(from);
        }
        let mut parts = Vec::new();
        for (place, lanes) in sources {
            let values = self.share(share, place as isize);
            let moved = self.writer.permuted(values, |lane| lanes[lane].unwrap_or(0));
            parts.push(match lanes.iter().all(Option::is_some) {
                true => moved,
                false => self.writer.masked(moved, |lane| lanes[lane].is_some()),
            });
        }
        let gathered = parts.into_iter().reduce(|a, b| self.writer.apply(Primitive::Or, a, b));
        let gathered = gathered.expect("a vector has lanes");
        let (Shared::Centre(field) | Shared::Side(field)) = share;
        if !self.plan.passes.is_odd[field][0] {
            return gathered;
        }
        let is_outside = |lane: usize| grid.boundary[0].is_mirrored(beside(lane), grid.mesh.nx);
        let signs = self.writer.where_chosen(is_outside, -0.0);
        let wall = self.twice_wall_value(field);
        let wall = self.writer.masked(wall, is_outside);
        let flipped = self.writer.apply(Primitive::Xor, gathered, signs);
        self.writer.apply(Primitive::Add, flipped, wall)
    }

    pub fn twice_wall_value(&mut self, field: usize) -> Value {
        self.writer.load(self.plan.wall(field))
    }

    /// The sum of the points that are `distance` away along the axes.
    fn neighbours(&mut self, distance: usize, field: usize, place: usize) -> Value {
        let axes: &[usize] = if self.plan.scheme.grid.mesh.is_solid() { &[2, 1] } else { &[1] };
        axes.iter().fold(self.pair_sum(0, distance, field, place), |sum, &axis| {
            let pair = self.pair_sum(axis, distance, field, place);
            self.writer.apply(Primitive::Add, sum, pair)
        })
    }

    /// The plain difference for an operator, from the points that are `distance` away and from the
    /// centre, which has this `weight`.
    fn difference(
        &mut self,
        operator: Operator,
        distance: usize,
        weight: f64,
        field: usize,
        place: usize,
    ) -> Value {
        let sum = match operator {
            Operator::Derivative(axis) => {
                let [lower, upper] = self.pair(axis, distance, field, place);
                self.writer.apply(Primitive::Subtract, upper, lower)
            }
            Operator::Second(axis) => self.pair_sum(axis, distance, field, place),
            Operator::Neighbours | Operator::Laplacian => self.neighbours(distance, field, place),
        };
        if weight == 0.0 {
            return sum;
        }
        let centre = self.share(Shared::Centre(field), place as isize);
        self.writer.add_multiple(sum, weight, centre)
    }

    fn operator(&mut self, operator: Operator, field: usize, place: usize) -> Value {
        if let (Operator::Laplacian, side @ Shared::Side(_)) = (operator, self.plan.side(field)) {
            let [west, east] = [-1, 1].map(|step| self.share(side, place as isize + step));
            let horizontal = self.writer.apply(Primitive::Add, east, west);
            let own = self.share(side, place as isize);
            let along_x = self.writer.add_multiple(horizontal, -2.0, own);
            return self.writer.apply(Primitive::Add, along_x, self.y_differences[&(field, place)]);
        }
        let (far_weight, neighbours) = match operator {
            Operator::Derivative(_) => (-1.0 / 8.0, 0.0),
            Operator::Neighbours => (-1.0 / 16.0, 0.0),
            Operator::Second(_) => (-1.0 / 16.0, 2.0),
            Operator::Laplacian if self.plan.scheme.grid.mesh.is_solid() => (-1.0 / 16.0, 6.0),
            Operator::Laplacian => (-1.0 / 16.0, 4.0),
        };
        let [near_centre, far_centre] =
            match self.plan.reach == 2 && !self.writer.format().is_interpreted() {
                true => [-neighbours * (1.0 + far_weight), 0.0],
                false => [-neighbours; 2],
            };
        let near = self.difference(operator, 1, near_centre, field, place);
        if self.plan.reach == 1 {
            return near;
        }
        let far = self.difference(operator, 2, far_centre, field, place);
        self.writer.add_multiple(near, far_weight, far)
    }

    fn flux(&mut self, flux: Flux, [factor, potential]: [usize; 2], place: usize) -> Value {
        let sides = self.plan.scheme.grid.mesh.sides();
        let mut sum = self.writer.number(0.0);
        for axis in
            (0..3).filter(|&axis| sides[axis] > 1 && flux.axis.is_none_or(|only| only == axis))
        {
            let [c, e] = [factor, potential].map(|field| {
                let [lower, upper] = self.pair(axis, 1, field, place);
                [lower, self.share(Shared::Centre(field), place as isize), upper]
            });
            let [lower, upper] =
                [0, 1].map(|it| self.face([c[it], c[it + 1]], [e[it], e[it + 1]], flux.is_limited));
            let net = self.writer.apply(Primitive::Subtract, upper, lower);
            sum = self.writer.apply(Primitive::Add, sum, net);
        }
        sum
    }

    fn face(&mut self, c: [Value; 2], e: [Value; 2], is_limited: bool) -> Value {
        let writer = &mut self.writer;
        let (sum, rise) = (
            writer.apply(Primitive::Add, c[0], c[1]),
            writer.apply(Primitive::Subtract, e[1], e[0]),
        );
        let central = writer.apply(Primitive::Multiply, sum, rise);
        if !is_limited {
            return central;
        }
        let [zero, four] = [0.0, 4.0].map(|it| writer.number(it));
        let fourfold = writer.apply(Primitive::Multiply, rise, four);
        let [least, most] = [(Primitive::Min, c[0]), (Primitive::Max, c[1])].map(|(pick, c)| {
            let bound = writer.apply(Primitive::Multiply, c, fourfold);
            writer.apply(pick, bound, zero)
        });
        let capped = writer.apply(Primitive::Min, most, central);
        writer.apply(Primitive::Max, least, capped)
    }

    /// The values of these instructions at one place. Without `has_border`, a slice has no ghost rows.
    pub fn evaluate(&mut self, outputs: &[usize], place: usize, has_border: bool) -> Vec<Value> {
        let RowInputs { rates, passes, channels, .. } = *self.plan;
        let first_profile = (self.offset + place) * rates.profiles.len();
        let load = |segment: &mut Self, channel: usize| match has_border {
            true => segment.load(Base::Middle, place, channel),
            false => segment.writer.load((Base::Middle, place * channels + channel)),
        };
        let faces = [-1, 1].map(|by| rates.profiles.position(Symbol::Cut(Cut::Face(0, by))));
        let mut values = vec![0; rates.list.len()];
        for (index, instruction) in rates.needed_by(outputs) {
            values[index] = match instruction {
                Instruction::Input(Symbol::Species(field)) => load(self, self.plan.channel(field)),
                Instruction::Input(Symbol::Beside { field, axis, by }) => {
                    self.pair(axis, 1, field, place)[usize::from(by > 0)]
                }
                Instruction::Input(Symbol::Operator(operator, field)) => {
                    self.operator(operator, field, place)
                }
                Instruction::Input(Symbol::Flux(flux, fields)) => self.flux(flux, fields, place),
                Instruction::Input(Symbol::Time) => self.writer.load((Base::Scratch, 2)),
                Instruction::Input(Symbol::Random(_, draw)) => {
                    load(self, channels - passes.draws + draw)
                }
                Instruction::Input(_) => unreachable!("coordinates enter through profiles"),
                // A cell's western face is the eastern one of the place before, which has been loaded.
                Instruction::Profile(index)
                    if let [Some(west), Some(east)] = faces
                        && index == west
                        && place > 0 =>
                {
                    self.writer.load((Base::Profiles, first_profile - rates.profiles.len() + east))
                }
                Instruction::Profile(index) => {
                    self.writer.load((Base::Profiles, first_profile + index))
                }
                other => self.writer.instruction(other, &values),
            };
        }
        outputs.iter().map(|&output| values[output]).collect()
    }

    /// Takes the pass at one place. All stores come last, because the new row overwrites one that is
    /// still read.
    pub fn step(&mut self, place: usize) {
        let (plan, count) = (*self.plan, self.plan.species());
        let results = self.evaluate(&plan.outputs(), place, true);
        let mut new: Vec<_> =
            (0..plan.channels).map(|it| self.load(Base::Middle, place, it)).collect();
        for (auxiliary, &value) in plan.passes.written_by(plan.pass).zip(&results) {
            new[plan.channel(count + auxiliary)] = value;
        }
        for (species, &rate) in results.iter().enumerate().filter(|_| plan.is_last()) {
            if plan.has_velocities {
                let [keep, gain] = [0, 1].map(|it| self.writer.load((Base::Scratch, it)));
                new[count + species] = self.writer.fused([new[count + species], keep], rate, false);
                new[species] = self.writer.fused([new[count + species], gain], new[species], false);
            } else {
                // The time step follows the values at the walls.
                let dt = self.writer.load(plan.wall(count + plan.passes.auxiliaries.len()));
                new[species] = self.writer.fused([rate, dt], new[species], false);
            }
        }
        for (channel, value) in new.into_iter().enumerate() {
            self.writer
                .store((Base::Written, (self.offset + place) * plan.channels + channel), value);
        }
    }
}
