//! `--dry-run` estimates a sweep's time, memory and disk space, and lists the numerical settings
//! that would be chosen automatically.

use std::io::Write;
use std::path::Path;
use std::time::Duration;

use indicatif::HumanBytes;

use crate::spec::{Cell, Spec};
use crate::sweep::{self, Estimate, Forecast, Found, Options, TIMED_CELLS};

/// The wall time for which a field is stepped to measure this machine's speed.
const TRIAL: Duration = Duration::from_millis(300);
/// The numerical settings of at most this many cells are listed.
const LISTED: usize = 12;

pub(super) fn dry_run(
    spec: &Spec,
    dir: &Path,
    options: &Options,
    out: &mut dyn Write,
) -> anyhow::Result<()> {
    let found = sweep::check(spec, dir, options)?;
    let smaller =
        if let Found::Smaller(run) = &found { Some(Estimate::new(&run.spec, 1, 0)) } else { None };
    let earlier = found.kept().map(|run| run.manifest.hardware);
    let (preference, cells) = (options.hardware.after(earlier), Estimate::new(spec, 1, 0).cells);
    let (mut gpus, mut adapters) = (0, Vec::new());
    let forecast = Forecast::new(spec, cells, |numerics| {
        let alike = spec.alike(numerics);
        let backend = preference.prepare(&alike)?;
        gpus = backend.gpu_count().max(gpus);
        adapters.push(backend.hardware().adapter);
        backend.stepping_rate(cells.clamp(1, TIMED_CELLS), &alike, TRIAL)
    })?;
    adapters.sort();
    adapters.dedup();
    let estimate = Estimate::new(spec, options.hardware.threads(), gpus);
    let rate = estimate.updates / forecast.seconds.max(f64::MIN_POSITIVE);
    let time = |share: f64| forecast.time(share);
    let ([least, most], memory) =
        (estimate.disk.map(|bytes| HumanBytes(bytes as u64)), HumanBytes(estimate.memory as u64));
    writeln!(
        out,
        "cells:  {}{}",
        estimate.cells,
        if spec.refinements() > 0 { ", before refinement" } else { "" }
    )?;
    writeln!(
        out,
        "time:   about {} on {}, at {rate:.1e} updates a second",
        time(1.0),
        adapters.join(" and ")
    )?;
    if let Some(Estimate { cells, updates, .. }) = smaller {
        let new = time((1.0 - updates / estimate.updates.max(1.0)).max(0.0));
        writeln!(out, "        and about {new} for what is new beside the run's {cells} cells")?;
    }
    if spec.refinements() > 0 {
        let growth = spec.dense_cells() as f64 / spec.cell_count() as f64;
        writeln!(
            out,
            "        and with refinement up to {}, if it fills the dense grid",
            time(growth)
        )?;
    }
    if spec.early_stop {
        writeln!(out, "        if no cell stops early")?;
    }
    if spec.may_retry() {
        writeln!(out, "        and longer if any needs more time or better settings")?;
    }
    writeln!(out, "memory: about {memory}")?;
    writeln!(out, "disk:   {least} to {most}")?;
    spec.wall_conditions(None).iter().try_for_each(|line| writeln!(out, "{line}"))?;
    Ok(list_numerics(spec, out)?)
}

/// Lists the numerical settings that a few cells would try first, if any is chosen per cell.
fn list_numerics(spec: &Spec, out: &mut dyn Write) -> std::io::Result<()> {
    let chooses = spec.has_automatic_dt() || spec.protocol.is_none() && spec.may_retry();
    if !chooses && !spec.automatic.precision {
        return Ok(());
    }
    let cells = spec.some_cells(LISTED);
    let which = if cells.len() < spec.cell_count() {
        format!("{} of the cells", cells.len())
    } else {
        "each cell".into()
    };
    writeln!(out, "numerics of {which}, at the first attempt:")?;
    let line =
        |out: &mut dyn Write,
         [length, mesh, scheme, precision, dt, time, interval, cell]: [&str; 8]| {
            writeln!(
                out,
                "  {length:11} {mesh:9} {scheme:8} {precision:9} {dt:11} {time:11} {interval:15} {cell}"
            )
        };
    line(out, ["length", "size", "scheme", "precision", "dt", "time", "sample_interval", ""])?;
    let digits = |value: f64| match value {
        1e-3..1e6 => format!("{:.*}", (3 - value.log10().floor() as i32).max(0) as usize, value),
        _ => format!("{value:.3e}"),
    };
    for Cell { id, parameters, numerics, scales, .. } in cells {
        let is_fallback = spec.automatic.length && !scales.has_wavelength;
        let aside = if is_fallback { ", by its diffusion lengths" } else { "" };
        let columns = [
            digits(numerics.grid.length),
            numerics.grid.mesh.to_string(),
            numerics.integrator.to_string(),
            numerics.precision.to_string(),
            parameters.tolerance.map_or_else(|| digits(parameters.dt), |_| "varies".into()),
            digits(numerics.time),
            digits(numerics.interval),
            spec.describe_cell(id, &parameters) + aside,
        ];
        line(out, columns.each_ref().map(String::as_str))?;
    }
    Ok(())
}
