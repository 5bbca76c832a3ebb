//! The initial condition of each cell, and its Dirichlet boundary values.

use std::path::Path;
use std::sync::Arc;

use crate::domain::{Boundary, Field, Grid, Landscape, Mesh, Precision, Random};
use crate::error::{Result, bad_input};
use crate::expression::{Distribution, Inputs, Symbol};
use crate::memory::check_memory;
use crate::model::{MAX_SPECIES, Parameters, Total, are_independent};
use crate::spec::npy::MEMORY_PER_VALUE;
use crate::spec::picture::Picture;
use crate::spec::{Cell, Request, Spec, Start, read_field};
use crate::stability::Scales;
use crate::store::{Run, Status};

/// The range of a smooth random start includes each uniform state that is within this many times
/// the species' typical level of the background.
const FARTHEST_STATE: f64 = 10.0;

pub(crate) struct Starts<'a> {
    spec: &'a Spec,
    /// The field of each stored start. For a picture, this is its brightness from 0 to 1.
    stored: Vec<Option<Field>>,
}

impl<'a> Starts<'a> {
    /// Reads every stored start, so that a bad one is refused before anything runs.
    pub fn load(spec: &'a Spec) -> Result<Self> {
        let (species, own) = (&spec.model.species, spec.first_mesh());
        let check_mesh = |start: &Start, mesh: Mesh| match mesh == own {
            true => Ok(()),
            false => Err(bad_input!(
                "the start {start} is {mesh} but the mesh is {own}; leave --size out, and use starts of one size"
            )),
        };
        let load = |start: &Start| {
            if start.is_stored() {
                let bytes = MEMORY_PER_VALUE * species.len() as f64 * own.points() as f64;
                check_memory(
                    bytes,
                    &format!("the start {start} on {own} points"),
                    "use a smaller mesh",
                )?;
            }
            let field = match start {
                Start::File(path) => {
                    check_mesh(start, start.mesh(species)?.unwrap_or(own))?;
                    read_field(path, &spec.model)?
                }
                Start::Picture(path) => brightness(path, own)?,
                Start::Cell(dir, cell) => final_field(dir, *cell, species)?,
                _ => return Ok(None),
            };
            check_mesh(start, field.mesh).map(|()| Some(field))
        };
        Ok(Self { spec, stored: spec.starts.iter().map(load).collect::<Result<_>>()? })
    }

    /// Returns a digest of the content of each stored start, since a path does not identify it. It
    /// is that of the values in float32, and where a cell may use float64, `:` and that of those.
    pub fn digests(&self) -> Vec<String> {
        let digest = |field: &Field| {
            let hash = |precision: Precision| {
                blake3::hash(bytemuck::cast_slice(&precision.encode(&field.values)))
            };
            match self.spec.precision {
                Precision::Single => hash(Precision::Single).to_string(),
                Precision::Double => {
                    format!("{}:{}", hash(Precision::Single), hash(Precision::Double))
                }
            }
        };
        self.stored.iter().flatten().map(digest).collect()
    }

    /// Returns the initial field of a later stop of a path. It is the final field of the stop
    /// `before`, with noise only if the user asked for it.
    pub fn continued(&self, cell: &Cell, before: Field) -> Field {
        let mut before = before.extended().resampled(cell.numerics.grid.mesh);
        let stop = self.spec.point_of(cell.id) as u64;
        Random::new(cell.seed, cell.replicate | stop << 32)
            .add_noise(&mut before, self.spec.noise_at(&cell.parameters.values).unwrap_or(0.0));
        self.with_totals(cell, before)
    }

