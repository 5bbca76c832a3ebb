//! An engine's memory on the device, and copies to and from it.

use wgpu::{BufferUsages, TextureUsages};

use super::Gpu;
use super::kernels::TEXEL;
use super::programs::{Job, MAX_JOBS, Programs, Summary};
use crate::engine::coefficients::Coefficients;
use crate::engine::{Order, Probe, Reply, Tally};
use crate::error::{Error, Result};
use crate::model::{Field, Mesh};

const JOBS_BINDING: u64 = (MAX_JOBS * size_of::<Job>()) as u64;

pub(super) struct Memory {
    gpu: Gpu,
    mesh: Mesh,
    /// The summaries of one slot.
    parts: usize,
    /// The two texture arrays, with a layer per slot.
    fields: [wgpu::Texture; 2],
    coefficients: wgpu::Buffer,
    tallies: wgpu::Buffer,
    summaries: wgpu::Buffer,
    jobs: wgpu::Buffer,
    readback: wgpu::Buffer,
}

/// The bytes of one slot's tally.
pub(super) fn tally_bytes(mesh: Mesh) -> u64 {
    (Tally::len(mesh) * size_of::<f32>()) as u64
}

impl Memory {
    pub fn new(programs: &Programs, slots: usize) -> Self {
        let (gpu, mesh, parts) = (&programs.gpu, programs.grid.mesh, programs.parts());
        let texture = || {
            gpu.device.create_texture(&wgpu::TextureDescriptor {
                label: None,
                size: extent(mesh, slots),
                mip_level_count: 1,
                sample_count: 1,
                dimension: wgpu::TextureDimension::D2,
                format: wgpu::TextureFormat::Rg32Float,
                usage: TextureUsages::TEXTURE_BINDING
                    | TextureUsages::STORAGE_BINDING
                    | TextureUsages::COPY_SRC
                    | TextureUsages::COPY_DST,
                view_formats: &[],
                texture_binding_view_dimension: None,
            })
        };
        let storage = |slot_bytes: u64| {
            let usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
            gpu.buffer(slot_bytes * slots as u64, usage)
        };
        Self {
            gpu: gpu.clone(),
            mesh,
            parts,
            fields: [texture(), texture()],
            coefficients: storage(size_of::<Coefficients>() as u64),
            tallies: storage(tally_bytes(mesh)),
            summaries: storage((parts * size_of::<Summary>()) as u64),
            jobs: gpu.buffer(JOBS_BINDING, BufferUsages::UNIFORM | BufferUsages::COPY_DST),
            readback: gpu.buffer(0, BufferUsages::MAP_READ | BufferUsages::COPY_DST),
        }
    }

    pub fn load(
        &self,
        slot: usize,
        coefficients: &Coefficients,
        field: &Field,
        tally: Option<&Tally>,
    ) {
        let (queue, mesh) = (&self.gpu.queue, self.mesh);
        let texels: Vec<[f32; 2]> = field.u.iter().zip(&field.v).map(|(&u, &v)| [u, v]).collect();
        let layout = rows_layout(0, mesh.nx as u32 * TEXEL);
        queue.write_texture(
            self.layer(slot),
            bytemuck::cast_slice(&texels),
            layout,
            extent(mesh, 1),
        );
        let offset = (slot * size_of::<Coefficients>()) as u64;
        queue.write_buffer(&self.coefficients, offset, bytemuck::bytes_of(coefficients));
        // A new cell needs only the first plane: its first sample resets the rest.
        let values = tally.map_or(&field.u[..], Tally::values);
        queue.write_buffer(
            &self.tallies,
            slot as u64 * tally_bytes(mesh),
            bytemuck::cast_slice(values),
        );
    }

