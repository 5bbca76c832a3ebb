//! A tape as machine code for AVX2 or AVX-512.
#![allow(unsafe_code)]

use std::arch::asm;
use std::io;

use iced_x86::Code::{self, *};
use iced_x86::{Encoder, IcedError, Instruction, MemoryOperand, Register};

use super::format::VectorFormat;
use super::operations::{Address, Base, Extents, Primitive};
use super::registers::{MachineStep, Operand};
use crate::domain::Precision;

/// The register that points at each [`Base`]. They are those of the first six arguments in the System
/// V calling convention, which is used on every operating system. The far rows and the profiles are
/// passed on the stack, and loaded into the other three.
const BASES: [Register; 9] = {
    use Register::*;
    [RDI, RSI, RDX, RCX, R10, R11, RAX, R8, R9]
};
/// The register that takes an entry of the profiles. A callee must preserve it.
const ENTRY: Register = Register::RBX;
/// The flush-to-zero and denormals-are-zero bits of MXCSR.
const FLUSH_DENORMALS: u32 = 1 << 15 | 1 << 6;

type Row = *const u32;
pub(super) type CompiledTape =
    unsafe extern "sysv64" fn(*mut u32, Row, Row, Row, Row, *mut u32, Row, Row, *const usize);

/// The number of vector registers, if this processor has vectors of this format.
pub(super) fn registers(format: VectorFormat) -> Option<usize> {
    match format.words {
        16 if pulp::x86::V4::is_available() => Some(32),
        8 if pulp::x86::V3::is_available() => Some(16),
        _ => None,
    }
}

/// Encodes `steps`, which access this many vectors of each [`Base`], as a [`CompiledTape`].
pub(super) fn assemble(
    steps: &[MachineStep],
    format: VectorFormat,
    extents: Extents,
) -> io::Result<Vec<u8>> {
    let assembler = Assembler { is_wide: format.words == 16, precision: format.precision };
    let stacked = [(Base::FarLower, 8), (Base::FarUpper, 16), (Base::Profiles, 24)].into_iter();
    let beginning =
        stacked.filter(|&(base, _)| extents[base as usize] > 0).map(|(base, offset)| {
            let argument = MemoryOperand::with_base_displ(Register::RSP, offset);
            Instruction::with2(Mov_r64_rm64, BASES[base as usize], argument)
        });
    let [save, restore] = [Push_r64, Pop_r64].map(|code| {
        (extents[Base::Profiles as usize] > 0).then(|| Instruction::with1(code, ENTRY))
    });
    let body = steps.iter().flat_map(|step| {
        let entry =
            step.source().filter(|&(base, _)| base == Base::Profiles).map(|(base, index)| {
                let entry = MemoryOperand::with_base_displ(BASES[base as usize], 8 * index as i64);
                Instruction::with2(Mov_r64_rm64, ENTRY, entry)
            });
        entry.into_iter().chain([assembler.instruction(step)])
    });
    let mut encoder = Encoder::new(64);
    for instruction in
        beginning.chain(save).chain(body).chain(restore).chain([Ok(Instruction::with(Retnq))])
    {
        instruction.and_then(|it| encoder.encode(&it, 0)).map_err(io::Error::other)?;
    }
    Ok(encoder.take_buffer())
}

/// An x86 processor sees new code without being told.
pub(super) fn publish(_code: &[u8]) {}

/// Runs `work` with denormal numbers flushed to zero, as they are on a GPU. A species that dies out
/// would otherwise make the step many times slower. No arithmetic in `work` may rely on denormals.
/// Afterwards `vzeroupper` avoids the penalty for mixing AVX and SSE code.
pub(super) fn with_vector_state(work: impl FnOnce()) {
    let mut usual = 0_u32;
    // SAFETY: these only read and set this thread's rounding flags, for as long as `work` runs.
    let set = |flags: &u32| unsafe { asm!("ldmxcsr [{}]", in(reg) flags, options(nostack)) };
    unsafe { asm!("stmxcsr [{}]", in(reg) &raw mut usual, options(nostack)) };
    set(&(usual | FLUSH_DENORMALS));
    let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work));
    set(&usual);
    // SAFETY: machine code is made only where there is AVX.
    unsafe { asm!("vzeroupper", clobber_abi("sysv64"), options(nostack)) };
    outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic));
}

struct Assembler {
    is_wide: bool,
    precision: Precision,
}

impl Assembler {
    fn register(&self, number: usize) -> Register {
        (if self.is_wide { Register::ZMM0 } else { Register::YMM0 }) + number as u32
    }

    fn address(&self, (base, vector): Address) -> MemoryOperand {
        if base == Base::Profiles {
            return MemoryOperand::with_base_index_scale(BASES[Base::Table as usize], ENTRY, 4);
        }
        let bytes = if self.is_wide { 64 } else { 32 };
        MemoryOperand::with_base_displ(BASES[base as usize], bytes * vector as i64)
    }

