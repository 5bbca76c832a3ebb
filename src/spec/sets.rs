//! The sets of parameters of a screen, which are too many to list and are computed from their numbers.

use std::collections::BTreeSet;

use serde_json::Value;

use super::limits::{MAX_SAMPLES, MAX_SETS};
use super::setting::ModelSource;
use super::settings::invalid;
use super::values::{Span, Values};
use super::{Request, Shard, Spec};
use crate::error::{Result, bad_input};
use crate::expression::Formulas;
use crate::model::Totals;

/// The values that a parameter takes in a screen.
#[derive(Clone, Debug)]
pub(crate) enum Spread {
    /// They rise, and `is_log` tells how they are best drawn.
    Grid { values: Vec<f64>, is_log: bool },
    /// It is this dimension of the Sobol sample.
    Sampled { span: Span, dimension: u32 },
}

/// A parameter that varies. In set number i, its place in its grid or in the sample is `i / stride % len`.
#[derive(Clone, Debug)]
pub(crate) struct Varied {
    pub axis: usize,
    pub spread: Spread,
    stride: u64,
    pub len: u64,
}

/// Every combination of the values of the grids, with every point of the sample.
pub(crate) struct Sets {
    /// The model, with every parameter at its least value.
    pub spec: Spec,
    pub varied: Vec<Varied>,
    pub count: u64,
    /// This many consecutive sets differ only in their transport, and so have the same uniform states.
    pub sharing: u64,
    pub sample: Option<u32>,
    pub shard: Option<Shard>,
    /// The values of the first set, of which those that do not vary hold in all.
    pub first: Vec<f64>,
    /// The request without its shard, with the model written out.
    pub json: Value,
}

/// A coordinate of point number `index` of the sample. The first points are those of a sweep's sample, and
/// each further block of that many is scrambled independently.
pub(crate) fn sobol(index: u32, dimension: u32) -> f64 {
    sobol_burley::sample(index % MAX_SAMPLES, dimension, index / MAX_SAMPLES).into()
}

impl Varied {
    pub fn place(&self, set: u64) -> u64 {
        set / self.stride % self.len
    }

    pub fn value_at(&self, place: u64) -> f64 {
        match self.spread {
            Spread::Grid { ref values, .. } => values[place as usize],
            Spread::Sampled { span, dimension } => span.at(sobol(place as u32, dimension)),
        }
    }
}

impl Sets {
    pub fn new(request: &Request) -> Result<Self> {
        let mut whole = Request { shard: None, ..request.clone() };
        let given = whole.set.clone().unwrap_or_default();
        let mut least = Request { sample: None, ..whole.clone() };
        for (_, values) in &mut least.parameters().0 {
            *values = values.least().map_or(values.clone(), Values::one);
        }
        let spec = least.draft(None)?;
        let first = spec.first_parameters()?;
        if let Some(axis) = spec.free_axes().find(|&axis| first[axis].is_nan()) {
            return Err(bad_input!(
                "{0} has no value; give it with --set {0}=VALUES",
                spec.axes[axis].name
            ));
        }
        let (mut varied, mut dimensions) = (Vec::new(), 0..);
        for axis in spec.free_axes() {
            let own = &spec.axes[axis];
            let (spread, len) = match given.get(&own.name).or(own.given.as_ref()) {
                Some(&Values::Span(span)) => {
                    let len = request.sample.filter(|&it| it > 0).ok_or_else(|| {
                        bad_input!("{} has two ends alone; give --sample N to take N points between them, or give it a grid as first:last:step", own.name)
                    })?;
                    (
                        Spread::Sampled { span, dimension: dimensions.next().unwrap_or(0) },
                        len.into(),
                    )
                }
                Some(list @ Values::List(_)) => {
                    let mut values = list.listed();
                    values.sort_by(f64::total_cmp);
                    let len = values.len() as u64;
                    (Spread::Grid { values, is_log: list.is_log() }, len)
                }
                _ => continue,
            };
            let is_fixed = len == 1 && matches!(spread, Spread::Grid { .. });
            varied.extend((!is_fixed).then_some(Varied { axis, spread, stride: 1, len }));
        }
        if request.sample.is_some() && dimensions.start == 0 {
            return Err(invalid(
                "sample",
                "no parameter is given by two ends alone; write one as LOW:HIGH, or leave this out to screen the grids",
            ));
        }
        if varied.is_empty() {
            return Err(bad_input!(
                "give the parameters to screen, as grids such as --set a=0.1:2:0.1, or as ranges such as --set a=log:0.1:10 with --sample N"
            ));
        }
        if dimensions.start > sobol_burley::NUM_DIMENSIONS {
            return Err(invalid(
                "sample",
                format!("it takes at most {} ranges", sobol_burley::NUM_DIMENSIONS),
            ));
        }
        let (count, sharing) = number(&mut varied, &kinetic_axes(&spec))?;
        (whole.model, whole.equation) =
            (Some(ModelSource::Inline(Box::new(spec.model.file.clone()))), None);
        whole.parameters().0.sort_by(|a, b| a.0.cmp(&b.0));
        let mut json = whole.to_json(&[]);
        json.as_object_mut().into_iter().for_each(|it| it.retain(|_, value| !value.is_null()));
        Ok(Self {
            spec,
            varied,
            count,
            sharing,
            sample: request.sample,
            shard: request.shard,
            first,
            json,
        })
    }

