//! The one process that may write a run directory.

use std::borrow::Cow;
use std::collections::btree_map::{BTreeMap, Entry};
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::{Mutex, MutexGuard};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::arrays::chunks::OpenShards;
use super::arrays::fields::FieldWriter;
use super::arrays::group::{Group, coordinates};
use super::arrays::space_time;
use super::ownership::files::is_shared;
use super::ownership::ledger::{Ledger, Standing};
use super::ownership::lock::Lock;
use super::ownership::record::Proof;
use super::{
    Checkpoint, FIELDS, FORMAT_VERSION, Hardware, JOURNAL, Journal, MANIFEST, Manifest, Row, Run,
    TRAJECTORIES, Timings, UNFINISHED,
};
use crate::domain::{Field, Grid, Mesh, Numerics};
use crate::error::{Result, WithPath};
use crate::model::Parameters;
use crate::spec::Spec;

/// The least time between two versions of an unfinished run's table.
const TABLE_EVERY: Duration = Duration::from_secs(2);
/// After a write of the tables that took time t, the next waits at least this many times t.
const TABLE_PATIENCE: u32 = 100;
/// How often the final write of the tables is retried, a second apart. Only on Windows can a reader
/// block it.
const TABLE_RETRIES: usize = if cfg!(windows) { 10 } else { 1 };

/// The cell that a field belongs to: its number, its parameters and its numerics.
pub(super) type Origin<'a> = (usize, &'a Parameters, Numerics);

pub(crate) struct RunWriter {
    pub run: Run,
    shards: Arc<OpenShards>,
    journal: Mutex<Journal>,
    table_due: Mutex<Instant>,
    fields: Option<FieldWriter>,
    trajectories: Option<FieldWriter>,
    space_times: Option<FieldWriter>,
    /// The writers for meshes other than the run's. Each is made when a cell first ends on its
    /// mesh.
    meshes: Mutex<BTreeMap<Mesh, FieldWriter>>,
    /// The number of cells that the arrays have room for.
    reserved: usize,
    _lock: Lock,
}

impl Run {
    /// Passes every row of this complete run through `change`, and stores the result.
    pub fn rewrite_rows(&self, mut change: impl FnMut(&mut Row)) -> Result<()> {
        let _lock = self.take_over()?;
        let changed = self.each_row()?.map(|row| {
            let mut row = row?;
            change(&mut row);
            Ok(row)
        });
        self.write_cells(changed)?;
        self.write_manifest()?;
        self.ledger.commit()
    }
}

impl RunWriter {
    /// Begins a run in `dir`, or takes up the unfinished run of the same sweep.
    pub fn open(
        dir: &Path,
        spec: &Spec,
        start_digests: Vec<String>,
        hardware: Hardware,
    ) -> Result<Self> {
        let lock = Lock::on(dir)?;
        let found = Run::matching(dir, spec, &start_digests)?;
        let ledger =
            found.as_ref().map_or_else(|| Ledger::of_results(dir).into(), |run| run.ledger.clone());
        ledger.clear_temporaries();
        match &found {
            Some(run) => run.adopt()?,
            None => ledger.remove_where(|_| true)?,
        }
        let is_new = found.is_none();
        let has_moved = found.as_ref().is_some_and(|run| run.spec.starts != spec.starts);
        let manifest = match found {
            Some(run) => run.manifest,
            None => Manifest {
                format_version: FORMAT_VERSION,
                version: env!("CARGO_PKG_VERSION").into(),
                complete: false,
                hardware: hardware.clone(),
                other_hardware: Vec::new(),
                timings: Timings::default(),
                start_digests,
                spec: spec.to_json(),
                numbering: (*spec.numbering).clone(),
            },
        };
        let mut run = Run::new(ledger, manifest, spec.clone())?;
        let path = dir.join(UNFINISHED).join(JOURNAL);
        match is_new {
            true => run.begin_journal(std::iter::empty())?,
            false => run.recover_journal(&path)?,
        }
        run.manifest.complete = false;
        let before = std::mem::replace(&mut run.manifest.hardware, hardware);
        run.credit(before);
        run.write_manifest()?;

        let shards = Arc::new(OpenShards::new(&run.ledger, run.manifest.spec.to_string()));
        // Any file that is removed here is written again before the run is closed.
        for (path, standing) in run.ledger.faults() {
            match (standing, run.ledger.proof(&path)) {
                (Standing::Changed, Some(Proof::Shard(shard))) => shards.salvage(&path, &shard)?,
                _ => run.ledger.vacate(&path)?,
            }
        }
        let file = File::options().read(true).append(true).open(&path).writing(&path)?;
        let journal = Mutex::new(Journal::new(&path, file, &run)?);
        let table_due = Mutex::new(Instant::now() + TABLE_EVERY);
        let mut writer = Self {
            run,
            shards,
            journal,
            table_due,
            fields: None,
            trajectories: None,
            space_times: None,
            meshes: Mutex::default(),
            reserved: 0,
            _lock: lock,
        };
        if has_moved {
            writer.rename_starts()?;
        }
        Ok(writer)
    }

