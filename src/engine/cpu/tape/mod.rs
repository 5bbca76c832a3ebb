//! Compiles any equations to a *tape*, which is a straight-line sequence of vector operations. On
//! x86 the tape is translated to machine code when an engine is created, and elsewhere it is
//! interpreted. No external compiler is needed.

mod format;
mod functions;
mod interpreter;
mod operations;
#[cfg(target_arch = "x86_64")]
mod registers;
mod writer;
#[cfg(target_arch = "x86_64")]
mod x86;

use std::io;

pub(super) use format::VectorFormat;
use interpreter::Interpreter;
pub(super) use operations::{Base, Memory, Primitive, Tape, Value};
pub(super) use writer::{ConstantTable, Writer};

impl VectorFormat {
    /// Runs `work` in the processor state that programs of this format need.
    #[inline(always)]
    pub fn running(self, work: impl FnOnce()) {
        #[cfg(target_arch = "x86_64")]
        if !self.is_interpreted() {
            return x86::with_vector_state(work);
        }
        work();
    }
}

pub(super) enum Program {
    #[cfg(target_arch = "x86_64")]
    Native(x86::MachineCode),
    Interpreted(Interpreter),
}

impl Program {
    /// The tape itself uses the first `reserved` vectors of scratch memory.
    pub fn new(tape: &Tape, format: VectorFormat, reserved: usize) -> io::Result<Self> {
        if format.is_interpreted() {
            return Ok(Self::Interpreted(Interpreter::new(tape, format.precision, reserved)));
        }
        #[cfg(target_arch = "x86_64")]
        return x86::MachineCode::new(tape, format, reserved).map(Self::Native);
        #[cfg(not(target_arch = "x86_64"))]
        Err(io::ErrorKind::Unsupported.into())
    }

    /// The scratch memory that the program needs, in vectors.
    pub fn scratch(&self) -> usize {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Native(code) => code.scratch,
            Self::Interpreted(interpreter) => interpreter.scratch,
        }
    }

    #[inline(always)]
    pub fn run(&self, memory: Memory) {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Native(code) => code.run(memory),
            Self::Interpreted(interpreter) => interpreter.run(memory),
        }
    }
}
