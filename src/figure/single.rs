//! The figures of one simulation.

use std::f64::consts::TAU;

use rayon::prelude::*;

use super::axis::Axis;
use super::curves::Curves;
use super::key::{Key, Symbol};
use super::page::{Page, Pen};
use super::palette::{BLACK, GREY, LINES};
use super::plot::{Plot, Scale};
use super::raster::{Raster, WHOLE};
use super::sheet::Sheet;
use super::{Drawing, Style};
use crate::error::{Error, Result};
use crate::measure::Instrument;
use crate::model::{Field, Mesh};
use crate::store::Row;

/// The most frames that a plot against time reads.
const MOST_FRAMES: usize = 2000;
const MOST_MOVIE_FRAMES: usize = 400;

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
        .for_each(|(name, pen, _)| key.add(Symbol::Line(*pen), name));
    let (page, rects) = Sheet { note, ..Sheet::new(title, key, scales) }.begin(style)?;
    Plot { page: &page, rect: rects[0], scales }.draw("", |plot| {
        lines.iter().for_each(|(_, pen, points)| plot.line(points.iter().copied(), *pen))
    });
    Ok(page)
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
    fn titled(&self, what: &str) -> String {
        let Row { feed, kill, label, .. } = self.row;
        let regime = label
            .regime
            .map_or("diverged".into(), |regime| format!("{}, {}", regime.letter(), regime.words()));
        if self.drawing.run.spec.spatial_map {
            what.to_owned()
        } else {
            format!("{what} at F = {feed}, k = {kill} ({regime})")
        }
    }

    /// Draws `field` to fill the axes, and then `over` it.
    fn picture(
        &self,
        sheet: Sheet,
        scales: &[Scale; 2],
        field: &Field,
        aspect: f64,
        over: impl FnOnce(&Plot),
    ) -> Result<Page> {
        let style = self.drawing.style;
        let (page, rects) =
            Sheet { aspect: aspect.clamp(0.15, 1.5), width: 6.0, ..sheet }.begin(style)?;
        let rect = rects[0].fitted(aspect.clamp(0.05, 10.0));
        Plot { page: &page, rect, scales }.draw("", |plot| {
            page.image(rect, &Raster::of_field(field, style.look, WHOLE, page.pixels(rect)));
            over(plot);
        });
        Ok(page)
    }

    pub fn final_field(&self, field: &Field) -> Result<Page> {
        let (Drawing { run, style, .. }, mesh) = (self.drawing, field.mesh);
        let (dx, note, key) =
            (run.spec.grid.dx(), self.drawing.method(), Key::of_fields(style.look.colours));
        if let Some([low, high]) = run.spec.spatial_ends() {
            let scales = [
                Scale::new(Axis::Kill.label(), [low.kill, high.kill]),
                Scale::new(Axis::Feed.label(), [low.feed, high.feed]),
            ];
            let (curves, mut key) =
                (Curves::new([Axis::Kill, Axis::Feed], &scales, self.row.diffusion()), key);
            curves.explain(&mut key);
            let note = note
                + " Neighbouring rates interact here, so this illustrates the map and does not measure it.";
            let sheet =
                Sheet { note, ..Sheet::new("One domain in which F and k vary", key, &scales) };
            return self.picture(sheet, &scales, field, mesh.ny as f64 / mesh.nx as f64, |plot| {
                curves.draw(plot)
            });
        }
        if mesh.dimensions() < 2 {
            let profile = |values: &[f32]| {
                values
                    .iter()
                    .enumerate()
                    .map(|(index, &value)| [(index as f64 + 0.5) * dx, value.into()])
                    .collect()
            };
            let lines = [
                ("u".into(), Pen::solid(LINES[1], 1.0), profile(&field.u)),
                ("v".into(), Pen::solid(LINES[0], 1.0), profile(&field.v)),
            ];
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
        let sheet = Sheet { note, ..Sheet::new(self.titled("Final field"), key, &scales) };
        self.picture(sheet, &scales, field, mesh.ny as f64 / mesh.nx as f64, |_| ())
    }

    pub fn spectrum(&self, field: &Field) -> Result<Page> {
        let rings = Instrument::on(&self.drawing.run.spec.grid).spectrum(&field.u);
        let measured = self.row.features.shape.wavelength.map(|wavelength| TAU / wavelength);
        let predicted = self.row.linear.q_max.filter(|&q| q > 0.0);
        let reach = measured
            .into_iter()
            .chain(predicted)
            .reduce(f64::max)
            .map_or(f64::MAX, |q| (4.0 * q).max(rings[rings.len() / 4].0));
        let points = rings.iter().filter(|ring| ring.0 <= reach).map(|&ring| ring.into()).collect();
        let mut lines = vec![("final field".into(), Pen::solid(BLACK, 1.0), points)];
        let scales = fitting(["wavenumber q", "variance of u in the ring at q"], &lines);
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
            Some(_) => "The prediction is the fastest-growing mode of the blue state.".to_owned(),
            None => format!(
                "Linear theory predicts no wavenumber here: {}.",
                self.row.linear.linear_region.words()
            ),
        };
        line_chart(
            self.titled("Radial spectrum"),
            format!("{} {theory}", self.drawing.method()),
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
        let (run, every) = (self.drawing.run, self.drawing.run.spec.save_every.unwrap_or(1.0));
        let (trajectories, count) = (
            run.trajectories()?,
            run.spec.frames().min((self.row.t_end / every + 1e-6) as usize + 1),
        );
        let frames = (0..count).into_par_iter().step_by(count.div_ceil(most));
        frames
            .map(|frame| {
                Ok(take(frame as f64 * every, trajectories.field(&[self.row.cell, frame])?))
            })
            .collect()
    }

    pub fn time_series(&self) -> Result<Page> {
        let mean = |values: &[f32]| {
            values.iter().copied().map(f64::from).sum::<f64>() / values.len() as f64
        };
        let samples = self.frames(MOST_FRAMES, |time, Field { mesh, u, v }| {
            let level = mean(&u);
            let spread = (u.iter().map(|&u| (f64::from(u) - level).powi(2)).sum::<f64>()
                / u.len() as f64)
                .sqrt();
            [u[mesh.ny / 2 * mesh.nx + mesh.nx / 2].into(), level, mean(&v), spread]
                .map(|value| [time, value])
        })?;
        let kinds = [
            ("u at the centre", Pen::solid([0xaa; 3], 0.6)),
            ("mean u", Pen::solid(LINES[1], 1.2)),
            ("mean v", Pen::solid(LINES[0], 1.2)),
            ("std of u", Pen::solid(GREY, 1.0).dashed(3.0, 1.5)),
        ];
        let lines: Vec<_> = kinds
            .into_iter()
            .enumerate()
            .map(|(index, (name, pen))| {
                (name.into(), pen, samples.iter().map(|sample| sample[index]).collect())
            })
            .collect();
        line_chart(
            self.titled("Time series"),
            self.drawing.method(),
            &fitting(["time", "concentration"], &lines),
            &lines,
            self.drawing.style,
        )
    }

    pub fn space_time(&self) -> Result<Page> {
        let (times, frames): (Vec<_>, Vec<_>) =
            self.frames(MOST_FRAMES, |time, field| (time, field))?.into_iter().unzip();
        let (grid, points) = (self.drawing.run.spec.grid, self.drawing.run.spec.grid.mesh.points());
        let stacked = Field {
            mesh: Mesh { nx: points, ny: frames.len() },
            u: frames.iter().flat_map(|frame| &frame.u).copied().collect(),
            v: frames.iter().flat_map(|frame| &frame.v).copied().collect(),
        };
        let scales = [
            Scale::new("position", [0.0, points as f64 * grid.dx()]),
            Scale::holding("time", times, 0.0),
        ];
        let sheet = Sheet::new(
            self.titled("Space and time"),
            Key::of_fields(self.drawing.style.look.colours),
            &scales,
        );
        self.picture(Sheet { note: self.drawing.method(), ..sheet }, &scales, &stacked, 0.9, |_| ())
    }

    /// A looping GIF.
    pub fn movie(&self) -> Result<Vec<u8>> {
        let (mesh, look) = (self.drawing.run.spec.grid.mesh, self.drawing.style.look);
        let longest = mesh.nx.max(mesh.ny);
        let [nx, ny] =
            [mesh.nx, mesh.ny].map(|len| (len * longest.clamp(384, 512) / longest).max(48));
        let mut frames = self.frames(MOST_MOVIE_FRAMES, |_, field| {
            let raster = Raster::of_field(&field, look, WHOLE, Mesh { nx, ny });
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
