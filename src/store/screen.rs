//! The directory of a screen: its manifest, and its table of hits.
//!
//! The numbers of the latest hits are saved now and then as a further part in the hidden folder, and the manifest then says how far
//! the screen has come. At the end the parts are streamed into the table. They are kept, since they can be read back in constant memory.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::ownership::ledger::PRIVATE;
use super::ownership::lock::Lock;
use super::tables::table;
use super::{CONTINUATION, Column, Kind, Ledger, MANIFEST, SCREEN, refuse_later_format};
use crate::error::{Result, WithPath, bad_input};
use crate::spec::values::Values;
use crate::spec::{Request, Sets};

const HITS: &str = "hits.parquet";
const FORMAT_VERSION: u32 = 1;
/// The columns of the table beside the parameters.
const OWN_COLUMNS: [&str; 2] = ["set", "instability"];

/// A set in which a stable uniform state is unstable to some finite wavenumber.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Hit {
    pub set: u64,
    /// Whether the mode that grows fastest oscillates.
    pub is_wave: bool,
}

/// The content of `screen.json`.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct ScreenManifest {
    format_version: u32,
    pub complete: bool,
    pub spec: Value,
    pub shard: Option<String>,
    /// The number of sets that have been screened, of hits among them, and of sets in each linear region.
    pub sets: u64,
    pub hits: u64,
    pub counts: BTreeMap<String, u64>,
    pub wall_seconds: f64,
    /// The number of parts in which the hits are saved.
    parts: usize,
}

impl ScreenManifest {
    fn new(sets: &Sets) -> Self {
        Self {
            format_version: FORMAT_VERSION,
            complete: false,
            spec: sets.json.clone(),
            shard: sets.shard.map(|it| it.to_string()),
            sets: 0,
            hits: 0,
            counts: BTreeMap::new(),
            wall_seconds: 0.0,
            parts: 0,
        }
    }

    fn read(ledger: &Ledger) -> Result<Self> {
        let path = ledger.root.join(SCREEN);
        refuse_later_format(&path, FORMAT_VERSION)?;
        serde_json::from_slice(&ledger.read_checked(&path)?).reading_input(&path)
    }

    /// Adds the number of sets in each region.
    pub fn add(&mut self, counts: BTreeMap<String, u64>) {
        for (region, count) in counts {
            *self.counts.entry(region).or_default() += count;
            self.sets += count;
        }
    }
}

/// A finished screen, opened for reading.
pub(crate) struct Screened {
    pub dir: PathBuf,
    pub manifest: ScreenManifest,
    pub sets: Sets,
}

impl Screened {
    pub fn is_in(dir: &Path) -> bool {
        Ledger::of_results(dir).holds(&dir.join(SCREEN))
    }

    pub fn open(dir: &Path) -> Result<Self> {
        let manifest = ScreenManifest::read(&Ledger::of_results(dir))?;
        if !manifest.complete {
            return Err(bad_input!(
                "the screen in {} is unfinished; run its command again",
                dir.display()
            ));
        }
        let mut spec = manifest.spec.clone();
        spec["shard"] = json!(manifest.shard);
        let sets = Request::from_json(&spec)
            .and_then(|it| Sets::new(&it))
            .reading_input(&dir.join(SCREEN))?;
        Ok(Self { dir: dir.into(), manifest, sets })
    }

    pub fn table(&self) -> PathBuf {
        self.dir.join(HITS)
    }

    /// The hits, in the order of their numbers.
    pub fn hits(&self) -> impl Iterator<Item = Result<Hit>> + use<> {
        saved_hits(Ledger::of_results(&self.dir), self.manifest.parts)
    }
}

fn part(dir: &Path, index: usize) -> PathBuf {
    dir.join(PRIVATE).join(format!("hits-{index}"))
}

fn saved_hits(ledger: Ledger, parts: usize) -> impl Iterator<Item = Result<Hit>> {
    let hit = |bytes: [u8; 8]| {
        let word = u64::from_le_bytes(bytes);
        Ok(Hit { set: word / 2, is_wave: word % 2 == 1 })
    };
    (0..parts).flat_map(move |index| {
        let (words, error) = match ledger.read_checked(&part(&ledger.root, index)) {
            Ok(bytes) => (bytes.as_chunks().0.to_vec(), None),
            Err(error) => (Vec::new(), Some(Err(error))),
        };
        words.into_iter().map(hit).chain(error)
    })
}

pub(crate) struct ScreenWriter {
    _lock: Lock,
    ledger: Ledger,
    pub manifest: ScreenManifest,
}

