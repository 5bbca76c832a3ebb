//! Giving the names in a model's expressions their meaning, and pointing at what has none.

use std::f64::consts::PI;

use serde_json::Value;

use crate::error::{Error, Result, bad_input, nearest};
use crate::expression::{
    Binary, Distribution, Function, Graph, Id, Item, Mistake, Node, Symbol, Uses, is_name, parse,
    plain_name,
};

/// Of species, parameters and shared expressions together.
const MAX_NAMES: usize = 256;
const MAX_NAME_LENGTH: usize = 64;
pub(super) const RESERVED: [&str; 10] =
    ["x", "y", "z", "Lx", "Ly", "Lz", "pi", "π", "rand", "randn"];

/// Where an expression stands, which decides what it may hold.
#[derive(Clone, Copy, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Role {
    Equation,
    Parameter,
    Let,
    Start,
    Wall,
    /// The left and the right side of `--total`.
    Sum,
    Total,
    /// Whose mean is tracked.
    Series,
    /// Of a panel of a figure.
    Title,
}

impl Role {
    fn forbidden(self) -> Uses {
        match self {
            Self::Equation => Uses::RANDOM,
            Self::Parameter => Uses::FIELD | Uses::RANDOM,
            Self::Let => Uses::default(),
            Self::Start => Uses::FIELD,
            Self::Series => Uses::OPERATOR | Uses::RANDOM,
            Self::Sum => Uses::OPERATOR | Uses::RANDOM | Uses::SPACE,
            Self::Wall | Self::Total | Self::Title => Uses::FIELD | Uses::RANDOM | Uses::SPACE,
        }
    }
}

enum Meaning {
    Written(Role, String),
    /// Being worked out, so that to meet it again is to have gone round in a circle.
    Pending,
    Known(Id),
}

struct Definition {
    name: String,
    meaning: Meaning,
    is_used: bool,
}

#[derive(Default)]
pub(super) struct Definitions {
    pub graph: Graph,
    list: Vec<Definition>,
    random_numbers: usize,
}

/// The text of an entry of a model's table.
pub(super) fn text_of(name: &str, value: &Value) -> Result<String> {
    match value {
        Value::String(text) => Ok(text.clone()),
        Value::Number(number) => Ok(number.to_string()),
        _ => Err(bad_input!(
            "{name} must be a finite number or an expression in quotes; sweep it with --set {name}=VALUES"
        )),
    }
}

impl Definitions {
    pub fn define_symbol(&mut self, name: &str, symbol: Symbol) -> Result<()> {
        let id = self.graph.symbol(symbol);
        self.define(name, Meaning::Known(id))
    }

    pub fn define_text(&mut self, name: &str, role: Role, text: String) -> Result<()> {
        self.define(name, Meaning::Written(role, text))
    }

    fn define(&mut self, name: &str, meaning: Meaning) -> Result<()> {
        let name = plain_name(name);
        if !is_name(&name) || name.chars().count() > MAX_NAME_LENGTH {
            return Err(bad_input!(
                "{name:.80?} is not a name; use up to {MAX_NAME_LENGTH} letters, digits and _, with a letter first"
            ));
        }
        if RESERVED.contains(&&name[..]) {
            return Err(bad_input!(
                "the name {name} is taken: {} have their own meaning; choose another",
                RESERVED.join(", ")
            ));
        }
        if self.find(&name).is_some() {
            return Err(bad_input!(
                "{name} is defined twice among the species, the parameters and [let]; rename one"
            ));
        }
        if self.list.len() == MAX_NAMES {
            return Err(bad_input!("the model is over the limit of {MAX_NAMES} names"));
        }
        self.list.push(Definition { name, meaning, is_used: false });
        Ok(())
    }

    fn find(&self, name: &str) -> Option<usize> {
        self.list.iter().position(|definition| definition.name == name)
    }

    /// Whether any expression that has been read so far depends on this name.
    pub fn is_used(&self, name: &str) -> bool {
        self.find(name).is_some_and(|index| self.list[index].is_used)
    }

    /// The expression that a defined name stands for. `None` if it is defined through itself.
    pub fn meaning(&mut self, name: &str) -> Result<Option<Id>> {
        let index = self.find(name).expect("the name is defined");
        let id = match std::mem::replace(&mut self.list[index].meaning, Meaning::Pending) {
            Meaning::Pending => return Ok(None),
            Meaning::Known(id) => id,
            Meaning::Written(role, text) => self.read(role, name, &text)?,
        };
        self.list[index].meaning = Meaning::Known(id);
        Ok(Some(id))
    }

    /// Reads the expression that has this role for `owner`.
    pub fn read(&mut self, role: Role, owner: &str, text: &str) -> Result<Id> {
        let explain = |mistake: Mistake| -> Error {
            let place = match role {
                Role::Parameter => format!("the parameter {owner}"),
                Role::Let => format!("{owner} of [let]"),
                Role::Series | Role::Title => owner.to_owned(),
                Role::Sum => "--total".into(),
                _ => format!("the {role} of {owner}"),
            };
            bad_input!("in {place}, {}", mistake.shown_in(text))
        };
        let mut results: Vec<Id> = Vec::new();
        for (item, span) in parse(text).map_err(explain)? {
            let outcome = match item {
                Item::Name(name) => self.named(&name, role)?,
                other => self.apply(other, &mut results),
            };
            let allowed = outcome.and_then(|id| self.allowed(id, role));
            let id = allowed.map_err(|problem| explain(Mistake::new(span, problem)))?;
            results.push(id);
        }
        Ok(results[0])
    }

