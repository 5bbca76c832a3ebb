//! Final fields: each at its place in the plane, and one for each outcome.

use plotters::style::text_anchor::HPos;
use rayon::prelude::*;

use super::Drawing;
use super::axis::Axis;
use super::canvas::key::Key;
use super::canvas::page::{FONT, Page, Pen, Rect};
use super::canvas::palette::{BLACK, GREY, WHITE};
use super::canvas::plot::{FRAME, Plot};
use super::canvas::raster::{Look, Raster};
use super::canvas::sheet::{PAGE_WIDTH, Sheet};
use super::canvas::svg::text_width;
use super::layout::{Layout, Place};
use crate::classify::Outcome;
use crate::domain::Mesh;
use crate::error::Result;
use crate::store::{FieldReader, Row};

/// The most tiles along an axis, and the most points off the grid. More would be too small to read.
const MOST_TILES: usize = 64;
const MOST_POINTS: usize = 400;
/// The width in inches at which a tile of Pearson's domain shows its pattern, and the widest page.
const TILE_WIDTH: f64 = 0.33;
const WIDEST: f64 = 15.0;
/// Tiles are cropped until a wavelength takes this many inches, but keep this share of their side.
const LEAST_WAVELENGTH: f64 = 0.04;
const LEAST_SHARE: f64 = 0.4;

