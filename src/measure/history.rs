//! What is known of the time before a final frame.

use crate::engine::Tally;
use crate::model::Mesh;

/// The time between samples. The fastest oscillation in Pearson's plane takes about 100.
pub(crate) const SAMPLE_INTERVAL: f64 = 20.0;

pub(crate) enum History {
    None,
    /// Only the mean |du/dt| over the last `span` of time.
    Checked {
        activity: f64,
        span: f64,
    },
    /// A tally of `samples` frames, `interval` apart. The final frame comes one interval later.
    Sampled {
        tally: Tally,
        samples: usize,
        interval: f64,
    },
}

impl History {
    /// Samples `frames`, which lie `frame_dt` apart, as nearly as it can in the way of a sweep.
    pub fn of_frames(frames: &[f32], mesh: Mesh, frame_dt: f64) -> Self {
        let frames: Vec<_> = frames.chunks_exact(mesh.points()).collect();
        let last = frames.len() - 1;
        if last == 0 {
            return Self::None;
        }
        let stride = ((SAMPLE_INTERVAL / frame_dt) as usize).clamp(1, last);
        let interval = stride as f64 * frame_dt;
        let window = SAMPLE_INTERVAL * Tally::CAPACITY as f64;
        let samples = ((window / interval).ceil() as usize).max(2).min(last / stride);
        let mut tally = Tally::new(mesh, frames[0]);
        (0..samples)
            .for_each(|sample| tally.add(sample, frames[last - (samples - sample) * stride]));
        Self::Sampled { tally, samples, interval }
    }
}
