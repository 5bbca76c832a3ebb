//! `feedkill bench`

use std::io::Write;
use std::time::Duration;

use serde::Serialize;
use serde_json::json;

use super::flags::SettingFlags;
use super::running::HardwareFlags;
use crate::engine::cpu::InstructionSet;
use crate::engine::gpu::Adapter;
use crate::engine::{Scheme, controlled};
use crate::error::{Result, bad_input};
use crate::spec::setting::{OrAuto, Positive, given};
use crate::spec::settings::HARDWARE;
use crate::spec::{Request, Spec, values};
use crate::sweep::{Backend, Choice, Estimate, Preference, processor_name, stepping_rate};

/// The total number of mesh points in a GPU's batch, equal to 1,024 cells of 256x256. A software
/// adapter, which emulates a GPU on the CPU, gets a smaller batch.
const GPU_POINTS: usize = 1024 << 16;
const SOFTWARE_POINTS: usize = 2 << 16;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The meshes to time; the first also with the other stencil, walls, dt and a dying cell
    #[arg(
        long,
        value_name = "MESHES",
        value_delimiter = ',',
        default_value = "256,128,200,458,512,1024"
    )]
    size: Vec<String>,
    /// Time each mesh with the model's own settings only
    #[arg(long)]
    plain: bool,
    /// The cells in a GPU's batch [default: 1,024 of 256x256, and as many points on other meshes]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    cells: Option<u32>,
    /// About how long each measurement takes
    #[arg(long, default_value = "0.5", value_parser = values::positive)]
    seconds: f64,
    /// adaptive, euler or etdrk4
    #[arg(long, value_name = "NAME", default_value = "euler")]
    scheme: String,
    /// The bits of a number
    #[arg(long, value_name = "32|64", default_value = "32")]
    precision: String,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    hardware: HardwareFlags,
    #[command(flatten)]
    model: SettingFlags<HARDWARE>,
}

#[derive(Serialize)]
struct Measurement {
    engine: &'static str,
    device: String,
    kernel: String,
    case: &'static str,
    size: String,
    stencil: u8,
    cells: usize,
    threads: Option<usize>,
    updates_per_second: f64,
}

pub(super) fn run(args: &Args, out: &mut dyn Write) -> anyhow::Result<()> {
    let (preference, cases) = (args.hardware.preference(), args.cases()?);
    let mut results = Vec::new();
    let mut record = |result: Measurement| {
        let Measurement {
            engine,
            kernel,
            case,
            size,
            stencil,
            cells,
            threads,
            updates_per_second,
            ..
        } = &result;
        if !args.json {
            if results.last().is_none_or(|last: &Measurement| last.device != result.device) {
                writeln!(
                    out,
                    "{}\n  engine kernel      mesh       stencil case      cells threads  updates a second",
                    result.device
                )?;
            }
            let threads = threads.map(|threads| threads.to_string()).unwrap_or_default();
            writeln!(
                out,
                "  {engine:6} {kernel:11} {size:10} {stencil:<7} {case:9} {cells:5} {threads:>7}  {updates_per_second:.2e}"
            )?;
        }
        results.push(result);
        anyhow::Ok(())
    };
    if preference.backend()? != Choice::Gpu {
        args.time_cpu(&cases, &preference, &mut record)?;
    }
    // Unlike a sweep, the benchmark includes software adapters under `auto`, for comparison.
    let adapters =
        if preference.backend()? == Choice::Cpu { Vec::new() } else { preference.adapters()? };
    for adapter in adapters {
        if preference.backend()? == Choice::Auto
            && adapter.objection(&Scheme::of(&cases[0].1)).is_some()
        {
            continue;
        }
        cases.iter().try_for_each(|(case, spec)| record(args.time_gpu(&adapter, case, spec)?))?;
    }
    if args.json {
        writeln!(out, "{:#}", json!({"version": env!("CARGO_PKG_VERSION"), "results": results}))?;
    }
    Ok(())
}

