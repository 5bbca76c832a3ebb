//! A recursive-descent parser for expressions. It is written by hand so that it can give specific
//! advice for each common mistake.

use super::mistake::{CharRange, Mistake};
use super::tokens::{Token, tokens};
use super::{Binary, Composite, Function, Operator};
use crate::error::nearest;

/// The maximum length of an expression, in characters.
pub(super) const MAX_LENGTH: usize = 4000;
/// The maximum depth to which brackets, calls, signs and powers may be nested.
pub(super) const MAX_NESTING: usize = 64;
const FUNCTION_NAMES: [&str; 24] = [
    "exp", "log", "sqrt", "pow", "abs", "sign", "step", "min", "max", "sin", "cos", "tan", "atan",
    "sinh", "cosh", "tanh", "lap", "d_dx", "d_dy", "d_dz", "div", "grad", "dot", "noise",
];

/// One item of an expression in postfix order. It takes its operands from the results before it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Item {
    Number(f64),
    Name(String),
    Unary(Function),
    Binary(Binary),
    Composite(Composite),
    Operator(Operator),
    Gradient,
    Divergence,
    Dot,
    Noise,
}

impl Item {
    /// The number of its operands.
    pub fn arity(&self) -> usize {
        match self {
            Self::Number(_) | Self::Name(_) | Self::Noise => 0,
            Self::Binary(_) | Self::Dot => 2,
            _ => 1,
        }
    }
}

type Parsed = Result<(), Mistake>;

pub(crate) fn parse(text: &str) -> Result<Vec<(Item, CharRange)>, Mistake> {
    let text: Vec<char> = text.chars().take(MAX_LENGTH + 1).collect();
    if text.len() > MAX_LENGTH {
        let problem = format!(
            "the expression is over the limit of {MAX_LENGTH} characters; define parts of it under [let]"
        );
        return Err(Mistake::new(MAX_LENGTH..MAX_LENGTH + 1, problem));
    }
    let mut parser = Parser { tokens: tokens(&text)?, next: 0, nesting: 0, items: Vec::new() };
    parser.sum()?;
    match parser.take() {
        (Token::End, _) => Ok(parser.items),
        (Token::Sign(','), span) => Err(Mistake::new(
            span,
            "a comma is allowed only between the arguments of a function; write decimals as 0.5",
        )),
        (_, span) => Err(Mistake::new(span, "this bracket closes nothing")),
    }
}

struct Parser {
    tokens: Vec<(Token, CharRange)>,
    next: usize,
    nesting: usize,
    items: Vec<(Item, CharRange)>,
}

impl Parser {
    fn peek(&self) -> (Token, CharRange) {
        self.tokens[self.next.min(self.tokens.len() - 1)].clone()
    }

    fn take(&mut self) -> (Token, CharRange) {
        let token = self.peek();
        self.next += 1;
        token
    }

    fn sum(&mut self) -> Parsed {
        self.product()?;
        while let (Token::Sign(sign @ ('+' | '-')), span) = self.peek() {
            self.take();
            self.product()?;
            let operation = if sign == '+' { Binary::Add } else { Binary::Subtract };
            self.items.push((Item::Binary(operation), span));
        }
        Ok(())
    }

    fn product(&mut self) -> Parsed {
        self.signed()?;
        loop {
            let (token, span) = self.peek();
            let operation = match token {
                Token::Sign('*') => Binary::Multiply,
                Token::Sign('/') => Binary::Divide,
                Token::Sign('+' | '-' | ',' | ')' | ']' | '}') | Token::End => return Ok(()),
                _ => return Err(Mistake::new(span, "a * is missing before this")),
            };
            self.take();
            self.signed()?;
            self.items.push((Item::Binary(operation), span));
        }
    }

    /// Parses one level of nesting deeper.
    fn nested(&mut self, part: fn(&mut Self) -> Parsed) -> Parsed {
        if self.nesting == MAX_NESTING {
            let problem = format!(
                "the nesting is over the limit of {MAX_NESTING} levels; define parts of the expression under [let]"
            );
            return Err(Mistake::new(self.peek().1, problem));
        }
        self.nesting += 1;
        part(self)?;
        self.nesting -= 1;
        Ok(())
    }

    /// As in mathematics, `-a^2` is `-(a^2)`, and `a^b^c` is `a^(b^c)`.
    fn signed(&mut self) -> Parsed {
        self.nested(|parser| {
            let (Token::Sign(sign @ ('+' | '-')), span) = parser.peek() else {
                return parser.power();
            };
            parser.take();
            parser.signed()?;
            parser.items.extend((sign == '-').then_some((Item::Unary(Function::Negate), span)));
            Ok(())
        })
    }

