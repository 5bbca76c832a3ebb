//! What a valid spec will do that its author may not expect.

use std::collections::HashSet;

use super::admission::{COORDINATES, case_clash};
use super::request::is_key;
use super::written_points::Headings;
use super::{Cell, Spec, Start, start};
use crate::domain::{Integrator, Precision, Stencil};
use crate::model::{ModeSymbols, Transport};
use crate::stability::State;

/// Patterns pin to a mesh whose dx, in diffusion lengths of v, is this many times the protocol's.
const COARSE: f64 = 1.5;
/// The number of cells that are sampled for the warnings.
const SAMPLED: usize = 8;

impl Spec {
    pub fn warnings(&self) -> Vec<String> {
        [
            self.name_warnings(),
            self.time_warnings(),
            self.point_warnings(),
            self.start_warnings(),
            self.model_warnings(),
        ]
        .concat()
    }

    /// Warns of species names that would not work as folder names on macOS or Windows, to which a
    /// run may be copied.
    fn name_warnings(&self) -> Vec<String> {
        let names = self.model.array_names();
        let species = names.iter().map(String::as_str);
        let used = |name: &&str| *name != "z" || self.grid.mesh.is_solid();
        let clash = case_clash(COORDINATES.into_iter().filter(used).chain(species.clone()));
        let clash = clash.filter(|[first, second]| first != second).map(|[first, second]| format!(
            "the arrays {first} and {second} differ only in case, so a copy of this run on macOS or Windows would mix them up; rename the species {second} if it is to be read there"
        ));
        let is_device = |name: &&str| {
            let name = name.to_lowercase();
            ["con", "prn", "aux", "nul"].contains(&&name[..])
                || matches!(
                    name.as_bytes(),
                    [b'c', b'o', b'm', b'1'..=b'9'] | [b'l', b'p', b't', b'1'..=b'9']
                )
        };
        let devices = species.filter(is_device).map(|name| format!(
            "Windows allows no folder named {name}; rename that species if this run is to be read there"
        ));
        clash.into_iter().chain(devices).collect()
    }

