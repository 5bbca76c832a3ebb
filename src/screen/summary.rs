//! What a screen has found: the share of each region, and where the hits lie along each parameter and each pair.

use serde::Serialize;

use crate::error::Result;
use crate::spec::values::Span;
use crate::spec::{Sets, Spread, Varied};
use crate::store::Screened;

/// The most bins along a parameter.
const MOST_BINS: usize = 20;
/// A bin of a pair holds about this many points of a sample at least.
const POINTS_PER_BIN: u64 = 40;
/// The size of each bin is counted over at most this many points of a sample.
const COUNTED: u64 = 1 << 16;
/// The normal deviate of a 95% interval.
const Z: f64 = 1.959_964;

/// A share of the sets, with its 95% interval.
#[derive(Clone, Copy, Serialize)]
pub(crate) struct Share {
    pub share: f64,
    pub low: f64,
    pub high: f64,
}

impl Screened {
    /// The share that `count` sets are of all. That of a grid is exact. A sample has Wilson's score interval for as many
    /// independent points, which errs on the wide side, since Sobol's are more even.
    pub fn share(&self, count: u64) -> Share {
        let share = count as f64 / self.manifest.sets.max(1) as f64;
        let Some(sample) = self.sets.sample else {
            return Share { share, low: share, high: share };
        };
        let ratio = Z * Z / u64::from(sample).min(self.manifest.sets.max(1)) as f64;
        let half = (ratio * (share * (1.0 - share) + ratio / 4.0)).sqrt();
        let [low, high] =
            [-half, half].map(|it| ((share + ratio / 2.0 + it) / (1.0 + ratio)).clamp(0.0, 1.0));
        Share { share, low: low.min(share), high: high.max(share) }
    }
}

/// The bins of one parameter.
pub(crate) struct Bins {
    pub name: String,
    pub edges: Vec<f64>,
    pub is_log: bool,
    /// The values of a grid, which are none for a sample.
    pub nodes: Vec<f64>,
}

impl Bins {
    fn new(sets: &Sets, varied: &Varied) -> Self {
        let name = sets.name(varied).into();
        match &varied.spread {
            Spread::Sampled { span, .. } => {
                let count = ((varied.len / POINTS_PER_BIN).isqrt() as usize).clamp(2, MOST_BINS);
                let edges = (0..=count).map(|it| span.at(it as f64 / count as f64)).collect();
                Self { name, edges, is_log: span.is_log, nodes: Vec::new() }
            }
            &Spread::Grid { ref values, is_log } => {
                let (len, count) = (values.len(), values.len().min(2 * MOST_BINS));
                // An edge lies halfway between two values, or half a step beyond the first or the last.
                let edge = |bin: usize| {
                    let index = bin * len / count;
                    let upper = index.clamp(1, len - 1);
                    Span { ends: [values[upper - 1], values[upper]], is_log }
                        .at(0.5 + index as f64 - upper as f64)
                };
                Self { name, edges: (0..=count).map(edge).collect(), is_log, nodes: values.clone() }
            }
        }
    }

    pub fn len(&self) -> usize {
        self.edges.len() - 1
    }

    fn of(&self, value: f64) -> usize {
        self.edges[1..self.len()].partition_point(|&edge| edge <= value)
    }
}

/// How much a parameter matters.
#[derive(Serialize)]
pub(crate) struct Importance {
    pub name: String,
    /// The greatest gap between its cumulative distributions among the hits and among the other sets, over the edges of its bins.
    /// That is the statistic of Kolmogorov and Smirnov, as regional sensitivity analysis uses it.
    pub importance: f64,
    /// Its least and its greatest value in any hit.
    pub low: f64,
    pub high: f64,
    /// Its place among the varied parameters.
    #[serde(skip)]
    pub index: usize,
}

/// For each pair of parameters i >= j, the weight in each pair of their bins.
struct Histograms(Vec<Vec<Vec<f64>>>);

impl Histograms {
    fn new(bins: &[Bins]) -> Self {
        let row = |(index, own): (usize, &Bins)| {
            bins[..=index].iter().map(|it| vec![0.0; own.len() * it.len()]).collect()
        };
        Self(bins.iter().enumerate().map(row).collect())
    }

