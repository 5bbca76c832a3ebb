//! `feedkill stability`

use std::f64::consts::TAU;
use std::io::{self, Write};
use std::path::PathBuf;

use serde_json::{Value, json};

use super::plot::StyleFlags;
use crate::error::bad_input;
use crate::figure;
use crate::model::{Diffusion, Protocol, Rates};
use crate::spec::axis::non_negative;
use crate::stability::{self, Region, State, hopf, saddle_node, turing};

#[derive(clap::Args)]
pub(super) struct Args {
    /// The feed rate F
    #[arg(long, value_name = "F", value_parser = non_negative, allow_hyphen_values = true, requires = "kill")]
    feed: Option<f64>,
    /// The kill rate k
    #[arg(long, value_name = "K", value_parser = non_negative, allow_hyphen_values = true, requires = "feed")]
    kill: Option<f64>,
    /// A named (F, k) instead
    #[arg(long, value_name = "NAME", value_parser = |name: &str| crate::spec::preset(name).map(|preset| (preset.feed, preset.kill)), conflicts_with_all = ["feed", "kill"])]
    preset: Option<(f64, f64)>,
    /// pearson, munafo or sims: the source of Du and Dv
    #[arg(long, value_name = "NAME", default_value = "pearson", value_parser = |name: &str| name.parse::<Protocol>().map_err(|_| "choose pearson, munafo or sims"))]
    protocol: Protocol,
    /// Diffusion of U
    #[arg(long, value_parser = non_negative, allow_hyphen_values = true)]
    du: Option<f64>,
    /// Diffusion of V
    #[arg(long, value_parser = non_negative, allow_hyphen_values = true)]
    dv: Option<f64>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// Draw the map of linear regions, and the point's dispersion curve, into this directory
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    style: StyleFlags,
}

pub(super) fn run(args: &Args, out: &mut dyn Write) -> anyhow::Result<()> {
    let defaults = args.protocol.settings().diffusion;
    let diffusion =
        Diffusion { du: args.du.unwrap_or(defaults.du), dv: args.dv.unwrap_or(defaults.dv) };
    let rates = args.feed.zip(args.kill).or(args.preset).map(|(feed, kill)| Rates { feed, kill });
    if rates.is_none() && (args.out.is_none() || args.json) {
        return Err(bad_input!(
            "give a point with --feed and --kill, or --out DIR alone for the map of linear regions"
        )
        .into());
    }
    let style = args.style.style()?;
    let figures = args
        .out
        .as_deref()
        .map(|dir| figure::draw_theory(dir, rates, diffusion, &style))
        .transpose()?;
    match rates {
        Some(rates) if args.json => return Ok(writeln!(out, "{:#}", to_json(rates, diffusion))?),
        Some(rates) => report(rates, diffusion, out)?,
        None => {}
    }
    Ok(figures.iter().flatten().try_for_each(|path| writeln!(out, "{}", path.display()))?)
}

fn to_json(rates: Rates, diffusion: Diffusion) -> Value {
    let (states, wavenumbers) =
        (stability::steady_states(rates), stability::wavenumbers(rates, diffusion));
    let state = |state: &State| {
        let (peak, jacobian) = (state.peak(diffusion), state.jacobian);
        json!({
            "name": state.name, "u": state.u, "v": state.v,
            "eigenvalues": state.eigenvalues().map(|value| [value.re, value.im]),
            "jacobian": [[jacobian.m11, jacobian.m12], [jacobian.m21, jacobian.m22]],
            "q_max": peak.q, "growth_max": peak.growth,
            "growth": Value::from_iter(wavenumbers.iter().map(|&q| state.growth(diffusion, q))),
        })
    };
    let threshold = turing(rates.feed, diffusion);
    json!({
        "F": rates.feed, "k": rates.kill, "Du": diffusion.du, "Dv": diffusion.dv,
        "region": stability::region(rates, diffusion),
        "thresholds": {
            "saddle_node": saddle_node(rates.feed), "hopf": hopf(rates.feed),
            "turing": threshold.map(|threshold| threshold.kill), "turing_q": threshold.map(|threshold| threshold.q),
        },
        "states": Value::from_iter(states.iter().map(state)),
        "wavenumbers": wavenumbers,
    })
}

fn report(rates: Rates, diffusion: Diffusion, out: &mut dyn Write) -> io::Result<()> {
    let region = stability::region(rates, diffusion);
    writeln!(
        out,
        "F = {}, k = {}, Du = {:e}, Dv = {:e}",
        rates.feed, rates.kill, diffusion.du, diffusion.dv
    )?;
    writeln!(out, "{region}: {}\n", region.words())?;
    writeln!(out, "state   u            v            eigenvalues")?;
    for state in stability::steady_states(rates) {
        let eigenvalues = match state.eigenvalues() {
            [first, second] if first.im == 0.0 => format!("{:.9}, {:.9}", first.re, second.re),
            [first, _] => format!("{:.9} +- {:.9}i", first.re, first.im),
        };
        writeln!(out, "{:7} {:.9}  {:.9}  {eigenvalues}", state.name, state.u, state.v)?;
    }
    writeln!(out)?;
    if let Some(peak) = stability::blue_state(rates).map(|blue| blue.peak(diffusion)) {
        let mode = match peak.q {
            Some(0.0) => "q = 0, the uniform mode".into(),
            Some(q) => format!("q = {q:.4}, a wavelength of {:.5}", TAU / q),
            None => "ever larger q".into(),
        };
        writeln!(out, "On the blue state, growth peaks at {:+.6} for {mode}.", peak.growth)?;
    }
    let thresholds = [
        ("Hopf", hopf(rates.feed)),
        ("Turing", turing(rates.feed, diffusion).map(|threshold| threshold.kill)),
        ("saddle-node", saddle_node(rates.feed)),
    ];
    for (name, kill) in thresholds.into_iter().filter_map(|(name, kill)| Some((name, kill?))) {
        writeln!(out, "At this F, the {name} curve lies at k = {kill:.9}.")?;
    }
    if matches!(region, Region::RedOnly | Region::BlueUnstable | Region::Fold) {
        writeln!(
            out,
            "Patterns may still grow here from a large disturbance. Linear theory cannot tell: try `feedkill run`."
        )?;
    }
    Ok(())
}
