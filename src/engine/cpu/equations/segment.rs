//! Writes the tape that steps a segment, which is a run of consecutive vectors in a row.
//!
//! Let `dy` be the second difference along y. A point's *side* s is u for the 5-point stencil, and
//! `u + dy / 6` for the 9-point one. Either Laplacian, times dx^2, is then
//! `dy + s(x - 1) - 2 s(x) + s(x + 1)`. This form is exactly zero on a uniform field, and rounds
//! identically in a mirror image.
//!
//! In three dimensions the lower and upper rows lie in the neighbouring slices. `Base::Middle` then
//! points one row before the row being stepped, so that both neighbours along y have non-negative
//! offsets.

use std::collections::{BTreeMap, HashMap};

use crate::domain::{Grid, Stencil};
use crate::engine::cpu::stretches::Stretches;
use crate::engine::cpu::tape::{Base, ConstantTable, Primitive, Tape, Value, Writer};
use crate::expression::{Instruction, Instructions, Operator, Symbol};

const WEST: usize = 0;
const EAST: usize = 1;

/// A value at one point that its neighbours along x also need.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Shared {
    Centre(usize),
    Side(usize),
}

/// The inputs from which the tapes of one scheme are written.
pub(super) struct SegmentPlan<'a> {
    pub grid: &'a Grid,
    pub rates: &'a Instructions,
    pub stretches: &'a Stretches,
    /// The vectors at each place of a row: the species, and then the profiles.
    pub channels: usize,
}

impl SegmentPlan<'_> {
    fn species(&self) -> usize {
        self.rates.outputs.len()
    }

    fn wall(&self, species: usize) -> (Base, usize) {
        (Base::Table, self.rates.constants.len() + species)
    }

    fn time_step(&self) -> (Base, usize) {
        (Base::Table, self.rates.constants.len() + self.species())
    }

    fn side(&self, species: usize) -> Shared {
        if self.grid.stencil == Stencil::Nine {
            Shared::Side(species)
        } else {
            Shared::Centre(species)
        }
    }

    fn shares(&self) -> Vec<Shared> {
        let mut shares = Vec::new();
        for instruction in &self.rates.list {
            let share = match *instruction {
                Instruction::Input(Symbol::Operator(Operator::Laplacian, species)) => {
                    self.side(species)
                }
                Instruction::Input(Symbol::Operator(
                    Operator::Derivative(0) | Operator::Neighbours,
                    species,
                )) => Shared::Centre(species),
                _ => continue,
            };
            if !shares.contains(&share) {
                shares.push(share);
            }
        }
        shares
    }

    /// The number of scratch vectors that pass values from one segment to the next. Each shared
    /// value needs two: the next segment's west neighbour, and the east neighbour of the whole row.
    pub fn carried(&self) -> usize {
        2 * self.shares().len()
    }

    /// Returns the tape that computes the ghost values of one place across a Dirichlet wall.
    pub fn beyond_wall(&self, table: &mut ConstantTable) -> Tape {
        let mut writer = Writer::new(table);
        for species in 0..self.species() {
            let [wall, own] =
                [self.wall(species), (Base::Middle, species)].map(|place| writer.load(place));
            let image = writer.apply(Primitive::Subtract, wall, own);
            writer.store((Base::Written, species), image);
        }
        writer.tape
    }

    /// Returns the tape that steps `len` places. `ends` says whether they include the first and the
    /// last place of the row. If they include both, the tape may step several `rows` of a slice.
    pub fn segment(
        &self,
        table: &mut ConstantTable,
        rows: usize,
        len: usize,
        ends: [bool; 2],
    ) -> Tape {
        let step = |writer, row: usize| {
            let (known, y_differences) = Default::default();
            let mut segment =
                SegmentWriter { plan: self, writer, offset: row * len, known, y_differences };
            self.step_places(&mut segment, len, ends);
            segment.writer
        };
        (0..rows).fold(Writer::new(table), step).tape
    }

    fn step_places(&self, segment: &mut SegmentWriter, len: usize, [is_first, is_last]: [bool; 2]) {
        let shares = self.shares();
        let carry = |index: usize, end: usize| (Base::Scratch, 2 * index + end);
        for (index, &share) in shares.iter().enumerate() {
            for (end, place) in [(WEST, -1), (EAST, len as isize)] {
                let value = match is_first {
                    true => segment.beyond_end(share, end),
                    false => segment.writer.load(carry(index, end)),
                };
                if end == WEST || is_last {
                    segment.known.insert((share, place), value);
                } else if is_first {
                    segment.writer.store(carry(index, EAST), value);
                }
            }
        }
        (0..len).for_each(|place| segment.step(place));
        for (index, &share) in shares.iter().enumerate().filter(|_| !is_last) {
            let value = segment.share(share, len as isize - 1);
            segment.writer.store(carry(index, WEST), value);
        }
    }
}