    fn model_warnings(&self) -> Vec<String> {
        let mut warnings = Vec::from_iter(self.shape_warning());
        if !self.guessed.is_empty() {
            warnings.push(format!(
                "every cell must share {}, from the model's linear scales; see that a pattern has room and time enough",
                self.guessed.join(" and ")
            ));
        }
        if self.watched != self.measured() {
            warnings.push(format!(
                "--watch changes only the pictures: the regimes are measured on {}",
                self.model.species[self.measured()]
            ));
        }
        let cells = self.some_cells(SAMPLED);
        // Noise dies out on a stable state, and what the search then finds has a length of its own.
        let is_guessed = |cell: &Cell| {
            let is_stable = cell
                .scales
                .base
                .as_ref()
                .is_some_and(|it| it.free_eigenvalues().iter().all(|value| value.re < 0.0));
            !(cell.scales.has_wavelength || is_stable && self.is_searched(cell.id))
        };
        if self.automatic.length && cells.iter().any(is_guessed) {
            warnings.push(
                "where linear theory gives no wavelength, a cell's length comes from its diffusion lengths; \
                 the column length_from says where, and --length sets another".into(),
            );
        }
        if let Some(name) = cells.first().and_then(|cell| self.parameter_that_rescales_space(cell))
        {
            warnings.push(format!(
                "{name} only rescales space, and the automatic length follows it, so its cells differ in nothing but their units; \
                 give one --length, or sweep the domain itself, as in --length 2,10,40"
            ));
        }
        let is_single = !self.automatic.precision && self.precision == Precision::Single;
        if let Some(cell) = cells.iter().find(|cell| is_single && self.loses_slow_rates(cell)) {
            let cause = match cell.numerics.integrator {
                Integrator::Adaptive => "at these rates".into(),
                _ => format!("at dt = {}", cell.parameters.dt as f32),
            };
            warnings.push(format!("{cause}, float32 rounds slow changes away, and a pattern may stall; use --precision 64"));
        }
        if self.integrator != Integrator::Euler
            && self.grid.stencil == Stencil::Nine
            && self.protocol.is_none_or(|protocol| protocol.grid.stencil != Stencil::Nine)
        {
            warnings.push(format!(
                "--stencil is for euler, and changes nothing under {}",
                self.integrator
            ));
        }
        let differenced =
            cells.iter().filter(|cell| cell.numerics.integrator != Integrator::Etdrk4);
        let dx = differenced.map(|cell| cell.numerics.grid.dx()).reduce(f64::min).unwrap_or(0.0);
        let transports: Vec<_> =
            cells.iter().flat_map(|cell| self.transports(&cell.parameters.values)).collect();
        for (axis, (name, len)) in
            ["x", "y", "z"].into_iter().zip(self.grid.mesh.sides()).enumerate()
        {
            // Central differences oscillate where the cell Peclet number `|v| dx / D` is over 2.
            let peclet = |transport: &Transport, species: usize| {
                let own = (species, species);
                transport.advection[axis][own].abs() * dx / transport.diffusion[own]
            };
            let species = &self.model.species;
            if len == 1 && transports.iter().any(|transport| transport.advects_along(axis)) {
                warnings
                    .push(format!("d_d{name} is zero, since the mesh has one point along {name}"));
            } else if let Some(rippling) = (0..species.len())
                .filter(|_| self.model.order() <= 2)
                .find(|&one| transports.iter().any(|transport| peclet(transport, one) > 2.0))
            {
                warnings.push(format!(
                    "{} is carried along {name} faster than it diffuses over a mesh spacing, which makes ripples; \
                     use a larger --size, or give it a diffusivity of at least its speed times dx/2",
                    species[rippling]
                ));
            }
        }
        warnings
    }

    /// A swept parameter that changes the automatic length L, and neither the reaction nor the transport
    /// of the modes that have a given number of waves in L.
    fn parameter_that_rescales_space(&self, cell: &Cell) -> Option<&str> {
        let parameters = self.model.parameters.iter().enumerate().filter(|_| self.automatic.length);
        parameters.map(|(axis, it)| (axis, &it.name[..])).find_map(|(axis, name)| {
            let [first, .., last] = self.values_of(axis)[..] else { return None };
            let [(short, one), (long, other)] = [first, last].map(|value| {
                let mut values = cell.parameters.values.clone();
                values[axis] = value;
                let scales = self.scales(&values);
                let State { transport, jacobian, .. } = &scales.typical;
                let at =
                    |q: f64| ModeSymbols::exact([q, q / 2.0, 0.0].map(|it| it / scales.length));
                let matrices = [0.0, 3.0, 10.0].map(|q| transport.matrix(jacobian, &at(q)));
                (scales.length, Vec::from_iter(matrices.iter().flatten().flatten().copied()))
            });
            let is_close = |a: f64, b: f64| (a - b).abs() <= 1e-4 * a.abs().max(b.abs());
            (!is_close(short, long) && one.iter().zip(other).all(|(&a, b)| is_close(a, b)))
                .then_some(name)
        })
    }

    fn time_warnings(&self) -> Vec<String> {
        let warning = |dt: f64| {
            let steps = (self.time / dt).round();
            ((steps * dt - self.time).abs() > 1e-3 * self.time).then(|| {
                format!(
                    "--time {} is not a whole number of steps of dt = {dt}: {steps} steps are taken, to t = {}",
                    self.time,
                    steps * dt
                )
            })
        };
        self.values_of(self.dt_axis())
            .into_iter()
            .filter(|_| !self.automatic.time)
            .filter_map(warning)
            .collect()
    }