    fn allowed(&self, id: Id, role: Role) -> std::result::Result<Id, String> {
        let is_wrong = |uses: Uses| role.forbidden().any(uses) && self.graph.uses(id).any(uses);
        let may_hold_species = matches!(role, Role::Series | Role::Sum);
        if may_hold_species && is_wrong(Uses::OPERATOR) {
            Err(format!("a {role} cannot hold lap or a derivative"))
        } else if !may_hold_species && is_wrong(Uses::FIELD) {
            Err(format!("a {role} cannot depend on a species"))
        } else if is_wrong(Uses::RANDOM) {
            Err("random numbers may stand only in a start".into())
        } else if is_wrong(Uses::SPACE) {
            Err(format!("a {role} cannot vary in space"))
        } else {
            Ok(id)
        }
    }

    /// The outer error lies in another expression, and the inner one at this name.
    fn named(&mut self, name: &str, role: Role) -> Result<std::result::Result<Id, String>> {
        if let Some(index) = self.find(name) {
            self.list[index].is_used = true;
            return Ok(self.meaning(name)?.ok_or(format!("{name} is defined through itself")));
        }
        let symbol = match (name, RESERVED.iter().position(|&reserved| reserved == name)) {
            ("pi" | "π", _) => return Ok(Ok(self.graph.number(PI))),
            ("rand", _) => Symbol::Random(Distribution::Uniform, self.random_numbers),
            ("randn", _) => Symbol::Random(Distribution::Normal, self.random_numbers),
            (_, Some(axis @ 0..3)) => Symbol::Position(axis),
            (_, Some(side)) => Symbol::Side(side - 3),
            (_, None) => return Ok(Err(self.unknown(name, role))),
        };
        self.random_numbers += 1;
        Ok(Ok(self.graph.symbol(symbol)))
    }

    fn unknown(&self, name: &str, role: Role) -> String {
        let known: Vec<_> = self.list.iter().map(|definition| &definition.name[..]).collect();
        let halves = name.char_indices().map(|(place, _)| name.split_at(place));
        let mut products = halves.filter(|(a, b)| known.contains(a) && known.contains(b));
        let guess = match (name, products.next(), nearest(name, &known)) {
            ("t", ..) => "Equations cannot depend on time. ".into(),
            ("e", ..) => "For a power of e, write exp(a). ".into(),
            (_, Some((a, b)), Some(near)) => format!("Did you mean \"{near}\", or {a}*{b}? "),
            (_, Some((a, b)), None) => format!("Did you mean {a}*{b}? "),
            (_, None, Some(near)) => format!("Did you mean \"{near}\"? "),
            (_, None, None) => String::new(),
        };
        let cure = match role {
            Role::Series | Role::Title => "Use".into(),
            _ => format!("Give it a value with --set {name}=VALUE, or use"),
        };
        format!("the name \"{name}\" is unknown. {guess}{cure} one of: {}", known.join(", "))
    }

    /// Carries out one item on the `results` before it. Operators must enter an equation linearly,
    /// with factors that hold no species.
    fn apply(&mut self, item: Item, results: &mut Vec<Id>) -> std::result::Result<Id, String> {
        const IN_FUNCTION: &str =
            "lap, d_dx and d_dy cannot stand inside a function, a power or a divisor";
        let mut take = || results.pop().expect("the parser has counted the operands");
        let graph = &mut self.graph;
        match item {
            Item::Number(value) => Ok(graph.number(value)),
            Item::Name(_) => unreachable!("names are looked up"),
            Item::Operator(operator) => match graph.node(take()) {
                Node::Symbol(Symbol::Species(species)) => {
                    Ok(graph.symbol(Symbol::Operator(operator, species)))
                }
                _ => Err("an operator acts on one species; write a*lap(u) + lap(v)".into()),
            },
            Item::Unary(function) => match take() {
                id if function != Function::Negate && graph.uses(id).any(Uses::OPERATOR) => {
                    Err(IN_FUNCTION.into())
                }
                id => Ok(graph.unary(function, id)),
            },
            Item::Binary(operation) => {
                let right = take();
                let left = take();
                let has_operator = [left, right].map(|id| graph.uses(id).any(Uses::OPERATOR));
                let factor = match (operation, has_operator) {
                    (Binary::Add | Binary::Subtract, _) | (_, [false, false]) => None,
                    (Binary::Multiply | Binary::Divide, [true, false]) => Some(right),
                    (Binary::Multiply, _) => Some(left),
                    _ => return Err(IN_FUNCTION.into()),
                };
                if factor.is_some_and(|factor| graph.uses(factor).any(Uses::FIELD)) {
                    return Err(
                        "a species stands in the factor of an operator, which may hold only parameters"
                            .into(),
                    );
                }
                Ok(graph.binary(operation, left, right))
            }
        }
    }
}
