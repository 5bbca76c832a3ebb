//! The one process that may write a run directory.

use std::fs::{self, File, TryLockError};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use super::fields::FieldWriter;
use super::files::write_whole;
use super::{
    Checkpoint, FIELDS, FORMAT_VERSION, Hardware, JOURNAL, MANIFEST, Manifest, Row, Run, TABLE, Timings, UNFINISHED, table,
};
use crate::error::{Result, WithPath, bad_input};
use crate::model::{Field, Mesh};
use crate::spec::Spec;

pub(crate) struct RunWriter {
    pub run: Run,
    scratch: PathBuf,
    journal: Mutex<File>,
    fields: Option<FieldWriter>,
    /// The system releases this when the process ends, however it ends.
    _lock: File,
}

impl Run {
    /// The run of this very sweep in `dir`, or `None` if there is room there for a new one.
    pub fn matching(dir: &Path, spec: &Spec, start_digests: &[String]) -> Result<Option<Self>> {
        let advice = "choose another --out, or remove it";
        if dir.is_file() {
            return Err(bad_input!("{} is a file, not a directory; {advice}", dir.display()));
        }
        if !dir.join(MANIFEST).exists() {
            let ours = [TABLE, FIELDS, UNFINISHED].into_iter().find(|name| dir.join(name).exists());
            return ours.map_or(Ok(None), |name| Err(bad_input!("{} holds {name} but no {MANIFEST}; {advice}", dir.display())));
        }
        let run = Self::open(dir)?;
        let (theirs, ours) = (run.spec.to_json(), spec.to_json());
        let keys = ours.as_object().into_iter().flat_map(|object| object.keys().map(String::as_str));
        let mut differences: Vec<_> = keys.filter(|key| theirs[key] != ours[key]).collect();
        if differences.is_empty() && run.manifest.start_digests != start_digests {
            differences.push("the content of its start");
        }
        if differences.is_empty() {
            return Ok(Some(run));
        }
        Err(bad_input!("{} holds a different sweep (it differs in {}); {advice}", dir.display(), differences.join(", ")))
    }
}

impl RunWriter {
    /// Begins a run in `dir`, or takes up the unfinished run of the same sweep.
    pub fn open(dir: &Path, spec: &Spec, start_digests: Vec<String>, hardware: Hardware) -> Result<Self> {
        fs::create_dir_all(dir).writing(dir)?;
        let lock = lock(dir)?;
        let mut manifest = match Run::matching(dir, spec, &start_digests)? {
            Some(run) => run.manifest,
            None => Manifest {
                format_version: FORMAT_VERSION,
                version: env!("CARGO_PKG_VERSION").into(),
                complete: false,
                hardware: hardware.clone(),
                earlier_hardware: Vec::new(),
                timings: Timings::default(),
                start_digests,
                spec: spec.to_json(),
            },
        };
        if manifest.hardware != hardware {
            manifest.earlier_hardware.push(std::mem::replace(&mut manifest.hardware, hardware));
        }
        let run = Run { dir: dir.to_owned(), manifest, spec: spec.clone() };
        run.write_manifest()?;

        let scratch = dir.join(UNFINISHED);
        let path = scratch.join(JOURNAL);
        fs::create_dir_all(&scratch).writing(&scratch)?;
        let mut journal = File::options().create(true).append(true).open(&path).writing(&path)?;
        // Ends a line that a kill may have cut short.
        journal.write_all(b"\n").writing(&path)?;
        Ok(Self { run, scratch, journal: Mutex::new(journal), fields: None, _lock: lock })
    }

    /// Makes room for cells numbered below `cells`.
    pub fn reserve(&mut self, cells: usize) -> Result<()> {
        let root = self.run.dir.join(FIELDS);
        self.fields = Some(FieldWriter::new(&root, &self.scratch, &self.run.spec.grid, cells)?);
        Ok(())
    }

    pub fn put_field(&self, cell: usize, field: &Field) -> Result<()> {
        self.fields.as_ref().expect("room is reserved before cells run").write(cell, field)
    }

    /// Records a cell as finished, in place of any earlier row or checkpoint of it.
    pub fn put_row(&self, row: &Row) -> Result<()> {
        let path = self.scratch.join(JOURNAL);
        let line = serde_json::to_string(row).writing(&path)? + "\n";
        self.journal.lock().writing(&path)?.write_all(line.as_bytes()).writing(&path)?;
        let checkpoint = self.checkpoint_path(row.cell);
        match fs::remove_file(&checkpoint) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            other => other.writing(&checkpoint),
        }
    }

    pub fn put_checkpoint(&self, cell: usize, checkpoint: &Checkpoint) -> Result<()> {
        checkpoint.write(&self.checkpoint_path(cell), &self.scratch)
    }

    pub fn checkpoint(&self, cell: usize, mesh: Mesh) -> Result<Option<Checkpoint>> {
        Checkpoint::read(&self.checkpoint_path(cell), mesh)
    }

    fn checkpoint_path(&self, cell: usize) -> PathBuf {
        self.scratch.join(format!("{cell}.checkpoint"))
    }

    /// Writes the table of the cells finished so far, and marks the run `complete` or not.
    pub fn close(mut self, complete: bool, timings: Timings) -> Result<Run> {
        self.run.write_table(&self.run.rows()?, &self.scratch)?;
        let manifest = &mut self.run.manifest;
        manifest.complete = complete;
        manifest.timings.wall_seconds += timings.wall_seconds;
        manifest.timings.measure_seconds += timings.measure_seconds;
        manifest.timings.updates += timings.updates;
        self.run.write_manifest()?;
        if complete {
            drop(self.journal);
            fs::remove_dir_all(&self.scratch).writing(&self.scratch)?;
        }
        Ok(self.run)
    }
}

impl Run {
    fn write_table(&self, rows: &[Row], scratch: &Path) -> Result<()> {
        if rows.is_empty() {
            return Ok(());
        }
        table::write(&self.dir.join(TABLE), scratch, rows, &self.manifest.spec)
    }

    fn write_manifest(&self) -> Result<()> {
        write_whole(&self.dir.join(MANIFEST), &self.dir, |file| {
            serde_json::to_writer_pretty(&mut *file, &self.manifest)?;
            file.write_all(b"\n")?;
            file.flush()?;
            file.get_ref().sync_all()
        })
    }
}

fn lock(dir: &Path) -> Result<File> {
    let path = dir.join(".lock");
    let file = File::create(&path).writing(&path)?;
    match file.try_lock() {
        Err(TryLockError::WouldBlock) => {
            Err(bad_input!("another feedkill is writing to {}; wait for it, or choose another --out", dir.display()))
        }
        // Some cluster file systems are mounted without locks, and must still be usable.
        Err(TryLockError::Error(error)) if error.kind() == ErrorKind::Unsupported => Ok(file),
        other => other.writing(&path).map(|()| file),
    }
}
