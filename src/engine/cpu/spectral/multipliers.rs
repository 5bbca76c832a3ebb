//! Applies operators with constant coefficients to modes.

use std::collections::BTreeMap;

use pulp::Simd;

use super::axes::Axes;
use super::strips::Strips;
use crate::domain::once;
use crate::engine::cpu::vector::Real;
use crate::expression::Powers;
use crate::model::ModeSymbols;

/// The term `coefficient * operators(channel)` of some row.
pub(super) struct OperatorTerm {
    pub row: usize,
    pub coefficient: f64,
    pub powers: Powers,
    pub channel: usize,
}

/// A linear map from the channels of some modes to the rows of others.
pub(super) struct Multipliers<T>(Vec<Multiplier<T>>);

struct Multiplier<T> {
    row: usize,
    channel: usize,
    factors: Strips<T>,
    /// In the Hartley basis, an odd derivative maps the mode -q to the mode q. If there is one, this
    /// has the index from which each entry of `factors` takes its value.
    sources: Option<Vec<u32>>,
}

impl<T: Real> Multipliers<T> {
    /// `modes` has the layout of the input.
    pub fn new<S>(terms: &[OperatorTerm], axes: &Axes<S, T>, dx: f64, modes: &Strips<T>) -> Self {
        let (mesh, mut groups) = (axes.mesh, BTreeMap::<_, Vec<_>>::new());
        for term in terms {
            groups
                .entry((term.row, term.channel, term.powers.along.map(|it| it % 2 == 1)))
                .or_default()
                .push(term);
        }
        let multiplier =
            |((row, channel, is_odd), terms): ((usize, usize, [bool; 3]), Vec<&OperatorTerm>)| {
                let mut factors = Strips::new(mesh.nx, mesh.ny * mesh.nz, 1);
                let mut sources = is_odd.contains(&true).then(|| vec![0; factors.all().len()]);
                for mode @ [x, y, z] in mesh.places() {
                    let opposite = [0, 1, 2].map(|it| {
                        if is_odd[it] { axes.along[it].opposites[mode[it]] } else { mode[it] }
                    });
                    if (0..3).any(|axis| is_odd[axis] && opposite[axis] == mode[axis]) {
                        continue;
                    }
                    let symbols = ModeSymbols::exact(
                        [0, 1, 2].map(|axis| axes.along[axis].angles[mode[axis]] / dx),
                    );
                    let of_slopes: f64 = (0..3)
                        .filter(|&axis| is_odd[axis])
                        .map(|axis| -symbols.first[axis])
                        .product();
                    let even = |it: &&OperatorTerm| {
                        it.coefficient
                            * symbols.of(Powers {
                                along: it.powers.along.map(|power| power & !1),
                                ..it.powers
                            })
                    };
                    factors.set(
                        0,
                        x,
                        z * mesh.ny + y,
                        of_slopes * terms.iter().map(even).sum::<f64>(),
                    );
                    if let Some(sources) = &mut sources {
                        let [from_x, from_y, from_z] = opposite;
                        sources[factors.index(0, x, z * mesh.ny + y)] =
                            modes.index(channel, from_x, from_z * mesh.ny + from_y) as u32;
                    }
                }
                Multiplier { row, channel, factors, sources }
            };
        Self(groups.into_iter().map(multiplier).collect())
    }

    pub fn crosses_strips(&self) -> bool {
        self.0.iter().any(|it| it.sources.is_some())
    }

    /// Whether it reads any of the first `channels`.
    pub fn reads_any_of(&self, channels: usize) -> bool {
        self.0.iter().any(|it| it.channel < channels)
    }

    /// Adds the map of `modes` to the rows of one `strip`, which are in `sums`.
    pub fn add(&self, simd: impl Simd, modes: &Strips<T>, strip: usize, sums: &mut [T]) {
        let stride = modes.stride;
        simd.vectorize(once(
            #[inline(always)]
            move || {
                for Multiplier { row, channel, factors, sources } in &self.0 {
                    let places =
                        sums[row * stride..][..stride].iter_mut().zip(factors.strip(strip));
                    if let Some(sources) = sources {
                        let all = modes.all();
                        for ((sum, &factor), &source) in places.zip(&sources[strip * stride..]) {
                            *sum = *sum + factor * all[source as usize];
                        }
                    } else {
                        for ((sum, &factor), &value) in
                            places.zip(&modes.strip(strip)[channel * stride..])
                        {
                            *sum = *sum + factor * value;
                        }
                    }
                }
            },
        ));
    }
}
