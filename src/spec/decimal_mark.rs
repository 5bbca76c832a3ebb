//! Numbers in a list of points, which may be written with a decimal point or a decimal comma.

use super::reading::Read;

/// The marks that a list's numbers show to be decimal ones.
#[derive(Clone, Copy)]
pub(super) struct DecimalMarks {
    point: bool,
    comma: bool,
}

impl DecimalMarks {
    /// A number such as 0.5 or 1,25 shows its mark, and one such as 1,000 does not. If none does, the
    /// mark is a point, unless semicolons separate the values as they do beside decimal commas.
    pub fn shown_by<'a>(numbers: impl Iterator<Item = &'a str>, delimiter: Option<u8>) -> Self {
        let mut marks = Self { point: false, comma: false };
        for number in numbers.filter(|number| grouping_mark(number).is_none()) {
            marks.point |= number.contains('.');
            marks.comma |= number.contains(',');
        }
        marks.point |= !marks.comma && delimiter != Some(b';');
        marks
    }

    /// `text` with a decimal point. It is refused if its mark may separate thousands instead.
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

/// The mark of a number that would read as a whole one if that separated thousands.
fn grouping_mark(text: &str) -> Option<char> {
    let digits = text.trim().trim_start_matches(['+', '-', '−']);
    let (whole, rest) = digits.split_once([',', '.'])?;
    let is_digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());
    let is_grouped = (1..=3).contains(&whole.len()) && !whole.starts_with('0') && rest.len() == 3;
    (is_grouped && is_digits(whole) && is_digits(rest))
        .then(|| digits.as_bytes()[whole.len()].into())
}