    /// Uploads a round's jobs, and returns the bind groups that read the first and second array.
    pub fn bind(&mut self, jobs: &[Job], layout: &wgpu::BindGroupLayout) -> [wgpu::BindGroup; 2] {
        grow(&self.gpu, &mut self.jobs, size_of_val(jobs) as u64 + JOBS_BINDING);
        self.gpu.queue.write_buffer(&self.jobs, 0, bytemuck::cast_slice(jobs));
        let descriptor = wgpu::TextureViewDescriptor {
            dimension: Some(wgpu::TextureViewDimension::D2Array),
            ..Default::default()
        };
        let views = self.fields.each_ref().map(|texture| texture.create_view(&descriptor));
        [0, 1].map(|source| {
            let jobs = wgpu::BufferBinding {
                buffer: &self.jobs,
                offset: 0,
                size: wgpu::BufferSize::new(JOBS_BINDING),
            };
            let resources = [
                wgpu::BindingResource::Buffer(jobs),
                self.coefficients.as_entire_binding(),
                wgpu::BindingResource::TextureView(&views[source]),
                wgpu::BindingResource::TextureView(&views[1 - source]),
                self.tallies.as_entire_binding(),
                self.summaries.as_entire_binding(),
            ];
            let entries: Vec<_> = (0..)
                .zip(resources)
                .map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource })
                .collect();
            self.gpu.device.create_bind_group(&wgpu::BindGroupDescriptor {
                label: None,
                layout,
                entries: &entries,
            })
        })
    }

    /// Submits `encoder` with copies of what the orders ask to see, waits, and answers them.
    pub fn answer(
        &mut self,
        mut encoder: wgpu::CommandEncoder,
        orders: &[Order],
        token: u32,
    ) -> Result<Vec<Reply>> {
        let mesh = self.mesh;
        let row_bytes =
            (mesh.nx as u32 * TEXEL).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
        let mut end = self.summaries.size();
        let mut reserve = |bytes: u64| {
            let offset = end.next_multiple_of(512);
            end = offset + bytes;
            offset
        };
        let places: Vec<_> = (orders.iter())
            .map(|order| {
                let field =
                    order.fetch_field.then(|| reserve(u64::from(row_bytes) * mesh.ny as u64));
                (field, order.fetch_tally.then(|| reserve(tally_bytes(mesh))))
            })
            .collect();
        grow(&self.gpu, &mut self.readback, end);

        encoder.copy_buffer_to_buffer(&self.summaries, 0, &self.readback, 0, self.summaries.size());
        for (order, &(field, tally)) in orders.iter().zip(&places) {
            if let Some(offset) = field {
                let target = wgpu::TexelCopyBufferInfo {
                    buffer: &self.readback,
                    layout: rows_layout(offset, row_bytes),
                };
                encoder.copy_texture_to_buffer(self.layer(order.slot), target, extent(mesh, 1));
            }
            if let Some(offset) = tally {
                let size = tally_bytes(mesh);
                encoder.copy_buffer_to_buffer(
                    &self.tallies,
                    order.slot as u64 * size,
                    &self.readback,
                    offset,
                    size,
                );
            }
        }

        let bytes = self.submit_and_map(encoder, end)?;
        let summaries: &[Summary] = bytemuck::cast_slice(&bytes[..self.summaries.size() as usize]);
        let floats = |offset: u64| bytemuck::cast_slice::<_, f32>(&bytes[offset as usize..]);
        let replies = orders.iter().zip(places).map(|(order, (field, tally))| {
            let parts = &summaries[order.slot * self.parts..][..self.parts];
            Ok(Reply {
                probe: order.probe.then(|| combine(parts, mesh, token)).transpose()?,
                field: field.map(|offset| separate(floats(offset), mesh, row_bytes as usize / 4)),
                tally: tally.map(|offset| {
                    Tally::from_values(mesh, floats(offset)[..Tally::len(mesh)].to_vec())
                }),
            })
        });
        let replies = replies.collect();
        drop(bytes);
        self.readback.unmap();
        replies
    }

    fn submit_and_map(
        &self,
        encoder: wgpu::CommandEncoder,
        bytes: u64,
    ) -> Result<wgpu::BufferView> {
        let failed = |error: &dyn std::fmt::Display| {
            Error::Gpu(format!("cannot read results back: {error}"))
        };
        let submission_index = self.gpu.queue.submit([encoder.finish()]);
        let (sender, receiver) = std::sync::mpsc::channel();
        self.readback
            .map_async(wgpu::MapMode::Read, ..bytes, move |outcome| drop(sender.send(outcome)));
        let wait = wgpu::PollType::Wait { submission_index, timeout: None };
        self.gpu.device.poll(wait).map_err(|error| failed(&error))?;
        receiver.recv().map_err(|error| failed(&error))?.map_err(|error| failed(&error))?;
        self.readback.get_mapped_range(..bytes).map_err(|error| failed(&error))
    }

    fn layer(&self, slot: usize) -> wgpu::TexelCopyTextureInfo<'_> {
        wgpu::TexelCopyTextureInfo {
            origin: wgpu::Origin3d { x: 0, y: 0, z: slot as u32 },
            ..self.fields[0].as_image_copy()
        }
    }
}

/// Replaces `buffer` by a larger one if it is smaller than `size`. Its content is not kept.
fn grow(gpu: &Gpu, buffer: &mut wgpu::Buffer, size: u64) {
    if buffer.size() < size {
        *buffer = gpu.buffer(size, buffer.usage());
    }
}

fn extent(mesh: Mesh, layers: usize) -> wgpu::Extent3d {
    wgpu::Extent3d {
        width: mesh.nx as u32,
        height: mesh.ny as u32,
        depth_or_array_layers: layers as u32,
    }
}

fn rows_layout(offset: u64, row_bytes: u32) -> wgpu::TexelCopyBufferLayout {
    wgpu::TexelCopyBufferLayout { offset, bytes_per_row: Some(row_bytes), rows_per_image: None }
}

/// Splits rows of texels, `stride` values apart, into the two species.
fn separate(values: &[f32], mesh: Mesh, stride: usize) -> Field {
    let species = |channel: usize| {
        let mut plane = Vec::with_capacity(mesh.points());
        for row in values.chunks(stride).take(mesh.ny) {
            plane.extend(row.as_chunks::<2>().0[..mesh.nx].iter().map(|texel| texel[channel]));
        }
        plane
    };
    Field { mesh, u: species(0), v: species(1) }
}

/// Joins the summaries of a cell's parts, which must be this round's and cover every point.
pub(super) fn combine(parts: &[Summary], mesh: Mesh, token: u32) -> Result<Probe> {
    let fresh = parts.iter().filter(|part| part.token == token);
    if fresh.map(|part| part.points as usize).sum::<usize>() != mesh.points() {
        return Err(Error::Gpu("the device skipped its work without reporting an error".into()));
    }
    let range = |species: usize| {
        let low = parts.iter().map(|part| part.low[species]).fold(f32::MAX, f32::min);
        [low, parts.iter().map(|part| part.high[species]).fold(f32::MIN, f32::max)]
    };
    Ok(Probe {
        finite: parts.iter().all(|part| part.non_finite == 0),
        u_range: range(0),
        v_range: range(1),
        change: parts.iter().map(|part| f64::from(part.change)).sum::<f64>() / mesh.points() as f64,
    })
}
