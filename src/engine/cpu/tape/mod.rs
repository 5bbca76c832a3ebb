//! Any equations as a tape of vector operations, which on x86 becomes machine code when an engine
//! is made. No compiler is needed.

mod functions;
mod interpreter;
mod operations;
#[cfg(target_arch = "x86_64")]
mod registers;
mod writer;
#[cfg(target_arch = "x86_64")]
mod x86;

use std::io;

use crate::domain::Precision;
use interpreter::Interpreter;
pub(super) use operations::{Base, Memory, Primitive, Tape, Value};
pub(super) use writer::{Table, Writer};

/// The vectors that a tape works on.
#[derive(Clone, Copy)]
pub(super) struct Format {
    /// Of 32 bits.
    pub words: usize,
    pub precision: Precision,
}

impl Format {
    pub fn lanes(self) -> usize {
        self.words / self.precision.words()
    }

    pub fn is_interpreted(self) -> bool {
        self.words == interpreter::WORDS
    }

    /// What `make` gives with machine code for this format if that can be had, and else interpreted.
    pub fn or_interpreted<T>(self, make: impl Fn(Self) -> io::Result<T>) -> T {
        make(self).unwrap_or_else(|error| {
            if error.kind() != io::ErrorKind::Unsupported {
                log::warn!("cannot make machine code ({error}), so the equations step more slowly");
            }
            make(Self { words: interpreter::WORDS, ..self }).expect("any tape can be interpreted")
        })
    }

    /// Runs `work`, in which programs of this format may be run.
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
    /// The first `reserved` vectors of scratch are the tape's own.
    pub fn new(tape: &Tape, format: Format, reserved: usize) -> io::Result<Self> {
        if format.is_interpreted() {
            return Ok(Self::Interpreted(Interpreter::new(tape, format.precision, reserved)));
        }
        #[cfg(target_arch = "x86_64")]
        return x86::MachineCode::new(tape, format, reserved).map(Self::Native);
        #[cfg(not(target_arch = "x86_64"))]
        Err(io::ErrorKind::Unsupported.into())
    }

    /// In vectors.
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
