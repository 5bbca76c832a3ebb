//! How fast, how widely and how regularly a field changes.

use super::features::finite;
use super::space::squared;
use super::{FLAT_RANGE, History, Motion, Space, mean_and_std};
use crate::domain::{Plane, Region, Tally, vectorised};

/// A point is active if its root-mean-square deviation from its own linear trend exceeds this
/// fraction of the contrast, which is the standard deviation of u over space and time.
const ACTIVE_DEVIATION: f64 = 0.1;
/// A point is bare, meaning that no pattern has come near it, if its time mean of u is above this.
const BARE_U: f64 = 0.99;
/// An oscillation smaller than this, relative to the species' unit, is rounding error and has no
/// period.
const MIN_AMPLITUDE: f64 = 1e-5;
/// An autocorrelation peak below this is not significant.
const MIN_PERIODICITY: f64 = 0.1;

/// In a shape, `sites` tells which of the tally's sites are inside.
pub(super) fn measure(
    space: &Space,
    sites: Option<&Region>,
    unit: f64,
    u: &[f32],
    history: &History,
) -> Motion {
    match *history {
        History::None => Motion::default(),
        History::Checked { activity, span } => {
            Motion { observed_time: Some(span), activity: Some(activity), ..Motion::default() }
        }
        History::Sampled { ref tally, samples, interval } => {
            sampled(space, sites, unit, u, tally, samples, interval)
        }
    }
}

fn sampled(
    space: &Space,
    sites: Option<&Region>,
    unit: f64,
    u: &[f32],
    tally: &Tally,
    samples: usize,
    interval: f64,
) -> Motion {
    let (last, span) = (samples as f64, samples as f64 * interval);
    let planes =
        [Plane::First, Plane::Latest, Plane::Path, Plane::Sum, Plane::SumSquares, Plane::SumTimed];
    let planes = planes.map(|plane| tally.plane(plane));
    let (mut path, mut net, mut change, mut variance) = (0.0, 0.0, 0.0, 0.0);
    // These are each point's time mean, and its variance about its least-squares line in time.
    let (mut means, mut residuals) = (Vec::with_capacity(u.len()), Vec::with_capacity(u.len()));
    let (per_sample, per_time_variance) = ((last + 1.0).recip(), 12.0 / (last * (last + 2.0)));
    for (point, &now) in u.iter().enumerate().filter(|it| space.is_inside(it.0)) {
        let at = |plane: usize| f64::from(planes[plane][point]);
        let (first, latest, travelled, sum, squares, timed) =
            (at(0), at(1), at(2), at(3), at(4), at(5));
        let offset = f64::from(now) - first;
        let [mean, square, timed] =
            [sum + offset, squares + offset * offset, timed + last * offset]
                .map(|sum| sum * per_sample);
        let trend = (timed - mean * last / 2.0).powi(2) * per_time_variance;
        path += travelled + (f64::from(now) - latest).abs();
        net += offset.abs();
        change += offset * offset;
        variance += square - mean * mean;
        means.push(first + mean);
        residuals.push((square - mean * mean - trend).max(0.0));
    }
    let points = means.len() as f64;
    let (time_mean, std_of_means) = mean_and_std(means.iter().copied());
    let contrast = (std_of_means.powi(2) + variance / points).max(0.0).sqrt();
    let relative =
        |value: f64| finite(value / contrast).filter(|_| contrast > FLAT_RANGE * unit / 100.0);
    let active = residuals
        .iter()
        .filter(|&&residual| residual > (ACTIVE_DEVIATION * contrast).powi(2))
        .count();
    let bare = means.iter().filter(|&&mean| mean > BARE_U).count();
    let gradient_energy = |u: &[f32]| space.gradient(u).iter().map(squared).sum::<f64>();
    let is_inside = |site: usize| sites.is_none_or(|it| it.inside[site] || it.count == 0);
    let histories = tally.histories(samples).enumerate().filter(|it| is_inside(it.0));
    let histories: Vec<_> = histories.map(|(_, history)| detrended(&history, unit)).collect();
    let lagged = LaggedProducts::new(&histories, samples);
    let peak = autocorrelation_peak(&lagged);
    Motion {
        observed_time: Some(span),
        activity: Some(path / points / span),
        retracing: finite(path / net),
        u_time_mean: Some(time_mean),
        fluctuation: relative((residuals.iter().sum::<f64>() / points).sqrt()),
        active_share: relative(1.0).map(|_| active as f64 / points),
        bare_share: Some(bare as f64 / points),
        persistence: relative(std_of_means).map(|ratio| ratio * ratio),
        turnover: relative((change / points).sqrt()),
        spread_rate: relative(1.0)
            .and(finite((gradient_energy(u) / gradient_energy(planes[0])).ln() / span)),
        period: peak
            .filter(|&(_, height)| height >= MIN_PERIODICITY)
            .map(|(lag, _)| lag * interval),
        periodicity: peak.map(|(_, height)| height),
        recurrence: recurrence(&lagged),
        samples: Some(last),
        synchrony: synchrony(&histories, samples),
        swing_growth: swing_growth(&histories, samples),
        ..Motion::default()
    }
}

/// Sums over the sites of the products of each history with itself.
struct LaggedProducts {
    /// For each lag up to three quarters of the samples, the sum over time of `u(t) u(t + lag)`.
    products: Vec<f64>,
    /// For each sample, `u(t)^2`.
    squares: Vec<f64>,
    sites: usize,
}

