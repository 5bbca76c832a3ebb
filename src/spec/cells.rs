//! A sweep's points, and its numbered cells.

use std::collections::HashSet;

use serde_json::Value;

use super::automatic::{Chooser, loses_slow_rates};
use super::{Listed, Point, Retries, Shard, Spec};
use crate::domain::Numerics;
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
}

impl Cell {
    /// Its parameters, for an engine that it shares with cells of other lengths.
    pub fn for_engine(&self) -> Parameters {
        Parameters { length: Some(self.numerics.grid.length), ..self.parameters.clone() }
    }

    pub fn steps(&self) -> f64 {
        (self.numerics.time / self.parameters.dt).round()
    }

    /// This cell at half of its dx and a quarter of its dt.
    pub fn refined(mut self, spec: &Spec) -> Self {
        self.numerics.grid = self.numerics.grid.halved();
        self.parameters.dt /= 4.0;
        if spec.automatic.precision && self.loses_slow_rates() {
            self.numerics.precision = spec.precision;
        }
        self
    }

    /// Whether float32 is too little for it.
    pub fn loses_slow_rates(&self) -> bool {
        loses_slow_rates(&self.scales, &self.numerics, self.parameters.dt)
    }
}

impl Spec {
    /// A cell's number and its place in the plane, for a message.
    pub fn describe_cell(&self, cell: usize, parameters: &Parameters) -> String {
        let stated =
            |&axis: &usize| format!("{} = {}", self.axes[axis].name, parameters.values[axis]);
        match self.plane.iter().map(stated).collect::<Vec<_>>().join(", ") {
            values if values.is_empty() => format!("cell {cell}"),
            values => format!("cell {cell} ({values})"),
        }
    }

    /// The values along the two sides of the grid. If there is no grid, one has none.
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

    /// Whether a listed point is a place in the plane and no more.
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

    /// The distinct points: the grid with its second axis varying fastest, then the listed ones. A
    /// path has every stop as it comes.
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

    /// The axes outside the plane that have values, from the one that varies fastest.
    fn other_axes(&self) -> impl Iterator<Item = (usize, &[f64])> {
        let all = self.axes.iter().map(|axis| &axis.values[..]).enumerate().rev();
        all.filter(|(axis, values)| !values.is_empty() && !self.plane.contains(axis))
    }

    pub fn cells_per_point(&self) -> usize {
        let lengths = self.other_axes().map(|(_, values)| values.len());
        lengths.fold(self.ensemble_size(), usize::saturating_mul)
    }

    /// Before any refinement.
    pub fn cell_count(&self) -> usize {
        self.points().len() * self.cells_per_point()
    }

    /// The cells of the grid that refinement would reach if it split everywhere.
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

    /// Those that would fall within the burn-in.
    pub fn skipped_frames(&self) -> usize {
        self.save_every.map_or(0, |every| (self.burn_in / every).round() as usize)
    }

    /// The time of a frame, for a cell that saves one `every` so often.
    pub fn time_of_frame(&self, frame: usize, every: f64) -> f64 {
        (frame + self.skipped_frames()) as f64 * every
    }

    /// How many frames such a cell has come to by `time`, even if that is past the last.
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

    /// Cell number `id` of a sweep over `points`.
    pub fn cell(&self, points: &[Point], id: usize) -> Cell {
        self.cell_after(points, id, Retries::default())
    }

    /// The same, as it is to be run after its earlier attempts.
    pub fn cell_after(&self, points: &[Point], id: usize, retries: Retries) -> Cell {
        let (values, given_dt) = self.values_in(points, self.numbering.index_of(id));
        let seed = self.seed_for(&values, given_dt);
        let (scales, start) = (self.scales(&values), &self.starts[self.start_of(id)]);
        let chooser = Chooser {
            spec: self,
            values: &values,
            scales: &scales,
            start,
            retries: &retries,
            given_dt,
        };
        let (numerics, dt) = chooser.choose();
        // A parameter of the start may depend on the cell's own length.
        let values = self.model.derive(&numerics.grid.inputs(&values));
        Cell {
            id,
            numerics,
            scales,
            retries,
            parameters: Parameters::new(values, dt),
            start: self.start_of(id),
            seed,
            replicate: self.replicate_of(id),
        }
    }

    pub fn replicate_of(&self, cell: usize) -> u64 {
        self.replicates.start + (self.variant_of(cell) % self.replicate_count()) as u64
    }

    /// The bits of all that a sweep can vary among `values`, and of a dt that is given.
    pub fn fingerprint(&self, values: &[f64], given_dt: Option<f64>) -> Vec<u64> {
        self.free_axes().map(|axis| values[axis]).chain(given_dt).map(f64::to_bits).collect()
    }

    /// A cell's own seed follows from its parameters, and so is the same in any sweep that has it.
    /// It has 48 bits, which survive a passage through float64.
    fn seed_for(&self, values: &[f64], given_dt: Option<f64>) -> u64 {
        if !self.distinct_starts {
            return self.seed;
        }
        let words = self.fingerprint(values, given_dt).into_iter().chain([self.seed]);
        let hash = blake3::hash(&words.flat_map(u64::to_le_bytes).collect::<Vec<_>>());
        u64::from_le_bytes(hash.as_bytes().as_chunks().0[0]) >> 16
    }

    /// At most `most` cells, spread over the sweep, of which the first is its first.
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

    /// Which of its point's cells it is.
    pub fn variant_of(&self, cell: usize) -> usize {
        self.numbering.index_of(cell) % self.cells_per_point()
    }

    pub fn start_of(&self, cell: usize) -> usize {
        self.variant_of(cell) / self.replicate_count() % self.starts.len()
    }

    pub fn cell_at(&self, point: usize, variant: usize) -> usize {
        self.numbering.cell_at(point * self.cells_per_point() + variant)
    }

    /// Whether its numbering is one of this sweep.
    pub fn fits_numbering(&self) -> bool {
        let refined = self.numbering.refined().len() * self.cells_per_point();
        self.numbering.is_plain() && refined == 0
            || self.numbering.order().len() == self.cell_count() + refined
    }
}

impl Shard {
    /// This shard's part of `cells`, which belong to a sweep over `points`.
    ///
    /// A cell's cost goes by its time step, its start and its place, which a profile may
    /// rank. Cells are put in that order and dealt out like cards.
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
