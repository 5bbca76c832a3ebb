//! A tape as machine code in executable memory. `x86.rs` and `arm.rs` write the instructions.

#![allow(unsafe_code)]

use std::io;

use memmap2::{Mmap, MmapMut};

use super::format::VectorFormat;
use super::operations::{
    Base, Extents, Memory, Tape, Wavefront, each_update, each_update_of_ring, stencil_rows,
};
use super::processor::{self, CompiledTape};
use super::registers::Allocation;
use crate::engine::cpu::vector::Block;

pub(crate) struct MachineCode {
    code: Mmap,
    /// The number of words that the code accesses in each [`Base`].
    extents: Extents,
    pub scratch: usize,
}

impl MachineCode {
    /// Fails if the processor lacks vectors of this format, or the system forbids new code.
    pub fn new(tape: &Tape, format: VectorFormat, reserved: usize) -> io::Result<Self> {
        let registers = processor::registers(format).ok_or(io::ErrorKind::Unsupported)?;
        let (allocation, mut extents) =
            (Allocation::new(tape, registers, reserved), tape.extents());
        extents[Base::Scratch as usize] = allocation.scratch;
        let bytes = processor::assemble(&allocation.steps, format, extents)?;
        let mut code = MmapMut::map_anon(bytes.len())?;
        code.copy_from_slice(&bytes);
        let code = code.make_exec()?;
        processor::publish(&code);
        let entries = extents[Base::Profiles as usize];
        extents = extents.map(|vectors| vectors * format.words);
        extents[Base::Profiles as usize] = entries;
        Ok(Self { code, extents, scratch: allocation.scratch })
    }

    #[inline(always)]
    pub fn run(&self, Memory { written, rows, profiles, table, scratch }: Memory) {
        let [a, b, c, d, e] = rows.map(|row| row.map_or(written.len(), <[u32]>::len));
        let lengths =
            [written.len(), a, b, c, d, e, profiles.offsets.len(), table.len(), scratch.len()];
        assert!(lengths.iter().zip(self.extents).all(|(&len, extent)| len >= extent));
        assert!(table.len() >= profiles.table_len);
        let written = written.as_mut_ptr();
        let [lower, middle, upper, far_lower, far_upper] =
            rows.map(|row| row.map_or(written.cast_const(), <[u32]>::as_ptr));
        // SAFETY: `new` made this code for this processor. It has no branches, touches only vector
        // registers and the memory that was just measured, and stores only to the mutable slices.
        unsafe {
            let function: CompiledTape = std::mem::transmute(self.code.as_ptr());
            let (profiles, table, scratch) =
                (profiles.offsets.as_ptr(), table.as_ptr(), scratch.as_mut_ptr());
            function(written, lower, middle, upper, table, scratch, far_lower, far_upper, profiles);
        }
    }

    /// Runs the code for every update of a wavefront. The memory is measured once for all of them,
    /// which for a short row would otherwise take a third of the time.
    pub(in crate::engine::cpu) fn run_wavefront(&self, wavefront: Wavefront<Box<[Block]>>) {
        let Wavefront {
            rows,
            fronts,
            depth,
            reach,
            profiles,
            top,
            mesh_rows,
            table,
            scratch,
            scratch_words,
        } = wavefront;
        let [row_extents @ .., profile_extent, table_extent, scratch_extent] = self.extents;
        let longest = row_extents.into_iter().fold(0, usize::max);
        assert!(rows.iter().all(|row| size_of_val(&**row) >= longest * size_of::<u32>()));
        assert!(table.len() >= table_extent && scratch_words >= scratch_extent);
        assert!(scratch.len() >= depth * scratch_words && (1..=2).contains(&reach));
        assert!(
            fronts.as_ref().map_or(2 * reach * (depth + 1), |it| it.end + 2 * reach) <= rows.len()
        );
        let first_line = profiles.of_line(0, 0);
        assert!(first_line.offsets.len() >= profile_extent && table.len() >= first_line.table_len);
        // This is the middle row of the last step at front 0.
        let origin =
            (top + reach as isize * (2 - depth as isize)).rem_euclid(mesh_rows as isize) as usize;
        let (table, scratch) = (table.as_ptr(), scratch.as_mut_ptr());
        let rows: Vec<*mut u32> = rows.iter_mut().map(|row| row.as_mut_ptr().cast()).collect();
        // SAFETY: as for `run`. The rows of an update lie within the list, whose length has been checked.
        let update = |[front, step]: [usize; 2], read: [usize; 5], written: usize| unsafe {
            let function: CompiledTape = std::mem::transmute(self.code.as_ptr());
            let row = |index: usize| *rows.get_unchecked(read[index]);
            let (written, scratch) =
                (*rows.get_unchecked(written), scratch.add(step * scratch_words));
            let profiles = match profile_extent {
                0 => std::ptr::null(),
                _ => {
                    let row = (origin + front + reach * (depth - 1 - step)) % mesh_rows;
                    profiles.of_line(row, 0).offsets.as_ptr()
                }
            };
            function(written, row(1), row(2), row(3), table, scratch, row(0), row(4), profiles);
        };
        match (fronts, reach) {
            // With a constant reach, the rows of an update are found with little arithmetic.
            (None, 1) => each_update_of_ring(rows.len() - 2 * depth, depth, 1, update),
            (None, _) => each_update_of_ring(rows.len() - 4 * depth, depth, 2, update),
            (Some(fronts), _) => each_update(fronts, depth, reach, |first, step| {
                update(
                    [first + 2 * reach * step, step],
                    stencil_rows(|by| first + by, reach),
                    first,
                );
            }),
        }
    }
}
