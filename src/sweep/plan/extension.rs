//! Growing a run into a larger sweep, whose cells end as they would have if it had run from scratch.

use std::collections::{HashMap, HashSet, VecDeque};

use crate::domain::{Integrator, Numerics};
use crate::error::{Error, Result, bad_input};
use crate::measure::{ConvergenceMetrics, Level};
use crate::spec::{Axis, Cell, FoundFrom, Numbering, Point, Spec};
use crate::store::{Row, Run, comparable_digests};
use crate::sweep::RunningSweep;
use crate::sweep::cell::simulation::Simulation;

/// The keys that may differ, so long as every cell of the run is still among those of the sweep.
const GROWING: [&str; 12] = [
    "feed",
    "kill",
    "du",
    "dv",
    "set",
    "dt",
    "points",
    "sample",
    "plane",
    "start",
    "replicates",
    "replicate",
];

/// What makes two cells the same: their parameters, their start and their replicate.
type CellKey = (Vec<u64>, String, u64);

/// A sweep with all its known points, including refined points, and an identifier for each start. A
/// stored start is identified by its digest.
struct Known<'a> {
    spec: &'a Spec,
    points: Vec<Point>,
    starts: Vec<String>,
}

impl<'a> Known<'a> {
    fn new(spec: &'a Spec, digests: &[String], refined: &[([f64; 2], u32)]) -> Self {
        let mut digests = digests.iter().cloned();
        let starts = spec.starts.iter().map(|start| match start.is_stored() {
            true => digests.next().unwrap_or_default(),
            false => start.to_string(),
        });
        let mut points = spec.points();
        points.extend(refined.iter().map(|&(at, _)| Point::from(at)));
        Self { spec, points, starts: starts.collect() }
    }

    fn cells(&self) -> usize {
        self.points.len() * self.spec.cells_per_point()
    }

    fn identity(&self, cell: usize) -> CellKey {
        let spec = self.spec;
        let (values, dt) = spec.values_in(&self.points, spec.numbering.index_of(cell));
        let start = self.starts[spec.start_of(cell)].clone();
        (spec.fingerprint(&values, dt), start, spec.replicate_of(cell))
    }
}

/// A run, and the larger sweep that it is to become.
pub(crate) struct Extension<'a> {
    run: &'a Run,
    spec: Spec,
    digests: &'a [String],
}

fn refusal(run: &Run, reason: &str) -> Error {
    bad_input!(
        "this sweep does not extend the run in {}: {reason}. Give the run's own value, choose another --out, or replace the run with --overwrite",
        run.dir.display()
    )
}

impl<'a> Extension<'a> {
    /// Refuses a `spec` that does not extend `run`. If the run is unfinished, only the checks that
    /// need no results are made.
    pub fn check(run: &Run, spec: &Spec, digests: &[String]) -> Result<()> {
        if run.manifest.complete {
            return Extension::new(run, spec, digests).map(drop);
        }
        let longest = if run.spec.automatic.time { 0.0 } else { run.spec.time };
        let plain = Spec { numbering: Default::default(), ..run.spec.clone() };
        let [stored, given] = comparable_digests([&run.manifest.start_digests, digests]);
        let old = Known::new(&plain, &stored, &[]);
        let reason = obstacle(run, spec, longest, plain.refinements() > 0, true)
            .or_else(|| order(&old, &Known::new(spec, &given, &[])).err());
        reason.map_or(Ok(()), |reason| Err(refusal(run, &reason)))
    }

    /// Plans the extension of a complete `run`. `digests` are the digests of the stored starts of
    /// `spec`.
    pub fn new(run: &'a Run, spec: &Spec, digests: &'a [String]) -> Result<Self> {
        let (mut longest, mut refined) = (0.0_f64, Vec::new());
        let (own_points, mut is_all_euler) = (run.spec.points().len(), true);
        for row in run.each_row()? {
            let row = row?;
            longest = longest.max(row.numerics.time);
            is_all_euler &= row.numerics.integrator == Integrator::Euler;
            if let Some(nth) = run.spec.point_of(row.cell).checked_sub(own_points) {
                let value =
                    |side: usize| run.spec.plane.get(side).map(|&it| row.parameters.values[it]);
                refined.resize(refined.len().max(nth + 1), Default::default());
                refined[nth] =
                    ([0, 1].map(|side| value(side).unwrap_or(0.0)), row.refine_level.unwrap_or(0));
            }
        }
        if let Some(reason) = obstacle(run, spec, longest, !refined.is_empty(), is_all_euler) {
            return Err(refusal(run, &reason));
        }
        let [stored, given] = comparable_digests([&run.manifest.start_digests, digests]);
        let old = Known::new(&run.spec, &stored, &refined);
        let plain = spec.points().into_iter().filter(|point| point.listed.is_none());
        let named: HashSet<_> = plain.map(|point| point.key()).collect();
        refined.retain(|&(at, _)| !named.contains(&Point::from(at).key()));
        let new = Known::new(spec, &given, &refined);
        let order = order(&old, &new).map_err(|reason| refusal(run, &reason))?;
        let spec = Spec { numbering: Numbering::new(order, refined).into(), ..spec.clone() };
        Ok(Self { run, spec, digests })
    }

