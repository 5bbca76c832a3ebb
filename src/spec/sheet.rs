//! A table of points in a CSV, as spreadsheets, pandas and NumPy save it.

use serde_json::Value;

use super::points::{Parameter, Record, Table};

const DELIMITERS: [u8; 5] = [b',', b';', b'\t', b'|', b' '];

/// One record of the file.
struct Line {
    number: u64,
    cells: Vec<String>,
}

impl Line {
    fn names(&self, parameter: Parameter) -> bool {
        self.cells.iter().any(|cell| Parameter::headed(cell) == Some(parameter))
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

/// Reads the table whose header is the first line to name both an F and a k column.
pub(super) fn parse(text: &str) -> Result<Table, String> {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let tables = DELIMITERS.into_iter().filter_map(|delimiter| {
        let mut lines = lines(&text, delimiter);
        let header =
            lines.find(|line| line.names(Parameter::Feed) && line.names(Parameter::Kill))?;
        // Split at spaces, a title such as "F and k values" would pass for a header.
        Some(((delimiter == b' ', header.number), delimiter, header, lines))
    });
    let (_, delimiter, header, lines) = tables.min_by_key(|table| table.0).ok_or(
        "no line names both columns; put a header such as \"F,k\" or \"feed,kill\" above the points",
    )?;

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
    Ok(Table { header: header.cells, header_place, records, decimal_mark })
}

/// The reader leaves the quotes on a cell that has a space before them.
fn unquoted(cell: &str) -> &str {
    cell.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(cell)
}

/// The records that are not blank, with their cells trimmed.
fn lines(text: &str, delimiter: u8) -> impl Iterator<Item = Line> + '_ {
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
            && line.names(Parameter::Feed)
        {
            line.cells.remove(0);
        }
        line.cells.iter().any(|cell| !cell.is_empty()).then_some(line)
    })
}
