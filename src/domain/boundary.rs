//! The kinds of boundary that an axis of a box can have, and the names of a domain's sides.

use std::fmt;
use std::ops::Index;
use std::str::FromStr;

use strum::{Display, EnumString, VariantNames};

use super::Mesh;
use crate::error::advice;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Display, EnumString, VariantNames)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub(crate) enum Boundary {
    #[default]
    Periodic,
    /// Zero flux: a ghost point has the value of its mirror image.
    Neumann,
    /// Fixed values: a ghost point has the value `2 wall - mirror image`.
    Dirichlet,
}

impl Boundary {
    pub fn has_walls(self) -> bool {
        self != Self::Periodic
    }

    /// Whether `index` lies in a reflected copy of `0..len`, when the axis is extended beyond its
    /// walls.
    pub fn is_mirrored(self, index: isize, len: usize) -> bool {
        self.has_walls() && index.div_euclid(len as isize) % 2 != 0
    }

    /// Maps any `index` into `0..len`, by periodic wrapping or by reflection at the walls.
    pub fn fold(self, index: isize, len: usize) -> usize {
        match self {
            Self::Periodic => index.rem_euclid(len as isize) as usize,
            Self::Neumann | Self::Dirichlet => {
                let folded = index.rem_euclid(2 * len as isize) as usize;
                folded.min(2 * len - 1 - folded)
            }
        }
    }
}

/// The boundary along x, y and z. It is written as a list, whose last kind holds for any further axes.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Boundaries(pub [Boundary; 3]);

impl Boundaries {
    pub fn any(self, kind: Boundary) -> bool {
        self.0.contains(&kind)
    }

    pub fn are_all(self, kind: Boundary) -> bool {
        self.0 == [kind; 3]
    }

    pub fn is_mixed(self) -> bool {
        !self.are_all(self[0])
    }

    pub fn has_walls(self) -> bool {
        !self.are_all(Boundary::Periodic)
    }

    /// Gives each axis that has a single point the kind of the last axis that has more.
    pub fn on(self, mesh: Mesh) -> Self {
        let is_open = |axis: &usize| mesh.sides()[*axis] > 1;
        let last = (0..3).rfind(is_open).unwrap_or(0);
        Self([0, 1, 2].map(|axis| self[if is_open(&axis) { axis } else { last }]))
    }

    fn listed(self, name: fn(&Boundary) -> String) -> String {
        let count = (1..3).rfind(|&axis| self[axis] != self[axis - 1]).map_or(1, |axis| axis + 1);
        Vec::from_iter(self.0[..count].iter().map(name)).join(",")
    }
}

impl From<Boundary> for Boundaries {
    fn from(kind: Boundary) -> Self {
        Self([kind; 3])
    }
}

impl Index<usize> for Boundaries {
    type Output = Boundary;

    fn index(&self, axis: usize) -> &Boundary {
        &self.0[axis]
    }
}

impl FromStr for Boundaries {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let kind = |name: &str| {
            name.parse()
                .map_err(|_| format!("\"{name}\" is unknown; {}", advice(name, Boundary::VARIANTS)))
        };
        let kinds: Vec<_> = text.split(',').map(str::trim).map(kind).collect::<Result<_, _>>()?;
        match kinds.len() {
            count @ ..=3 => Ok(Self([0, 1, 2].map(|axis| kinds[axis.min(count - 1)]))),
            _ => {
                Err("give one kind for each axis, and a side its own condition with --wall".into())
            }
        }
    }
}

impl fmt::Display for Boundaries {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.listed(Boundary::to_string))
    }
}

/// A stored continuation of format 2 has a digest of this text.
impl fmt::Debug for Boundaries {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.listed(|kind| format!("{kind:?}")))
    }
}

/// The lower and the upper end of x, y and z, and the boundary of a shape within the box.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString, VariantNames)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub(crate) enum Side {
    Left,
    Right,
    Bottom,
    Top,
    Front,
    Back,
    Rim,
}

impl Side {
    pub const ALL: [Self; 7] =
        [Self::Left, Self::Right, Self::Bottom, Self::Top, Self::Front, Self::Back, Self::Rim];

    /// For a side of the box, its axis and the direction of its outward normal, which is -1 or 1.
    pub fn end(self) -> Option<(usize, isize)> {
        (self != Self::Rim).then_some((self as usize / 2, 2 * (self as isize % 2) - 1))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn indices_wrap_or_mirror_at_any_distance() {
        let folded = |boundary: Boundary| (-4..7).map(|i| boundary.fold(i, 3)).collect::<Vec<_>>();
        assert_eq!(folded(Boundary::Periodic), [2, 0, 1, 2, 0, 1, 2, 0, 1, 2, 0]);
        assert_eq!(folded(Boundary::Neumann), [2, 2, 1, 0, 0, 1, 2, 2, 1, 0, 0]);
    }

    #[test]
    fn the_last_kind_holds_for_the_further_axes() {
        let kinds: Boundaries = "Neumann, periodic,periodic".parse().unwrap();
        assert_eq!(kinds.to_string(), "neumann,periodic");
        assert_eq!(kinds.on(Mesh::plane(8, 1)), Boundary::Neumann.into());
        assert_eq!(kinds.on(Mesh::plane(1, 8)), Boundary::Periodic.into());
    }
}
