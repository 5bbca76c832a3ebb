//! The atlas: each cell's picture at its place in the plane.

use rayon::prelude::*;

use super::layout::Layout;
use super::place::Place;
use super::territory;
use crate::domain::Mesh;
use crate::error::Result;
use crate::figure::Drawing;
use crate::figure::canvas::page::{Page, Pen, Rect};
use crate::figure::canvas::page_layout::{PAGE_WIDTH, PageLayout};
use crate::figure::canvas::palette::{BLACK, WHITE};
use crate::figure::canvas::plot::Plot;
use crate::figure::canvas::raster::Raster;

/// The most tiles along an axis, and the most off-grid points. More would be too small to read.
const MOST_TILES: usize = 65;
const MOST_POINTS: usize = 400;
/// The most tiles along an axis of a map of scattered points.
const MOST_SQUARES: usize = 24;
/// The tile width in inches at which Pearson's domain shows its pattern, and the greatest page
/// width. A tile of a 3D field is twice as wide.
const TILE_WIDTH: f64 = 0.33;
const WIDEST: f64 = 15.0;
/// Levels of refinement are shown only while a tile stays at least this many inches wide.
const LEAST_TILE: f64 = 0.09;
/// Tiles are cropped until a wavelength is `LEAST_WAVELENGTH` inches long, but they show at least
/// the fraction `LEAST_SHARE` of the domain's side.
const LEAST_WAVELENGTH: f64 = 0.04;
const LEAST_SHARE: f64 = 0.4;

