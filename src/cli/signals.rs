//! Ctrl-C and SIGTERM: the first asks a sweep to save and stop, and a later one ends the process.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use signal_hook::consts::{SIGINT, SIGTERM};

use crate::error::{Error, Result};

/// Signals within this interval count as one, because `timeout` and Slurm send theirs twice.
const ECHO: Duration = Duration::from_secs(1);
const POLL: Duration = Duration::from_millis(50);

/// Until [`Watch::end`] is called, the first signal only sets the stop flag, so that the sweep can
/// save its state. Afterwards there is nothing to save, and a signal ends the process at once.
pub(super) struct Watch {
    is_fatal: Arc<AtomicBool>,
}

impl Watch {
    pub fn start(stop: &Arc<AtomicBool>) -> Result<Self> {
        let is_fatal = Arc::new(AtomicBool::new(false));
        let cannot_watch = |error| Error::Failure(format!("cannot watch for signals: {error}"));
        for signal in [SIGINT, SIGTERM] {
            signal_hook::flag::register_conditional_default(signal, is_fatal.clone())
                .and_then(|_| signal_hook::flag::register(signal, stop.clone()))
                .map_err(cannot_watch)?;
        }
        // On Windows, Python can send only Ctrl-Break, whose default action signal-hook does not
        // know.
        #[cfg(windows)]
        {
            use signal_hook::consts::SIGBREAK;
            signal_hook::flag::register_conditional_shutdown(SIGBREAK, 1, is_fatal.clone())
                .and_then(|_| signal_hook::flag::register(SIGBREAK, stop.clone()))
                .map_err(cannot_watch)?;
        }
        let (stop, armed) = (stop.clone(), is_fatal.clone());
        thread::spawn(move || {
            while !stop.load(Ordering::Relaxed) && !armed.load(Ordering::Relaxed) {
                thread::sleep(POLL);
            }
            thread::sleep(ECHO);
            if !armed.load(Ordering::Relaxed) {
                log::info!(
                    "stopping once the work under way is saved; another signal ends it at once, without that work"
                );
            }
            armed.store(true, Ordering::Relaxed);
        });
        Ok(Self { is_fatal })
    }

    /// Makes any later signal end the process. This is called after a successful sweep. An
    /// interrupted sweep does not need it, because the process is about to exit.
    pub fn end(self) {
        self.is_fatal.store(true, Ordering::Relaxed);
    }
}
