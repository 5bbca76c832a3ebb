//! Numbers in a list of points, which may be written with a decimal point or a decimal comma.

use super::reading::Read;

/// Records which of the point and the comma a list uses as a decimal mark.
#[derive(Clone, Copy)]
pub(super) struct DecimalMarks {
    point: bool,
    comma: bool,
}

impl DecimalMarks {
    /// Infers the decimal mark. A number such as 0.5 or 1,25 reveals it, whereas 1,000 is
    /// ambiguous. If no number reveals it, the mark is a point, unless the delimiter is a
    /// semicolon, which is usual with decimal commas.
    pub fn shown_by<'a>(numbers: impl Iterator<Item = &'a str>, delimiter: Option<u8>) -> Self {
        let mut marks = Self { point: false, comma: false };
        for number in numbers.filter(|number| grouping_mark(number).is_none()) {
            marks.point |= number.contains('.');
            marks.comma |= number.contains(',');
        }
        marks.point |= !marks.comma && delimiter != Some(b';');
        marks
    }

    /// Returns `text` with a decimal point, or an error if its mark may be a thousands separator.
    pub fn plain(self, text: &str) -> Read<String> {
        let is_decimal = |mark| self.point != self.comma && self.point == (mark == '.');
        match grouping_mark(text).filter(|&mark| !is_decimal(mark)) {
            Some(mark) => Err(format!(
                "in {text}, the \"{mark}\" may be a decimal mark or separate thousands; write {} or {}",
                text.replace(mark, ".") + "0",
                text.replace(mark, "")
            )),
            None if text.matches([',', '.']).count() > 1 => Ok(text.into()),
            None => Ok(text.replace(',', ".")),
        }
    }
}

/// Returns the mark in `text` if it could be a thousands separator, as in 1,000 or 12.500.
fn grouping_mark(text: &str) -> Option<char> {
    let digits = text.trim().trim_start_matches(['+', '-', '−']);
    let (whole, rest) = digits.split_once([',', '.'])?;
    let is_digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());
    let is_grouped = (1..=3).contains(&whole.len()) && !whole.starts_with('0') && rest.len() == 3;
    (is_grouped && is_digits(whole) && is_digits(rest))
        .then(|| digits.as_bytes()[whole.len()].into())
}
