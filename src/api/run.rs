//! Reading a run directory.

use std::fmt;
use std::path::Path;

use super::{Error, Field, Record, Result};
use crate::store::{self, Row};

/// The output directory of a sweep. It may be unfinished, and any release may have written it.
///
/// ```
/// let run = feedkill::Run::open("data/pearson")?;
/// let is_maze = |(_, row): &(usize, feedkill::Record)| row.text("regime") == Some("kappa");
/// let (_, maze) = run.cells()?.into_iter().find(is_maze).unwrap();
/// assert!(maze.number("wavelength").unwrap() < 0.2);
/// # Ok::<(), feedkill::Error>(())
/// ```
pub struct Run(pub(super) store::Run);

impl Run {
    /// Reads the `run.json` in `dir`. The other files are read on demand.
    pub fn open(dir: impl AsRef<Path>) -> Result<Self> {
        store::Run::open(dir.as_ref()).map(Self).map_err(Error)
    }

    /// Returns whether the sweep had finished when the directory was opened.
    pub fn is_complete(&self) -> bool {
        self.0.manifest.complete
    }

    /// Returns the number and the table row of each finished cell, in order. A cell is one
    /// simulation of the sweep.
    pub fn cells(&self) -> Result<Vec<(usize, Record)>> {
        let numbered = |row: Row| {
            let columns = self.0.schema.columns.iter();
            (row.cell, Record(columns.map(|column| (&column.name, column.get(&row))).collect()))
        };
        let rows = self.0.each_row().map_err(Error)?;
        rows.map(|row| row.map(numbered).map_err(Error)).collect()
    }

    /// Returns the final field of a finished cell, on the mesh that the cell used.
    pub fn field(&self, cell: usize) -> Result<Field> {
        let values = self.0.row(cell).and_then(|row| self.0.field_of(&row)).map_err(Error)?;
        Ok(Field { species: self.0.spec.model.species.clone(), values })
    }
}

impl fmt::Debug for Run {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Run").field(&self.0.dir).finish()
    }
}
