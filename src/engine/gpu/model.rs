//! A scheme as the shaders see it: the type of a point, and the text of its step.

use wgpu::TextureFormat;

use super::shader::declare;
use crate::engine::Scheme;
use crate::engine::coefficients::Coefficients;
use crate::expression::Instructions;
use crate::model::Parameters;

const GRAY_SCOTT: &str = include_str!("../../../shaders/gray_scott.wgsl");
const EQUATIONS: &str = include_str!("../../../shaders/equations.wgsl");
/// In instructions.
const LONG_STEP: usize = 48;

pub(super) struct ShaderModel {
    pub scheme: Scheme,
    pub trades_centres: bool,
    /// `None` for Gray-Scott's own step.
    rates: Option<Instructions>,
}

impl ShaderModel {
    pub fn new(scheme: &Scheme) -> Self {
        let rates = (!scheme.is_folded).then(|| scheme.rates(false, &[]));
        let trades_centres = rates.as_ref().is_some_and(|list| scheme.trades_centres(list));
        Self { scheme: scheme.clone(), trades_centres, rates }
    }

    /// The floats of a texel. Three species take four.
    pub fn channels(&self) -> usize {
        self.scheme.species().next_power_of_two()
    }

    /// Whether the step's own values take many of a thread's registers.
    pub fn is_long(&self) -> bool {
        self.rates.as_ref().is_some_and(|rates| rates.list.len() > LONG_STEP)
    }

    pub fn texel_bytes(&self) -> u32 {
        (self.channels() * size_of::<f32>()) as u32
    }

    pub fn format(&self) -> TextureFormat {
        match self.channels() {
            1 => TextureFormat::R32Float,
            2 => TextureFormat::Rg32Float,
            _ => TextureFormat::Rgba32Float,
        }
    }

    /// The words of the shaders' `Coefficients`.
    pub fn coefficient_count(&self) -> usize {
        match &self.rates {
            Some(rates) => self.scheme.constant_count(rates),
            None => size_of::<Coefficients>() / size_of::<f32>(),
        }
    }

    pub fn coefficients(&self, parameters: &Parameters) -> Vec<u8> {
        match &self.rates {
            Some(rates) => bytemuck::pod_collect_to_vec(&self.scheme.constants(rates, parameters)),
            None => bytemuck::bytes_of(&Coefficients::new(&self.scheme.grid, parameters)).into(),
        }
    }

    /// Declares `Point`, and its way in and out of the texture.
    pub fn point(&self) -> String {
        let species = self.scheme.species();
        let point = ["f32", "vec2f", "vec3f", "vec4f"][species - 1];
        let format = &"rgba"[..self.channels()];
        let parts = &"xyzw"[..species];
        let padding = ", 0.0".repeat(4 - species);
        format!(
            "alias Point = {point};\n\
             alias Texels = texture_storage_2d_array<{format}32float, write>;\n\
             fn from_texel(texel: vec4f) -> Point {{ return texel.{parts}; }}\n\
             fn to_texel(point: Point) -> vec4f {{ return vec4f(point{padding}); }}\n"
        )
    }

    /// Declares `Coefficients`, `side` and `step_point`.
    pub fn step(&self) -> String {
        let Some(rates) = &self.rates else { return GRAY_SCOTT.into() };
        let grid = &self.scheme.grid;
        let count = declare(&[("CONSTANTS", self.coefficient_count())], "u");
        let fixed = declare(
            &[("FIXED_X", grid.is_fixed_along(0)), ("FIXED_Y", grid.is_fixed_along(1))],
            "",
        );
        let wall = |species| format!("cell.constants[{}]", rates.constants.len() + species);
        let walls: Vec<_> = (0..self.scheme.species()).map(wall).collect();
        format!(
            "{count}{fixed}{EQUATIONS}\n\
             fn walls(cell: Coefficients) -> Point {{ return Point({}); }}\n\
             fn rates(cell: Coefficients, centre: Point, curvature: Point, rise_x: Point, \
             rise_y: Point, position: vec2f) -> Point {{\n{}\n}}\n",
            walls.join(", "),
            rates.wgsl()
        )
    }
}
