//! The domain of a sweep: what its walls and its shape imply, which domains are refused, and how its
//! conditions are told to the user.

use std::collections::HashSet;

use rayon::prelude::*;

use super::Spec;
use super::setting::{OrAuto, given};
use super::settings::{Request, invalid};
use crate::domain::{Boundary, Grid, Mesh, Side};
use crate::error::{Result, bad_input};
use crate::expression::Symbol;
use crate::model::{BACKGROUND, ModelFile, Outline, Parameters, split_wall_key};

/// The longest side of the mesh that an oblong picture gives.
const PICTURE_SIDE: usize = 256;
/// At most this many of a sweep's different shapes are examined before it begins.
const MOST_SHAPES: usize = 256;

impl Request {
    /// Embeds a picture, and gives walls to the axes that need them. `asked` is what the user gave, without
    /// the defaults of the model's `file`.
    pub(super) fn with_domain(mut self, asked: &Self, file: &ModelFile) -> Result<Self> {
        self.shape = self.shape.take().map(|it| it.embedded()).transpose()?;
        let has_own_mesh = self.size.and_then(OrAuto::given).is_some()
            || self.start.iter().flatten().any(|it| super::start::is_path(it));
        if let Some(Outline::Picture(mesh, _)) =
            self.shape.as_ref().map(|it| it.outline()).transpose()?
            && mesh.nx != mesh.ny
            && !has_own_mesh
        {
            self.size =
                given(mesh.resized(|len| (len * PICTURE_SIDE).div_ceil(mesh.longest()).max(2)));
        }
        let is_stated = asked.boundary.is_some()
            || file.defaults.contains_key("boundary")
                && asked.wall.is_none()
                && asked.shape.is_none();
        let mut is_walled = [self.shape.is_some(); 3];
        for key in self.wall.iter().flat_map(|walls| walls.keys()) {
            match split_wall_key(key)?.1.map(Side::end) {
                Some(Some((axis, _))) => is_walled[axis] = true,
                Some(None) => {}
                None => is_walled = [true; 3],
            }
        }
        for axis in (0..3).filter(|&axis| is_walled[axis] && !is_stated) {
            let kind = &mut self.boundary.get_or_insert_default().0[axis];
            *kind = if kind.has_walls() { *kind } else { Boundary::Neumann };
        }
        Ok(self)
    }

    /// Drops this request's walls if the `flags` laid over it take them away. They do so if they leave no
    /// wall, or if they change a Dirichlet boundary whose values those were.
    pub(super) fn drop_walls_under(&mut self, flags: &Self) {
        let Some(boundary) = flags.boundary else { return };
        let has_none = !boundary.has_walls() && self.shape.is_none() && flags.shape.is_none();
        let was_fixed = self.boundary.is_some_and(|it| it.any(Boundary::Dirichlet));
        self.wall.take_if(|_| has_none || was_fixed && !boundary.any(Boundary::Dirichlet));
    }
}

impl Spec {
    /// Refuses a shape that the other settings leave no meaning.
    pub(super) fn check_shape(&self) -> Result<()> {
        let Some(shape) = &self.model.shape else { return Ok(()) };
        if self.grid.mesh.dimensions() < 2 {
            return Err(invalid(
                "shape",
                "a line has no shape; give a --size such as 128, or set its ends with --length",
            ));
        }
        match &shape.outline {
            Outline::Expression(level)
                if self.settings.length.and_then(OrAuto::given).is_none()
                    && !level.holds(|it| matches!(it, Symbol::Side(_))) =>
            {
                Err(invalid(
                    "shape",
                    "its coordinates run from 0 to the sides of the box, so give a --length, or write it with Lx and Ly",
                ))
            }
            _ => Ok(()),
        }
    }

