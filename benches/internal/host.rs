//! The most that the host can feed a GPU: a real sweep, on engines that answer at once with what the
//! CPU engine answered before. docs/performance.md has the command.

use std::collections::HashMap;
use std::hint::black_box;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use serde_json::json;

use super::cell::simulation::Simulation;
use super::cell::task::Task;
use super::tests::Nobody;
use super::*;
use crate::domain::{Field, Tally};
use crate::engine::cpu::InstructionSet;
use crate::engine::gpu::{Card, ENGINES_PER_GPU};
use crate::engine::{Engine, Order, Reply, Scheme};
use crate::model::Parameters;

const CORES: f64 = 16.0;
const TARGET: f64 = 1e12;
/// The cells of Pearson's mesh in one engine of a large card.
const SLOTS: usize = 500;

/// Every reply to the cell at each (F, k), in order.
type Script = HashMap<[u64; 2], Vec<Reply>>;

fn key(parameters: &Parameters) -> [u64; 2] {
    [parameters.values[0], parameters.values[1]].map(f64::to_bits)
}

/// Simulates the first replicate of every point.
fn record(spec: &Spec) -> Script {
    let (starts, points) = (Starts::load(spec).unwrap(), spec.points());
    let replies = |point: usize| {
        let cell = spec.cell(&points, point * spec.cells_per_point());
        let mut task = Simulation::new(spec, &cell, starts.field(&cell), None);
        let (mut engine, mut replies) =
            (InstructionSet::best().engine(&Scheme::of(spec), 1), Vec::new());
        loop {
            let order = task.order(&mut *engine, 0, false).unwrap();
            let reply = engine.run(&[order]).unwrap().remove(0);
            replies.push(reply.clone());
            if task.absorb(&order, reply).unwrap().is_some() {
                return (key(&cell.parameters), replies);
            }
        }
    };
    (0..points.len()).into_par_iter().with_max_len(1).map(replies).collect()
}

#[derive(Clone)]
struct StandIn {
    script: Arc<Script>,
    /// Each slot's cell, and how many replies it has had.
    slots: Vec<([u64; 2], usize)>,
    /// The most processor time that one engine's thread has used.
    busiest: Arc<Mutex<f64>>,
}

impl Card for StandIn {
    fn adapter(&self) -> &str {
        "stand-in"
    }

    fn kernels(&self) -> String {
        "none".into()
    }

    fn engines(&self, _cells: usize) -> Result<Vec<Box<dyn Engine>>> {
        Ok((0..ENGINES_PER_GPU).map(|_| Box::new(self.clone()) as Box<dyn Engine>).collect())
    }
}

impl Engine for StandIn {
    fn slots(&self) -> usize {
        self.slots.len()
    }

    /// Makes the copies that an upload makes.
    fn load(
        &mut self,
        slot: usize,
        cell: &Parameters,
        field: &Field,
        _: Option<&Tally>,
    ) -> Result<()> {
        let texels: Vec<_> = field
            .species(0)
            .iter()
            .zip(field.species(1))
            .map(|(&u, &v)| [u as f32, v as f32])
            .collect();
        black_box((texels.clone(), field.narrow(0), texels));
        self.slots[slot] = (key(cell), 0);
        Ok(())
    }

    fn run(&mut self, orders: &[Order]) -> Result<Vec<Reply>> {
        let reply = |order: &Order| {
            let (cell, given) = &mut self.slots[order.slot];
            *given += 1;
            self.script[cell][*given - 1].clone()
        };
        let replies = orders.iter().map(reply).collect();
        let mut busiest = self.busiest.lock();
        *busiest = busiest.max(processor_seconds("thread-self"));
        Ok(replies)
    }
}

/// The user and system time of `self` or `thread-self`, which Linux counts in hundredths.
fn processor_seconds(whose: &str) -> f64 {
    let stat = std::fs::read_to_string(format!("/proc/{whose}/stat")).unwrap();
    let fields = stat.rsplit(')').next().unwrap().split_whitespace();
    fields.skip(11).take(2).map(|ticks| ticks.parse::<f64>().unwrap()).sum::<f64>() / 100.0
}

#[test]
#[ignore = "a benchmark"]
fn the_host_keeps_up_with_a_large_card() {
    let plane = json!({"feed": "0.004:0.08:0.004", "kill": "0.031:0.069:0.002", "replicates": 25});
    let spec = &Spec::from_json(&plane).unwrap();
    let (script, busiest) = (Arc::new(record(spec)), Arc::new(Mutex::new(0.0)));
    let card = StandIn { script, slots: vec![Default::default(); SLOTS], busiest: busiest.clone() };

    let options = &Options {
        existing: Default::default(),
        hardware: Preference::default(),
        checkpoint_every: Duration::MAX,
        observer: &Nobody,
        round_of: None,
        stop: &AtomicBool::new(false),
    };
    let threads = options.hardware.threads();
    let mut backend = Backend::on_cpu(spec, InstructionSet::best(), threads).unwrap();
    backend.gpus.push(Box::new(card));
    let (dir, before, started) =
        (tempfile::tempdir().unwrap(), processor_seconds("self"), Instant::now());
    let mut sweep =
        RunningSweep::new(spec, dir.path(), options, Starts::load(spec).unwrap(), backend).unwrap();
    sweep.run(None).unwrap();
    let (timings, closing) = (*sweep.timings.lock(), Instant::now());
    let cells = sweep.writer.journal().cells().count();
    sweep.writer.close(true, timings).unwrap();

    let (closing, wall) = (closing.elapsed().as_secs_f64(), started.elapsed().as_secs_f64());
    let (total, busiest) = (processor_seconds("self") - before, *busiest.lock());
    // As if the work that one thread must do overlapped none of the rest.
    let scaled = total / CORES + busiest + closing;
    let Timings { updates, measure_seconds, .. } = timings;
    println!("{cells} cells, {updates:.2e} updates");
    println!("on {threads} cores: {wall:.1} s, or {:.2e} a second", updates / wall);
    println!("processor time: {total:.1} s, of which measuring {measure_seconds:.1} s");
    println!("in one thread: driving an engine {busiest:.1} s, writing the table {closing:.1} s");
    println!("scaled to {CORES} cores: {scaled:.1} s, or {:.2e} a second", updates / scaled);
    assert!(updates / scaled >= TARGET);
}
