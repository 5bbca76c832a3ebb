//! Writes the tape that steps a segment, which is a run of consecutive vectors in a row.
//!
//! Let `dy` be the second difference along y. A point's *side* s is u for the 5-point stencil, and
//! `u + dy / 6` for the 9-point one. Either Laplacian, times dx^2, is then
//! `dy + s(x - 1) - 2 s(x) + s(x + 1)`. This form is exactly zero on a uniform field, and rounds
//! identically in a mirror image.
//!
//! The adaptive scheme has the fourth-order Laplacian `4/3 (L1 - L2 / 16) / dx^2`, where Ld is the sum
//! of the differences from the points that are d away along the axes. Its first derivative is
//! `2/3 (D1 - D2 / 8) / dx`, with Dd = u(x + d) - u(x - d).
//!
//! In three dimensions the lower and upper rows lie in the neighbouring slices. `Base::Middle` then
//! points as many rows before the row being stepped as the stencil reaches, so that all neighbours
//! along y have non-negative offsets.

use std::collections::{BTreeMap, HashMap};

use crate::engine::Scheme;
use crate::engine::cpu::stretches::Stretches;
use crate::engine::cpu::tape::{Base, ConstantTable, Primitive, Tape, Value, Writer};
use crate::expression::{Instruction, Instructions, Operator, Symbol};

/// A value at one point that its neighbours along x also need.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Shared {
    Centre(usize),
    Side(usize),
}

/// The inputs from which the tapes of one scheme are written.
pub(super) struct SegmentPlan<'a> {
    pub scheme: &'a Scheme,
    pub rates: &'a Instructions,
    pub stretches: &'a Stretches,
    /// The vectors at each place of a row: the species, their registers V if the scheme is
    /// adaptive, and then the profiles.
    pub channels: usize,
}

