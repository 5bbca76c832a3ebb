//! The printed report on a solution branch and its bifurcation curves.

use std::io::{self, Write};

use crate::continuation::{Continuation, Event, Solution};

/// A warning is printed if a finer mesh moves a bifurcation by more than this fraction of the
/// parameter's range.
const UNCONVERGED: f64 = 1e-4;

pub(super) fn write(found: &Continuation, out: &mut dyn Write) -> io::Result<()> {
    let Continuation { problem, branch, .. } = found;
    let (name, solutions) = (&problem.ranges[0].name, &branch.solutions);
    let value = |solution: &Solution| problem.value(&solution.point, 0) as f32;
    writeln!(out, "{}: {} points", problem.subject(), solutions.len())?;
    for (index, event) in branch.events() {
        writeln!(out, "  {name} = {:<12} {}", value(&solutions[index]), described(event))?;
    }
    let stretches = solutions.chunk_by(|a, b| a.is_stable() == b.is_stable());
    let stable: Vec<_> = stretches.filter(|stretch| stretch[0].is_stable()).collect();
    for stretch in &stable {
        let [first, last] = [&stretch[0], &stretch[stretch.len() - 1]].map(value);
        writeln!(out, "stable for {name} from {} to {}", first.min(last), first.max(last))?;
    }
    if stable.is_empty() {
        writeln!(out, "stable nowhere")?;
    }
    for (end, stop) in [solutions.first(), solutions.last()].into_iter().flatten().zip(branch.stops)
    {
        writeln!(out, "ends at {name} = {}: {stop}", value(end))?;
    }
    for (number, curve) in found.curves.iter().enumerate() {
        writeln!(out, "curve {number}, {}: {} points", curve.event.words(), curve.points.len())?;
        for ((at, _), stop) in
            [curve.points.first(), curve.points.last()].into_iter().flatten().zip(curve.stops)
        {
            let second = &problem.ranges[1].name;
            writeln!(
                out,
                "  ends at {name} = {}, {second} = {}: {stop}",
                at[0] as f32, at[1] as f32
            )?;
        }
    }
    if let Some(balloon) = &found.balloon {
        match [balloon.stretches.first(), balloon.stretches.last()] {
            [Some(first), Some(last)] => {
                let [low, high] = [first, last].map(|stretch| stretch.wavenumber as f32);
                writeln!(out, "an endless row is stable at wavenumbers from {low} to {high}")?;
            }
            _ => writeln!(out, "no stable endless row was found")?,
        }
    }
    warn(found);
    Ok(())
}

fn described(event: &Event) -> String {
    let mut text = event.words();
    if event.frequency > 0.0 {
        text += &format!(", frequency {}", event.frequency as f32);
    }
    if let Some(wavenumber) = event.wavenumber.filter(|&wavenumber| wavenumber > 0.0) {
        text += &format!(", wavenumber {wavenumber:.3e}");
    }
    text
}

fn warn(Continuation { problem, branch, .. }: &Continuation) {
    let range = &problem.ranges[0];
    let [low, high] = range.span.ends;
    for (_, event) in branch.events() {
        if let Some(error) = event.error.filter(|&error| error > UNCONVERGED * (high - low)) {
            let value = problem.value(event.point(), 0) as f32;
            log::warn!(
                "the {} at {} = {value} moves by {error:.0e} on a finer mesh",
                event.words(),
                range.name
            );
        }
    }
    if let count @ 1.. = branch.solutions.iter().filter(|solution| solution.is_unsure()).count() {
        log::warn!(
            "at {count} points the eigenvalues have not converged, which the column `unsure` shows; start from a simpler pattern, or use a shorter domain"
        );
    }
}