struct SegmentWriter<'a, 'b> {
    plan: &'a SegmentPlan<'a>,
    writer: Writer<'b>,
    /// The number of places in the rows that this tape has already stepped.
    offset: usize,
    known: HashMap<(Shared, isize), Value>,
    /// The second difference along y, by species and place.
    y_differences: HashMap<(usize, usize), Value>,
}

impl SegmentWriter<'_, '_> {
    fn load(&mut self, base: Base, place: usize, channel: usize) -> Value {
        let is_shifted = base == Base::Middle && self.plan.grid.mesh.is_solid();
        let place = if is_shifted { place + self.plan.stretches.vectors } else { place };
        self.writer.load((base, (self.offset + place) * self.plan.channels + channel))
    }

    /// In a solid, the neighbours before and after a point along y.
    fn across_slice(&mut self, species: usize, place: usize) -> [Value; 2] {
        let SegmentPlan { stretches, channels, .. } = *self.plan;
        [place, place + 2 * stretches.vectors].map(|place| {
            self.writer.load((Base::Middle, (self.offset + place) * channels + species))
        })
    }

    fn vertical_sum(&mut self, species: usize, place: usize) -> Value {
        let [lower, upper] = [Base::Lower, Base::Upper].map(|row| self.load(row, place, species));
        self.writer.apply(Primitive::Add, lower, upper)
    }

    fn share(&mut self, share: Shared, place: isize) -> Value {
        if let Some(&value) = self.known.get(&(share, place)) {
            return value;
        }
        let value = match share {
            Shared::Centre(species) => self.load(Base::Middle, place as usize, species),
            Shared::Side(species) => {
                let centre = self.load(Base::Middle, place as usize, species);
                let sum = self.vertical_sum(species, place as usize);
                let y_difference = self.writer.add_multiple(sum, -2.0, centre);
                self.y_differences.insert((species, place as usize), y_difference);
                self.writer.add_multiple(centre, 1.0 / 6.0, y_difference)
            }
        };
        self.known.insert((share, place), value);
        value
    }