impl Drawing<'_> {
    /// As much of the middle `share` of a cell's final field as fills `size` without being stretched.
    fn tile(
        &self,
        fields: &FieldReader,
        row: &Row,
        look: &Look,
        share: f64,
        size: Mesh,
    ) -> Result<Raster> {
        let (mesh, field) = (self.run.spec.grid.mesh, fields.field(&[row.cell])?);
        let excess = (size.ny * mesh.nx) as f64 / (size.nx * mesh.ny) as f64;
        let crop = if mesh.dimensions() == 2 {
            [share * excess.recip().min(1.0), share * excess.min(1.0)]
        } else {
            [1.0; 2]
        };
        Ok(Raster::of_field(&field, look, crop, size))
    }

    /// How much of the domain's side a tile of this many inches can show without blurring its pattern.
    fn legible_share(&self, inches: f64) -> f64 {
        let grid = self.run.spec.grid;
        let mut wavelengths: Vec<_> = self
            .rows
            .iter()
            .filter_map(|row| Some(row.features.shape.wavelength? / row.numerics.grid.length))
            .collect();
        wavelengths.sort_by(f64::total_cmp);
        let typical =
            wavelengths.get(wavelengths.len() / 2).filter(|_| grid.mesh.dimensions() == 2);
        let share = typical.map_or(1.0, |wavelength| wavelength * inches / LEAST_WAVELENGTH);
        ((10.0 * share).round() / 10.0).clamp(LEAST_SHARE, 1.0)
    }

    pub(super) fn atlas(&self) -> Result<Page> {
        let (layout, fields) = (self.layout(&[Axis::Replicate])?, self.run.fields()?);
        let counts = layout.grids.each_ref().map(|grid| grid.len().min(MOST_TILES) as f64);
        let finest = f64::from(1 << layout.places().map(|place| place.level).max().unwrap_or(0));
        let across = if counts[0] > 0.0 {
            counts[0] * finest
        } else {
            8.0 * (layout.panels[0].places.len() as f64).sqrt()
        };
        let thinned = layout
            .panels
            .iter()
            .any(|panel| shown(&layout, &panel.places).len() < panel.places.len());
        let columns = across * (layout.panels.len() as f64).sqrt().ceil();
        let width = (TILE_WIDTH * columns + 1.5).clamp(PAGE_WIDTH, WIDEST);
        let share = self.legible_share(self.style.width.unwrap_or(width) / columns);
        let mut note = self.method() + &self.pooling(&layout, "the first");
        if share < 1.0 {
            note +=
                &format!(" A tile shows the middle {:.0}% of its domain's side.", 100.0 * share);
        }
        if counts[0] > 0.0 && layout.places().any(|place| place.corners.is_none()) {
            note += " Framed tiles are points off the grid.";
        }
        if thinned {
            note += " The cells are too many for all to be shown, and have been thinned.";
        }
        let look = self.common_look();
        let title = format!("Final fields of the {} model", self.model_name());
        let sheet = layout.sheet(title, Key::of_fields(&look), note);
        let aspect =
            if counts[0] > 0.0 { (counts[1] / counts[0]).clamp(0.1, 1.4) } else { sheet.aspect };
        layout.draw(&Sheet { width, aspect, ..sheet }, self.style, |plot, panel| {
            let (size, tiles) = (plot.page.pixels(plot.rect), tiles(plot, &layout, &panel.places));
            let frame = plot.rect;
            let pixel = |value: f64, side: usize| {
                let (origin, pixels) = ([frame.left, frame.top][side], [size.nx, size.ny][side]);
                (((value - origin) / frame.size()[side] * pixels as f64).round() as usize)
                    .min(pixels)
            };
            let paint = |&(place, rect): &(&Place, Rect)| {
                let [left, top] = [pixel(rect.left, 0), pixel(rect.top, 1)];
                let [nx, ny] = [pixel(rect.right, 0) - left, pixel(rect.bottom, 1) - top]
                    .map(|len| len.max(1));
                // A white seam parts the tiles, unless they are too small to spare it.
                let seam = usize::from(nx.min(ny) > 12) * (1 + nx.min(ny) / 150);
                Ok((
                    self.tile(
                        &fields,
                        place.rows[0],
                        &look,
                        share,
                        Mesh { nx: (nx - seam).max(1), ny: (ny - seam).max(1) },
                    )?,
                    left,
                    top,
                ))
            };
            let mut canvas = Raster::filled(size, WHITE);
            for batch in tiles.chunks(256) {
                batch
                    .par_iter()
                    .map(paint)
                    .collect::<Result<Vec<_>>>()?
                    .iter()
                    .for_each(|(tile, x, y)| canvas.paste(tile, *x, *y));
            }
            plot.page.image(plot.rect, &canvas);
            tiles
                .iter()
                .filter(|tile| tile.0.corners.is_none())
                .for_each(|tile| plot.page.outline(tile.1, Pen::solid(BLACK, 0.4)));
            panel.curves.draw(plot);
            Ok(())
        })
    }

    /// `None` if no cell has a outcome.
    pub(super) fn gallery(&self) -> Result<Option<Page>> {
        let named = Outcome::all(self.run.spec.is_gray_scott())
            .into_iter()
            .filter(|outcome| outcome.is_verdict());
        let examples: Vec<_> =
            named.filter_map(|outcome| Some((outcome, typical(self.rows, outcome)?))).collect();
        if examples.is_empty() {
            return Ok(None);
        }
        let (spec, fields) = (&self.run.spec, self.run.fields()?);
        let look = self.common_look();
        let sheet = Sheet {
            title: format!("A typical field of each {}", self.outcome_word()),
            note: self.method(),
            key: Key::of_fields(&look),
            panels: examples.len(),
            aspect: (spec.grid.mesh.ny as f64 / spec.grid.mesh.nx as f64).clamp(0.4, 1.5),
            width: PAGE_WIDTH.min(1.0 + 2.4 * examples.len() as f64),
            gutters: [0.0, 22.0],
            shares_axes: false,
            has_headings: true,
            columns: Some(if examples.len() > 12 { 5 } else { 4 }),
        };
        let (page, rects) = sheet.begin(self.style)?;
        for (rect, (outcome, row)) in rects.into_iter().zip(examples) {
            let rect = rect.fitted(sheet.aspect);
            page.image(rect, &self.tile(&fields, row, &look, 1.0, page.pixels(rect))?);
            page.outline(rect, FRAME);
            let others = Axis::all(spec)
                .into_iter()
                .filter(|axis| !axis.is_in_plane(spec) && axis.values(spec).len() > 1)
                .map(|axis| match axis {
                    Axis::Start | Axis::Direction => axis.text(axis.of(row, spec), spec),
                    _ => format!("{} {}", axis.name(spec), axis.text(axis.of(row, spec), spec)),
                });
            for (y, text, size, colour) in [
                (rect.top - 6.0, format!("{}  {}", outcome.letter(), outcome.words()), FONT, BLACK),
                (rect.bottom + 6.0, self.whereabouts(row), FONT - 1.5, GREY),
                (rect.bottom + 14.0, others.collect::<Vec<_>>().join(", "), FONT - 1.5, GREY),
            ] {
                page.text(
                    [rect.centre()[0], y],
                    &text,
                    size.min((rect.size()[0] + 8.0) / text_width(&text)),
                    colour,
                    HPos::Center,
                );
            }
        }
        Ok(Some(page))
    }
}

