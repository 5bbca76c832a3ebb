//! Compiles expressions to straight-line instructions for an engine.
//!
//! Subexpressions that are constant in time are precomputed in float64. A sum becomes a chain of
//! fused multiply-adds, in which each term has a single constant coefficient.

use std::collections::{BTreeMap, HashMap};

use super::{Binary, Cut, Formulas, Function, Graph, Id, Node, Operator, Symbol, Uses};

/// One instruction. Its operands are the indices of earlier instructions.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Instruction {
    /// A species, an operator applied to a field, the time or a random number.
    Input(Symbol),
    /// One of [`Instructions::constants`].
    Constant(usize),
    /// One of [`Instructions::profiles`].
    Profile(usize),
    Unary(Function, usize),
    /// Any binary operation except a power.
    Binary(Binary, usize, usize),
    /// `a * b + c`, for the operands (a, b, c).
    MulAdd(usize, usize, usize),
    /// `c - a * b`, for the operands (a, b, c).
    NegatedMulAdd(usize, usize, usize),
    /// `|base|^exponent`, times `sign` where the base is negative.
    Power {
        base: usize,
        exponent: usize,
        sign: usize,
    },
}

pub(crate) struct Instructions {
    pub list: Vec<Instruction>,
    pub outputs: Vec<usize>,
    /// Further outputs that only stages have: one for each species, and one for each auxiliary field.
    pub fastest_rates: Vec<usize>,
    pub auxiliaries: Vec<usize>,
    /// The subexpressions that are constant in both space and time.
    pub constants: Formulas,
    /// The subexpressions that vary in space but not in time.
    pub profiles: Formulas,
    /// Whether any profile varies along x, y and z.
    pub profile_axes: [bool; 3],
    /// For each output `a u + d lap(u) + ...` of a species u, the ratio `a / d`. It is NaN if
    /// either term is absent.
    pub ratios: Formulas,
}

impl Instructions {
    /// For each species whose entry in `merged` is true, its linear term is merged into the central
    /// weight of its 5-point Laplacian, which saves a multiplication.
    pub fn new(mut graph: Graph, outputs: &[Id], merged: &[bool]) -> Self {
        // In a shape an output is masked as a whole, and the sum is what lies under the mask.
        let (masks, mut sums): (Vec<_>, Vec<_>) = (outputs.iter())
            .map(|&output| match graph.node(output) {
                Node::Binary(Binary::Masked, mask, sum) => (Some(mask), graph.collect_terms(sum)),
                _ => (None, graph.collect_terms(output)),
            })
            .unzip();
        let mut ratios = Vec::new();
        for (species, sum) in sums.iter_mut().enumerate() {
            *sum = graph.with_fluxes_gathered(sum);
            ratios.push(graph.merge_centre(sum, species, merged.get(species) == Some(&true)));
        }
        let mut writer = InstructionWriter { graph, ..InstructionWriter::default() };
        let terms: Vec<_> = sums
            .iter()
            .flatten()
            .flat_map(|&(term, factor)| [term, factor])
            .chain(masks.iter().flatten().copied())
            .collect();
        writer.write_all(&terms);
        let output = |(sum, mask): (_, Option<Id>)| {
            let total = writer.write_sum(sum);
            let mask = mask.map(|it| writer.operand(it));
            mask.map_or(total, |mask| writer.push(Instruction::Binary(Binary::Masked, mask, total)))
        };
        let outputs = sums.into_iter().zip(masks).map(output).collect();
        let parts = writer.graph.reachable(&writer.profiles, |_| false);
        let varies_along = |axis: usize| {
            parts.iter().any(|&id| match writer.graph.node(id) {
                Node::Symbol(Symbol::Position(own) | Symbol::Cut(Cut::Edge(own, _))) => own == axis,
                node => matches!(node, Node::Symbol(Symbol::Cut(_))),
            })
        };
        Self {
            outputs,
            fastest_rates: Vec::new(),
            auxiliaries: Vec::new(),
            profile_axes: [0, 1, 2].map(varies_along),
            constants: writer.graph.formulas(&writer.constants),
            profiles: writer.graph.formulas(&writer.profiles),
            ratios: writer.graph.formulas(&ratios),
            list: writer.list,
        }
    }

