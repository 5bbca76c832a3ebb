//! The tokeniser. It accepts both typed ASCII and the Unicode that is pasted from a paper.

use super::mistake::{CharRange, Mistake};

const SUPERSCRIPTS: [char; 10] = ['⁰', '¹', '²', '³', '⁴', '⁵', '⁶', '⁷', '⁸', '⁹'];

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Token {
    Number(f64),
    Name(String),
    /// One of `+ - * / ^ ,` or a bracket.
    Sign(char),
    /// An integer exponent in superscript digits.
    Superscript(f64),
    /// These need no brackets: `∇²` or `∇⁴` with the number of Laplacians, `∇` and `∇·`.
    Laplacians(usize),
    Gradient,
    Divergence,
    End,
}

fn continues_name(letter: char) -> bool {
    (letter.is_alphanumeric() || letter == '_') && !SUPERSCRIPTS.contains(&letter)
}

fn starts_name(letter: char) -> bool {
    continues_name(letter) && !letter.is_numeric()
}

pub(crate) fn is_name(text: &str) -> bool {
    text.starts_with(starts_name) && text.chars().all(continues_name)
}

/// Trims a name, and replaces variant forms of Greek letters with their standard forms.
pub(crate) fn plain_name(text: &str) -> String {
    let plain = |letter| match letter {
        'µ' => 'μ',
        'ϵ' => 'ε',
        'ϕ' => 'φ',
        'ϑ' => 'θ',
        other => other,
    };
    text.trim().chars().map(plain).collect()
}

fn sign(letter: char) -> Option<char> {
    match letter {
        '−' | '–' | '‐' => Some('-'),
        '·' | '⋅' | '∙' | '×' | '∗' => Some('*'),
        '÷' | '∕' | '⁄' => Some('/'),
        _ => "+-*/^,()[]{}".contains(letter).then_some(letter),
    }
}

/// The tokens of `text`, followed by [`Token::End`].
pub(super) fn tokens(text: &[char]) -> Result<Vec<(Token, CharRange)>, Mistake> {
    let mut tokens = Vec::new();
    let mut start = 0;
    while start < text.len() {
        if text[start].is_whitespace() {
            start += 1;
            continue;
        }
        let (token, len) = first_token(&text[start..])
            .map_err(|(problem, len)| Mistake::new(start..start + len, problem))?;
        tokens.push((token, start..start + len));
        start += len;
    }
    tokens.push((Token::End, start..start + 1));
    Ok(tokens)
}

/// The first token and its length, or an error message and the number of characters that it
/// concerns.
fn first_token(text: &[char]) -> Result<(Token, usize), (String, usize)> {
    match *text {
        ['*', '*', ..] => Ok((Token::Sign('^'), 2)),
        ['.', sign @ ('*' | '/' | '^'), ..] => Ok((Token::Sign(sign), 2)),
        ['∇', '²' | '2', ..] => Ok((Token::Laplacians(1), 2)),
        ['∇', '^', '2', ..] => Ok((Token::Laplacians(1), 3)),
        ['∇', '⁴', ..] | ['∆', '²', ..] => Ok((Token::Laplacians(2), 2)),
        ['∇', '^', '4', ..] => Ok((Token::Laplacians(2), 3)),
        ['∆', ..] => Ok((Token::Laplacians(1), 1)),
        ['∇', '·' | '⋅' | '∙' | '.', ..] => Ok((Token::Divergence, 2)),
        ['∇', ..] => Ok((Token::Gradient, 1)),
        ['0'..='9', ..] | ['.', '0'..='9', ..] => number(text),
        ['⁻', digit, ..] | [digit, ..] if SUPERSCRIPTS.contains(&digit) => Ok(superscript(text)),
        [first, ..] if starts_name(first) => {
            let len = text.iter().take_while(|&&letter| continues_name(letter)).count();
            Ok((Token::Name(plain_name(&String::from_iter(&text[..len]))), len))
        }
        _ => sign(text[0]).map(|sign| (Token::Sign(sign), 1)).ok_or_else(|| {
            let advice = match text[0] {
                '=' => "; write only the right-hand side",
                '<' | '>' | '≤' | '≥' => "; write step(a - b) for a >= b",
                '|' => "; write abs(a)",
                '√' => "; write sqrt(a)",
                '∂' => "; write d_dx(u), d_dy(u) or lap(u)",
                _ => "",
            };
            (format!("{:?} has no meaning in an expression{advice}", text[0]), 1)
        }),
    }
}

fn number(text: &[char]) -> Result<(Token, usize), (String, usize)> {
    let digits_from = |from: usize| {
        from + text[from..].iter().take_while(|&&one| one.is_ascii_digit() || one == '.').count()
    };
    let mantissa = digits_from(0);
    let len = match text[mantissa..] {
        ['e' | 'E', '0'..='9', ..] => digits_from(mantissa + 1),
        ['e' | 'E', '+' | '-' | '−', '0'..='9', ..] => digits_from(mantissa + 2),
        _ => mantissa,
    };
    let written = String::from_iter(&text[..len]).replace('−', "-");
    match written.parse::<f64>() {
        Ok(value) if value.is_finite() => Ok((Token::Number(value), len)),
        Ok(_) => Err(("this number is too large".into(), len)),
        Err(_) => Err(("this is not a number".into(), len)),
    }
}

fn superscript(text: &[char]) -> (Token, usize) {
    let is_negative = text[0] == '⁻';
    let digits = text[usize::from(is_negative)..]
        .iter()
        .map_while(|letter| SUPERSCRIPTS.iter().position(|digit| digit == letter));
    let power = digits.clone().fold(0.0, |power, digit| 10.0 * power + digit as f64);
    let len = digits.count() + usize::from(is_negative);
    (Token::Superscript(if is_negative { -power } else { power }), len)
}