    /// Makes the run, which is complete, an unfinished one of the larger sweep.
    pub fn begin(self) -> Result<()> {
        let (spec, old) = (&self.spec, &self.run.spec);
        let points = crate::sweep::Rounds::new(spec).points;
        self.run.grow(spec, self.digests.to_vec(), |mut row| {
            row.start = spec.starts[spec.start_of(row.cell)].to_string();
            row.refine_level = row.refine_level.or((spec.refinements() > 0).then_some(0));
            if !has_more_time(old, spec) || row.ends_before(spec.time) {
                return Some(row);
            }
            // This cell would end the same way with the longer time. Its `--verify` run might not,
            // so that is repeated.
            let time = std::mem::replace(&mut row.numerics.time, spec.time);
            (row.regime_refined, row.pattern_refined, row.verified) = (None, None, None);
            row.refined_metrics = ConvergenceMetrics::default();
            let is_tracked_alike = old.track_interval(time) == spec.track_interval(spec.time);
            (is_tracked_alike && steps_alike(&row, &spec.cell(&points, row.cell))).then_some(row)
        })
    }
}

fn has_more_time(old: &Spec, new: &Spec) -> bool {
    !new.automatic.time
        && new.swept_axis("time").is_none()
        && (old.automatic.time || new.time > old.time)
}

/// Returns the reason why `new` cannot extend `run`, if there is one. `longest` is the greatest
/// final time of any cell of the run. If that `is_all_euler`, naming values of dt changes none of its cells.
fn obstacle(
    run: &Run,
    new: &Spec,
    longest: f64,
    has_refined: bool,
    is_all_euler: bool,
) -> Option<String> {
    let old = &run.spec;
    let may_differ = |key: &str| match key {
        "length" | "time" | "noise" if old.swept_axis(key).or(new.swept_axis(key)).is_some() => {
            old.swept_axis(key).and(new.swept_axis(key)).is_some()
        }
        // The meshes of a growing domain depend on its final time.
        "time" => !new.automatic.time && new.time >= longest && new.model.growth.is_none(),
        "refine" => new.refinements() > old.refinements(),
        "track_every" => has_more_time(old, new),
        "save_every" if old.automatic.frames && old.cell_count() == 1 => {
            let spacings = old.frame_interval(longest).zip(new.save_every);
            spacings.is_some_and(|(before, now)| (now / before - 1.0).abs() < 1e-9)
        }
        "scheme" => {
            is_all_euler
                && old.protocol.is_some()
                && !new.automatic.scheme
                && new.integrator == Integrator::Euler
        }
        "verify" => new.verify,
        "lyapunov" => new.lyapunov,
        other => GROWING.contains(&other),
    };
    let (mut keys, stored) = (run.differing_keys(new), old.to_json());
    let walks_anew = new.is_path() && (keys.contains("time") || new.points() != old.points());
    keys.retain(|key| !may_differ(key));
    let stated = |key: &String| match &stored[key] {
        serde_json::Value::Object(_) => key.clone(),
        serde_json::Value::Null => format!("{key} (the run has none)"),
        value => format!("{key} (the run has {value})"),
    };
    let form = |axis: &Axis| {
        (axis.name.clone(), axis.given.as_ref().and_then(|it| it.formula().map(String::from)))
    };
    let reformed = [[old, new], [new, old]].into_iter().find_map(|[one, other]| {
        one.axes.iter().find(|axis| !other.axes.iter().map(form).any(|it| it == form(axis)))
    });
    let splits_a_gap = |&axis: &usize| {
        let values = old.values_of(axis);
        let is_within = |value: &f64| (values[0]..values[values.len() - 1]).contains(value);
        new.axes[axis].values.iter().any(|it| is_within(it) && !old.axes[axis].values.contains(it))
    };
    if !keys.is_empty() {
        Some(format!("it differs in {}", keys.iter().map(stated).collect::<Vec<_>>().join(", ")))
    } else if let Some(axis) = reformed {
        Some(format!("{} is defined in another way", axis.name))
    } else if old.shard.is_some() {
        Some("it is a shard, and only the merged run can grow".into())
    } else if walks_anew {
        Some("on a path each stop depends on the last, so its points and its time are fixed".into())
    } else if has_refined && (new.plane != old.plane || old.plane.iter().any(splits_a_gap)) {
        Some("a refined run keeps its plane and its spacing, and takes a higher --refine".into())
    } else {
        None
    }
}

