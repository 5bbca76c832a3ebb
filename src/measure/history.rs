//! What is known of the time before a final frame.

use crate::domain::{Mesh, Tally};

pub(crate) enum History {
    None,
    /// Only the mean |du/dt| over the last `span` time units is known.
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
    /// Builds a history from `frames`, which are `frame_dt` apart. The sampling interval and window
    /// are as close as possible to those of a sweep that takes a sample every `usual_interval` time
    /// units.
    pub fn of_frames(frames: &[f32], mesh: Mesh, frame_dt: f64, usual_interval: f64) -> Self {
        let last = frames.len() / mesh.points() - 1;
        let stride = ((usual_interval / frame_dt) as usize).clamp(1, last.max(1));
        let window = usual_interval * Tally::CAPACITY as f64;
        let samples = ((window / (stride as f64 * frame_dt)).ceil() as usize).max(2);
        Self::of_last(frames, mesh, frame_dt, stride, samples.min(last / stride))
    }

    /// Builds a history from the `samples` frames that precede the last one at intervals of
    /// `stride` frames.
    pub fn of_last(
        frames: &[f32],
        mesh: Mesh,
        frame_dt: f64,
        stride: usize,
        samples: usize,
    ) -> Self {
        if samples == 0 {
            return Self::None;
        }
        let frames: Vec<_> = frames.chunks_exact(mesh.points()).collect();
        let (last, interval) = (frames.len() - 1, stride as f64 * frame_dt);
        let mut tally = Tally::new(mesh, frames[0]);
        (0..samples)
            .for_each(|sample| tally.add(sample, frames[last - (samples - sample) * stride]));
        Self::Sampled { tally, samples, interval }
    }
}
