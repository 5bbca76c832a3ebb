//! Labels that the mesh, the time step or the size of the domain may have made, and their cures.
//!
//! `benches/labels.py` measures these thresholds against coarser meshes and smaller domains.

use super::label::Name;
use super::letters::tree;
use super::{Caveat, Pattern, Regime, brief};
use crate::domain::{Grid, Mesh};
use crate::measure::{Features, MESH_NOISE};

type Label<N = Regime> = super::Label<N>;

/// With finer detail than this, in mesh spacings, v sits on single points of the mesh.
const PINNED_DETAIL: f64 = 4.8;
/// With finer detail than this, fronts catch on the mesh if they are thin.
const LEAST_DETAIL: f64 = 6.0;
/// In mesh spacings. Wider edges beside fine detail are those of a field with a crease.
const THIN_EDGE: f64 = 2.4;
/// The least detail on Pearson's own mesh, at which the borders were drawn. A cure aims at it.
const SOUND_DETAIL: f64 = 8.4;
/// Stands in for the detail in tables that lack it: an edge of fewer mesh spacings is a step.
const LEAST_EDGE_POINTS: f64 = 2.0;
/// A domain narrower than this many edge widths, or three spots, forces its shape on the pattern.
pub(super) const LEAST_DOMAIN: f64 = 12.0;
/// The domain that a cure aims at. Pearson's has 50 to 100.
const WIDE_DOMAIN: f64 = 60.0;
/// In a solid, the same two are what can be afforded: a wavelength and a half, and six.
const SOLID_DOMAINS: [f64; 2] = [6.0, 24.0];
/// A start that dies where it stands moves u less than this on average, even if it fills the domain.
const CROSSED: f64 = 0.55;
/// On a mesh with no room for a confident pattern, a start can meet itself and die after this.
const CRAMPED: f64 = 0.35;
/// A concentration that is further below zero than this is no rounding error.
const NEGATIVE: f64 = -1e-3;
/// The feed brings u to 1 and no further. The rest leaves room for a noisy start.
const HIGHEST_U: f64 = 1.05;
/// No cure asks for more than this factor at once.
const MOST_GROWTH: f64 = 16.0;
/// Advised meshes are multiples of this, or in a solid of half of it.
const ROUND_SIDE: usize = 32;

/// The mesh that a field lies on. Its length serves only to spell a cure.
#[derive(Clone, Copy)]
pub(crate) struct FieldExtent {
    pub mesh: Mesh,
    pub length: f64,
    /// Whether the user asked for a domain of this size, so that it is no fault if it is small.
    pub is_wanted: bool,
}

impl FieldExtent {
    pub fn of(grid: &Grid) -> Self {
        Self { mesh: grid.mesh, length: grid.length, is_wanted: false }
    }

    fn grown(self, factor: f64) -> Mesh {
        let mesh = self.mesh;
        let (most, round) = if mesh.is_solid() {
            (MOST_GROWTH.sqrt(), ROUND_SIDE / 2)
        } else {
            (MOST_GROWTH, ROUND_SIDE)
        };
        let nx = ((mesh.nx as f64 * factor.min(most)) as usize).next_multiple_of(round);
        mesh.resized(|len| if mesh.nx > 1 { (len * nx).div_ceil(mesh.nx) } else { 2 * len })
    }

    fn size_flag(mesh: Mesh) -> String {
        let is_square = mesh == Mesh::square(mesh.nx);
        if is_square { format!("--size {}", mesh.nx) } else { format!("--size {mesh}") }
    }

    /// The flags for a mesh that is at least this many times as fine.
    fn finer(self, factor: f64) -> String {
        format!("{} --length {}", Self::size_flag(self.grown(factor)), self.length as f32)
    }

    /// The flags for a domain that is at least this many times as wide, with the same spacing.
    fn wider(self, factor: f64) -> String {
        let mesh = self.grown(factor);
        let length = self.length / self.mesh.nx as f64 * mesh.nx as f64;
        format!("{} --length {}", Self::size_flag(mesh), length as f32)
    }
}

/// Withdraws the label of a field that holds a value which the equations cannot reach.
pub(super) fn check_values(label: Label, [low, high]: [f64; 2], domain: FieldExtent) -> Label {
    let cause = match [low, high] {
        _ if low < NEGATIVE => format!("u is negative (u_min {})", brief(low)),
        _ if high > HIGHEST_U => format!("u is above 1 (u_max {})", brief(high)),
        _ => return label,
    };
    let cure = format!("use {} and a quarter of the --dt", domain.finer(2.0));
    label.withdrawn(Caveat::UnreachableValue, format!("{cause}, which no reaction causes; {cure}"))
}

/// Doubts a red field whose pattern had run out of room. Waves meet themselves around a periodic
/// domain, and turbulence in a small one dies by chance.
pub(super) fn check_extinction(label: Label, features: &Features, domain: FieldExtent) -> Label {
    let side = domain.mesh.longest() as f64;
    let least = if side < Regime::RESOLUTION.domain * THIN_EDGE { CRAMPED } else { CROSSED };
    match features.motion.travel {
        Some(travel) if travel > least && label.name == Some(Regime::Red) => {
            let doubt = format!(
                "a pattern crossed the domain first (travel {}), and may last with {} or another --start",
                brief(travel),
                domain.wider(2.0)
            );
            label.doubted(Caveat::DiedOut, &doubt)
        }
        _ => label,
    }
}

