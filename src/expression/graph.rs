//! The directed acyclic graph that holds every expression of a model. Equal subexpressions share
//! one node (hash consing). Every node comes after its operands, so no traversal needs recursion.

use std::collections::HashMap;
use std::ops::BitOr;

use strum::{EnumString, IntoStaticStr};

/// Integer powers up to this are expanded into products, which are fast and valid for a negative
/// base.
const MAX_EXPANDED_POWER: f64 = 64.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Id(pub(super) usize);

/// An input of an expression. Axes 0, 1 and 2 are x, y and z.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Symbol {
    Species(usize),
    Parameter(usize),
    Position(usize),
    /// The domain's extent along an axis.
    Side(usize),
    Time,
    /// The mesh spacing and the time step. Only engines use them, and a model cannot.
    Spacing,
    TimeStep,
    /// An operator applied to a species or, in an engine, to an auxiliary field.
    Operator(Operator, usize),
    /// In an engine, a flux with the fields that hold its coefficient and its potential.
    Flux(Flux, [usize; 2]),
    /// Gaussian noise that is white in space and time. Each occurrence has its own index.
    Noise(usize),
    /// A random number. Each occurrence has its own index, so that occurrences are independent.
    Random(Distribution, usize),
    /// The value at which Dirichlet walls hold a species for which none was given.
    WallValue(usize),
    /// In an engine, a field at the neighbour that is -1 or 1 points away along an axis.
    Beside {
        field: usize,
        axis: usize,
        by: isize,
    },
    /// In an engine, a number that tells how the walls meet a point's cell.
    Cut(Cut),
}

/// An axis may be followed by a direction along it, which is -1 or 1. `domain/rim.rs` explains all but
/// the first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Cut {
    /// It is 1 at the points next to a side of the box, and 0 elsewhere.
    Edge(usize, isize),
    /// It is 1 inside a shape, and 0 outside.
    Inside,
    /// The area of a face between two cells, if the rim has a fixed value and if it has a flux.
    Open(usize, isize),
    Face(usize, isize),
    Conductance(usize),
    Tilt(usize),
    Area(usize),
    Normal(usize),
    Offset(usize),
    Distance,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Operator {
    Laplacian,
    /// The first and the second derivative along an axis.
    Derivative(usize),
    Second(usize),
    /// The sum of the four nearest points. Only engines use it, and a model cannot.
    Neighbours,
}

/// The operator `div(c grad(e))`, for a coefficient c and a potential e.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Flux {
    /// The one axis along which it acts, unless it acts along all.
    pub axis: Option<usize>,
    /// Whether c on a face is at most twice its value at the point that the flux drains.
    pub is_limited: bool,
}

