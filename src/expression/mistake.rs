//! An error in an expression, with its position.

use std::ops::Range;

/// A message quotes this many characters on each side of a mistake.
const CONTEXT_IN_CHARS: usize = 45;

/// A range of character positions in an expression.
pub(crate) type CharRange = Range<usize>;

#[derive(Debug)]
pub(crate) struct Mistake {
    pub span: CharRange,
    pub problem: String,
}

impl Mistake {
    pub fn new(span: CharRange, problem: impl Into<String>) -> Self {
        Self { span, problem: problem.into() }
    }

    /// The message, followed by the relevant part of `text` with the mistake underlined.
    pub fn shown_in(&self, text: &str) -> String {
        let first = self.span.start.saturating_sub(CONTEXT_IN_CHARS);
        let width = self.span.len().min(CONTEXT_IN_CHARS);
        let before = self.span.start - first;
        let quoted = text.chars().skip(first).take(before + width + CONTEXT_IN_CHARS);
        let quoted: String = quoted.map(|one| if one.is_control() { ' ' } else { one }).collect();
        format!(
            "at character {}: {}\n    {quoted}\n    {}{}",
            self.span.start + 1,
            self.problem,
            " ".repeat(before),
            "^".repeat(width)
        )
    }
}
