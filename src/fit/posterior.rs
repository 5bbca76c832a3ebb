//! The distribution of the parameters given a picture, by a synthetic likelihood (Wood, Nature 466, 1102, 2010).
//!
//! The prior is uniform over the unit cube of the parameters' ranges, and 0 where the nearest simulated cell has no pattern.
//! The expected features at a place come from a local linear regression on the cells around it. Their covariance is
//! that of the errors with which the other cells predict the views of each cell that is near to the picture. With d the
//! Mahalanobis distance between the m features of the picture and the expected ones, the likelihood is Student's, tempered:
//!
//! ```text
//! L = (nu + d^2)^(-(nu + m) / (2 T))
//! ```

use nalgebra::{DMatrix, DVector};
use rayon::prelude::*;

use crate::spec::sobol;

/// The probability of an interval.
const LEVEL: f64 = 0.9;
/// The numbers nu and T. Without tempering, the intervals of `benches/fitting.py --seed 1` hold the truth only three times in four.
const FREEDOM: f64 = 4.0;
const TEMPERATURE: f64 = 2.2;
/// The number of places at which the distribution is evaluated, and the number of bins of a marginal one.
const NODES: u32 = 16_384;
const BINS: usize = 100;
/// The kernel of the regression reaches over this many cells for each parameter, and its slopes are damped by the second number.
const NEIGHBOURS: usize = 8;
const RIDGE: f64 = 0.05;
/// The number of cells, nearest to the picture, that give the covariance.
const PEERS: usize = 24;
/// Each variance is raised by these shares of itself and of the variance among all cells, and then by the last number. Simulated
/// views do not show all that a real camera would change.
const SHRINKAGE: [f64; 3] = [0.1, 0.002, 1e-4];

/// A simulated cell.
pub(super) struct Trial<'a> {
    /// Its parameters, as shares of their ranges.
    pub place: &'a [f64],
    /// The features of its views, of which a cell without a pattern has none.
    pub views: &'a [Vec<f64>],
}

/// The distribution of one parameter, over the shares of its range.
pub(crate) struct Marginal {
    /// The probability of each of some equal bins.
    pub bins: Vec<f64>,
}

impl Marginal {
    /// The interval with equal tails. If the distribution has not fallen off at an end of the range, it reaches that end.
    pub fn interval(&self) -> [f64; 2] {
        let greatest = self.bins.iter().copied().fold(0.0, f64::max);
        let reach = |bins: &mut dyn Iterator<Item = &f64>| {
            let (mut below, mut passed) = (0.0, 0.0);
            for &own in bins {
                let part = ((1.0 - LEVEL) / 2.0 - below) / own;
                if part < 1.0 || passed == 0.0 && own > greatest / 2.0 {
                    return (passed + if passed == 0.0 { 0.0 } else { part }) / BINS as f64;
                }
                (below, passed) = (below + own, passed + 1.0);
            }
            0.0
        };
        [reach(&mut self.bins.iter()), 1.0 - reach(&mut self.bins.iter().rev())]
    }
}

fn squared_gap(first: &[f64], second: &[f64]) -> f64 {
    first.iter().zip(second).map(|(a, b)| (a - b).powi(2)).sum()
}

/// The cells that have a pattern, each with its number and the mean features of its views.
struct Emulator<'a>(Vec<(usize, &'a Trial<'a>, DVector<f64>)>);

impl Emulator<'_> {
    /// The expected features at a place, from every cell but the one that is `left_out`.
    fn at(&self, place: &[f64], left_out: Option<usize>) -> DVector<f64> {
        let others = self.0.iter().filter(|it| Some(it.0) != left_out || self.0.len() == 1);
        let mut near = Vec::from_iter(
            others.map(|(_, trial, mean)| (squared_gap(trial.place, place), trial.place, mean)),
        );
        near.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let reach = near[(NEIGHBOURS * place.len()).min(near.len() - 1)].0.max(1e-12);
        near.retain(|it| it.0 <= 3.0 * reach);
        let weights =
            DVector::from_iterator(near.len(), near.iter().map(|it| (-2.0 * it.0 / reach).exp()));
        let term = |row: usize, column: usize| {
            column.checked_sub(1).map_or(1.0, |it| (near[row].1[it] - place[it]) / reach.sqrt())
        };
        let terms = DMatrix::from_fn(near.len(), place.len() + 1, term);
        let weighted = DMatrix::from_fn(near.len(), place.len() + 1, |row, column| {
            weights[row] * terms[(row, column)]
        });
        let mut normal = weighted.tr_mul(&terms);
        (1..=place.len()).for_each(|it| normal[(it, it)] += RIDGE);
        // The value of the fitted plane at the place itself is its first coefficient.
        let first = DVector::from_fn(place.len() + 1, |it, _| f64::from(it == 0));
        let shares = weighted * normal.lu().solve(&first).unwrap_or(first);
        let mut expected = DVector::zeros(near[0].2.len());
        near.iter().zip(&shares).for_each(|(it, &share)| expected.axpy(share, it.2, 1.0));
        expected
    }

    /// The matrix that makes the differences between some cells' views and their expected features independent, and of variance 1.
    fn whitening(
        &self,
        cells: impl Iterator<Item = (usize, DVector<f64>)>,
    ) -> Option<DMatrix<f64>> {
        let errors = cells.flat_map(|(index, expected)| {
            self.0[index].1.views.iter().map(move |it| DVector::from_column_slice(it) - &expected)
        });
        let errors = DMatrix::from_columns(&Vec::from_iter(errors));
        let among = DMatrix::from_columns(&Vec::from_iter(self.0.iter().map(|it| it.2.clone())))
            .column_variance();
        let mut covariance = &errors * errors.transpose() / errors.ncols() as f64;
        for (it, among) in among.iter().enumerate() {
            covariance[(it, it)] +=
                SHRINKAGE[0] * covariance[(it, it)] + SHRINKAGE[1] * among + SHRINKAGE[2];
        }
        covariance.cholesky()?.l().try_inverse()
    }

    /// The index of each cell with its squared distance from the `picture`, nearest first.
    fn ranked(&self, whitening: &DMatrix<f64>, picture: &DVector<f64>) -> Vec<(usize, f64)> {
        let mut all = Vec::from_iter(
            self.0.iter().map(|it| (whitening * (&it.2 - picture)).norm_squared()).enumerate(),
        );
        all.sort_by(|a, b| a.1.total_cmp(&b.1));
        all
    }
}

