//! A sweep's points, and its numbered cells.

use std::collections::HashSet;
use std::sync::Arc;

use serde_json::Value;

use super::automatic::Chooser;
use super::{Listed, Point, Retries, Shard, Spec};
use crate::domain::{Integrator, Numerics, Random, Region};
use crate::model::Parameters;
use crate::profile::MAP_AXES;
use crate::stability::Scales;

/// One simulation.
#[derive(Clone, Debug)]
pub(crate) struct Cell {
    pub id: usize,
    pub parameters: Parameters,
    /// An index into [`Spec::starts`].
    pub start: usize,
    pub seed: u64,
    pub replicate: u64,
    pub numerics: Numerics,
    pub scales: Scales,
    pub retries: Retries,
    /// The time over which frames and tracked values are spaced. It is later than `numerics.time`
    /// while an earlier leg of the cell is being run again to record them.
    pub final_time: f64,
}

impl Cell {
    /// Returns the cell's parameters with the seed of its noise and its domain length, because an engine may hold
    /// cells of different lengths.
    pub fn for_engine(&self) -> Parameters {
        // The stream of the start's own noise has no such high replicate.
        let seed = Random::new(self.seed, !self.replicate).bits();
        Parameters { length: Some(self.numerics.grid.length), seed, ..self.parameters.clone() }
    }

    /// The points inside its shape, if it has one.
    pub fn region(&self, spec: &Spec) -> Option<Arc<Region>> {
        spec.model.region(&self.numerics.grid, &self.parameters.values)
    }

    pub fn steps(&self) -> f64 {
        (self.numerics.time / self.parameters.dt).round()
    }

    /// Returns this cell with dx / 2 and dt / 4. Adaptive steps get a sixteenth of the tolerance,
    /// which at second order comes to the same.
    pub fn refined(mut self, spec: &Spec) -> Self {
        self.numerics.grid = self.numerics.grid.halved();
        match &mut self.parameters.tolerance {
            Some(tolerance) => *tolerance /= 16.0,
            None => self.parameters.dt /= 4.0,
        }
        if spec.automatic.precision && spec.loses_slow_rates(&self) {
            self.numerics.precision = spec.precision;
        }
        self
    }
}

impl Spec {
    /// The axes of the plane, and any other parameter in which the listed points differ.
    pub fn placing_axes(&self) -> impl Iterator<Item = usize> {
        let differs =
            |&axis: &usize| self.listed.iter().any(|it| it.own[axis] != self.listed[0].own[axis]);
        let others =
            self.free_axes().filter(move |axis| !self.plane.contains(axis) && differs(axis));
        self.plane.iter().copied().chain(others)
    }

    /// A cell's number and its place among the others, for a message.
    pub fn describe_cell(&self, cell: usize, parameters: &Parameters) -> String {
        let stated = |axis: usize| match (&self.axes[axis].name, parameters.values[axis]) {
            (name, value) if value != 0.0 && value.abs() < 1e-6 => format!("{name} = {value:e}"),
            (name, value) => format!("{name} = {value}"),
        };
        match self.placing_axes().map(stated).collect::<Vec<_>>().join(", ") {
            values if values.is_empty() => format!("cell {cell}"),
            values => format!("cell {cell} ({values})"),
        }
    }

    /// Returns the values along the two axes of the parameter grid. If there is no grid, at least
    /// one of the two is empty.
    pub fn grid_axes(&self) -> [&[f64]; 2] {
        [0, 1].map(|side| match self.plane.get(side) {
            Some(&axis) => &self.axes[axis].values[..],
            None if self.listed.is_empty() => &[0.0],
            None => &[],
        })
    }

    pub fn has_grid(&self) -> bool {
        self.grid_axes().iter().all(|values| !values.is_empty())
    }

    /// Returns whether a listed point gives only its coordinates in the plane, with no other
    /// parameter and no note.
    pub(super) fn is_plain(&self, listed: &Listed) -> bool {
        let mut others =
            listed.own.iter().enumerate().filter(|(axis, _)| !self.plane.contains(axis));
        others.all(|(_, own)| own.is_none()) && listed.notes.is_empty()
    }

    pub(super) fn listed_to_json(&self, listed: &Listed) -> Value {
        if self.profile.is_some() && self.plane == MAP_AXES && self.is_plain(listed) {
            return listed.own[..2].iter().copied().collect();
        }
        let own = self.axes.iter().zip(&listed.own);
        let own = own.filter_map(|(axis, &own)| Some((axis.name.clone(), own?.into())));
        Value::Object(own.chain(listed.notes.clone()).collect())
    }

