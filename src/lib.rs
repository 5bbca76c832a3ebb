//! feedkill maps reaction-diffusion systems: Gray-Scott, and any that a user types.
//!
//! | To | Use |
//! |---|---|
//! | Read equations | [`Model`] |
//! | Give them parameters and numerics | [`Settings`] |
//! | Step one cell in memory | [`Simulation`] |
//! | Run many, and label them | [`Sweep`] |
//! | Read what a sweep wrote | [`Run`] |
//! | Label frames from anywhere | [`Frames`] |
//!
//! None of these prints or installs a signal handler. Warnings go to the [`log`] crate, so set a
//! logger to see them. [`run_command`] is the whole command line, which does both.

#![warn(missing_docs)]

mod api;
mod cache;
mod classify;
mod cli;
mod continuation;
mod discretise;
mod domain;
mod engine;
mod error;
mod examine;
mod explorer;
mod expression;
mod figure;
mod fit;
mod gray_scott;
mod lookalikes;
mod measure;
mod memory;
mod model;
mod parquet;
mod profile;
mod profiles;
mod screen;
mod spec;
mod stability;
mod store;
mod sweep;

pub use api::{Error, ErrorKind, Field, Frames, Model, Record, Run, Settings, Simulation, Sweep};
pub use cli::run_command;
pub use sweep::{Existing, Report};
