//! The one process that may write a run directory.

use std::collections::btree_map::{BTreeMap, Entry};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::fields::{FieldWriter, Group, coordinates};
use super::files::{clear_temporaries, lock, write_whole};
use super::replacing::remove;
use super::{
    Checkpoint, FIELDS, FORMAT_VERSION, Hardware, JOURNAL, Journal, MANIFEST, Manifest, Row, Run,
    TRAJECTORIES, Timings, UNFINISHED, space_time,
};
use crate::domain::{Field, Grid, Mesh, Numerics};
use crate::error::{Result, WithPath};
use crate::spec::Spec;

/// The least time between two versions of an unfinished run's table.
const TABLE_EVERY: Duration = Duration::from_secs(2);
/// Writing those versions takes at most one part in this many of one thread's time.
const TABLE_PATIENCE: u32 = 100;
/// The seconds that the last version waits for a reader, which only on Windows can be in its way.
const TABLE_RETRIES: usize = if cfg!(windows) { 10 } else { 1 };

pub(crate) struct RunWriter {
    pub run: Run,
    scratch: PathBuf,
    journal: Mutex<Journal>,
    table_due: Mutex<Instant>,
    fields: Option<FieldWriter>,
    trajectories: Option<FieldWriter>,
    space_times: Option<FieldWriter>,
    /// The arrays of each other mesh, once a cell has ended on it.
    meshes: Mutex<BTreeMap<Mesh, FieldWriter>>,
    /// The cells that there is room for.
    reserved: usize,
    /// The system releases this when the process ends, however it ends.
    _lock: File,
}

impl Run {
    /// Passes every row of this complete run through `change`, and stores the result.
    pub fn rewrite_rows(&self, mut change: impl FnMut(&mut Row)) -> Result<()> {
        let _lock = lock(&self.dir)?;
        let changed = self.each_row()?.map(|row| {
            let mut row = row?;
            change(&mut row);
            Ok(row)
        });
        self.write_tables(changed, &self.dir)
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
        fs::create_dir_all(dir).writing(dir)?;
        let lock = lock(dir)?;
        let found = Run::matching(dir, spec, &start_digests)?;
        let has_moved = found.as_ref().is_some_and(|run| run.spec.starts != spec.starts);
        let mut manifest = match found {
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
        let scratch = dir.join(UNFINISHED);
        if manifest.complete {
            // It can only be from an extension that was killed before it took effect.
            remove(&scratch)?;
        }
        manifest.complete = false;
        let mut run = Run::new(dir, manifest, spec.clone())?;
        let before = std::mem::replace(&mut run.manifest.hardware, hardware);
        run.credit(before);
        run.write_manifest()?;

        let path = scratch.join(JOURNAL);
        [dir, &scratch].into_iter().for_each(clear_temporaries);
        if !path.exists() {
            // A run without its journal still has the rows of its table, as far as that can be read.
            run.begin_journal(
                run.each_whole_row().into_iter().flatten().take_while(Result::is_ok),
            )?;
        }
        let journal = Mutex::new(Journal::new(
            &path,
            File::options().read(true).append(true).open(&path).writing(&path)?,
            &run.schema,
        )?);
        let table_due = Mutex::new(Instant::now() + TABLE_EVERY);
        let mut writer = Self {
            run,
            scratch,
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

    /// Gives the rows, and then `run.json`, the paths at which the stored starts are now.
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
        self.meshes = Mutex::default();
        let (grid, time) = self.axes(self.run.spec.grid.mesh, None)?;
        let spec = &self.run.spec;
        let declare = |name, times: &[f64]| {
            let group = Group::of_species(spec, name, grid.mesh);
            FieldWriter::new(&self.run, &group, &self.scratch, cells, times, coordinates(&grid))
        };
        let times = |every| {
            (0..spec.frames()).map(|frame| spec.time_of_frame(frame, every)).collect::<Vec<_>>()
        };
        self.fields = Some(declare(FIELDS, &[])?);
        self.trajectories = spec
            .frame_interval(time)
            .map(|every| declare(TRAJECTORIES, &times(every)))
            .transpose()?;
        self.space_times = space_time::writer(&self.run, &self.scratch, cells)?;
        Ok(())
    }

    /// The grid and the time that the coordinates of arrays on `mesh` span. Where cells have their
    /// own, those are 1, unless there is only one cell and it has ended on `numerics` or has a row.
    fn axes(&self, mesh: Mesh, numerics: Option<Numerics>) -> Result<(Grid, f64)> {
        let (spec, journal) = (&self.run.spec, self.journal());
        let stored = journal.entry(0).map(|entry| journal.row(entry)).transpose()?;
        let only = numerics.or(stored.map(|row| row.numerics)).filter(|_| self.reserved == 1);
        let [length, time] = only.map_or([1.0; 2], |only| [only.grid.length, only.time]);
        let length = if spec.automatic.length { length } else { spec.grid.length };
        Ok((Grid { mesh, length, ..spec.grid }, time))
    }

    /// Stores the final field of a cell that ran on `numerics`.
    pub fn put_field(&self, cell: usize, numerics: Numerics, field: &Field) -> Result<()> {
        if field.mesh != self.run.spec.grid.mesh {
            let (grid, _) = self.axes(field.mesh, Some(numerics))?;
            let group = Group::on_mesh(&self.run.spec, field.mesh);
            match self.meshes.lock().expect("no holder panics").entry(field.mesh) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => new.insert(FieldWriter::new(
                    &self.run,
                    &group,
                    &self.scratch,
                    self.reserved,
                    &[],
                    coordinates(&grid),
                )?),
            }
            .write(&[cell], field)?;
        }
        self.fields.as_ref().expect("room is reserved before cells run").write(&[cell], field)
    }

    pub fn put_space_time(&self, cell: usize, field: &Field) -> Result<()> {
        self.space_times.iter().try_for_each(|arrays| arrays.write(&[cell], field))
    }

    pub fn put_frame(&self, cell: usize, frame: usize, field: &Field) -> Result<()> {
        self.trajectories
            .as_ref()
            .expect("room is reserved before cells run")
            .write(&[cell, frame], field)
    }

    pub fn journal(&self) -> MutexGuard<'_, Journal> {
        self.journal.lock().expect("no holder panics")
    }