    /// Returns the distinct points: first the grid, with its second axis varying fastest, and then
    /// the listed points. A path keeps repeated points, and has its stops forth and then back.
    pub fn points(&self) -> Vec<Point> {
        let [slow, fast] = self.grid_axes();
        let grid = slow.iter().flat_map(|&slow| fast.iter().map(move |&fast| [slow, fast].into()));
        let listed = self.listed.iter().enumerate().map(|(index, listed)| Point {
            at: [0, 1]
                .map(|side| self.plane.get(side).and_then(|&axis| listed.own[axis]).unwrap_or(0.0)),
            listed: (!self.is_plain(listed)).then_some(index),
        });
        let all = grid.chain(listed);
        if self.is_path() {
            return all.clone().chain(all.rev().skip(1)).collect();
        }
        let mut seen = HashSet::new();
        let row = |index: usize| self.listed_to_json(&self.listed[index]).to_string();
        all.filter(|point| seen.insert((point.key(), point.listed.map(row)))).collect()
    }

    /// Every value that a free parameter, or a dt that is given, has in some cell, in rising order.
    pub fn values_of(&self, axis: usize) -> Vec<f64> {
        let mut values: Vec<_> = self.listed.iter().filter_map(|listed| listed.own[axis]).collect();
        if self.has_grid() || values.len() < self.listed.len() {
            values.extend(&self.axes[axis].values);
        }
        values.sort_by(f64::total_cmp);
        values.dedup();
        values
    }

    pub fn replicate_count(&self) -> usize {
        (self.replicates.end - self.replicates.start) as usize
    }

    /// How many consecutive cells share all of their parameters, and differ only in their start.
    pub fn ensemble_size(&self) -> usize {
        self.replicate_count().saturating_mul(self.starts.len())
    }

    /// Returns the axes outside the plane that have values, with the fastest-varying axis first.
    fn other_axes(&self) -> impl Iterator<Item = (usize, &[f64])> {
        let all = self.axes.iter().map(|axis| &axis.values[..]).enumerate().rev();
        all.filter(|(axis, values)| !values.is_empty() && !self.plane.contains(axis))
    }

    pub fn cells_per_point(&self) -> usize {
        let lengths = self.other_axes().map(|(_, values)| values.len());
        lengths.fold(self.ensemble_size(), usize::saturating_mul)
    }

    /// Returns the number of cells before any refinement.
    pub fn cell_count(&self) -> usize {
        self.points().len() * self.cells_per_point()
    }

    /// Returns the number of cells that the grid would have if it were refined everywhere.
    pub fn dense_cells(&self) -> usize {
        let side = |axis: &[f64]| (axis.len().saturating_sub(1) << self.refinements()) + 1;
        self.grid_axes().map(side).into_iter().fold(self.cells_per_point(), usize::saturating_mul)
    }

    /// How many frames each cell saves. The first is its start, or the end of its burn-in.
    pub fn frames(&self) -> usize {
        let Some(every) = self.save_every else { return 0 };
        if self.automatic.frames {
            return every.recip().round() as usize + 1;
        }
        let last = |dt: f64| ((self.time / dt).round() / (every / dt).round()) as usize;
        let given = self.values_of(self.dt_axis()).into_iter().map(last);
        given.fold((self.time / every + 1e-9) as usize, usize::max) + 1 - self.skipped_frames()
    }

    /// Returns the number of frames that fall within the burn-in, and so are not saved.
    pub fn skipped_frames(&self) -> usize {
        self.save_every.map_or(0, |every| (self.burn_in / every).round() as usize)
    }

    /// Returns the time of a frame, where `every` is the time between frames.
    pub fn time_of_frame(&self, frame: usize, every: f64) -> f64 {
        (frame + self.skipped_frames()) as f64 * every
    }

    /// Returns how many frames are due by `time`, where `every` is the time between frames. The
    /// count is not capped at the number of frames in the run.
    pub fn frames_by(&self, time: f64, every: f64) -> usize {
        let reached = (time / every + 1e-6) as usize + 1;
        reached.saturating_sub(self.skipped_frames())
    }

    /// The value of each parameter in the cell at `index` of a sweep over `points`, and its dt if
    /// that is given.
    pub fn values_in(&self, points: &[Point], index: usize) -> (Vec<f64>, Option<f64>) {
        let mut values = vec![f64::NAN; self.axes.len()];
        let mut rest = index / self.ensemble_size();
        for (axis, choices) in self.other_axes() {
            values[axis] = choices[rest % choices.len()];
            rest /= choices.len();
        }
        let Point { at, listed } = points[rest];
        self.plane.iter().zip(at).for_each(|(&axis, value)| values[axis] = value);
        for (value, own) in
            values.iter_mut().zip(listed.iter().flat_map(|&row| &self.listed[row].own))
        {
            *value = own.unwrap_or(*value);
        }
        let dt = values.pop().filter(|dt| !dt.is_nan());
        (self.model.derive(&self.inputs(&values)), dt)
    }

    /// Returns cell number `id` of a sweep over `points`, set up for its first attempt.
    pub fn cell(&self, points: &[Point], id: usize) -> Cell {
        self.cell_after(points, id, Retries::default())
    }

