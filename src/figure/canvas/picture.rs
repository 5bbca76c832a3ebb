//! Draws a field as a raster image: in flat colours, as a shaded relief, or as an isosurface.

use super::isosurface::Isosurface;
use super::palette::Colour;
use super::raster::{Crop, FieldStyle, Raster, resample};
use crate::domain::{Field, Mesh, Region};

/// The relief is scaled so that its steepest slope is this.
const RELIEF_SLOPE: f32 = 1.6;
/// The grey of a shape's outline.
const OUTLINE: f32 = 48.0;
/// The number of times that its mask is blurred.
const BLURS: usize = 4;

impl Raster {
    /// A three-dimensional field is drawn whole, as an isosurface, and `crop` is ignored.
    pub fn of_field(field: &Field, look: &FieldStyle, crop: Crop, size: Mesh) -> Self {
        if field.mesh.is_solid() {
            return Isosurface::of(field, look).draw(size);
        }
        if let Some(region) = look.region(field) {
            return Self::of_field(&field.clone().extended(), look, crop, size)
                .cut_out(&region, crop);
        }
        let values = resample(&field.narrow(look.species), field.mesh, crop, size);
        let colours = values.into_iter().map(|value| look.colour(value));
        let Some(height) = look.relief else { return Self { size, pixels: colours.collect() } };
        let slopes =
            slopes(field.mesh, &field.narrow(height), (look.range[1] - look.range[0]) as f32);
        let [east, north] = slopes.map(|slopes| resample(&slopes, field.mesh, crop, size));
        let pixels = colours
            .zip(east.into_iter().zip(north))
            .map(|(colour, (east, north))| lit(colour, east, north));
        Self { size, pixels: pixels.collect() }
    }

    /// Whitens what lies outside a `region`, and draws its outline.
    pub fn cut_out(mut self, region: &Region, crop: Crop) -> Self {
        // The mask is blurred over a mesh spacing or two, which hides the steps of the mesh.
        let size = self.size;
        let shares = mask(region, crop, size);
        let half_width = (size.longest() as f32 / 700.0).max(0.4);
        for (point, pixel) in self.pixels.iter_mut().enumerate() {
            let [east, north] = differences(size, &shares, point);
            // This is the distance from the outline in pixels, which is positive inside.
            let depth = (shares[point] - 0.5) / (east.hypot(north) / 2.0).max(1e-6);
            let (inside, line) =
                ((depth + 0.5).clamp(0.0, 1.0), (half_width + 0.5 - depth.abs()).clamp(0.0, 1.0));
            *pixel = pixel.map(|own| {
                let filled = 255.0 + inside * (f32::from(own) - 255.0);
                (filled + line * (OUTLINE - filled)).round() as u8
            });
        }
        self
    }
}

/// The values beside a point along x and along y. The edge of the mesh repeats its own.
fn either_side(mesh: Mesh, v: &[f32], point: usize) -> [[f32; 2]; 2] {
    [(point % mesh.nx, mesh.nx, 1), (point / mesh.nx, mesh.ny, mesh.nx)].map(
        |(index, len, stride)| {
            [
                v[point - stride * usize::from(index > 0)],
                v[point + stride * usize::from(index + 1 < len)],
            ]
        },
    )
}

fn differences(mesh: Mesh, v: &[f32], point: usize) -> [f32; 2] {
    either_side(mesh, v, point).map(|[before, after]| after - before)
}

/// For both sides of the box along x and along y, whether the shape narrows towards that side, and so ends
/// there. Elsewhere it goes on beyond the side.
fn ends(region: &Region) -> [[bool; 2]; 2] {
    let mesh = region.mesh;
    [0, 1].map(|axis| {
        let len = mesh.sides()[axis];
        let count = |index: usize| {
            mesh.places().filter(|it| it[axis] == index && region.inside[mesh.point(*it)]).count()
        };
        [[0, 1], [len - 1, len.saturating_sub(2)]]
            .map(|[outer, inner]| count(outer) + 2 < count(inner))
    })
}