fn is_pinned(features: &Features) -> bool {
    let is_thin = features.shape.edge_points.is_some_and(|edge| edge < THIN_EDGE);
    let least = if is_thin { LEAST_DETAIL } else { PINNED_DETAIL };
    features.shape.detail_points.is_some_and(|detail| detail < least)
}

/// Withdraws or doubts the label of a pattern that is too fine for its mesh.
pub(super) fn check_mesh<N: Name>(
    label: Label<N>,
    features: &Features,
    domain: FieldExtent,
) -> Label<N> {
    let (shape, needs) = (&features.shape, N::RESOLUTION);
    if let Some(noise) = shape.mesh_noise.filter(|&noise| noise > MESH_NOISE) {
        let reason = format!(
            "noise or a checkerboard of single points (mesh_noise {noise:.2}); use a smaller --dt, or {}",
            domain.finer(2.0)
        );
        return Label { runner_up: None, ..label.withdrawn(Caveat::Checkerboard, reason) };
    }
    let Some(detail) = shape.detail_points else { return label };
    let advice =
        format!("(detail_points {detail:.1}); use {}", domain.finer(SOUND_DETAIL / detail));
    if needs.is_lost_when_pinned && is_pinned(features) {
        label.withdrawn(Caveat::CoarseMesh, format!("the mesh is too coarse {advice}"))
    } else if detail < needs.detail && (label.caveat.is_none() || !needs.is_lost_when_pinned) {
        label.doubted(Caveat::CoarseMesh, &format!("the mesh is coarse {advice}"))
    } else if label.caveat.is_some() {
        label
    } else {
        // A label near a border loses much by this, and one far from any loses little.
        let power = 1.0 + needs.border_blur * (SOUND_DETAIL - detail).max(0.0);
        Label { confidence: label.confidence.map(|confidence| confidence.powf(power)), ..label }
    }
}

/// Withdraws the label of a row that has no `detail_points`, if its edges are steps of the mesh.
pub(super) fn check_edges(label: Label, features: &Features, domain: FieldExtent) -> Label {
    // Phase turbulence has no edges to measure the mesh by.
    let has_edges = features.shape.detail_points.is_none() && label.name != Some(Regime::Beta);
    let is_step = |edge: &f64| has_edges && *edge < LEAST_EDGE_POINTS;
    let Some(edge) = features.shape.edge_points.filter(is_step) else { return label };
    let cure = domain.finer(2.0);
    let reason = format!("the mesh is too coarse (edge_points {edge:.1}); use {cure}");
    label.withdrawn(Caveat::CoarseMesh, reason)
}

impl Label<Pattern> {
    /// Withdraws a pattern in a plane or a solid if the numerics have made its regime.
    pub fn given_numerics_of(self, regime: &Label, features: &Features) -> Self {
        let is_withdrawn = regime.confidence == Some(0.0) && regime.runner_up.is_some()
            || features.shape.is_solid() && is_pinned(features);
        match (regime.caveat, &regime.reason) {
            (Some(caveat @ (Caveat::UnreachableValue | Caveat::CoarseMesh)), Some(reason))
                if is_withdrawn || caveat == Caveat::UnreachableValue =>
            {
                self.withdrawn(caveat, reason.clone())
            }
            _ => self,
        }
    }
}

/// Withdraws or doubts the label of a pattern that has too little room, or too few parts.
pub(super) fn check_room<N: Name>(
    label: Label<N>,
    features: &Features,
    domain: FieldExtent,
) -> Label<N> {
    let (shape, needs) = (&features.shape, N::RESOLUTION);
    let Some(edges) = shape.domain_edges.filter(|_| label.name.is_some_and(N::needs_room)) else {
        return label;
    };
    let objects = shape.blue_components.zip(shape.red_components).map_or(0.0, |(a, b)| a.max(b));
    let is_few = objects < needs.objects;
    let [least, wide] =
        if domain.mesh.is_solid() { SOLID_DOMAINS } else { [LEAST_DOMAIN, WIDE_DOMAIN] };
    let advice = || format!("(domain_edges {edges:.1}); use {}", domain.wider(wide / edges));
    if edges < needs.domain && domain.is_wanted {
        label
    } else if edges < needs.domain && (edges < least || is_few) {
        label.withdrawn(Caveat::SmallDomain, format!("the domain is too small {}", advice()))
    } else if edges < needs.domain {
        label.doubted(Caveat::SmallDomain, &format!("the domain is small {}", advice()))
    } else if is_few && tree::OPEN_GROUND.holds(features) {
        // A maze too is one or two objects, but it leaves no open ground.
        let doubt = "one or two objects make no pattern; try another --start or --seed";
        label.doubted(Caveat::FewObjects, doubt)
    } else {
        label
    }
}
