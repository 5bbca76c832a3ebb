//! The features of one frame.

use super::features::finite;
use super::phases::{Component, Phases};
use super::space::squared;
use super::spectrum::Rings;
use super::{MESH_NOISE, Shape, Space, coverage, detail, order, outline, solid};

/// A component is a spot or a hole if its elongation is below this, which is that of a shape about
/// twice as long as it is wide.
const MAX_BLOB_ELONGATION: f64 = 1.25;
/// The field is flat where its slope is below this share of the typical slope of an edge.
const FLAT_SLOPE: f64 = 0.1;
/// Gaps between pulses that are within this factor of the median gap are averaged to give the
/// spacing.
const MAX_GAP_RATIO: f64 = 1.3;
/// A wavelength is reported only if the domain holds this many of it. That is two, less a margin
/// for the width of a spectral band.
const MIN_WAVES: f64 = 1.8;

pub(super) fn measure(space: &Space, u: &[f32], rings: &Rings) -> Shape {
    let (wavelength, sharpness) = rings.peak();
    let mesh_noise = finite(rings.mesh_noise());
    if mesh_noise.is_none_or(|noise| noise > MESH_NOISE) {
        return Shape { mesh_noise: mesh_noise.or(Some(1.0)), ..Shape::default() };
    }
    let gradient = space.gradient(u);
    let slopes: Vec<_> =
        space.select(&gradient).iter().map(|slope| squared(slope).sqrt()).collect();
    // Weighting each slope by its square leaves out the flat parts, however large they are.
    let moment = |power| slopes.iter().map(|slope| slope.powi(power)).sum::<f64>();
    let edge_slope = moment(3) / moment(2);
    let mut phases = Phases::new(space, u);
    let [blue_level, red_level] = phases.levels;
    let edge = (red_level - blue_level) / edge_slope;
    let count = |blue| phases.components.iter().filter(|part| part.blue == blue).count() as f64;
    let share = |count: usize| Some(count as f64 / slopes.len() as f64);
    let longest = space.mesh.longest();
    let is_line = space.mesh.dimensions() < 2;
    let spacing = if is_line {
        pulse_spacing(space, &phases)
    } else {
        // A wavelength that fits less than twice reflects the size of the domain, and not the
        // pattern.
        Some(wavelength).filter(|&wavelength| wavelength <= longest as f64 / MIN_WAVES)
    };
    let [blue_euler, red_euler] = phases.euler(space, u);
    let shape = Shape {
        wavelength: spacing.and_then(|spacing| finite(spacing * space.dx)),
        sharpness: finite(sharpness),
        mesh_noise,
        edge_width: finite(edge * space.dx),
        domain_edges: finite(space.width() as f64 / edge),
        edge_points: finite(edge),
        detail_points: finite(detail::points(space, u)),
        blue_fraction: share(
            space.select(u).iter().filter(|&&value| value < phases.threshold).count(),
        ),
        blue_level: finite(blue_level),
        red_level: finite(red_level),
        flat_share: share(slopes.iter().filter(|&&slope| slope < FLAT_SLOPE * edge_slope).count()),
        blue_components: Some(count(true)),
        red_components: Some(count(false)),
        blue_euler: Some(blue_euler),
        red_euler: Some(red_euler),
        ..Shape::default()
    };
    if space.mesh.is_solid() {
        return solid::add(space, u, &phases, &gradient, shape);
    }
    let perimeter = if is_line {
        // A periodic line has as many interfaces as components, and a line between walls has one
        // fewer.
        (phases.components.len() - usize::from(space.boundary.has_walls())) as f64
    } else {
        outline::trace(space, u, &mut phases);
        phases.components.iter().map(|part| part.perimeter).sum::<f64>() / 2.0
    };
    let (points, blue) = (slopes.len() as f64, shape.blue_fraction.unwrap_or_default());
    let shape = Shape {
        outline: finite(if is_line { perimeter } else { perimeter / points.sqrt() }),
        plateau: finite(2.0 * blue.min(1.0 - blue) * points / perimeter / edge),
        vacancy: finite(coverage::vacancy(space, &phases, wavelength)),
        ..shape
    };
    if is_line {
        return shape;
    }
    let stripe_order = finite(order::stripe(space, &gradient, wavelength));
    add_blobs(space, &phases, Shape { stripe_order, ..shape })
}