    /// Returns cell number `id`, set up for the attempt that follows `retries`.
    pub fn cell_after(&self, points: &[Point], id: usize, mut retries: Retries) -> Cell {
        let (values, given_dt) = self.values_in(points, self.numbering.index_of(id));
        let seed = self.seed_for(&values, given_dt);
        let (mut scales, start) = (self.scales(&values), &self.starts[self.start_of(id)]);
        retries
            .nucleus
            .iter()
            .filter(|_| self.protocol.is_none())
            .for_each(|it| it.rescale(&mut scales));
        let chooser = Chooser {
            spec: self,
            values: &values,
            scales: &scales,
            start,
            retries: &Retries::default(),
            given_dt,
        };
        if self.model.growth.is_some() && retries.legs.is_empty() {
            retries.legs = chooser.growth_legs(&chooser.choose().0);
        }
        let chooser = Chooser { retries: &retries, ..chooser };
        let (numerics, dt) = chooser.choose();
        let final_time = chooser.final_time(&numerics);
        let tolerance = (numerics.integrator == Integrator::Adaptive).then(|| self.tolerance());
        // A parameter of the start may depend on the cell's own length.
        let values = self.model.derive(&numerics.grid.inputs(&values));
        Cell {
            id,
            numerics,
            scales,
            retries,
            final_time,
            parameters: Parameters { tolerance, ..Parameters::new(values, dt) },
            start: self.start_of(id),
            seed,
            replicate: self.replicate_of(id),
        }
    }

    pub fn replicate_of(&self, cell: usize) -> u64 {
        self.replicates.start + (self.variant_of(cell) % self.replicate_count()) as u64
    }

    /// Returns the bit patterns of the free parameters among `values`, and of dt if that is given.
    pub fn fingerprint(&self, values: &[f64], given_dt: Option<f64>) -> Vec<u64> {
        self.free_axes().map(|axis| values[axis]).chain(given_dt).map(f64::to_bits).collect()
    }

    /// Returns a cell's seed. With `distinct_starts` it is a hash of the cell's parameters and the
    /// sweep's seed, and so is the same in any sweep that contains the cell. The hash has 48 bits,
    /// so float64 holds it exactly.
    fn seed_for(&self, values: &[f64], given_dt: Option<f64>) -> u64 {
        if !self.distinct_starts {
            return self.seed;
        }
        let words = self.fingerprint(values, given_dt).into_iter().chain([self.seed]);
        let hash = blake3::hash(&words.flat_map(u64::to_le_bytes).collect::<Vec<_>>());
        u64::from_le_bytes(hash.as_bytes().as_chunks().0[0]) >> 16
    }

    /// Returns at most `most` cells, evenly spaced through the sweep and beginning with its first.
    pub fn some_cells(&self, most: usize) -> Vec<Cell> {
        let points = self.points();
        let count = points.len() * self.cells_per_point();
        let taken = most.min(count);
        let id = |nth: usize| self.numbering.cell_at(nth * (count - 1) / (taken - 1).max(1));
        (0..taken).map(|nth| self.cell(&points, id(nth))).collect()
    }
}

impl Spec {
    /// The number of a cell's point.
    pub fn point_of(&self, cell: usize) -> usize {
        self.numbering.index_of(cell) / self.cells_per_point()
    }

    /// Returns the index of a cell among the cells of its point.
    pub fn variant_of(&self, cell: usize) -> usize {
        self.numbering.index_of(cell) % self.cells_per_point()
    }

    pub fn start_of(&self, cell: usize) -> usize {
        self.variant_of(cell) / self.replicate_count() % self.starts.len()
    }

    pub fn cell_at(&self, point: usize, variant: usize) -> usize {
        self.numbering.cell_at(point * self.cells_per_point() + variant)
    }

    /// Returns whether the stored numbering has the right number of cells for this sweep.
    pub fn fits_numbering(&self) -> bool {
        let refined = self.numbering.refined().len() * self.cells_per_point();
        self.numbering.is_plain() && refined == 0
            || self.numbering.order().len() == self.cell_count() + refined
    }
}

impl Shard {
    /// Returns this shard's part of `cells`, which belong to a sweep over `points`.
    ///
    /// A cell's cost depends on its time step, its start and its place in the plane, which a
    /// profile may rank. To balance the load, cells are sorted by these and assigned round-robin.
    pub fn share(self, spec: &Spec, points: &[Point], mut cells: Vec<usize>) -> Vec<usize> {
        let replicates = spec.replicate_count();
        let profile = spec.profile.filter(|_| spec.plane == MAP_AXES);
        cells.sort_by_cached_key(|&id| {
            let rank = profile.map_or(0.0, |it| it.theory.cost_rank(points[spec.point_of(id)].at));
            (spec.variant_of(id) / replicates, (rank * 1e9) as i64)
        });
        cells.into_iter().skip(self.index).step_by(self.count).collect()
    }
}
