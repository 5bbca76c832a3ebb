//! The printed report on a run.

use std::io::{self, Write};
use std::path::PathBuf;

use strum::VariantArray;

use super::verification::Verification;
use crate::classify::{Caveat, Counts, Dynamics, Outcome, Pattern};
use crate::domain::{Integrator, Numerics};
use crate::spec::{Flaw, FoundFrom, Spec};
use crate::store::{Discovery, Row, Run, Status, peaks};

/// Prints how many cells have each label, and warns of anything that needs the user's attention.
pub(super) fn cells(run: &Run, out: &mut dyn Write) -> anyhow::Result<()> {
    let (mut found, mut stopped, mut last) = (Counts::default(), 0, None);
    let spec = &run.spec;
    let mut verification = Verification::default();
    let (mut unstably_uniform, mut retried) = (0, 0);
    let (mut pushed, mut bistable, mut lasting) = (0, 0, 0);
    let mut flaws = [0; Flaw::VARIANTS.len()];
    let mut caveats = [const { (0, None) }; Caveat::VARIANTS.len()];
    for row in run.each_row()? {
        let row = row?;
        found.add(row.outcome());
        stopped += usize::from(row.status == Status::StoppedEarly);
        let is_uniform = row.outcome() == Outcome::Pattern(Pattern::Uniform)
            && row.pattern.dynamics == Some(Dynamics::Steady);
        unstably_uniform += usize::from(
            is_uniform
                && row.status == Status::Complete
                && row.linear.stable_states == Some(0)
                && row.linear.growth_max > Some(1e-9),
        );
        lasting += usize::from(!matches!(
            row.pattern.name,
            None | Some(Pattern::Uniform | Pattern::Unclassified)
        ));
        retried += usize::from(row.attempts.retried.is_some());
        row.attempts.flaw.inspect(|&flaw| flaws[flaw as usize] += 1);
        verification.add(spec, &row);
        let Discovery { front_velocity, nucleus, .. } = row.discovery;
        pushed += usize::from(nucleus.is_some());
        bistable += usize::from(front_velocity.is_some());
        if let Some(caveat) = row.regime.caveat.or(row.label().caveat) {
            let (count, example) = &mut caveats[caveat as usize];
            *count += 1;
            example.get_or_insert_with(|| row.clone());
        }
        last = Some(row);
    }
    let (cells, manifest) = (found.runs(), &run.manifest);
    let only = last.as_ref().filter(|_| cells == 1).map(|row| &row.parameters);
    spec.wall_conditions(only).iter().try_for_each(|line| writeln!(out, "{line}"))?;
    match last {
        Some(row) if cells == 1 => describe(spec, &row, out)?,
        _ => {
            let outcomes = found.outcomes();
            let counts: Vec<_> = outcomes
                .map(|outcome| format!("{} {}", outcome.name(), found.count(outcome)))
                .collect();
            writeln!(
                out,
                "{cells} cells ({stopped} stopped early) in {:.1} s on {}",
                manifest.timings.wall_seconds, manifest.hardware.adapter
            )?;
            writeln!(
                out,
                "{}: {}",
                if run.schema.blank.has_letters { "regimes" } else { "patterns" },
                counts.join(", ")
            )?;
            if !spec.listed.is_empty() && !spec.has_grid() && !run.schema.blank.has_letters {
                writeln!(
                    out,
                    "{lasting} of {cells} cells make a lasting pattern; the column `pattern` says which"
                )?;
            }
            if pushed > 0 {
                writeln!(
                    out,
                    "in {pushed} of the cells, only a large disturbance starts the pattern; the column `found_from` says which"
                )?;
            }
            if bistable > 0 {
                writeln!(
                    out,
                    "in {bistable} of the cells, two uniform states are stable; the column `front_velocity` says which advances"
                )?;
            }
            for (count, example) in caveats {
                example.iter().try_for_each(|example| explain_caveat(spec, count, example, out))?;
            }
        }
    }
    let diverged = found.count(Outcome::Diverged) - flaws[Flaw::BlowUp as usize];
    if diverged > 0 {
        log::warn!(
            "{diverged} of {cells} cells diverged; {}, begin from smaller values, or look for a division by zero. With no --dt and no --scheme, the column `flaw` tells whether the equations themselves blow up",
            if spec.integrator == Integrator::Adaptive {
                "give a larger --size"
            } else {
                "lower --dt"
            }
        );
    }
    if retried > 0 {
        writeln!(
            out,
            "{retried} of {cells} cells needed more time or better settings; the column `retried` says why"
        )?;
    }
    for (flaw, count) in Flaw::VARIANTS.iter().zip(flaws).filter(|&(_, count)| count > 0) {
        if let Some(advice) = flaw.advice() {
            log::warn!("{count} of {cells} cells {advice}. The column `flaw` marks them");
        }
    }
    if unstably_uniform > 0 {
        log::warn!(
            "{unstably_uniform} of {cells} cells ended uniform though no uniform state is stable; a pattern may need a longer --time, a larger --length or more --noise"
        );
    }
    if run.spec.refinements() > 0 && run.spec.shard.is_none() {
        let dense = run.spec.dense_cells();
        writeln!(
            out,
            "refine: {:.0}% of the {dense} cells of the dense grid were run",
            100.0 * cells as f64 / dense as f64
        )?;
    }
    if run.spec.verify {
        verification.write(out)?;
    }
    Ok(())
}

