//! Finding the parameters that make the pattern in a picture, by rounds of simulation that close in on them.

mod posterior;
mod views;

use std::collections::HashMap;
use std::path::Path;

use rayon::prelude::*;
use serde_json::{Map, Value};

use crate::domain::Random;
use crate::error::{Result, bad_input};
use crate::lookalikes::{self, MAX_SIMILAR_DISTANCE, Match, Polarity, Sought};
use crate::measure::ImageDescriptor;
use crate::spec::values::{Span, Values};
use crate::spec::{Request, Spec, sobol};
use crate::store::{Row, Run};
use crate::sweep::{self, Existing, Options};
pub(crate) use posterior::Marginal;
use posterior::{Posterior, Trial};
use views::Camera;

/// The default number of cells for each parameter, and the limits of a budget.
const CELLS_PER_PARAMETER: usize = 60;
const BUDGETS: std::ops::RangeInclusive<usize> = 20..=5000;
/// The share of the budget that has been spent after each round.
const ROUNDS: [f64; 4] = [0.4, 0.6, 0.8, 1.0];
/// A parameter is constrained if its interval covers less than this share of its range.
const CONSTRAINED: f64 = 0.6;
/// If the picture's width is known, a field resembles it only if their wavelengths are within this factor.
const SIMILAR_WAVELENGTH: f64 = 1.3;

/// A picture that the model has made is seldom further than this from the best cell.
pub(crate) const BY_CHANCE: f64 = 2.0;

/// What is to be fitted, and to what.
pub(crate) struct Question {
    /// The settings of every cell, without the ranges.
    request: Request,
    pub ranges: Vec<(String, Span)>,
    pub budget: usize,
    pub sought: Sought,
    /// The species that the picture shows, and its width in the model's units, if they are known.
    pub species: Option<usize>,
    pub width: Option<f64>,
}

/// What a picture says of one parameter.
pub(crate) struct Estimate {
    pub name: String,
    pub span: Span,
    /// Its value in the cell that is most like the picture, and its 90% interval.
    pub best: Option<f64>,
    pub interval: [f64; 2],
    pub is_constrained: bool,
    /// There is none if no field resembles the picture.
    pub marginal: Option<Marginal>,
}

pub(crate) struct Fit {
    pub run: Run,
    pub rows: Vec<Row>,
    pub estimates: Vec<Estimate>,
    /// Whether any field is of the same kind as the picture.
    pub resembles: bool,
    /// The rows that have a pattern with their distances, nearest first, and how the picture was read.
    ranking: Vec<(usize, f64)>,
    pub species: usize,
    pub is_inverted: bool,
}

impl Fit {
    pub fn matches(&self) -> Vec<Match<'_>> {
        let Self { species, is_inverted, .. } = *self;
        self.ranking
            .iter()
            .map(|&(row, distance)| Match { row: &self.rows[row], species, distance, is_inverted })
            .collect()
    }
}

/// What has been measured of one cell.
#[derive(Default)]
struct Measured {
    /// For each species that was looked at and has a pattern, the descriptor of its whole field.
    descriptors: HashMap<usize, ImageDescriptor>,
    /// The same for the features of its views.
    views: HashMap<usize, Vec<Vec<f64>>>,
}

impl Question {
    pub fn new(
        mut request: Request,
        sought: Sought,
        budget: Option<usize>,
        width: Option<f64>,
    ) -> Result<Self> {
        let mut ranges = Vec::new();
        for (name, values) in std::mem::take(&mut request.parameters().0) {
            match values {
                Values::Span(span) => ranges.push((name, span)),
                list if list.listed().len() > 1 => {
                    return Err(bad_input!(
                        "a fit chooses its own values of {name}; give its two ends, as LOW:HIGH or log:LOW:HIGH"
                    ));
                }
                fixed => request.parameters().suggest(&name, fixed),
            }
        }
        if ranges.is_empty() {
            return Err(bad_input!(
                "give the ranges of the parameters to fit, such as --set K=0.01:0.3 --set D=log:5:200"
            ));
        }
        if width.is_some() && sought.polarities.iter().any(|it| it.wavelength.is_none()) {
            return Err(bad_input!(
                "--picture-width: the picture is under two wavelengths wide, so it has no wavelength; leave that out"
            ));
        }
        let budget = budget.unwrap_or((CELLS_PER_PARAMETER * ranges.len()).min(*BUDGETS.end()));
        if !BUDGETS.contains(&budget) {
            return Err(bad_input!(
                "--budget: give from {} to {} cells",
                BUDGETS.start(),
                BUDGETS.end()
            ));
        }
        // With one seed for all cells, its accidents would pass for the effects of the parameters.
        let is_random = request.start.iter().flatten().all(|it| it == "noise" || it == "search");
        request.distinct_starts =
            request.distinct_starts.or(Some(is_random && request.init.is_none()));
        Ok(Self { request, ranges, budget, sought, species: None, width })
    }

