//! The pseudo-spectral ETDRK4 scheme for `du/dt = L u + N(u)`, where L is diffusion and N is
//! reaction and advection. It is exact for L, and of fourth order in time for N. `weights.rs` gives
//! the formulas and their source.
//!
//! Each of a step's four stages makes two passes over memory. The first works on strips of lines
//! along x: it transforms to physical space, evaluates the reaction, and transforms back. The
//! second works on strips of lines along y and z: it transforms to spectral space, forms the
//! stage's linear combinations, and transforms back. There is no dealiasing.

mod axes;
mod butterflies;
mod linear;
mod reaction;
mod strips;
#[cfg(test)]
mod tests;
mod transform;
mod weights;

use pulp::Simd;

use super::Stepper;
use super::tape::VectorFormat;
use super::vector::Real;
use crate::domain::Field;
use crate::engine::Scheme;
use crate::model::Parameters;
use axes::Axes;
use linear::{Linear, Term};
use reaction::Reaction;
use strips::{Strips, width};
use transform::Transform;
use weights::Weight;

pub(super) struct Spectral<S, T> {
    simd: S,
    scheme: Scheme,
    axes: Axes<S, T>,
    reaction: Reaction,
    /// The parameters and the linear terms of the cell that was loaded last.
    linear: Option<(Parameters, Linear<T>)>,
    /// The field between steps. It is kept in physical space, so that neither reading it nor
    /// resuming from it changes any later bit.
    field: Strips<T>,
    profiles: Strips<T>,
    /// One strip of the field, and of its reaction.
    values: Strips<T>,
    reactions: Strips<T>,
    /// The data passed between the two passes, which is spectral along x and physical along y and
    /// z.
    mixed: Strips<T>,
    /// The field u in spectral space. During a step, the next u is accumulated here.
    next: Strips<T>,
    /// The partial sums for the stages b and c, in spectral space.
    midpoint: Strips<T>,
    endpoint: Strips<T>,
    /// One strip of the stage a.
    spare: Strips<T>,
    /// If the cell has advection, the latest stage in spectral space and its advection terms.
    advected: Option<[Strips<T>; 2]>,
}

impl<S: Simd, T: Real> Spectral<S, T> {
    pub fn new(simd: S, scheme: &Scheme) -> Self {
        let (mesh, species) = (scheme.grid.mesh, scheme.species());
        let along_x = |lines, channels| Strips::<T>::new(lines, mesh.nx, channels);
        let lines = mesh.ny * mesh.nz;
        let along_y = || Strips::new(mesh.nx, lines, species);
        let values = along_x(1, species);
        let stride = values.stride * T::PRECISION.words();
        let format = VectorFormat { words: S::F32_LANES, precision: T::PRECISION };
        let reaction = format.or_interpreted(|format| Reaction::new(scheme, format, stride));
        Self {
            simd,
            scheme: scheme.clone(),
            axes: Axes::new(simd, &scheme.grid),
            linear: None,
            field: along_x(lines, species),
            profiles: along_x(lines, reaction.rates.profiles.len()),
            reaction,
            values,
            reactions: along_x(1, species),
            mixed: along_y(),
            next: along_y(),
            midpoint: along_y(),
            endpoint: along_y(),
            spare: Strips::new(1, lines, species),
            advected: None,
        }
    }

    /// Transforms one strip of `mixed` to physical space along x, and puts it in `values`.
    fn load_points(&mut self, strip: usize) {
        let stride = self.values.stride;
        for (species, values) in self.values.all_mut().chunks_exact_mut(stride).enumerate() {
            self.mixed.gather(self.simd, species, strip, values);
            self.axes.along[0].to_points(values);
        }
    }

    /// Transforms `reactions` to spectral space along x, and puts it in one strip of `mixed`.
    fn store_modes(&mut self, strip: usize) {
        let (mesh, width, stride) = (self.scheme.grid.mesh, width::<T>(), self.reactions.stride);
        let lines = width.min(mesh.ny * mesh.nz - strip * width);
        for (species, values) in self.reactions.all_mut().chunks_exact_mut(stride).enumerate() {
            // The padding may hold NaN, which a transform would spread.
            values[mesh.nx * width..].fill(T::of(0.0));
            if lines < width {
                values.chunks_exact_mut(width).for_each(|row| row[lines..].fill(T::of(0.0)));
            }
            self.axes.along[0].to_modes(values);
            self.mixed.scatter(self.simd, species, strip, values);
        }
    }

    fn step(&mut self) {
        for strip in 0..self.field.count {
            self.reactions.all_mut().copy_from_slice(self.field.strip(strip));
            self.store_modes(strip);
        }
        self.combine(None);
        for stage in 0..4 {
            self.react(stage);
            self.combine(Some(stage));
        }
        for strip in 0..self.field.count {
            self.load_points(strip);
            self.field.strip_mut(strip).copy_from_slice(self.values.all());
        }
    }