    /// The west neighbours of a row's first vector, or the east neighbours of its last. They lie in
    /// other lanes, and so are gathered by permutations.
    fn beyond_end(&mut self, share: Shared, end: usize) -> Value {
        let SegmentPlan { grid, stretches, .. } = *self.plan;
        let (own_place, step) = [(0, -1), (stretches.vectors - 1, 1)][end];
        let beside = |lane: usize| stretches.x_at(own_place, lane) as isize + step;
        // For each source vector, this maps a destination lane to the lane that it reads.
        let mut sources: BTreeMap<usize, Vec<Option<usize>>> = BTreeMap::new();
        for lane in 0..stretches.lanes {
            let (place, from) =
                stretches.near_an_end(grid.boundary.fold(beside(lane), grid.mesh.nx));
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
        // Values from the far end are recomputed later, since keeping them would tie up registers.
        self.known.retain(|&(_, place), _| place < 2 || place >= stretches.vectors as isize);
        let gathered = parts.into_iter().reduce(|a, b| self.writer.apply(Primitive::Or, a, b));
        let gathered = gathered.expect("a vector has lanes");
        if !grid.is_fixed_along(0) {
            return gathered;
        }
        let is_outside = |lane: usize| !(0..grid.mesh.nx as isize).contains(&beside(lane));
        let signs = self.writer.where_chosen(is_outside, -0.0);
        let (Shared::Centre(species) | Shared::Side(species)) = share;
        let wall = self.writer.load(self.plan.wall(species));
        let wall = self.writer.masked(wall, is_outside);
        let flipped = self.writer.apply(Primitive::Xor, gathered, signs);
        self.writer.apply(Primitive::Add, flipped, wall)
    }

    fn operator(&mut self, operator: Operator, species: usize, place: usize) -> Value {
        let (side, is_solid) = (self.plan.side(species), self.plan.grid.mesh.is_solid());
        let mut across = |share: Shared, primitive: Primitive| {
            let [west, east] = [-1, 1].map(|step| self.share(share, place as isize + step));
            self.writer.apply(primitive, east, west)
        };
        match (operator, side) {
            (Operator::Derivative(0), _) => across(Shared::Centre(species), Primitive::Subtract),
            (Operator::Derivative(1), _) if is_solid => {
                let [south, north] = self.across_slice(species, place);
                self.writer.apply(Primitive::Subtract, north, south)
            }
            (Operator::Derivative(_), _) => {
                let [lower, upper] =
                    [Base::Lower, Base::Upper].map(|row| self.load(row, place, species));
                self.writer.apply(Primitive::Subtract, upper, lower)
            }
            (Operator::Neighbours, _) => {
                let horizontal = across(Shared::Centre(species), Primitive::Add);
                let vertical = self.vertical_sum(species, place);
                let sum = self.writer.apply(Primitive::Add, horizontal, vertical);
                if !is_solid {
                    return sum;
                }
                let [south, north] = self.across_slice(species, place);
                let third = self.writer.apply(Primitive::Add, south, north);
                self.writer.apply(Primitive::Add, sum, third)
            }
            (Operator::Laplacian, side @ Shared::Centre(_)) => {
                let sum = self.operator(Operator::Neighbours, species, place);
                let centre = self.share(side, place as isize);
                self.writer.add_multiple(sum, if is_solid { -6.0 } else { -4.0 }, centre)
            }
            (Operator::Laplacian, side) => {
                let horizontal = across(side, Primitive::Add);
                let own = self.share(side, place as isize);
                let along_x = self.writer.add_multiple(horizontal, -2.0, own);
                self.writer.apply(Primitive::Add, along_x, self.y_differences[&(species, place)])
            }
        }
    }

    /// Steps one place. All stores come last, because the new row overwrites one that is still
    /// read.
    fn step(&mut self, place: usize) {
        let SegmentPlan { rates, channels, .. } = *self.plan;
        let mut values: Vec<Value> = Vec::new();
        for &instruction in &rates.list {
            values.push(match instruction {
                Instruction::Input(Symbol::Species(species)) => {
                    self.load(Base::Middle, place, species)
                }
                Instruction::Input(Symbol::Operator(operator, species)) => {
                    self.operator(operator, species, place)
                }
                Instruction::Input(_) => unreachable!("coordinates enter through profiles"),
                Instruction::Profile(index) => {
                    self.load(Base::Middle, place, self.plan.species() + index)
                }
                other => self.writer.instruction(other, &values),
            });
        }
        let dt = self.writer.load(self.plan.time_step());
        for channel in 0..channels {
            let old = self.load(Base::Middle, place, channel);
            let new = match rates.outputs.get(channel) {
                Some(&rate) => self.writer.fused([values[rate], dt], old, false),
                None => old,
            };
            self.writer.store((Base::Written, (self.offset + place) * channels + channel), new);
        }
    }
}
