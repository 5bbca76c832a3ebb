use serde::{Deserialize, Serialize};
use crate::engine::Tally;
use crate::model::{Boundary, Mesh};
pub(crate) enum History { None, Checked { activity: f64, span: f64 }, Sampled { tally: Tally, samples: usize, interval: f64 } }
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Features { pub u_mean: Option<f64> }
pub(crate) struct Instrument;
impl Instrument { pub fn new(_: Mesh, _: f64, _: Boundary) -> Self { Self } pub fn measure(&self, u: &[f32], _: History) -> Features { Features { u_mean: Some(u.iter().map(|&u| u as f64).sum::<f64>() / u.len() as f64) } } }
