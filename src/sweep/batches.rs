//! Carrying out one pass, in batches of the cells that can share an engine.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use parking_lot::Mutex;
use rayon::prelude::*;

use super::cell::task::{Checkpoint, Task, Yield};
use super::hardware::backend::Backend;
use super::hardware::driver::Work;
use super::progress::Progress;
use super::{Options, RunningSweep};
use crate::domain::Numerics;
use crate::error::{Error, Result};
use crate::spec::{Automatic, Cell, Spec};

type Begin<'a> = dyn Fn(&Cell, Option<Checkpoint>) -> Result<Box<dyn Task>> + Sync + 'a;

/// One pass: how it sets a cell up and makes its task, and what it does with the result.
pub(super) struct Pass<'a> {
    pub name: &'static str,
    pub cell: &'a (dyn Fn(usize) -> Result<Cell> + Sync),
    pub checkpoint_len: fn(&Spec, &Cell) -> usize,
    pub begin: &'a Begin<'a>,
    pub finish: &'a (dyn Fn(&Cell, Yield) -> Result<()> + Sync),
}

impl Pass<'_> {
    /// Returns the name of a cell's checkpoint. Each leg of each attempt has its own name, so that none
    /// resumes from the field of another.
    fn checkpoint(&self, cell: &Cell) -> String {
        match cell.retries.serial() {
            0 => format!("{}.{}", cell.id, self.name),
            serial => format!("{}.{}{}", cell.id, self.name, serial + 1),
        }
    }
}

impl RunningSweep<'_> {
    pub(super) fn carry_out(&self, pass: &Pass, mut cells: Vec<usize>, title: &str) -> Result<()> {
        if cells.is_empty() {
            return Ok(());
        }
        // Costly cells cluster in the plane. Scattering them evens out the load and the ETA.
        cells.sort_by_key(|&id| (id as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15));
        let (count, batches) = (cells.len(), self.batches(pass, cells)?);
        let progress = Progress::new(title, count, self.options.observer);
        let run = |(numerics, cells): &(Numerics, Vec<usize>)| {
            self.run_batch(pass, numerics, cells, &progress)
        };
        let outcome = batches.iter().try_for_each(run);
        let (finished, _) = progress.counts();
        self.options.observer.end();
        outcome.and(if finished == count { Ok(()) } else { Err(Error::Interrupted) })
    }

    /// Groups the cells by mesh, scheme and precision. Each batch comes with the numerics of its
    /// first cell.
    fn batches(&self, pass: &Pass, cells: Vec<usize>) -> Result<Vec<(Numerics, Vec<usize>)>> {
        let Automatic { size, scheme, precision, .. } = self.spec.automatic;
        let numerics = |&id: &usize| match self.options.stop.load(Ordering::Relaxed) {
            true => Err(Error::Interrupted),
            false => Ok((pass.cell)(id)?.numerics),
        };
        if !(size || scheme || precision || self.spec.model.growth.is_some()) {
            return Ok(vec![(numerics(&cells[0])?, cells)]);
        }
        let mut batches = BTreeMap::new();
        for (numerics, &id) in
            cells.par_iter().map(numerics).collect::<Result<Vec<_>>>()?.into_iter().zip(&cells)
        {
            batches.entry(numerics.engine()).or_insert((numerics, Vec::new())).1.push(id);
        }
        Ok(batches.into_values().collect())
    }

    pub(super) fn backend(&self, numerics: &Numerics) -> Result<Arc<Backend>> {
        Ok(match self.backends.lock().entry(numerics.engine()) {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(new) => {
                new.insert(self.preference.prepare(&self.spec.alike(numerics))?.into()).clone()
            }
        })
    }

    fn run_batch(
        &self,
        pass: &Pass,
        numerics: &Numerics,
        cells: &[usize],
        progress: &Progress,
    ) -> Result<()> {
        let Options { checkpoint_every, stop, .. } = *self.options;
        if stop.load(Ordering::Relaxed) {
            return Ok(());
        }
        let (taken, writer) = (AtomicUsize::new(0), &self.writer);
        let begun = Mutex::new(BTreeMap::new());
        let running = || begun.lock();
        let next = || {
            let Some(&id) = cells.get(taken.fetch_add(1, Ordering::Relaxed)) else {
                return Ok(None);
            };
            let cell = (pass.cell)(id)?;
            let checkpoint = writer.checkpoint(
                &pass.checkpoint(&cell),
                Some((pass.checkpoint_len)(self.spec, &cell)),
            )?;
            let task = (pass.begin)(&cell, checkpoint)?;
            running().insert(id, Arc::new(cell));
            Ok(Some((id, task)))
        };
        let store = |(id, yielded): (usize, Yield)| {
            // On a GPU, a checkpoint may be stored after the result that has made it needless.
            let Some(cell) = running().get(&id).cloned() else { return Ok(()) };
            match yielded {
                Yield::Checkpoint(state) => writer.put_checkpoint(&pass.checkpoint(&cell), &state),
                Yield::Frame(..) => (pass.finish)(&cell, yielded),
                result => {
                    running().remove(&id);
                    (pass.finish)(&cell, result)?;
                    writer.drop_checkpoint(&pass.checkpoint(&cell))
                }
            }
        };
        let (mesh, species) = (numerics.grid.mesh, self.spec.model.species.len());
        let work =
            Work { mesh, species, next: &next, store: &store, checkpoint_every, stop, progress };
        let (_, before) = progress.counts();
        let outcome = self.backend(numerics)?.run(&work, cells.len());
        let steps = progress.counts().1 - before;
        self.timings.lock().updates += steps as f64 * mesh.points() as f64;
        outcome
    }
}
