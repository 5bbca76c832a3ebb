use std::collections::{HashMap, HashSet};
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use serde_json::json;

use super::cell::simulation::Simulation;
use super::cell::task::{Task, Yield};
use super::hardware::driver::Work;
use super::plan::refine::Quadtree;
use super::progress::Progress;
use super::*;
use crate::domain::{Field, Random, Tally};
use crate::engine::cpu::InstructionSet;
use crate::engine::{Engine, Order, Reply, Scheme, gpu};
use crate::gray_scott::rates::Rates;
use crate::model::Parameters;

pub(super) struct Nobody;

impl Observer for Nobody {}

fn small_sweep() -> Spec {
    let axes = json!({
        "feed": "0.02,0.04,0.06", "kill": "0.05,0.06,0.07", "dt": "1,0.5",
        "size": "24x20", "length": 0.3, "time": 1100, "start": "rectangles",
    });
    Spec::from_json(&axes).unwrap()
}

/// Runs `cells` in this order, and returns their final fields and the driver's result.
fn drive(
    spec: &Spec,
    engine: &mut dyn Engine,
    cells: &[usize],
) -> (HashMap<usize, Field>, Result<()>) {
    let (starts, points) = (Starts::load(spec).unwrap(), spec.points());
    let (waiting, fields) = (Mutex::new(cells.iter()), Mutex::new(HashMap::new()));
    let next = || {
        Ok(waiting.lock().next().map(|&id| {
            let cell = spec.cell(&points, id);
            let task = Simulation::new(spec, &cell, starts.field(&cell), None);
            (id, Box::new(task) as Box<dyn Task>)
        }))
    };
    let store = |(id, yielded)| {
        if let Yield::Finished(finished) = yielded {
            assert!(fields.lock().insert(id, finished.field).is_none());
        }
        Ok(())
    };
    let work = Work {
        mesh: spec.grid.mesh,
        species: 2,
        next: &next,
        store: &store,
        checkpoint_every: Duration::MAX,
        stop: &AtomicBool::new(false),
        progress: &Progress::new("", cells.len(), &Nobody),
    };
    let outcome = work.drive(engine, &store);
    (fields.into_inner(), outcome)
}

#[test]
fn any_batching_gives_a_cell_the_bits_that_it_has_alone() {
    let Some(adapter) = gpu::tests::adapter() else { return };
    let (spec, mut random) = (small_sweep(), Random::new(4, 0));
    let kernels = gpu::tests::changing_with_the_batch(&adapter, &spec.grid);
    let mut cells: Vec<_> = (0..18).collect();
    let (alone, outcome) = drive(&spec, &mut kernels.engine(1).unwrap(), &cells);
    assert!(outcome.is_ok() && alone.len() == 18);
    for _ in 0..3 {
        cells.sort_by_cached_key(|_| random.between(0.0, 1e9) as u64);
        let mut engine = kernels.engine(random.between(2.0, 20.0) as usize).unwrap();
        assert!(drive(&spec, &mut engine, &cells).0 == alone, "{} slots", engine.slots());
    }
}

/// An engine that works for a number of loads, and then answers with zeros.
struct Fading(Box<dyn Engine>, usize);

impl Engine for Fading {
    fn slots(&self) -> usize {
        1
    }

    fn load(
        &mut self,
        slot: usize,
        cell: &Parameters,
        field: &Field,
        tally: Option<&Tally>,
    ) -> Result<()> {
        self.1 -= 1;
        self.0.load(slot, cell, field, tally)
    }

    fn run(&mut self, orders: &[Order]) -> Result<Vec<Reply>> {
        let mut replies = self.0.run(orders)?;
        for reply in replies.iter_mut().filter(|_| self.1 == 0) {
            reply.field.iter_mut().for_each(|field| *field = Field::uniform(field.mesh, &[0.0; 2]));
            reply.probe.iter_mut().for_each(|probe| probe.ranges.fill([0.0; 2]));
        }
        Ok(replies)
    }
}

#[test]
fn silent_zeros_are_an_error_and_the_cells_before_them_are_kept() {
    let spec = small_sweep();
    let mut engine = Fading(InstructionSet::best().engine(&Scheme::of(&spec), 1), 3);
    let (fields, outcome) = drive(&spec, &mut engine, &[0, 1, 2, 3]);
    assert!(matches!(outcome, Err(Error::Gpu(cause)) if cause.contains("zeros")));
    assert_eq!(fields.into_keys().collect::<HashSet<_>>(), HashSet::from([0, 1]));
}

fn rates(point: &crate::spec::Point) -> Rates {
    Rates { feed: point.at[0], kill: point.at[1] }
}

fn rates_of(spec: &Spec) -> Vec<Rates> {
    spec.points().iter().map(rates).collect()
}

/// Returns the points after three levels of refinement, on a map whose labels `kind` gives.
fn refined(feed: &str, kill: &str, kind: impl Fn(Rates) -> u8) -> Vec<Rates> {
    let spec = Spec::from_json(&json!({"feed": feed, "kill": kill, "refine": 3})).unwrap();
    let mut points = rates_of(&spec);
    let mut tree = Quadtree::new(&spec, &spec.points());
    while let (true, added) = tree.split(|a, b| kind(points[a]) != kind(points[b])) {
        points.extend(added.iter().map(|(point, _)| rates(point)));
    }
    points
}

#[test]
fn refinement_finds_all_of_a_crescent_that_no_coarse_point_lies_in() {
    let kind = |Rates { feed, kill }| match kill - (feed.sqrt() / 2.0 - feed) {
        ..0.0004 => 0,
        ..0.0019 => 1,
        _ => 2,
    };
    let grid =
        |feed, kill| rates_of(&Spec::from_json(&json!({"feed": feed, "kill": kill})).unwrap());
    let coarse = ("0.02:0.08:0.02", "0.038:0.078:0.01");
    assert!(grid(coarse.0, coarse.1).into_iter().all(|rates| kind(rates) != 1));
    let (points, dense) =
        (refined(coarse.0, coarse.1, kind), grid("0.02:0.08:0.0025", "0.038:0.078:0.00125"));
    assert!(points.iter().all(|rates| dense.contains(rates)));
    assert!(dense.iter().filter(|&&rates| kind(rates) == 1).all(|rates| points.contains(rates)));
    assert!(2 * points.len() < dense.len(), "{} of {}", points.len(), dense.len());
}

#[test]
fn refinement_bisects_a_row_and_leaves_a_plain_map_alone() {
    let row = refined("0.03", "0.04:0.08:0.02", |rates| u8::from(rates.kill > 0.0530));
    let kills: Vec<_> = row.iter().map(|rates| rates.kill).collect();
    assert_eq!(kills, [0.04, 0.06, 0.08, 0.05, 0.055, 0.0525]);
    assert_eq!(refined("0.01,0.02", "0.04,0.06", |_| 0).len(), 4);
}