    fn even_places(&self, indices: std::ops::Range<usize>) -> impl Iterator<Item = Vec<f64>> {
        indices
            .map(|index| (0..self.ranges.len() as u32).map(|it| sobol(index as u32, it)).collect())
    }

    fn cells_after(&self, round: usize) -> usize {
        (ROUNDS[round] * self.budget as f64) as usize
    }

    /// The sweep of the first round.
    pub fn first_round(&self) -> Result<Spec> {
        let mut whole = Request { sample: Some(1), ..self.request.clone() };
        self.ranges
            .iter()
            .for_each(|(name, span)| whole.parameters().suggest(name, Values::Span(*span)));
        // As a sample, a misspelt parameter is refused with advice. As a column of points, it would be taken for a note.
        sweep::resolve(&whole)?;
        let spec = self
            .sweep(&Vec::from_iter(self.even_places(0..self.cells_after(0)).map(|it| (it, 1))))?;
        if spec.grid.mesh.dimensions() != 2 || spec.cells_per_point() > 1 {
            return Err(bad_input!(
                "a fit runs each point once, in a plane; give a --size such as 128, and one value to each other setting"
            ));
        }
        Ok(spec)
    }

    /// The sweep of these places, each with its round.
    fn sweep(&self, places: &[(Vec<f64>, usize)]) -> Result<Spec> {
        let point = |(place, round): &(Vec<f64>, usize)| {
            let values = self
                .ranges
                .iter()
                .zip(place)
                .map(|((name, span), &it)| (name.clone(), span.round_at(it).into()));
            Value::Object(Map::from_iter(values.chain([("fit_round".into(), (*round).into())])))
        };
        sweep::resolve(&Request {
            points: Some(places.iter().map(point).collect()),
            ..self.request.clone()
        })
    }

    /// Runs the rounds in `dir`. Those that are there already are not run again.
    pub fn fit(&self, dir: &Path, options: &Options) -> Result<Fit> {
        let (mut places, mut measured, mut proposals) =
            (Vec::new(), Vec::<Measured>::new(), Vec::new());
        for round in 0.. {
            let wanted = self.cells_after(round) - places.len();
            proposals
                .extend(self.even_places(places.len()..places.len() + wanted - proposals.len()));
            places.extend(proposals.drain(..).map(|place| (place, round + 1)));
            log::info!("round {} of {}: {wanted} cells", round + 1, ROUNDS.len());
            let run = simulate(&self.sweep(&places)?, dir, options, round == 0)?;
            let mut rows = run.rows()?;
            rows.retain(|row| run.spec.point_of(row.cell) < places.len());
            rows.sort_by_key(|row| run.spec.point_of(row.cell));
            measured.resize_with(rows.len(), Measured::default);
            let (species, polarity) = self.measure(&run, &rows, &mut measured)?;

            let views =
                measured.iter().map(|it| it.views.get(&species).map_or(&[][..], Vec::as_slice));
            let trials = Vec::from_iter(
                places.iter().zip(views).map(|((place, _), views)| Trial { place, views }),
            );
            let scale =
                self.width.zip(polarity.wavelength).map(|(width, share)| (width * share).ln());
            let posterior = Posterior::new(
                &trials,
                &Vec::from_iter(polarity.descriptor.0.iter().copied().chain(scale)),
            );
            if round + 1 < ROUNDS.len() {
                let (count, is_taken) =
                    (self.cells_after(round + 1) - places.len(), |it: &[f64]| {
                        places.iter().any(|own| own.0 == it)
                    });
                proposals = posterior.map(|it| it.proposals(count, is_taken)).unwrap_or_default();
                continue;
            }
            let ranking = posterior.as_ref().map(|it| it.ranking.clone()).unwrap_or_default();
            let is_similar = |row: usize| {
                measured[row].descriptors[&species].distance(&polarity.descriptor)
                    < MAX_SIMILAR_DISTANCE
            };
            let has_scale = |row: usize| {
                let own = trials[row].views.iter().filter_map(|it| it.last()).sum::<f64>()
                    / trials[row].views.len() as f64;
                scale.is_none_or(|it| (own - it).abs() < SIMILAR_WAVELENGTH.ln())
            };
            let resembles = ranking.iter().any(|&(row, _)| is_similar(row) && has_scale(row));
            let marginals = posterior.filter(|_| resembles).map(|it| it.marginals());
            let estimates = self.estimates(ranking.first().map(|it| trials[it.0].place), marginals);
            return Ok(Fit {
                run,
                rows,
                estimates,
                resembles,
                ranking,
                species,
                is_inverted: polarity.is_inverted,
            });
        }
        unreachable!("the last round returns")
    }