    /// The instructions that `outputs` depend on, in order and each with its index.
    pub fn needed_by(
        &self,
        outputs: &[usize],
    ) -> impl Iterator<Item = (usize, Instruction)> + use<'_> {
        let mut is_needed = vec![false; self.list.len()];
        outputs.iter().for_each(|&output| is_needed[output] = true);
        for (index, &instruction) in self.list.iter().enumerate().rev() {
            let operands = match instruction {
                _ if !is_needed[index] => continue,
                Instruction::Input(_) | Instruction::Constant(_) | Instruction::Profile(_) => {
                    continue;
                }
                Instruction::Unary(_, a) => [a; 3],
                Instruction::Binary(_, a, b) => [a, b, b],
                Instruction::MulAdd(a, b, c) | Instruction::NegatedMulAdd(a, b, c) => [a, b, c],
                Instruction::Power { base, exponent, sign } => [base, exponent, sign],
            };
            operands.into_iter().for_each(|operand| is_needed[operand] = true);
        }
        self.list.iter().copied().enumerate().filter(move |&(index, _)| is_needed[index])
    }
}

impl Graph {
    /// Collects `expression` into a sum of terms, as pairs of a term and its constant coefficient.
    /// A constant offset comes first, as the coefficient of the term 1.
    pub fn collect_terms(&mut self, expression: Id) -> Vec<(Id, Id)> {
        let one = self.number(1.0);
        let mut waiting = BTreeMap::from([(expression, one)]);
        let mut offset = self.number(0.0);
        let mut terms = Vec::new();
        // A node comes after its operands, so the last waiting node already has its whole
        // coefficient.
        while let Some((id, factor)) = waiting.pop_last() {
            let is_constant = |id: Id| self.uses(id).is_constant();
            let parts = match self.node(id) {
                _ if is_constant(id) => {
                    let part = self.product(factor, id);
                    offset = self.sum(offset, part);
                    vec![]
                }
                Node::Unary(Function::Negate, operand) => vec![(operand, self.negative(factor))],
                Node::Binary(Binary::Add, left, right) => vec![(left, factor), (right, factor)],
                Node::Binary(Binary::Subtract, left, right) => {
                    vec![(left, factor), (right, self.negative(factor))]
                }
                Node::Binary(Binary::Divide, term, by) if is_constant(by) => {
                    vec![(term, self.quotient(factor, by))]
                }
                Node::Binary(Binary::Multiply, left, right)
                    if is_constant(left) || is_constant(right) =>
                {
                    let (by, term) = if is_constant(left) { (left, right) } else { (right, left) };
                    vec![(term, self.product(factor, by))]
                }
                Node::Binary(Binary::Multiply, left, right)
                    if let Some(term) = self.without_sign(left, right) =>
                {
                    terms.push((term, self.negative(factor)));
                    vec![]
                }
                _ => {
                    terms.push((id, factor));
                    vec![]
                }
            };
            for (term, factor) in parts {
                let total = waiting.get(&term).map_or(factor, |&other| self.sum(other, factor));
                waiting.insert(term, total);
            }
        }
        if self.value(offset) != Some(0.0) || terms.is_empty() {
            terms.push((one, offset));
        }
        terms.reverse();
        // The reaction terms nearly cancel, so they are summed before the transport terms to limit
        // rounding error.
        terms.sort_by_key(|&(term, _)| self.uses(term).any(Uses::OPERATOR));
        terms
    }

    /// Gathers the terms that vary in space and have one coefficient c, as the fluxes through the faces of
    /// a cell do. `c (a f + b g)` takes a multiplication less for each further term than `c (a f) + c (b g)`.
    fn with_fluxes_gathered(&mut self, sum: &[(Id, Id)]) -> Vec<(Id, Id)> {
        let mut gathered: Vec<(Id, Id)> = Vec::new();
        for &(term, factor) in sum {
            let opposite = self.negative(factor);
            let is_unit = self.value(factor).is_some_and(|it| it.abs() == 1.0);
            let varies = |id: Id| self.uses(id).any(Uses::SPACE) && self.uses(id).any(Uses::FIELD);
            let is_alike = |it: &&mut (Id, Id)| {
                !is_unit && varies(term) && varies(it.0) && [factor, opposite].contains(&it.1)
            };
            match gathered.iter_mut().find(is_alike) {
                Some((total, own)) if *own == factor => *total = self.sum(*total, term),
                Some((total, _)) => *total = self.difference(*total, term),
                None => gathered.push((term, factor)),
            }
        }
        gathered
    }

