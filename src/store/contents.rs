//! Reading a run's rows and fields, and listing the tables and arrays that it should have.

use std::fs::File;
use std::io::ErrorKind;
use std::num::NonZero;
use std::path::PathBuf;

use super::arrays::fields::FieldReader;
use super::arrays::group::Group;
use super::arrays::space_time;
use super::journal::Journal;
use super::ownership::files;
use super::tables::row::Row;
use super::tables::table;
use super::{FIELDS, JOURNAL, MESHES, Run, TABLE, TABLES, TRAJECTORIES, UNFINISHED};
use crate::domain::{Field, Mesh};
use crate::error::{Result, WithPath, bad_input};
use crate::profile::{Profile, PublishedPoint};

impl Run {
    /// Opens the journal. Returns `None` if the run is complete or the journal is missing.
    pub fn journal(&self) -> Result<Option<Journal>> {
        let path = self.dir.join(UNFINISHED).join(JOURNAL);
        match File::open(&path) {
            _ if self.manifest.complete => Ok(None),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            other => Journal::new(&path, other.reading(&path)?, self).map(Some),
        }
    }

    /// Returns the rows of the finished cells in order, reading them lazily.
    pub fn each_row(&self) -> Result<Box<dyn Iterator<Item = Result<Row>>>> {
        let table = self.dir.join(TABLE);
        Ok(match self.journal()? {
            Some(journal) => Box::new(journal.into_rows()),
            None if self.manifest.complete || self.ledger.holds(&table) => {
                Box::new(table::read(&self.ledger, &table, &self.schema)?)
            }
            None => Box::new(std::iter::empty()),
        })
    }

    pub fn rows(&self) -> Result<Vec<Row>> {
        let rows = self.each_row()?.collect::<Result<Vec<_>>>()?;
        self.lack_of_rows(rows.len()).inspect(|lack| log::warn!("{lack}"));
        Ok(rows)
    }

    /// Returns whether an expected table or Zarr group exists, and warns if it does not.
    pub fn has(&self, name: &str) -> bool {
        let path = self.dir.join(name);
        let is_there = path.exists() || self.ledger.copy_of(&path).exists();
        if !is_there {
            log::warn!("{} is missing, so whatever shows it is left out", path.display());
        }
        is_there
    }

    /// The model's profile, if `rows` hold every point of its published map.
    pub fn published_map(&self, rows: &[Row]) -> Option<&'static Profile> {
        let has = |point: &PublishedPoint| {
            rows.iter().any(|row| row.parameters.values.starts_with(&point.place))
        };
        self.spec.profile.filter(|profile| (profile.published)().iter().all(has))
    }

    /// The tables and the arrays that the run has.
    pub fn results(&self) -> Vec<PathBuf> {
        let arrays = self.groups().into_iter().map(|group| group.name);
        let names = self.tables().into_iter().map(String::from).chain(arrays);
        let top = |name: String| self.dir.join(name.split('/').next().unwrap_or_default());
        let mut paths: Vec<_> = names.map(top).filter(|path| path.exists()).collect();
        paths.dedup();
        paths
    }

    /// The names of the tables that the run should have.
    pub(super) fn tables(&self) -> Vec<&'static str> {
        let has_summary = self.spec.ensemble_size() > 1 && self.spec.shard.is_none();
        let wanted = TABLES.into_iter().zip([true, has_summary, !self.spec.track.is_empty()]);
        wanted.filter_map(|(name, is_wanted)| is_wanted.then_some(name)).collect()
    }

    /// The Zarr groups that the run should have.
    pub(super) fn groups(&self) -> Vec<Group> {
        let spec = &self.spec;
        let mut groups = vec![Group::of_species(spec, FIELDS, spec.grid.mesh)];
        groups.extend(self.other_meshes().map(|mesh| Group::on_mesh(spec, mesh)));
        groups.extend(space_time::group(spec));
        groups.extend(
            (spec.frames() > 0).then(|| Group::of_species(spec, TRAJECTORIES, spec.grid.mesh)),
        );
        groups
    }

    /// The meshes that have a group of their own.
    pub(super) fn other_meshes(&self) -> impl Iterator<Item = Mesh> + use<> {
        let mesh = |name: &str| {
            let sides = name.strip_suffix(".zarr")?.split('x').map(|side| side.parse().ok());
            let sides: Vec<NonZero<u16>> = sides.collect::<Option<_>>()?;
            let mesh =
                Mesh::from([0, 1, 2].map(|axis| sides.get(axis).map_or(1, |it| it.get().into())));
            (format!("{mesh}.zarr") == name).then_some(mesh)
        };
        let (folder, species) = (self.dir.join(MESHES), self.spec.model.array_names());
        let names = files::names_in(&folder);
        let has_arrays =
            move |name: &String| species.iter().any(|it| folder.join(name).join(it).exists());
        names.filter(has_arrays).filter_map(move |name| mesh(&name))
    }

    /// The row of a cell that the user has named.
    pub fn row(&self, cell: usize) -> Result<Row> {
        let found = self.each_row()?.find(|row| row.as_ref().map_or(true, |row| row.cell == cell));
        found.unwrap_or_else(|| {
            Err(bad_input!(
                "{} has no finished cell {cell}; choose one from the `cell` column of its table",
                self.dir.display()
            ))
        })
    }

    pub fn fields(&self) -> Result<FieldReader> {
        FieldReader::open(self, &Group::of_species(&self.spec, FIELDS, self.spec.grid.mesh))
    }

    /// Opens the final fields of the cells that ran on `mesh`, without resampling.
    pub fn fields_on(&self, mesh: Mesh) -> Result<FieldReader> {
        match mesh == self.spec.grid.mesh {
            true => self.fields(),
            false => FieldReader::open(self, &Group::on_mesh(&self.spec, mesh)),
        }
    }

    /// A finished cell's final field, on its own mesh.
    pub fn field_of(&self, row: &Row) -> Result<Field> {
        self.fields_on(row.numerics.grid.mesh)?.field(&[row.cell])
    }

    pub fn trajectories(&self) -> Result<FieldReader> {
        FieldReader::open(self, &Group::of_species(&self.spec, TRAJECTORIES, self.spec.grid.mesh))
    }
}
