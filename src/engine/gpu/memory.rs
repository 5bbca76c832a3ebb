//! An engine's memory on the device, and copies to and from it.

use wgpu::{BufferUsages, TextureUsages};

use super::adapter::Gpu;
use super::programs::Programs;
use super::shader::{Job, PartProbe, Shader};
use super::texels::{COPY_ALIGNMENT, Texels, tally_bytes};
use super::upload::Uploader;
use crate::domain::{Field, Mesh, Probe, Tally};
use crate::engine::{Order, Reply, StepNorms};
use crate::error::{Error, Result, bad_input};

/// The most cells in an engine, and so in one dispatch.
const MAX_SLOTS: usize = 1024;
const JOBS_BINDING: u64 = (MAX_SLOTS * size_of::<Job>()) as u64;
/// The most bytes that are read back at a time, unless one cell has more.
const READBACK_BYTES: u64 = 64 << 20;

pub(super) struct DeviceMemory {
    gpu: Gpu,
    uploader: Uploader,
    texels: Texels,
    /// The number of partial probes per slot. A *slot* is the memory of one cell.
    parts: usize,
    /// The two texture arrays that passes read and write alternately. Each has layers for every
    /// slot.
    fields: [wgpu::Texture; 2],
    coefficients: wgpu::Buffer,
    profiles: wgpu::Buffer,
    tallies: wgpu::Buffer,
    probes: wgpu::Buffer,
    /// Where the streaming kernel reports subgroups of a size that it cannot use.
    wrong_size: wgpu::Buffer,
    /// The registers of Runge-Kutta steps, and the norms that they report.
    registers: wgpu::Buffer,
    norms: wgpu::Buffer,
    jobs: wgpu::Buffer,
    readback: wgpu::Buffer,
}

impl DeviceMemory {
    /// Memory with `wanted` slots, or as many as the device's limits and free memory allow.
    pub fn new(programs: &Programs, wanted: usize) -> Result<Self> {
        let (gpu, mesh) = (&programs.gpu, programs.grid.mesh);
        let limits = gpu.device.limits();
        let buffer_bytes = limits.max_storage_buffer_binding_size.min(limits.max_buffer_size);
        let texels = Texels::of(programs);
        // No API reports a device's memory on every platform, so the first attempt's size depends
        // on the kind of device.
        let share: u64 = if gpu.adapter.is_discrete() { 1536 << 20 } else { 384 << 20 };
        let allowed = |texels: Texels| {
            (limits.max_texture_array_layers as usize / texels.layers()).min(
                (buffer_bytes
                    / tally_bytes(texels.mesh)
                        .max(texels.profile_bytes)
                        .max(texels.register_bytes())) as usize,
            )
        };
        let slot_bytes = texels.slot_bytes();
        let mut slots =
            wanted.min(MAX_SLOTS).min(allowed(texels)).min((share / slot_bytes).max(1) as usize);
        while slots > 0 {
            // An allocation that fails later may lose the device. So a further 50% is allocated as
            // a test and then freed, which leaves it for the driver and other programs.
            let headroom = (slots as u64 * slot_bytes / 2).min(limits.max_buffer_size);
            let allocate = || {
                let memory = Self::allocate(programs, slots);
                gpu.buffer(headroom, BufferUsages::STORAGE).destroy();
                memory
            };
            if let Ok(memory) = gpu.attempt(allocate) {
                return Ok(memory);
            }
            slots /= 2;
        }
        let fits = |&mesh: &Mesh| {
            let texels = texels.on(mesh);
            allowed(texels) > 0
                && texels.slot_bytes() <= share
                && mesh.longest() <= limits.max_texture_dimension_2d as usize
        };
        Err(bad_input!(
            "a {mesh} mesh does not fit on {}; use a smaller --size, such as {}, or --backend cpu",
            gpu.adapter.name(),
            mesh.smaller().find(fits).unwrap_or(mesh)
        ))
    }

