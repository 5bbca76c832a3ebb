//! The pseudo-spectral ETDRK4 scheme for `du/dt = L u + N(u)`, which `splitting.rs` defines. It is exact for L, and of fourth order in time for N. `weights.rs` gives
//! the formulas and their source.
//!
//! Each of a step's four stages makes two passes over memory. The first works on strips of lines
//! along x: it transforms to physical space, evaluates the reaction, and transforms back. The
//! second works on strips of lines along y and z: it transforms to spectral space, forms the
//! stage's linear combinations, and transforms back. If operators are nested in nonlinear terms, the
//! passes are repeated for each layer of `discretise/layers.rs`. There is no dealiasing.

mod axes;
mod butterflies;
mod linear;
mod multipliers;
mod noise;
mod reaction;
mod splitting;
mod strips;
#[cfg(test)]
mod tests;
mod transform;
mod transposition;
mod weights;

use std::ops::Range;

use pulp::Simd;

use super::Stepper;
use super::tape::VectorFormat;
use super::vector::Real;
use crate::discretise::Layers;
use crate::domain::Field;
use crate::engine::Scheme;
use crate::model::Parameters;
use axes::Axes;
use reaction::Reaction;
use splitting::Splitting;
use strips::{Strips, width};
use transform::Transform;

pub(super) struct Spectral<S, T> {
    simd: S,
    scheme: Scheme,
    axes: Axes<S, T>,
    reaction: Reaction,
    layers: Layers,
    /// That of the cell that was loaded last, and the number of its steps since t = 0.
    splitting: Option<Splitting<T>>,
    steps: u64,
    /// The field between steps. It is kept in physical space, so that neither reading it nor
    /// resuming from it changes any later bit.
    field: Strips<T>,
    /// The terms that depend on the place alone, and then the noises of this step.
    profiles: Strips<T>,
    /// One strip of the field and its derivatives, and one of the reaction and the sources.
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
    /// The latest stage and its sources in spectral space, and the derivatives in the form of `mixed`.
    modes: Strips<T>,
    derivatives: Strips<T>,
    /// The part of N that is formed from modes, if it reads them across strips, and so must be complete
    /// before any strip takes its stage.
    remainder: Option<Strips<T>>,
}

impl<S: Simd, T: Real> Spectral<S, T> {
    pub fn new(simd: S, scheme: &Scheme) -> Self {
        let (mesh, species) = (scheme.grid.mesh, scheme.species());
        let along_x = |lines, channels| Strips::<T>::new(lines, mesh.nx, channels);
        let lines = mesh.ny * mesh.nz;
        let along_y = || Strips::new(mesh.nx, lines, species);
        let layers = Layers::new(&scheme.model, &scheme.grid);
        let values = along_x(1, species + layers.derivatives.len());
        let stride = values.stride * T::PRECISION.words();
        let format = VectorFormat { words: S::F32_LANES, precision: T::PRECISION };
        let reaction =
            format.or_interpreted(|format| Reaction::new(scheme, &layers, format, stride));
        Self {
            simd,
            scheme: scheme.clone(),
            axes: Axes::new(simd, &scheme.grid),
            splitting: None,
            steps: 0,
            field: along_x(lines, species),
            profiles: along_x(lines, reaction.rates.profiles.len() + layers.noises.len()),
            reaction,
            values,
            reactions: along_x(1, species + layers.sources.len()),
            mixed: along_y(),
            next: along_y(),
            midpoint: along_y(),
            endpoint: along_y(),
            modes: Strips::new(mesh.nx, lines, species + layers.sources.len()),
            derivatives: Strips::new(mesh.nx, lines, layers.derivatives.len()),
            remainder: None,
            layers,
        }
    }

    /// Transforms one strip of these `channels` of `values` to physical space along x, from `mixed` and
    /// from `derivatives`.
    fn load_points(&mut self, strip: usize, channels: Range<usize>) {
        let (stride, species) = (self.values.stride, self.scheme.species());
        for channel in channels {
            let values = &mut self.values.all_mut()[channel * stride..][..stride];
            match channel.checked_sub(species) {
                None => self.mixed.gather(self.simd, channel, strip, values),
                Some(derivative) => self.derivatives.gather(self.simd, derivative, strip, values),
            }
            self.axes.along[0].to_points(values);
        }
    }

