//! A table of points in a CSV, as spreadsheets, pandas and NumPy save it.
//!
//! The header is the first line that names a parameter. Every line below it is a point, a comment
//! or a repetition of the header. A line that could be meant in two ways is refused.

use std::cmp::Reverse;

use serde_json::Value;

use super::reading::Read;
use super::written_points::{Headings, PointRecord, WrittenPoints};

/// The header is looked for among this many lines.
const PREAMBLE: usize = 1000;
const DELIMITERS: [u8; 5] = [b',', b';', b'\t', b'|', b' '];
/// The labels that spreadsheets give to a summary row.
const SUMMARIES: [&str; 8] =
    ["total", "totals", "subtotal", "grand total", "sum", "mean", "average", "count"];

/// One record of the file.
struct CsvLine {
    number: u64,
    cells: Vec<String>,
    /// Whether its first character is `#`, outside any quotes.
    has_hash: bool,
    /// Whether a quote in it was never closed, and so has taken in the lines below.
    has_open_quote: bool,
}

fn number(cell: &str) -> Option<f64> {
    cell.replacen(',', ".", 1).parse().ok()
}

fn is_number(cell: &str) -> bool {
    number(cell).is_some()
}

impl CsvLine {
    /// Counts the parameters that this line names. A name followed by a number, as in `dt, 0.5`, is
    /// a title and does not count.
    fn names(&self, headings: &Headings) -> usize {
        let names = |(index, cell): &(usize, &String)| {
            headings.named(cell).is_some()
                && !self.cells.get(index + 1).is_some_and(|it| is_number(it))
        };
        self.cells.iter().enumerate().filter(names).count()
    }

    /// Whether this line is a comment, under a header whose `parameters` are in these columns.
    fn is_comment(&self, parameters: &[usize]) -> Read<bool> {
        let mut others = parameters.iter().filter(|&&column| column > 0).peekable();
        let has_values = others.peek().is_some()
            && others.all(|&column| self.cells.get(column).is_some_and(|it| is_number(it)));
        let rest = self.cells[0].trim_start_matches('#');
        match (self.has_hash, has_values, parameters.contains(&0)) {
            (false, ..) => Ok(false),
            (true, false, _) => Ok(true),
            // A spreadsheet error such as #DIV/0! marks a point, which must not be skipped as a
            // comment.
            (true, true, true) => Ok(is_number(rest.trim()) || rest.starts_with(' ')),
            (true, true, false) if rest.starts_with(' ') && !is_number(rest.trim()) => Ok(true),
            (true, true, false) => Err(format!(
                "\"{}\" may be the name of a point or the start of a comment; put a name in quotes, or delete the line",
                self.cells[0]
            )),
        }
    }

    /// Refuses a line below the `header` that is not one point.
    fn check(&self, header: &Self, delimiter: u8, headings: &Headings) -> Read<()> {
        let is_summary =
            |cell: &&String| SUMMARIES.contains(&cell.to_lowercase().trim_end_matches(':'));
        let (width, filled) =
            (header.cells.len(), self.cells.iter().rposition(|it| !it.is_empty()));
        Err(if self.has_open_quote {
            "a quote is never closed; close it or remove it".into()
        } else if self.names(headings) > 0 && !self.cells.iter().any(|cell| is_number(cell)) {
            format!(
                "this is a second header, unlike that on line {}; keep one table in a file",
                header.number
            )
        } else if filled >= Some(width) {
            "more values than the header has columns; with decimal commas, separate values by semicolons".into()
        } else if delimiter == b' ' && self.cells.len() < width {
            "fewer values than the header has columns, and spaces do not show which is missing"
                .into()
        } else if let Some(name) =
            self.cells.iter().find(is_summary).filter(|it| self.is_named(it, header, headings))
        {
            format!(
                "\"{name}\" seems to sum up the other rows; delete the line, or rename the point"
            )
        } else {
            return Ok(());
        })
    }

    /// Whether `name` stands in the first column that sets no parameter, where a row's name would.
    fn is_named(&self, name: &str, header: &Self, headings: &Headings) -> bool {
        let column = header.cells.iter().position(|heading| headings.named(heading).is_none());
        column.and_then(|column| self.cells.get(column)).is_some_and(|cell| cell == name)
    }
}