impl Flux {
    /// What the operator is if its coefficient is 1.
    pub fn second_derivative(self) -> Operator {
        self.axis.map_or(Operator::Laplacian, Operator::Second)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Distribution {
    Uniform,
    Normal,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumString, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Function {
    #[strum(serialize = "-")]
    Negate,
    Exp,
    Log,
    Sqrt,
    Abs,
    Tanh,
    Cosh,
    Sin,
    Cos,
    /// The Heaviside function: 1 for `x >= 0`, and 0 otherwise.
    Step,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Binary {
    Add,
    Subtract,
    Multiply,
    Divide,
    Power,
    Min,
    Max,
    /// The right operand where the left one is positive, and elsewhere 0, even if the right one is NaN.
    Masked,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Node {
    /// The bits of a float64.
    Number(u64),
    Symbol(Symbol),
    Unary(Function, Id),
    Binary(Binary, Id, Id),
    /// An operator applied to anything but a single species.
    Operator(Operator, Id),
    /// A flux with its coefficient and its potential.
    Flux(Flux, Id, Id),
}

/// The set of things that an expression depends on, other than the constants of a cell.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Uses(u8);

impl Uses {
    pub const SPECIES: Self = Self(1);
    pub const OPERATOR: Self = Self(2);
    pub const SPACE: Self = Self(4);
    pub const RANDOM: Self = Self(8);
    pub const TIME: Self = Self(16);
    pub const NOISE: Self = Self(32);
    pub const FIELD: Self = Self(Self::SPECIES.0 | Self::OPERATOR.0);

    pub fn any(self, of: Self) -> bool {
        self.0 & of.0 != 0
    }

    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub fn is_constant(self) -> bool {
        self.0 == 0
    }

    /// Whether it has the same value at every point.
    pub fn is_uniform(self) -> bool {
        self.without(Self::TIME).is_constant()
    }
}

impl BitOr for Uses {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl Function {
    pub fn of(self, value: f64) -> f64 {
        match self {
            Self::Negate => -value,
            Self::Exp => value.exp(),
            Self::Log => value.ln(),
            Self::Sqrt => value.sqrt(),
            Self::Abs => value.abs(),
            Self::Tanh => value.tanh(),
            Self::Cosh => value.cosh(),
            Self::Sin => value.sin(),
            Self::Cos => value.cos(),
            Self::Step => f64::from(value >= 0.0),
        }
    }
}

impl Binary {
    pub fn of(self, left: f64, right: f64) -> f64 {
        match self {
            Self::Add => left + right,
            Self::Subtract => left - right,
            Self::Multiply => left * right,
            Self::Divide => left / right,
            Self::Power => left.powf(right),
            // `f64::min` and `f64::max` would hide a NaN by returning the other operand.
            Self::Min | Self::Max if left.is_nan() || right.is_nan() => f64::NAN,
            Self::Min => left.min(right),
            Self::Max => left.max(right),
            Self::Masked => {
                if left > 0.0 {
                    right
                } else {
                    0.0
                }
            }
        }
    }
}

impl Node {
    pub(super) fn operands(self) -> impl Iterator<Item = Id> {
        let operands = match self {
            Self::Number(_) | Self::Symbol(_) => [None, None],
            Self::Unary(_, operand) | Self::Operator(_, operand) => [Some(operand), None],
            Self::Binary(_, left, right) | Self::Flux(_, left, right) => [Some(left), Some(right)],
        };
        operands.into_iter().flatten()
    }

    /// The same operation on other operands.
    pub(super) fn renumbered(self, new: impl Fn(Id) -> Id) -> Self {
        match self {
            Self::Number(_) | Self::Symbol(_) => self,
            Self::Unary(function, operand) => Self::Unary(function, new(operand)),
            Self::Binary(operation, left, right) => Self::Binary(operation, new(left), new(right)),
            Self::Operator(operator, operand) => Self::Operator(operator, new(operand)),
            Self::Flux(flux, factor, of) => Self::Flux(flux, new(factor), new(of)),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Graph {
    /// Each node, with what it depends on and the highest order of derivative in it.
    nodes: Vec<(Node, Uses, u32)>,
    ids: HashMap<Node, Id>,
}

impl Graph {
    pub fn node(&self, id: Id) -> Node {
        self.nodes[id.0].0
    }

    pub fn uses(&self, id: Id) -> Uses {
        self.nodes[id.0].1
    }

    /// The highest order of spatial derivative that acts on a field in this expression.
    pub fn order(&self, id: Id) -> u32 {
        self.nodes[id.0].2
    }

    pub fn is_operator(&self, id: Id) -> bool {
        matches!(
            self.node(id),
            Node::Operator(..)
                | Node::Flux(..)
                | Node::Symbol(Symbol::Operator(..) | Symbol::Flux(..))
        )
    }

    /// The value of an expression that is a plain number.
    pub fn value(&self, id: Id) -> Option<f64> {
        match self.node(id) {
            Node::Number(bits) => Some(f64::from_bits(bits)),
            _ => None,
        }
    }

    pub fn number(&mut self, value: f64) -> Id {
        self.insert(Node::Number((value + 0.0).to_bits()))
    }

    pub fn symbol(&mut self, symbol: Symbol) -> Id {
        self.insert(Node::Symbol(symbol))
    }

    pub fn unary(&mut self, function: Function, operand: Id) -> Id {
        match (function, self.node(operand)) {
            (_, Node::Number(bits)) => self.number(function.of(f64::from_bits(bits))),
            (Function::Negate, Node::Unary(Function::Negate, inner)) => inner,
            _ => self.insert(Node::Unary(function, operand)),
        }
    }

    pub fn binary(&mut self, operation: Binary, left: Id, right: Id) -> Id {
        use Binary::{Add, Divide, Multiply, Power, Subtract};
        match (operation, self.value(left), self.value(right)) {
            (_, Some(left), Some(right)) => self.number(operation.of(left, right)),
            (Add, Some(0.0), _)
            | (Multiply, Some(1.0), _)
            | (Multiply | Binary::Masked, _, Some(0.0)) => right,
            (Add | Subtract, _, Some(0.0))
            | (Multiply | Divide, _, Some(1.0))
            | (Multiply | Divide, Some(0.0), _) => left,
            (Subtract, Some(0.0), _) | (Multiply, Some(-1.0), _) => self.negative(right),
            (Multiply, _, Some(-1.0)) => self.negative(left),
            (Power, _, Some(0.5)) => self.unary(Function::Sqrt, left),
            (Power, _, Some(power))
                if power.fract() == 0.0 && power.abs() <= MAX_EXPANDED_POWER =>
            {
                self.integer_power(left, power as i32)
            }
            (Add | Multiply, ..) => {
                self.insert(Node::Binary(operation, left.min(right), left.max(right)))
            }
            _ => self.insert(Node::Binary(operation, left, right)),
        }
    }

    pub fn negative(&mut self, operand: Id) -> Id {
        self.unary(Function::Negate, operand)
    }

    pub fn sum(&mut self, left: Id, right: Id) -> Id {
        self.binary(Binary::Add, left, right)
    }

    pub fn difference(&mut self, left: Id, right: Id) -> Id {
        self.binary(Binary::Subtract, left, right)
    }

    pub fn product(&mut self, left: Id, right: Id) -> Id {
        self.binary(Binary::Multiply, left, right)
    }

    pub fn quotient(&mut self, left: Id, right: Id) -> Id {
        self.binary(Binary::Divide, left, right)
    }

    fn integer_power(&mut self, base: Id, power: i32) -> Id {
        let one = self.number(1.0);
        let mut result = one;
        for bit in (0..u32::BITS).rev() {
            result = self.product(result, result);
            if power.unsigned_abs() >> bit & 1 == 1 {
                result = self.product(result, base);
            }
        }
        if power < 0 { self.quotient(one, result) } else { result }
    }

    pub(super) fn insert(&mut self, node: Node) -> Id {
        if let Some(&id) = self.ids.get(&node) {
            return id;
        }
        let own = match node {
            Node::Symbol(Symbol::Species(_)) => Uses::SPECIES,
            Node::Symbol(Symbol::Operator(..) | Symbol::Flux(..) | Symbol::Beside { .. })
            | Node::Operator(..)
            | Node::Flux(..) => Uses::OPERATOR,
            Node::Symbol(Symbol::Time) => Uses::TIME,
            Node::Symbol(Symbol::Noise(_)) => Uses::NOISE,
            Node::Symbol(Symbol::Position(_) | Symbol::Side(_) | Symbol::Cut(_)) => Uses::SPACE,
            Node::Symbol(Symbol::Random(..)) => Uses::RANDOM,
            _ => Uses::default(),
        };
        let uses = node.operands().fold(own, |uses, operand| uses | self.uses(operand));
        let inner = node.operands().map(|operand| self.order(operand)).max().unwrap_or(0);
        let order = match node {
            Node::Symbol(Symbol::Operator(operator, _)) | Node::Operator(operator, _) => {
                inner + if matches!(operator, Operator::Derivative(_)) { 1 } else { 2 }
            }
            Node::Flux(_, _, potential) => (inner + 1).max(self.order(potential) + 2),
            _ => inner,
        };
        let id = Id(self.nodes.len());
        self.nodes.push((node, uses, order));
        self.ids.insert(node, id);
        id
    }

    /// The largest constant subexpressions of `outputs`.
    pub fn constant_operands(&self, outputs: &[Id]) -> Vec<Id> {
        let is_constant = |id: Id| self.uses(id).is_constant();
        self.reachable(outputs, is_constant).into_iter().filter(|&id| is_constant(id)).collect()
    }

    /// The nodes that `outputs` depend on, with operands before their uses. The search does not
    /// descend below a node that `is_leaf`.
    pub fn reachable(&self, outputs: &[Id], is_leaf: impl Fn(Id) -> bool) -> Vec<Id> {
        let mut needed = vec![false; self.nodes.len()];
        outputs.iter().for_each(|output| needed[output.0] = true);
        for id in (0..self.nodes.len()).rev().map(Id) {
            if needed[id.0] && !is_leaf(id) {
                self.node(id).operands().for_each(|operand| needed[operand.0] = true);
            }
        }
        (0..self.nodes.len()).filter(|&index| needed[index]).map(Id).collect()
    }

    /// Rebuilds `expression`, replacing each symbol for which `instead` returns a node.
    pub fn substituted(
        &mut self,
        expression: Id,
        instead: impl Fn(&mut Self, Symbol) -> Option<Id>,
    ) -> Id {
        self.rebuilt(expression, |graph, _, node| match node {
            Node::Symbol(symbol) => instead(graph, symbol),
            _ => None,
        })
    }

    /// Rebuilds `expression` from its leaves up. `instead` gets the old id of each node, and that
    /// node with its new operands, and may return a replacement.
    pub fn rebuilt(
        &mut self,
        expression: Id,
        mut instead: impl FnMut(&mut Self, Id, Node) -> Option<Id>,
    ) -> Id {
        let mut new = HashMap::new();
        for id in self.reachable(&[expression], |_| false) {
            let node = self.node(id).renumbered(|operand| new[&operand]);
            let replacement = instead(self, id, node).unwrap_or_else(|| match node {
                Node::Unary(function, operand) => self.unary(function, operand),
                Node::Binary(operation, left, right) => self.binary(operation, left, right),
                Node::Operator(_, operand) | Node::Flux(_, _, operand)
                    if self.uses(operand).is_uniform() =>
                {
                    self.number(0.0)
                }
                _ => self.insert(node),
            });
            new.insert(id, replacement);
        }
        new[&expression]
    }
}
