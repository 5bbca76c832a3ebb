//! feedkill maps reaction-diffusion systems: Gray-Scott, and any that a user types.
//!
//! Its stable interface is the command line and the run directory. The library exports only
//! [`run_command`]. Inside, data flows one way, with `sweep` and `cli` above the chain:
//!
//! ```text
//! expression -> model -> domain -> stability -> gray_scott -> spec -> engine, continuation
//!     -> measure -> classify -> store -> figure, explorer
//! ```

mod cache;
mod classify;
mod cli;
mod continuation;
mod domain;
mod engine;
mod error;
mod explorer;
mod expression;
mod figure;
mod gray_scott;
mod measure;
mod model;
mod search;
mod spec;
mod stability;
mod store;
mod sweep;

pub use cli::run_command;
