//! The progress bar, or plain lines where stderr is not a terminal.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressStyle};

use super::task::Task;

const BAR_LENGTH: u64 = 1000;
const REDRAW_EVERY: Duration = Duration::from_millis(100);
const LOG_EVERY: Duration = Duration::from_secs(30);

pub(super) struct Progress {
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
    pub fn new(title: &str, cells: usize) -> Self {
        let style = ProgressStyle::with_template("{prefix} {wide_bar} {percent}% {msg}").expect("a valid template");
        let bar = ProgressBar::new(BAR_LENGTH).with_style(style).with_prefix(title.to_owned());
        let state = State { finished: 0, done: 0.0, steps: 0, shown: Instant::now() };
        Self { bar, title: title.to_owned(), cells, state: Mutex::new(state) }
    }

    /// Records that `task` has taken `steps` more steps, and perhaps finished.
    pub fn note(&self, task: &mut Task, steps: u64, finished: bool) {
        let reached = if finished { 1.0 } else { task.position.step as f64 / task.schedule.end as f64 };
        let mut state = self.state.lock().expect("no holder panics");
        state.done += reached - std::mem::replace(&mut task.reported, reached);
        state.finished += usize::from(finished);
        state.steps += steps;
        if state.shown.elapsed() < if self.bar.is_hidden() { LOG_EVERY } else { REDRAW_EVERY } {
            return;
        }
        state.shown = Instant::now();
        // Cells run in a scattered order, so those done so far are a fair sample of the rest.
        let share = (state.done / self.cells as f64).clamp(1e-9, 1.0);
        let left = HumanDuration(self.bar.elapsed().mul_f64((1.0 - share) / share));
        let message = format!("{}/{} cells, ETA {left}", state.finished, self.cells);
        if self.bar.is_hidden() {
            eprintln!("{}: {:.0}%, {message}", self.title, 100.0 * share);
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
