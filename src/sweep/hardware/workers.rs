//! Spreading a pass's cells over a backend's engines and threads.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{OnceLock, mpsc};

use parking_lot::Mutex;

use super::backend::{Backend, backlog};
use super::driver::Work;
use crate::engine::Engine;
use crate::error::{Error, Result};

impl Backend {
    /// Runs `cells` cells of `work`. The first failure stops the rest, and is returned.
    pub(crate) fn run(&self, work: &Work, cells: usize) -> Result<()> {
        let engines = self.engines(cells)?;
        if self.gpus.is_empty() {
            self.run_on_pool(work, engines)
        } else {
            self.run_beside_pool(work, engines)
        }
    }

    /// Each thread steps, measures and stores its own cells.
    fn run_on_pool(&self, work: &Work, engines: Vec<Box<dyn Engine>>) -> Result<()> {
        let (failure, engines) = (FirstFailure::new(work), Mutex::new(engines));
        self.pool.broadcast(|_| {
            let engine = engines.lock().pop();
            if let Some(mut engine) = engine {
                failure.note(work.drive(&mut *engine, work.store));
            }
        });
        failure.outcome()
    }

    /// Gives each engine a thread to drive it, while the pool measures and stores the results.
    fn run_beside_pool(&self, work: &Work, engines: Vec<Box<dyn Engine>>) -> Result<()> {
        let (sender, receiver) = mpsc::sync_channel(backlog(work.mesh, work.species));
        let (failure, receiver) = (FirstFailure::new(work), Mutex::new(receiver));
        let receive = || receiver.lock().recv().ok();
        std::thread::scope(|scope| {
            for (sender, mut engine) in std::iter::repeat_n(sender, engines.len()).zip(engines) {
                let failure = &failure;
                scope.spawn(move || {
                    let send = |yielded| {
                        sender.send(yielded).map_err(|error| Error::Failure(error.to_string()))
                    };
                    failure.note(work.drive(&mut *engine, &send));
                });
            }
            self.pool.broadcast(|_| {
                std::iter::from_fn(receive).for_each(|yielded| failure.note((work.store)(yielded)))
            });
        });
        failure.outcome()
    }
}

/// Keeps the first failure of any thread, and has it stop the rest.
struct FirstFailure<'a> {
    stop: &'a AtomicBool,
    failure: OnceLock<Error>,
}

impl<'a> FirstFailure<'a> {
    fn new(work: &Work<'a>) -> Self {
        Self { stop: work.stop, failure: OnceLock::new() }
    }

    fn note(&self, outcome: Result<()>) {
        if let Err(error) = outcome {
            self.stop.store(true, Ordering::Relaxed);
            self.failure.get_or_init(|| error);
        }
    }

    fn outcome(self) -> Result<()> {
        self.failure.into_inner().map_or(Ok(()), Err)
    }
}
