//! Lists of (F, k) points: inside a spec, or in a CSV as spreadsheets and pandas save it.

use std::path::Path;

use serde_json::Value;

use super::axis::non_negative;
use super::read_text;
use super::request::{invalid, text};
use crate::error::{Result, bad_input};
use crate::model::Rates;

const DELIMITERS: [u8; 5] = [b',', b';', b'\t', b'|', b' '];
const NAMES: [[&str; 2]; 2] = [["f", "feed"], ["k", "kill"]];

/// The value of the `points` key: a file's name, or `[[F, k], ...]`.
pub(super) fn from_value(value: &Value) -> Result<Vec<Rates>> {
    let pair = |pair: &Value| match pair.as_array().map(Vec::as_slice) {
        Some([feed, kill]) => {
            Ok(Rates { feed: non_negative(&text(feed))?, kill: non_negative(&text(kill))? })
        }
        _ => Err(format!("{pair} is not a point; give a CSV file, or pairs like [[0.03, 0.06]]")),
    };
    match value {
        Value::String(path) => {
            parse(&read_text(Path::new(path))?).map_err(|problem| bad_input!("{path}: {problem}"))
        }
        Value::Array(pairs) => {
            pairs.iter().map(|item| pair(item).map_err(|why| invalid("points", why))).collect()
        }
        other => Err(invalid(
            "points",
            format!("{other} is neither a file name nor a list of [F, k] pairs"),
        )),
    }
}

/// One record of the file.
struct Line {
    number: u64,
    cells: Vec<String>,
}

impl Line {
    /// A spreadsheet's errors, such as `#DIV/0!`, `#N/A` or the `####` of a narrow column, begin as
    /// a comment does, but stand for a point that must not vanish.
    fn is_comment(&self) -> bool {
        self.cells[0].strip_prefix('#').is_some_and(|rest| {
            let narrow = !rest.is_empty() && rest.bytes().all(|byte| byte == b'#');
            let error = narrow || rest.contains(['!', '?', '/']) && rest == rest.to_uppercase();
            !error || self.cells[1..].iter().all(String::is_empty)
        })
    }
}

/// Reads the table whose header is the first line to name both an F and a k column.
pub(super) fn parse(text: &str) -> std::result::Result<Vec<Rates>, String> {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let tables = DELIMITERS.into_iter().filter_map(|delimiter| {
        let mut lines = lines(&text, delimiter);
        let header =
            lines.find(|line| NAMES.iter().all(|names| !columns(line, names).is_empty()))?;
        // Split at spaces, a title such as "F and k values" would pass for a header.
        Some(((delimiter == b' ', header.number), header, lines))
    });
    let (_, header, lines) = tables.min_by_key(|table| table.0).ok_or(
        "no line names both columns; put a header such as \"F,k\" or \"feed,kill\" above the points",
    )?;
    let [feed, kill] = NAMES.map(|names| match columns(&header, &names)[..] {
        [only] => Ok(only),
        _ => Err(format!(
            "line {}: more than one column could be {}; rename the others",
            header.number, names[1]
        )),
    });
    let (feed, kill) = (feed?, kill?);

    let mut points = Vec::new();
    for line in lines.filter(|line| !line.is_comment() && line.cells != header.cells) {
        if line.cells.iter().skip(header.cells.len()).any(|cell| !cell.is_empty()) {
            return Err(format!(
                "line {}: more values than the header has columns; with decimal commas, separate values by semicolons",
                line.number
            ));
        }
        let value = |column: usize| {
            let cell = line.cells.get(column).filter(|cell| !cell.is_empty());
            let value = cell.ok_or("the value is missing; fill it in or remove the row".to_owned());
            (value.and_then(|cell| non_negative(&cell.replacen(',', ".", 1)))).map_err(|why| {
                format!("line {}, column {}: {why}", line.number, header.cells[column])
            })
        };
        points.push(Rates { feed: value(feed)?, kill: value(kill)? });
    }
    if points.is_empty() {
        return Err(format!("there are no points below the header on line {}", header.number));
    }
    Ok(points)
}

/// The records that are not blank, with their cells trimmed.
fn lines(text: &str, delimiter: u8) -> impl Iterator<Item = Line> + '_ {
    let reader = csv::ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes());
    reader.into_records().map_while(std::result::Result::ok).filter_map(move |record| {
        let position = record.position()?;
        // The position is where the reader began, which is before any empty lines.
        let skipped =
            text[position.byte() as usize..].bytes().take_while(|&byte| byte == b'\n').count();
        let cells = record.iter().map(|cell| cell.trim().trim_matches('"').to_owned());
        let cells: Vec<_> = cells.filter(|cell| delimiter != b' ' || !cell.is_empty()).collect();
        let mut line = Line { number: position.line() + skipped as u64, cells };
        // NumPy writes its header as "# F k".
        if delimiter == b' '
            && line.cells.len() > 1
            && line.cells[0] == "#"
            && !columns(&line, &NAMES[0]).is_empty()
        {
            line.cells.remove(0);
        }
        line.cells.iter().any(|cell| !cell.is_empty()).then_some(line)
    })
}

/// The columns headed by one of `names`, in any case and perhaps with "rate" or a unit after it.
fn columns(line: &Line, names: &[&str; 2]) -> Vec<usize> {
    let is_named = |cell: &String| {
        let cell = cell.to_lowercase();
        let name = cell.split(['(', '[']).next().unwrap_or_default().trim_matches(['#', ' ']);
        names.contains(&name.trim_end_matches("rate").trim_end_matches([' ', '_', '-']))
    };
    (0..line.cells.len()).filter(|&column| is_named(&line.cells[column])).collect()
}