impl ScreenWriter {
    /// Takes up the screen of these `sets` where it was left, or begins it. Another screen in `dir` is refused
    /// unless it may be overwritten, and a run or a continuation always is.
    pub fn open(dir: &Path, sets: &Sets, overwrite: bool) -> Result<Self> {
        if let Some(axis) = sets.spec.axes.iter().find(|it| OWN_COLUMNS.contains(&&it.name[..])) {
            return Err(bad_input!(
                "the table has a column named {} of its own; rename that parameter",
                axis.name
            ));
        }
        if dir.is_file() || [MANIFEST, CONTINUATION].iter().any(|it| dir.join(it).exists()) {
            return Err(bad_input!(
                "{} already holds something else; choose another --out",
                dir.display()
            ));
        }
        let (lock, ledger) = (Lock::on(dir)?, Ledger::of_results(dir));
        let mut writer = Self { _lock: lock, ledger, manifest: ScreenManifest::new(sets) };
        writer.ledger.clear_temporaries();
        if Screened::is_in(dir) {
            let earlier = ScreenManifest::read(&writer.ledger)?;
            let is_same = (&earlier.spec, &earlier.shard) == (&sets.json, &writer.manifest.shard);
            if !is_same && !overwrite {
                return Err(bad_input!(
                    "{} holds a different screen; choose another --out, or replace it with --overwrite",
                    dir.display()
                ));
            }
            let mut files = (0..earlier.parts)
                .map(|it| part(dir, it))
                .chain(earlier.complete.then(|| dir.join(HITS)));
            let is_intact = is_same && files.all(|path| writer.ledger.owns(&path));
            if is_intact && earlier.hits <= earlier.sets && !(overwrite && earlier.complete) {
                return Ok(Self { manifest: earlier, ..writer });
            }
            if is_same && !is_intact {
                log::warn!(
                    "the hits in {} are missing or changed, so the screen begins again",
                    dir.display()
                );
            }
        }
        writer.restart(sets)?;
        Ok(writer)
    }

    /// Forgets all that has been screened.
    pub fn restart(&mut self, sets: &Sets) -> Result<()> {
        let path = self.ledger.root.join(SCREEN);
        Ledger::of_figures(&self.ledger.root).remove_where(|_| true)?;
        self.manifest = ScreenManifest::new(sets);
        self.save(&[])?;
        self.ledger.remove_where(|other| other != path && other != self.ledger.copy_of(&path))
    }

    /// Saves further `hits`, and then the manifest.
    pub fn save(&mut self, hits: &[Hit]) -> Result<()> {
        if !hits.is_empty() {
            let words = hits.iter().map(|hit| 2 * hit.set + u64::from(hit.is_wave));
            let bytes = Vec::from_iter(words.flat_map(u64::to_le_bytes));
            self.ledger.write_bytes(&part(&self.ledger.root, self.manifest.parts), &bytes)?;
            self.ledger.commit()?;
            self.manifest.parts += 1;
            self.manifest.hits += hits.len() as u64;
        }
        let (path, manifest) = (self.ledger.root.join(SCREEN), json!(self.manifest));
        self.ledger.write_with_copy(&path, |file| writeln!(file, "{manifest:#}"))
    }

    /// Writes the table of the hits that have been saved.
    pub fn finish(mut self, sets: Sets) -> Result<Screened> {
        let dir = self.ledger.root.clone();
        if !self.manifest.complete {
            let axes = stored_axes(&sets);
            let is_free = axes.iter().all(|&axis| sets.spec.model.parameters[axis].is_free);
            let row = |hit: Hit| {
                (hit, if is_free { sets.values(hit.set) } else { sets.all_values(hit.set) })
            };
            let rows =
                saved_hits(Ledger::of_results(&dir), self.manifest.parts).map(|hit| hit.map(row));
            table::write(&self.ledger, &dir.join(HITS), &columns(&sets, &axes), rows, &sets.json)?;
            self.manifest.complete = true;
            self.save(&[])?;
            self.ledger.commit()?;
        }
        Ok(Screened { dir, manifest: self.manifest, sets })
    }
}

/// The parameters that a sweep of the same model needs: the free ones, and any that `--set` made a formula.
fn stored_axes(sets: &Sets) -> Vec<usize> {
    let spec = &sets.spec;
    let is_stored = |&axis: &usize| {
        spec.model.parameters[axis].is_free
            || matches!(spec.axes[axis].given, Some(Values::Formula(_)))
    };
    (0..spec.dt_axis()).filter(is_stored).collect()
}

fn columns(sets: &Sets, axes: &[usize]) -> Vec<Column<(Hit, Vec<f64>)>> {
    type Row = (Hit, Vec<f64>);
    let [set, instability] = OWN_COLUMNS;
    let parameter = |&axis: &usize| {
        Column::derived(&sets.spec.axes[axis].name, Kind::Real, move |row: &Row| row.1[axis].into())
    };
    let kind = |row: &Row| if row.0.is_wave { "wave" } else { "turing" }.into();
    let first = Column::derived(set, Kind::Unsigned, |row: &Row| row.0.set.into());
    [first]
        .into_iter()
        .chain(axes.iter().map(parameter))
        .chain([Column::derived(instability, Kind::Text, kind)])
        .collect()
}