    pub fn field(&self, cell: &Cell) -> Field {
        let (spec, start) = (self.spec, &self.spec.starts[cell.start]);
        let mut random = Random::new(cell.seed, cell.replicate);
        let mut field = self.without_noise(cell, &mut random);
        if field.mesh != cell.numerics.grid.mesh {
            field = field.resampled(cell.numerics.grid.mesh);
        }
        if start.named().is_some() || cell.retries.has_structure() {
            cell.region(spec).iter().for_each(|region| region.recentre(&mut field));
        }
        field.round(cell.numerics.precision);
        let noise = spec.noise_at(&cell.parameters.values).unwrap_or(start.default_noise());
        let Scales { levels, spans, .. } = &cell.scales;
        let clean = (start.is_noise() && levels != spans).then(|| field.clone());
        random.add_noise(&mut field, noise);
        // The noise of a species with an offset is a share of its span, and not of its value.
        for species in (0..levels.len()).filter(|&it| levels[it] != spans[it]) {
            let clean = clean.iter().flat_map(|clean| clean.species(species));
            for (value, clean) in
                field.species_mut(species).iter_mut().zip(clean).filter(|(_, clean)| **clean != 0.0)
            {
                *value = clean + (*value / clean - 1.0) * spans[species];
            }
        }
        if start.is_noise() && !cell.retries.has_structure() {
            // Multiplicative noise leaves a zero species at zero, so such a species gets additive
            // noise. So does a signed field whose mean is small.
            let typical = Inputs { species: levels, ..spec.inputs(&cell.parameters.values) };
            // The noise takes both signs if the species can, since noise of one sign would start a
            // field of oscillators in phase.
            let least = if spec.model.crosses_zero(&typical) { -noise } else { 0.0 };
            let absent = field.each_species_mut().zip(levels).filter(|(values, level)| {
                values[0] == 0.0 || spec.model.order() > 2 && values[0].abs() < **level / 2.0
            });
            for (values, level) in absent {
                values.iter_mut().for_each(|it| *it += level * random.between(least, noise));
            }
        }
        self.with_totals(cell, field)
    }

    /// Scales a start so that it has the totals that were given, and extends it beyond its shape. A species
    /// with an `--init` is left as it is, unless all those of some sum have one.
    fn with_totals(&self, cell: &Cell, mut field: Field) -> Field {
        let (spec, model) = (self.spec, &self.spec.model);
        let region = cell.region(spec);
        region.iter().for_each(|region| region.extend(&mut field.values));
        if spec.settings.total.is_some() {
            let totals = model.totals(&spec.inputs(&cell.parameters.values));
            let is_init = spec.starts[cell.start] == Start::Init;
            let mut is_free: Vec<_> =
                model.starts.iter().map(|it| !is_init || it.is_none()).collect();
            let free_weights = |it: &Total| {
                it.weights
                    .iter()
                    .zip(&is_free)
                    .map(|(weight, &is_free)| weight * f64::from(is_free))
                    .collect()
            };
            if !are_independent(&Vec::from_iter(totals.iter().map(free_weights))) {
                is_free.fill(true);
            }
            field.fit_totals(&totals, &is_free, |point| {
                region.as_ref().is_none_or(|it| it.inside[point]).into()
            });
        }
        field
    }

    fn without_noise(&self, cell: &Cell, random: &mut Random) -> Field {
        let (spec, values) = (self.spec, &cell.parameters.values);
        let (start, grid) = (&spec.starts[cell.start], &cell.numerics.grid);
        match (start, &self.stored[cell.start]) {
            _ if let Some(nucleus) = &cell.retries.nucleus => return nucleus.field(grid),
            (Start::Picture(_), Some(brightness)) => return painted(spec, cell, brightness),
            (_, Some(field)) => return field.clone(),
            (&Start::Landscape(landscape), _) => return varied(spec, cell, landscape, random),
            _ => {}
        }
        if let (Start::Named(start), Some(profile)) = (start, spec.profile) {
            let size = spec.start_size(values[profile.sizing_diffusivity]);
            return (start.draw)(grid, values, size, random);
        }
        let mut field = Field::uniform(grid.mesh, cell.scales.background());
        for (plane, formula) in field.each_species_mut().zip(&spec.model.starts) {
            let Some(formula) = formula.as_ref().filter(|_| *start == Start::Init) else {
                continue;
            };
            let (mut inputs, mut nodes) = (grid.inputs(values), Vec::new());
            for (point, value) in plane.iter_mut().enumerate() {
                inputs.position = grid.position(point);
                *value = formula.first(&mut nodes, |symbol| match symbol {
                    Symbol::Random(Distribution::Uniform, _) => random.between(0.0, 1.0),
                    Symbol::Random(Distribution::Normal, _) => random.normal(),
                    other => inputs.value(other),
                });
            }
        }
        field
    }