/// Returns the index in `new` of each cell of `old`, followed by the remaining indices of `new`.
/// The error describes a cell of `old` that `new` lacks.
fn order(old: &Known, new: &Known) -> std::result::Result<Vec<usize>, String> {
    // A path, or a list with notes, may have the same cell twice.
    let mut indices: HashMap<CellKey, VecDeque<usize>> = HashMap::new();
    for index in 0..new.cells() {
        indices.entry(new.identity(index)).or_default().push_back(index);
    }
    let mut order = vec![0; old.cells()];
    for cell in (0..old.cells()).map(|index| old.spec.numbering.cell_at(index)) {
        let found = indices.get_mut(&old.identity(cell)).and_then(VecDeque::pop_front);
        order[cell] = found.ok_or_else(|| omission(old, new, cell))?;
    }
    let mut others: Vec<_> = indices.into_values().flatten().collect();
    others.sort_unstable();
    order.extend(others);
    Ok(order)
}

fn omission(old: &Known, new: &Known, cell: usize) -> String {
    let (spec, (_, start, replicate)) = (old.spec, old.identity(cell));
    if !new.starts.contains(&start) {
        return format!("it lacks the start {}, as that was", spec.starts[spec.start_of(cell)]);
    }
    if !new.spec.replicates.contains(&replicate) {
        return format!("its --replicates leave out replicate {replicate}");
    }
    let (mut values, dt) = spec.values_in(&old.points, spec.numbering.index_of(cell));
    values.extend(dt);
    let axes = || spec.free_axes().chain(dt.map(|_| spec.dt_axis()));
    let stated = |axis: usize| format!("{} = {}", spec.axes[axis].name, values[axis]);
    match axes().find(|&axis| !new.spec.values_of(axis).contains(&values[axis])) {
        Some(axis) => format!("it leaves out {}", stated(axis)),
        None => {
            format!("its points leave out {}", axes().map(stated).collect::<Vec<_>>().join(", "))
        }
    }
}

/// Returns whether the finished cell in `row` took exactly the steps with which `cell` begins.
fn steps_alike(row: &Row, cell: &Cell) -> bool {
    Numerics { time: cell.numerics.time, ..row.numerics } == cell.numerics
        && row.parameters.dt == cell.parameters.dt
        && row.attempts.attempts.unwrap_or(1) == 1
        && cell.retries.attempts == 0
        && cell.retries.nucleus.is_none()
        && row.discovery.found_from.is_none_or(|it| it == FoundFrom::Noise)
        // Adaptive steps end on the final time, and so depend on it.
        && cell.numerics.integrator != Integrator::Adaptive
}

impl RunningSweep<'_> {
    /// Continues a finished cell from its final field to a later final time. Returns `None` unless
    /// that gives the same result as running it from the start.
    pub(crate) fn carried_on(&self, cell: &Cell) -> Result<Option<Simulation>> {
        let (run, journal) = (&self.writer.run, self.writer.journal());
        let row = journal.entry(cell.id).map(|entry| journal.row(entry)).transpose()?;
        drop(journal);
        let Some(row) = row.filter(|row| steps_alike(row, cell)) else { return Ok(None) };
        let (field, region) = (run.field_of(&row)?.extended(), cell.region(self.spec));
        // The process may have been killed after it stored a later field but before it stored the
        // row, so the field's means are checked against the row's.
        let is_its_own = (0..field.each_species().len()).all(|species| {
            let is_measured = species == self.spec.measured();
            let mean = if is_measured { row.features.u_mean } else { row.levels[species].mean };
            Level::of(&field.within(region.as_deref()).narrow(species)).mean == mean
        });
        Ok(is_its_own.then(|| Simulation::carry_on(run, cell, row, field)).flatten())
    }
}