    fn allocate(programs: &Programs, slots: usize) -> Self {
        let (gpu, mesh) = (&programs.gpu, programs.grid.mesh);
        let texels = Texels::of(programs);
        let parts = Shader::Probe.parts(mesh);
        let texture = || {
            gpu.device.create_texture(&wgpu::TextureDescriptor {
                label: None,
                size: extent(mesh, slots * texels.layers()),
                mip_level_count: 1,
                sample_count: 1,
                dimension: wgpu::TextureDimension::D2,
                format: programs.model.format(),
                usage: TextureUsages::TEXTURE_BINDING
                    | TextureUsages::STORAGE_BINDING
                    | TextureUsages::COPY_SRC
                    | TextureUsages::COPY_DST,
                view_formats: &[],
                texture_binding_view_dimension: None,
            })
        };
        let storage = |bytes: u64| {
            gpu.buffer(
                bytes,
                BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST,
            )
        };
        let probe_bytes = (slots * parts * size_of::<PartProbe>()) as u64;
        let [_, place] = texels.place_bytes();
        let places = (READBACK_BYTES / place).clamp(1, slots as u64);
        let norm_bytes = slots as u64 * texels.norm_bytes();
        let readback_bytes = (header_bytes(probe_bytes) + places * place).max(norm_bytes);
        Self {
            gpu: gpu.clone(),
            uploader: Uploader::new(gpu),
            texels,
            parts,
            fields: [texture(), texture()],
            coefficients: storage(
                (slots
                    * programs.model.coefficient_count()
                    * programs.model.scheme.precision.bytes()) as u64,
            ),
            // A binding cannot be empty.
            profiles: storage((slots as u64 * texels.profile_bytes).max(size_of::<f64>() as u64)),
            tallies: storage(slots as u64 * tally_bytes(mesh)),
            probes: storage(probe_bytes),
            wrong_size: storage(size_of::<u32>() as u64),
            registers: storage(
                (slots as u64 * texels.register_bytes()).max(size_of::<[f64; 4]>() as u64),
            ),
            norms: storage(norm_bytes),
            jobs: storage(JOBS_BINDING),
            readback: gpu.buffer(readback_bytes, BufferUsages::MAP_READ | BufferUsages::COPY_DST),
        }
    }

    pub fn slots(&self) -> usize {
        self.fields[0].depth_or_array_layers() as usize / self.texels.layers()
    }

    /// Uploads the coefficients and the position-dependent terms of one slot.
    pub fn load_parameters(
        &mut self,
        slot: usize,
        coefficients: &[u8],
        profiles: &[u32],
    ) -> Result<()> {
        self.uploader.buffer(
            &self.coefficients,
            (slot * coefficients.len()) as u64,
            coefficients,
        )?;
        let offset = slot as u64 * self.texels.profile_bytes;
        self.uploader.buffer(&self.profiles, offset, bytemuck::cast_slice(profiles))
    }

    pub fn load_field(&mut self, slot: usize, field: &Field, tally: &[f32]) -> Result<()> {
        let (texels, row_bytes) = (self.texels.interleave(field), self.texels.tight_row_bytes());
        let first_layer = slot * self.texels.layers();
        self.uploader.layers(
            &self.fields[0],
            first_layer,
            row_bytes as usize,
            bytemuck::cast_slice(&texels),
        )?;
        let offset = slot as u64 * tally_bytes(self.texels.mesh);
        self.uploader.buffer(&self.tallies, offset, bytemuck::cast_slice(tally))
    }

    /// Copies the field of the first slot into all the others, on the device.
    pub fn repeat_first_field(&self) {
        let (mut encoder, spare) = (self.gpu.encoder(), self.fields[1].as_image_copy());
        let size = extent(self.texels.mesh, self.texels.layers());
        encoder.copy_texture_to_texture(self.layer(0), spare, size);
        (1..self.slots())
            .for_each(|slot| encoder.copy_texture_to_texture(spare, self.layer(slot), size));
        self.gpu.queue.submit([encoder.finish()]);
    }

    /// Uploads a round's jobs, and returns the bind groups that read the first and second array.
    pub fn bind(
        &mut self,
        jobs: &[Job],
        layout: &wgpu::BindGroupLayout,
    ) -> Result<[wgpu::BindGroup; 2]> {
        let bytes = size_of_val(jobs) as u64 + JOBS_BINDING;
        if self.jobs.size() < bytes {
            self.jobs = self.gpu.buffer(bytes, self.jobs.usage());
        }
        self.uploader.buffer(&self.jobs, 0, bytemuck::cast_slice(jobs))?;
        let descriptor = wgpu::TextureViewDescriptor {
            dimension: Some(wgpu::TextureViewDimension::D2Array),
            ..Default::default()
        };
        let views = self.fields.each_ref().map(|texture| texture.create_view(&descriptor));
        Ok([0, 1].map(|source| {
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
                self.probes.as_entire_binding(),
                self.wrong_size.as_entire_binding(),
                self.profiles.as_entire_binding(),
                self.registers.as_entire_binding(),
                self.norms.as_entire_binding(),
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
        }))
    }

    /// Waits for the submitted work, and reads back the results that the orders request.
    pub fn answer(&mut self, orders: &[Order], token: u32) -> Result<Vec<Reply>> {
        let (header, [_, place]) = (header_bytes(self.probes.size()), self.texels.place_bytes());
        let mut replies = Vec::with_capacity(orders.len());
        while replies.len() < orders.len() {
            let mut end = header;
            let placed = orders[replies.len()..].iter().map_while(|order| {
                let offset = end;
                let needed = if order.fetch_field || order.fetch_tally { place } else { 0 };
                (end + needed <= self.readback.size()).then(|| {
                    end += needed;
                    (order, offset)
                })
            });
            let batch: Vec<_> = placed.collect();
            let bytes = self.submit_and_map(self.copy_out(&batch), end)?;
            let answers = self.read(&bytes, &batch, token);
            drop(bytes);
            self.readback.unmap();
            self.uploader.note_finished();
            replies.extend(answers?);
        }
        Ok(replies)
    }