/// Of the surest cells of a outcome, the one that looks most like their average.
fn typical(rows: &[Row], outcome: Outcome) -> Option<&Row> {
    let (own, confidence) = (rows.iter().filter(|row| row.outcome() == outcome), |row: &Row| {
        row.label.confidence.unwrap_or(0.0)
    });
    let best = own.clone().map(confidence).reduce(f64::max)?;
    let surest: Vec<_> = own.filter(|row| confidence(row) >= best - 0.1).collect();
    let looks = |row: &Row| {
        let shape = &row.features.shape;
        [row.features.u_mean, shape.flat_share, shape.spot_share, shape.hole_share]
            .map(Option::unwrap_or_default)
    };
    let total = |sum: [f64; 4], row: &&Row| std::array::from_fn(|at| sum[at] + looks(row)[at]);
    let mean = surest.iter().fold([0.0; 4], total).map(|sum| sum / surest.len() as f64);
    let distance =
        |row: &Row| looks(row).iter().zip(mean).map(|(own, mean)| (own - mean).abs()).sum::<f64>();
    surest.into_iter().min_by(|a, b| distance(a).total_cmp(&distance(b)))
}

fn strides(layout: &Layout) -> [usize; 2] {
    layout.grids.each_ref().map(|grid| grid.len().div_ceil(MOST_TILES).max(1))
}

/// The places that get a tile: grid cells first, then the points off the grid.
fn shown<'a, 'b>(layout: &Layout, places: &'a [Place<'b>]) -> Vec<&'a Place<'b>> {
    let (strides, longest) = (strides(layout), layout.grids[0].len().max(layout.grids[1].len()));
    let kept = |place: &&Place| {
        let on_stride = |side: usize| {
            layout.grids[side]
                .partition_point(|&node| node < place.at[side])
                .is_multiple_of(strides[side])
        };
        if place.level == 0 {
            on_stride(0) && on_stride(1)
        } else {
            strides == [1, 1] && longest << place.level <= 3 * MOST_TILES
        }
    };
    let (cells, points): (Vec<_>, Vec<_>) =
        places.iter().partition(|place| place.corners.is_some());
    let step = points.len().div_ceil(MOST_POINTS).max(1);
    cells.into_iter().filter(kept).chain(points.into_iter().step_by(step)).collect()
}

fn tiles<'a, 'b>(
    plot: &Plot,
    layout: &Layout,
    places: &'a [Place<'b>],
) -> Vec<(&'a Place<'b>, Rect)> {
    let (shown, [across, up]) =
        (shown(layout, places), strides(layout).map(|stride| stride as f64));
    // Points off the grid are as large as they can be without touching one another.
    let points: Vec<_> = shown
        .iter()
        .filter(|place| place.corners.is_none())
        .map(|place| plot.at(place.at))
        .collect();
    let pairs = points.iter().enumerate().flat_map(|(index, a)| {
        points[..index].iter().map(move |b| (a[0] - b[0]).abs().max((a[1] - b[1]).abs()))
    });
    let cell = shown
        .first()
        .and_then(|place| plot.rect_of(place))
        .map(|rect| 0.6 * rect.size()[0].min(rect.size()[1]));
    let width = plot.rect.size()[0];
    let side = pairs.fold(cell.unwrap_or(width / 11.0), f64::min).max(width / 80.0);
    let rect = |place: &Place| match plot.rect_of(place) {
        Some(rect) => Rect {
            right: rect.left + across * rect.size()[0],
            top: rect.bottom - up * rect.size()[1],
            ..rect
        },
        None => Rect::around(plot.at(place.at), [side / 2.0; 2]),
    };
    shown.into_iter().map(|place| (place, rect(place))).collect()
}
