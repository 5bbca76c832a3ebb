//! The figures of one simulation.

use std::f64::consts::TAU;

use rayon::prelude::*;

use super::axis::map_scales;
use super::canvas::key::{Key, Mark};
use super::canvas::page::{Page, Pen};
use super::canvas::page_layout::PageLayout;
use super::canvas::palette::{BLACK, Colour, GREY, LINES};
use super::canvas::plot::Plot;
use super::canvas::raster::{FieldStyle, Raster, WHOLE};
use super::canvas::scale::Scale;
use super::{Drawing, Style};
use crate::classify::Outcome;
use crate::domain::{Field, Mesh, narrowed};
use crate::error::{Error, Result};
use crate::measure::{Analyser, Level, range};
use crate::spec::Study;
use crate::store::Row;

/// The most frames that a plot against time reads.
const MOST_FRAMES: usize = 2000;
const MOST_MOVIE_FRAMES: usize = 400;
/// The side of the movie of a 3D field, in pixels.
const SOLID_MOVIE_SIDE: usize = 384;
const SPECIES_COLOURS: [Colour; 4] = [LINES[1], LINES[0], LINES[2], LINES[3]];

/// A line with its name.
pub(super) type Series = (String, Pen, Vec<[f64; 2]>);

/// A figure of one panel of lines.
pub(super) fn line_chart(
    title: String,
    note: String,
    scales: &[Scale; 2],
    lines: &[Series],
    style: &Style,
) -> Result<Page> {
    let mut key = Key::default();
    lines
        .iter()
        .filter(|line| !line.0.is_empty())
        .for_each(|(name, pen, _)| key.add(Mark::Line(*pen), name));
    PageLayout { note, ..PageLayout::new(title, key, scales) }.plot(style, scales, |plot| {
        lines.iter().for_each(|(_, pen, points)| plot.line(points.iter().copied(), *pen))
    })
}

fn fitting(labels: [&str; 2], lines: &[Series]) -> [Scale; 2] {
    [(0, 0.0), (1, 0.05)].map(|(side, spare)| {
        Scale::holding(
            labels[side],
            lines.iter().flat_map(|line| &line.2).map(|point| point[side]),
            spare,
        )
    })
}

pub(super) struct Single<'a> {
    pub drawing: &'a Drawing<'a>,
    pub row: &'a Row,
}

