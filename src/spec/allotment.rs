//! Decides which numerical settings each cell chooses for itself, and fixes the values of the
//! settings that all cells must share.

use super::automatic::{Chooser, short};
use super::setting::OrAuto;
use super::settings::{Request, invalid};
use super::{Automatic, Retries, Spec, Start};
use crate::domain::{Integrator, Mesh, Precision, Stencil};
use crate::error::Result;
use crate::model::Outline;

/// How many frames `--save-every auto` saves after the start: for a movie, and for a space-time plot.
const FRAMES: [f64; 2] = [200.0, 1000.0];

/// A final time that all cells share cannot be extended, so it has at least this many sampling intervals.
const SHARED_INTERVALS: f64 = 2000.0;

fn is_open<T: Copy>(setting: Option<OrAuto<T>>) -> bool {
    setting.and_then(OrAuto::given).is_none()
}

impl Request {
    /// `mesh` is the mesh that the user gave or that a start in a file dictates, if there is one.
    pub(super) fn resolve_automatic(&self, spec: &mut Spec, mesh: Option<Mesh>) -> Result<()> {
        // A given time step or a 9-point stencil implies forward Euler.
        let implies_euler = !spec.has_automatic_dt() || spec.grid.stencil == Stencil::Nine;
        // A tolerance asks for adaptive steps in every cell.
        let may_adapt = spec.protocol.is_some() || spec.has_automatic_dt();
        if self.tolerance.is_some() && is_open(self.scheme) && may_adapt {
            spec.integrator = Integrator::Adaptive;
        }
        let chooses_scheme = self.tolerance.is_none()
            && match spec.protocol {
                Some(_) => self.scheme == Some(OrAuto::Auto),
                None => is_open(self.scheme) && !implies_euler,
            };
        spec.automatic = Automatic {
            size: mesh.is_none() && spec.protocol.is_none(),
            length: is_open(self.length),
            time: is_open(self.time),
            scheme: chooses_scheme,
            precision: is_open(self.precision),
            frames: self.save_every.is_some() && is_open(self.save_every),
        };
        if spec.automatic.frames {
            if !spec.automatic.time {
                return Err(invalid("save_every", "auto needs an automatic --time; give a number"));
            }
            spec.save_every = Some(FRAMES[usize::from(spec.grid.mesh.dimensions() < 2)].recip());
        }
        if spec.model.growth.is_some() && spec.automatic.time {
            return Err(invalid("growth", "a growing domain never settles, so give a --time"));
        }
        if spec.protocol.is_none() {
            let is_size_chosen = spec.automatic.size;
            spec.fix_shared_numerics();
            return spec.fix_growing_meshes(is_size_chosen);
        }
        spec.fix_growing_meshes(false)?;
        spec.fix_protocol_precision();
        let left_open = [("length", spec.automatic.length), ("time", spec.automatic.time)];
        match left_open.into_iter().find(|(_, is_open)| *is_open) {
            Some((key, _)) => {
                Err(invalid(key, "the protocol gives it; give a number, or leave it out"))
            }
            None => Ok(()),
        }
    }
}

impl Spec {
    /// Returns the parameter values at which a shared setting is chosen. A fixed parameter has its
    /// given value. A swept parameter has the model's default if there is one, so that the choice
    /// does not depend on the range of the sweep.
    pub fn usual_values(&self) -> Vec<f64> {
        let usual = |axis: usize| {
            let (values, default) = (self.values_of(axis), self.model.parameters[axis].default);
            let least =
                || values.first().copied().or_else(|| self.axes[axis].given.as_ref()?.least());
            default.filter(|_| values.len() != 1).or_else(least).unwrap_or(f64::NAN)
        };
        (0..self.dt_axis()).map(usual).collect()
    }

    /// Fixes the automatic settings that must be the same in every cell. The length is shared on a
    /// path, with a stored start, if the domain grows, and if the equations, the walls or the shape depend
    /// on position. A path and a growing domain also share the mesh. The final time is shared if frames are saved at a given interval.
    fn fix_shared_numerics(&mut self) {
        let Some(start) = self.starts.first().filter(|_| self.may_retry()) else { return };
        let values = &self.usual_values();
        let (scales, retries) = (&self.scales(values), &Retries::default());
        let (usual, _) =
            Chooser { spec: self, values, scales, start, retries, given_dt: None }.choose();
        let has_one_domain = self.is_path()
            || self.model.varies_in_space()
            || self.model.has_walls_that_vary()
            || self
                .model
                .shape
                .as_ref()
                .is_some_and(|it| matches!(it.outline, Outline::Expression(_)))
            || self.model.growth.is_some()
            || self.starts.iter().any(Start::is_stored);
        if self.automatic.length {
            // A domain that grows has the usual length at its largest.
            self.grid.length = short(usual.grid.length / self.greatest_size(values));
        }
        if self.automatic.time {
            self.time = short((2.0 * usual.time).max(SHARED_INTERVALS * usual.interval));
        }
        if has_one_domain && std::mem::take(&mut self.automatic.length) {
            self.guessed.push(format!("--length {}", self.grid.length));
        }
        self.automatic.size &= self.model.growth.is_none();
        if self.is_path() && std::mem::take(&mut self.automatic.size) {
            self.grid.mesh = usual.grid.mesh;
            self.guessed.push(format!("--size {}", self.grid.mesh));
        }
        if let Some(every) =
            self.save_every.filter(|_| self.automatic.time && !self.automatic.frames)
        {
            self.automatic.time = false;
            self.time = short((self.time / every).ceil() * every);
            self.guessed.push(format!("--time {}", self.time));
        }
    }

    /// Fixes the automatic precision of a sweep with a protocol to float32, unless its smallest
    /// time step is too small for float32.
    fn fix_protocol_precision(&mut self) {
        let (values, retries) = (&self.usual_values(), &Retries::default());
        let given_dt = self.values_of(self.dt_axis()).first().copied();
        let scales = &self.scales(values);
        let chooser =
            Chooser { spec: self, values, scales, start: &Start::Noise, retries, given_dt };
        if self.automatic.precision && chooser.choose().0.precision == Precision::Single {
            self.automatic.precision = false;
            self.precision = Precision::Single;
        }
    }
}
