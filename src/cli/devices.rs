//! `feedkill devices`

use std::io::Write;

use serde::Serialize;

use super::bench::one_cell;
use super::flags::SettingFlags;
use crate::cache;
use crate::engine::cpu::InstructionSet;
use crate::engine::gpu::{Survey, Tuning};
use crate::error::Result;
use crate::spec::settings::HARDWARE;
use crate::spec::{Request, Spec};
use crate::sweep::{Backend, Preference, Workload, processor_name};

/// The job sizes, in cells, for which the report shows the device that `--backend auto` chooses.
const JOBS: [usize; 3] = [1, 60, 1000];

// Kernels are tuned for a kind of mesh, which these flags describe.
#[derive(clap::Args, Serialize)]
pub(super) struct Args {
    /// The mesh to tune for
    #[arg(long, value_name = "MESH", default_value = "256")]
    #[serde(skip)]
    size: String,
    /// The Laplacian: 5 or 9 points
    #[arg(long, value_name = "5|9", default_value = "5")]
    stencil: String,
    /// periodic, neumann or dirichlet
    #[arg(long, value_name = "KIND", default_value = "periodic")]
    boundary: String,
    /// The time step; the hand-written kernels have one form for 1, and another for the rest
    #[arg(long, value_name = "VALUES")]
    dt: Option<String>,
    #[command(flatten)]
    #[serde(skip)]
    model: SettingFlags<HARDWARE>,
}

pub(super) fn run(args: &Args, out: &mut dyn Write) -> anyhow::Result<()> {
    let spec = one_cell(
        &args.size,
        args.model.request()?.or(Request::from_json(&serde_json::json!(args))?),
    )?;
    let (preference, Survey { adapters, missing }) = (Preference::default(), Survey::take());
    let sets: Vec<_> = InstructionSet::available().iter().map(|set| set.name).collect();
    writeln!(
        out,
        "cpu    {} ({} threads; {})",
        processor_name(),
        preference.threads(),
        sets.join(", ")
    )?;
    let mut tunings = Vec::new();
    for (number, adapter) in adapters.iter().enumerate() {
        writeln!(out, "gpu {number}  {} ({})", adapter.name(), adapter.details())?;
        let tuning = preference.kernels_for(adapter, &spec).map(|kernels| kernels.tuning);
        match &tuning {
            Ok(tuning) => describe(tuning, &spec, out)?,
            Err(error) => writeln!(out, "       unusable: {error}")?,
        }
        tunings.push(tuning.ok());
    }
    if let Some(missing) = missing {
        writeln!(out, "{missing}")?;
    }
    let choice = match adapters.first().zip(tunings.first()) {
        None => "the cpu: no adapter was found".into(),
        Some((best, _)) if best.is_software() => {
            "the cpu, which is faster than a software adapter".into()
        }
        Some((_, None)) => "the cpu, since gpu 0 is unusable".into(),
        Some((_, Some(tuning))) => weigh(tuning, &spec, preference.threads())?,
    };
    writeln!(out, "auto takes {choice}")?;
    Ok(writeln!(out, "timings are kept in {}; remove it to tune again", cache::folder().display())?)
}

fn describe(tuning: &Tuning, spec: &Spec, out: &mut dyn Write) -> std::io::Result<()> {
    let mesh = spec.grid.mesh;
    writeln!(
        out,
        "       {:>16}  kernel          bands  updates a second",
        format!("cells of {mesh}")
    )?;
    for rung in tuning.ladder.rungs() {
        let (cells, kernel) = (rung.points.div_ceil(mesh.points()), &rung.kernel);
        writeln!(out, "       {cells:16}  {kernel:15} {:5}  {:.1e}", rung.bands, rung.rate)?;
    }
    (tuning.rejected.iter())
        .try_for_each(|(kernel, reason)| writeln!(out, "       rejected {kernel}: {reason}"))
}

/// Describes the device that `--backend auto` chooses for each of [`JOBS`], assuming that every
/// cell runs to the spec's final time.
fn weigh(tuning: &Tuning, spec: &Spec, threads: usize) -> Result<String> {
    let (cpu, points) =
        (Backend::on_cpu(spec, InstructionSet::best(), threads)?, spec.grid.mesh.points());
    let verdict = |cells: usize| {
        let updates = (cells * points) as f64 * spec.time / spec.some_cells(1)[0].parameters.dt;
        let cpu_rate = cpu.usual_rate(cells, spec)?;
        let suits = Workload { cells, points, updates }.suits(&tuning.ladder, cpu_rate);
        let winner = if suits { "gpu 0" } else { "the cpu" };
        Ok(format!("{winner} for {cells} (the cpu makes {cpu_rate:.1e})"))
    };
    Ok(JOBS.map(verdict).into_iter().collect::<Result<Vec<_>>>()?.join(", ") + " cells")
}
