//! The columns of the table of cells, group by group, each with its name and its place in a row.

use std::sync::Arc;

use serde_json::Value;

use super::column::{Column, Kind};
use crate::domain::Boundary;
use crate::measure::{ConvergenceMetrics, Level, Motion, Shape};
use crate::profile::Profile;
use crate::spec::{Point, Spec, free_name};
use crate::store::{Row, peaks};

/// The features that mean something only in the unit of a profile.
const NEEDING_A_UNIT: [&str; 3] = ["blue_level", "red_level", "bare_share"];

/// The column of a field of the row. It has the field's name unless another is given.
macro_rules! column {
    ($name:expr => $($path:tt)+) => {
        Column::field($name, move |row: &Row| &row.$($path)+, move |row: &mut Row| &mut row.$($path)+)
    };
    ($group:ident.$field:ident) => {
        column!(stringify!($field) => $group.$field)
    };
    ($field:ident) => {
        column!(stringify!($field) => $field)
    };
}

/// Returns the column name of a feature of the measured `species`, or `None` if the feature does
/// not apply to the model. The code calls the values in a spot blue and the values around it red.
/// For a model without a profile, the columns call them peak and ground.
pub(crate) fn feature_name(
    feature: &str,
    species: &str,
    profile: Option<&Profile>,
) -> Option<String> {
    let [peak, ground] = profile.map_or(["peak", "ground"], |it| [it.base_state, it.ground_state]);
    let name = match feature.split_once('_') {
        Some(("u", rest)) => format!("{species}_{rest}"),
        _ => feature.replace("blue_", &format!("{peak}_")).replace("red_", &format!("{ground}_")),
    };
    (profile.is_some() || !NEEDING_A_UNIT.contains(&feature)).then_some(name)
}

pub(crate) fn identity(spec: &Spec) -> Vec<Column<Row>> {
    let mut columns = vec![column!(cell)];
    for (index, parameter) in spec.model.parameters.iter().enumerate() {
        // A swept length or time has one column, which is both a parameter and one of the numerics.
        let [is_length, is_time] =
            ["length", "time"].map(|key| spec.swept_axis(key) == Some(index));
        columns.push(Column::real(
            &parameter.name,
            move |row: &Row| row.parameters.values[index],
            move |row, value| {
                row.parameters.values[index] = value;
                if is_length {
                    row.numerics.grid.length = value;
                } else if is_time {
                    row.numerics.time = value;
                }
            },
        ));
    }
    columns.extend([column!(parameters.dt), column!(parameters.tolerance)]);
    for (index, name) in spec.model.species.iter().enumerate() {
        if spec.grid.boundary.any(Boundary::Dirichlet) {
            columns.push(Column::real(
                format!("{name}_wall"),
                move |row: &Row| row.parameters.walls[index],
                move |row, value| row.parameters.walls[index] = value,
            ));
        }
    }
    columns.extend(numerics(spec).into_iter().filter(|it| spec.swept_axis(&it.name).is_none()));
    if spec.model.growth.is_some() {
        let spec = spec.clone();
        columns.push(Column::derived("final_length", Kind::Real, move |row: &Row| {
            row.final_grid(&spec).length.into()
        }));
    }
    columns.extend([
        column!(start),
        column!(seed),
        column!(replicate),
        column!(status),
        column!(t_end),
    ]);
    columns
}

pub(crate) fn numerics(spec: &Spec) -> Vec<Column<Row>> {
    let mut columns = vec![
        column!("scheme" => numerics.integrator),
        column!(numerics.precision),
        column!("length" => numerics.grid.length),
        column!("nx" => numerics.grid.mesh.nx),
        column!("ny" => numerics.grid.mesh.ny),
    ];
    columns.extend(spec.grid.mesh.is_solid().then(|| column!("nz" => numerics.grid.mesh.nz)));
    columns.extend([column!(numerics.time), column!("sample_interval" => numerics.interval)]);
    columns.into_iter().map(Column::optional).collect()
}

pub(crate) fn attempts() -> Vec<Column<Row>> {
    vec![
        column!(attempts.length_from),
        column!(attempts.attempts),
        column!(attempts.retried),
        column!(attempts.flaw),
    ]
}

/// Returns the columns of the labels. Unprefixed names such as `confidence` refer to the regime if
/// the model has a profile, and otherwise to the pattern.
pub(crate) fn label(spec: &Spec) -> Vec<Column<Row>> {
    let mut columns = match spec.profile.is_some() {
        true => vec![
            column!("regime" => regime.name),
            column!(regime.runner_up),
            column!(regime.confidence),
            column!(family),
            column!(regime.dynamics),
            column!(regime.reason),
            column!(regime.caveat),
            column!("pattern" => pattern.name),
            column!("pattern_confidence" => pattern.confidence),
            column!("pattern_reason" => pattern.reason),
        ],
        false => vec![
            column!("regime" => regime.name),
            column!("pattern" => pattern.name),
            column!(pattern.runner_up),
            column!(pattern.confidence),
            column!(pattern.dynamics),
            column!(pattern.reason),
            column!(pattern.caveat),
        ],
    };
    columns.extend([
        column!(discovery.found_from),
        column!(discovery.pattern_from_noise),
        column!(discovery.nucleus),
        column!(discovery.front_velocity),
        column!(extinct),
    ]);
    let peaks = peaks(spec);
    let phase = move |row: &Row| row.phase(peaks).map(<&str>::from).into();
    columns.extend(spec.grid.mesh.is_solid().then(|| Column::derived("phase", Kind::Text, phase)));
    columns
}