    fn power(&mut self) -> Parsed {
        let has_prefix =
            matches!(self.peek().0, Token::Laplacians(_) | Token::Gradient | Token::Divergence);
        self.operand()?;
        let (token, span) = self.peek();
        match token {
            Token::Sign('^') | Token::Superscript(_) if has_prefix => {
                let problem = "a power after ∇ is ambiguous; write lap(u^2) or lap(u)^2";
                return Err(Mistake::new(span, problem));
            }
            Token::Sign('^') => {
                self.take();
                self.signed()?;
            }
            Token::Superscript(power) => {
                self.take();
                self.items.push((Item::Number(power), span.clone()));
            }
            _ => return Ok(()),
        }
        self.items.push((Item::Binary(Binary::Power), span));
        Ok(())
    }

    fn operand(&mut self) -> Parsed {
        let (token, span) = self.take();
        let item = match token {
            Token::Number(value) => Item::Number(value),
            Token::Name(name) if self.peek().0 == Token::Sign('(') => self.call(&name, &span)?,
            Token::Name(name) => Item::Name(name),
            Token::Laplacians(count) => {
                let laplacians = vec![Item::Operator(Operator::Laplacian); count];
                return self.after_prefix(laplacians, span);
            }
            Token::Gradient => return self.after_prefix(vec![Item::Gradient], span),
            Token::Divergence => return self.after_prefix(vec![Item::Divergence], span),
            Token::Sign(opening @ ('(' | '[' | '{')) => {
                self.sum()?;
                return self.close(opening, span);
            }
            Token::End => return Err(Mistake::new(span, "the expression ends too soon")),
            _ => return Err(Mistake::new(span, "a number or a name is expected here")),
        };
        self.items.push((item, span));
        Ok(())
    }

    /// Parses the arguments of a call, and returns the operation to apply to them.
    fn call(&mut self, name: &str, span: &CharRange) -> Result<Item, Mistake> {
        let item = match name {
            "lap" | "laplace" | "laplacian" | "Δ" => Item::Operator(Operator::Laplacian),
            "d_dx" => Item::Operator(Operator::Derivative(0)),
            "d_dy" => Item::Operator(Operator::Derivative(1)),
            "d_dz" => Item::Operator(Operator::Derivative(2)),
            "min" => Item::Binary(Binary::Min),
            "max" => Item::Binary(Binary::Max),
            "pow" => Item::Binary(Binary::Power),
            "grad" | "gradient" => Item::Gradient,
            "div" | "divergence" => Item::Divergence,
            "dot" => Item::Dot,
            "noise" => Item::Noise,
            "Heaviside" | "heaviside" => Item::Unary(Function::Step),
            _ if let Ok(function) = name.parse() => Item::Composite(function),
            "ln" => Item::Unary(Function::Log),
            _ => Item::Unary(name.parse().map_err(|_| {
                let guess = nearest(name, &FUNCTION_NAMES).map(|call| format!("Did you mean \"{call}\"? "));
                let problem = format!(
                    "\"{name}\" is not a function. {}To multiply, write {name}*(. The functions are: {}",
                    guess.unwrap_or_default(),
                    FUNCTION_NAMES.join(", ")
                );
                Mistake::new(span.clone(), problem)
            })?),
        };
        let (_, opening) = self.take();
        let mut arguments = 0;
        if self.peek().0 != Token::Sign(')') {
            self.sum()?;
            arguments += 1;
        }
        while self.peek().0 == Token::Sign(',') {
            self.take();
            self.sum()?;
            arguments += 1;
        }
        self.close('(', opening)?;
        if arguments == item.arity() {
            return Ok(item);
        }
        let wanted = ["no argument", "one argument", "two arguments"][item.arity()];
        Err(Mistake::new(span.clone(), format!("{name} takes {wanted}")))
    }

    /// Parses the operand of an operator such as `∇²`, and applies the `items` of that operator to it.
    fn after_prefix(&mut self, items: Vec<Item>, span: CharRange) -> Parsed {
        if matches!(self.peek().0, Token::Sign(')' | ']' | '}' | '+') | Token::End) {
            return Err(Mistake::new(span, NO_OPERAND));
        }
        self.nested(Self::operand)?;
        self.items.extend(items.into_iter().map(|item| (item, span.clone())));
        Ok(())
    }

    fn close(&mut self, opening: char, opened_at: CharRange) -> Parsed {
        match (opening, self.take()) {
            ('(', (Token::Sign(')'), _))
            | ('[', (Token::Sign(']'), _))
            | ('{', (Token::Sign('}'), _)) => Ok(()),
            (_, (Token::End, _)) => Err(Mistake::new(opened_at, "this bracket is never closed")),
            (_, (_, span)) => Err(Mistake::new(
                span,
                format!("the bracket {opening} at character {} must close first", opened_at.end),
            )),
        }
    }
}

pub(crate) const NO_OPERAND: &str = "an operator needs its operand, as in lap(u); expand a power of operators, so that (1 + lap)^2 u becomes u + 2*lap(u) + lap(lap(u))";
