//! The first field of each cell.

use std::path::Path;

use crate::error::{Result, bad_input};
use crate::model::{Field, Pattern, StartRandom};
use crate::spec::{Cell, Spec, Start, read_field};
use crate::stability::blue_state;
use crate::store::{Run, Status};

enum Source {
    Pattern(Pattern),
    Stored(Field),
}

pub(super) struct Starts<'a> {
    spec: &'a Spec,
    sources: Vec<Source>,
}

impl<'a> Starts<'a> {
    /// Reads every stored start, so that a bad one is refused before anything runs.
    pub fn load(spec: &'a Spec) -> Result<Self> {
        let load = |start: &Start| {
            let field = match start {
                Start::Pattern(pattern) => return Ok(Source::Pattern(*pattern)),
                Start::File(path) => read_field(path)?,
                Start::Cell(dir, cell) => final_field(dir, *cell)?,
            };
            if field.mesh != spec.grid.mesh {
                return Err(bad_input!(
                    "the start {start} is {} but the mesh is {}; leave --size out, and use starts of one size",
                    field.mesh,
                    spec.grid.mesh
                ));
            }
            Ok(Source::Stored(field))
        };
        Ok(Self { spec, sources: spec.starts.iter().map(load).collect::<Result<_>>()? })
    }

    /// Identifies the content of the stored starts, which their names do not.
    pub fn digests(&self) -> Vec<String> {
        let digest = |source: &Source| {
            let Source::Stored(field) = source else { return None };
            let mut hasher = blake3::Hasher::new();
            hasher.update(bytemuck::cast_slice(&field.u)).update(bytemuck::cast_slice(&field.v));
            Some(hasher.finalize().to_string())
        };
        self.sources.iter().filter_map(digest).collect()
    }

    /// The start of a later stop of a path: the field `before` it, with noise only if asked for.
    pub fn continued(&self, cell: &Cell, mut before: Field) -> Field {
        let stop = (cell.id / self.spec.cells_per_point()) as u64;
        StartRandom::new(self.spec.seed, cell.replicate | stop << 32)
            .add_noise(&mut before, self.spec.noise.unwrap_or(0.0));
        before
    }

    pub fn field(&self, cell: &Cell) -> Field {
        let (spec, rates) = (self.spec, cell.parameters.rates);
        let mut random = StartRandom::new(spec.seed, cell.replicate);
        let (mut field, noise) = match &self.sources[cell.start] {
            Source::Stored(field) => (field.clone(), 0.0),
            Source::Pattern(pattern) => {
                let background = match blue_state(rates) {
                    _ if !pattern.is_on_blue() => (1.0, 0.0),
                    Some(blue) => (blue.u, blue.v),
                    // Where the blue state would be on the fold.
                    None => (0.5, 2.0 * rates.removal()),
                };
                let square_side = spec.square_side(cell.parameters.diffusion.dv);
                (
                    pattern.draw(&spec.grid, square_side, background, &mut random),
                    pattern.default_noise(),
                )
            }
        };
        random.add_noise(&mut field, spec.noise.unwrap_or(noise));
        field
    }
}

fn final_field(dir: &Path, cell: usize) -> Result<Field> {
    let run = Run::open(dir)?;
    if run.row(cell)?.status == Status::Diverged {
        return Err(bad_input!(
            "cell {cell} of {} diverged; choose one with a finite field",
            dir.display()
        ));
    }
    let field = run.fields()?.field(&[cell])?;
    if field.values().all(f32::is_finite) {
        return Ok(field);
    }
    Err(bad_input!(
        "the field of cell {cell} is missing from {}; run that sweep's command again to mend it",
        dir.display()
    ))
}
