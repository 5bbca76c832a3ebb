use serde::{Deserialize, Serialize};
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Label { pub regime: Option<String> }
pub(crate) fn label(_: &crate::measure::Features) -> Label { Label::default() }