    /// Transforms a channel of `reactions` to spectral space along x. A species goes into one strip of
    /// `mixed`, and a source into one of `modes`.
    fn store_modes(&mut self, strip: usize, channel: usize) {
        let (mesh, width, stride) = (self.scheme.grid.mesh, width::<T>(), self.reactions.stride);
        let lines = width.min(mesh.ny * mesh.nz - strip * width);
        let values = &mut self.reactions.all_mut()[channel * stride..][..stride];
        // The padding may hold NaN, which a transform would spread.
        values[mesh.nx * width..].fill(T::of(0.0));
        if lines < width {
            values.chunks_exact_mut(width).for_each(|row| row[lines..].fill(T::of(0.0)));
        }
        self.axes.along[0].to_modes(values);
        let target =
            if channel < self.scheme.species() { &mut self.mixed } else { &mut self.modes };
        target.scatter(self.simd, channel, strip, values);
    }

    fn step(&mut self) {
        let (species, len) = (self.scheme.species(), self.field.strip(0).len());
        (0..self.layers.noises.len()).for_each(|number| self.draw_noise(number));
        for strip in 0..self.field.count {
            self.reactions.all_mut()[..len].copy_from_slice(self.field.strip(strip));
            (0..species).for_each(|channel| self.store_modes(strip, channel));
        }
        self.combine(None);
        let dt = self.splitting.as_ref().map_or(0.0, |it| it.parameters.dt);
        for (stage, share) in [0.0, 0.5, 0.5, 1.0].into_iter().enumerate() {
            self.reaction.set_time((self.steps as f64 + share) * dt);
            (0..self.layers.count()).for_each(|layer| self.react(stage, layer));
            self.combine(Some(stage));
        }
        for strip in 0..self.field.count {
            self.load_points(strip, 0..species);
            self.field.strip_mut(strip).copy_from_slice(&self.values.all()[..len]);
        }
        self.steps += 1;
    }

    /// Takes one layer: from modes to its derivatives, and from the points to the modes of its outputs.
    fn react(&mut self, stage: usize, layer: usize) {
        let (species, stride) = (self.scheme.species(), self.mixed.stride);
        let is_last = layer + 1 == self.layers.count();
        let sources =
            (0..self.layers.sources.len()).filter(|&it| self.layers.sources[it].1 == layer);
        let sources: Vec<_> = sources.map(|it| species + it).collect();
        self.differentiate(layer);
        for strip in 0..self.field.count {
            if stage == 0 {
                let field = self.field.strip(strip);
                self.values.all_mut()[..field.len()].copy_from_slice(field);
            }
            self.load_points(
                strip,
                if stage == 0 { species } else { 0 }..species + self.layers.derivatives.len(),
            );
            let [values, profiles] =
                [self.values.all(), self.profiles.strip(strip)].map(bytemuck::cast_slice);
            self.reaction.run(
                layer,
                values,
                profiles,
                bytemuck::cast_slice_mut(self.reactions.all_mut()),
            );
            let local = 0..if is_last && self.reaction.has_local_part { species } else { 0 };
            local
                .chain(sources.iter().copied())
                .for_each(|channel| self.store_modes(strip, channel));
        }
        for (strip, channel) in
            (0..self.modes.count).flat_map(|strip| sources.iter().map(move |it| (strip, it)))
        {
            self.axes.across(
                &mut self.modes.strip_mut(strip)[channel * stride..][..stride],
                Transform::to_modes,
            );
        }
        if let (Some(sums), Some(splitting), true) = (&mut self.remainder, &self.splitting, is_last)
        {
            for strip in 0..sums.count {
                sums.strip_mut(strip).fill(T::of(0.0));
                splitting.remainder.add(self.simd, &self.modes, strip, sums.strip_mut(strip));
            }
        }
    }

