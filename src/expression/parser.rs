//! A recursive-descent parser for expressions. It is written by hand so that it can give specific
//! advice for each common mistake.

use super::mistake::{CharRange, Mistake};
use super::tokens::{Token, tokens};
use super::{Binary, Function, Operator};
use crate::error::nearest;

/// The maximum length of an expression, in characters.
pub(super) const MAX_LENGTH: usize = 4000;
/// The maximum depth to which brackets, calls, signs and powers may be nested.
pub(super) const MAX_NESTING: usize = 64;
const FUNCTION_NAMES: [&str; 16] = [
    "exp", "log", "sqrt", "abs", "tanh", "cosh", "sin", "cos", "step", "min", "max", "lap",
    "laplace", "d_dx", "d_dy", "d_dz",
];

/// One item of an expression in postfix order. It takes its operands from the results before it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Item {
    Number(f64),
    Name(String),
    Unary(Function),
    Binary(Binary),
    Operator(Operator),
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
            "a comma is allowed only between the arguments of min or max; write decimals as 0.5",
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

    /// As in mathematics, `-a^2` is `-(a^2)`, and `a^b^c` is `a^(b^c)`.
    fn signed(&mut self) -> Parsed {
        let (token, span) = self.peek();
        if self.nesting == MAX_NESTING {
            let problem = format!(
                "the nesting is over the limit of {MAX_NESTING} levels; define parts of the expression under [let]"
            );
            return Err(Mistake::new(span, problem));
        }
        self.nesting += 1;
        if let Token::Sign(sign @ ('+' | '-')) = token {
            self.take();
            self.signed()?;
            self.items.extend((sign == '-').then_some((Item::Unary(Function::Negate), span)));
        } else {
            self.power()?;
        }
        self.nesting -= 1;
        Ok(())
    }

    fn power(&mut self) -> Parsed {
        self.operand()?;
        let (token, span) = self.peek();
        match token {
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
            Token::Laplacian if self.peek().0 != Token::Laplacian => {
                match self.peek() {
                    (Token::Name(name), span) => {
                        self.take();
                        self.items.push((Item::Name(name), span));
                    }
                    _ => self.operand()?,
                }
                Item::Operator(Operator::Laplacian)
            }
            Token::Laplacian => {
                return Err(Mistake::new(span, "∇² can be applied only to a species"));
            }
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
            "lap" | "laplace" => Item::Operator(Operator::Laplacian),
            "d_dx" => Item::Operator(Operator::Derivative(0)),
            "d_dy" => Item::Operator(Operator::Derivative(1)),
            "d_dz" => Item::Operator(Operator::Derivative(2)),
            "min" => Item::Binary(Binary::Min),
            "max" => Item::Binary(Binary::Max),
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
        self.sum()?;
        let mut arguments = 1;
        while self.peek().0 == Token::Sign(',') {
            self.take();
            self.sum()?;
            arguments += 1;
        }
        self.close('(', opening)?;
        match (&item, arguments) {
            (Item::Binary(_), 2) | (Item::Unary(_) | Item::Operator(_), 1) => Ok(item),
            (Item::Binary(_), _) => {
                Err(Mistake::new(span.clone(), format!("{name} takes two arguments")))
            }
            _ => Err(Mistake::new(span.clone(), format!("{name} takes one argument"))),
        }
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