    fn react(&mut self, stage: usize) {
        for strip in 0..self.field.count {
            match stage {
                0 => self.values.all_mut().copy_from_slice(self.field.strip(strip)),
                _ => self.load_points(strip),
            }
            let [values, profiles] =
                [self.values.all(), self.profiles.strip(strip)].map(bytemuck::cast_slice);
            self.reaction.run(values, profiles, bytemuck::cast_slice_mut(self.reactions.all_mut()));
            self.store_modes(strip);
        }
    }

    /// Replaces the reaction in `mixed` with the field at which the next stage evaluates it: a, b,
    /// c or the next u, for `stage` 0 to 3. If `stage` is `None`, `mixed` holds u itself, and
    /// `next` is initialised from it.
    fn combine(&mut self, stage: Option<usize>) {
        let (simd, stride) = (self.simd, self.mixed.stride);
        let (_, linear) = self.linear.as_ref().expect("a cell is loaded before it is stepped");
        for strip in 0..self.mixed.count {
            let [work, next, midpoint, endpoint] =
                [&mut self.mixed, &mut self.next, &mut self.midpoint, &mut self.endpoint]
                    .map(|all| all.strip_mut(strip));
            work.chunks_exact_mut(stride)
                .for_each(|values| self.axes.across(values, Transform::to_modes));
            if let Some([_, advection]) = self.advected.as_ref().filter(|_| stage.is_some()) {
                work.iter_mut()
                    .zip(advection.strip(strip))
                    .for_each(|(sum, &rate)| *sum = *sum + rate);
            }
            let set = |sum: &mut [T], weight, input: &[T]| {
                linear.apply(simd, strip, Term { factor: 1.0, weight, input }, sum, true);
            };
            let add = |sum: &mut [T], factor, weight, input: &[T]| {
                linear.apply(simd, strip, Term { factor, weight, input }, sum, false);
            };
            match stage {
                None => next.copy_from_slice(work),
                Some(0) => {
                    set(midpoint, Weight::E2, next);
                    set(endpoint, Weight::E, next);
                    next.copy_from_slice(endpoint);
                    add(next, 1.0, Weight::F1, work);
                    add(endpoint, 1.0, Weight::E2QMinusQ, work);
                    let first = self.spare.all_mut();
                    first.copy_from_slice(midpoint);
                    add(first, 1.0, Weight::Q, work);
                    work.copy_from_slice(first);
                }
                Some(1) => {
                    add(next, 1.0, Weight::TwoF2, work);
                    add(midpoint, 1.0, Weight::Q, work);
                    work.copy_from_slice(midpoint);
                }
                Some(2) => {
                    add(next, 1.0, Weight::TwoF2, work);
                    add(endpoint, 2.0, Weight::Q, work);
                    work.copy_from_slice(endpoint);
                }
                Some(_) => {
                    add(next, 1.0, Weight::F3, work);
                    work.copy_from_slice(next);
                }
            }
            if let Some([modes, _]) = &mut self.advected {
                modes.strip_mut(strip).copy_from_slice(work);
            }
            for values in work.chunks_exact_mut(stride).filter(|_| stage.is_some()) {
                self.axes.across(values, Transform::to_points);
            }
        }
        if let Some([modes, advection]) = &mut self.advected {
            linear.advect(&self.axes, modes, advection);
        }
    }
}

impl<S: Simd, T: Real> Stepper for Spectral<S, T> {
    fn write(&mut self, parameters: &Parameters, field: &Field) {
        let (scheme, mesh, axes) = (&self.scheme, field.mesh, &self.axes);
        let in_slice = |z| {
            axes.places(z).map(move |(line, row, point)| (line, row, z * mesh.nx * mesh.ny + point))
        };
        for (line, row, point) in (0..mesh.nz).flat_map(in_slice) {
            for (species, values) in field.each_species().enumerate() {
                self.field.set(species, line, row, values[point]);
            }
        }
        if self.linear.as_ref().is_some_and(|(loaded, _)| loaded == parameters) {
            return;
        }
        self.reaction.load(scheme, parameters);
        for (line, row, point) in (0..mesh.nz).flat_map(in_slice) {
            for (channel, value) in
                scheme.profiles(&self.reaction.rates, parameters, point).into_iter().enumerate()
            {
                self.profiles.set(channel, line, row, value);
            }
        }
        let transport = scheme.model.transport(&scheme.inputs(parameters));
        let linear = Linear::new(&transport, axes, scheme.grid_of(parameters).dx(), parameters.dt);
        self.advected = linear
            .advects()
            .then(|| [(); 2].map(|()| Strips::new(mesh.nx, mesh.ny * mesh.nz, scheme.species())));
        self.linear = Some((parameters.clone(), linear));
    }

    fn read(&self, species: usize, z: usize, values: &mut [f64]) {
        for (line, row, point) in self.axes.places(z) {
            values[point] = self.field.all()[self.field.index(species, line, row)].into();
        }
    }

    fn advance(&mut self, steps: usize) {
        self.reaction.table.format.running(|| (0..steps).for_each(|_| self.step()));
    }
}