pub(super) struct Posterior {
    /// Places that fill the unit cube evenly, each with its likelihood.
    nodes: Vec<(Vec<f64>, f64)>,
    /// The cells that have a pattern, with the nearest to the picture first. Each comes with the root mean square of its
    /// differences from the picture, in units of their chance variation.
    pub ranking: Vec<(usize, f64)>,
}

impl Posterior {
    /// Returns `None` if no cell has a pattern.
    pub fn new(trials: &[Trial], picture: &[f64]) -> Option<Self> {
        let mean = |trial: &Trial| {
            let sum =
                trial.views.iter().map(|it| DVector::from_column_slice(it)).reduce(|a, b| a + b)?;
            Some(sum / trial.views.len() as f64)
        };
        let patterned = Vec::from_iter(
            trials.iter().enumerate().filter_map(|(cell, it)| Some((cell, it, mean(it)?))),
        );
        let (emulator, picture) = (
            Emulator(Some(patterned).filter(|it| !it.is_empty())?),
            DVector::from_column_slice(picture),
        );
        // The peers are chosen by how the views of each cell differ among themselves.
        let rough = emulator.whitening(emulator.0.iter().map(|it| it.2.clone()).enumerate())?;
        let peers = emulator.ranked(&rough, &picture).into_iter().take(PEERS).map(|(index, _)| {
            let (cell, trial, _) = &emulator.0[index];
            (index, emulator.at(trial.place, Some(*cell)))
        });
        let (whitening, features) = (emulator.whitening(peers)?, picture.len() as f64);
        let node = |index: u32| {
            let place = Vec::from_iter(
                (0..trials[0].place.len() as u32).map(|it| sobol(index + NODES, it)),
            );
            let nearest = trials.iter().min_by(|a, b| {
                squared_gap(a.place, &place).total_cmp(&squared_gap(b.place, &place))
            });
            let likelihood = nearest.filter(|it| !it.views.is_empty()).map_or(0.0, |_| {
                let square = (&whitening * (emulator.at(&place, None) - &picture)).norm_squared();
                (FREEDOM + square).powf(-(FREEDOM + features) / (2.0 * TEMPERATURE))
            });
            (place, likelihood)
        };
        let ranking = emulator
            .ranked(&whitening, &picture)
            .into_iter()
            .map(|(index, square)| (emulator.0[index].0, (square / features).sqrt()));
        Some(Self {
            nodes: (0..NODES).into_par_iter().map(node).collect(),
            ranking: ranking.collect(),
        })
    }

    pub fn marginals(&self) -> Vec<Marginal> {
        let total = self.nodes.iter().map(|it| it.1).sum::<f64>().max(f64::MIN_POSITIVE);
        let marginal = |axis: usize| {
            let mut bins = vec![0.0; BINS];
            for (place, likelihood) in &self.nodes {
                bins[((place[axis] * BINS as f64) as usize).min(BINS - 1)] += likelihood / total;
            }
            Marginal { bins }
        };
        (0..self.nodes[0].0.len()).map(marginal).collect()
    }

    /// Up to `count` new places, drawn by systematic resampling from the root of the distribution, which is broader.
    pub fn proposals(&self, count: usize, is_taken: impl Fn(&[f64]) -> bool) -> Vec<Vec<f64>> {
        let mut open = Vec::from_iter(
            self.nodes.iter().filter(|it| !is_taken(&it.0)).map(|(place, it)| (place, it.sqrt())),
        );
        // In the order of their weights, the draws cover both the peak and the tails.
        open.sort_by(|a, b| a.1.total_cmp(&b.1));
        let (total, mut passed, mut places) =
            (open.iter().map(|it| it.1).sum::<f64>(), 0.0, Vec::new());
        for (place, weight) in open {
            passed += weight;
            places.extend(
                (passed * count as f64 > total * (places.len() as f64 + 0.5))
                    .then(|| place.clone()),
            );
        }
        places
    }
}
