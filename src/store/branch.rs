//! The directory of a continuation: its manifest, its tables and its profiles.

use std::io::Write;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::branch_tables::{self, OWN_NAMES};
use super::files::write_whole;
use super::replacing::{remove, remove_figures};
use super::table::write_columns;
use super::zarr::Declared;
use crate::continuation::{Continuation, Domain, Question};
use crate::error::{Result, WithPath, bad_input};

pub(super) const MANIFEST: &str = "continuation.json";
pub(super) const CURVES: &str = "curves.parquet";
const BALLOON: &str = "balloon.parquet";
const PROFILES: &str = "profiles.zarr";
const FORMAT_VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
pub(super) struct Manifest {
    format_version: u32,
    /// Tells one question from another.
    asked: String,
    pub subject: String,
    pub equations: Map<String, Value>,
    /// That of the branch, and that of the curves.
    pub ranges: Vec<String>,
    /// The other parameters, and the length.
    pub fixed: Map<String, Value>,
    /// Why the branch ends, at its first row and at its last.
    stops: [String; 2],
}

impl Manifest {
    pub(super) fn read(dir: &Path) -> Result<Self> {
        let path = dir.join(MANIFEST);
        let manifest: Self = serde_json::from_slice(&std::fs::read(&path).reading_input(&path)?)
            .reading_input(&path)?;
        if manifest.format_version > FORMAT_VERSION {
            return Err(bad_input!(
                "{} was written by a later release; upgrade feedkill",
                dir.display()
            ));
        }
        Ok(manifest)
    }
}

pub(crate) struct BranchWriter<'a> {
    dir: &'a Path,
    asked: String,
}

impl<'a> BranchWriter<'a> {
    /// Refuses a directory that holds anything but the same continuation, or with `overwrite` any
    /// continuation, and names that would clash.
    pub fn new(dir: &'a Path, question: &Question, overwrite: bool) -> Result<Self> {
        let asked = question.digest();
        let holds_files = dir.read_dir().is_ok_and(|mut entries| entries.next().is_some());
        let may_replace =
            Manifest::read(dir).is_ok_and(|earlier| overwrite || earlier.asked == asked);
        if dir.is_file() || holds_files && !may_replace {
            return Err(bad_input!(
                "{} already holds something else; choose another --out, or if that is a continuation, give --overwrite",
                dir.display()
            ));
        }
        let ranges = question.ranges.iter().map(|range| &range.name);
        let clash = ranges.filter(|name| OWN_NAMES.contains(&&name[..]));
        match clash.chain(question.spec.model.species.iter().filter(|name| *name == "point")).next()
        {
            Some(name) => {
                Err(bad_input!("the tables have a {name} of their own; rename that of the model"))
            }
            None => Ok(Self { dir, asked }),
        }
    }

    /// Returns the files.
    pub fn write(&self, found: &Continuation) -> Result<Vec<PathBuf>> {
        let (dir, problem) = (self.dir, &found.problem);
        let fixed = problem.fixed(found.branch.start(), 2).into_iter();
        let manifest = Manifest {
            format_version: FORMAT_VERSION,
            asked: self.asked.clone(),
            subject: problem.subject(),
            equations: problem.model.file.equations.clone(),
            ranges: problem.ranges.iter().map(|range| range.name.clone()).collect(),
            fixed: fixed.map(|(name, value)| (name, value.into())).collect(),
            stops: found.branch.stops.map(|stop| stop.to_string()),
        };
        let manifest = serde_json::json!(manifest);
        std::fs::create_dir_all(dir).writing(dir)?;
        remove_figures(dir)?;
        [CURVES, BALLOON, PROFILES].into_iter().try_for_each(|name| remove(&dir.join(name)))?;
        write_whole(&dir.join(MANIFEST), dir, |file| writeln!(file, "{manifest:#}"))?;

        let mut tables = vec![
            ("branch.parquet", branch_tables::branch(found)),
            ("events.parquet", branch_tables::events(found)),
        ];
        tables.extend((problem.ranges.len() > 1).then(|| (CURVES, branch_tables::curves(found))));
        tables.extend(
            found.balloon.as_ref().map(|balloon| (BALLOON, branch_tables::balloon(balloon))),
        );
        let mut files = Vec::new();
        for (name, columns) in tables {
            write_columns(&dir.join(name), dir, columns, &manifest)?;
            files.push(dir.join(name));
        }
        self.write_profiles(found)?;
        files.push(dir.join(PROFILES));
        Ok(files)
    }

    /// All on one mesh, which is as fine and as wide as any of theirs. It has a point at each end.
    fn write_profiles(&self, Continuation { problem, branch, .. }: &Continuation) -> Result<()> {
        let points = || branch.solutions.iter().map(|solution| &solution.point);
        let is_open = problem.domain == Domain::Open;
        let widest = points().map(|point| problem.extent(point)).fold(0.0, f64::max);
        // In a bounded domain, whose length may change, the mesh stretches with it.
        let stretch = |point| if is_open { widest / problem.extent(point) } else { 1.0 };
        let count = points()
            .map(|point| (problem.points(point) as f64 * stretch(point)) as usize)
            .max()
            .unwrap_or(1);
        let shares = || (0..=count).map(|index| index as f64 / count as f64);

        let root = self.dir.join(PROFILES);
        let mut declared = Declared::new(&root, self.dir);
        let dimensions = [("point", branch.solutions.len()), ("x", count + 1)];
        declared.numbers("point", branch.solutions.len())?;
        let is_steady = points().all(|point| problem.extent(point) == widest);
        let unit = if is_open || is_steady { widest } else { 1.0 };
        declared.reals("x", &dimensions[1..], shares().map(|share| share * unit).collect())?;
        for (species, name) in problem.model.species.iter().enumerate() {
            let profile = |point| {
                problem.profile(point, species, shares().map(|share| share * stretch(point)))
            };
            declared.reals(name, &dimensions, points().flat_map(profile).collect())?;
        }
        declared.finish()
    }
}
