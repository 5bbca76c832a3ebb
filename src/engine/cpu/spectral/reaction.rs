//! The reaction of every species, at each point of a strip.

use std::io;

use crate::engine::Scheme;
use crate::engine::cpu::tape::{Base, ConstantTable, Memory, Program, Value, VectorFormat, Writer};
use crate::engine::cpu::vector::{Block, blocks};
use crate::expression::{Instruction, Instructions, Symbol};
use crate::model::Parameters;

/// The number of words of each species that one call of the program processes. Every strip's length
/// is a multiple of it.
const CHUNK: usize = 256;

pub(super) struct Reaction {
    pub rates: Instructions,
    pub table: ConstantTable,
    filled: Vec<Block>,
    program: Program,
    scratch: Vec<Block>,
    /// The words of one species' strip.
    stride: usize,
}

impl Reaction {
    pub fn new(scheme: &Scheme, format: VectorFormat, stride: usize) -> io::Result<Self> {
        let rates = scheme.rates(&[]);
        let mut table = ConstantTable::new(format, scheme.constant_count(&rates));
        let mut writer = Writer::new(&mut table);
        for place in 0..CHUNK / format.words {
            let vector = |channel: usize| channel * stride / format.words + place;
            let mut values: Vec<Value> = Vec::new();
            for &instruction in &rates.list {
                values.push(match instruction {
                    Instruction::Input(Symbol::Species(species)) => {
                        writer.load((Base::Middle, vector(species)))
                    }
                    Instruction::Profile(index) => writer.load((Base::Upper, vector(index))),
                    other => writer.instruction(other, &values),
                });
            }
            for (species, &output) in rates.outputs.iter().enumerate() {
                writer.store((Base::Written, vector(species)), values[output]);
            }
        }
        let program = Program::new(&writer.tape, format, 0)?;
        let scratch = blocks(program.scratch() * format.words);
        Ok(Self { rates, table, filled: Vec::new(), program, scratch, stride })
    }

    pub fn load(&mut self, scheme: &Scheme, parameters: &Parameters) {
        self.filled = self.table.filled(&scheme.constants(&self.rates, parameters));
    }

    /// Each slice holds one strip of each species, or of each profile.
    pub fn run(&mut self, species: &[u32], profiles: &[u32], reactions: &mut [u32]) {
        for start in (0..self.stride).step_by(CHUNK) {
            self.program.run(Memory {
                written: &mut reactions[start..],
                rows: [None, Some(&species[start..]), profiles.get(start..), None, None],
                table: bytemuck::cast_slice(&self.filled),
                scratch: bytemuck::cast_slice_mut(&mut self.scratch),
            });
        }
    }
}
