//! The public interface of the library. Its types wrap internal ones, so that those can change
//! without breaking callers.

mod error;
mod frames;
mod model;
mod run;
mod settings;
mod simulation;
mod sweep;
mod values;

pub use error::{Error, ErrorKind};
pub use frames::Frames;
pub use model::Model;
pub use run::Run;
pub use settings::Settings;
pub use simulation::Simulation;
pub use sweep::Sweep;
pub use values::{Field, Record};

type Result<T> = std::result::Result<T, Error>;
