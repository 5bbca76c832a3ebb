//! A scheme as the shaders see it: the type of a point, and the text of its step.

use wgpu::TextureFormat;

use super::shader::declare;
use crate::domain::Precision;
use crate::engine::Scheme;
use crate::engine::coefficients::Coefficients;
use crate::expression::Instructions;
use crate::model::Parameters;

const GRAY_SCOTT: &str = include_str!("../../../shaders/gray_scott.wgsl");
const EQUATIONS: &str = include_str!("../../../shaders/equations.wgsl");
const FLOAT32: &str = include_str!("../../../shaders/float32.wgsl");
const FLOAT64: &str = include_str!("../../../shaders/float64.wgsl");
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
        let rates = (!scheme.has_trace()).then(|| scheme.rates(false, &[]));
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

    pub fn is_double(&self) -> bool {
        self.scheme.precision == Precision::Double
    }

    /// The layers of a texture that one cell takes for each z. `shaders/float64.wgsl` says why.
    pub fn layers(&self) -> usize {
        if self.is_double() { 3 } else { 1 }
    }

    /// Of a `Point` in a workgroup's memory.
    pub fn point_bytes(&self) -> u32 {
        (self.channels() * self.scheme.precision.bytes()) as u32
    }

    pub fn format(&self) -> TextureFormat {
        match self.channels() {
            1 => TextureFormat::R32Float,
            2 => TextureFormat::Rg32Float,
            _ => TextureFormat::Rgba32Float,
        }
    }

    /// The numbers of the shaders' `Coefficients`.
    pub fn coefficient_count(&self) -> usize {
        match &self.rates {
            Some(rates) => self.scheme.constant_count(rates),
            None => Coefficients::default().numbers().len(),
        }
    }

    pub fn coefficients(&self, parameters: &Parameters) -> Vec<u8> {
        let (scheme, precision) = (&self.scheme, self.scheme.precision);
        let numbers = match &self.rates {
            Some(rates) => scheme.constants(rates, parameters),
            None => Coefficients::new(&scheme.grid_of(parameters), parameters, precision).numbers(),
        };
        bytemuck::pod_collect_to_vec(&precision.encode(&numbers))
    }

    /// Declares `Point`, its way in and out of the texture, and the functions of its numbers.
    pub fn point(&self) -> String {
        let (species, bits) = (self.scheme.species(), self.scheme.precision);
        let [point, narrow] = ["Real", "f32"]
            .map(|real| if species > 1 { format!("vec{species}<{real}>") } else { real.into() });
        let layers = declare(&[("LAYERS", self.layers())], "u");
        let functions = if self.is_double() { FLOAT64 } else { FLOAT32 };
        let format = &"rgba"[..self.channels()];
        let parts = &"xyzw"[..species];
        let padding = ", 0.0".repeat(4 - species);
        format!(
            "{layers}alias Real = f{bits};\n\
             alias Point = {point};\n\
             alias Texels = texture_storage_2d_array<{format}32float, write>;\n\
             fn from_texel(texel: vec4f) -> Point {{ return Point(texel.{parts}); }}\n\
             fn to_texel(point: Point) -> vec4f {{ return vec4f({narrow}(point){padding}); }}\n\
             {functions}"
        )
    }

    /// Declares `Coefficients`, `side` and `step_point`.
    pub fn step(&self) -> String {
        let Some(rates) = &self.rates else { return GRAY_SCOTT.into() };
        let grid = &self.scheme.grid;
        let count = declare(&[("CONSTANTS", self.coefficient_count())], "u");
        let fixed = declare(
            &[
                ("FIXED_X", grid.is_fixed_along(0)),
                ("FIXED_Y", grid.is_fixed_along(1)),
                ("FIXED_Z", grid.is_fixed_along(2)),
            ],
            "",
        );
        let wall = |species| format!("cell.constants[{}]", rates.constants.len() + species);
        let walls: Vec<_> = (0..self.scheme.species()).map(wall).collect();
        format!(
            "{count}{fixed}{EQUATIONS}\n\
             fn walls(cell: Coefficients) -> Point {{ return Point({}); }}\n\
             fn rates(cell: Coefficients, centre: Point, curvature: Point, rise_x: Point, \
             rise_y: Point, rise_z: Point, position: vec3<Real>) -> Point {{\n{}\n}}\n",
            walls.join(", "),
            rates.wgsl()
        )
    }
}
