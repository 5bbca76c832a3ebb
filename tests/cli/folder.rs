//! A scratch folder to run the command in, and readers for what it writes.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use npyz::{Order, WriteOptions, WriterBuilder};
use polars::prelude::{AnyValue, ParquetReader, SerReader};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use serde_json::Value;

pub const BINARY: &str = env!("CARGO_BIN_EXE_feedkill");
/// A small domain with Pearson's spacing.
pub const SMALL: &str = "--size 32 --length 0.3125";

pub fn in_repository(path: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The engines that the tests hold to account.
pub fn backends() -> &'static [&'static str] {
    if std::env::var_os("FEEDKILL_SKIP_GPU_TESTS").is_some() { &["cpu"] } else { &["cpu", "gpu"] }
}

pub fn copy(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        if entry.path().is_dir() {
            copy(&entry.path(), &to.join(entry.file_name()));
        } else {
            fs::copy(entry.path(), to.join(entry.file_name())).unwrap();
        }
    }
}

/// Every file under `dir`, relative to it and in order.
pub fn files(dir: &Path) -> Vec<PathBuf> {
    let below = |entry: fs::DirEntry| match PathBuf::from(entry.file_name()) {
        name if entry.path().is_dir() => {
            files(&entry.path()).iter().map(|file| name.join(file)).collect()
        }
        name => vec![name],
    };
    let mut all: Vec<_> = fs::read_dir(dir).unwrap().map(Result::unwrap).flat_map(below).collect();
    all.sort();
    all
}

/// Seeded choices, for property tests.
pub struct Dice(ChaCha8Rng);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(ChaCha8Rng::seed_from_u64(seed))
    }

    pub fn below(&mut self, count: usize) -> usize {
        self.0.next_u64() as usize % count
    }

    pub fn pick<'a, T>(&mut self, items: &'a [T]) -> &'a T {
        &items[self.below(items.len())]
    }
}

pub fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is not a number"))
}

#[track_caller]
pub fn assert_says(text: &str, expected: &str) {
    assert!(text.contains(expected), "expected {expected:?} in:\n{text}");
}

/// The stderr of a process that ended with this code.
#[track_caller]
pub fn ended_with(code: i32, output: &Output) -> String {
    let messages = String::from_utf8_lossy(&output.stderr).into_owned();
    assert_eq!(output.status.code(), Some(code), "{messages}");
    assert!(!messages.contains("panicked"), "{messages}");
    messages
}

pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub fn text(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Saves `values`, which are in the order named, as a NumPy array.
    pub fn save<T: npyz::AutoSerialize>(
        &self,
        name: &str,
        shape: &[u64],
        order: Order,
        values: impl IntoIterator<Item = T>,
    ) {
        let file = std::io::BufWriter::new(File::create(self.path(name)).unwrap());
        let options = WriteOptions::new().default_dtype().shape(shape).order(order);
        let mut writer = options.writer(file).begin_nd().unwrap();
        writer.extend(values).unwrap();
        writer.finish().unwrap();
    }

    /// Saves the start that has (u, v) at each (x, y).
    pub fn save_start(&self, name: &str, [nx, ny]: [u64; 2], at: impl Fn(u64, u64) -> [f64; 2]) {
        let value = |index| at(index % nx, index / nx % ny)[(index / (nx * ny)) as usize];
        self.save(name, &[2, ny, nx], Order::C, (0..2 * nx * ny).map(value));
    }

    /// The words of `line` are the arguments.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(BINARY);
        command.args(line.split_whitespace()).current_dir(&self.0);
        // One cache for all tests, and not the user's.
        command.env("FEEDKILL_CACHE_DIR", concat!(env!("CARGO_TARGET_TMPDIR"), "/cache"));
        command
    }

    /// The stdout of a command that succeeds.
    #[track_caller]
    pub fn run(&self, line: &str) -> String {
        let output = self.command(line).output().unwrap();
        ended_with(0, &output);
        String::from_utf8(output.stdout).unwrap()
    }

    /// The stderr of a command that succeeds.
    #[track_caller]
    pub fn messages(&self, line: &str) -> String {
        ended_with(0, &self.command(line).output().unwrap())
    }

    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.run(&format!("{line} --json"))).unwrap()
    }

    /// The message of a command that is refused as bad input.
    #[track_caller]
    pub fn refusal(&self, line: &str) -> String {
        ended_with(2, &self.command(line).output().unwrap())
    }

    /// Runs a sweep into `dir`, and returns its rows.
    #[track_caller]
    pub fn sweep(&self, dir: &str, flags: &str) -> Vec<Value> {
        self.run(&format!("sweep --no-figures --out {dir} {flags}"));
        self.rows(dir)
    }

    pub fn manifest(&self, dir: &str) -> Value {
        serde_json::from_str(&self.text(&format!("{dir}/run.json"))).unwrap()
    }

    pub fn rows(&self, dir: &str) -> Vec<Value> {
        self.table(&format!("{dir}/cells.parquet"))
    }

    pub fn table(&self, name: &str) -> Vec<Value> {
        let frame = ParquetReader::new(File::open(self.path(name)).unwrap()).finish().unwrap();
        let row = |index| {
            Value::from_iter(frame.columns().iter().map(|column| {
                let value: Value = match column.as_materialized_series().get(index).unwrap() {
                    AnyValue::Null => Value::Null,
                    AnyValue::Int64(value) => value.into(),
                    AnyValue::UInt64(value) => value.into(),
                    AnyValue::Boolean(value) => value.into(),
                    AnyValue::Float64(value) if value.is_finite() => value.into(),
                    AnyValue::String(value) => value.into(),
                    other => panic!("{} holds {other}", column.name()),
                };
                (column.name().to_string(), value)
            }))
        };
        (0..frame.height()).map(row).collect()
    }

    /// The shape and all the values of an array such as `run/fields.zarr/u`.
    pub fn exact_array(&self, name: &str) -> (Vec<u64>, Vec<f64>) {
        crate::zarr::read(&self.path(name))
    }

    /// The same in float32.
    pub fn array(&self, name: &str) -> (Vec<u64>, Vec<f32>) {
        let (shape, values) = self.exact_array(name);
        (shape, values.into_iter().map(|value| value as f32).collect())
    }

    /// Each cell's final u.
    pub fn fields(&self, dir: &str) -> Vec<Vec<f32>> {
        let (shape, values) = self.array(&format!("{dir}/fields.zarr/u"));
        values.chunks((shape[1] * shape[2]) as usize).map(<[f32]>::to_vec).collect()
    }

    /// Two runs have the same tables and arrays, to the bit.
    #[track_caller]
    pub fn assert_same(&self, dir: &str, other: &str) {
        let both = |name: &str| [dir, other].map(|dir| format!("{dir}/{name}"));
        for name in ["cells.parquet", "summary.parquet", "series.parquet"].map(both) {
            let [ours, theirs] =
                name.map(|name| self.path(&name).exists().then(|| self.table(&name)));
            assert_eq!(ours, theirs);
        }
        for name in ["fields.zarr/u", "fields.zarr/v", "fields.zarr/x", "trajectories.zarr/u"] {
            let [ours, theirs] =
                both(name).map(|name| self.path(&name).exists().then(|| self.exact_array(&name)));
            assert!(ours == theirs, "{name} differs");
        }
        assert_eq!(self.manifest(dir)["spec"], self.manifest(other)["spec"]);
    }
}

/// The first row of a sweep with these flags.
pub fn one(flags: &str) -> Value {
    Folder::new().sweep("run", flags).remove(0)
}
