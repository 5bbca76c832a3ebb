//! A single simulation whose time stepping the caller controls.

use std::fmt;

use super::error::refuse;
use super::{Error, Field, Result, Settings};
use crate::domain::Grid;
use crate::engine::{Engine, Order, Reply};
use crate::model::Parameters;
use crate::sweep::{Backend, Choice, Estimate, Preference, first_field};

/// A single simulation that runs in memory, on the CPU.
///
/// It has the initial condition and the numerical settings that a sweep would try first. Unlike a
/// cell of a sweep, it is never stopped early or retried with other settings.
///
/// ```
/// use feedkill::{Model, Settings, Simulation};
///
/// let heat = Model::parse("equations.u = 'lap(u)'")?;
/// let settings = Settings::new(&heat)
///     .with("init", "u=cos(x)")?
///     .with("size", "32x1")?
///     .with("length", std::f64::consts::TAU)?
///     .with("scheme", "etdrk4")?
///     .with("precision", 64)?
///     .with("dt", 0.1)?;
/// let mut simulation = Simulation::new(&settings)?;
/// let before = simulation.field()?.species("u").unwrap()[0];
/// simulation.step(10)?;
/// let after = simulation.field()?.species("u").unwrap()[0];
/// assert!((after / before - (-simulation.time()).exp()).abs() < 1e-12);
/// # Ok::<(), feedkill::Error>(())
/// ```
pub struct Simulation {
    backend: Backend,
    engine: Box<dyn Engine>,
    parameters: Parameters,
    species: Vec<String>,
    grid: Grid,
    steps: u64,
}

impl Simulation {
    /// Sets up the initial condition. The settings must describe exactly one simulation.
    pub fn new(settings: &Settings) -> Result<Self> {
        let spec = settings.spec()?;
        if let cells @ 2.. = spec.cell_count() {
            refuse!("these settings make {cells} cells; give single values, or run a Sweep");
        }
        let preference = Preference { choice: Choice::Cpu, ..Preference::default() };
        spec.admit().and_then(|()| Estimate::check_memory(&spec, 1)).map_err(Error)?;
        spec.warnings().iter().for_each(|warning| log::warn!("{warning}"));
        let (values, cell) = first_field(&spec).map_err(Error)?;
        let backend = preference.prepare(&spec.alike(&cell.numerics)).map_err(Error)?;
        let mut engine = backend.engines(1).map_err(Error)?.remove(0);
        let parameters = cell.for_engine();
        engine.load(0, &parameters, &values, None).map_err(Error)?;
        let (species, grid) = (spec.model.species.clone(), cell.numerics.grid);
        Ok(Self { backend, engine, parameters, species, grid, steps: 0 })
    }

    /// Advances by `steps` time steps. Returns an error if the field is then no longer finite.
    pub fn step(&mut self, steps: u32) -> Result<()> {
        let reply = self.carry_out(Order { probe: true, ..Order::advance(0, steps) })?;
        self.steps += u64::from(steps);
        if reply.probe.is_some_and(|probe| !probe.finite) {
            refuse!("the field has diverged by t = {}; give a smaller dt", self.time());
        }
        Ok(())
    }

    /// Returns a copy of the current field.
    pub fn field(&mut self) -> Result<Field> {
        let reply = self.carry_out(Order { fetch_field: true, ..Order::default() })?;
        let values = reply.field.expect("an engine answers what it is asked");
        Ok(Field { species: self.species.clone(), values })
    }

    /// Replaces the current field with `field`, which must have the same species and mesh. The time
    /// is not reset.
    pub fn load(&mut self, field: &Field) -> Result<()> {
        if field.species != self.species || field.values.mesh != self.grid.mesh {
            let (species, mesh) = (self.species.join(", "), self.grid.mesh);
            refuse!("the field must have the species {species} on a mesh of {mesh}");
        }
        if !field.values.is_finite() {
            refuse!("the field holds a value that is not finite");
        }
        self.engine.load(0, &self.parameters, &field.values, None).map_err(Error)
    }

    /// Returns the simulated time since the initial condition.
    pub fn time(&self) -> f64 {
        self.steps as f64 * self.dt()
    }

    /// Returns the time step.
    pub fn dt(&self) -> f64 {
        self.parameters.dt
    }

    /// Returns the mesh spacing.
    pub fn dx(&self) -> f64 {
        self.grid.dx()
    }

    fn carry_out(&mut self, order: Order) -> Result<Reply> {
        let replies = self.backend.pool.install(|| self.engine.run(&[order]));
        Ok(replies.map_err(Error)?.remove(0))
    }
}

impl fmt::Debug for Simulation {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Simulation").field("time", &self.time()).finish_non_exhaustive()
    }
}