    /// Waits for the submitted steps, and reads back the norms of these slots. Each comes with the number
    /// of its points that lie outside its shape.
    pub fn step_norms(
        &mut self,
        slots: impl Iterator<Item = (usize, usize)>,
    ) -> Result<Vec<Vec<StepNorms>>> {
        let (mut encoder, len) = (self.gpu.encoder(), self.texels.norm_bytes() as usize);
        encoder.copy_buffer_to_buffer(&self.norms, 0, &self.readback, 0, None);
        let bytes = self.submit_and_map(encoder, self.norms.size())?;
        let norms = slots
            .map(|(slot, outside)| self.texels.step_norms(&bytes[slot * len..][..len], outside))
            .collect();
        drop(bytes);
        self.readback.unmap();
        self.uploader.note_finished();
        Ok(norms)
    }

    /// Records the copies into the read-back buffer: the header, and each order's data at its
    /// offset.
    fn copy_out(&self, batch: &[(&Order, u64)]) -> wgpu::CommandEncoder {
        let (mut encoder, mesh, readback) = (self.gpu.encoder(), self.texels.mesh, &self.readback);
        encoder.copy_buffer_to_buffer(&self.probes, 0, readback, 0, None);
        encoder.copy_buffer_to_buffer(&self.wrong_size, 0, readback, self.probes.size(), None);
        encoder.clear_buffer(&self.wrong_size, 0, None);
        for &(order, offset) in batch {
            if order.fetch_field {
                let layout = rows_layout(offset, self.texels.row_bytes(), mesh);
                let target = wgpu::TexelCopyBufferInfo { buffer: readback, layout };
                encoder.copy_texture_to_buffer(
                    self.layer(order.slot),
                    target,
                    extent(mesh, self.texels.layers()),
                );
            }
            if order.fetch_tally {
                let (size, target) = (tally_bytes(mesh), offset + self.texels.place_bytes()[0]);
                let source = order.slot as u64 * size;
                encoder.copy_buffer_to_buffer(&self.tallies, source, readback, target, size);
            }
        }
        encoder
    }

    fn read(&self, bytes: &[u8], batch: &[(&Order, u64)], token: u32) -> Result<Vec<Reply>> {
        let mesh = self.texels.mesh;
        let (probes, rest) = bytes.split_at(self.probes.size() as usize);
        if let size @ 1.. = bytemuck::cast_slice::<_, u32>(rest)[0] {
            return Err(Error::Gpu(format!(
                "the driver gave the kernel subgroups of {size} lanes, which do not fit its teams of threads"
            )));
        }
        let probes: &[PartProbe] = bytemuck::cast_slice(probes);
        let floats = |offset: u64| bytemuck::cast_slice::<_, f32>(&bytes[offset as usize..]);
        let reply = |&(order, offset): &(&Order, u64)| {
            let parts = &probes[order.slot * self.parts..][..self.parts];
            let tally =
                || floats(offset + self.texels.place_bytes()[0])[..Tally::len(mesh)].to_vec();
            Ok(Reply {
                probe: order
                    .probe
                    .then(|| combine(parts, mesh, self.texels.species, token))
                    .transpose()?,
                field: order
                    .fetch_field
                    .then(|| self.texels.separate(bytemuck::cast_slice(floats(offset)))),
                tally: order.fetch_tally.then(|| Tally::from_values(mesh, tally())),
                ..Reply::default()
            })
        };
        batch.iter().map(reply).collect()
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
            origin: wgpu::Origin3d { x: 0, y: 0, z: (slot * self.texels.layers()) as u32 },
            ..self.fields[0].as_image_copy()
        }
    }
}

/// The size of the read-back buffer's header, which holds the probes and then `wrong_size`.
fn header_bytes(probe_bytes: u64) -> u64 {
    (probe_bytes + size_of::<u32>() as u64).next_multiple_of(COPY_ALIGNMENT)
}

fn extent(mesh: Mesh, layers: usize) -> wgpu::Extent3d {
    wgpu::Extent3d {
        width: mesh.nx as u32,
        height: mesh.ny as u32,
        depth_or_array_layers: layers as u32,
    }
}

fn rows_layout(offset: u64, row_bytes: u32, mesh: Mesh) -> wgpu::TexelCopyBufferLayout {
    wgpu::TexelCopyBufferLayout {
        offset,
        bytes_per_row: Some(row_bytes),
        rows_per_image: Some(mesh.ny as u32),
    }
}

/// Reduces the partial probes of a cell to one. They must carry this round's token and cover every
/// point.
pub(super) fn combine(
    parts: &[PartProbe],
    mesh: Mesh,
    species: usize,
    token: u32,
) -> Result<Probe> {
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
        ranges: (0..species).map(range).collect(),
        change: parts.iter().map(|part| f64::from(part.change)).sum::<f64>()
            / Tally::lattice(mesh).points() as f64,
    })
}
