//! Giving the names in a model's expressions their meaning, and pointing at what has none.

use std::f64::consts::PI;

use super::value::{self, MAX_ORDER, STRAY_VECTOR, Value};
use crate::error::{Error, Result, bad_input, nearest};
use crate::expression::{
    Distribution, Graph, Id, Item, Mistake, NO_OPERAND, Operator, Symbol, Uses, is_name, parse,
    plain_name,
};

/// Of species, parameters and shared expressions together.
const MAX_NAMES: usize = 256;
const MAX_NAME_LENGTH: usize = 64;
/// The built-in names but `t`. Any of them gives way to a name that the model defines.
pub(super) const BUILT_IN_NAMES: [&str; 10] =
    ["x", "y", "z", "Lx", "Ly", "Lz", "pi", "π", "rand", "randn"];

/// Where an expression stands, which decides what it may hold.
#[derive(Clone, Copy, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Role {
    Equation,
    Parameter,
    Let,
    Start,
    /// A fixed value at a wall, and a flux or a slope there.
    Wall,
    Flux,
    Shape,
    Growth,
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
            Self::Parameter => Uses::FIELD | Uses::RANDOM | Uses::NOISE,
            Self::Let => Uses::default(),
            Self::Start => Uses::FIELD | Uses::NOISE,
            Self::Series | Self::Flux => Uses::OPERATOR | Uses::RANDOM | Uses::NOISE,
            Self::Sum => Self::Series.forbidden() | Uses::SPACE | Uses::TIME,
            Self::Wall => Self::Series.forbidden() | Uses::FIELD,
            Self::Shape => Self::Wall.forbidden() | Uses::TIME,
            Self::Growth => Self::Wall.forbidden() | Uses::SPACE,
            Self::Total | Self::Title => Self::Sum.forbidden() | Uses::FIELD,
        }
    }
}

enum Meaning {
    Written(Role, String),
    /// Being worked out, so that to meet it again is to have gone round in a circle.
    Pending,
    Known(Value),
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
    noises: usize,
}

/// The text of an entry of a model's table.
pub(super) fn text_of(name: &str, value: &serde_json::Value) -> Result<String> {
    match value {
        serde_json::Value::String(text) => Ok(text.clone()),
        serde_json::Value::Number(number) => Ok(number.to_string()),
        _ => Err(bad_input!(
            "{name} must be a finite number or an expression in quotes; sweep it with --set {name}=VALUES"
        )),
    }
}

