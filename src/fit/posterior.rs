//! The distribution of the parameters given a picture, by approximate Bayesian computation.
//!
//! The prior is uniform over the unit cube of the parameters' ranges. A simulated cell at the Mahalanobis distance d from
//! the picture has the likelihood `d^(-2p)`, and that is interpolated between the cells. The power p is the greatest for
//! which the intervals hold the truth nine times in ten, when the cells that are nearest to the picture stand in for it in
//! turn and are themselves left out.

use nalgebra::{DMatrix, DVector};
use rayon::prelude::*;

use crate::spec::sobol;

/// The probability of an interval.
const LEVEL: f64 = 0.9;
/// The number of points at which the distribution is evaluated, and the number of bins of a marginal one.
const NODES: u32 = 8192;
const BINS: usize = 100;
/// The likelihood at a point is a mean over this many of the nearest cells.
const NEIGHBOURS: usize = 3;
/// The number of cells, nearest to the picture, whose views give the covariance and stand in for the picture.
const PEERS: usize = 20;
/// The values of p that are tried.
const POWERS: [f64; 9] = [20.0, 14.0, 10.0, 7.0, 5.0, 3.5, 2.5, 1.5, 1.0];
/// Each variance is raised by these shares of itself and of the variance among all cells, and then by the last number. Views of one
/// field do not show all that another seed or a real camera would change.
const SHRINKAGE: [f64; 3] = [0.15, 0.005, 1e-4];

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

/// A point of the unit cube, with the nearest cells and their inverse squared distances.
struct Node {
    place: Vec<f64>,
    nearest: Vec<(usize, f64)>,
}

pub(super) struct Posterior {
    nodes: Vec<Node>,
    /// The squared distance of each cell from the picture, which is infinite without a pattern.
    pub distances: Vec<f64>,
    power: f64,
}

fn mean_of(views: &[Vec<f64>]) -> Option<DVector<f64>> {
    let sum = views.iter().map(|it| DVector::from_column_slice(it)).reduce(|a, b| a + b)?;
    Some(sum / views.len() as f64)
}

fn rising(distances: &[f64]) -> Vec<usize> {
    let mut order = Vec::from_iter((0..distances.len()).filter(|&it| distances[it].is_finite()));
    order.sort_by(|&a, &b| distances[a].total_cmp(&distances[b]));
    order
}

/// The matrix that makes the chance variations of the features of the `peers` independent, and of variance 1.
fn whitening(
    trials: &[Trial],
    means: &[Option<DVector<f64>>],
    peers: &[usize],
) -> Option<DMatrix<f64>> {
    let all = Vec::from_iter(means.iter().flatten());
    let (len, centre) =
        (all.first()?.len(), all.iter().copied().sum::<DVector<f64>>() / all.len() as f64);
    let (mut covariance, mut freedom) = (DMatrix::zeros(len, len), 0);
    for &peer in peers {
        for view in trials[peer].views {
            let deviation = DVector::from_column_slice(view) - means[peer].as_ref()?;
            covariance += &deviation * deviation.transpose();
        }
        freedom += trials[peer].views.len() - 1;
    }
    covariance /= freedom as f64;
    for it in 0..len {
        let among =
            all.iter().map(|mean| (mean[it] - centre[it]).powi(2)).sum::<f64>() / all.len() as f64;
        covariance[(it, it)] +=
            SHRINKAGE[0] * covariance[(it, it)] + SHRINKAGE[1] * among + SHRINKAGE[2];
    }
    covariance.cholesky()?.l().try_inverse()
}