    /// Adds `weight` for each pair of the `places`, which are parameters in rising order, each with a bin.
    fn add(&mut self, bins: &[Bins], places: &[(usize, usize)], weight: f64) {
        for (rank, &(i, first)) in places.iter().enumerate() {
            places[..=rank]
                .iter()
                .for_each(|&(j, second)| self.0[i][j][first * bins[j].len() + second] += weight);
        }
    }

    fn at(&self, bins: &[Bins], mut places: [(usize, usize); 2]) -> f64 {
        places.sort_unstable();
        let [(j, second), (i, first)] = places;
        self.0[i][j][first * bins[j].len() + second]
    }
}

pub(crate) struct Summary {
    pub bins: Vec<Bins>,
    /// The parameter that matters most comes first. It is empty if no set is a hit, or every set.
    pub ranking: Vec<Importance>,
    /// These weights are shares of all the sets. Those of `all` are known for the pairs within the sample, and for each parameter alone.
    hits: Histograms,
    all: Histograms,
}

impl Summary {
    /// Reads the hits of a whole screen.
    pub fn of(screened: &Screened) -> Result<Self> {
        let sets = &screened.sets;
        let bins = Vec::from_iter(sets.varied.iter().map(|it| Bins::new(sets, it)));
        let (mut hits, mut all) = (Histograms::new(&bins), Histograms::new(&bins));
        let (grids, sampled): (Vec<_>, Vec<_>) =
            (0..bins.len()).partition(|&it| !bins[it].nodes.is_empty());
        for factor in
            grids.into_iter().map(|it| vec![it]).chain([sampled]).filter(|it| !it.is_empty())
        {
            let len = sets.varied[factor[0]].len;
            let counted = if bins[factor[0]].nodes.is_empty() { len.min(COUNTED) } else { len };
            for place in 0..counted {
                let places =
                    factor.iter().map(|&it| (it, bins[it].of(sets.varied[it].value_at(place))));
                all.add(&bins, &Vec::from_iter(places), (counted as f64).recip());
            }
        }
        let mut ends = vec![[f64::INFINITY, f64::NEG_INFINITY]; bins.len()];
        for hit in screened.hits() {
            let values = sets.values(hit?.set);
            let own = sets.varied.iter().map(|it| values[it.axis]);
            ends.iter_mut()
                .zip(own.clone())
                .for_each(|(ends, it)| *ends = [ends[0].min(it), ends[1].max(it)]);
            let places = own.zip(&bins).map(|(value, bins)| bins.of(value)).enumerate();
            hits.add(&bins, &Vec::from_iter(places), (sets.count as f64).recip());
        }
        let share = screened.share(screened.manifest.hits).share;
        let importance = |(index, [low, high]): (usize, [f64; 2])| {
            let gaps = (0..bins[index].len()).scan(0.0, |gap, bin| {
                let [hits, all] = [&hits, &all].map(|it| it.at(&bins, [(index, bin); 2]));
                *gap += hits / share - (all - hits) / (1.0 - share);
                Some(f64::abs(*gap))
            });
            Importance {
                name: bins[index].name.clone(),
                importance: gaps.fold(0.0, f64::max).min(1.0),
                low,
                high,
                index,
            }
        };
        let mut ranking = Vec::from_iter(
            ends.into_iter().enumerate().map(importance).filter(|_| 0.0 < share && share < 1.0),
        );
        ranking.sort_by(|a, b| b.importance.total_cmp(&a.importance));
        Ok(Self { bins, ranking, hits, all })
    }

    /// The share of hits among the sets in two bins, each given as a parameter and one of its bins. They may be the same.
    pub fn share_in(&self, places: [(usize, usize); 2]) -> f64 {
        let are_sampled = places.iter().all(|it| self.bins[it.0].nodes.is_empty());
        let all = match are_sampled || places[0] == places[1] {
            true => self.all.at(&self.bins, places),
            false => places.iter().map(|&it| self.all.at(&self.bins, [it; 2])).product(),
        };
        (self.hits.at(&self.bins, places) / all).min(1.0)
    }
}
