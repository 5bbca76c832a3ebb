//! The programs of one pass over a row: what they need, and how the row is cut into segments.

use std::io;
use std::sync::Arc;

use super::segment::{RowInputs, SegmentWriter, Shared};
use crate::discretise::Passes;
use crate::engine::Scheme;
use crate::engine::cpu::stretches::Stretches;
use crate::engine::cpu::tape::{Base, ConstantTable, Primitive, Program, Tape, Writer};
use crate::expression::{Flux, Instruction, Instructions, Operator, Symbol};

/// The scratch memory begins with a stage's A, its B h and its time.
pub(super) const COEFFICIENTS: usize = 3;

/// The offset of a segment within its row, in places, and the program that steps it.
pub(super) type RowSegment = (usize, Arc<Program>);

pub(super) struct SegmentPlan<'a> {
    inputs: RowInputs<'a>,
    /// The values that pass from one segment of the row to the next.
    shares: Vec<Shared>,
}

impl<'a> SegmentPlan<'a> {
    pub fn new(
        scheme: &'a Scheme,
        (rates, passes): (&'a Instructions, &'a Passes),
        stretches: &'a Stretches,
        channels: usize,
        pass: usize,
    ) -> Self {
        let inputs = RowInputs {
            scheme,
            rates,
            passes,
            stretches,
            channels,
            pass,
            reach: scheme.reach(),
            has_velocities: scheme.is_adaptive(),
            has_diagonals: scheme.has_diagonals(),
        };
        let mut shares = Vec::new();
        for (_, instruction) in rates.needed_by(&inputs.outputs()) {
            let own = match instruction {
                Instruction::Input(Symbol::Operator(Operator::Laplacian, field)) => {
                    vec![inputs.side(field)]
                }
                Instruction::Input(
                    Symbol::Operator(
                        Operator::Derivative(0) | Operator::Second(0) | Operator::Neighbours,
                        field,
                    )
                    | Symbol::Beside { field, axis: 0, .. },
                ) => {
                    vec![Shared::Centre(field)]
                }
                Instruction::Input(Symbol::Flux(Flux { axis: None | Some(0), .. }, fields)) => {
                    fields.map(Shared::Centre).into()
                }
                _ => continue,
            };
            for share in own {
                shares.extend((!shares.contains(&share)).then_some(share));
            }
        }
        Self { inputs, shares }
    }

    /// For each of `overlaps`, the programs of a row that is cut into `count` segments.
    pub fn programs(
        &self,
        table: &mut ConstantTable,
        [rows_at_once, count]: [usize; 2],
        overlaps: &[usize],
    ) -> io::Result<Vec<Vec<RowSegment>>> {
        let (RowInputs { stretches, channels, reach, .. }, format) = (self.inputs, table.format);
        // Each shared value needs the next segment's west neighbours, and the east neighbours of the row.
        let reserved = COEFFICIENTS + 2 * reach * self.shares.len();
        let mut variants: Vec<Vec<RowSegment>> = vec![Vec::new(); overlaps.len()];
        let mut before = None;
        let [short, longer] = [stretches.vectors / count, stretches.vectors % count];
        for index in 0..count {
            let (first, len) =
                (index * short + index.min(longer), short + usize::from(index < longer));
            let ends = [index == 0, index + 1 == count];
            // The segments between the first and the last share their code if they are equally long.
            let is_new = before.replace((ends, len)) != Some((ends, len));
            let tape = is_new.then(|| self.segment(table, rows_at_once, len, ends));
            for (segments, &overlap) in variants.iter_mut().zip(overlaps) {
                let program = match &tape {
                    Some(tape) => {
                        Program::new(&tape.interleaved(channels, overlap), format, reserved)?.into()
                    }
                    None => segments[segments.len() - 1].1.clone(),
                };
                segments.push((first, program));
            }
        }
        Ok(variants)
    }

    /// Returns the program that raises the first vectors of `Base::Written` to the greatest finite
    /// [`Instructions::fastest_rates`] of `len` places.
    pub fn fastest_rates(&self, table: &mut ConstantTable, len: usize) -> io::Result<Program> {
        let (outputs, format) = (&self.inputs.rates.fastest_rates, table.format);
        let mut segment = SegmentWriter::new(&self.inputs, Writer::new(table));
        let mut greatest: Vec<_> =
            (0..outputs.len()).map(|it| segment.writer.load((Base::Lower, it))).collect();
        for place in 0..len {
            for (greatest, rate) in greatest.iter_mut().zip(segment.evaluate(outputs, place, false))
            {
                // This turns infinity into NaN, which `Max` passes over.
                let finite = segment.writer.add_multiple(rate, 0.0, rate);
                *greatest = segment.writer.apply(Primitive::Max, finite, *greatest);
            }
        }
        greatest
            .into_iter()
            .enumerate()
            .for_each(|(it, rate)| segment.writer.store((Base::Written, it), rate));
        Program::new(&segment.writer.tape, format, COEFFICIENTS)
    }

    /// Returns the tape that computes the ghost values of one place beyond a wall across `axis`.
    pub fn beyond_wall(&self, table: &mut ConstantTable, axis: usize) -> Tape {
        let mut segment = SegmentWriter::new(&self.inputs, Writer::new(table));
        for (field, is_odd) in self.inputs.passes.is_odd.iter().enumerate() {
            let (channel, wall) = (self.inputs.channel(field), segment.twice_wall_value(field));
            let writer = &mut segment.writer;
            let own = writer.load((Base::Middle, channel));
            let image =
                if is_odd[axis] { writer.apply(Primitive::Subtract, wall, own) } else { own };
            writer.store((Base::Written, channel), image);
        }
        segment.writer.tape
    }

    /// Returns the tape that steps `len` places. `ends` says whether they include the first and the
    /// last place of the row. If they include both, the tape may step several `rows` of a slice.
    pub fn segment(
        &self,
        table: &mut ConstantTable,
        rows: usize,
        len: usize,
        ends: [bool; 2],
    ) -> Tape {
        let mut segment = SegmentWriter::new(&self.inputs, Writer::new(table));
        for row in 0..rows {
            segment.begin_row(row * len);
            self.step_places(&mut segment, len, ends);
        }
        segment.writer.tape
    }

    fn step_places(&self, segment: &mut SegmentWriter, len: usize, [is_first, is_last]: [bool; 2]) {
        let (shares, reach, len) = (&self.shares, self.inputs.reach as isize, len as isize);
        // The values that lie `by` places beyond the west end or, if `by` is positive, the east end.
        let beyond = || (-reach..=reach).filter(|&by| by != 0);
        let carried = shares.iter().flat_map(|&share| beyond().map(move |by| (share, by)));
        let carried: Vec<_> =
            carried.zip((COEFFICIENTS..).map(|index| (Base::Scratch, index))).collect();
        for &((share, by), address) in &carried {
            let value = match is_first {
                true => segment.beyond_end(share, by),
                false => segment.writer.load(address),
            };
            if by < 0 || is_last {
                segment.known.insert((share, if by < 0 { by } else { len - 1 + by }), value);
            } else if is_first {
                segment.writer.store(address, value);
            }
        }
        (0..len as usize).for_each(|place| segment.step(place));
        for &((share, by), address) in carried.iter().filter(|it| it.0.1 < 0 && !is_last) {
            let value = segment.share(share, len + by);
            segment.writer.store(address, value);
        }
    }
}
