//! `feedkill run`

use std::io::Write;
use std::path::PathBuf;

use super::flags::SettingFlags;
use super::running::{Ancestry, RunFlags, or_unused};
use crate::error::bad_input;
use crate::profiles::PROFILES;
use crate::spec::Spec;
use crate::spec::setting::{OrAuto, Positive};
use crate::spec::settings::RUN;
use crate::spec::values::Decade;
use crate::store::Run;
use crate::sweep::resolve;

/// About `MOVIE_FRAMES` frames are saved in 2D or 3D, and `LINE_FRAMES` for a space-time plot in
/// 1D. On a large mesh there are fewer, to keep the total within about `SAVED_POINTS` mesh points.
const MOVIE_FRAMES: f64 = 200.0;
const LINE_FRAMES: f64 = 1000.0;
const SAVED_POINTS: f64 = 3e7;

#[derive(clap::Args)]
#[command(after_help = format!("Presets: {}", preset_names()))]
pub(super) struct Args {
    /// The run directory to write, or to resume
    #[arg(long, value_name = "DIR", required_unless_present = "dry_run")]
    out: Option<PathBuf>,
    #[command(flatten)]
    settings: SettingFlags<RUN>,
    #[command(flatten)]
    run: RunFlags,
}

fn preset_names() -> String {
    Vec::from_iter(PROFILES.iter().flat_map(|it| it.presets).map(|preset| preset.name)).join(", ")
}

pub(super) fn run(args: &Args, out: &mut dyn Write) -> anyhow::Result<()> {
    let naming = ["feed", "kill", "preset", "spatial_map", "start", "model", "equation", "set"];
    if !args.settings.has_any(&naming) {
        return Err(bad_input!("there is nothing to run; give --feed and --kill, a --preset such as coral, a --model, or --spatial-map").into());
    }
    let mut asked = args.settings.request()?;
    let spec = resolve(&asked)?;
    let cells = spec.cell_count();
    if cells > 1 {
        return Err(bad_input!("these flags ask for {cells} simulations, and `run` makes one; give single values, or use `feedkill sweep`").into());
    }
    let dir = or_unused(args.out.as_deref());
    if spec.save_every.is_none() {
        let shorter = Run::open(&dir).ok().filter(|_| args.run.extend);
        let kept = shorter.and_then(|run| {
            run.spec.frame_interval(run.row(0).map_or(run.spec.time, |row| row.numerics.time))
        });
        let every = kept.unwrap_or_else(|| frame_interval(&spec));
        asked.save_every = OrAuto::unless(spec.automatic.time, Positive(every));
    }
    let outcome = args.run.carry_out(&resolve(&asked)?, &dir, Ancestry::default(), out)?;
    outcome.map_or(Ok(()), |outcome| outcome.report(out))
}

/// Returns the time between saved frames, which is a whole number of steps. If possible, that
/// number divides the total number of steps, so that the last frame falls on the final time.
fn frame_interval(spec: &Spec) -> f64 {
    // A protocol (a named set of published numerical settings) has a dt, and even cells with
    // adaptive steps save their frames at multiples of it.
    let given = spec.values_of(spec.dt_axis()).first().copied();
    let dt = given.unwrap_or_else(|| spec.some_cells(1)[0].parameters.dt);
    let (mesh, steps) = (spec.grid.mesh, (spec.time / dt).round());
    let frames = if mesh.dimensions() >= 2 { MOVIE_FRAMES } else { LINE_FRAMES };
    let least =
        (steps / frames.min(SAVED_POINTS / mesh.points() as f64).max(10.0)).ceil().max(1.0) as u64;
    let dividing =
        (least..2 * least).take(1 << 20).find(|&every| (steps as u64).is_multiple_of(every));
    let decade = Decade::of(&[dt]);
    decade.float(decade.decimal(dt) * rust_decimal::Decimal::from(dividing.unwrap_or(least)))
}
