//! A scheme as the shaders see it: the type of a point, and the text of its step.

use wgpu::TextureFormat;

use super::constants::declare;
use super::generated;
use crate::domain::{Mesh, Precision};
use crate::engine::Scheme;
use crate::engine::coefficients::Coefficients;
use crate::expression::Instructions;
use crate::model::Parameters;

const GRAY_SCOTT: &str = include_str!("../../../shaders/gray_scott.wgsl");
const EQUATIONS: &str = include_str!("../../../shaders/equations.wgsl");
const EULER: &str = include_str!("../../../shaders/euler.wgsl");
const FLOAT32: &str = include_str!("../../../shaders/float32.wgsl");
const FLOAT64: &str = include_str!("../../../shaders/float64.wgsl");
/// In instructions.
const LONG_STEP: usize = 48;

pub(super) struct ShaderModel {
    pub scheme: Scheme,
    pub needs_x_neighbours: bool,
    /// If the scheme takes stages, the passes in each and its auxiliary fields.
    pub stage_counts: Option<[usize; 2]>,
    /// `None` for Gray-Scott's own step.
    rates: Option<Instructions>,
}

impl ShaderModel {
    pub fn new(scheme: &Scheme) -> Self {
        let rates = (!scheme.adds_denormal_guard()).then(|| scheme.rates(&[]));
        let needs_x_neighbours = rates.as_ref().is_some_and(|list| scheme.needs_x_neighbours(list));
        let passes = scheme.takes_stages().then(|| scheme.passes());
        let stage_counts = passes.map(|it| [it.count(), it.auxiliaries.len()]);
        Self { scheme: scheme.clone(), needs_x_neighbours, stage_counts, rates }
    }

    /// The floats of a texel. Three species take four.
    pub fn channels(&self) -> usize {
        self.scheme.species().next_power_of_two().min(4)
    }

    /// The texels that the species of one point take.
    pub fn texel_groups(&self) -> usize {
        self.scheme.species().div_ceil(4)
    }

    /// Whether the step's own values take many of a thread's registers.
    pub fn is_long(&self) -> bool {
        // The 9-point stencil needs ghost values for the sides too, at each Dirichlet wall.
        let has_many_ghosts = self.scheme.has_diagonals()
            && self.scheme.grid.is_fixed_along(0)
            && self.channels() > 2;
        has_many_ghosts || self.rates.as_ref().is_some_and(|rates| rates.list.len() > LONG_STEP)
    }

    pub fn is_double(&self) -> bool {
        self.scheme.precision == Precision::Double
    }

    /// The layers of a texture that one cell takes for each z and texel group. `shaders/float64.wgsl` says why.
    pub fn layers(&self) -> usize {
        self.scheme.precision.words()
    }

    /// Of a `Point` in a workgroup's memory.
    pub fn point_bytes(&self) -> u32 {
        (self.channels() * self.scheme.precision.bytes()) as u32
    }

