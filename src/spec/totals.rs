//! Where a sweep takes the totals of its conserved sums from, and when it must ask for them.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;

use super::settings::invalid;
use super::{Spec, Start};
use crate::domain::{Grid, Region};
use crate::error::{Result, bad_input};
use crate::expression::{Distribution, Formulas, Inputs, Symbol};
use crate::model::{Means, Totals, are_independent};

impl Spec {
    /// Has the totals follow from the start's `means`, unless they were given. Open walls conserve nothing.
    pub fn imply_totals(&mut self, means: Arc<Means>) {
        if !self.model.has_open_walls() && self.settings.total.is_none() {
            Arc::make_mut(&mut self.model).totals = Totals::OfStart(means);
            self.known_scales = Arc::default();
        }
    }

    /// Has the totals follow from the expressions of `--init`, if that is the first start. A species
    /// without an expression has no mean, and so leaves its sums open.
    pub(super) fn imply_totals_of_init(&mut self) {
        if self.starts.first() != Some(&Start::Init) {
            return;
        }
        let (formulas, grid) = (self.model.starts.clone(), self.grid);
        let (known, shape, length) =
            (Mutex::new(HashMap::new()), self.model.shape.clone(), self.swept_axis("length"));
        self.imply_totals(Arc::new(move |parameters| {
            let grid = length.map_or(grid, |axis| Grid { length: parameters[axis], ..grid });
            let region = shape.as_ref().map(|it| it.on(&grid, parameters).rim.region.clone());
            let mean = |formula: &Formulas| {
                formula.mean(&Region::points(region.as_deref(), grid.mesh), |point, symbol| {
                    match symbol {
                        Symbol::Random(Distribution::Uniform, _) => 0.5,
                        Symbol::Random(Distribution::Normal, _) => 0.0,
                        _ => Inputs { position: grid.position(point), ..grid.inputs(parameters) }
                            .value(symbol),
                    }
                })
            };
            let used = formulas.iter().flatten().flat_map(Formulas::parameters);
            let of_shape = shape.iter().flat_map(|it| it.key(&grid, parameters).1);
            let key = Vec::from_iter(
                used.chain(length).map(|index| parameters[index]).chain(of_shape).map(f64::to_bits),
            );
            let means =
                || Vec::from_iter(formulas.iter().map(|it| it.as_ref().map_or(f64::NAN, mean)));
            known.lock().entry(key).or_insert_with(means).clone()
        }));
    }

    /// Refuses a conserved sum without a total at any of these parameter values, and a total whose
    /// sum is conserved at none. In linear equations the total changes nothing but the mean.
    pub fn admit_totals(&self, cells: &[&[f64]]) -> Result<()> {
        let model = &self.model;
        if model.has_open_walls() {
            return match self.settings.total {
                Some(_) => Err(invalid(
                    "total",
                    "dirichlet walls and walls with a flux conserve no sum; leave one out",
                )),
                None => Ok(()),
            };
        }
        let inputs = || cells.iter().map(|values| self.inputs(values));
        for (index, name) in self.settings.total.iter().flat_map(|totals| totals.keys()).enumerate()
        {
            let is_conserved =
                |it: Inputs| model.totals(&it).contains(&model.given_totals(&it)[index]);
            if !inputs().any(is_conserved) {
                let sums = inputs().take(1).flat_map(|it| model.conserved_sums(&it));
                let cure = match Vec::from_iter(sums.map(|sum| model.spell_sum(&sum))).join(" and ")
                {
                    sums if sums.is_empty() => "they conserve no sum, so leave it out".into(),
                    sums => format!("they conserve {sums}"),
                };
                return Err(invalid(
                    "total",
                    format!("the equations do not conserve {name}; {cure}"),
                ));
            }
        }
        let needs_totals = self.profile.is_none()
            && !model.is_linear()
            && !self.starts.iter().all(|start| matches!(start, Start::File(_) | Start::Cell(..)));
        for inputs in inputs() {
            let known: Vec<_> = model.totals(&inputs).into_iter().map(|it| it.weights).collect();
            if !are_independent(&known) {
                return Err(invalid(
                    "total",
                    "one of these sums follows from the others; remove it",
                ));
            }
            if let Some(sum) = needs_totals.then(|| model.sum_without_total(&inputs)).flatten() {
                let sum = model.spell_sum(&sum);
                return Err(bad_input!(
                    "the equations conserve {sum}{}, so their states depend on its mean. Give that with --total '{sum}=VALUE', whose weights and value may hold parameters, or give each of those species an --init",
                    self.whereabouts(inputs.parameters)
                ));
            }
        }
        Ok(())
    }
}
