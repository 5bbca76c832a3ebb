//! Runge-Kutta steps on the CPU. The compiled stages work on the registers K and V, which lie side by
//! side in the lines of the bands. What comes before and after them is done here, point by point.
//! `discretise/methods.rs` defines the symbols.

use std::ops::Range;

use bytemuck::Zeroable;
use pulp::Simd;
use rayon::prelude::*;

use super::bands::{Bands, GROUP_LINES, Line, RowKernel};
use super::equations::{CompiledEquations, Layout};
use super::stepper::Stepper;
use super::vector::{Block, Real, Vector, blocks};
use crate::discretise::Step;
use crate::domain::{Field, Mesh, once};
use crate::engine::{Scheme, StepNorms};
use crate::model::{MAX_SPECIES, Parameters};

/// For each species, the four sums of [`StepNorms::new`].
type Sums = [[f64; 4]; MAX_SPECIES];

type Ends = [Line<Block>; 2];

pub(super) struct Staged<S, T> {
    simd: S,
    mesh: Mesh,
    bands: Bands<CompiledEquations>,
    layout: Layout,
    /// The fields y0 and y1 of each line. Between steps, K holds y1 too, and V holds Q.
    ends: Vec<Ends>,
    /// The fraction of the last step at which the field is read. It is `None` before any step.
    shown: Option<f64>,
    /// How many numbers of a species lie outside the cell's shape.
    outside: usize,
    precision: std::marker::PhantomData<T>,
}

impl<S: Simd, T: Real> Staged<S, T> {
    pub fn new(simd: S, scheme: &Scheme, threads: usize) -> Self {
        let (kernel, mesh) = (CompiledEquations::new(scheme, S::F32_LANES), scheme.grid.mesh);
        let layout = kernel.layout();
        let words = layout.places * layout.species * layout.lanes * T::PRECISION.words();
        Self {
            simd,
            mesh,
            bands: Bands::new(kernel, &scheme.grid, threads),
            layout,
            ends: (0..mesh.outer_len()).map(|_| [(); 2].map(|_| blocks(words).into())).collect(),
            shown: None,
            outside: 0,
            precision: std::marker::PhantomData,
        }
    }

    /// Calls `work` with the index of each group of lines, the lines and their ends, and returns its results in the order of
    /// the groups. The groups are the same for any number of threads.
    fn each_group<R: Send>(
        &mut self,
        work: impl Fn(&CompiledEquations, usize, &mut [Line<Block>], &mut [Ends]) -> R + Sync,
    ) -> Vec<R> {
        let len = if self.mesh.is_solid() { 1 } else { GROUP_LINES };
        let (kernel, height, bands) = self.bands.interiors();
        let of_band = |(band, (lines, ends)): (usize, (&mut [Line<Block>], &mut [Ends]))| {
            let groups =
                (band * height..).step_by(len).zip(lines.chunks_mut(len).zip(ends.chunks_mut(len)));
            let mut results = Vec::new();
            kernel.running(|| {
                results
                    .extend(groups.map(|(first, (lines, ends))| work(kernel, first, lines, ends)))
            });
            results
        };
        let mut parts: Vec<_> =
            bands.into_iter().zip(self.ends.chunks_mut(height)).enumerate().collect();
        match parts.len() {
            1 => of_band(parts.remove(0)),
            _ => parts.into_par_iter().flat_map_iter(of_band).collect(),
        }
    }

    /// Makes K and y0 equal, and V finite. Unless this `is_retry`, y0 takes the value of K.
    fn begin(&mut self, is_retry: bool) {
        if !is_retry && self.shown.is_some() {
            return self.ends.iter_mut().for_each(|ends| ends.reverse());
        }
        let layout = self.layout;
        self.each_group(|kernel, _, lines, ends| {
            for (line, [start, _]) in lines.iter_mut().zip(ends) {
                let values = vectors_mut::<S, T>(line);
                let starts = vectors_mut::<S, T>(start).chunks_mut(species_len::<S, T>(layout));
                for (species, start) in starts.take(layout.species).enumerate() {
                    layout.each_vector(species, Vector::<S, T>::LANES, |[k, v, y0]| {
                        match is_retry {
                            true => values[k] = start[y0],
                            false => start[y0] = values[k],
                        }
                        values[v] = Zeroable::zeroed();
                    });
                }
                kernel.complete(line);
            }
        });
    }

