//! A tape as machine code for NEON. The encodings are those of the Arm Architecture Reference Manual,
//! "Advanced SIMD" instructions, for vectors of 128 bits.

#![allow(unsafe_code)]

use std::arch::asm;
use std::io;

use super::format::VectorFormat;
use super::operations::{Address, Base, Extents, Primitive};
use super::registers::{MachineStep, Operand, Register};
use crate::domain::Precision;

/// The register that points at each [`Base`]. The first eight arguments come in x0 to x7. The profiles
/// are passed on the stack, and loaded into x10.
const BASES: [u32; 9] = [0, 1, 2, 3, 6, 7, 10, 4, 5];
/// The general register that holds an address which is too far for one instruction.
const FAR_ADDRESS: u32 = 9;
/// A callee must preserve v8 to v15, so the allocator gets v0 to v7 and v16 to v29.
const ALLOCATED: usize = 22;
/// The vector registers that hold a memory operand, and an intermediate result.
const LOADED: u32 = 30;
const SPARE: u32 = 31;
/// The flush-to-zero bit of FPCR.
const FLUSH_DENORMALS: u64 = 1 << 24;

// In the floating-point instructions, this bit selects float64.
const DOUBLE: u32 = 1 << 22;
const FADD: u32 = 0x4e20_d400;
const FSUB: u32 = 0x4ea0_d400;
const FMUL: u32 = 0x6e20_dc00;
const FDIV: u32 = 0x6e20_fc00;
const FMLA: u32 = 0x4e20_cc00;
const FMLS: u32 = 0x4ea0_cc00;
const FCMGT: u32 = 0x6ea0_e400;
const FSQRT: u32 = 0x6ea1_f800;
// These work on 32-bit lanes, and with that bit on 64-bit lanes.
const USHL: u32 = 0x6ea0_4400;
const SSHL: u32 = 0x4ea0_4400;
const NEG: u32 = 0x6ea0_b800;
const AND: u32 = 0x4e20_1c00;
const BIC: u32 = 0x4e60_1c00;
const ORR: u32 = 0x4ea0_1c00;
const EOR: u32 = 0x6e20_1c00;
const BSL: u32 = 0x6e60_1c00;
const TBL: u32 = 0x4e00_0000;
const LDR: u32 = 0x3dc0_0000;
const STR: u32 = 0x3d80_0000;
/// Adds a multiple of 4,096 to a general register.
const ADD_PAGES: u32 = 0x9140_0000;
/// Loads a general register.
const LDR_GENERAL: u32 = 0xf940_0000;
const STACK_POINTER: u32 = 31;
/// Adds four times one general register to another.
const ADD_WORDS: u32 = 0x8b00_0800;
const RET: u32 = 0xd65f_03c0;

type Row = *const u32;
pub(super) type CompiledTape =
    unsafe extern "C" fn(*mut u32, Row, Row, Row, Row, *mut u32, Row, Row, *const usize);

/// The number of vector registers, if this processor has vectors of this format.
pub(super) fn registers(format: VectorFormat) -> Option<usize> {
    (format.words == 4).then_some(ALLOCATED)
}

/// Encodes `steps`, which access this many vectors of each `Base`, as a [`CompiledTape`].
pub(super) fn assemble(
    steps: &[MachineStep],
    format: VectorFormat,
    extents: Extents,
) -> io::Result<Vec<u8>> {
    if extents.iter().any(|&vectors| vectors >= 1 << 20) {
        return Err(io::Error::other("a row is too long for NEON's addresses"));
    }
    let width = if format.precision == Precision::Double { DOUBLE } else { 0 };
    let mut assembler = Assembler {
        width,
        code: vec![LDR_GENERAL | STACK_POINTER << 5 | BASES[Base::Profiles as usize]],
    };
    for step in steps {
        if let Some((Base::Profiles, index)) = step.source() {
            assembler.follow_entry(index as u32);
        }
        assembler.step(step);
    }
    Ok(assembler.code.into_iter().chain([RET]).flat_map(u32::to_le_bytes).collect())
}

/// Makes new `code` visible to the instruction cache, which on Arm does not follow the data cache.
pub(super) fn publish(code: &[u8]) {
    unsafe extern "C" {
        #[cfg(target_vendor = "apple")]
        fn sys_icache_invalidate(start: *const u8, len: usize);
        #[cfg(not(target_vendor = "apple"))]
        fn __clear_cache(start: *const u8, end: *const u8);
    }
    // SAFETY: these only synchronise the caches over memory that is mapped.
    unsafe {
        #[cfg(target_vendor = "apple")]
        sys_icache_invalidate(code.as_ptr(), code.len());
        #[cfg(not(target_vendor = "apple"))]
        __clear_cache(code.as_ptr(), code.as_ptr_range().end);
    }
}

/// Runs `work` with denormal numbers flushed to zero, as they are on x86 and on a GPU.
pub(super) fn with_vector_state(work: impl FnOnce()) {
    let usual: u64;
    // SAFETY: these only read and set this thread's rounding flags, for as long as `work` runs.
    let set = |flags: u64| unsafe { asm!("msr fpcr, {}", in(reg) flags, options(nostack)) };
    unsafe { asm!("mrs {}, fpcr", out(reg) usual, options(nostack)) };
    set(usual | FLUSH_DENORMALS);
    let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work));
    set(usual);
    outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic));
}