impl SegmentPlan<'_> {
    fn species(&self) -> usize {
        self.rates.outputs.len()
    }

    fn reach(&self) -> usize {
        self.scheme.integrator.reach()
    }

    fn first_profile(&self) -> usize {
        self.channels - self.rates.profiles.len()
    }

    fn wall(&self, species: usize) -> (Base, usize) {
        (Base::Table, self.rates.constants.len() + species)
    }

    fn time_step(&self) -> (Base, usize) {
        (Base::Table, self.rates.constants.len() + self.species())
    }

    fn side(&self, species: usize) -> Shared {
        if self.scheme.has_diagonals() { Shared::Side(species) } else { Shared::Centre(species) }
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
    /// value needs the next segment's west neighbours, and the east neighbours of the whole row. The
    /// two coefficients of a stage follow them.
    pub fn carried(&self) -> usize {
        2 * self.reach() * self.shares().len()
    }

    /// Returns the tape that raises the first vectors of `Base::Written` to the greatest finite
    /// [`Instructions::fastest_rates`] of `len` places.
    pub fn fastest_rates(&self, table: &mut ConstantTable, len: usize) -> Tape {
        let mut writer = Writer::new(table);
        let mut greatest: Vec<_> =
            (0..self.species()).map(|it| writer.load((Base::Lower, it))).collect();
        for place in 0..len {
            let mut values = Vec::new();
            for &instruction in &self.rates.list {
                let mut load =
                    |channel| writer.load((Base::Middle, place * self.channels + channel));
                values.push(match instruction {
                    Instruction::Input(Symbol::Species(species)) => load(species),
                    // These rates depend on no operator, so this value is never used.
                    Instruction::Input(_) => load(0),
                    Instruction::Profile(index) => load(self.first_profile() + index),
                    other => writer.instruction(other, &values),
                });
            }
            for (greatest, &rate) in greatest.iter_mut().zip(&self.rates.fastest_rates) {
                // This turns infinity into NaN, which `Max` passes over.
                let finite = writer.add_multiple(values[rate], 0.0, values[rate]);
                *greatest = writer.apply(Primitive::Max, finite, *greatest);
            }
        }
        (0..self.species()).for_each(|it| writer.store((Base::Written, it), greatest[it]));
        writer.tape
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
        let (shares, reach, len) = (self.shares(), self.reach() as isize, len as isize);
        // The values that lie `by` places beyond the west end or, if `by` is positive, the east end.
        let beyond = || (-reach..=reach).filter(|&by| by != 0);
        let carried = shares.iter().flat_map(|&share| beyond().map(move |by| (share, by)));
        let carried: Vec<_> = carried.zip((0..).map(|index| (Base::Scratch, index))).collect();
        for &((share, by), address) in &carried {
            let value = match is_first {
                true => segment.beyond_end(share, by),
                false => segment.writer.load(address),
            };
            if by < 0 || is_last {
                segment.known.insert((share, if by < 0 { by } else { len - 1 + by }), value);
            } else if is_first {
                segment.writer.store(address, value);
            }
        }
        (0..len as usize).for_each(|place| segment.step(place));
        for &((share, by), address) in carried.iter().filter(|it| it.0.1 < 0 && !is_last) {
            let value = segment.share(share, len + by);
            segment.writer.store(address, value);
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
        let is_shifted = base == Base::Middle && self.plan.scheme.grid.mesh.is_solid();
        let place =
            place + usize::from(is_shifted) * self.plan.reach() * self.plan.stretches.vectors;
        self.writer.load((base, (self.offset + place) * self.plan.channels + channel))
    }

    /// The two points that are `distance` away from a place along `axis`, the lower one first.
    fn pair(&mut self, axis: usize, distance: usize, species: usize, place: usize) -> [Value; 2] {
        let SegmentPlan { stretches, channels, scheme, .. } = *self.plan;
        let steps = [-(distance as isize), distance as isize];
        match axis {
            0 => steps.map(|by| self.share(Shared::Centre(species), place as isize + by)),
            1 if scheme.grid.mesh.is_solid() => steps.map(|by| {
                let place = place + self.plan.reach().wrapping_add_signed(by) * stretches.vectors;
                self.writer.load((Base::Middle, (self.offset + place) * channels + species))
            }),
            // On a line, the rows on either side are the row itself.
            _ if scheme.grid.mesh.outer_len() == 1 => [self.load(Base::Middle, place, species); 2],
            _ => {
                let rows = [[Base::Lower, Base::Upper], [Base::FarLower, Base::FarUpper]];
                rows[distance - 1].map(|row| self.load(row, place, species))
            }
        }
    }

    fn pair_sum(&mut self, axis: usize, distance: usize, species: usize, place: usize) -> Value {
        let [lower, upper] = self.pair(axis, distance, species, place);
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
                let sum = self.pair_sum(1, 1, species, place as usize);
                let y_difference = self.writer.add_multiple(sum, -2.0, centre);
                self.y_differences.insert((species, place as usize), y_difference);
                self.writer.add_multiple(centre, 1.0 / 6.0, y_difference)
            }
        };
        self.known.insert((share, place), value);
        value
    }

    /// The points that are `step` west of a row's first vector, or east of its last. They lie in
    /// other lanes, and so are gathered by permutations.
    fn beyond_end(&mut self, share: Shared, step: isize) -> Value {
        let (grid, stretches) = (&self.plan.scheme.grid, self.plan.stretches);
        let own_place = if step < 0 { 0 } else { stretches.vectors - 1 };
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
        let is_outside = |lane: usize| grid.boundary.is_mirrored(beside(lane), grid.mesh.nx);
        let signs = self.writer.where_chosen(is_outside, -0.0);
        let (Shared::Centre(species) | Shared::Side(species)) = share;
        let wall = self.writer.load(self.plan.wall(species));
        let wall = self.writer.masked(wall, is_outside);
        let flipped = self.writer.apply(Primitive::Xor, gathered, signs);
        self.writer.apply(Primitive::Add, flipped, wall)
    }

    /// The sum of the points that are `distance` away along the axes.
    fn neighbours(&mut self, distance: usize, species: usize, place: usize) -> Value {
        let axes: &[usize] = if self.plan.scheme.grid.mesh.is_solid() { &[2, 1] } else { &[1] };
        axes.iter().fold(self.pair_sum(0, distance, species, place), |sum, &axis| {
            let pair = self.pair_sum(axis, distance, species, place);
            self.writer.apply(Primitive::Add, sum, pair)
        })
    }

    /// The plain difference for an operator, from the points that are `distance` away.
    fn difference(
        &mut self,
        operator: Operator,
        distance: usize,
        species: usize,
        place: usize,
    ) -> Value {
        match (operator, self.plan.side(species)) {
            (Operator::Derivative(axis), _) => {
                let [lower, upper] = self.pair(axis, distance, species, place);
                self.writer.apply(Primitive::Subtract, upper, lower)
            }
            (Operator::Neighbours, _) => self.neighbours(distance, species, place),
            (Operator::Laplacian, side @ Shared::Centre(_)) => {
                let sum = self.neighbours(distance, species, place);
                let centre = self.share(side, place as isize);
                let weight = if self.plan.scheme.grid.mesh.is_solid() { -6.0 } else { -4.0 };
                self.writer.add_multiple(sum, weight, centre)
            }
            (Operator::Laplacian, side) => {
                let [west, east] = [-1, 1].map(|step| self.share(side, place as isize + step));
                let horizontal = self.writer.apply(Primitive::Add, east, west);
                let own = self.share(side, place as isize);
                let along_x = self.writer.add_multiple(horizontal, -2.0, own);
                self.writer.apply(Primitive::Add, along_x, self.y_differences[&(species, place)])
            }
        }
    }

    fn operator(&mut self, operator: Operator, species: usize, place: usize) -> Value {
        let near = self.difference(operator, 1, species, place);
        if self.plan.reach() == 1 {
            return near;
        }
        let far = self.difference(operator, 2, species, place);
        let weight = if operator == Operator::Laplacian { -1.0 / 16.0 } else { -1.0 / 8.0 };
        self.writer.add_multiple(near, weight, far)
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
                    self.load(Base::Middle, place, self.plan.first_profile() + index)
                }
                other => self.writer.instruction(other, &values),
            });
        }
        let mut new: Vec<_> = (0..channels).map(|it| self.load(Base::Middle, place, it)).collect();
        for (species, &rate) in rates.outputs.iter().enumerate() {
            if self.plan.scheme.is_adaptive() {
                let (velocity, first) = (self.plan.species() + species, self.plan.carried());
                let [keep, gain] =
                    [first, first + 1].map(|it| self.writer.load((Base::Scratch, it)));
                new[velocity] = self.writer.fused([new[velocity], keep], values[rate], false);
                new[species] = self.writer.fused([new[velocity], gain], new[species], false);
            } else {
                let dt = self.writer.load(self.plan.time_step());
                new[species] = self.writer.fused([values[rate], dt], new[species], false);
            }
        }
        for (channel, value) in new.into_iter().enumerate() {
            self.writer.store((Base::Written, (self.offset + place) * channels + channel), value);
        }
    }
}