pub(super) fn parse(text: &str, headings: &Headings) -> Read<WrittenPoints> {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let (delimiter, header) = find_header(&text, headings)?;
    let sets_parameter = |column: &usize| headings.named(&header.cells[*column]).is_some();
    let parameters: Vec<_> = (0..header.cells.len()).filter(sets_parameter).collect();

    let mut records = Vec::new();
    for line in lines(&text, delimiter).filter(|line| line.cells != header.cells) {
        let at_line = |problem| format!("line {}: {problem}", line.number);
        if line.number < header.number {
            if line.cells.len() == header.cells.len().max(2)
                && line.cells.iter().all(|it| is_number(it))
            {
                return Err(at_line("this point stands above the header; move it below".into()));
            }
        } else if line.has_open_quote || !line.is_comment(&parameters).map_err(at_line)? {
            line.check(&header, delimiter, headings).map_err(at_line)?;
            let value = |cell: String| if cell.is_empty() { Value::Null } else { cell.into() };
            let mut values: Vec<_> = line.cells.into_iter().map(value).collect();
            values.resize(header.cells.len(), Value::Null);
            records.push(PointRecord { place: format!("line {}", line.number), values });
        }
    }
    if records.is_empty() {
        return Err(format!("there are no points below the header on line {}", header.number));
    }
    if let Some(last) = row_of_sums(&records, &parameters) {
        return Err(format!(
            "{}: this row is the sum of those above; delete it, or move it up if it is a point",
            last.place
        ));
    }
    let header_place = format!("line {}", header.number);
    Ok(WrittenPoints { header: header.cells, header_place, records, delimiter: Some(delimiter) })
}

/// Returns the last record if it is a row of totals: it follows at least three records, and holds
/// their sum in every parameter column. It must also have a label or a blank, because in a bare
/// list such as 1, 2, 3, 6 the sum may be a coincidence.
fn row_of_sums<'a>(records: &'a [PointRecord], parameters: &[usize]) -> Option<&'a PointRecord> {
    let (last, above) = records.split_last().filter(|(_, above)| above.len() >= 3)?;
    let value = |record: &PointRecord, column: usize| number(record.values[column].as_str()?);
    let is_sum = |&column: &usize| {
        let sum = above.iter().map(|record| value(record, column)).sum::<Option<f64>>();
        sum.zip(value(last, column)).is_some_and(|(sum, own)| (sum - own).abs() < 1e-9 * sum.abs())
    };
    let has_name = (0..last.values.len()).any(|column| value(last, column).is_none());
    (has_name && parameters.iter().all(is_sum)).then_some(last)
}

/// The header, with the delimiter at which it splits into the most names.
fn find_header(text: &str, headings: &Headings) -> Read<(u8, CsvLine)> {
    let candidates = DELIMITERS.into_iter().flat_map(|delimiter| {
        lines(text, delimiter).take(PREAMBLE).map(move |line| (delimiter, line))
    });
    // A comment, or a title such as "F and k values" split at spaces, serves only if nothing else does.
    let rank = |(delimiter, line): &(u8, CsvLine)| {
        (*delimiter == b' ', line.has_hash, line.number, Reverse(line.names(headings)))
    };
    let found = candidates.filter(|(_, line)| line.names(headings) > 0).min_by_key(rank);
    let (delimiter, mut header) = found.ok_or_else(|| {
        let example = headings.names[..headings.names.len().min(2)].join(",");
        format!("no line names the columns; put a header such as \"{example}\" above the points, with the names in the model's own case")
    })?;
    // NumPy writes its header as "# F k".
    if delimiter == b' ' && header.cells[0] == "#" {
        header.cells.remove(0);
    }
    Ok((delimiter, header))
}

/// Strips the quotes that the CSV reader leaves on a cell if a space precedes them.
fn unquoted(cell: &str) -> &str {
    cell.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(cell)
}

/// The records that are not blank, with their cells trimmed.
fn lines(text: &str, delimiter: u8) -> impl Iterator<Item = CsvLine> {
    let mut builder = csv::ReaderBuilder::new();
    let reader = builder.delimiter(delimiter).has_headers(false).flexible(true);
    let mut records = reader.from_reader(text.as_bytes()).into_records();
    let all = std::iter::from_fn(move || {
        let record = records.next()?.ok()?;
        let (start, end) = (record.position()?, records.reader().position());
        let written = &text[start.byte() as usize..end.byte() as usize];
        // A record begins where the last one ended, which is before any empty lines.
        let skipped = written.bytes().take_while(|&byte| byte == b'\n').count();
        let cells = record.iter().map(|cell| unquoted(cell.trim()).to_owned());
        Some(CsvLine {
            number: start.line() + skipped as u64,
            cells: cells.filter(|cell| delimiter != b' ' || !cell.is_empty()).collect(),
            has_hash: written.trim_start().starts_with('#'),
            has_open_quote: written.trim().contains('\n') && written.matches('"').count() % 2 == 1,
        })
    });
    all.filter(|line| line.cells.iter().any(|cell| !cell.is_empty()))
}
