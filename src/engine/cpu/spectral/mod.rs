//! ETDRK4: diffusion is followed exactly, mode by mode, and the reaction to fourth order in time.
//!
//! Each of a step's four stages makes two passes. One goes over strips of lines along x: to the
//! points, through the reaction, and back to modes. The other goes over strips of lines along y, and
//! z: to the modes, through the stage's sums, and back to points. Nothing is dealiased.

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
use super::tape::Format;
use super::vector::Real;
use crate::domain::Field;
use crate::engine::Scheme;
use crate::model::Parameters;
use axes::Axes;
use linear::{Linear, Term};
use reaction::Reaction;
use strips::Strips;
use transform::Transform;
use weights::Weight;

/// The lines in a strip. It is the same for every instruction set, and so is the rounding.
const fn width<T>() -> usize {
    128 / size_of::<T>()
}

pub(super) struct Spectral<S, T> {
    simd: S,
    scheme: Scheme,
    axes: Axes<S, T>,
    reaction: Reaction,
    /// Of the cell that was loaded last.
    linear: Option<(Parameters, Linear<T>)>,
    /// The cell between two runs of steps. Kept as points, it is to the bit what a checkpoint holds.
    field: Strips<T>,
    profiles: Strips<T>,
    /// One strip of the field, and of its reaction.
    values: Strips<T>,
    reactions: Strips<T>,
    /// What passes between the two passes: modes along x, at the points along y and z.
    crossed: Strips<T>,
    /// In modes: the field, or as much of the next one as is known.
    next: Strips<T>,
    /// What the two midpoints, and the end, start from.
    midway: Strips<T>,
    ending: Strips<T>,
    /// One strip of the first midpoint.
    spare: Strips<T>,
    /// For a cell that advects, the modes of the latest stage and their advection.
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
        let format = Format { words: S::F32_LANES, precision: T::PRECISION };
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
            crossed: along_y(),
            next: along_y(),
            midway: along_y(),
            ending: along_y(),
            spare: Strips::new(1, lines, species),
            advected: None,
        }
    }

    /// Brings one strip of `crossed` to the points, in `values`.
    fn fetch(&mut self, strip: usize) {
        let stride = self.values.stride;
        for (species, values) in self.values.all_mut().chunks_exact_mut(stride).enumerate() {
            self.crossed.gather(self.simd, species, strip, values);
            self.axes.along[0].to_points(values);
        }
    }

    /// Takes `reactions` to the modes along x, in one strip of `crossed`.
    fn deliver(&mut self, strip: usize) {
        let (mesh, width, stride) = (self.scheme.grid.mesh, width::<T>(), self.reactions.stride);
        let lines = width.min(mesh.ny * mesh.nz - strip * width);
        for (species, values) in self.reactions.all_mut().chunks_exact_mut(stride).enumerate() {
            // The padding may hold NaN, which a transform would spread.
            values[mesh.nx * width..].fill(T::of(0.0));
            if lines < width {
                values.chunks_exact_mut(width).for_each(|row| row[lines..].fill(T::of(0.0)));
            }
            self.axes.along[0].to_modes(values);
            self.crossed.scatter(self.simd, species, strip, values);
        }
    }

    fn react(&mut self) {
        for strip in 0..self.field.count {
            self.fetch(strip);
            let [values, profiles] =
                [self.values.all(), self.profiles.strip(strip)].map(bytemuck::cast_slice);
            self.reaction.run(values, profiles, bytemuck::cast_slice_mut(self.reactions.all_mut()));
            self.deliver(strip);
        }
    }

    /// Turns the reaction in `crossed` into the field at which the next stage reacts. With no
    /// `stage`, `crossed` holds the field itself.
    fn combine(&mut self, stage: Option<usize>) {
        let (simd, stride) = (self.simd, self.crossed.stride);
        let (_, linear) = self.linear.as_ref().expect("a cell is loaded before it is stepped");
        for strip in 0..self.crossed.count {
            let [work, next, midway, ending] =
                [&mut self.crossed, &mut self.next, &mut self.midway, &mut self.ending]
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
                    set(midway, Weight::HalfDecay, next);
                    set(ending, Weight::Decay, next);
                    next.copy_from_slice(ending);
                    add(next, 1.0, Weight::Start, work);
                    add(ending, 1.0, Weight::Detour, work);
                    let first = self.spare.all_mut();
                    first.copy_from_slice(midway);
                    add(first, 1.0, Weight::HalfGain, work);
                    work.copy_from_slice(first);
                }
                Some(1) => {
                    add(next, 1.0, Weight::Middle, work);
                    add(midway, 1.0, Weight::HalfGain, work);
                    work.copy_from_slice(midway);
                }
                Some(2) => {
                    add(next, 1.0, Weight::Middle, work);
                    add(ending, 2.0, Weight::HalfGain, work);
                    work.copy_from_slice(ending);
                }
                Some(_) => {
                    add(next, 1.0, Weight::End, work);
                    work.copy_from_slice(next);
                }
            }
            if let Some([modes, _]) = &mut self.advected {
                modes.strip_mut(strip).copy_from_slice(work);
            }
            work.chunks_exact_mut(stride)
                .for_each(|values| self.axes.across(values, Transform::to_points));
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
        if steps == 0 {
            return;
        }
        self.reaction.table.format.running(|| {
            for strip in 0..self.field.count {
                self.reactions.all_mut().copy_from_slice(self.field.strip(strip));
                self.deliver(strip);
            }
            self.combine(None);
            for stage in 0..4 * steps {
                self.react();
                self.combine(Some(stage % 4));
            }
            for strip in 0..self.field.count {
                self.fetch(strip);
                self.field.strip_mut(strip).copy_from_slice(self.values.all());
            }
        });
    }
}