    /// Replaces K by y1 and V by Q, and measures the step.
    fn finish(&mut self, step: &Step) -> Vec<StepNorms> {
        let (simd, layout) = (self.simd, self.layout);
        // Sums about a value of the field itself lose no digits to the field's mean.
        let first: &[T] = bytemuck::cast_slice(&self.ends[0][0]);
        let shifts: Vec<T> =
            (0..layout.species).map(|it| first[it * layout.places * layout.lanes]).collect();
        let groups = self.each_group(|kernel, first, lines, ends| {
            let mut sums = Sums::default();
            for (species, sums) in sums.iter_mut().enumerate().take(layout.species) {
                simd.vectorize(once(
                    #[inline(always)]
                    || {
                        *sums = finish_lines(
                            simd,
                            layout,
                            step,
                            (species, shifts[species]),
                            lines,
                            ends,
                        )
                    },
                ));
            }
            lines.iter_mut().for_each(|line| kernel.complete(line));
            (sums, kernel.fastest_rates::<T>(lines, first, step.end_time))
        });
        let points = self.mesh.outer_len() * layout.places * layout.lanes;
        let norms = |species: usize| {
            let sum = |index: usize| groups.iter().map(|(sums, _)| sums[species][index]).sum();
            let rate = groups.iter().map(|(_, rates)| rates[species]).fold(0.0, f64::max);
            StepNorms::new(
                std::array::from_fn(sum),
                [points, self.outside],
                shifts[species].into(),
                rate,
            )
        };
        (0..layout.species).map(norms).collect()
    }

    /// Calls `visit` with each vector of one species in some `lines`, as it is shown. It also gets the
    /// number of the line among those, and the indices of [`Layout::each_vector`].
    #[inline(always)]
    fn each_shown(
        &self,
        species: usize,
        lines: Range<usize>,
        mut visit: impl FnMut(usize, [usize; 3], Vector<S, T>),
    ) {
        let (simd, layout, x) = (self.simd, self.layout, self.shown.unwrap_or(1.0));
        simd.vectorize(once(
            #[inline(always)]
            || {
                let (along, bow) = (T::of(x), T::of(-x * (1.0 - x)));
                let (along, bow) = (Vector::splat(simd, along), Vector::splat(simd, bow));
                for (number, index) in lines.enumerate() {
                    let line = vectors::<S, T>(self.bands.line(index));
                    let start = &vectors::<S, T>(&self.ends[index][0])
                        [species * species_len::<S, T>(layout)..];
                    layout.each_vector(
                        species,
                        Vector::<S, T>::LANES,
                        #[inline(always)]
                        |indices @ [k, v, y0]| {
                            let mut value = Vector::new(simd, line[k]);
                            if x < 1.0 {
                                let (old, curvature) =
                                    (Vector::new(simd, start[y0]), Vector::new(simd, line[v]));
                                value = old + bow.mul_add(curvature, along * (value - old));
                            }
                            visit(number, indices, value);
                        },
                    );
                }
            },
        ));
    }
}

#[inline(always)]
fn vectors<S: Simd, T: Real>(line: &[Block]) -> &[T::Lanes<S>] {
    bytemuck::cast_slice(line)
}

#[inline(always)]
fn vectors_mut<S: Simd, T: Real>(line: &mut [Block]) -> &mut [T::Lanes<S>] {
    bytemuck::cast_slice_mut(line)
}

/// The number of vectors that one species has in a line.
#[inline(always)]
fn species_len<S: Simd, T: Real>(layout: Layout) -> usize {
    layout.places * layout.lanes / Vector::<S, T>::LANES
}

