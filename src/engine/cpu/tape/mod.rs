//! Compiles any equations to a *tape*, which is a straight-line sequence of vector operations. On
//! x86 and Arm the tape is translated to machine code when an engine is created, and elsewhere it is
//! interpreted. No external compiler is needed.

mod format;
mod functions;
mod interpreter;
#[cfg(any(target_arch = "x86_64", all(target_arch = "aarch64", unix)))]
mod machine;
mod operations;
#[cfg(any(target_arch = "x86_64", all(target_arch = "aarch64", unix)))]
#[cfg_attr(target_arch = "x86_64", path = "x86.rs")]
#[cfg_attr(target_arch = "aarch64", path = "arm.rs")]
mod processor;
mod profiles;
#[cfg(any(target_arch = "x86_64", all(target_arch = "aarch64", unix)))]
mod registers;
mod writer;

use std::io;

use super::vector::Block;
pub(super) use format::VectorFormat;
use interpreter::Interpreter;
pub(super) use operations::{Base, Memory, Primitive, Tape, Value, Wavefront, each_update};
pub(super) use profiles::{Entries, Profiles};
pub(super) use writer::{ConstantTable, Writer};

impl VectorFormat {
    /// Runs `work` in the processor state that programs of this format need.
    #[inline(always)]
    pub fn running(self, work: impl FnOnce()) {
        #[cfg(any(target_arch = "x86_64", all(target_arch = "aarch64", unix)))]
        if !self.is_interpreted() {
            return processor::with_vector_state(work);
        }
        work();
    }
}

pub(super) enum Program {
    #[cfg(any(target_arch = "x86_64", all(target_arch = "aarch64", unix)))]
    Native(machine::MachineCode),
    Interpreted(Interpreter),
}

impl Program {
    /// The tape itself uses the first `reserved` vectors of scratch memory.
    pub fn new(tape: &Tape, format: VectorFormat, reserved: usize) -> io::Result<Self> {
        if format.is_interpreted() {
            return Ok(Self::Interpreted(Interpreter::new(tape, format.precision, reserved)));
        }
        #[cfg(any(target_arch = "x86_64", all(target_arch = "aarch64", unix)))]
        return machine::MachineCode::new(tape, format, reserved).map(Self::Native);
        #[cfg(not(any(target_arch = "x86_64", all(target_arch = "aarch64", unix))))]
        Err(io::ErrorKind::Unsupported.into())
    }

    /// The scratch memory that the program needs, in vectors.
    pub fn scratch(&self) -> usize {
        match self {
            #[cfg(any(target_arch = "x86_64", all(target_arch = "aarch64", unix)))]
            Self::Native(code) => code.scratch,
            Self::Interpreted(interpreter) => interpreter.scratch,
        }
    }

    #[inline(always)]
    pub fn run(&self, memory: Memory) {
        match self {
            #[cfg(any(target_arch = "x86_64", all(target_arch = "aarch64", unix)))]
            Self::Native(code) => code.run(memory),
            Self::Interpreted(interpreter) => interpreter.run(memory),
        }
    }

    /// Runs the program for every update of a wavefront, or returns false if it is interpreted.
    pub fn run_wavefront(&self, wavefront: Wavefront<Box<[Block]>>) -> bool {
        match self {
            #[cfg(any(target_arch = "x86_64", all(target_arch = "aarch64", unix)))]
            Self::Native(code) => code.run_wavefront(wavefront),
            Self::Interpreted(_) => return false,
        }
        true
    }
}