impl Single<'_> {
    pub fn titled(&self, what: &str) -> String {
        let outcome = match self.row.drawn_outcome() {
            _ if self.drawing.run.spec.is_spatial_map() => return what.to_owned(),
            Outcome::Regime(regime) => format!("{}, {}", regime.letter(), regime.words()),
            other => other.words().to_owned(),
        };
        match self.drawing.whereabouts(self.row) {
            place if place.is_empty() => format!("{what} ({outcome})"),
            place => format!("{what} at {place} ({outcome})"),
        }
    }

    pub fn method(&self) -> String {
        self.drawing.method_of(std::slice::from_ref(self.row))
    }

    /// Draws `field` to fill the axes, and then calls `over` to draw on top of it.
    fn picture(
        &self,
        sheet: PageLayout,
        scales: &[Scale; 2],
        (field, look): (&Field, &FieldStyle),
        aspect: f64,
        over: impl FnOnce(&Plot),
    ) -> Result<Page> {
        let style = self.drawing.style;
        let (page, rects) =
            PageLayout { aspect: aspect.clamp(0.15, 1.5), width: 6.0, ..sheet }.begin(style)?;
        let rect = rects[0].fitted(aspect.clamp(0.05, 10.0));
        Plot { page: &page, rect, scales }.draw("", |plot| {
            page.image(rect, &Raster::of_field(field, look, WHOLE, page.pixels(rect)));
            over(plot);
        });
        Ok(page)
    }

    pub fn final_field(&self, field: &Field) -> Result<Page> {
        let (Drawing { run, style, .. }, mesh) = (self.drawing, field.mesh);
        let (dx, note) = (self.row.numerics.grid.dx(), self.method());
        let look = &self.drawing.look(range(&field.narrow(run.spec.watched)));
        if mesh.is_solid() {
            return self.solid(field, look);
        }
        let mut key = Key::of_fields(look);
        if let (Study::SpatialMap(ends), Some(profile)) = (run.spec.study, run.spec.profile) {
            let scales = map_scales(profile, ends);
            let curves = self.drawing.map_curves(&scales);
            curves.explain(&mut key);
            let note = note
                + " Neighbouring rates interact here, so this illustrates the map and does not measure it.";
            let title = format!(
                "One domain in which {} and {} vary",
                profile.parameters[0].name, profile.parameters[1].name
            );
            let sheet = PageLayout { note, ..PageLayout::new(title, key, &scales) };
            return self.picture(
                sheet,
                &scales,
                (field, look),
                mesh.ny as f64 / mesh.nx as f64,
                |plot| curves.draw(plot),
            );
        }
        if mesh.dimensions() < 2 {
            let profile = |values: &[f64]| {
                values
                    .iter()
                    .enumerate()
                    .map(|(index, &value)| [(index as f64 + 0.5) * dx, value])
                    .collect()
            };
            let species =
                run.spec.model.species.iter().zip(field.each_species()).zip(SPECIES_COLOURS);
            let lines: Vec<_> = species
                .map(|((name, values), colour)| {
                    (name.clone(), Pen::solid(colour, 1.0), profile(values))
                })
                .collect();
            return line_chart(
                self.titled("Final field"),
                note,
                &fitting(["position", "concentration"], &lines),
                &lines,
                style,
            );
        }
        let scales = [
            Scale::new("x", [0.0, mesh.nx as f64 * dx]),
            Scale::new("y", [0.0, mesh.ny as f64 * dx]),
        ];
        let sheet =
            PageLayout { note, ..PageLayout::new(self.titled("Final field"), key, &scales) };
        self.picture(sheet, &scales, (field, look), mesh.ny as f64 / mesh.nx as f64, |_| ())
    }

    pub fn spectrum(&self, field: &Field) -> Result<Page> {
        let spec = &self.drawing.run.spec;
        let rings = Analyser::on(&self.row.numerics.grid).spectrum(&field.narrow(spec.measured()));
        let measured = self.row.features.shape.wavelength.map(|wavelength| TAU / wavelength);
        let predicted = self.row.linear.q_max.filter(|&q| q > 0.0);
        let reach = measured
            .into_iter()
            .chain(predicted)
            .reduce(f64::max)
            .map_or(f64::MAX, |q| (4.0 * q).max(rings[rings.len() / 4].0));
        let points = rings.iter().filter(|ring| ring.0 <= reach).map(|&ring| ring.into()).collect();
        let mut lines = vec![("final field".into(), Pen::solid(BLACK, 1.0), points)];
        let scales = fitting(
            [
                "wavenumber q",
                &format!("variance of {} in the ring at q", spec.model.species[spec.measured()]),
            ],
            &lines,
        );
        let marks = [
            (measured, "measured wavelength", Pen::solid(LINES[0], 0.8)),
            (predicted, "predicted", Pen::solid(LINES[1], 1.0).dashed(3.5, 2.0)),
        ];
        for (q, name, pen) in marks.into_iter().filter_map(|(q, name, pen)| Some((q?, name, pen))) {
            lines.push((
                format!("{name}, q = {q:.*}", if q < 1.0 { 3 } else { 1 }),
                pen,
                scales[1].range.map(|y| [q, y]).into(),
            ));
        }
        let theory = match predicted {
            Some(_) => {
                let state = spec.profile.map_or("uniform", |profile| profile.base_state);
                format!("The prediction is the fastest-growing mode of the {state} state.")
            }
            None if let Some(profile) = spec.profile => {
                let verdict = profile.theory.analysis(&self.row.parameters.values).verdict;
                format!("Linear theory predicts no wavenumber here: {verdict}.")
            }
            None => "Linear theory predicts no wavenumber here.".to_owned(),
        };
        line_chart(
            self.titled("Radial spectrum"),
            format!("{} {theory}", self.method()),
            &scales,
            &lines,
            self.drawing.style,
        )
    }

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
        let samples = self.frames(MOST_FRAMES, |time, field| {
            let middle = field.mesh.point(field.mesh.sides().map(|len| len / 2));
            let levels: Vec<_> =
                field.each_species().map(|values| Level::of(&narrowed(values))).collect();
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
        let (times, frames): (Vec<_>, Vec<_>) =
            self.frames(MOST_FRAMES, |time, field| (time, field))?.into_iter().unzip();
        let (grid, points) = (self.row.numerics.grid, self.drawing.run.spec.grid.mesh.points());
        let history = |species: usize| frames.iter().flat_map(move |frame| frame.species(species));
        let values =
            (0..self.drawing.run.spec.model.species.len()).flat_map(history).copied().collect();
        let stacked = Field { mesh: Mesh::plane(points, frames.len()), values };
        let look = &self.drawing.look(history(self.drawing.run.spec.watched).copied());
        let scales = [
            Scale::new("position", [0.0, points as f64 * grid.dx()]),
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

    /// A looping GIF.
    pub fn movie(&self) -> Result<Vec<u8>> {
        let (mesh, watched) = (self.drawing.run.spec.grid.mesh, self.drawing.run.spec.watched);
        let ranges =
            self.frames(MOST_MOVIE_FRAMES / 10, |_, field| range(&field.narrow(watched)))?;
        let look = &self.drawing.look(ranges.into_iter().flatten().filter(|end| end.abs() < 1e30));
        let longest = mesh.nx.max(mesh.ny);
        let [nx, ny] = match mesh.is_solid() {
            true => [SOLID_MOVIE_SIDE; 2],
            false => {
                [mesh.nx, mesh.ny].map(|len| (len * longest.clamp(384, 512) / longest).max(48))
            }
        };
        let mut frames = self.frames(MOST_MOVIE_FRAMES, |_, field| {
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
