//! What goes to stderr: the library's warnings and notes, and a sweep's progress.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressStyle};
use log::{Level, LevelFilter, Log, Metadata, Record};

use crate::sweep::{Observer, Report};

const BAR_LENGTH: u64 = 1000;
const LOG_EVERY: Duration = Duration::from_secs(30);

struct Stderr;

impl Log for Stderr {
    fn enabled(&self, metadata: &Metadata) -> bool {
        metadata.target().starts_with(env!("CARGO_CRATE_NAME"))
    }

    fn log(&self, record: &Record) {
        if self.enabled(record.metadata()) {
            let prefix = if record.level() == Level::Warn { "warning: " } else { "" };
            say!("{prefix}{}", record.args());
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

/// A panic of polars on a damaged table becomes an error that names the file, and is not printed.
pub(super) fn hide_caught_panics() {
    let usual = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !crate::store::is_parsing_a_table() {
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
    /// The bar of the pass that is running, and when a line was last printed in its place.
    bar: Mutex<Option<(ProgressBar, Instant)>>,
}

impl ProgressPrinter {
    pub fn new(display: Display) -> Self {
        Self { display, bar: Mutex::default() }
    }

    fn show(&self, &Report { stage, finished, cells, share, left }: &Report) {
        let mut bar = self.bar.lock().expect("no holder panics");
        let (bar, printed) = bar.get_or_insert_with(|| {
            let style = ProgressStyle::with_template("{prefix} {wide_bar} {percent}% {msg}");
            let bar = ProgressBar::new(BAR_LENGTH).with_style(style.expect("a valid template"));
            (bar.with_prefix(stage.to_owned()), Instant::now())
        });
        let message = format!("{finished}/{cells} cells, ETA {}", HumanDuration(left));
        if bar.is_hidden() && printed.elapsed() >= LOG_EVERY {
            say!("{stage}: {:.0}%, {message}", 100.0 * share);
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
            Display::Json => say!(
                "{}",
                serde_json::json!({"stage": stage, "finished": finished, "cells": cells, "share": share, "eta_seconds": left.as_secs()})
            ),
            Display::None => {}
        }
    }

    fn end(&self) {
        if let Some((bar, _)) = self.bar.lock().expect("no holder panics").take() {
            bar.finish_and_clear();
        }
    }
}
