//! Tests of the labels of synthetic fields. Simulated fields are tested through the command line.

use std::f64::consts::TAU;

use super::*;
use crate::domain::Mesh;
use crate::measure::tests::{Scene, from_lattice, scene, wrapped};

/// The profile of a blue region, with an edge wide enough for the mesh to resolve.
fn blue_within(depth: f64) -> f64 {
    crate::measure::tests::blue_within(0.7 * depth)
}

fn label(features: &Features) -> Label {
    super::label(features, FieldExtent { is_wanted: false, mesh: Mesh::square(256), length: 2.5 })
}

fn spots() -> Features {
    scene(|x, y, _| blue_within(0.045 - from_lattice(x, y))).watched(1000)
}

fn named(features: &Features) -> (Regime, Family, Dynamics) {
    let label = label(features);
    (label.name.unwrap(), label.family(features).unwrap(), label.dynamics.unwrap())
}

#[test]
fn uniform_fields() {
    let flat = |level: fn(f64) -> f64| {
        let (regime, _, dynamics) =
            named(&Scene { side: 16, ..scene(|_, _, time| level(time)) }.watched(2000));
        (regime, dynamics)
    };
    assert_eq!(flat(|_| 1.0), (Regime::Red, Dynamics::Steady));
    assert_eq!(flat(|_| 0.3), (Regime::Blue, Dynamics::Steady));
    assert_eq!(flat(|t| 0.4 + 0.3 * (t / 50.0).sin()), (Regime::Blue, Dynamics::Oscillating));
    assert_eq!(flat(|t| 0.5 + 1e-4 * t), (Regime::Unclassified, Dynamics::Unsettled));
}

#[test]
fn still_lattices_and_lone_spots() {
    assert_eq!(named(&spots()), (Regime::Lambda, Family::Spots, Dynamics::Steady));
    let holes = scene(|x, y, _| blue_within(from_lattice(x, y) - 0.045)).watched(1000);
    assert_eq!(named(&holes), (Regime::Delta, Family::Holes, Dynamics::Steady));
    let apart = |x, y| wrapped(x, 0.5).hypot(wrapped(y, 1.0));
    let lone = |sign: f64| scene(|x, y, _| blue_within(sign * (0.04 - apart(x, y)))).watched(1000);
    assert_eq!(named(&lone(1.0)).0, Regime::Nu);
    assert_eq!(named(&lone(-1.0)).0, Regime::Iota);
}

#[test]
fn foams_are_told_apart_by_their_walls() {
    let wall = |x, y| 0.02 - wrapped(x, 0.5).min(wrapped(y, 0.5));
    let foam = |sign: f64| scene(|x, y, _| blue_within(sign * wall(x, y))).watched(1000);
    assert_eq!(named(&foam(1.0)), (Regime::Rho, Family::Foam, Dynamics::Steady));
    assert_eq!(named(&foam(-1.0)), (Regime::Sigma, Family::Foam, Dynamics::Steady));
}

#[test]
fn stripes_are_gamma_only_if_they_oscillate() {
    let stripes = |shift: fn(f64) -> f64| {
        let u = |x: f64, _, time| 0.55 + 0.15 * (TAU * x / 0.125 + shift(time)).sin();
        named(&scene(u).watched(1000))
    };
    let swaying = stripes(|time| 0.3 * (time / 25.0).sin());
    assert_eq!(swaying, (Regime::Gamma, Family::Stripes, Dynamics::Oscillating));
    let (regime, family, dynamics) = stripes(|time| time / 2000.0);
    assert_ne!(regime, Regime::Gamma);
    assert_eq!((family, dynamics), (Family::Stripes, Dynamics::Moving));
}

#[test]
fn an_oscillation_that_loses_phase_coherence_is_chaotic() {
    let swaying = |wander: f64| {
        let u = |x: f64, y: f64, time: f64| {
            let pace = 1.0 + wander * (5.0 * y + (time / 700.0).powi(2) / 9.0).sin();
            0.55 + 0.15 * (TAU * x / 0.125 + 0.3 * (pace * time / 25.0).sin()).sin()
        };
        named(&Scene { side: 128, ..scene(u) }.watched(5000)).2
    };
    assert_eq!([swaying(0.0), swaying(0.05)], [Dynamics::Oscillating, Dynamics::Chaotic]);
}

#[test]
fn confidence_falls_to_a_half_at_a_border_and_the_reason_names_the_feature() {
    let mut features = spots();
    features.shape.detail_points = Some(7.1);
    assert!(label(&features).confidence.unwrap() < 0.9, "a coarser mesh blurs the borders");
    features.shape.detail_points = Some(10.0);
    assert!(label(&features).confidence.unwrap() > 0.9);
    features.shape.spot_share = Some(0.949);
    let label = label(&features);
    assert_eq!([label.name, label.runner_up], [Regime::Eta, Regime::Lambda].map(Some));
    assert!((label.confidence.unwrap() - 0.5).abs() < 0.05);
    assert!(label.reason.unwrap().contains("spot_share 0.95"));
}

#[test]
fn it_abstains_with_a_reason_and_keeps_its_guess() {
    let whole = spots();
    let changes: [(fn(&mut Features), _); 7] = [
        (|features| features.u_min = Some(-0.2), "u is negative"),
        (|features| features.u_max = Some(1.2), "u is above 1"),
        (|features| features.motion = Default::default(), "one frame"),
        (|features| features.motion.observed_time = Some(300.0), "too short"),
        (|features| features.motion.spread_rate = Some(3e-4), "still spreading"),
        (|features| features.shape.domain_edges = Some(6.0), "too small"),
        (|features| features.shape.detail_points = Some(4.5), "use --size 480"),
    ];
    for (change, cause) in changes {
        let mut features = whole.clone();
        change(&mut features);
        let label = label(&features);
        assert_eq!([label.name, label.runner_up], [Regime::Unclassified, Regime::Lambda].map(Some));
        assert_eq!(label.confidence, Some(0.0));
        assert!(label.reason.unwrap().contains(cause), "{cause}");
    }
}

#[test]
fn a_cell_without_features_has_no_label() {
    assert_eq!(label(&Features::default()), Label::default());
}

#[test]
fn leaf_weights_sum_to_one_and_reach_every_patterned_regime() {
    let leaves = tree::ROOT.leaves(&spots());
    assert!((leaves.iter().map(|leaf| leaf.weight).sum::<f64>() - 1.0).abs() < 1e-6);
    let reached: std::collections::HashSet<_> = leaves.iter().map(|leaf| leaf.name).collect();
    assert_eq!(reached.len(), 17);
}