struct Assembler {
    /// [`DOUBLE`] or 0.
    width: u32,
    code: Vec<u32>,
}

fn vector(register: Register) -> u32 {
    (if register < 8 { register } else { register + 8 }) as u32
}

impl Assembler {
    /// Emits an instruction with the result in `d` and the operands in `n` and `m`.
    fn emit(&mut self, opcode: u32, [d, n, m]: [u32; 3]) {
        self.code.push(opcode | m << 16 | n << 5 | d);
    }

    fn copy(&mut self, to: u32, from: u32) {
        self.emit(ORR, [to, from, from]);
    }

    /// Puts the address of the vector that an entry of the profiles leads to into [`FAR_ADDRESS`].
    fn follow_entry(&mut self, index: u32) {
        self.code.push(
            ADD_PAGES | (index / 512) << 10 | BASES[Base::Profiles as usize] << 5 | FAR_ADDRESS,
        );
        self.code.push(LDR_GENERAL | (index % 512) << 10 | FAR_ADDRESS << 5 | FAR_ADDRESS);
        self.emit(ADD_WORDS, [FAR_ADDRESS, BASES[Base::Table as usize], FAR_ADDRESS]);
    }

    /// Loads or stores a vector. One instruction reaches 4,096 vectors of 16 bytes.
    fn access(&mut self, opcode: u32, register: u32, (base, index): Address) {
        let (mut base, mut index) = match base {
            Base::Profiles => (FAR_ADDRESS, 0),
            _ => (BASES[base as usize], index as u32),
        };
        if index >= 4096 {
            self.code.push(ADD_PAGES | (index / 256) << 10 | base << 5 | FAR_ADDRESS);
            (base, index) = (FAR_ADDRESS, index % 256);
        }
        self.code.push(opcode | index << 10 | base << 5 | register);
    }

    /// The register of an operand. One that is in memory is loaded `into` this one.
    fn operand(&mut self, operand: Operand, into: u32) -> u32 {
        match operand {
            Operand::Register(register) => vector(register),
            Operand::Memory(address) => {
                self.access(LDR, into, address);
                into
            }
        }
    }

    fn fill(&mut self, register: u32, operand: Operand) {
        let source = self.operand(operand, register);
        if source != register {
            self.copy(register, source);
        }
    }

    fn step(&mut self, step: &MachineStep) {
        let fused = |is_negated| if is_negated { FMLS } else { FMLA };
        match *step {
            MachineStep::Move(result, source) => self.fill(vector(result), source),
            MachineStep::Store(address, source) => self.access(STR, vector(source), address),
            MachineStep::Sqrt(result, argument) => {
                let argument = self.operand(argument, LOADED);
                self.emit(FSQRT | self.width, [vector(result), argument, 0]);
            }
            MachineStep::Binary(primitive, result, left, right) => {
                let right = self.operand(right, LOADED);
                self.binary(primitive, [vector(result), vector(left), right]);
            }
            MachineStep::Accumulate { is_negated, operands: (result, left, right) } => {
                let right = self.operand(right, LOADED);
                self.emit(fused(is_negated) | self.width, [vector(result), vector(left), right]);
            }
            // NEON's fused multiply-add can overwrite only its addend.
            MachineStep::Scale { is_negated, operands: (result, factor, term) } => {
                self.fill(SPARE, term);
                self.emit(fused(is_negated) | self.width, [SPARE, vector(result), vector(factor)]);
                self.copy(vector(result), SPARE);
            }
        }
    }

    fn binary(&mut self, primitive: Primitive, [result, left, right]: [u32; 3]) {
        let (plain, swapped) = ([result, left, right], [result, right, left]);
        match primitive {
            Primitive::Add => self.emit(FADD | self.width, plain),
            Primitive::Subtract => self.emit(FSUB | self.width, plain),
            Primitive::Multiply => self.emit(FMUL | self.width, plain),
            Primitive::Divide => self.emit(FDIV | self.width, plain),
            Primitive::And => self.emit(AND, plain),
            Primitive::AndNot => self.emit(BIC, swapped),
            Primitive::Or => self.emit(ORR, plain),
            Primitive::Xor => self.emit(EOR, plain),
            Primitive::Permute => self.emit(TBL, swapped),
            Primitive::ShiftLeft => self.emit(USHL | self.width, plain),
            // NEON's own minimum and maximum treat NaN otherwise, so these compare and select.
            Primitive::Min | Primitive::Max => {
                let order = if primitive == Primitive::Max { [left, right] } else { [right, left] };
                self.emit(FCMGT | self.width, [SPARE, order[0], order[1]]);
                self.emit(BSL, [SPARE, left, right]);
                self.copy(result, SPARE);
            }
            // A shift to the right is one to the left by a negative count.
            Primitive::ShiftRight | Primitive::ShiftSigned => {
                let is_signed = primitive == Primitive::ShiftSigned;
                let (opcode, width) = if is_signed { (SSHL, 0) } else { (USHL, self.width) };
                self.emit(NEG | width, [SPARE, right, 0]);
                self.emit(opcode | width, [result, left, SPARE]);
            }
        }
    }
}