    /// Sets the cell's Dirichlet boundary values. A value that is not given is the median of the
    /// noise-free initial field over the points next to the walls.
    pub fn walled(&self, mut cell: Cell) -> Cell {
        let spec = self.spec;
        if !spec.grid.boundary.any(Boundary::Dirichlet) {
            return cell;
        }
        // Every leg of a growing domain has the walls of its first mesh.
        let grid = cell.numerics.grid;
        cell.numerics.grid.mesh = spec.settings.first_size.unwrap_or(grid.mesh);
        let (mesh, depths) =
            (cell.numerics.grid.mesh, cell.region(spec).map(|it| it.depths().to_vec()));
        let is_beside_wall = |&point: &usize| {
            let is_at_end = |axis: usize| {
                grid.is_fixed_along(axis)
                    && [0, mesh.sides()[axis] - 1].contains(&mesh.place(point)[axis])
            };
            match depths.as_ref().map(|it| it[point]) {
                Some(0) => false,
                depth => depth == Some(1) || (0..3).any(is_at_end),
            }
        };
        let beside_walls = Vec::from_iter((0..mesh.points()).filter(is_beside_wall));
        // The walls are those of the cell's first start, whatever the search has found since.
        let nucleus = cell.retries.nucleus.take();
        let start = self.without_noise(&cell, &mut Random::new(cell.seed, cell.replicate));
        (cell.retries.nucleus, cell.numerics.grid) = (nucleus, grid);
        let mut walls = [0.0; MAX_SPECIES];
        for ((wall, values), given) in
            walls.iter_mut().zip(start.each_species()).zip(&spec.model.walls.values)
        {
            let mut border = Vec::from_iter(beside_walls.iter().map(|&point| values[point]));
            border.sort_by(f64::total_cmp);
            let given =
                given.as_ref().map(|formula| formula.at(&spec.inputs(&cell.parameters.values))[0]);
            *wall = given.unwrap_or(
                cell.numerics
                    .precision
                    .round(*border.get(border.len().saturating_sub(1) / 2).unwrap_or(&values[0])),
            );
        }
        cell.parameters.walls = walls;
        cell
    }
}

/// Resolves a request. A warm start supplies the settings that are not given.
pub(crate) fn resolve(asked: &Request) -> Result<Spec> {
    let mut spec = asked.resolve_with(Some(earlier_cell))?;
    if matches!(spec.starts[0], Start::File(_) | Start::Cell(..))
        && !spec.model.conserved_sums(&spec.inputs(&spec.usual_values())).is_empty()
    {
        let (stored, values) = (Starts::load(&spec)?.stored.remove(0), spec.usual_values());
        let region =
            spec.model.region(&Grid { mesh: spec.first_mesh(), ..spec.grid_at(&values) }, &values);
        let means = stored.map(|it| it.within(region.as_deref()).means()).unwrap_or_default();
        spec.imply_totals(Arc::new(move |_| means.clone()));
    }
    Ok(spec)
}

pub(crate) fn earlier_cell(dir: &Path, cell: usize) -> Result<(Spec, Parameters)> {
    let run = Run::open(dir)?;
    let row = run.row(cell)?;
    Ok((Spec { grid: row.final_grid(&run.spec), ..run.spec }, row.parameters))
}

/// Returns the initial field of a spec's first cell, together with that cell.
pub(crate) fn first_field(spec: &Spec) -> Result<(Field, Cell)> {
    let starts = Starts::load(spec)?;
    let cell = starts.walled(spec.some_cells(1).remove(0));
    Ok((starts.field(&cell), cell))
}