impl Posterior {
    /// Returns `None` if no cell has a pattern.
    pub fn new(trials: &[Trial], picture: &[f64]) -> Option<Self> {
        let means = Vec::from_iter(trials.iter().map(|it| mean_of(it.views)));
        let distances = |whitening: &DMatrix<f64>, features: &[f64]| {
            let features = DVector::from_column_slice(features);
            let square = |mean: &DVector<f64>| (whitening * (mean - &features)).norm_squared();
            Vec::from_iter(means.iter().map(|it| it.as_ref().map_or(f64::INFINITY, square)))
        };
        // The peers depend on the metric, and it on them, so it begins as that of all cells.
        let mut peers = Vec::from_iter((0..trials.len()).filter(|&it| means[it].is_some()));
        let mut metric = DMatrix::zeros(0, 0);
        for _ in 0..2 {
            metric = whitening(trials, &means, &peers)?;
            peers = rising(&distances(&metric, picture));
            peers.truncate(PEERS);
        }
        let node = |index: u32| {
            let place = Vec::from_iter(
                (0..trials[0].place.len() as u32).map(|it| sobol(index + NODES, it)),
            );
            let gap = |trial: &Trial| {
                trial.place.iter().zip(&place).map(|(a, b)| (a - b).powi(2)).sum::<f64>()
            };
            let gaps = Vec::from_iter(trials.iter().map(gap));
            let nearest = rising(&gaps)
                .into_iter()
                .take(NEIGHBOURS + 1)
                .map(|it| (it, (gaps[it] + 1e-8).recip()));
            Node { nearest: nearest.collect(), place }
        };
        let nodes = (0..NODES).into_par_iter().map(node).collect();
        let mut posterior = Self { nodes, distances: distances(&metric, picture), power: 0.0 };

        let stand_ins = peers.iter().flat_map(|&peer| {
            trials[peer].views.iter().skip(1).step_by(3).map(move |view| (peer, view))
        });
        let stand_ins =
            Vec::from_iter(stand_ins.map(|(peer, view)| (peer, distances(&metric, view))));
        let is_calibrated = |&power: &f64| {
            let held = stand_ins.par_iter().map(|(peer, distances)| {
                let marginals =
                    posterior.marginals_of(&posterior.weights(distances, power, Some(*peer)));
                let holds = |(it, share): &(&Marginal, &f64)| {
                    it.interval()[0] <= **share && **share <= it.interval()[1]
                };
                marginals.iter().zip(trials[*peer].place).filter(holds).count()
            });
            held.sum::<usize>() as f64 >= LEVEL * (stand_ins.len() * trials[0].place.len()) as f64
        };
        posterior.power =
            POWERS.into_iter().find(is_calibrated).unwrap_or(POWERS[POWERS.len() - 1]);
        Some(posterior)
    }

    /// The likelihood at each node, if one cell may be `left_out`.
    fn weights(&self, distances: &[f64], power: f64, left_out: Option<usize>) -> Vec<f64> {
        let likelihoods = Vec::from_iter(distances.iter().map(|it| (it + 1.0).powf(-power)));
        let weight = |node: &Node| {
            let nearest = node.nearest.iter().filter(|it| Some(it.0) != left_out).take(NEIGHBOURS);
            nearest.clone().map(|it| it.1 * likelihoods[it.0]).sum::<f64>()
                / nearest.map(|it| it.1).sum::<f64>()
        };
        self.nodes.iter().map(weight).collect()
    }

    fn marginals_of(&self, weights: &[f64]) -> Vec<Marginal> {
        let total = weights.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        let marginal = |axis: usize| {
            let mut bins = vec![0.0; BINS];
            for (node, weight) in self.nodes.iter().zip(weights) {
                bins[((node.place[axis] * BINS as f64) as usize).min(BINS - 1)] += weight / total;
            }
            Marginal { bins }
        };
        (0..self.nodes[0].place.len()).map(marginal).collect()
    }

    pub fn marginals(&self) -> Vec<Marginal> {
        self.marginals_of(&self.weights(&self.distances, self.power, None))
    }

    /// The cells that have a pattern, with the nearest to the picture first.
    pub fn ranking(&self) -> Vec<usize> {
        rising(&self.distances)
    }

    /// `count` new places, drawn by systematic resampling from the root of the distribution, which is broader.
    pub fn proposals(&self, count: usize, is_taken: impl Fn(&[f64]) -> bool) -> Vec<Vec<f64>> {
        let weights = self.weights(&self.distances, self.power, None);
        let open = self.nodes.iter().zip(weights).filter(|it| !is_taken(&it.0.place));
        let mut open = Vec::from_iter(open.map(|(node, weight)| (&node.place, weight.sqrt())));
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
