//! The command line: one file per command, each of which parses, calls the library and prints.

mod bench;
mod classify;
mod continuation;
mod devices;
mod dry_run;
mod explore;
mod fit;
mod flags;
mod json;
mod matching;
mod merge;
mod messages;
mod models;
mod pearson;
mod plot;
mod report;
mod run;
mod running;
mod screen;
mod signals;
mod spot_curves;
mod stability;
mod sweep;
mod verification;

use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// Maps reaction-diffusion systems: Pearson's, and any that you type
#[derive(Parser)]
#[command(name = "feedkill", version, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Reproduce Pearson's map, draw it, and score it against his Figure 3
    Pearson(pearson::Args),
    /// Run any sweep, from flags or a JSON spec
    Sweep(sweep::Args),
    /// Run one simulation, with pictures and a movie
    Run(run::Args),
    /// Steady states, eigenvalues and dispersion at one point, or bifurcations over ranges
    Stability(stability::Args),
    /// Linear stability over millions of sets of any number of parameters, to find where patterns can form
    Screen(screen::Args),
    /// Follow a steady pulse, spot or row through its folds, and trace where it loses stability
    Continue(continuation::Args),
    /// List the built-in models, or print the file of one
    Models(models::Args),
    /// Relabel a run from its stored features, or label a picture or frames from any simulator
    Classify(classify::Args),
    /// Find the cells of a run that look most like a picture
    Match(matching::Args),
    /// Find the parameters that make the pattern in a picture, each with an interval
    Fit(fit::Args),
    /// Draw a run's figures again
    Plot(plot::Args),
    /// Write DIR/explorer.html: the map beside a live simulation
    Explore(explore::Args),
    /// Join the shards of a sweep or a screen
    Merge(merge::Args),
    /// List the adapters with their tuned kernels, and say what `auto` takes
    Devices(devices::Args),
    /// Measure stepping speed on this machine
    Bench(bench::Args),
}

/// Runs the `feedkill` command with these arguments, of which the first is the program's name.
///
/// Results go to stdout and messages to stderr. The exit code is 0 on success, 2 for bad input and
/// 1 for any other failure.
pub fn run_command(arguments: impl IntoIterator<Item = OsString>) -> ExitCode {
    let cli = match Cli::try_parse_from(arguments) {
        Ok(cli) => cli,
        Err(error) => return messages::report_usage(&error),
    };
    messages::print_log();
    messages::hide_caught_panics();
    let out = &mut io::stdout();
    let outcome = match &cli.command {
        Command::Pearson(args) => pearson::run(args, out),
        Command::Sweep(args) => sweep::run(args, out),
        Command::Run(args) => run::run(args, out),
        Command::Stability(args) => stability::run(args, out),
        Command::Screen(args) => screen::run(args, out),
        Command::Fit(args) => fit::run(args, out),
        Command::Continue(args) => continuation::run(args, out),
        Command::Models(args) => models::run(args, out),
        Command::Classify(args) => classify::run(args, out),
        Command::Match(args) => matching::run(args, out),
        Command::Plot(args) => plot::run(args, out),
        Command::Explore(args) => explore::run(args, out),
        Command::Merge(args) => merge::run(args, out),
        Command::Bench(args) => bench::run(args, out),
        Command::Devices(args) => devices::run(args, out),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error)
            if error
                .downcast_ref()
                .is_some_and(|error: &io::Error| error.kind() == ErrorKind::BrokenPipe) =>
        {
            ExitCode::SUCCESS
        }
        Err(error) => messages::report_failure(&error),
    }
}
