//! The values that `--track` records of one frame.

use std::cell::LazyCell;
use std::sync::Arc;

use crate::domain::{Field, Region};
use crate::expression::{Formulas, Inputs, Symbol};
use crate::measure::{History, Level, Peaks, range, unit_of};
use crate::spec::{Cell, Spec};
use crate::store::{Observable, Row, Sample, Schema, Source, peaks};

pub(crate) struct Tracker {
    schema: Arc<Schema>,
    spec: Spec,
    cell: Cell,
    measured: usize,
    peaks: Peaks,
    /// The unit of the features, if the profile fixes one.
    unit: Option<f64>,
}

impl Tracker {
    pub fn new(spec: &Spec, schema: &Arc<Schema>, cell: &Cell) -> Self {
        Self {
            schema: schema.clone(),
            spec: spec.clone(),
            cell: cell.clone(),
            measured: spec.measured(),
            peaks: peaks(spec),
            unit: spec.profile.map(|profile| profile.unit),
        }
    }

    /// Evaluates the tracked quantities. `[least, most]` are the extremes of the measured species
    /// so far. Every value is `None` for a field that has diverged.
    pub fn sample(&self, time: f64, field: &Field, [least, most]: [f64; 2]) -> Sample {
        let levels = LazyCell::new(|| self.levels(field));
        let shapes = LazyCell::new(|| {
            let values = &field.narrow(self.measured);
            let unit = self.unit.unwrap_or_else(|| unit_of(range(values), most - least));
            let analyser = self.cell.analyser(&self.spec, time);
            let features = analyser.measure_in(unit, self.peaks, values, &History::None);
            Row { features, ..Row::default() }
        });
        let is_finite = field.is_finite();
        let value = |observable: &Observable| match &observable.source {
            _ if !is_finite => None,
            Source::Level(column) => column.get(&levels).as_f64(),
            Source::Shape(column) => column.get(&shapes).as_f64(),
            Source::Mean(formula) => {
                Some(self.mean(formula, field, time)).filter(|it| it.is_finite())
            }
        };
        // The time is rounded to 12 digits, so that a query such as `t == 0.3` finds its rows.
        let time = format!("{time:.11e}").parse().unwrap_or(time);
        (time, self.schema.observables.iter().map(value).collect())
    }

    fn levels(&self, field: &Field) -> Row {
        let (mut row, field) =
            (Row::default(), field.within(self.cell.region(&self.spec).as_deref()));
        for species in 0..field.each_species().len() {
            row.levels[species] = Level::of(&field.narrow(species));
        }
        row.features = row.levels[self.measured].into();
        row
    }

    fn mean(&self, formula: &Formulas, field: &Field, time: f64) -> f64 {
        let values = &self.cell.parameters.values;
        let grid = self.cell.numerics.grid.stretched(self.spec.model.size(values)(time));
        let (inputs, points) = (Inputs { time, ..grid.inputs(values) }, field.mesh.points());
        formula.mean(
            &Region::points(self.cell.region(&self.spec).as_deref(), field.mesh),
            |point, symbol| match symbol {
                Symbol::Species(species) => field.values[species * points + point],
                Symbol::Position(axis) => grid.position(point)[axis],
                other => inputs.value(other),
            },
        )
    }
}
