//! Points that are given one by one: in a spec, in a JSON list, in a CSV or in a Parquet table.

use std::fs::File;
use std::path::Path;

use polars::prelude::{ParquetReader, PolarsResult, SerReader};
use serde_json::{Map, Value};

use super::decimal_mark::DecimalMarks;
use super::limits::MAX_CELLS;
use super::reading::{Read, text};
use super::text::read_text;
use super::values::{non_negative, signed};
use super::written_points::{Headings, PointRecord, WrittenPoints};
use super::{Axis, json, sheet};
use crate::domain::Random;
use crate::error::{Result, bad_input};
use crate::parquet::{parsed, to_json};
use crate::profile::{MAP_AXES, NamedParameter};

/// Files that people keep points in, and that are not text.
const UNREAD_FORMATS: [&str; 8] = ["xlsx", "xls", "ods", "npy", "npz", "mat", "h5", "pkl"];

/// A Parquet table is read this many rows at a time.
const GROUP_ROWS: usize = 1 << 16;

const ADVICE: &str = r#"give a list like [{"F": 0.03, "k": 0.06}], or for F and k alone [[0.03, 0.06]], or a CSV file"#;

/// A point, with whatever else its row gives.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Listed {
    /// The point's value on each axis of the spec, where its row gives one.
    pub own: Vec<Option<f64>>,
    /// The other columns, which go into the table. Every point of a list has the same ones.
    pub notes: Map<String, Value>,
}

/// A table of points, with the parameter that each column sets, if it sets one.
pub(super) struct PointList {
    source: String,
    sheet: WrittenPoints,
    columns: Vec<Option<String>>,
    named: &'static [NamedParameter],
}

/// Reads the value of the `points` key: a file's name, or a list. Only a `sample` of the rows is kept.
pub(super) fn read(value: &Value, headings: Headings, sample: Option<u32>) -> Result<PointList> {
    if sample == Some(0) {
        return Err(bad_input!("--sample: 0 would run nothing; give 1 or more"));
    }
    let source = value.as_str().unwrap_or("--points").to_owned();
    let path = Path::new(&source);
    let sheet = match &path.extension().unwrap_or_default().to_string_lossy().to_lowercase()[..] {
        _ if !value.is_string() => WrittenPoints::of_list(value, &headings),
        "json" => json::parse(&read_text(path)?)
            .map_err(|error| format!("{error}; {ADVICE}"))
            .and_then(|list| WrittenPoints::of_list(&list, &headings)),
        "parquet" => Ok(WrittenPoints::of_table(path, sample)?),
        format if UNREAD_FORMATS.contains(&format) => {
            Err(format!(".{format} files are not read; save the points as a CSV"))
        }
        _ => sheet::parse(&read_text(path)?, &headings),
    };
    let with_columns = sheet.and_then(|sheet| Ok((sheet.columns(&headings)?, sheet)));
    let (columns, mut sheet) = with_columns.map_err(|problem| bad_input!("{source}: {problem}"))?;
    let (kept, mut rows) = (sampled_rows(sheet.records.len(), sample), 0..);
    sheet.records.retain(|_| rows.next().is_some_and(|row| kept.binary_search(&row).is_ok()));
    Ok(PointList { source, sheet, columns, named: headings.named })
}

impl PointList {
    pub fn parameters(&self) -> impl Iterator<Item = &str> {
        self.columns.iter().flatten().map(String::as_str)
    }