/// Reports that `count` cells have the same caveat as `example`, and quotes the part of that cell's
/// reason that gives the remedy.
fn explain_caveat(spec: &Spec, count: usize, example: &Row, out: &mut dyn Write) -> io::Result<()> {
    let label = if example.regime.caveat.is_some() {
        example.regime.of_outcomes()
    } else {
        example.label()
    };
    let (Some(caveat), Some(reason)) = (label.caveat, &label.reason) else {
        return Ok(());
    };
    let cells = if count == 1 { "cell has" } else { "cells have" };
    writeln!(out, "caveat {caveat}: {count} {cells} {}", caveat.words())?;
    let doubt = reason.rsplit("; but ").next().unwrap_or(reason);
    writeln!(out, "  such as {}: {doubt}", spec.describe_cell(example.cell, &example.parameters))
}

fn describe(spec: &Spec, row: &Row, out: &mut dyn Write) -> io::Result<()> {
    writeln!(
        out,
        "{} at t = {}: {}",
        spec.describe_cell(row.cell, &row.parameters),
        plain_or_scientific(row.t_end as f32),
        row.label()
    )?;
    if spec.profile.is_none() && spec.model.species.len() > 1 {
        let watched = &spec.model.species[spec.watched];
        writeln!(out, "the label describes {watched}; --watch chooses the species")?;
    }
    if let Some(phase) = row.phase(peaks(spec)) {
        writeln!(out, "phase of {}: {phase}", spec.model.species[spec.measured()])?;
    }
    if let Some(found_from) = row.discovery.found_from.filter(|&it| it != FoundFrom::Noise) {
        writeln!(out, "found from a {found_from}; noise alone leaves the field uniform")?;
    }
    if let Some(velocity) = row.discovery.front_velocity {
        let watched = &spec.model.species[spec.watched];
        let verb = if velocity < 0.0 { "retreats" } else { "advances" };
        let speed = plain_or_scientific(velocity.abs() as f32);
        let front = match velocity == 0.0 {
            true => "a front between them stands still".into(),
            false => format!("the one with more {watched} {verb} at {speed}"),
        };
        writeln!(out, "two uniform states are stable, and {front}")?;
    }
    row.extinct.iter().try_for_each(|names| writeln!(out, "extinct: {names}"))?;
    let motion = &row.features.motion;
    if row.label().dynamics == Some(Dynamics::Moving) {
        motion.wave_speed.iter().try_for_each(|speed| writeln!(out, "speed: {speed:.4e}"))?;
    }
    if matches!(row.pattern.name, Some(Pattern::Waves | Pattern::Turbulence)) {
        motion.spiral_tips.iter().try_for_each(|tips| writeln!(out, "spiral tips: {tips}"))?;
    }
    let is_protocol =
        spec.protocol.is_some() && row.parameters.tolerance.is_none() && !spec.has_automatic_dt();
    if spec.is_shortened || spec.may_retry() && !is_protocol {
        let Numerics { grid, integrator, precision, .. } = row.numerics;
        let step = match row.parameters.tolerance {
            Some(tolerance) => format!("--tolerance {tolerance}"),
            None => format!("--dt {}", row.parameters.dt as f32),
        };
        let first = spec.settings.first_size.map(|it| format!(" --first-size {it}"));
        let step = step + &first.unwrap_or_default();
        writeln!(
            out,
            "numerics: --size {} --length {} --scheme {integrator} --precision {precision} {step}",
            grid.mesh, grid.length
        )?;
    }
    match row.lyapunov.zip(row.lyapunov_error) {
        Some((value, error)) => {
            writeln!(out, "largest Lyapunov exponent: {value:.3e} +- {error:.1e}")
        }
        None => Ok(()),
    }
}

/// Lists the paths of the run's tables and arrays, followed by `others`, such as its figures.
pub(super) fn files(run: &Run, others: &[PathBuf], out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "files:")?;
    run.results().iter().chain(others).try_for_each(|path| writeln!(out, "  {}", path.display()))
}

fn plain_or_scientific(value: f32) -> String {
    if value == 0.0 || (1e-5..1e9).contains(&value) {
        value.to_string()
    } else {
        format!("{value:e}")
    }
}
