//! The layout of a cell in a texture, and in the buffer that it is read back through.

use super::programs::Programs;
use super::shader::{NORMS, Shader};
use crate::domain::{Field, Mesh, Precision, Tally};
use crate::engine::StepNorms;

/// Copies into a buffer start at multiples of this.
pub(super) const COPY_ALIGNMENT: u64 = 512;

#[derive(Clone, Copy)]
pub(super) struct Texels {
    pub mesh: Mesh,
    pub species: usize,
    channels: usize,
    /// Each 32-bit word of a value lies in a layer of its own.
    precision: Precision,
    /// The size of one cell's position-dependent terms.
    pub profile_bytes: u64,
    /// The groups of up to four species, each of which has layers of its own.
    groups: usize,
    /// The planes that `stages.wgsl` keeps in a buffer: four for each species, and the auxiliary fields.
    planes: usize,
}

impl Texels {
    pub fn of(programs: &Programs) -> Self {
        let model = &programs.model;
        Self {
            mesh: programs.grid.mesh,
            species: model.scheme.species(),
            channels: model.channels(),
            precision: model.scheme.precision,
            profile_bytes: model.profile_bytes(),
            groups: model.texel_groups(),
            planes: model
                .stage_counts
                .map_or(0, |[_, auxiliaries]| 4 * model.scheme.species() + auxiliaries),
        }
    }

    pub fn on(self, mesh: Mesh) -> Self {
        let share = mesh.points() as f64 / self.mesh.points() as f64;
        Self { mesh, profile_bytes: (self.profile_bytes as f64 * share) as u64, ..self }
    }

    /// The number of texture layers per cell.
    pub fn layers(self) -> usize {
        self.groups * self.precision.words() * self.mesh.nz
    }

    /// The device memory that one cell needs.
    pub fn slot_bytes(self) -> u64 {
        let values = (2 * self.groups * self.channels + self.planes) * self.mesh.points();
        (values * self.precision.bytes()) as u64 + tally_bytes(self.mesh) + self.profile_bytes
    }

    pub fn register_bytes(self) -> u64 {
        (self.planes * self.mesh.points() * self.precision.bytes()) as u64
    }

    /// The bytes in which one cell reports the norms of a step.
    pub fn norm_bytes(self) -> u64 {
        (Shader::Finish.parts(self.mesh) * NORMS * self.species * self.precision.bytes()) as u64
    }

    /// Combines the norms that the workgroups of one cell have reported.
    pub fn step_norms(self, bytes: &[u8], outside: usize) -> Vec<StepNorms> {
        let numbers = self.precision.decode(bytemuck::cast_slice(bytes));
        let of_species = |species: usize| {
            let parts = |norm: usize| {
                numbers[species * NORMS + norm..].iter().step_by(NORMS * self.species).copied()
            };
            let (sums, rate) =
                ([0, 1, 2, 3].map(|it| parts(it).sum()), parts(4).fold(0.0, f64::max));
            StepNorms::new(
                sums,
                [self.mesh.points(), outside],
                parts(5).next().unwrap_or_default(),
                rate,
            )
        };
        (0..self.species).map(of_species).collect()
    }

    pub fn tight_row_bytes(self) -> u32 {
        (self.mesh.nx * self.channels * size_of::<f32>()) as u32
    }

    pub fn row_bytes(self) -> u32 {
        self.tight_row_bytes().next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT)
    }

    /// The offset of a cell's tally within its section of the read-back buffer, and the size of
    /// that section.
    pub fn place_bytes(self) -> [u64; 2] {
        let field = u64::from(self.row_bytes()) * (self.layers() * self.mesh.ny) as u64;
        [field, (field + tally_bytes(self.mesh)).next_multiple_of(COPY_ALIGNMENT)]
    }

    pub fn interleave(self, field: &Field) -> Vec<u32> {
        let (len, parts) = (self.channels * self.mesh.points(), self.precision.words());
        let mut texels = vec![0; self.groups * parts * len];
        for (species, values) in field.each_species().enumerate() {
            for (point, words) in self.precision.encode(values).chunks_exact(parts).enumerate() {
                for (part, &word) in words.iter().enumerate() {
                    texels[(species / 4 * parts + part) * len
                        + point * self.channels
                        + species % 4] = word;
                }
            }
        }
        texels
    }

    /// Splits a buffer's rows of texels into the species.
    pub fn separate(self, rows: &[u32]) -> Field {
        let Self { mesh, species, channels, precision, .. } = self;
        let (parts, rows_per_part) = (precision.words(), mesh.ny * mesh.nz);
        let mut words = vec![0; species * mesh.points() * parts];
        let rows = rows.chunks(self.row_bytes() as usize / size_of::<u32>());
        for (index, row) in rows.take(self.groups * parts * rows_per_part).enumerate() {
            let (group, index) = (index / (parts * rows_per_part), index % (parts * rows_per_part));
            let first = index % rows_per_part * mesh.nx * parts;
            for (channel, words) in
                words.chunks_mut(mesh.points() * parts).skip(4 * group).take(4).enumerate()
            {
                let values = words[first..][..mesh.nx * parts].chunks_exact_mut(parts);
                for (value, texel) in values.zip(row.chunks_exact(channels)) {
                    value[index / rows_per_part] = texel[channel];
                }
            }
        }
        Field { mesh, values: precision.decode(&words) }
    }
}

/// The bytes of one slot's tally.
pub(super) fn tally_bytes(mesh: Mesh) -> u64 {
    (Tally::len(mesh) * size_of::<f32>()) as u64
}