impl LaggedProducts {
    fn new(histories: &[Vec<f64>], samples: usize) -> Self {
        let (sites, mut by_time) = (histories.len(), Vec::new());
        (0..samples)
            .for_each(|sample| by_time.extend(histories.iter().map(|history| history[sample])));
        Self {
            products: (0..3 * samples / 4)
                .map(|lag| dot(&by_time, &by_time[lag * sites..]))
                .collect(),
            squares: by_time.chunks(sites).map(|values| dot(values, values)).collect(),
            sites,
        }
    }
}

/// The sum of the products over the length of `b`. It is accumulated in separate lanes so that the
/// loop vectorises, and has the same bits with vectors of any width.
fn dot(a: &[f64], b: &[f64]) -> f64 {
    const LANES: usize = 32;
    let ((a, a_rest), (b, b_rest)) = (a[..b.len()].as_chunks::<LANES>(), b.as_chunks::<LANES>());
    let sums = vectorised(
        #[inline(always)]
        || {
            let mut sums = [0.0; LANES];
            for (a, b) in a.iter().zip(b) {
                for (sum, (a, b)) in sums.iter_mut().zip(a.iter().zip(b)) {
                    *sum += a * b;
                }
            }
            sums
        },
    );
    sums.into_iter().chain(a_rest.iter().zip(b_rest).map(|(a, b)| a * b)).sum()
}

/// The period in samples, from the autocorrelation summed over all sites, and the normalised
/// autocorrelation at that lag.
fn autocorrelation_peak(lagged: &LaggedProducts) -> Option<(f64, f64)> {
    let (samples, sites) = (lagged.squares.len(), lagged.sites as f64);
    let correlation: Vec<_> =
        (0..samples / 2).map(|lag| lagged.products[lag] / (samples - lag) as f64).collect();
    let variance =
        *correlation.first().filter(|&&variance| variance / sites > MIN_AMPLITUDE.powi(2))?;
    let trough = correlation.iter().position(|&value| value < 0.0)?;
    // Each local maximum is refined by parabolic interpolation.
    let peaks = correlation.array_windows().zip(1..).skip(trough).filter_map(
        |(&[before, top, after], lag)| {
            let shift = (after - before) / (2.0 * (2.0 * top - before - after));
            let peak = (f64::from(lag) + shift, (top + (after - before) * shift / 4.0) / variance);
            (top > before && top >= after).then_some(peak)
        },
    );
    let highest = peaks.clone().map(|peak| peak.1).reduce(f64::max)?;
    // Multiples of the period have peaks of about the same height, so take the first high peak.
    peaks
        .into_iter()
        .find(|peak| peak.1 >= 0.8 * highest)
        .map(|(lag, height)| (lag, height.min(1.0)))
}

/// The highest correlation of all the sites' histories with themselves, over lags from a quarter to
/// three quarters of the samples. At such long lags a chaotic signal has decorrelated.
fn recurrence(LaggedProducts { products, squares, sites }: &LaggedProducts) -> Option<f64> {
    let samples = squares.len();
    let correlation = |lag: usize| {
        let [early, late]: [f64; 2] =
            [&squares[..samples - lag], &squares[lag..]].map(|it| it.iter().sum());
        let least = MIN_AMPLITUDE.powi(2) * (sites * (samples - lag)) as f64;
        (early.min(late) > least).then(|| products[lag] / (early * late).sqrt())
    };
    (samples.div_ceil(4)..3 * samples / 4).filter_map(correlation).reduce(f64::max)
}

/// The variance in time of the mean over the sites, divided by the mean of the sites' variances. It
/// is 1 for a spatially uniform oscillation.
fn synchrony(histories: &[Vec<f64>], samples: usize) -> Option<f64> {
    let total = |sample: usize| histories.iter().map(|history| history[sample]).sum::<f64>();
    let together: f64 = (0..samples).map(|sample| total(sample).powi(2)).sum();
    let apart: f64 = histories.iter().flatten().map(|value| value * value).sum();
    finite(together / apart / histories.len() as f64)
}

/// Returns `ln(P2 / P1)`, where P1 and P2 are the sums of squares of the histories over the first
/// and the second half of the samples.
fn swing_growth(histories: &[Vec<f64>], samples: usize) -> Option<f64> {
    let half = samples / 2;
    let power = |first: usize| {
        histories
            .iter()
            .flat_map(|history| &history[first..][..half])
            .map(|it| it * it)
            .sum::<f64>()
    };
    finite((power(samples - half) / power(0)).ln())
}

/// Subtracts the least-squares line from a history, and divides it by `unit`.
fn detrended(history: &[f32], unit: f64) -> Vec<f64> {
    let middle = (history.len() as f64 - 1.0) / 2.0;
    let times = Vec::from_iter((0..history.len() as i32).map(|index| f64::from(index) - middle));
    let mut values = Vec::from_iter(history.iter().map(|&value| f64::from(value) / unit));
    let mean = values.iter().sum::<f64>() / history.len() as f64;
    values.iter_mut().for_each(|value| *value -= mean);
    let slope = dot(&times, &values) / dot(&times, &times);
    values.iter_mut().zip(times).for_each(|(value, time)| *value -= slope * time);
    values
}