impl Drawing<'_> {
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

    pub(crate) fn atlas(&self) -> Result<Page> {
        let (layout, pictures) = (self.plain_layout()?, self.tiles()?);
        let is_refined = layout.places().any(|place| place.level > 0);
        let side_by_side = (layout.panels.len() as f64).sqrt().ceil();
        let room = self.style.width.unwrap_or(WIDEST) / side_by_side / LEAST_TILE;
        let layout = self.on_lattice(layout, [MOST_TILES.min(room as usize); 2])?;
        let counts = [0, 1].map(|side| {
            let is_shown = |node: &&f64| (0.0..=1.0).contains(&layout.scales[side].share(**node));
            layout.grids[side].iter().filter(is_shown).count().div_ceil(strides(&layout)[side])
                as f64
        });
        let across = if counts[0] > 0.0 {
            counts[0]
        } else if layout.has_territories() {
            squares_for(&layout.panels[0].places) as f64
        } else {
            8.0 * (layout.panels[0].places.len() as f64).sqrt()
        };
        let thinned = !layout.has_territories()
            && layout
                .panels
                .iter()
                .any(|panel| shown(&layout, &panel.places).len() < panel.places.len());
        let columns = across.max(1.0) * side_by_side;
        let tile_width = TILE_WIDTH * if self.run.spec.grid.mesh.is_solid() { 2.0 } else { 1.0 };
        let width = (tile_width * columns + 1.5).clamp(PAGE_WIDTH, WIDEST);
        let share = self.legible_share(self.style.width.unwrap_or(width) / columns);
        let mut note = self.method() + &self.pooling(&layout, "the first") + pictures.note();
        if share < 1.0 {
            note +=
                &format!(" A tile shows the middle {:.0}% of its domain's side.", 100.0 * share);
        }
        if counts[0] > 0.0 && layout.places().any(|place| place.corners.is_none()) {
            note += " Framed tiles are points off the grid.";
        }
        if is_refined {
            note += " A cell of a coarser level is repeated over its ground.";
        }
        if thinned {
            note += " The cells are too many for all to be shown, and have been thinned.";
        }
        let subject = if pictures.show_time() { "Space and time in" } else { "Final fields of" };
        let title = format!("{subject} the {} model", self.model_name());
        let sheet = layout.sheet(title, pictures.key(), note);
        let aspect =
            if counts[0] > 0.0 { (counts[1] / counts[0]).clamp(0.1, 1.4) } else { sheet.aspect };
        layout.draw(&PageLayout { width, aspect, ..sheet }, self.style, |plot, panel| {
            let tiles = tiles(plot, &layout, &panel.places);
            let frame = reach(plot.rect, tiles.iter().map(|&(_, rect)| rect));
            let size = plot.page.pixels(frame);
            let pixel = |value: f64, side: usize| {
                let (origin, pixels) = ([frame.left, frame.top][side], [size.nx, size.ny][side]);
                (((value - origin) / frame.size()[side] * pixels as f64).round() as usize)
                    .min(pixels)
            };
            let paint = |&(place, rect): &(&Place, Rect)| {
                let [left, top] = [pixel(rect.left, 0), pixel(rect.top, 1)];
                let [nx, ny] = [pixel(rect.right, 0) - left, pixel(rect.bottom, 1) - top]
                    .map(|len| len.max(1));
                // A white gap separates the tiles, unless they are too small for it.
                let seam = usize::from(nx.min(ny) > 12) * (1 + nx.min(ny) / 150);
                Ok((
                    pictures.of(
                        place.rows[0],
                        share,
                        Mesh::plane((nx - seam).max(1), (ny - seam).max(1)),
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
            plot.page.image(frame, &canvas);
            tiles
                .iter()
                .filter(|tile| tile.0.corners.is_none() && tile.0.territory.is_empty())
                .for_each(|tile| plot.page.outline(tile.1, Pen::solid(BLACK, 0.4)));
            panel.curves.draw(plot);
            Ok(())
        })
    }
}

/// Enlarges `plot` to include the tiles that its edges cut, by at most its own size on each side.
fn reach(plot: Rect, tiles: impl Iterator<Item = Rect>) -> Rect {
    let [width, height] = plot.size();
    tiles.fold(plot, |all, tile| Rect {
        left: all.left.min(tile.left).max(plot.left - width),
        right: all.right.max(tile.right).min(plot.right + width),
        top: all.top.min(tile.top).max(plot.top - height),
        bottom: all.bottom.max(tile.bottom).min(plot.bottom + height),
    })
}

fn strides(layout: &Layout) -> [usize; 2] {
    layout.grids.each_ref().map(|grid| grid.len().div_ceil(MOST_TILES).max(1))
}

/// The places that get a tile: grid cells first, then the points off the grid.
fn shown<'a, 'b>(layout: &Layout, places: &'a [Place<'b>]) -> Vec<&'a Place<'b>> {
    let strides = strides(layout);
    let kept = |place: &&Place| {
        let on_stride = |side: usize| {
            layout.grids[side]
                .partition_point(|&node| node < place.at[side])
                .is_multiple_of(strides[side])
        };
        on_stride(0) && on_stride(1)
    };
    let (cells, points): (Vec<_>, Vec<_>) =
        places.iter().partition(|place| place.corners.is_some());
    let step = points.len().div_ceil(MOST_POINTS).max(1);
    cells.into_iter().filter(kept).chain(points.into_iter().step_by(step)).collect()
}

fn squares_for(places: &[Place]) -> usize {
    places.len().isqrt().min(MOST_SQUARES)
}

/// Tiles the plot with a regular lattice, in which each square shows the nearest scattered point.
fn on_squares<'a, 'b>(plot: &Plot, places: &'a [Place<'b>]) -> Vec<(&'a Place<'b>, Rect)> {
    let side = squares_for(places);
    let [width, height] = plot.rect.size().map(|length| length / side as f64);
    let corner = |x: usize, y: usize| {
        [plot.rect.left + x as f64 * width, plot.rect.bottom - y as f64 * height]
    };
    let tile = |(square, owner): (usize, Option<usize>)| {
        let (x, y) = (square % side, square / side);
        Some((&places[owner?], Rect::spanning(corner(x, y), corner(x + 1, y + 1))))
    };
    territory::owners(places, plot.scales, side).into_iter().enumerate().filter_map(tile).collect()
}

fn tiles<'a, 'b>(
    plot: &Plot,
    layout: &Layout,
    places: &'a [Place<'b>],
) -> Vec<(&'a Place<'b>, Rect)> {
    if places.iter().any(|place| !place.territory.is_empty()) {
        return on_squares(plot, places);
    }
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