/// The blurred mask of a `region` at each pixel. Where the shape ends, it falls towards 0 at the first
/// point beyond the box.
fn mask(region: &Region, crop: Crop, size: Mesh) -> Vec<f32> {
    let ends = ends(region);
    let [columns, rows] = [0, 1].map(|axis| {
        let (len, pixels) = (region.mesh.sides()[axis] as f64, size.sides()[axis]);
        let fading = |pixel: usize| {
            let at = len * (0.5 + crop[axis] * ((pixel as f64 + 0.5) / pixels as f64 - 0.5));
            let distances = [at, len - at].into_iter().zip(ends[axis]).filter(|it| it.1);
            distances.map(|it| 0.5 + it.0).fold(1.0, f64::min) as f32
        };
        Vec::from_iter((0..pixels).map(fading))
    });
    let shares = resample(&blurred(region, ends), region.mesh, crop, size);
    shares
        .iter()
        .zip(size.places())
        .map(|(it, [x, y, _])| it * columns[x] * rows[size.ny - 1 - y])
        .collect()
}

/// The share of each point's surroundings that lies inside a `region`. A part that is one point wide stays above a half, and so does not vanish.
fn blurred(region: &Region, ends: [[bool; 2]; 2]) -> Vec<f32> {
    let mesh = region.mesh;
    let blur = |v: Vec<f32>, _| {
        let blend = |point: usize| {
            let (place, mut sum) = (mesh.place(point), 2.0 * v[point]);
            for (axis, values) in either_side(mesh, &v, point).into_iter().enumerate() {
                let is_outer = [place[axis] == 0, place[axis] + 1 == mesh.sides()[axis]];
                sum += (0..2)
                    .filter(|&end| !(is_outer[end] && ends[axis][end]))
                    .map(|end| values[end])
                    .sum::<f32>();
            }
            sum / 6.0
        };
        (0..v.len()).map(blend).collect()
    };
    let shares = (0..BLURS).fold(region.inside.iter().map(|&it| f32::from(it)).collect(), blur);
    let kept = |(share, &is_inside): (f32, &bool)| match is_inside {
        true if share < 0.38 => 0.6,
        false if share > 0.62 => 0.4,
        _ => share,
    };
    shares.into_iter().zip(&region.inside).map(kept).collect()
}

/// The slopes of `v` along x and y by central differences. They are normalised, so that the relief
/// looks the same on any mesh.
fn slopes(mesh: Mesh, v: &[f32], span: f32) -> [Vec<f32>; 2] {
    let [east, north] =
        [0, 1].map(|axis| Vec::from_iter((0..v.len()).map(|it| differences(mesh, v, it)[axis])));
    // The floor stops the small ripples of a nearly uniform field from being exaggerated.
    let steepest = east
        .iter()
        .chain(&north)
        .fold(0.02 * span, |steepest: f32, slope| steepest.max(slope.abs()));
    [east, north]
        .map(|slopes| slopes.into_iter().map(|slope| slope * RELIEF_SLOPE / steepest).collect())
}

/// Blinn-Phong under a lamp at the upper left, with a rim light where the surface turns away.
fn lit(colour: Colour, east: f32, north: f32) -> Colour {
    let unit = |vector: [f32; 3]| {
        vector.map(|part| part / vector.iter().map(|part| part * part).sum::<f32>().sqrt())
    };
    let (normal, lamp) = (unit([-east, -north, 1.0]), unit([-0.5, 0.6, 0.65]));
    let facing =
        |towards: [f32; 3]| normal.iter().zip(towards).map(|(a, b)| a * b).sum::<f32>().max(0.0);
    let highlight = facing(unit([lamp[0], lamp[1], lamp[2] + 1.0])).powi(48);
    let (diffuse, rim) = (0.4 + 0.8 * facing(lamp), (1.0 - normal[2]).powi(2));
    colour.map(|channel| {
        (f32::from(channel) * diffuse + 255.0 * (0.55 * highlight + 0.5 * rim)) as u8
    })
}