    /// Updates the paths of stored starts that have moved, first in the rows and then in
    /// `run.json`.
    fn rename_starts(&mut self) -> Result<()> {
        let (spec, mut journal) = (&self.run.spec, self.journal());
        for (cell, entry) in journal.cells().collect::<Vec<_>>() {
            let start = spec.starts[spec.start_of(cell)].to_string();
            let row = Row { start, ..journal.row(entry)? };
            journal.append(&row)?;
        }
        drop(journal);
        self.run.manifest.spec = self.run.spec.to_json();
        self.run.write_manifest()
    }

    /// Makes room for cells numbered below `cells`.
    pub fn reserve(&mut self, cells: usize) -> Result<()> {
        self.reserved = cells;
        let own_meshes =
            self.run.other_meshes().map(|mesh| Ok((mesh, self.declare_mesh(mesh, None)?)));
        self.meshes = Mutex::new(own_meshes.collect::<Result<_>>()?);
        let (grid, time) = self.axes(self.run.spec.grid.mesh, None)?;
        let spec = &self.run.spec;
        let declare = |name, times: &[f64]| {
            let group = Group::of_species(spec, name, grid.mesh);
            FieldWriter::new(&self.run, &group, &self.shards, cells, times, coordinates(&grid))
        };
        let times = |every| {
            (0..spec.frames()).map(|frame| spec.time_of_frame(frame, every)).collect::<Vec<_>>()
        };
        self.fields = Some(declare(FIELDS, &[])?);
        self.trajectories = spec
            .frame_interval(time)
            .map(|every| declare(TRAJECTORIES, &times(every)))
            .transpose()?;
        self.space_times = space_time::writer(&self.run, &self.shards, cells)?;
        Ok(())
    }

    /// Returns the grid and the final time for the coordinates of arrays on `mesh`. An automatic or
    /// swept length, or an automatic time, differs between cells, and so is normalised to 1. A run of a single cell uses
    /// that cell's values, from `numerics` or from its row, once they are known.
    fn axes(&self, mesh: Mesh, numerics: Option<Numerics>) -> Result<(Grid, f64)> {
        let (spec, journal) = (&self.run.spec, self.journal());
        let stored = journal.entry(0).map(|entry| journal.row(entry)).transpose()?;
        let only = numerics.or(stored.map(|row| row.numerics)).filter(|_| self.reserved == 1);
        let [length, time] = only.map_or([1.0; 2], |only| [only.grid.length, only.time]);
        let length = if spec.has_many_lengths() { length } else { spec.grid.length };
        Ok((Grid { mesh, length, ..spec.grid }, time))
    }

    /// Declares the arrays of the cells that have ended on a `mesh` other than the run's.
    fn declare_mesh(&self, mesh: Mesh, numerics: Option<Numerics>) -> Result<FieldWriter> {
        let (group, (grid, _)) = (Group::on_mesh(&self.run.spec, mesh), self.axes(mesh, numerics)?);
        FieldWriter::new(&self.run, &group, &self.shards, self.reserved, &[], coordinates(&grid))
    }