impl Definitions {
    pub fn define_symbol(&mut self, name: &str, symbol: Symbol) -> Result<()> {
        let id = self.graph.symbol(symbol);
        self.define(name, Meaning::Known(Value::Scalar(id)))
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
    pub fn meaning(&mut self, name: &str) -> Result<Option<Value>> {
        let index = self.find(name).expect("the name is defined");
        let value = match std::mem::replace(&mut self.list[index].meaning, Meaning::Pending) {
            Meaning::Pending => return Ok(None),
            Meaning::Known(value) => value,
            Meaning::Written(role, text) => self.evaluate(role, name, &text)?,
        };
        self.list[index].meaning = Meaning::Known(value.clone());
        Ok(Some(value))
    }

    /// Reads the expression that has this role for `owner`.
    pub fn read(&mut self, role: Role, owner: &str, text: &str) -> Result<Id> {
        Ok(self.evaluate(role, owner, text)?.parts()[0])
    }

    /// The same, where a shared expression may also be a vector.
    fn evaluate(&mut self, role: Role, owner: &str, text: &str) -> Result<Value> {
        let explain = |mistake: Mistake| -> Error {
            let place = match role {
                Role::Parameter => format!("the parameter {owner}"),
                Role::Let => format!("{owner} of [let]"),
                Role::Series | Role::Title | Role::Shape | Role::Growth => owner.to_owned(),
                Role::Sum => "--total".into(),
                _ => format!("the {role} of {owner}"),
            };
            bad_input!("in {place}, {}", mistake.shown_in(text))
        };
        let (mut results, mut last) = (Vec::new(), 0..0);
        for (item, span) in parse(text).map_err(explain)? {
            let outcome = match item {
                Item::Name(name) => self.named(&name, role)?,
                Item::Noise => {
                    self.noises += 1;
                    Ok(Value::Scalar(self.graph.symbol(Symbol::Noise(self.noises - 1))))
                }
                other => value::apply(&mut self.graph, other, &mut results),
            };
            let allowed = outcome.and_then(|value| {
                value.parts().into_iter().try_for_each(|id| self.allow(id, role)).map(|()| value)
            });
            results.push(allowed.map_err(|problem| explain(Mistake::new(span.clone(), problem)))?);
            last = span;
        }
        match results.remove(0) {
            Value::Vector(_) if role != Role::Let => Err(explain(Mistake::new(last, STRAY_VECTOR))),
            value => Ok(value),
        }
    }

    fn allow(&self, id: Id, role: Role) -> std::result::Result<(), String> {
        let is_wrong = |uses: Uses| role.forbidden().any(uses) && self.graph.uses(id).any(uses);
        let may_hold_species = matches!(role, Role::Series | Role::Sum | Role::Flux);
        if may_hold_species && is_wrong(Uses::OPERATOR) {
            Err(format!("a {role} cannot hold lap or a derivative"))
        } else if role == Role::Wall && is_wrong(Uses::FIELD) {
            Err("a fixed value cannot depend on a species, though a flux(...) can".into())
        } else if !may_hold_species && is_wrong(Uses::FIELD) {
            Err(format!("a {role} cannot depend on a species"))
        } else if is_wrong(Uses::RANDOM) {
            Err("rand and randn may stand only in a start; in an equation, write noise()".into())
        } else if is_wrong(Uses::NOISE) {
            Err("noise() may stand only in an equation or under [let]; in a start, write randn"
                .into())
        } else if is_wrong(Uses::SPACE) {
            Err(format!("a {role} cannot vary in space"))
        } else if is_wrong(Uses::TIME) {
            Err(format!("a {role} cannot depend on time"))
        } else if self.graph.order(id) > MAX_ORDER {
            let order = self.graph.order(id);
            Err(format!("this makes a derivative of order {order}, and the limit is {MAX_ORDER}"))
        } else {
            Ok(())
        }
    }

    /// The outer error lies in another expression, and the inner one at this name.
    fn named(&mut self, name: &str, role: Role) -> Result<std::result::Result<Value, String>> {
        if let Some(index) = self.find(name) {
            self.list[index].is_used = true;
            return Ok(self.meaning(name)?.ok_or(format!("{name} is defined through itself")));
        }
        if let Some((operand, operators)) =
            as_derivative(name).filter(|it| self.find(it.0).is_some())
        {
            let apply = |graph: &mut Graph, value, operator| {
                value::apply(graph, Item::Operator(operator), &mut vec![value])
            };
            let operand = self.named(operand, role)?;
            return Ok(operators
                .into_iter()
                .take(MAX_ORDER as usize + 1)
                .fold(operand, |value, it| apply(&mut self.graph, value?, it)));
        }
        let symbol = match (name, BUILT_IN_NAMES.iter().position(|&known| known == name)) {
            ("pi" | "π", _) => return Ok(Ok(Value::Scalar(self.graph.number(PI)))),
            ("t", _) => Symbol::Time,
            ("rand", _) => Symbol::Random(Distribution::Uniform, self.random_numbers),
            ("randn", _) => Symbol::Random(Distribution::Normal, self.random_numbers),
            (_, Some(axis @ 0..3)) => Symbol::Position(axis),
            (_, Some(side)) => Symbol::Side(side - 3),
            (_, None) => return Ok(Err(self.unknown(name, role))),
        };
        self.random_numbers += 1;
        Ok(Ok(Value::Scalar(self.graph.symbol(symbol))))
    }

    fn unknown(&self, name: &str, role: Role) -> String {
        if ["lap", "laplace", "d_dx", "d_dy", "d_dz"].contains(&name) {
            return NO_OPERAND.into();
        }
        let known: Vec<_> = self.list.iter().map(|definition| &definition.name[..]).collect();
        let halves = name.char_indices().map(|(place, _)| name.split_at(place));
        let mut products = halves.filter(|(a, b)| known.contains(a) && known.contains(b));
        let guess = match (name, products.next(), nearest(name, &known)) {
            _ if ["rand", "randn", "noise"].contains(&&name.to_lowercase()[..]) => {
                "Write noise() in an equation, and rand or randn in a start. ".into()
            }
            _ if name.strip_suffix("_t").is_some_and(|it| known.contains(&it)) => {
                "A time derivative can stand only on the left; give it an equation of its own. "
                    .into()
            }
            ("i" | "j" | "I", ..) => {
                "Species are real, so give the real and the imaginary part an equation each. "
                    .into()
            }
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
}

/// Reads a name such as `Δu` or `u_xx` as another name and the operators that act on it.
pub(super) fn as_derivative(name: &str) -> Option<(&str, Vec<Operator>)> {
    if let Some(operand) = name.strip_prefix('Δ') {
        return Some((operand, vec![Operator::Laplacian]));
    }
    let (operand, axes) = name.rsplit_once('_').filter(|(_, axes)| !axes.is_empty())?;
    let operators = axes.chars().map(|axis| "xyz".find(axis).map(Operator::Derivative));
    Some((operand, operators.collect::<Option<_>>()?))
}