    fn code(&self, codes: Codes) -> Code {
        codes[2 * usize::from(self.precision == Precision::Double) + usize::from(self.is_wide)]
    }

    fn instruction(&self, step: &MachineStep) -> Result<Instruction, IcedError> {
        let unary = |codes, result, operand| match operand {
            Operand::Register(source) => {
                Instruction::with2(self.code(codes), self.register(result), self.register(source))
            }
            Operand::Memory(place) => {
                Instruction::with2(self.code(codes), self.register(result), self.address(place))
            }
        };
        let binary = |codes, (result, left, right)| {
            let [result, left] = [result, left].map(|number| self.register(number));
            match right {
                Operand::Register(right) => {
                    Instruction::with3(self.code(codes), result, left, self.register(right))
                }
                Operand::Memory(place) => {
                    Instruction::with3(self.code(codes), result, left, self.address(place))
                }
            }
        };
        match *step {
            MachineStep::Move(result, source) => unary(LOAD, result, source),
            MachineStep::Sqrt(result, argument) => unary(SQRT, result, argument),
            MachineStep::Store(place, source) => {
                Instruction::with2(self.code(STORE), self.address(place), self.register(source))
            }
            MachineStep::Binary(primitive, result, left, right) => {
                binary(codes(primitive), (result, left, right))
            }
            MachineStep::Accumulate { is_negated, operands } => {
                binary(ACCUMULATE[usize::from(is_negated)], operands)
            }
            MachineStep::Scale { is_negated, operands } => {
                binary(SCALE[usize::from(is_negated)], operands)
            }
        }
    }
}

/// An instruction for AVX2 and for AVX-512: in float32, and then in float64.
type Codes = [Code; 4];

/// Builds the [`Codes`] of an instruction from its mnemonics for float32 and for float64, each with
/// the suffix of its AVX-512 form. An instruction on 32-bit words has one mnemonic for both.
macro_rules! codes {
    ($words:ident $suffix:ident) => {
        codes!($words $suffix, $words $suffix)
    };
    ($($name:ident $suffix:ident),*) => {
        pastey::paste! {
            [$([<VEX_ $name _ymm_ymm_ymmm256>], [<EVEX_ $name _zmm_k1z_zmm_zmmm512 $suffix>]),*]
        }
    };
}

const fn on_words([narrow, wide]: [Code; 2]) -> Codes {
    [narrow, wide, narrow, wide]
}

const LOAD: Codes = on_words([VEX_Vmovups_ymm_ymmm256, EVEX_Vmovups_zmm_k1z_zmmm512]);
const STORE: Codes = on_words([VEX_Vmovups_ymmm256_ymm, EVEX_Vmovups_zmmm512_k1z_zmm]);
const SQRT: Codes = [
    VEX_Vsqrtps_ymm_ymmm256,
    EVEX_Vsqrtps_zmm_k1z_zmmm512b32_er,
    VEX_Vsqrtpd_ymm_ymmm256,
    EVEX_Vsqrtpd_zmm_k1z_zmmm512b64_er,
];
const ACCUMULATE: [Codes; 2] = [
    codes!(Vfmadd231ps b32_er, Vfmadd231pd b64_er),
    codes!(Vfnmadd231ps b32_er, Vfnmadd231pd b64_er),
];
const SCALE: [Codes; 2] = [
    codes!(Vfmadd213ps b32_er, Vfmadd213pd b64_er),
    codes!(Vfnmadd213ps b32_er, Vfnmadd213pd b64_er),
];

fn codes(primitive: Primitive) -> Codes {
    match primitive {
        Primitive::Add => codes!(Vaddps b32_er, Vaddpd b64_er),
        Primitive::Subtract => codes!(Vsubps b32_er, Vsubpd b64_er),
        Primitive::Multiply => codes!(Vmulps b32_er, Vmulpd b64_er),
        Primitive::Divide => codes!(Vdivps b32_er, Vdivpd b64_er),
        Primitive::Min => codes!(Vminps b32_sae, Vminpd b64_sae),
        Primitive::Max => codes!(Vmaxps b32_sae, Vmaxpd b64_sae),
        Primitive::And => codes!(Vandps b32),
        Primitive::AndNot => codes!(Vandnps b32),
        Primitive::Or => codes!(Vorps b32),
        Primitive::Xor => codes!(Vxorps b32),
        Primitive::ShiftLeft => codes!(Vpsllvd b32, Vpsllvq b64),
        Primitive::ShiftRight => codes!(Vpsrlvd b32, Vpsrlvq b64),
        Primitive::ShiftSigned => codes!(Vpsravd b32),
        Primitive::Permute => codes!(Vpermps b32),
    }
}