    pub fn format(&self) -> TextureFormat {
        match (self.channels(), self.is_double()) {
            (1, false) => TextureFormat::R32Float,
            (2, false) => TextureFormat::Rg32Float,
            (_, false) => TextureFormat::Rgba32Float,
            (1, true) => TextureFormat::R32Uint,
            (2, true) => TextureFormat::Rg32Uint,
            (_, true) => TextureFormat::Rgba32Uint,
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
        let numbers = match (&self.rates, &scheme.form) {
            (Some(rates), _) => scheme.constants(rates, parameters),
            (None, Some(form)) => {
                Coefficients::new(form, &scheme.grid_of(parameters), parameters, precision)
                    .numbers()
            }
            (None, None) => unreachable!("equations without the form have instructions"),
        };
        bytemuck::pod_collect_to_vec(&precision.encode(&numbers))
    }

    /// How many terms depend on the position alone.
    fn profile_count(&self) -> usize {
        self.rates.as_ref().map_or(0, |rates| rates.profiles.len())
    }

    /// The mesh on which those terms are stored.
    fn profile_mesh(&self) -> Mesh {
        let (sides, rates) = (self.scheme.grid.mesh.sides(), self.rates.as_ref());
        let varies = |axis: usize| rates.is_some_and(|rates| rates.profile_axes[axis]);
        [0, 1, 2].map(|axis| if varies(axis) { sides[axis] } else { 1 }).into()
    }

    /// The size of [`Self::profiles`].
    pub fn profile_bytes(&self) -> u64 {
        (self.profile_count() * self.profile_mesh().points() * self.scheme.precision.bytes()) as u64
    }

    /// One cell's part of the shaders' `profiles`.
    pub fn profiles(&self, parameters: &Parameters) -> Vec<u32> {
        let (Some(rates), scheme) = (&self.rates, &self.scheme) else { return Vec::new() };
        let symbols = scheme.symbols(parameters);
        let at = |place| rates.profiles.with(|it| symbols(scheme.grid.mesh.point(place), it));
        scheme.precision.encode(&self.profile_mesh().places().flat_map(at).collect::<Vec<_>>())
    }

    /// Declares `Point`, its way in and out of the texture, and the functions of its numbers.
    pub fn point(&self) -> String {
        let (species, bits) = (self.scheme.species().min(4), self.scheme.precision);
        let each = |scalar: &str| {
            if species > 1 { format!("vec{species}<{scalar}>") } else { scalar.into() }
        };
        let [point, narrow, words] = ["Real", "f32", "u32"].map(each);
        let (channel, format, stored, functions) = match self.is_double() {
            true => ("u32", "uint", each("u64"), FLOAT64),
            false => ("f32", "float", each("f32"), FLOAT32),
        };
        let (layers, texel) = (
            declare(&[("LAYERS", self.layers()), ("TEXEL_GROUPS", self.texel_groups())], "u"),
            each(channel),
        );
        let (colours, parts) = (&"rgba"[..self.channels()], &"xyzw"[..species]);
        let padding = ", 0".repeat(4 - species);
        format!(
            "{layers}alias Real = f{bits};\n\
             alias Point = {point};\n\
             alias Channel = {channel};\n\
             alias Bits = {stored};\n\
             alias Words = {words};\n\
             alias Texels = texture_storage_2d_array<{colours}32{format}, write>;\n\
             fn from_texel(texel: vec4<Channel>) -> Bits {{ return Bits(texel.{parts}); }}\n\
             fn to_texel(bits: Bits) -> vec4<Channel> {{ return vec4<Channel>({texel}(bits){padding}); }}\n\
             fn narrowed(point: Point) -> vec4f {{ return vec4f({narrow}(point){padding}); }}\n\
             fn padded(point: Point) -> vec4<Real> {{ return vec4<Real>(point{padding}); }}\n\
             fn trimmed(point: vec4<Real>) -> Point {{ return point.{parts}; }}\n\
             {functions}"
        )
    }

    /// The functions that `stages.wgsl` needs, if the scheme takes stages.
    pub fn stages(&self) -> String {
        let rates = self.rates.as_ref().filter(|_| self.stage_counts.is_some());
        rates.map(|rates| generated::for_stages(&self.scheme, rates)).unwrap_or_default()
    }

    /// Declares `Coefficients` and, unless the scheme takes stages, `side` and `step_point`.
    pub fn step(&self) -> String {
        let Some(rates) = &self.rates else { return GRAY_SCOTT.into() };
        let Mesh { nx, ny, nz } = self.profile_mesh();
        let counts = [("CONSTANTS", self.coefficient_count()), ("PROFILES", self.profile_count())];
        let sides = [("PROFILE_NX", nx), ("PROFILE_NY", ny), ("PROFILE_NZ", nz)];
        let count = declare(&counts, "u") + &declare(&sides, "u");
        match self.stage_counts {
            Some(_) => count + EQUATIONS,
            None => [&count, EQUATIONS, EULER, &generated::for_euler(&self.scheme, rates)].concat(),
        }
    }
}
