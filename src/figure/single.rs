//! The figures of one simulation's final field.

use std::f64::consts::TAU;

use super::axis::map_scales;
use super::canvas::key::{Key, Mark};
use super::canvas::page::{Page, Pen};
use super::canvas::page_layout::PageLayout;
use super::canvas::palette::{BLACK, Colour, LINES};
use super::canvas::plot::Plot;
use super::canvas::raster::{FieldStyle, Raster, WHOLE};
use super::canvas::scale::Scale;
use super::{Drawing, Style};
use crate::classify::Outcome;
use crate::domain::Field;
use crate::error::Result;
use crate::measure::{Analyser, range};
use crate::spec::Study;
use crate::store::Row;

pub(super) const SPECIES_COLOURS: [Colour; 4] = [LINES[1], LINES[0], LINES[2], LINES[3]];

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

pub(super) fn fitting(labels: [&str; 2], lines: &[Series]) -> [Scale; 2] {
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
    pub(super) fn picture(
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
        let (dx, note) = (self.row.final_grid(&run.spec).dx(), self.method());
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
        let region = spec.model.region(&self.row.numerics.grid, &self.row.parameters.values);
        let analyser = Analyser::on(&self.row.final_grid(spec)).within(region);
        let rings = analyser.spectrum(&field.clone().extended().narrow(spec.measured()));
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
}