    fn point_warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        let headings = Headings::new(&self.model.file, &self.to_request());
        for name in self.note_names() {
            if let Some(parameter) = headings.named(name) {
                let short = self.named_parameters().iter().find(|own| own.name == parameter);
                let flag = match short {
                    Some(named) => named.flag.to_owned(),
                    None if parameter == "dt" => parameter.to_owned(),
                    None => format!("set {parameter}"),
                };
                warnings.push(format!(
                    "--{flag} overrides the points' column {name}; leave it out to use the column"
                ));
            } else if let Some(parameter) =
                headings.names.iter().find(|known| known.eq_ignore_ascii_case(name))
            {
                warnings.push(format!("the points' column {name} sets nothing, since names keep their case; did you mean {parameter}?"));
            } else if let Some(parameter) = self.resembled_parameter(name) {
                warnings.push(format!(
                    "the points' column {name} sets nothing; did you mean {parameter}?"
                ));
            } else if is_key(name) && name != "set" {
                // A column `set` numbers the sets of parameters, as in the hits of a screen.
                warnings.push(format!(
                    "the points' column {name} is carried into the table, but sets nothing: only the model's parameters and dt may differ by point"
                ));
            }
        }
        let rows: HashSet<_> =
            self.listed.iter().map(|listed| self.listed_to_json(listed)).collect();
        if rows.len() < self.listed.len() && !self.is_path() {
            warnings.push(format!(
                "{} of the {} points repeat an earlier row, and are not run again; use --replicates for repeats",
                self.listed.len() - rows.len(),
                self.listed.len()
            ));
        }
        warnings
    }

    /// The parameter that no column sets, and that a column of numbers may have been meant for: the
    /// names differ only in case and punctuation or, if they are long, in one letter.
    fn resembled_parameter(&self, column: &str) -> Option<&str> {
        let bare = |name: &str| {
            name.to_lowercase()
                .replace('ᵤ', "u")
                .replace('ᵥ', "v")
                .replace('δ', "d")
                .replace(|letter: char| !letter.is_alphanumeric(), "")
        };
        let heading = bare(column.split(['(', '[']).next()?);
        let has_numbers = self.listed.iter().any(|listed| listed.notes[column].is_number());
        let is_listed = |axis: usize| self.listed.iter().any(|listed| listed.own[axis].is_some());
        let unset =
            self.axes.iter().enumerate().filter(|&(axis, _)| has_numbers && !is_listed(axis));
        unset.map(|(_, axis)| &axis.name[..]).find(|name| {
            strsim::damerau_levenshtein(&bare(name), &heading) <= usize::from(name.len() > 3)
        })
    }

    fn start_warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        if let (Some(profile), Some(protocol)) = (self.profile, self.protocol)
            && let Some(value) =
                self.out_of_scale_start().filter(|&it| self.start_scale(it).is_some())
        {
            warnings.push(format!(
                "the start of the {} protocol is far out of scale with {} = {value}, so it follows the diffusion \
                 length: its square has the side {:.3e}",
                protocol.name,
                profile.parameters[profile.sizing_diffusivity].name,
                self.start_size(value)
            ));
        }
        if self.replicate_count() > 1
            && let Some(start) = self.starts.iter().find(|start| !self.is_random(start))
        {
            warnings.push(format!(
                "the {} replicates of the start {start} are identical; give --noise, such as 0.01, to make them differ",
                self.replicate_count()
            ));
        }
        if self.distinct_starts
            && let Some(start) = self.starts.iter().find(|start| !self.is_random(start))
        {
            warnings.push(format!(
                "the start {start} has nothing random, so --distinct-starts leaves it the same in every cell; give --noise, or --start fourier"
            ));
        }
        let warm: Vec<_> =
            self.starts.iter().filter(|start| matches!(start, Start::Cell(..))).collect();
        if let [first, _, ..] = warm[..] {
            warnings.push(format!(
                "every start runs with the same parameters; those not given are from {first}"
            ));
        }
        for start in &self.starts {
            if let Start::File(path) = start
                && let Some(names) = start::unread_arrays(path, &self.model.species)
            {
                warnings.push(format!("only the field is read from {start}, and not {names}"));
            }
        }
        warnings.extend(self.spacing_warning());
        warnings.extend(self.solid_warning());
        warnings.extend(self.missed_start_warning());
        warnings
    }

    /// Warns if a named start is narrower than 2 dx, and so may fall between the mesh points.
    fn missed_start_warning(&self) -> Option<String> {
        let start =
            self.starts.iter().filter_map(Start::named).find(|start| start.has_length)?.name;
        let sides = self.sizing_diffusivities().into_iter().map(|it| self.start_size(it));
        let (side, usual) = (sides.reduce(f64::min)?, self.protocol?);
        let usual_dx = usual.grid.dx() * side / usual.start_size;
        (side < 2.0 * self.grid.dx()).then(|| {
            format!(
                "the start {start} is under two mesh spacings wide and may miss the mesh, so R would mean nothing; \
                 use --length {} or a larger --size",
                (usual_dx * self.grid.mesh.nx as f64) as f32
            )
        })
    }

    /// An affordable 3D mesh has far fewer points per side than the protocol's 2D mesh, but by
    /// default it has the same length.
    fn solid_warning(&self) -> Option<String> {
        let (protocol, grid) = (self.protocol?.name, self.grid);
        let usual = self.protocol?.grid;
        let is_usual = |diffusivity| self.length_out_of_scale(diffusivity).is_none();
        let is_coarse = grid.length == usual.length && grid.dx() > COARSE * usual.dx();
        (grid.mesh.is_solid() && is_coarse && self.sizing_diffusivities().into_iter().all(is_usual)).then(|| {
            format!(
                "{} points over the {protocol} protocol's length of {} are too coarse for its patterns; \
                 --length {} resolves them as the protocol does, and in 3D may need half of its --dt",
                grid.mesh.nx,
                grid.length,
                (usual.dx() * grid.mesh.nx as f64) as f32
            )
        })
    }

    /// Warns if a start from a file changes dx. An array has no physical length, so it is stretched
    /// or squeezed to the protocol's length.
    fn spacing_warning(&self) -> Option<String> {
        let (usual, grid) = (self.protocol?, self.grid);
        let is_array =
            self.starts.iter().any(|start| matches!(start, Start::File(_) | Start::Picture(_)));
        if !is_array || grid.length != usual.grid.length || grid.mesh.nx == usual.grid.mesh.nx {
            return None;
        }
        let (profile, least) =
            (self.profile?, self.sizing_diffusivities().into_iter().find(|&it| it > 0.0));
        let scale = least.map_or(1.0, |least| profile.relative_length(usual, least));
        let usual_dx = usual.grid.dx() * scale;
        let verdict = if grid.dx() > COARSE * usual_dx { ", which is too coarse" } else { "" };
        Some(format!(
            "an array has no length, so the start's {} points span the {} protocol's {}, and dx is {}{verdict}. \
             --length {} would resolve it as the protocol does",
            grid.mesh.nx,
            usual.name,
            grid.length,
            grid.dx() as f32,
            (usual_dx * grid.mesh.nx as f64) as f32
        ))
    }

    /// Whether replicates of this start differ from one another.
    fn is_random(&self, start: &Start) -> bool {
        let has_random_shapes = match start {
            Start::Named(start) => start.has_random_shapes,
            Start::Init => self.model.starts.iter().flatten().any(|start| start.is_random()),
            Start::Landscape(_) => true,
            Start::Noise | Start::Search | Start::File(_) | Start::Picture(_) | Start::Cell(..) => {
                false
            }
        };
        has_random_shapes || self.noise.unwrap_or(start.default_noise()) > 0.0
    }

    /// Returns whether all runs at one point are identical, so that their agreement says nothing.
    pub fn has_identical_runs(&self) -> bool {
        matches!(&self.starts[..], [only] if !self.is_random(only))
    }
}
