//! Giving a tape's values their registers. The one that is needed last makes room, and a value that
//! lies in memory is read from there if no register is free.

use super::operations::{Base, Operation, Place, Primitive, Tape, Value};

pub(super) type Register = usize;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Operand {
    Register(Register),
    Memory(Place),
}

/// An instruction. The first register takes the result.
pub(super) enum Step {
    Move(Register, Operand),
    Store(Place, Register),
    Sqrt(Register, Operand),
    Binary(Primitive, Register, Register, Operand),
    /// The first register is the term, and the others are the factors.
    Accumulate {
        is_negated: bool,
        operands: (Register, Register, Operand),
    },
    /// The first two are the factors, and the last is the term.
    Scale {
        is_negated: bool,
        operands: (Register, Register, Operand),
    },
}

pub(super) struct Allocation {
    pub steps: Vec<Step>,
    /// The vectors of scratch that it needs.
    pub scratch: usize,
    /// The uses of each value that are still to come, last first.
    uses: Vec<Vec<usize>>,
    homes: Vec<Option<Place>>,
    holders: Vec<Option<Value>>,
    /// The operands of the operation at hand, which must stay where they are.
    pinned: Vec<Value>,
}

impl Allocation {
    /// The first `reserved` vectors of scratch are the tape's own.
    pub fn new(tape: &Tape, registers: usize, reserved: usize) -> Self {
        let mut allocation = Self {
            steps: Vec::new(),
            scratch: reserved,
            uses: tape.uses(),
            homes: vec![None; tape.operations.len()],
            holders: vec![None; registers],
            pinned: Vec::new(),
        };
        for (value, &operation) in tape.operations.iter().enumerate() {
            if matches!(operation, Operation::Store(..)) || !allocation.uses[value].is_empty() {
                allocation.take(value, operation);
            }
        }
        allocation
    }

    fn take(&mut self, value: Value, operation: Operation) {
        self.pinned = operation.operands();
        for &operand in &self.pinned {
            self.uses[operand].pop();
        }
        let step = match operation {
            Operation::Load(place) => return self.homes[value] = Some(place),
            Operation::Store(place, stored) => Step::Store(place, self.register(stored)),
            Operation::Sqrt(argument) => {
                let argument = self.operand(argument);
                Step::Sqrt(self.result(value), argument)
            }
            Operation::Binary(primitive, left, right) => {
                let commutes = matches!(primitive, Primitive::Add | Primitive::Multiply);
                let [left, right] =
                    if commutes { self.held_first([left, right]) } else { [left, right] };
                let (left, right) = (self.register(left), self.operand(right));
                Step::Binary(primitive, self.result(value), left, right)
            }
            Operation::Fused { factors, term, is_negated } => {
                self.fuse(value, factors, term, is_negated)
            }
        };
        self.steps.push(step);
        self.release();
    }

    /// A fused multiply-add writes over one of its operands, so that should be a spent one.
    fn fuse(&mut self, value: Value, factors: [Value; 2], term: Value, is_negated: bool) -> Step {
        let spent = |value: Value| self.holder(value).filter(|_| self.uses[value].is_empty());
        let spent_factor =
            (0..2).find_map(|which| Some((spent(factors[which])?, factors[1 - which])));
        if let (None, Some((result, other))) = (spent(term), spent_factor) {
            let operands = (result, self.register(other), self.operand(term));
            self.holders[result] = Some(value);
            return Step::Scale { is_negated, operands };
        }
        let spent_term = spent(term);
        let [left, right] = self.held_first(factors);
        let (left, right) = (self.register(left), self.operand(right));
        let result = spent_term.unwrap_or_else(|| {
            let (term, copy) = (self.operand(term), self.vacate());
            self.steps.push(Step::Move(copy, term));
            copy
        });
        self.holders[result] = Some(value);
        Step::Accumulate { is_negated, operands: (result, left, right) }
    }

    fn holder(&self, value: Value) -> Option<Register> {
        self.holders.iter().position(|&held| held == Some(value))
    }

    fn held_first(&self, [a, b]: [Value; 2]) -> [Value; 2] {
        if self.holder(a).is_none() && self.holder(b).is_some() { [b, a] } else { [a, b] }
    }

    fn register(&mut self, value: Value) -> Register {
        self.holder(value).unwrap_or_else(|| {
            let register = self.vacate();
            let home = self.homes[value].expect("a value is in a register or in memory");
            self.steps.push(Step::Move(register, Operand::Memory(home)));
            self.holders[register] = Some(value);
            register
        })
    }

    /// A value that will be used again is worth a register, as long as a few stay free.
    fn operand(&mut self, value: Value) -> Operand {
        let free = self.holders.iter().filter(|held| held.is_none()).count();
        match self.homes[value] {
            Some(home)
                if self.holder(value).is_none() && (self.uses[value].is_empty() || free < 3) =>
            {
                Operand::Memory(home)
            }
            _ => Operand::Register(self.register(value)),
        }
    }

    /// The register for a result, which may be that of a spent operand.
    fn result(&mut self, value: Value) -> Register {
        self.release();
        let register = self.vacate();
        self.holders[register] = Some(value);
        register
    }

    fn release(&mut self) {
        for held in &mut self.holders {
            held.take_if(|value| self.uses[*value].is_empty());
        }
    }

    fn vacate(&mut self) -> Register {
        // Values that already lie in memory go first, since they need no store.
        let idleness = |&register: &Register| match self.holders[register] {
            None => (3, 0),
            Some(value) if self.pinned.contains(&value) => (0, 0),
            Some(value) => (
                1 + usize::from(self.homes[value].is_some()),
                self.uses[value].last().copied().unwrap_or(0),
            ),
        };
        let register =
            (0..self.holders.len()).rev().max_by_key(idleness).expect("there are registers");
        if let Some(value) =
            self.holders[register].take().filter(|&value| self.homes[value].is_none())
        {
            self.homes[value] = Some((Base::Scratch, self.scratch));
            self.steps.push(Step::Store((Base::Scratch, self.scratch), register));
            self.scratch += 1;
        }
        register
    }
}