/// Reads the brightness of a picture, resized to `mesh`. In 3D, every z slice has the same picture.
fn brightness(path: &Path, mesh: Mesh) -> Result<Field> {
    let values: Vec<_> = Picture::open(path)?.resized(mesh).brightness();
    if 2.0 * values.iter().sum::<f32>() > values.len() as f32 {
        let name = path.display();
        log::warn!(
            "{name} is mostly bright, and its bright parts are the disturbance; invert a drawing on white"
        );
    }
    Ok(Field { mesh, values: values.repeat(mesh.nz).into_iter().map(f64::from).collect() })
}

/// Maps brightness linearly to each species, from the background at 0 to the perturbed state at 1.
fn painted(spec: &Spec, cell: &Cell, brightness: &Field) -> Field {
    let [background, ink] = match spec.profile {
        Some(profile) => profile.picture_levels.map(Vec::from),
        None => cell.scales.background_and_perturbation(spec.watched),
    };
    let planes = background.into_iter().zip(ink).flat_map(|(background, ink)| {
        brightness.values.iter().map(move |share| background + share * (ink - background))
    });
    Field { mesh: brightness.mesh, values: planes.collect() }
}

/// Returns a smooth random initial field. With a profile, one random field is used as the
/// brightness of a picture. Otherwise each species has an independent random field, whose range
/// covers the species' span and the other uniform states, so that it can excite or switch the
/// medium.
fn varied(spec: &Spec, cell: &Cell, landscape: Landscape, random: &mut Random) -> Field {
    let (grid, scales) = (&cell.numerics.grid, &cell.scales);
    if spec.profile.is_some() {
        let brightness = Field { mesh: grid.mesh, values: landscape.draw(grid, random) };
        return painted(spec, cell, &brightness);
    }
    let typical = Inputs { species: &scales.levels, ..spec.inputs(&cell.parameters.values) };
    let crosses_zero = spec.model.crosses_zero(&typical);
    let mut values = Vec::new();
    for (species, (&ground, &span)) in scales.background().iter().zip(&scales.spans).enumerate() {
        let is_within_reach = |value: &f64| {
            (value - ground).abs() <= FARTHEST_STATE * scales.levels[species]
                && (crosses_zero || *value >= 0.0)
        };
        let states =
            scales.states.iter().map(|state| state.values[species]).filter(is_within_reach);
        let below = if ground == 0.0 && !crosses_zero { 0.0 } else { span / 2.0 };
        let ends = states.chain([ground - below, ground - below + span]);
        let [low, high] = [f64::min, f64::max].map(|pick| ends.clone().fold(f64::NAN, pick));
        let [from, to] = match landscape {
            Landscape::Fourier(_) => [low, high],
            Landscape::Gaussians(_) if ground - low > 1.01 * (high - ground) => [ground, low],
            Landscape::Gaussians(_) => [ground, high],
        };
        values.extend(
            landscape.draw(grid, random).into_iter().map(|share| from + share * (to - from)),
        );
    }
    Field { mesh: grid.mesh, values }
}

/// Reads the final field of a cell of an earlier run, with its species in the order of `species`.
pub(crate) fn final_field(dir: &Path, cell: usize, species: &[String]) -> Result<Field> {
    let (run, name) = (Run::open(dir)?, dir.display());
    let theirs = &run.spec.model.species;
    let Some(order) = species
        .iter()
        .map(|own| theirs.iter().position(|other| other == own))
        .collect::<Option<Vec<_>>>()
    else {
        return Err(bad_input!(
            "{name} has the species {}, and this model has {}; start from a run that has all of them",
            theirs.join(", "),
            species.join(", ")
        ));
    };
    let row = run.row(cell)?;
    if row.status == Status::Diverged {
        return Err(bad_input!("cell {cell} of {name} diverged; choose one with a finite field"));
    }
    let stored = run.field_of(&row)?.extended();
    if !stored.is_finite() {
        return Err(bad_input!(
            "the field of cell {cell} is missing from {name}; run that sweep's command again to mend it"
        ));
    }
    let planes: Vec<_> = order.into_iter().map(|index| stored.species(index)).collect();
    Ok(Field { mesh: stored.mesh, values: planes.concat() })
}