/// Returns the spec of one cell on a mesh of this size, with the model's own mesh spacing. For the
/// default model, F and k are chosen so that a pattern forms.
pub(super) fn one_cell(size: &str, mut request: Request) -> Result<Spec> {
    let mesh = Request::from_json(&json!({"size": size}))?;
    if request.model.is_none() && request.equation.is_none() {
        request = request.or(Request::from_json(&json!({"feed": 0.03, "kill": 0.06}))?);
    }
    request = request.or(Request::from_json(&json!({"scheme": "euler", "precision": 32}))?);
    let dx = request.resolve()?.some_cells(1)[0].numerics.grid.dx();
    let asked = mesh
        .size
        .and_then(OrAuto::given)
        .ok_or_else(|| bad_input!("--size: give a mesh, such as 256"))?;
    // The 3D stencil has six neighbours instead of four, so the same explicit step is stable only
    // if dx is larger by a factor of sqrt(6/4), which is rounded up to 1.25.
    let dx = if asked.is_solid() { 1.25 * dx } else { dx };
    request.length = given(Positive(asked.nx as f64 * dx));
    let spec = request.or(mesh).resolve()?;
    spec.admit()?;
    Estimate::check_memory(&spec, 1)?;
    Ok(spec)
}

impl Args {
    fn cases(&self) -> Result<Vec<(&'static str, Spec)>> {
        let variations = [
            ("plain", json!({})),
            ("plain", json!({"stencil": 9})),
            ("neumann", json!({"boundary": "neumann"})),
            ("dt=0.5", json!({"dt": 0.5})),
            ("dying", json!({"kill": 0.1})),
        ];
        let is_plain = self.plain || self.model.has_any(&["model", "equation", "set"]);
        let numerics =
            Request::from_json(&json!({"scheme": self.scheme, "precision": self.precision}))?;
        let asked = self.model.request()?.or(numerics);
        let mut cases = Vec::new();
        for (index, size) in self.size.iter().enumerate() {
            for (case, variation) in
                &variations[..if index == 0 && !is_plain { variations.len() } else { 1 }]
            {
                cases.push((
                    *case,
                    one_cell(size, asked.clone().or(Request::from_json(variation)?))?,
                ));
            }
        }
        Ok(cases)
    }

    fn budget(&self) -> Duration {
        Duration::from_secs_f64(self.seconds)
    }

    fn time_cpu(
        &self,
        cases: &[(&'static str, Spec)],
        preference: &Preference,
        record: &mut dyn FnMut(Measurement) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        let sets =
            preference.instruction_set()?.map_or_else(InstructionSet::available, |set| vec![set]);
        let (device, threads) = (processor_name(), preference.threads());
        for (index, (case, spec)) in cases.iter().enumerate() {
            let result = |kernel: &str, cells, threads, rate| Measurement {
                cells,
                threads: Some(threads),
                ..Measurement::new("cpu", &device, kernel, case, spec, rate)
            };
            for set in &sets[..if index == 0 { sets.len() } else { 1 }] {
                record(result(
                    set.name,
                    1,
                    1,
                    stepping_rate(&mut *set.engine(&Scheme::of(spec), 1), spec, self.budget())?,
                ))?;
            }
            // All threads are timed in two ways: with one cell each in the first case, and sharing
            // a single cell in the last case, which by default has the largest mesh.
            let shared = [(index == 0).then_some(threads), (index + 1 == cases.len()).then_some(1)];
            for cells in shared.into_iter().flatten().filter(|_| threads > 1) {
                let backend = Backend::on_cpu(spec, sets[0], threads)?;
                record(result(
                    sets[0].name,
                    cells,
                    threads,
                    backend.stepping_rate(cells, spec, self.budget())?,
                ))?;
            }
        }
        Ok(())
    }

    fn time_gpu(&self, adapter: &Adapter, case: &'static str, spec: &Spec) -> Result<Measurement> {
        let mesh = spec.grid.mesh;
        let points = if adapter.is_software() { SOFTWARE_POINTS } else { GPU_POINTS };
        let kernels = self.hardware.preference().kernels_for(adapter, spec)?;
        let engine = kernels
            .engine(self.cells.map_or(points.div_ceil(mesh.points()), |cells| cells as usize))?;
        let mut engine = controlled(engine, &Scheme::of(spec));
        let rate = stepping_rate(&mut *engine, spec, self.budget())?;
        let kernel = kernels.tuning.ladder.at(engine.slots() * mesh.points()).kernel;
        Ok(Measurement {
            cells: engine.slots(),
            ..Measurement::new("gpu", adapter.name(), &kernel, case, spec, rate)
        })
    }
}

impl Measurement {
    fn new(
        engine: &'static str,
        device: &str,
        kernel: &str,
        case: &'static str,
        spec: &Spec,
        updates_per_second: f64,
    ) -> Self {
        let (size, stencil) = (spec.grid.mesh.to_string(), spec.grid.stencil as u8);
        Self {
            engine,
            device: device.into(),
            kernel: kernel.into(),
            case,
            size,
            stencil,
            cells: 1,
            threads: None,
            updates_per_second,
        }
    }
}