    fn differentiate(&mut self, layer: usize) {
        let (splitting, stride) = (
            self.splitting.as_ref().expect("a cell is loaded before it is stepped"),
            self.modes.stride,
        );
        let rows = || {
            (0..self.layers.derivatives.len()).filter(|&it| self.layers.derivatives[it].1 == layer)
        };
        for strip in 0..self.derivatives.count {
            let sums = self.derivatives.strip_mut(strip);
            rows().for_each(|row| sums[row * stride..][..stride].fill(T::of(0.0)));
            splitting.derivatives[layer].add(self.simd, &self.modes, strip, sums);
            rows().for_each(|row| {
                self.axes.across(&mut sums[row * stride..][..stride], Transform::to_points)
            });
        }
    }

    /// Replaces the reaction in `mixed` with the field at which the next stage evaluates it: a, b,
    /// c or the next u, for `stage` 0 to 3. If `stage` is `None`, `mixed` holds u itself, and
    /// `next` is initialised from it.
    fn combine(&mut self, stage: Option<usize>) {
        let (simd, stride) = (self.simd, self.mixed.stride);
        let Splitting { linear, remainder, .. } =
            self.splitting.as_ref().expect("a cell is loaded before it is stepped");
        let needs_modes =
            remainder.reads_any_of(self.scheme.species()) || !self.layers.derivatives.is_empty();
        for strip in 0..self.mixed.count {
            let [work, next, midpoint, endpoint] =
                [&mut self.mixed, &mut self.next, &mut self.midpoint, &mut self.endpoint]
                    .map(|all| all.strip_mut(strip));
            if stage.is_none() || self.reaction.has_local_part {
                work.chunks_exact_mut(stride)
                    .for_each(|values| self.axes.across(values, Transform::to_modes));
            } else {
                work.fill(T::of(0.0));
            }
            if let Some(stage) = stage {
                match &self.remainder {
                    Some(rates) => work
                        .iter_mut()
                        .zip(rates.strip(strip))
                        .for_each(|(sum, &rate)| *sum = *sum + rate),
                    None => remainder.add(simd, &self.modes, strip, work),
                }
                linear.take_stage(simd, (stage, strip), work, [next, midpoint, endpoint]);
            } else {
                next.copy_from_slice(work);
            }
            if needs_modes && stage != Some(3) {
                self.modes.strip_mut(strip)[..work.len()].copy_from_slice(work);
            }
            for values in work.chunks_exact_mut(stride).filter(|_| stage.is_some()) {
                self.axes.across(values, Transform::to_points);
            }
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
        self.steps = parameters.first_step;
        let parameters = &Parameters { first_step: 0, ..parameters.clone() };
        if self.splitting.as_ref().is_some_and(|loaded| loaded.parameters == *parameters) {
            return;
        }
        let symbols = scheme.symbols(parameters);
        for (line, row, point) in (0..mesh.nz).flat_map(in_slice) {
            for (channel, value) in
                self.reaction.rates.profiles.with(|it| symbols(point, it)).into_iter().enumerate()
            {
                self.profiles.set(channel, line, row, value);
            }
        }
        let splitting = Splitting::new(
            scheme,
            parameters,
            (&self.layers, self.reaction.has_local_part),
            axes,
            &self.modes,
        );
        self.reaction.load(scheme, parameters, &splitting.jacobian);
        self.remainder = splitting
            .remainder
            .crosses_strips()
            .then(|| Strips::new(mesh.nx, mesh.ny * mesh.nz, scheme.species()));
        self.splitting = Some(splitting);
    }

    fn read(&self, species: usize, z: usize, values: &mut [f64]) {
        let all = self.field.all();
        self.axes.places(z).for_each(|(line, row, point)| {
            values[point] = all[self.field.index(species, line, row)].into();
        });
    }

    fn advance(&mut self, steps: usize) {
        self.reaction.table.format.running(|| (0..steps).for_each(|_| self.step()));
    }
}
