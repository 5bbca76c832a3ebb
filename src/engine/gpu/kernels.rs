//! The stepping kernels, their names, and the candidates that the autotuner tries.

use std::collections::HashSet;

pub(super) use super::abilities::Abilities;
use super::model::ShaderModel;
use super::shapes::{Exchange, March, Stream, Tile};
use crate::domain::{Mesh, Stencil};

/// The kernel that every adapter can run. It also takes the steps left over after whole passes of a
/// streaming kernel.
pub(super) const PLAIN: &str = "tile";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Kernel {
    Tile(Tile),
    Stream(Stream),
    /// The counterpart of the tile kernel in three dimensions.
    March(March),
    /// The one kernel that takes Runge-Kutta stages, of any equations in any dimension.
    Stage,
}

impl Kernel {
    /// The names of the kernels worth timing, the likeliest first. Their depths divide the 20 steps
    /// between two samples, or the 1,000 between two checks.
    pub fn candidates(abilities: &Abilities, model: &ShaderModel) -> Vec<String> {
        let mut names = Vec::new();
        for lanes in abilities.plausible_lanes() {
            let pipelines: &[_] = match lanes {
                32 => &["5x4", "4x5", "5x2", "2x5"],
                // Five teams of 64 lanes would leave each thread too few registers for four stages.
                64 => &["5x4", "5x2", "2x5"],
                // A strip's width is proportional to its lanes, so narrow teams can afford only a
                // shallow halo.
                _ => &["2x2", "2x5"],
            };
            let usual = abilities.usual_lanes() == Some(lanes);
            let width = if usual { String::new() } else { format!("x{lanes}") };
            names.extend(pipelines.iter().map(|pipeline| format!("stream:{pipeline}{width}")));
        }
        let others =
            ["relay:5x4", "relay:5x2", "relay:2x5x64", PLAIN, "tile:10", "tile:20", "tile:100"];
        names.extend(others.map(String::from));
        if model.scheme.grid.mesh.is_solid() {
            names = ["tile:2", "tile:4", PLAIN].map(String::from).into();
        }
        let mut seen = HashSet::new();
        names.retain(|name| match Self::named(abilities, model, name) {
            // On a mesh with few rows, filling the pipeline would be most of the work.
            Ok(kernel @ Self::Stream(_)) => model.scheme.grid.mesh.ny as u32 >= 2 * kernel.depth(),
            Ok(tile) => seen.insert(tile),
            Err(_) => false,
        });
        names
    }

    /// Parses a kernel's name, or returns the reason why this adapter and model cannot use it.
    pub fn named(
        abilities: &Abilities,
        model: &ShaderModel,
        name: &str,
    ) -> Result<Self, &'static str> {
        const UNKNOWN: &str = "the names are tile, tile:HALO, stream:SHAPE and relay:SHAPE, where \
                               SHAPE is STAGESxTEAMS (1 to 6 by 2 to 16) or STAGESxTEAMSxLANES";
        const TOO_LARGE: &str = "it does not fit in a workgroup";
        if model.stage_counts.is_some() {
            return if name == PLAIN {
                Ok(Self::Stage)
            } else {
                Err("adaptive steps and general equations have only tile")
            };
        }
        let is_solid = model.scheme.grid.mesh.is_solid();
        let (family, numbers) =
            name.split_once(':').unwrap_or((name, if is_solid { "1" } else { "5" }));
        let numbers: Vec<u32> = numbers.split('x').map(|text| text.parse().unwrap_or(0)).collect();
        let (stages, teams, lanes) = match numbers[..] {
            [stages @ 1..=March::MAX_STAGES] if family == "tile" && is_solid => {
                return March::new(abilities, model, stages).map(Self::March).ok_or(TOO_LARGE);
            }
            _ if is_solid => return Err("in 3D the names are tile, and tile:HALO up to tile:8"),
            [halo @ 1..=Tile::MAX_STEPS] if family == "tile" => {
                return Tile::new(abilities, model, halo).map(Self::Tile).ok_or(TOO_LARGE);
            }
            [stages @ 1..=6, teams @ 2..=16] => (stages, teams, None),
            [stages @ 1..=6, teams @ 2..=16, lanes @ (4 | 8 | 16 | 32 | 64 | 128)] => {
                (stages, teams, Some(lanes))
            }
            _ => return Err(UNKNOWN),
        };
        let (exchange, usual) = match (family, model.scheme.grid.stencil) {
            ("stream" | "relay", _) if model.is_double() => return Err("it supports only float32"),
            ("stream", _) if model.needs_x_neighbours => {
                return Err("it cannot advect along x with the 9-point stencil");
            }
            ("stream", _) => {
                (Exchange::Shuffle, abilities.usual_lanes().ok_or("the adapter has no subgroups")?)
            }
            ("relay", Stencil::Five) => (Exchange::Relay, 32),
            ("relay", Stencil::Nine) => return Err("it supports only the 5-point stencil"),
            _ => return Err(UNKNOWN),
        };
        let pipeline =
            Stream { exchange, lanes: lanes.unwrap_or(usual), stages, teams, points: 0, strips: 0 };
        pipeline.fitted(abilities, model).map(Self::Stream).ok_or(TOO_LARGE)
    }

    /// The number of time steps in one dispatch. Tile and march kernels can also take fewer.
    pub fn depth(&self) -> u32 {
        match self {
            Self::Tile(tile) => tile.depth(),
            Self::Stream(stream) => stream.stages * stream.teams,
            Self::March(march) => march.stages,
            Self::Stage => 1,
        }
    }

    /// The minimum and maximum number of bands into which the kernel can split a cell. For a tile
    /// kernel the two are equal.
    pub fn bands(&self, mesh: Mesh) -> [u32; 2] {
        let len = mesh.outer_len() as u32;
        match self {
            Self::Tile(Tile([_, y])) => [y.tiles; 2],
            Self::Stream(_) => [len.div_ceil(Stream::MAX_BAND), len],
            Self::March(_) => [len.div_ceil(March::MAX_BAND), len],
            Self::Stage => [1; 2],
        }
    }

    /// The number of workgroups side by side in one band.
    pub fn strips(&self) -> u32 {
        match self {
            Self::Tile(Tile([x, _])) => x.tiles,
            Self::Stream(stream) => stream.strips,
            Self::March(March { spans: [x, y], .. }) => x.tiles * y.tiles,
            Self::Stage => 1,
        }
    }
}
