//! feedkill maps the Gray-Scott reaction-diffusion system.
//!
//! Its stable interface is the command line and the run directory. The library exports only
//! [`run_command`]. Inside, data flows one way, with `sweep` and `cli` above the chain:
//!
//! ```text
//! model -> stability -> spec -> engine -> measure -> classify -> store -> figure, explorer
//! ```

/// Writes a line to stderr. Unlike `eprintln!`, it does not panic if that has been closed.
macro_rules! say {
    ($($message:tt)*) => {
        drop(std::io::Write::write_all(&mut std::io::stderr(), (format!($($message)*) + "\n").as_bytes()))
    };
}

mod cache;
mod classify;
mod cli;
mod engine;
mod error;
mod explorer;
mod figure;
mod measure;
mod model;
mod pearson;
mod spec;
mod stability;
mod store;
mod sweep;

pub use cli::run_command;
