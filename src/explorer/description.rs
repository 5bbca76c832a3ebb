//! Everything that the page is told of a run, but for its cells and their pictures.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Map, Value, json};
use strum::VariantArray;

use super::program::LiveModel;
use super::{assets, curves};
use crate::classify::Outcome;
use crate::domain::narrowed;
use crate::figure::{ColourMap, hex, outcome_colour};
use crate::model::{ModelFile, Outline};
use crate::profile::MAP_AXES;
use crate::spec::values::Values;
use crate::spec::{Spec, Start, read_field};
use crate::store::{Row, Run};
use crate::sweep::final_field;

/// Stored starts are embedded while they have at most this many points in all.
const START_POINTS: usize = 1 << 18;

/// The `Run` of `run.js`.
pub(super) fn of(run: &Run, rows: &[Row], program: &LiveModel) -> Value {
    let (spec, is_plain) = (&run.spec, program.spatial_ends.is_some());
    let regimes = Outcome::all().map(|outcome| {
        json!({
            "name": outcome.name(),
            "letter": outcome.letter(),
            "words": outcome.words(),
            "colour": hex(outcome_colour(outcome)),
        })
    });
    let presets = spec.profile.iter().filter(|_| is_plain).flat_map(|it| it.presets).map(|it| {
        json!({"name": it.name, "place": it.place, "start": it.start, "seed": it.seed.to_string()})
    });
    let starts = spec.profile.iter().flat_map(|it| it.starts).map(|start| {
        (start.name, json!({"noise": start.noise, "has_random_shapes": start.has_random_shapes}))
    });
    let spatial_map = program.spatial_ends.zip(spec.profile);
    let maps = ColourMap::VARIANTS
        .iter()
        .map(|map| (map.to_string(), BASE64_STANDARD.encode(map.table().as_flattened()).into()));
    let published = run.published_map(rows).into_iter().flat_map(|it| (it.published)());
    let marks = published.map(|point| json!({"place": point.place, "regime": point.label}));
    // Only a path's commands name the run, and they must find it from any folder.
    let dir = spec.is_path().then(|| std::path::absolute(&run.dir).ok()).flatten();
    json!({
        "dir": dir.map(|dir| dir.display().to_string()),
        "complete": run.manifest.complete,
        "spec": spec.to_json(),
        "seed": spec.seed.to_string(),
        "model": model(spec, program),
        "label": if run.schema.blank.has_letters { "regime" } else { "pattern" },
        "cells_per_point": spec.cells_per_point(),
        "order": (!spec.numbering.is_plain()).then(|| spec.numbering.order()),
        "profile": spec.profile.map(|profile| profile.name),
        "has_closed_forms": is_plain,
        "spatial_map": spatial_map.map(|(ends, it)| json!({"ends": ends, "start": it.spatial_map.start})),
        "named_starts": Value::from_iter(starts),
        "start_size": spec.protocol.map(|protocol| protocol.start_size),
        "stored_starts": stored_starts(spec),
        "regimes": regimes.collect::<Value>(),
        "presets": presets.collect::<Value>(),
        "colour_maps": maps.collect::<Map<_, _>>(),
        "colour_range": spec.profile.map(|profile| profile.colour_range),
        "author": spec.profile.map(|profile| profile.author),
        "published": marks.collect::<Value>(),
        "curves": if is_plain { Vec::new() } else { curves::slices(spec, rows) },
        "shaders": Value::from_iter(assets::SHADERS.iter().copied()),
        "steps": program.steps(),
    })
}

fn model(spec: &Spec, program: &LiveModel) -> Value {
    let model = &program.model;
    let parameters =
        model.parameters.iter().zip(&spec.axes).enumerate().map(|(index, (parameter, axis))| {
            let is_listed = spec.listed.iter().any(|listed| listed.own[index].is_some());
            let named = spec.profile.and_then(|profile| profile.parameters.get(index));
            json!({
                "name": parameter.name,
                "flag": named.map(|it| it.flag),
                "title": named.filter(|_| MAP_AXES.contains(&index)).map(|it| it.label),
                "free": parameter.is_free,
                "setting": spec.is_setting(index),
                "log": axis.is_log(),
                "listed": is_listed && axis.given.is_none(),
                "grid": (spec.has_grid() && spec.plane.contains(&index)).then_some(&axis.values),
                "formula": axis.given.as_ref().and_then(Values::formula),
            })
        });
    let is_built_in =
        ModelFile::built_in(model.name()).is_ok_and(|file| json!(file) == json!(spec.model.file));
    let is_plain = program.spatial_ends.is_some();
    let names = |axes: &[usize]| -> Vec<String> {
        axes.iter().map(|&axis| spec.axes[axis].name.to_string()).collect()
    };
    let mut axes = if is_plain { names(&MAP_AXES) } else { names(&spec.plane) };
    // The first parameter of a profile's map runs up.
    if spec.profile.is_some() {
        axes.reverse();
    }
    json!({
        "name": model.name(),
        "built_in": is_built_in,
        "implied": is_plain,
        "species": model.species,
        "watched": spec.watched,
        "measured": spec.measured(),
        "parameters": parameters.collect::<Value>(),
        "plane": if spec.is_spatial_map() { names(&MAP_AXES) } else { names(&spec.plane) },
        "axes": axes,
        "varies": !model.is_homogeneous(),
        "depends_on_time": model.depends_on_time(),
        "forced": model.is_forced(),
        "general_walls": model.walls.are_general,
        "open_walls": model.has_open_walls(),
        "wall_conditions": spec.wall_conditions(None),
        "fixed_sides": model.fixed_sides(),
        "shape": model.shape.as_ref().map(|shape| match &shape.outline {
            Outline::Disc => json!({"kind": "disc"}),
            Outline::Expression(_) => json!({"kind": "expression"}),
            Outline::Picture(mesh, inside) => {
                let runs = inside.chunk_by(|a, b| a == b).map(<[bool]>::len);
                json!({"kind": "picture", "sides": [mesh.nx, mesh.ny], "begins_inside": inside[0], "runs": Value::from_iter(runs)})
            }
        }),
        "noisy": model.is_noisy(),
        "order": model.order(),
        "reaction_diffusion": model.is_reaction_diffusion(),
        "powers": Value::from_iter(model.powers.iter().map(|it| json!({"laplacians": it.laplacians, "along": it.along}))),
    })
}

/// The starts that are fields, by name, as float32. One that has since been moved is left out.
fn stored_starts(spec: &Spec) -> Value {
    let fields = spec.starts.iter().filter_map(|start| {
        let field = match start {
            Start::Noise
            | Start::Search
            | Start::Init
            | Start::Named(_)
            | Start::Landscape(_)
            | Start::Picture(_) => return None,
            Start::File(path) => read_field(path, &spec.model),
            Start::Cell(dir, cell) => final_field(dir, *cell, &spec.model.species),
        };
        let values = narrowed(&field.ok().filter(|field| field.mesh == spec.first_mesh())?.values);
        Some((start.to_string(), BASE64_STANDARD.encode(bytemuck::cast_slice(&values)).into()))
    });
    Value::Object(fields.take(START_POINTS / spec.first_mesh().points()).collect())
}