    /// Returns the points, with their values on `axes`. Only dt and a profile's parameters outside
    /// its map may be left blank, since their axes supply a default.
    pub fn points(&self, axes: &[Axis]) -> Result<Vec<Listed>> {
        let Self { source, sheet, columns, named } = self;
        let numbers = sheet.records.iter().flat_map(|record| record.values.iter().zip(columns));
        let numbers = numbers.filter_map(|(value, name)| value.as_str().filter(|_| name.is_some()));
        let marks = DecimalMarks::shown_by(numbers, sheet.delimiter);
        let mut notes: Vec<(String, Vec<Value>)> = Vec::new();
        for (column, heading) in sheet.header.iter().enumerate() {
            // pandas writes its index as a first column with an empty heading.
            if columns[column].is_some() || heading.is_empty() && column == 0 {
                continue;
            }
            let values = sheet.notes_in(column, marks);
            if !heading.is_empty() || values.iter().any(|value| !value.is_null()) {
                let is_taken = |name: &str| notes.iter().any(|note| note.0 == name);
                notes.push((free_name(heading, is_taken), values));
            }
        }
        let own = |record: &PointRecord, (index, axis): (usize, &Axis)| {
            let Some(column) = columns.iter().position(|name| name.as_ref() == Some(&axis.name))
            else {
                return Ok(None);
            };
            let is_rate = index < named.len();
            let read = if is_rate || axis.name == "dt" { non_negative } else { signed };
            let number = match &record.values[column] {
                Value::Null if axis.name == "dt" || is_rate && !MAP_AXES.contains(&index) => {
                    Ok(None)
                }
                Value::Null => Err("the value is missing; fill it in or remove the row".into()),
                Value::String(written) => marks.plain(written).and_then(|it| read(&it)).map(Some),
                value => read(&text(value)).map(Some),
            };
            number.map_err(|why| {
                bad_input!("{source}: {}, column {}: {why}", record.place, sheet.header[column])
            })
        };
        let point = |(row, record): (usize, &PointRecord)| {
            Ok(Listed {
                own: axes
                    .iter()
                    .enumerate()
                    .map(|axis| own(record, axis))
                    .collect::<Result<_>>()?,
                notes: notes.iter().map(|note| (note.0.clone(), note.1[row].clone())).collect(),
            })
        };
        sheet.records.iter().enumerate().map(point).collect()
    }
}

/// The numbers of a `sample` of `count` rows, or of them all. It has one row at random from each of as many equal parts.
fn sampled_rows(count: usize, sample: Option<u32>) -> Vec<usize> {
    let (parts, mut random) =
        (sample.map_or(count, |it| count.min(it as usize)), Random::new(0, 0));
    let row = |part: usize| {
        let [first, next] = [part, part + 1].map(|it| it * count / parts);
        first + random.bits() as usize % (next - first)
    };
    (0..parts).map(row).collect()
}

impl WrittenPoints {
    /// Reads a `sample` of the rows of a Parquet table.
    fn of_table(path: &Path, sample: Option<u32>) -> Result<Self> {
        let open = || PolarsResult::Ok(ParquetReader::new(File::open(path)?));
        let count = parsed(path, || open()?.num_rows())?;
        if count == 0 || sample.map_or(count, |it| it as usize).min(count) > MAX_CELLS {
            return Err(bad_input!(
                "{} has {count} rows, and a sweep takes from 1 to {MAX_CELLS}; {}",
                path.display(),
                if count == 0 { "screen other ranges" } else { "take some with --sample N" }
            ));
        }
        let (mut header, mut records) = (Vec::new(), Vec::new());
        let rows = sampled_rows(count, sample);
        for group in rows.chunk_by(|a, b| a / GROUP_ROWS == b / GROUP_ROWS) {
            let slice = Some((group[0], group[group.len() - 1] + 1 - group[0]));
            let frame = parsed(path, || open()?.with_slice(slice).finish())?;
            header = frame.get_column_names().into_iter().map(ToString::to_string).collect();
            records.extend(group.iter().map(|row| PointRecord {
                place: format!("row {}", row + 1),
                values: frame.get(row - group[0]).into_iter().flatten().map(to_json).collect(),
            }));
        }
        Ok(Self { header, header_place: "the table".into(), records, delimiter: None })
    }