/// The typical distance between neighbouring pulses or holes on a line, in mesh spacings. On a
/// periodic line the widest gap is left out of the median, because it may be space that the pattern
/// has not reached.
fn pulse_spacing(space: &Space, phases: &Phases) -> Option<f64> {
    let len = space.mesh.points() as f64;
    let are_blue = phases.is_mostly_red();
    let pulses = phases.components.iter().filter(|part| part.blue == are_blue);
    let mut places: Vec<_> =
        pulses.map(|part| (part.centre[0] + part.centre[1]).rem_euclid(len)).collect();
    places.sort_by(f64::total_cmp);
    let is_ring = !space.boundary.has_walls();
    if is_ring {
        places.push(places.first()? + len);
    }
    let mut gaps: Vec<_> = places.array_windows().map(|[left, right]| right - left).collect();
    gaps.sort_by(f64::total_cmp);
    let inner = &gaps[..gaps.len() - usize::from(is_ring)];
    let median = *inner.get(inner.len() / 2)?;
    // Centres are known only to half a mesh spacing, so the gaps near the median are averaged.
    gaps.retain(|gap| (gap / median).max(median / gap) < MAX_GAP_RATIO);
    Some(gaps.iter().sum::<f64>() / gaps.len() as f64)
}

/// Adds the features that come from the components and their outlines.
fn add_blobs(space: &Space, phases: &Phases, shape: Shape) -> Shape {
    let [blue, red] = [true, false].map(|blue| PhaseComponents::new(&phases.components, blue));
    let tips = blue.stripes.iter().map(|stripe| stripe.tips).sum::<usize>() as f64;
    let euler = shape.blue_euler.unwrap_or_default();
    // A network of stripes with three-way junctions has `tips - junctions = 2 euler`.
    let junctions = (tips - 2.0 * (euler - blue.blobs.len() as f64)).max(0.0);
    // This is the total length of the stripes, in widths of the thinner phase.
    let length = blue.perimeter / 2.0 / blue.width().min(red.width());
    let lattice = if blue.blobs.len() >= red.blobs.len() { &blue.blobs } else { &red.blobs };
    let centres: Vec<_> = lattice.iter().map(|blob| blob.centre).collect();
    let mut by_elongation: Vec<_> = blue.blobs.iter().chain(&blue.stripes).collect();
    by_elongation.sort_by(|a, b| a.elongation().total_cmp(&b.elongation()));
    let mut below = 0.0;
    let median = by_elongation.into_iter().find(|part| {
        below += part.area;
        2.0 * below >= blue.area
    });
    Shape {
        blue_largest: finite(blue.largest()),
        red_largest: finite(red.largest()),
        blue_width: finite(blue.width() * space.dx),
        red_width: finite(red.width() * space.dx),
        spot_share: finite(blue.blob_share()),
        hole_share: finite(red.blob_share()),
        elongation: median.and_then(|part| finite(part.elongation())),
        tips: Some(tips),
        junctions: Some(junctions),
        tip_rate: finite(tips / length),
        junction_rate: finite(junctions / length),
        euler_rate: finite(euler / length),
        hex_order: order::hexagonal(space, &centres),
        ..shape
    }
}

/// The components of one phase.
struct PhaseComponents<'a> {
    blobs: Vec<&'a Component>,
    stripes: Vec<&'a Component>,
    area: f64,
    perimeter: f64,
}

impl<'a> PhaseComponents<'a> {
    fn new(components: &'a [Component], blue: bool) -> Self {
        let own = components.iter().filter(|part| part.blue == blue);
        // The background around a few blobs also has a low elongation, so large components are
        // excluded.
        let domain: f64 = components.iter().map(|part| part.area).sum();
        let (blobs, stripes) = own
            .clone()
            .partition(|part| part.elongation() < MAX_BLOB_ELONGATION && part.area < domain / 4.0);
        let (area, perimeter) =
            (own.clone().map(|part| part.area).sum(), own.map(|part| part.perimeter).sum());
        Self { blobs, stripes, area, perimeter }
    }

    fn width(&self) -> f64 {
        2.0 * self.area / self.perimeter
    }

    fn largest(&self) -> f64 {
        self.blobs.iter().chain(&self.stripes).map(|part| part.area).fold(0.0, f64::max) / self.area
    }

    fn blob_share(&self) -> f64 {
        self.blobs.iter().fold(0.0, |area, blob| area + blob.area) / self.area
    }
}
