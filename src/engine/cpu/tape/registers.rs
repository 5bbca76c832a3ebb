//! Register allocation for a tape. When no register is free, the value whose next use is furthest
//! away is spilled (Belady's rule). A value that is already in memory can be used as a memory
//! operand.

use super::operations::{Address, Base, Operation, Primitive, Tape, Value};

pub(super) type Register = usize;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Operand {
    Register(Register),
    Memory(Address),
}

/// An instruction. The first register takes the result.
pub(super) enum MachineStep {
    Move(Register, Operand),
    Store(Address, Register),
    Sqrt(Register, Operand),
    Binary(Primitive, Register, Register, Operand),
    /// A fused multiply-add whose first register is the addend, and whose other operands are the
    /// factors.
    Accumulate {
        is_negated: bool,
        operands: (Register, Register, Operand),
    },
    /// A fused multiply-add whose first two registers are the factors, and whose last operand is
    /// the addend.
    Scale {
        is_negated: bool,
        operands: (Register, Register, Operand),
    },
}

impl MachineStep {
    /// The vector that it reads from memory, if it does.
    pub fn source(&self) -> Option<Address> {
        let (Self::Move(_, operand)
        | Self::Sqrt(_, operand)
        | Self::Binary(_, _, _, operand)
        | Self::Accumulate { operands: (_, _, operand), .. }
        | Self::Scale { operands: (_, _, operand), .. }) = *self
        else {
            return None;
        };
        if let Operand::Memory(address) = operand { Some(address) } else { None }
    }
}

pub(super) struct Allocation {
    pub steps: Vec<MachineStep>,
    /// The vectors of scratch that it needs.
    pub scratch: usize,
    /// The uses of each value that are still to come, last first.
    uses: Vec<Vec<usize>>,
    memory_places: Vec<Option<Address>>,
    contents: Vec<Option<Value>>,
    /// The operands of the current operation, which must not be evicted.
    pinned: Vec<Value>,
}

impl Allocation {
    /// The tape itself uses the first `reserved` vectors of scratch memory.
    pub fn new(tape: &Tape, registers: usize, reserved: usize) -> Self {
        let mut allocation = Self {
            steps: Vec::new(),
            scratch: reserved,
            uses: tape.uses(),
            memory_places: vec![None; tape.operations.len()],
            contents: vec![None; registers],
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
            Operation::Load(place) => return self.memory_places[value] = Some(place),
            Operation::Store(place, stored) => MachineStep::Store(place, self.register(stored)),
            Operation::Sqrt(argument) => {
                let argument = self.operand(argument);
                MachineStep::Sqrt(self.result(value), argument)
            }
            Operation::Binary(primitive, left, right) => {
                let commutes = matches!(primitive, Primitive::Add | Primitive::Multiply);
                let [left, right] =
                    if commutes { self.in_register_first([left, right]) } else { [left, right] };
                let (left, right) = (self.register(left), self.operand(right));
                MachineStep::Binary(primitive, self.result(value), left, right)
            }
            Operation::Fused { factors, term, is_negated } => {
                self.fuse(value, factors, term, is_negated)
            }
        };
        self.steps.push(step);
        self.release();
    }

    /// A fused multiply-add overwrites one of its operands, so this prefers one with no further
    /// uses.
    fn fuse(
        &mut self,
        value: Value,
        factors: [Value; 2],
        term: Value,
        is_negated: bool,
    ) -> MachineStep {
        let dead = |value: Value| self.register_of(value).filter(|_| self.uses[value].is_empty());
        let dead_factor =
            (0..2).find_map(|which| Some((dead(factors[which])?, factors[1 - which])));
        if let (None, Some((result, other))) = (dead(term), dead_factor) {
            let operands = (result, self.register(other), self.operand(term));
            self.contents[result] = Some(value);
            return MachineStep::Scale { is_negated, operands };
        }
        let dead_term = dead(term);
        let [left, right] = self.in_register_first(factors);
        let (left, right) = (self.register(left), self.operand(right));
        let result = dead_term.unwrap_or_else(|| {
            let (term, copy) = (self.operand(term), self.free_register());
            self.steps.push(MachineStep::Move(copy, term));
            copy
        });
        self.contents[result] = Some(value);
        MachineStep::Accumulate { is_negated, operands: (result, left, right) }
    }

    fn register_of(&self, value: Value) -> Option<Register> {
        self.contents.iter().position(|&held| held == Some(value))
    }

    fn in_register_first(&self, [a, b]: [Value; 2]) -> [Value; 2] {
        if self.register_of(a).is_none() && self.register_of(b).is_some() { [b, a] } else { [a, b] }
    }

    fn register(&mut self, value: Value) -> Register {
        self.register_of(value).unwrap_or_else(|| {
            let register = self.free_register();
            let address = self.memory_places[value].expect("a value is in a register or in memory");
            self.steps.push(MachineStep::Move(register, Operand::Memory(address)));
            self.contents[register] = Some(value);
            register
        })
    }

    /// Loads a value into a register if it will be used again and at least three registers are
    /// free. Otherwise a value in memory is read from there.
    fn operand(&mut self, value: Value) -> Operand {
        let free = self.contents.iter().filter(|held| held.is_none()).count();
        match self.memory_places[value] {
            Some(address)
                if self.register_of(value).is_none()
                    && (self.uses[value].is_empty() || free < 3) =>
            {
                Operand::Memory(address)
            }
            _ => Operand::Register(self.register(value)),
        }
    }

    /// Allocates the register for a result, which may be that of an operand with no further uses.
    fn result(&mut self, value: Value) -> Register {
        self.release();
        let register = self.free_register();
        self.contents[register] = Some(value);
        register
    }

    fn release(&mut self) {
        for held in &mut self.contents {
            held.take_if(|value| self.uses[*value].is_empty());
        }
    }

    fn free_register(&mut self) -> Register {
        // Values that have a copy in memory are evicted first, since they need no store.
        let eviction_priority = |&register: &Register| match self.contents[register] {
            None => (3, 0),
            Some(value) if self.pinned.contains(&value) => (0, 0),
            Some(value) => (
                1 + usize::from(self.memory_places[value].is_some()),
                self.uses[value].last().copied().unwrap_or(0),
            ),
        };
        let register = (0..self.contents.len())
            .rev()
            .max_by_key(eviction_priority)
            .expect("there are registers");
        if let Some(value) =
            self.contents[register].take().filter(|&value| self.memory_places[value].is_none())
        {
            self.memory_places[value] = Some((Base::Scratch, self.scratch));
            self.steps.push(MachineStep::Store((Base::Scratch, self.scratch), register));
            self.scratch += 1;
        }
        register
    }
}
