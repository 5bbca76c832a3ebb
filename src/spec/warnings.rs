//! What a valid spec will do that its author may not expect.

use std::collections::HashSet;

use super::request::is_key;
use super::{Listed, Parameter, Spec, Start, start};

/// A mesh this many times as coarse as the protocol's, in diffusion lengths of v, pins patterns.
const COARSE: f64 = 1.5;

impl Spec {
    pub fn warnings(&self) -> Vec<String> {
        [self.time_warnings(), self.point_warnings(), self.start_warnings()].concat()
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
        self.values_of(Parameter::Dt).into_iter().filter_map(warning).collect()
    }

    fn point_warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        for name in self.note_names() {
            if let Some(parameter) = Parameter::headed(name) {
                warnings.push(format!(
                    "--{} overrides the points' column {name}; leave it out to use the column",
                    parameter.key()
                ));
            } else if is_key(name) {
                warnings.push(format!(
                    "the points' column {name} is carried into the table, but sets nothing: only F, k, Du, Dv and dt may differ by point"
                ));
            }
        }
        let rows: HashSet<_> = self.listed.iter().map(Listed::to_json).collect();
        if rows.len() < self.listed.len() && !self.path {
            warnings.push(format!(
                "{} of the {} points repeat an earlier row, and are not run again; use --replicates for repeats",
                self.listed.len() - rows.len(),
                self.listed.len()
            ));
        }
        warnings
    }

    fn start_warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        if let Some(dv) = self.out_of_scale_dv().filter(|_| self.scale_start) {
            warnings.push(format!(
                "the start of the {} protocol is far out of scale with Dv = {dv}, so it follows the diffusion \
                 length: its square has the side {:.3e}. --scale-start false keeps the protocol's",
                self.protocol,
                self.square_side(dv)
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
        let warm: Vec<_> =
            self.starts.iter().filter(|start| matches!(start, Start::Cell(..))).collect();
        if let [first, _, ..] = warm[..] {
            warnings.push(format!(
                "every start runs with the same parameters; those not given are from {first}"
            ));
        }
        for start in &self.starts {
            if let Start::File(path) = start
                && let Some(names) = start::unread_arrays(path)
            {
                warnings.push(format!("only the field is read from {start}, and not {names}"));
            }
        }
        warnings.extend(self.spacing_warning());
        warnings.extend(self.missed_start_warning());
        warnings
    }

    /// A built-in start has a size of its own, and can fall between the points of a coarse mesh.
    fn missed_start_warning(&self) -> Option<String> {
        let start =
            self.starts.iter().filter_map(Start::pattern).find(|start| start.has_length())?;
        let sides = self.values_of(Parameter::Dv).into_iter().map(|dv| self.square_side(dv));
        let (side, usual) = (sides.reduce(f64::min)?, self.protocol.settings());
        let usual_dx = usual.grid.dx() * side / usual.square_side;
        (side < 2.0 * self.grid.dx()).then(|| {
            format!(
                "the start {start} is under two mesh spacings wide and may miss the mesh, so R would mean nothing; \
                 use --length {} or a larger --size",
                (usual_dx * self.grid.mesh.nx as f64) as f32
            )
        })
    }

    /// An array has no length of its own, so it is stretched or squeezed over the protocol's.
    fn spacing_warning(&self) -> Option<String> {
        let (usual, grid) = (self.protocol.settings(), self.grid);
        let is_array = self.starts.iter().any(|start| matches!(start, Start::File(_)));
        if !is_array || grid.length != usual.grid.length || grid.mesh.nx == usual.grid.mesh.nx {
            return None;
        }
        let least_dv = self.values_of(Parameter::Dv).into_iter().find(|&dv| dv > 0.0);
        let scale = least_dv.map_or(1.0, |dv| (dv / usual.diffusion.dv).sqrt());
        let usual_dx = usual.grid.dx() * scale;
        let verdict = if grid.dx() > COARSE * usual_dx { ", which is too coarse" } else { "" };
        Some(format!(
            "an array has no length, so the start's {} points span the {} protocol's {}, and dx is {}{verdict}. \
             --length {} would resolve it as the protocol does",
            grid.mesh.nx,
            self.protocol,
            grid.length,
            grid.dx() as f32,
            (usual_dx * grid.mesh.nx as f64) as f32
        ))
    }

    /// Whether replicates of this start differ from one another.
    fn is_random(&self, start: &Start) -> bool {
        let (has_random_shapes, own_noise) = match start {
            Start::Pattern(pattern) => (pattern.has_random_shapes(), pattern.default_noise()),
            Start::File(_) | Start::Cell(..) => (false, 0.0),
        };
        has_random_shapes || self.noise.unwrap_or(own_noise) > 0.0
    }

    /// Whether the runs at one point are all the same run, so that their agreement says nothing.
    pub fn has_identical_runs(&self) -> bool {
        matches!(&self.starts[..], [only] if !self.is_random(only))
    }
}
