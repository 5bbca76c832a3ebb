//! What the parts of a running sweep share.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;

use super::Options;
use super::cell::starts::Starts;
use super::hardware::backend::Backend;
use super::hardware::choice::Preference;
use super::plan::rounds::Rounds;
use super::search::Searcher;
use crate::domain::{Integrator, Mesh, Precision};
use crate::spec::Spec;
use crate::store::{FieldReader, RunWriter, Timings};

pub(super) struct RunningSweep<'a> {
    pub spec: &'a Spec,
    pub options: &'a Options<'a>,
    pub preference: Preference,
    /// The backends that have been prepared so far, by mesh, integrator and precision.
    pub backends: Mutex<BTreeMap<(Mesh, Integrator, Precision), Arc<Backend>>>,
    pub starts: Starts<'a>,
    pub searcher: Searcher<'a>,
    pub rounds: Rounds<'a>,
    pub writer: RunWriter,
    /// Where the earlier stops of a path are stored.
    pub earlier: Option<FieldReader>,
    pub timings: Mutex<Timings>,
}