    /// Reads a JSON list whose items are objects, or pairs of coordinates on a profile's map.
    fn of_list(list: &Value, headings: &Headings) -> Read<Self> {
        let items = list.as_array().ok_or_else(|| format!("this is not a list; {ADVICE}"))?;
        let mut objects = Vec::new();
        for item in items {
            objects.push(match item {
                Value::Object(entries) => entries.clone(),
                Value::Array(pair) if pair.len() == 2 && !headings.named.is_empty() => {
                    headings.named.iter().map(|it| it.name.to_owned()).zip(pair.clone()).collect()
                }
                _ => return Err(format!("{item} is not a point; {ADVICE}")),
            });
        }
        let names: Map<_, _> =
            objects.iter().flat_map(Map::keys).map(|name| (name.clone(), Value::Null)).collect();
        let header: Vec<_> = names.into_iter().map(|(name, _)| name).collect();
        let record = |(index, mut object): (usize, Map<String, Value>)| PointRecord {
            place: format!("item {}", index + 1),
            values: header.iter().map(|name| object.remove(name).unwrap_or_default()).collect(),
        };
        let records = objects.into_iter().enumerate().map(record).collect();
        Ok(Self { header, header_place: "the list".into(), records, delimiter: None })
    }

    fn columns(&self, headings: &Headings) -> Read<Vec<Option<String>>> {
        let mut columns = Vec::new();
        for heading in &self.header {
            let name = headings.named(heading).map(String::from);
            let name = name.filter(|name| !headings.overridden.contains(name));
            if let Some(name) = name.as_ref().filter(|_| columns.contains(&name)) {
                let flag = headings.named.iter().find(|own| own.name == name);
                return Err(format!(
                    "{}: more than one column could be {}; rename the others",
                    self.header_place,
                    flag.map_or(&name[..], |own| own.flag)
                ));
            }
            if name.is_some() && has_scale_factor(heading) {
                return Err(format!(
                    "{}: \"{heading}\" seems to give a factor for its values; write them in full, under the name alone",
                    self.header_place
                ));
            }
            columns.push(name);
        }
        if !self.records.is_empty() && columns.iter().all(Option::is_none) {
            let free = headings.names.iter().filter(|name| !headings.overridden.contains(name));
            return Err(format!(
                "{}: no column sets a parameter; name the --model whose points these are, or head one with any of {}",
                self.header_place,
                free.cloned().collect::<Vec<_>>().join(", ")
            ));
        }
        Ok(columns)
    }

    /// Converts a column to the first type that fits all its values: integer, float, boolean or
    /// text.
    fn notes_in(&self, column: usize, marks: DecimalMarks) -> Vec<Value> {
        let all_as = |convert: &dyn Fn(&Value) -> Option<Value>| {
            let values = self.records.iter().map(|record| match &record.values[column] {
                Value::Null => Some(Value::Null),
                value => convert(value),
            });
            values.collect::<Option<Vec<_>>>()
        };
        let number = |value: &Value| match value {
            // Numbers are parsed by JSON's rules, so that a label such as 007 stays text.
            Value::String(text) if self.delimiter? == b',' && text.contains(',') => None,
            Value::String(text) => marks.plain(text).ok()?.parse().ok(),
            other => other.as_number().cloned(),
        };
        let words = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
        all_as(&|value| number(value)?.as_i64().map(Value::from))
            .or_else(|| all_as(&|value| number(value)?.as_f64().map(Value::from)))
            .or_else(|| all_as(&|value| value.as_bool().map(Value::from)))
            .or_else(|| all_as(&|value| Some(words(value).into())))
            .unwrap_or_default()
    }
}

/// Whether the brackets of a heading hold a factor, such as 1e-5, x10^-3 or %, and not only a unit.
fn has_scale_factor(heading: &str) -> bool {
    let unit = heading.split_once(['(', '[']).map_or("", |(_, unit)| unit).to_lowercase();
    let has_exponent =
        |it: &[u8]| it[0].is_ascii_digit() && it[1] == b'e' && b"+-0123456789".contains(&it[2]);
    unit.contains('%') || unit.contains("10") || unit.as_bytes().windows(3).any(has_exponent)
}

/// Returns `name`, prefixed with `point_` as often as is needed to make it unique and not empty.
pub(crate) fn free_name(name: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let mut name = name.to_owned();
    while name.is_empty() || is_taken(&name) {
        name.insert_str(0, "point_");
    }
    name
}