    /// Returns `a / d` for the terms `a u + d lap(u)` of `sum`. If `is_wanted`, it also replaces
    /// them with the single term `d (neighbours + (a / d - 4) u)`.
    fn merge_centre(&mut self, sum: &mut Vec<(Id, Id)>, species: usize, is_wanted: bool) -> Id {
        let [own, laplacian, neighbours] = [
            Symbol::Species(species),
            Symbol::Operator(Operator::Laplacian, species),
            Symbol::Operator(Operator::Neighbours, species),
        ]
        .map(|symbol| self.symbol(symbol));
        let [Some(linear), Some(diffusive)] =
            [own, laplacian].map(|term| sum.iter().position(|part| part.0 == term))
        else {
            return self.number(f64::NAN);
        };
        let ratio = self.quotient(sum[linear].1, sum[diffusive].1);
        if is_wanted {
            let four = self.number(4.0);
            let weight = self.difference(ratio, four);
            let centre = self.product(weight, own);
            sum[diffusive].0 = self.sum(neighbours, centre);
            sum.remove(linear);
        }
        ratio
    }

    /// If one of the two factors is a negation, returns their product without that sign.
    fn without_sign(&mut self, left: Id, right: Id) -> Option<Id> {
        match (self.node(left), self.node(right)) {
            (Node::Unary(Function::Negate, inner), _) => Some(self.product(inner, right)),
            (_, Node::Unary(Function::Negate, inner)) => Some(self.product(left, inner)),
            _ => None,
        }
    }
}

#[derive(Default)]
struct InstructionWriter {
    graph: Graph,
    list: Vec<Instruction>,
    written: HashMap<Id, usize>,
    constants: Vec<Id>,
    profiles: Vec<Id>,
}

impl InstructionWriter {
    fn push(&mut self, instruction: Instruction) -> usize {
        self.list.push(instruction);
        self.list.len() - 1
    }

    /// Whether this node is constant in time, so that it is computed beforehand in float64.
    fn is_precomputed(&self, id: Id) -> bool {
        !self.graph.uses(id).any(Uses::FIELD | Uses::TIME | Uses::RANDOM)
    }

    /// The index of the instruction for a node, which must be precomputed or already written.
    fn operand(&mut self, id: Id) -> usize {
        if let Some(&written) = self.written.get(&id) {
            return written;
        }
        let instruction = if self.graph.uses(id).is_constant() {
            self.constants.push(id);
            Instruction::Constant(self.constants.len() - 1)
        } else {
            self.profiles.push(id);
            Instruction::Profile(self.profiles.len() - 1)
        };
        let written = self.push(instruction);
        self.written.insert(id, written);
        written
    }

    /// Writes an instruction for each node that depends on a field. A product that is fused into a
    /// sum is also written on its own, which costs nothing because every engine removes dead code.
    fn write_all(&mut self, outputs: &[Id]) {
        for id in self.graph.reachable(outputs, |id| self.is_precomputed(id)) {
            if !self.is_precomputed(id) {
                let instruction = self.instruction(id);
                let written = self.push(instruction);
                self.written.insert(id, written);
            }
        }
    }