pub(crate) fn linear(spec: &Spec) -> Vec<Column<Row>> {
    let mut columns = vec![
        column!("linear_region" => linear.region),
        column!(linear.states),
        column!(linear.stable_states),
    ];
    let kind = spec.profile.map_or("steady", |profile| profile.base_state);
    for (index, name) in spec.model.species.iter().enumerate() {
        columns.push(column!(format!("{name}_{kind}") => linear.state[index]));
    }
    columns.extend([
        column!(linear.eig_re),
        column!(linear.eig_im),
        column!(linear.q_max),
        column!(linear.growth_max),
    ]);
    columns
}

/// Returns the column name of a statistic of a species. The maximum of a species named `q` or
/// `growth` gets `_field`, because `q_max` and `growth_max` are columns of linear theory.
fn level_name(species: &str, level: &str) -> String {
    let infix = if level == "max" && ["q", "growth"].contains(&species) { "_field" } else { "" };
    format!("{species}{infix}_{level}")
}

/// Returns the columns that a single frame determines: the statistics of each species, and the
/// shape features of the measured species.
pub(crate) fn frame_columns(spec: &Spec) -> [Vec<Column<Row>>; 2] {
    let mut columns = Vec::new();
    for (index, name) in
        spec.model.species.iter().enumerate().filter(|&(index, _)| index != spec.measured())
    {
        for &(feature, get, get_mut) in Level::FIELDS {
            columns.push(Column::field(
                level_name(name, feature),
                move |row: &Row| get(&row.levels[index]),
                move |row: &mut Row| get_mut(&mut row.levels[index]),
            ));
        }
    }
    let name = &spec.model.species[spec.measured()];
    columns.extend([
        column!(format!("{name}_mean") => features.u_mean),
        column!(format!("{name}_std") => features.u_std),
        column!(format!("{name}_min") => features.u_min),
        column!(level_name(name, "max") => features.u_max),
    ]);
    let applies = |name| spec.grid.mesh.is_solid() || !Shape::OF_SOLIDS.contains(name);
    let shape =
        Shape::FIELDS.iter().filter(|field| applies(&field.0)).map(|&(name, get, get_mut)| {
            Column::field(
                name,
                move |row: &Row| get(&row.features.shape),
                move |row: &mut Row| get_mut(&mut row.features.shape),
            )
        });
    [columns, shape.filter_map(|column| named_for(spec, column)).collect()]
}

pub(crate) fn motion(spec: &Spec) -> Vec<Column<Row>> {
    let motion = Motion::FIELDS.iter().map(|&(name, get, get_mut)| {
        Column::field(
            name,
            move |row: &Row| get(&row.features.motion),
            move |row: &mut Row| get_mut(&mut row.features.motion),
        )
    });
    motion.filter_map(|column| named_for(spec, column)).collect()
}

/// A feature's column under the name that it has in this model, if it means anything there.
fn named_for(spec: &Spec, column: Column<Row>) -> Option<Column<Row>> {
    feature_name(&column.name, &spec.model.species[spec.measured()], spec.profile)
        .map(|name| column.renamed(name))
}

pub(crate) fn studies(spec: &Spec) -> Vec<Column<Row>> {
    let mut columns = vec![column!(lyapunov), column!(lyapunov_error)];
    columns.extend(spec.profile.map(|_| column!(regime_refined)));
    columns.extend([
        column!(pattern_refined),
        column!(verified),
        column!(refine_level),
        column!(path_stop),
        column!(direction),
    ]);
    for &(name, get, get_mut) in ConvergenceMetrics::FIELDS {
        columns.push(Column::field(
            format!("{name}_refined"),
            move |row: &Row| get(&row.refined_metrics),
            move |row: &mut Row| get_mut(&mut row.refined_metrics),
        ));
        columns.push(Column::derived(format!("{name}_change"), Kind::Real, move |row: &Row| {
            (*get(&row.refined_metrics.change_from(&row.features))).into()
        }));
    }
    columns
}

/// The other columns of a list of points, each under a name that is not `taken`.
pub(crate) fn notes(spec: &Spec, mut taken: Vec<String>) -> Vec<Column<Row>> {
    let points = if spec.note_names().next().is_some() { spec.points() } else { Vec::new() };
    let cells_per_point = spec.cells_per_point();
    let mut columns = Vec::new();
    for name in spec.note_names() {
        let is_anothers = |new: &str| new != name && spec.note_names().any(|old| old == new);
        let column = free_name(name, |new| taken.iter().any(|old| old == new) || is_anothers(new));
        taken.push(column.clone());
        let note = |point: &Point| spec.listed[point.listed?].notes.get(name).cloned();
        let values: Arc<[Value]> =
            points.iter().map(|point| note(point).unwrap_or_default()).collect();
        let kind = Kind::like(values.iter().find(|value| !value.is_null()));
        let numbering = spec.numbering.clone();
        let get = move |row: &Row| {
            values.get(numbering.index_of(row.cell) / cells_per_point).cloned().unwrap_or_default()
        };
        columns.push(Column::derived(column, kind, get));
    }
    columns
}
