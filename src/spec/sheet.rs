//! A table of points in a CSV, as spreadsheets, pandas and NumPy save it.

use std::cmp::Reverse;

use serde_json::Value;

use super::points::{Headings, Record, Sheet};

/// The header is looked for among this many lines.
const PREAMBLE: usize = 1000;
const DELIMITERS: [u8; 5] = [b',', b';', b'\t', b'|', b' '];

/// One record of the file.
struct Line {
    number: u64,
    cells: Vec<String>,
}

impl Line {
    /// How many parameters it names.
    fn names(&self, headings: &Headings) -> usize {
        self.cells.iter().filter(|cell| headings.named(cell).is_some()).count()
    }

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

/// Reads the table whose header is the first of the lines that name the most parameters.
pub(super) fn parse(text: &str, headings: &Headings) -> Result<Sheet, String> {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let candidates = DELIMITERS.into_iter().flat_map(|delimiter| {
        lines(&text, delimiter, headings).take(PREAMBLE).map(move |line| (delimiter, line))
    });
    let headers = candidates.filter(|(_, line)| line.names(headings) > 0);
    // Split at spaces, a title such as "F and k values" would pass for a header.
    let rank = |(delimiter, line): &(u8, Line)| {
        (*delimiter == b' ', Reverse(line.names(headings)), line.number)
    };
    let (delimiter, header) = headers.min_by_key(rank).ok_or_else(|| {
        let example = headings.names[..headings.names.len().min(2)].join(",");
        format!("no line names the columns; put a header such as \"{example}\" above the points")
    })?;
    let lines = lines(&text, delimiter, headings).filter(|line| line.number > header.number);

    let mut records = Vec::new();
    for line in lines.filter(|line| !line.is_comment() && line.cells != header.cells) {
        if line.cells.iter().skip(header.cells.len()).any(|cell| !cell.is_empty()) {
            return Err(format!(
                "line {}: more values than the header has columns; with decimal commas, separate values by semicolons",
                line.number
            ));
        }
        let value = |cell: String| if cell.is_empty() { Value::Null } else { cell.into() };
        let mut values: Vec<_> = line.cells.into_iter().map(value).collect();
        values.resize(header.cells.len(), Value::Null);
        records.push(Record { place: format!("line {}", line.number), values });
    }
    if records.is_empty() {
        return Err(format!("there are no points below the header on line {}", header.number));
    }
    let header_place = format!("line {}", header.number);
    let decimal_mark = Some(if delimiter == b',' { '.' } else { ',' });
    Ok(Sheet { header: header.cells, header_place, records, decimal_mark })
}

/// The reader leaves the quotes on a cell that has a space before them.
fn unquoted(cell: &str) -> &str {
    cell.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(cell)
}

/// The records that are not blank, with their cells trimmed.
fn lines(text: &str, delimiter: u8, headings: &Headings) -> impl Iterator<Item = Line> {
    let reader = csv::ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes());
    reader.into_records().map_while(Result::ok).filter_map(move |record| {
        let position = record.position()?;
        // The position is where the reader began, which is before any empty lines.
        let skipped =
            text[position.byte() as usize..].bytes().take_while(|&byte| byte == b'\n').count();
        let cells = record.iter().map(|cell| unquoted(cell.trim()).to_owned());
        let cells: Vec<_> = cells.filter(|cell| delimiter != b' ' || !cell.is_empty()).collect();
        let mut line = Line { number: position.line() + skipped as u64, cells };
        // NumPy writes its header as "# F k".
        if delimiter == b' '
            && line.cells.len() > 1
            && line.cells[0] == "#"
            && line.names(headings) > 0
        {
            line.cells.remove(0);
        }
        line.cells.iter().any(|cell| !cell.is_empty()).then_some(line)
    })
}