    /// Measures the new `rows`, and returns the likeliest way to read the picture: its species and its polarity.
    fn measure(
        &self,
        run: &Run,
        rows: &[Row],
        measured: &mut [Measured],
    ) -> Result<(usize, &Polarity)> {
        let (fields, watched) = (run.fields()?, self.species.unwrap_or(run.spec.watched));
        let others =
            (0..run.spec.model.species.len()).filter(|&it| it != watched && self.species.is_none());
        let all = Vec::from_iter([watched].into_iter().chain(others));
        rows.par_iter().zip(&mut *measured).filter(|it| it.1.descriptors.is_empty()).try_for_each(
            |(row, own)| {
                let field = lookalikes::patterned_field(run, &fields, row)?;
                own.descriptors.extend(
                    all.iter().filter_map(|&it| {
                        Some((it, lookalikes::descriptor_of(field.as_ref()?, it)?))
                    }),
                );
                Result::Ok(())
            },
        )?;
        let readings = all
            .iter()
            .flat_map(|&species| self.sought.polarities.iter().map(move |it| (species, it)));
        let with_distance = readings.map(|(species, polarity)| {
            let own = measured.iter().filter_map(|it| it.descriptors.get(&species));
            (
                (species, polarity),
                own.map(|it| it.distance(&polarity.descriptor)).fold(f64::INFINITY, f64::min),
            )
        });
        let ((species, polarity), _) =
            lookalikes::likeliest(with_distance).expect("a picture has a polarity");

        let mesh = self.sought.field.mesh;
        let across = polarity.wavelength.map_or(0.0, f64::recip);
        let camera = Camera {
            extent: [across, across * mesh.ny as f64 / mesh.nx as f64],
            has_scale: self.width.is_some(),
        };
        let is_due = |own: &Measured| {
            own.descriptors.contains_key(&species) && !own.views.contains_key(&species)
        };
        rows.par_iter().zip(measured).filter(|it| is_due(it.1)).try_for_each(|(row, own)| {
            let length =
                row.numerics.grid.length * run.spec.model.size(&row.parameters.values)(row.t_end);
            let field = lookalikes::patterned_field(run, &fields, row)?;
            let views =
                field.and_then(|it| camera.views(&it, species, length, Random::new(row.seed, 1)));
            own.views.insert(species, views.unwrap_or_default());
            Result::Ok(())
        })?;
        Ok((species, polarity))
    }

    fn estimates(&self, best: Option<&[f64]>, marginals: Option<Vec<Marginal>>) -> Vec<Estimate> {
        let mut marginals = marginals.into_iter().flatten();
        let estimate = |(index, (name, span)): (usize, &(String, Span))| {
            let (marginal, best) = (marginals.next(), best.map(|it| it[index]));
            let [low, high] = marginal.as_ref().map_or([0.0, 1.0], Marginal::interval);
            let [low, high] = best.map_or([low, high], |best| [low.min(best), high.max(best)]);
            Estimate {
                name: name.clone(),
                span: *span,
                best: best.map(|it| span.round_at(it)),
                interval: [low, high].map(|it| span.round_at(it)),
                is_constrained: high - low < CONSTRAINED,
                marginal,
            }
        };
        self.ranges.iter().enumerate().map(estimate).collect()
    }
}

/// Brings the run in `dir` up to the points of `spec`. It may have those of later rounds already.
fn simulate(spec: &Spec, dir: &Path, options: &Options, is_first: bool) -> Result<Run> {
    let may_replace = is_first && options.existing == Existing::Overwrite;
    let found = if may_replace { None } else { Run::found_in(dir)? };
    let existing = match &found {
        None => options.existing,
        Some(run) => {
            let (own, common) = (&run.spec.listed, run.spec.listed.len().min(spec.listed.len()));
            let is_alike =
                run.differing_keys(spec).iter().all(|key| key == "points" || key == "plane");
            if !is_alike
                || own[..common] != spec.listed[..common]
                || is_first && common < spec.listed.len()
            {
                return Err(bad_input!(
                    "{} holds another sweep, or the fit of another picture; choose another --out, or replace it with --overwrite",
                    dir.display()
                ));
            }
            if own.len() >= spec.listed.len() { Existing::Resume } else { Existing::Extend }
        }
    };
    let options = &Options { existing, ..options.clone() };
    let spec = match found.filter(|_| existing == Existing::Resume) {
        Some(run) if run.manifest.complete => return Ok(run),
        Some(run) => run.spec,
        None => sweep::adapted(spec, dir, options)?,
    };
    Ok(sweep::run(&spec, dir, options)?.0)
}
