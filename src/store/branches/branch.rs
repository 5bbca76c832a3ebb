//! The directory of a continuation: its manifest, its tables and its profiles.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::branch_tables;
use crate::continuation::{BranchSetup, Continuation, DomainKind};
use crate::error::{Result, WithPath, bad_input};
use crate::model::ModelFile;
use crate::store::arrays::zarr::Declared;
use crate::store::ownership::files::names_in;
use crate::store::ownership::ledger::Ledger;
use crate::store::ownership::lock::Lock;
use crate::store::tables::table::write_columns;
use crate::store::{CONTINUATION, refuse_later_format};

pub(crate) const CURVES: &str = "curves.parquet";
const BRANCH: &str = "branch.parquet";
const EVENTS: &str = "events.parquet";
const BALLOON: &str = "balloon.parquet";
const PROFILES: &str = "profiles.zarr";
const FORMAT_VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
pub(crate) struct BranchManifest {
    format_version: u32,
    /// A digest of the request, which tells one continuation from another.
    asked: String,
    pub subject: String,
    equations: Map<String, Value>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    profile: Option<String>,
    /// The name of the parameter that varies along the branch, and then the name of the second
    /// parameter of the curves, if there is one.
    pub ranges: Vec<String>,
    /// The other parameters, and the length.
    pub fixed: Map<String, Value>,
    /// Why the branch ends, at its first row and at its last.
    stops: [String; 2],
}

impl BranchManifest {
    pub(crate) fn read(ledger: &Ledger) -> Result<Self> {
        let path = ledger.root.join(CONTINUATION);
        refuse_later_format(&path, FORMAT_VERSION)?;
        serde_json::from_slice(&ledger.read_checked(&path)?).reading_input(&path)
    }

    /// Returns the model's equations, with the name of their profile if they have one.
    pub(crate) fn model(&self) -> ModelFile {
        let equations = self.equations.clone();
        ModelFile { equations, profile: self.profile.clone(), ..ModelFile::default() }
    }

    /// Adopts the files of this continuation that are not yet on record.
    fn adopt(&self, ledger: &Ledger) -> Result<()> {
        let (dir, json) = (&ledger.root, serde_json::json!(self));
        ledger.adopt_manifest(&dir.join(CONTINUATION), &format!("{json:#}\n"))?;
        for name in [BRANCH, EVENTS, CURVES, BALLOON] {
            ledger.adopt_table(&dir.join(name), &json)?;
        }
        let species: Vec<_> = self.equations.keys().cloned().collect();
        ledger.adopt_group(&dir.join(PROFILES), &species, |_| None)
    }
}

pub(crate) struct BranchWriter<'a> {
    dir: &'a Path,
    asked: String,
}

impl<'a> BranchWriter<'a> {
    /// Refuses a directory that is not empty, unless it holds the same continuation or, with
    /// `overwrite`, any continuation. Also refuses a parameter or a species whose name the output
    /// already uses.
    pub fn new(dir: &'a Path, setup: &BranchSetup, overwrite: bool) -> Result<Self> {
        let asked = setup.digest();
        let holds_files = names_in(dir).any(|name| !name.starts_with('.'));
        let may_replace = BranchManifest::read(&Ledger::of_results(dir)).is_ok_and(|earlier| {
            overwrite
                || [&asked, &crate::store::upgrade::earlier_digest(setup)].contains(&&earlier.asked)
        });
        if dir.is_file() || dir.join(crate::store::MANIFEST).exists() || holds_files && !may_replace
        {
            return Err(bad_input!(
                "{} already holds something else; choose another --out, or if that is a continuation, give --overwrite",
                dir.display()
            ));
        }
        match branch_tables::clashing_name(setup) {
            Some(name) => {
                Err(bad_input!("the tables have a {name} of their own; rename that of the model"))
            }
            None => Ok(Self { dir, asked }),
        }
    }

    /// Writes the continuation, and returns the paths of its tables and profiles.
    pub fn write(&self, found: &Continuation) -> Result<Vec<PathBuf>> {
        let (dir, problem) = (self.dir, &found.problem);
        let fixed = problem.fixed(found.branch.start(), 2).into_iter();
        let manifest = BranchManifest {
            format_version: FORMAT_VERSION,
            asked: self.asked.clone(),
            subject: problem.subject(),
            equations: problem.model.file.equations.clone(),
            profile: problem.model.file.profile.clone(),
            ranges: problem.ranges.iter().map(|range| range.name.clone()).collect(),
            fixed: fixed.map(|(name, value)| (name, value.into())).collect(),
            stops: found.branch.stops.map(|stop| stop.to_string()),
        };
        let manifest = serde_json::json!(manifest);
        let (_lock, ledger) = (Lock::on(dir)?, Arc::new(Ledger::of_results(dir)));
        ledger.clear_temporaries();
        if let Ok(earlier) = BranchManifest::read(&ledger) {
            earlier.adopt(&ledger)?;
        }
        Ledger::of_figures(dir).remove_where(|_| true)?;
        // The old manifest stays until it is replaced, so that after a kill the directory is still
        // recognised as a continuation and the command can be repeated.
        let path = dir.join(CONTINUATION);
        ledger.remove_where(|other| other != path && other != ledger.copy_of(&path))?;
        ledger.write_with_copy(&path, |file| writeln!(file, "{manifest:#}"))?;

        let mut tables =
            vec![(BRANCH, branch_tables::branch(found)), (EVENTS, branch_tables::events(found))];
        tables.extend((problem.ranges.len() > 1).then(|| (CURVES, branch_tables::curves(found))));
        tables.extend(
            found.balloon.as_ref().map(|balloon| (BALLOON, branch_tables::balloon(balloon))),
        );
        let mut files = Vec::new();
        for (name, columns) in tables {
            write_columns(&ledger, &dir.join(name), columns, &manifest)?;
            files.push(dir.join(name));
        }
        self.write_profiles(&ledger, found)?;
        ledger.commit()?;
        files.push(dir.join(PROFILES));
        Ok(files)
    }

    /// Writes all profiles on one mesh, which is as fine and as wide as the mesh of any solution
    /// and includes both end points.
    fn write_profiles(
        &self,
        ledger: &Arc<Ledger>,
        Continuation { problem, branch, .. }: &Continuation,
    ) -> Result<()> {
        let points = || branch.solutions.iter().map(|solution| &solution.point);
        let is_open = problem.domain == DomainKind::Open;
        let widest = points().map(|point| problem.extent(point)).fold(0.0, f64::max);
        // In a bounded domain, whose length may change, the mesh stretches with it.
        let stretch = |point| if is_open { widest / problem.extent(point) } else { 1.0 };
        let count = points()
            .map(|point| (problem.points(point) as f64 * stretch(point)) as usize)
            .max()
            .unwrap_or(1);
        let shares = || (0..=count).map(|index| index as f64 / count as f64);

        let root = self.dir.join(PROFILES);
        let mut declared = Declared::new(ledger, &root);
        let dimensions = [("point", branch.solutions.len()), ("x", count + 1)];
        declared.numbers("point", branch.solutions.len())?;
        let is_steady = points().all(|point| problem.extent(point) == widest);
        let unit = if is_open || is_steady { widest } else { 1.0 };
        declared.reals("x", &dimensions[1..], shares().map(|share| share * unit).collect())?;
        for (species, name) in problem.model.array_names().iter().enumerate() {
            let profile = |point| {
                problem.profile(point, species, shares().map(|share| share * stretch(point)))
            };
            declared.reals(name, &dimensions, points().flat_map(profile).collect())?;
        }
        declared.finish()
    }
}
