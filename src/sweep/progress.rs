//! The progress bar, or plain lines where stderr is not a terminal.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressStyle};

const BAR_LENGTH: u64 = 1000;
const REDRAW_EVERY: Duration = Duration::from_millis(100);
const LOG_EVERY: Duration = Duration::from_secs(30);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Display {
    /// A bar on a terminal, and otherwise a line every half minute
    #[default]
    Auto,
    /// A JSON object on a line of its own, ten times a second at most
    Json,
    /// Nothing
    None,
}

pub(super) struct Progress {
    display: Display,
    bar: ProgressBar,
    title: String,
    cells: usize,
    state: Mutex<State>,
}

struct State {
    finished: usize,
    /// The work done, in cells. A cell that stops early counts in full.
    done: f64,
    steps: u64,
    shown: Instant,
}

impl Progress {
    pub fn new(title: &str, cells: usize, display: Display) -> Self {
        let style = ProgressStyle::with_template("{prefix} {wide_bar} {percent}% {msg}")
            .expect("a valid template");
        let bar = if display == Display::Auto {
            ProgressBar::new(BAR_LENGTH)
        } else {
            ProgressBar::hidden()
        };
        let bar = bar.with_style(style).with_prefix(title.to_owned());
        let state = State { finished: 0, done: 0.0, steps: 0, shown: Instant::now() };
        Self { display, bar, title: title.to_owned(), cells, state: Mutex::new(state) }
    }

    /// Records that a cell has taken `steps` more steps, which are a `share` of all of its own.
    pub fn note(&self, share: f64, steps: u64, finished: bool) {
        let mut state = self.state.lock().expect("no holder panics");
        state.done += share;
        state.finished += usize::from(finished);
        state.steps += steps;
        let logged = self.display == Display::Auto && self.bar.is_hidden();
        let last = finished && state.finished == self.cells && !logged;
        if !last && state.shown.elapsed() < if logged { LOG_EVERY } else { REDRAW_EVERY } {
            return;
        }
        state.shown = Instant::now();
        // Cells run in a scattered order, so those done so far are a fair sample of the rest.
        let share = if last { 1.0 } else { (state.done / self.cells as f64).clamp(1e-9, 1.0) };
        let left = self.bar.elapsed().mul_f64((1.0 - share) / share);
        let message =
            format!("{}/{} cells, ETA {}", state.finished, self.cells, HumanDuration(left));
        if logged {
            say!("{}: {:.0}%, {message}", self.title, 100.0 * share);
        } else if self.display == Display::Json {
            let (stage, finished, cells, eta) =
                (&self.title, state.finished, self.cells, left.as_secs());
            say!(
                "{}",
                serde_json::json!({"stage": stage, "finished": finished, "cells": cells, "share": share, "eta_seconds": eta})
            );
        }
        self.bar.set_message(message);
        self.bar.set_position((share * BAR_LENGTH as f64) as u64);
    }

    /// Clears the bar, and returns the cells that finished and the steps that were taken.
    pub fn finish(self) -> (usize, u64) {
        self.bar.finish_and_clear();
        let state = self.state.into_inner().expect("no holder panics");
        (state.finished, state.steps)
    }
}