    /// A cell's field as it is stored on `mesh`: resampled, and NaN outside its shape.
    fn stored<'a>(
        &self,
        (_, parameters, numerics): Origin,
        field: &'a Field,
        mesh: Mesh,
    ) -> Cow<'a, Field> {
        let mut field = if field.mesh == mesh {
            Cow::Borrowed(field)
        } else {
            Cow::Owned(field.resampled(mesh))
        };
        if let Some(region) =
            self.run.spec.model.region(&Grid { mesh, ..numerics.grid }, &parameters.values)
        {
            region.blank(&mut field.to_mut().values, f64::NAN);
        }
        field
    }

    pub fn put_field(&self, origin @ (cell, _, numerics): Origin, field: &Field) -> Result<()> {
        if field.mesh != self.run.spec.grid.mesh {
            match self.meshes.lock().entry(field.mesh) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => new.insert(self.declare_mesh(field.mesh, Some(numerics))?),
            }
            .write(&[cell], &self.stored(origin, field, field.mesh))?;
        }
        let field = self.stored(origin, field, self.run.spec.grid.mesh);
        self.fields.as_ref().expect("room is reserved before cells run").write(&[cell], &field)
    }

    pub fn put_space_time(&self, cell: usize, field: &Field) -> Result<()> {
        self.space_times.iter().try_for_each(|arrays| arrays.write(&[cell], field))
    }

    pub fn put_frame(&self, origin: Origin, frame: usize, field: &Field) -> Result<()> {
        self.trajectories
            .as_ref()
            .expect("room is reserved before cells run")
            .write(&[origin.0, frame], &self.stored(origin, field, self.run.spec.grid.mesh))
    }

    pub fn journal(&self) -> MutexGuard<'_, Journal> {
        self.journal.lock()
    }

    /// Records a cell as finished, in place of any earlier row of it.
    pub fn put_row(&self, row: &Row) -> Result<()> {
        self.journal().append(row)?;
        if let Some(mut due) = self.table_due.try_lock().filter(|due| **due <= Instant::now()) {
            let started = Instant::now();
            // A failure is ignored, because the tables can be rebuilt from the journal. On Windows,
            // a reader can keep a table from being replaced.
            drop(self.write_tables());
            *due = Instant::now() + TABLE_EVERY.max(started.elapsed() * TABLE_PATIENCE);
        }
        Ok(())
    }

    /// Changes the row of a finished cell.
    pub fn amend(&self, cell: usize, change: impl FnOnce(&mut Row)) -> Result<()> {
        let entry = self.journal().entry(cell).expect("only finished cells are amended");
        let mut row = self.journal().row(entry)?;
        change(&mut row);
        self.put_row(&row)
    }

    pub fn put_checkpoint<P: Clone + Serialize + DeserializeOwned>(
        &self,
        name: &str,
        checkpoint: &Checkpoint<P>,
    ) -> Result<()> {
        checkpoint.write(&self.run.ledger, &self.run.dir.join(UNFINISHED).join(name))
    }

    /// The checkpoint of this name, if there is one of `len` values.
    pub fn checkpoint<P: Clone + Serialize + DeserializeOwned>(
        &self,
        name: &str,
        len: Option<usize>,
    ) -> Result<Option<Checkpoint<P>>> {
        Checkpoint::read(&self.run.ledger, &self.run.dir.join(UNFINISHED).join(name), len)
    }

    pub fn drop_checkpoint(&self, name: &str) -> Result<()> {
        let path = self.run.dir.join(UNFINISHED).join(name);
        // A file of this name that feedkill did not write is left alone.
        self.run.ledger.proof(&path).map_or(Ok(()), |_| self.run.ledger.vacate(&path))
    }

    fn write_tables(&self) -> Result<()> {
        let entries: Vec<_> = self.journal().cells().map(|(_, entry)| entry).collect();
        self.run.write_tables_of(|| Ok(entries.iter().map(|&entry| self.journal().row(entry))))
    }

    /// Writes the table of the cells finished so far, and marks the run `complete` or not.
    pub fn close(mut self, complete: bool, timings: Timings) -> Result<Run> {
        if complete && self.reserved == 1 {
            self.reserve(1)?;
        }
        let mut outcome = self.write_tables();
        for _ in 0..TABLE_RETRIES {
            outcome = outcome.or_else(|_| {
                std::thread::sleep(Duration::from_secs(1));
                self.write_tables()
            });
        }
        outcome?;
        // A run is called complete only once all of its results are on the disk.
        self.shards.close()?;
        self.run.ledger.commit()?;
        self.run.manifest.complete = complete;
        self.run.manifest.timings += timings;
        self.run.write_manifest()?;
        if complete {
            drop(self.journal);
            self.run.remove_unfinished()?;
        }
        self.run.ledger.commit()?;
        Ok(self.run)
    }
}

impl Run {
    /// Notes that `hardware` has worked on this run.
    pub fn credit(&mut self, hardware: Hardware) {
        if hardware != self.manifest.hardware && !self.manifest.other_hardware.contains(&hardware) {
            self.manifest.other_hardware.push(hardware);
        }
    }

    /// Ensures that `path` is an intact journal that may be appended to, and that it holds every
    /// row that can be recovered.
    fn recover_journal(&self, path: &Path) -> Result<()> {
        let is_sound = self.ledger.proof(path) == Some(Proof::Journal) && self.ledger.owns(path);
        if !self.manifest.complete && is_sound && !is_shared(path) {
            return Ok(());
        }
        if self.manifest.complete {
            // Any journal or checkpoint here is from an extension that was killed before it took
            // effect.
            self.remove_unfinished()?;
        }
        // A run without its journal still has the rows of its table, as far as that can be read.
        self.begin_journal(self.each_whole_row().into_iter().flatten().take_while(Result::is_ok))
    }

    pub(super) fn begin_journal(&self, mut rows: impl Iterator<Item = Result<Row>>) -> Result<()> {
        self.ledger.begin(&self.dir.join(UNFINISHED).join(JOURNAL), Proof::Journal, |file| {
            rows.try_for_each(|row| {
                let line = Journal::line(&self.schema, &row.map_err(io::Error::other)?);
                file.write_all(line.as_bytes())
            })
        })
    }

    /// Writes `run.json`. This upgrades format 2 to the current format, and leaves format 1 as it
    /// is.
    pub(super) fn write_manifest(&self) -> Result<()> {
        let format_version = if self.is_sharded() { FORMAT_VERSION } else { 1 };
        let text = Manifest { format_version, ..self.manifest.clone() }.text();
        self.ledger
            .write_with_copy(&self.dir.join(MANIFEST), |file| file.write_all(text.as_bytes()))
    }
}