    /// Records a cell as finished, in place of any earlier row of it.
    pub fn put_row(&self, row: &Row) -> Result<()> {
        self.journal().append(row)?;
        if let Some(mut due) = self.table_due.try_lock().ok().filter(|due| **due <= Instant::now())
        {
            let started = Instant::now();
            // It is only a view of the journal. On Windows, a reader can keep it from being replaced.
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
        checkpoint.write(&self.scratch.join(name), &self.scratch)
    }

    /// The checkpoint of this name, if there is one of `len` values.
    pub fn checkpoint<P: Clone + Serialize + DeserializeOwned>(
        &self,
        name: &str,
        len: usize,
    ) -> Result<Option<Checkpoint<P>>> {
        Checkpoint::read(&self.scratch.join(name), len)
    }

    pub fn drop_checkpoint(&self, name: &str) -> Result<()> {
        remove(&self.scratch.join(name))
    }

    fn write_tables(&self) -> Result<()> {
        let entries: Vec<_> = self.journal().cells().map(|(_, entry)| entry).collect();
        let rows = entries.iter().map(|&entry| self.journal().row(entry));
        if !self.run.spec.track.is_empty() {
            self.run.write_series(rows.clone(), &self.scratch)?;
        }
        self.run.write_tables(rows, &self.scratch)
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
        self.run.manifest.complete = complete;
        self.run.manifest.timings += timings;
        self.run.write_manifest()?;
        if complete {
            drop(self.journal);
            fs::remove_dir_all(&self.scratch).writing(&self.scratch)?;
        }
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

    pub(super) fn begin_journal(&self, mut rows: impl Iterator<Item = Result<Row>>) -> Result<()> {
        let scratch = self.dir.join(UNFINISHED);
        fs::create_dir_all(&scratch).writing(&scratch)?;
        write_whole(&scratch.join(JOURNAL), &scratch, |file| {
            rows.try_for_each(|row| {
                write!(file, "\n{}", self.schema.to_line(&row.map_err(io::Error::other)?))
            })
        })
    }

    pub(super) fn write_manifest(&self) -> Result<()> {
        write_whole(&self.dir.join(MANIFEST), &self.dir, |file| {
            serde_json::to_writer_pretty(&mut *file, &self.manifest)?;
            file.write_all(b"\n")?;
            file.flush()?;
            file.get_ref().sync_all()
        })
    }
}