    fn instruction(&mut self, id: Id) -> Instruction {
        use Binary::{Add, Divide, Multiply, Power, Subtract};
        match self.graph.node(id) {
            Node::Number(_) => unreachable!("a number is precomputed"),
            Node::Operator(..) | Node::Flux(..) => unreachable!("every operator acts on a field"),
            Node::Symbol(symbol) => Instruction::Input(symbol),
            Node::Unary(function, operand) => Instruction::Unary(function, self.operand(operand)),
            Node::Binary(Add, term, product) if let Some([a, b]) = self.factors(product) => {
                Instruction::MulAdd(a, b, self.operand(term))
            }
            Node::Binary(Add, product, term) if let Some([a, b]) = self.factors(product) => {
                Instruction::MulAdd(a, b, self.operand(term))
            }
            Node::Binary(Subtract, term, product) if let Some([a, b]) = self.factors(product) => {
                Instruction::NegatedMulAdd(a, b, self.operand(term))
            }
            Node::Binary(Multiply, left, right)
                if let Some(fused) = self
                    .multiplied_out(left, right)
                    .or_else(|| self.multiplied_out(right, left)) =>
            {
                fused
            }
            Node::Binary(Divide, left, right) if self.is_precomputed(right) => {
                let one = self.graph.number(1.0);
                let inverse = self.graph.quotient(one, right);
                Instruction::Binary(Multiply, self.operand(left), self.operand(inverse))
            }
            Node::Binary(Power, base, exponent) => {
                // The exponent may be a parameter with an integer value. A negative base is then
                // valid, and the result has the sign `(-1)^exponent`.
                let minus_one = self.graph.number(-1.0);
                let sign = match self.is_precomputed(exponent) {
                    true => self.graph.binary(Power, minus_one, exponent),
                    false => self.graph.number(f64::NAN),
                };
                let [base, exponent, sign] = [base, exponent, sign].map(|id| self.operand(id));
                Instruction::Power { base, exponent, sign }
            }
            Node::Binary(operation, left, right) => {
                Instruction::Binary(operation, self.operand(left), self.operand(right))
            }
        }
    }

    /// The instructions of the two factors, if the node is a product that is not precomputed.
    fn factors(&mut self, id: Id) -> Option<[usize; 2]> {
        match self.graph.node(id) {
            Node::Binary(Binary::Multiply, left, right) if !self.is_precomputed(id) => {
                Some([self.operand(left), self.operand(right)])
            }
            _ => None,
        }
    }

    /// `factor (1 ± other)` as one instruction, if `sum` has that form.
    fn multiplied_out(&mut self, factor: Id, sum: Id) -> Option<Instruction> {
        let is_one = |id: Id| self.graph.value(id) == Some(1.0);
        let (fuse, other): (fn(usize, usize, usize) -> Instruction, _) = match self.graph.node(sum)
        {
            _ if self.is_precomputed(sum) => return None,
            Node::Binary(Binary::Add, one, other) if is_one(one) => (Instruction::MulAdd, other),
            Node::Binary(Binary::Add, other, one) if is_one(one) => (Instruction::MulAdd, other),
            Node::Binary(Binary::Subtract, one, other) if is_one(one) => {
                (Instruction::NegatedMulAdd, other)
            }
            _ => return None,
        };
        let [factor, other] = [factor, other].map(|id| self.operand(id));
        Some(fuse(factor, other, factor))
    }

    /// Writes a sum as a chain of fused multiply-adds. If possible, the chain begins with a
    /// reaction term that needs no multiplication.
    fn write_sum(&mut self, mut sum: Vec<(Id, Id)>) -> usize {
        let mut reaction =
            sum.iter().take_while(|part| !self.graph.uses(part.0).any(Uses::OPERATOR));
        let is_plain = |&(term, factor): &(Id, Id)| {
            [term, factor].iter().any(|&id| self.graph.value(id) == Some(1.0))
        };
        let (term, factor) = sum.remove(reaction.position(is_plain).unwrap_or(0));
        let mut total = match [term, factor].map(|id| self.graph.value(id)) {
            [Some(1.0), _] => self.operand(factor),
            [_, Some(1.0)] => self.operand(term),
            _ => {
                let [term, factor] = [term, factor].map(|id| self.operand(id));
                self.push(Instruction::Binary(Binary::Multiply, term, factor))
            }
        };
        for (term, factor) in sum {
            let instruction = match (self.graph.value(factor), self.factors(term)) {
                (Some(1.0), Some([a, b])) => Instruction::MulAdd(a, b, total),
                (Some(-1.0), Some([a, b])) => Instruction::NegatedMulAdd(a, b, total),
                (Some(1.0), None) => Instruction::Binary(Binary::Add, total, self.operand(term)),
                (Some(-1.0), None) => {
                    Instruction::Binary(Binary::Subtract, total, self.operand(term))
                }
                _ => Instruction::MulAdd(self.operand(term), self.operand(factor), total),
            };
            total = self.push(instruction);
        }
        total
    }
}
