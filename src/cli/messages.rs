//! What goes to stderr: notes, warnings, errors and a sweep's progress.
//!
//! With `FEEDKILL_MESSAGES=json` each message is one line, `{"kind": ..., "text": ...}`.

use std::collections::BTreeSet;
use std::io::Write;
use std::process::ExitCode;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressStyle};
use log::{Level, LevelFilter, Log, Metadata, Record};
use parking_lot::Mutex;

use crate::error::Error;
use crate::sweep::{Observer, Report};

const BAR_LENGTH: u64 = 1000;
const LOG_EVERY: Duration = Duration::from_secs(30);

static WANTS_JSON: LazyLock<bool> =
    LazyLock::new(|| std::env::var_os("FEEDKILL_MESSAGES").is_some_and(|it| it == "json"));

#[derive(Clone, Copy, serde::Serialize)]
#[serde(rename_all = "snake_case")]
enum MessageKind {
    Note,
    Warning,
    BadInput,
    Locked,
    Interrupted,
    Failure,
}

impl MessageKind {
    fn of(error: &Error) -> Self {
        match error {
            Error::Input(_) | Error::Cramped(_) => Self::BadInput,
            Error::Locked(_) => Self::Locked,
            _ if matches!(error.cause(), Error::Interrupted) => Self::Interrupted,
            _ => Self::Failure,
        }
    }

    fn say(self, text: &str) {
        print_line(match self {
            kind if *WANTS_JSON => serde_json::json!({"kind": kind, "text": text}).to_string(),
            Self::Note => text.into(),
            Self::Warning => format!("warning: {text}"),
            _ => format!("error: {text}"),
        });
    }
}

/// Unlike `eprintln!`, this does not panic if stderr has been closed.
fn print_line(line: String) {
    let _ = std::io::stderr().write_all((line + "\n").as_bytes());
}

/// Prints the error that ended a command, and returns the exit code for it.
pub(super) fn report_failure(error: &anyhow::Error) -> ExitCode {
    let kind = error.downcast_ref().map_or(MessageKind::Failure, MessageKind::of);
    kind.say(&format!("{error:#}"));
    ExitCode::from(if matches!(kind, MessageKind::BadInput | MessageKind::Locked) { 2 } else { 1 })
}

/// Prints the help, the version or an error in the arguments, and returns the exit code for it.
pub(super) fn report_usage(error: &clap::Error) -> ExitCode {
    if error.use_stderr() && *WANTS_JSON {
        MessageKind::BadInput.say(error.to_string().trim_start_matches("error: ").trim_end());
    } else {
        // If printing fails, the exit code still reports the outcome.
        let _ = error.print();
    }
    ExitCode::from(if error.use_stderr() { 2 } else { 0 })
}

struct Stderr;

impl Log for Stderr {
    fn enabled(&self, metadata: &Metadata) -> bool {
        metadata.target().starts_with(env!("CARGO_CRATE_NAME"))
    }

    fn log(&self, record: &Record) {
        // A command that runs several sweeps would otherwise say the same of each.
        static SAID: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
        if self.enabled(record.metadata()) && SAID.lock().insert(record.args().to_string()) {
            let is_warning = record.level() == Level::Warn;
            let kind = if is_warning { MessageKind::Warning } else { MessageKind::Note };
            kind.say(&record.args().to_string());
        }
    }

    fn flush(&self) {}
}

/// Prints the library's messages, unless the program already has a logger of its own.
pub(super) fn print_log() {
    if log::set_logger(&Stderr).is_ok() {
        log::set_max_level(LevelFilter::Info);
    }
}

/// Silences the panics that polars raises on a damaged table. They are caught elsewhere and
/// reported as an error that names the file.
pub(super) fn hide_caught_panics() {
    let usual = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !crate::parquet::is_parsing_a_table() {
            usual(panic);
        }
    }));
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub(super) enum Display {
    /// A bar on a terminal, and otherwise a line every half minute
    #[default]
    Auto,
    /// A JSON object on a line of its own, ten times a second at most
    Json,
    /// Nothing
    None,
}

pub(super) struct ProgressPrinter {
    display: Display,
    /// The progress bar of the current pass.
    bar: Mutex<Option<ProgressBar>>,
    /// The time of the last progress line in any pass. Such lines replace the bar when stderr is not a terminal.
    printed: Mutex<Instant>,
}

impl ProgressPrinter {
    pub fn new(display: Display) -> Self {
        Self { display, bar: Mutex::default(), printed: Mutex::new(Instant::now()) }
    }

    fn show(&self, &Report { stage, finished, cells, share, left }: &Report) {
        let (mut bar, mut printed) = (self.bar.lock(), self.printed.lock());
        let bar = bar.get_or_insert_with(|| {
            let style = ProgressStyle::with_template("{prefix} {wide_bar} {percent}% {msg}");
            let bar = ProgressBar::new(BAR_LENGTH).with_style(style.expect("a valid template"));
            bar.with_prefix(stage.to_owned())
        });
        let unit = if stage == "screen" { "sets" } else { "cells" };
        let message = format!("{finished}/{cells} {unit}, ETA {}", HumanDuration(left));
        if bar.is_hidden() && printed.elapsed() >= LOG_EVERY {
            log::info!("{stage}: {:.0}%, {message}", 100.0 * share);
            *printed = Instant::now();
        }
        bar.set_message(message);
        bar.set_position((share * BAR_LENGTH as f64) as u64);
    }
}

impl Observer for ProgressPrinter {
    fn report(&self, report: &Report) {
        let Report { stage, finished, cells, share, left } = *report;
        match self.display {
            Display::Auto => self.show(report),
            Display::Json => print_line(
                serde_json::json!({"stage": stage, "finished": finished, "cells": cells, "share": share, "eta_seconds": left.as_secs()}).to_string(),
            ),
            Display::None => {}
        }
    }

    fn end(&self) {
        if let Some(bar) = self.bar.lock().take() {
            bar.finish_and_clear();
        }
    }
}
