//! The figures of one simulation that are drawn from its saved frames.

use rayon::prelude::*;

use super::canvas::key::Key;
use super::canvas::page::{Page, Pen};
use super::canvas::page_layout::PageLayout;
use super::canvas::palette::GREY;
use super::canvas::raster::{FieldStyle, Raster, WHOLE};
use super::canvas::scale::Scale;
use super::single::{SPECIES_COLOURS, Single, fitting, line_chart};
use crate::domain::{Field, Mesh, narrowed};
use crate::error::{Error, Result};
use crate::measure::{Level, range};

/// The most frames that a plot against time reads.
const MOST_FRAMES: usize = 2000;
const MOST_MOVIE_FRAMES: usize = 400;
/// The side of the movie of a 3D field, in pixels.
const SOLID_MOVIE_SIDE: usize = 384;

impl Single<'_> {
    /// Calls `take` with the time and the field of at most `most` evenly spaced frames.
    fn frames<T: Send>(
        &self,
        most: usize,
        take: impl Fn(f64, Field) -> T + Sync,
    ) -> Result<Vec<T>> {
        let (run, every) = (
            self.drawing.run,
            self.drawing.run.spec.frame_interval(self.row.numerics.time).unwrap_or(1.0),
        );
        let (trajectories, count) = (
            run.trajectories()?,
            run.spec.frames_by(self.row.t_end, every).clamp(1, run.spec.frames().max(1)),
        );
        let frames = (0..count).into_par_iter().step_by(count.div_ceil(most));
        frames
            .map(|frame| {
                Ok(take(
                    run.spec.time_of_frame(frame, every),
                    trajectories.field(&[self.row.cell, frame])?,
                ))
            })
            .collect()
    }

    pub fn time_series(&self) -> Result<Page> {
        let spec = &self.drawing.run.spec;
        let look = self.drawing.look([]);
        let samples = self.frames(MOST_FRAMES, |time, field| {
            let middle = field.mesh.point(field.mesh.sides().map(|len| len / 2));
            let region = look.region(&field);
            let levels: Vec<_> = field
                .within(region.as_ref())
                .each_species()
                .map(|values| Level::of(&narrowed(values)))
                .collect();
            let centre = Some(field.species(spec.watched)[middle]);
            let values = [centre]
                .into_iter()
                .chain(levels.iter().map(|level| level.mean))
                .chain([levels[spec.watched].std]);
            values.map(|value| [time, value.unwrap_or(f64::NAN)]).collect::<Vec<_>>()
        })?;
        let watched = &spec.model.species[spec.watched];
        let mut kinds = vec![(format!("{watched} at the centre"), Pen::solid([0xaa; 3], 0.6))];
        let means = spec.model.species.iter().zip(SPECIES_COLOURS);
        kinds.extend(means.map(|(name, colour)| (format!("mean {name}"), Pen::solid(colour, 1.2))));
        kinds.push((format!("std of {watched}"), Pen::solid(GREY, 1.0).dashed(3.0, 1.5)));
        let lines: Vec<_> = kinds
            .into_iter()
            .enumerate()
            .map(|(index, (name, pen))| {
                (name, pen, samples.iter().map(|sample| sample[index]).collect())
            })
            .collect();
        line_chart(
            self.titled("Time series"),
            self.method(),
            &fitting(["time", "concentration"], &lines),
            &lines,
            self.drawing.style,
        )
    }

    pub fn space_time(&self) -> Result<Page> {
        let (grid, largest) = (self.row.numerics.grid, self.largest_size());
        let mesh = self.canvas(self.drawing.run.spec.grid.mesh);
        let (times, frames): (Vec<_>, Vec<_>) = self
            .frames(MOST_FRAMES, |time, field| (time, self.at_true_size(field, time, mesh, 0.0)))?
            .into_iter()
            .unzip();
        let points = mesh.points();
        let history = |species: usize| frames.iter().flat_map(move |frame| frame.species(species));
        let values =
            (0..self.drawing.run.spec.model.species.len()).flat_map(history).copied().collect();
        let stacked = Field { mesh: Mesh::plane(points, frames.len()), values };
        let look = self.drawing.look(history(self.drawing.run.spec.watched).copied());
        let look = &FieldStyle { has_shape: self.drawing.run.spec.model.growth.is_some(), ..look };
        let scales = [
            Scale::new("position", [0.0, largest * grid.mesh.points() as f64 * grid.dx()]),
            Scale::holding("time", times, 0.0),
        ];
        let sheet = PageLayout::new(self.titled("Space and time"), Key::of_fields(look), &scales);
        self.picture(
            PageLayout { note: self.method(), ..sheet },
            &scales,
            (&stacked, look),
            0.9,
            |_| (),
        )
    }

    /// The greatest factor by which the domain has grown in this run.
    fn largest_size(&self) -> f64 {
        let sizes = self.drawing.run.spec.model.sizes(&self.row.parameters.values, self.row.t_end);
        sizes.iter().map(|it| it[1]).fold(1.0, f64::max)
    }

    /// The mesh on which frames are drawn. The edge of a domain that grows needs a fine one.
    fn canvas(&self, mesh: Mesh) -> Mesh {
        let least = [0, 1024, 384, 0][mesh.dimensions()]
            * usize::from(self.drawing.run.spec.model.growth.is_some());
        mesh.resized(|len| len * least.div_ceil(mesh.longest()).max(1))
    }

    /// A frame on a `mesh` that spans the domain at its largest, with NaN where it has not grown to at this `time`.
    /// The domain keeps its place at this share of each axis, which is its `anchor`.
    fn at_true_size(&self, field: Field, time: f64, mesh: Mesh, anchor: f64) -> Field {
        let model = &self.drawing.run.spec.model;
        let Some(_) = model.growth else { return field };
        let share = model.size(&self.row.parameters.values)(time) / self.largest_size();
        let own = mesh.resized(|len| ((len as f64 * share).round() as usize).clamp(1, len));
        let (shrunk, mut whole) =
            (field.resampled(own), Field::uniform(mesh, &vec![f64::NAN; model.species.len()]));
        let corner =
            [0, 1, 2].map(|it| (anchor * (mesh.sides()[it] - own.sides()[it]) as f64) as usize);
        for (target, values) in whole.each_species_mut().zip(shrunk.each_species()) {
            for (place, &value) in own.places().zip(values) {
                target[mesh.point([0, 1, 2].map(|it| corner[it] + place[it]))] = value;
            }
        }
        whole
    }

    /// A looping GIF.
    pub fn movie(&self) -> Result<Vec<u8>> {
        let (mesh, watched) = (self.drawing.run.spec.grid.mesh, self.drawing.run.spec.watched);
        let ranges =
            self.frames(MOST_MOVIE_FRAMES / 10, |_, field| range(&field.narrow(watched)))?;
        let look = self.drawing.look(ranges.into_iter().flatten().filter(|end| end.abs() < 1e30));
        let look = &FieldStyle {
            has_shape: look.has_shape || self.drawing.run.spec.model.growth.is_some(),
            ..look
        };
        let longest = mesh.nx.max(mesh.ny);
        let [nx, ny] = match mesh.is_solid() {
            true => [SOLID_MOVIE_SIDE; 2],
            false => {
                [mesh.nx, mesh.ny].map(|len| (len * longest.clamp(384, 512) / longest).max(48))
            }
        };
        let mut frames = self.frames(MOST_MOVIE_FRAMES, |time, field| {
            let field = self.at_true_size(field, time, self.canvas(mesh), 0.5);
            let raster = Raster::of_field(&field, look, WHOLE, Mesh::plane(nx, ny));
            let mut frame = gif::Frame {
                delay: 5,
                ..gif::Frame::from_rgb_speed(nx as u16, ny as u16, raster.pixels.as_flattened(), 20)
            };
            frame.make_lzw_pre_encoded();
            frame
        })?;
        frames.last_mut().into_iter().for_each(|last| last.delay = 150);
        let encode = || {
            let mut encoder = gif::Encoder::new(Vec::new(), nx as u16, ny as u16, &[])?;
            encoder.set_repeat(gif::Repeat::Infinite)?;
            frames.iter().try_for_each(|frame| encoder.write_lzw_pre_encoded_frame(frame))?;
            encoder.into_inner()
        };
        encode().map_err(|error| Error::Failure(format!("cannot encode the movie: {error}")))
    }
}
