//! The nonlinear expressions of each layer, at each point of a strip.

use std::io;

use nalgebra::DMatrix;

use crate::discretise::Layers;
use crate::engine::Scheme;
use crate::engine::cpu::tape::{Base, ConstantTable, Memory, Program, VectorFormat, Writer};
use crate::engine::cpu::vector::{Block, blocks};
use crate::expression::{Id, Inputs, Instruction, Instructions, Symbol};
use crate::model::Parameters;

/// The number of words of each species that one call of a program processes. Every strip's length
/// is a multiple of it.
const CHUNK: usize = 256;

pub(super) struct Reaction {
    /// Its outputs are each rate's part at the points, and then the sources.
    pub rates: Instructions,
    /// Whether some rate has such a part.
    pub has_local_part: bool,
    pub table: ConstantTable,
    filled: Vec<Block>,
    programs: Vec<Program>,
    /// Its first vector holds the time.
    scratch: Vec<Block>,
    /// The words of one species' strip.
    stride: usize,
}

impl Reaction {
    pub fn new(
        scheme: &Scheme,
        layers: &Layers,
        format: VectorFormat,
        stride: usize,
    ) -> io::Result<Self> {
        let (mut graph, count) = (layers.graph.clone(), scheme.species());
        let mut outputs: Vec<Id> = layers.rates.iter().map(|rate| rate.0).collect();
        let has_local_part = outputs.iter().any(|&output| graph.value(output) != Some(0.0));
        // The part of the reaction that is integrated exactly follows the parameters, row by row.
        if has_local_part && !scheme.model.is_reaction_diffusion() {
            for entry in 0..count * count {
                let symbols = [
                    Symbol::Parameter(scheme.model.parameters.len() + entry),
                    Symbol::Species(entry % count),
                ];
                let [factor, species] = symbols.map(|symbol| graph.symbol(symbol));
                let linear = graph.product(factor, species);
                outputs[entry / count] = graph.difference(outputs[entry / count], linear);
            }
        }
        outputs.extend(layers.sources.iter().map(|source| source.0));
        for output in &mut outputs {
            *output = graph
                .substituted(*output, |graph, symbol| scheme.measured_in_spacings(graph, symbol));
        }
        let rates = Instructions::new(graph, &outputs, &[]);
        let mut table = ConstantTable::new(format, rates.constants.len());
        let program = |layer: usize| {
            let own_layer = |channel: usize| {
                channel.checked_sub(count).map_or(layers.count() - 1, |it| layers.sources[it].1)
            };
            let channels: Vec<_> =
                (0..outputs.len()).filter(|&channel| own_layer(channel) == layer).collect();
            let wanted: Vec<_> = channels.iter().map(|&channel| rates.outputs[channel]).collect();
            let (mut writer, mut values) = (Writer::new(&mut table), vec![0; rates.list.len()]);
            for place in 0..CHUNK / format.words {
                let vector = |channel: usize| channel * stride / format.words + place;
                for (index, instruction) in rates.needed_by(&wanted) {
                    values[index] = match instruction {
                        Instruction::Input(Symbol::Species(channel)) => {
                            writer.load((Base::Middle, vector(channel)))
                        }
                        Instruction::Input(Symbol::Random(_, draw)) => {
                            writer.load((Base::Upper, vector(rates.profiles.len() + draw)))
                        }
                        Instruction::Input(_) => writer.load((Base::Scratch, 0)),
                        Instruction::Profile(index) => writer.load((Base::Upper, vector(index))),
                        other => writer.instruction(other, &values),
                    };
                }
                for (&channel, &output) in channels.iter().zip(&wanted) {
                    writer.store((Base::Written, vector(channel)), values[output]);
                }
            }
            Program::new(&writer.tape, format, 1)
        };
        let programs: Vec<_> = (0..layers.count()).map(program).collect::<io::Result<_>>()?;
        let scratch =
            blocks(programs.iter().map(Program::scratch).fold(1, usize::max) * format.words);
        Ok(Self { rates, has_local_part, table, filled: Vec::new(), programs, scratch, stride })
    }

    /// `jacobian` is the linear part of the reaction that is integrated exactly.
    pub fn load(&mut self, scheme: &Scheme, parameters: &Parameters, jacobian: &DMatrix<f64>) {
        let values =
            [&parameters.values[..scheme.model.parameters.len()], jacobian.transpose().as_slice()]
                .concat();
        let inputs = Inputs { parameters: &values, ..scheme.inputs(parameters) };
        self.filled = self.table.filled(&self.rates.constants.at(&inputs));
    }

    pub fn set_time(&mut self, time: f64) {
        let format = self.table.format;
        format.splat(time, &mut bytemuck::cast_slice_mut(&mut self.scratch)[..format.words]);
    }

    /// Each slice holds one strip of each of its channels: the species and the derivatives, the profiles
    /// and the noises, and the outputs.
    pub fn run(&mut self, layer: usize, values: &[u32], profiles: &[u32], outputs: &mut [u32]) {
        for start in (0..self.stride).step_by(CHUNK) {
            self.programs[layer].run(Memory {
                written: &mut outputs[start..],
                rows: [None, Some(&values[start..]), profiles.get(start..), None, None],
                profiles: Default::default(),
                table: bytemuck::cast_slice(&self.filled),
                scratch: bytemuck::cast_slice_mut(&mut self.scratch),
            });
        }
    }
}