    /// The value of every free parameter in one set. The others are those of the first set.
    pub fn values(&self, set: u64) -> Vec<f64> {
        let mut values = self.first.clone();
        self.varied.iter().for_each(|it| values[it.axis] = it.value_at(it.place(set)));
        values
    }

    /// Like [`Self::values`], with the parameters that follow from the free ones.
    pub fn all_values(&self, set: u64) -> Vec<f64> {
        self.spec.model.derive(&self.spec.inputs(&self.values(set)))
    }

    /// Changes the `values` of a set into those of another `set` that shares its states.
    pub fn change_transport(&self, values: &mut [f64], set: u64) {
        let own = self.varied.iter().filter(|it| it.stride < self.sharing);
        own.for_each(|it| values[it.axis] = it.value_at(it.place(set)));
    }

    pub fn name(&self, varied: &Varied) -> &str {
        &self.spec.axes[varied.axis].name
    }
}

/// The parameters on which the uniform states may depend.
fn kinetic_axes(spec: &Spec) -> BTreeSet<usize> {
    let model = &spec.model;
    let of_totals: Vec<_> = match &model.totals {
        Totals::Unknown => Vec::new(),
        Totals::Given(given) => given.iter().collect(),
        Totals::OfStart(_) => model.starts.iter().flatten().collect(),
    };
    of_totals.into_iter().chain([&model.reactions]).flat_map(Formulas::parameters).collect()
}

/// Sets the strides, so that the parameters of transport alone vary fastest. Returns the number of sets,
/// and the number that share their states.
fn number(varied: &mut [Varied], kinetic: &BTreeSet<usize>) -> Result<(u64, u64)> {
    let (mut factors, sample): (Vec<_>, Vec<_>) =
        varied.iter_mut().partition(|it| matches!(it.spread, Spread::Grid { .. }));
    factors.reverse();
    let mut factors = Vec::from_iter(factors.into_iter().map(|it| vec![it]));
    factors.extend((!sample.is_empty()).then_some(sample));
    let count: f64 = factors.iter().map(|it| it[0].len as f64).product();
    if count > MAX_SETS as f64 {
        return Err(bad_input!(
            "{count:.3e} sets are over the limit of {:e}; use coarser grids, or give ranges with a smaller --sample",
            MAX_SETS as f64
        ));
    }
    let is_kinetic = |factor: &Vec<&mut Varied>| factor.iter().any(|it| kinetic.contains(&it.axis));
    factors.sort_by_key(is_kinetic);
    let (mut stride, mut sharing) = (1, 1);
    for mut factor in factors {
        factor.iter_mut().for_each(|it| it.stride = stride);
        stride *= factor[0].len;
        sharing = if is_kinetic(&factor) { sharing } else { stride };
    }
    Ok((stride, sharing))
}