/// Ends the step of one species in some lines, and returns their sums.
#[inline(always)]
fn finish_lines<S: Simd, T: Real>(
    simd: S,
    layout: Layout,
    step: &Step,
    (species, shift): (usize, T),
    lines: &mut [Line<Block>],
    ends: &mut [Ends],
) -> [f64; 4] {
    let weight = Vector::splat(simd, T::of(step.weight));
    let of_velocity = Vector::splat(simd, T::of(step.curvature[0]));
    let of_distance = Vector::splat(simd, T::of(step.curvature[1]));
    let (shift, mut sums) = (Vector::splat(simd, shift), [Vector::splat(simd, T::of(0.0)); 4]);
    let (len, is_euler) = (species_len::<S, T>(layout), step.weight == 1.0);
    for (line, [start, end]) in lines.iter_mut().zip(ends) {
        let values = vectors_mut::<S, T>(line);
        let start = &vectors::<S, T>(start)[species * len..][..len];
        let end = &mut vectors_mut::<S, T>(end)[species * len..][..len];
        layout.each_vector(
            species,
            Vector::<S, T>::LANES,
            #[inline(always)]
            |[k, v, y0]| {
                let (old, last) = (Vector::new(simd, start[y0]), Vector::new(simd, values[k]));
                let distance = last - old;
                let (change, velocity) = (weight * distance, Vector::new(simd, values[v]));
                let curvature = of_velocity.mul_add(velocity, of_distance * distance);
                // Steps of forward Euler must not be rounded by where an order happens to end.
                let new = if is_euler { last } else { old + change };
                (values[k], end[y0], values[v]) = (new.values, new.values, curvature.values);
                let offset = new - shift;
                sums = [
                    curvature.mul_add(curvature, sums[0]),
                    change.mul_add(change, sums[1]),
                    offset + sums[2],
                    offset.mul_add(offset, sums[3]),
                ];
            },
        );
    }
    // The four totals advance side by side, since each addition must wait for the one before.
    let mut totals = [0.0; 4];
    for lane in 0..Vector::<S, T>::LANES {
        for index in 0..4 {
            totals[index] += sums[index].lanes()[lane].into();
        }
    }
    totals
}

impl<S: Simd, T: Real> Stepper for Staged<S, T> {
    fn write(&mut self, parameters: &Parameters, field: &Field) {
        self.bands.write(parameters, field);
        self.outside = self.bands.kernel().numbers_outside();
        self.shown = None;
    }

    fn read(&self, species: usize, z: usize, values: &mut [f64]) {
        let kernel = self.bands.kernel();
        let indices = if self.mesh.is_solid() { z..z + 1 } else { 0..self.mesh.ny };
        let (len, mut shown) = (values.len() / indices.len(), kernel.blank());
        for (index, values) in indices.zip(values.chunks_mut(len)) {
            let line = vectors_mut::<S, T>(&mut shown);
            self.each_shown(
                species,
                index..index + 1,
                #[inline(always)]
                |_, [k, ..], vector| line[k] = vector.values,
            );
            kernel.unpack(&shown, species, values);
        }
    }

    fn whole_stretches(&self) -> Option<usize> {
        Some(self.layout.lanes).filter(|&lanes| self.mesh.nx.is_multiple_of(lanes))
    }

    fn read_as_stored(&self, species: usize, lines: Range<usize>, values: &mut [f32]) {
        let len = species_len::<S, T>(self.layout);
        self.each_shown(
            species,
            lines,
            #[inline(always)]
            |line, [.., own], vector| {
                let width = Vector::<S, T>::LANES;
                let narrow = &mut values[(line * len + own) * width..][..width];
                narrow.iter_mut().zip(vector.lanes()).for_each(|(to, from)| *to = from.narrowed());
            },
        );
    }

    fn advance(&mut self, steps: usize) {
        if steps > 0 {
            let step = self.bands.next_euler_steps(steps);
            self.attempt(&step, false);
        }
    }

    fn attempt(&mut self, step: &Step, is_retry: bool) -> Vec<StepNorms> {
        self.begin(is_retry);
        self.bands.run_stages(&step.stages);
        self.shown = Some(1.0);
        self.finish(step)
    }

    fn show(&mut self, fraction: f64) {
        self.shown = self.shown.and(Some(fraction));
    }
}