    /// Refuses a shape that is empty at any of these parameter values, or that at none reaches a side with a condition.
    pub(super) fn admit_shapes<'a>(&self, cells: impl Iterator<Item = &'a [f64]>) -> Result<()> {
        let Some(shape) = &self.model.shape else { return Ok(()) };
        let (mut seen, mesh) = (HashSet::new(), self.first_mesh());
        let grid = |values| Grid { mesh, ..self.grid_at(values) };
        let distinct = Vec::from_iter(
            cells.filter(|values| seen.insert(format!("{:?}", shape.key(&grid(values), values)))),
        );
        let spread = distinct
            .iter()
            .step_by(distinct.len().div_ceil(MOST_SHAPES).max(1))
            .chain(distinct.last());
        let spread = Vec::from_iter(spread);
        let each = spread.par_iter().map(|values| self.refuse_empty(&grid(values), values));
        each.collect::<Vec<_>>().into_iter().collect::<Result<()>>()?;
        for key in self.settings.wall.iter().flat_map(|walls| walls.keys()) {
            if let (left, Some(side)) = split_wall_key(key)?
                && let Some(step) = side.end()
                && !spread.iter().any(|values| shape.on(&grid(values), values).rim.reaches(step))
            {
                return Err(invalid(
                    "wall",
                    format!(
                        "the shape does not reach the side {side} of its box; give the condition as {left}@rim, and let it depend on the position if it is for a part of the rim"
                    ),
                ));
            }
        }
        Ok(())
    }

    pub fn refuse_empty(&self, grid: &Grid, values: &[f64]) -> Result<()> {
        if self.model.region(grid, values).is_none_or(|region| region.count > 0) {
            return Ok(());
        }
        let [x, y, _] = grid.sides().map(|side| side as f32);
        Err(bad_input!(
            "the shape is empty{}: no point of the mesh lies inside it. An expression must be positive inside, where x runs from 0 to {x} and y from 0 to {y}; a thin shape needs a larger --size",
            self.whereabouts(values)
        ))
    }

    pub(super) fn shape_warning(&self) -> Option<String> {
        let cell = self.model.shape.as_ref().and_then(|_| self.some_cells(1).pop())?;
        let region = self.model.region(&cell.numerics.grid, &cell.parameters.values)?;
        (region.count == region.mesh.points()).then(|| {
            format!("the shape fills the whole box{}, and so has no rim; an expression must be negative outside", self.whereabouts(&cell.parameters.values))
        })
    }

    /// The mesh at t = 0, which is the sweep's own unless the domain grows.
    pub fn first_mesh(&self) -> Mesh {
        self.settings.first_size.unwrap_or(self.grid.mesh)
    }

    /// The conditions at the walls, with one line for each group of sides that has the same. There are
    /// none if every side is periodic or Neumann. `only` holds the parameters of a run of one cell.
    pub fn wall_conditions(&self, only: Option<&Parameters>) -> Vec<String> {
        let (walls, boundary) = (&self.model.walls, self.grid.boundary);
        if !walls.are_general && !boundary.any(Boundary::Dirichlet) && !boundary.is_mixed() {
            return Vec::new();
        }
        let of_species = |side: Side, (own, name): (usize, &String)| {
            let value = match only {
                Some(parameters) => format!("{} ({BACKGROUND})", parameters.walls[own] as f32),
                None => format!("{BACKGROUND} (the column `{name}_wall`)"),
            };
            walls.words(own, side).join(", ").replace(BACKGROUND, &value)
        };
        let exists = |side: &Side| {
            side.end().map_or(self.model.shape.is_some(), |(axis, _)| {
                self.grid.mesh.sides()[axis] > 1
                    && !(self.model.is_round() && walls.sides.contains(side))
            })
        };
        let mut groups: Vec<(Vec<String>, String)> = Vec::new();
        for side in Side::ALL.into_iter().filter(exists) {
            let each = self.model.species.iter().enumerate().map(|it| of_species(side, it));
            let words = if walls.sides.contains(&side) {
                Vec::from_iter(each).join(", ")
            } else {
                "periodic".into()
            };
            match groups.iter_mut().find(|group| group.1 == words) {
                Some(group) => group.0.push(side.to_string()),
                None => groups.push((vec![side.to_string()], words)),
            }
        }
        let is_one = groups.len() == 1;
        let line = |(sides, words): (Vec<String>, String)| match is_one {
            true => format!("walls: {words}"),
            false => format!("walls at {}: {words}", sides.join(", ")),
        };
        groups.into_iter().map(line).collect()
    }

    /// The domain in a few words, for a caption.
    pub fn domain_words(&self) -> String {
        let shape = self.model.shape.as_ref().map(|shape| match shape.outline {
            Outline::Disc if self.grid.mesh.is_solid() => "a ball".into(),
            Outline::Disc => "a disc".into(),
            Outline::Picture(..) => "the shape of a picture".into(),
            Outline::Expression(_) => {
                format!("where {} > 0", self.settings.shape.as_ref().map_or("", |it| &it.0))
            }
        });
        let given = self.settings.wall.iter().flatten().filter(|_| self.model.walls.are_general);
        let walls =
            given.map(|(key, value)| format!("{key}\u{a0}=\u{a0}{}", super::reading::text(value)));
        let growth = self.settings.growth.as_ref().map(|it| format!("growing by {}", it.0));
        // The boundary is left out if a given condition replaces it for every species at every wall.
        let is_replaced = |name: &String| {
            self.settings.wall.as_ref().is_some_and(|it| {
                it.contains_key(name)
                    || self.model.is_round() && it.contains_key(&format!("{name}@rim"))
            })
        };
        let is_stated =
            !(self.model.walls.are_general && self.model.species.iter().all(is_replaced));
        let boundary = (is_stated
            || self.grid.boundary.any(Boundary::Periodic) && self.grid.boundary.is_mixed())
        .then(|| self.grid.boundary.to_string());
        Vec::from_iter(shape.into_iter().chain(boundary).chain(walls).chain(growth)).join(", ")
    }
}
