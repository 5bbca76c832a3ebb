//! The limits that an adapter sets on one workgroup.

#[derive(Clone, Copy, Debug)]
pub(super) struct Abilities {
    /// The smallest and the largest subgroup size that the driver may choose, if it has subgroups.
    pub lanes: Option<[u32; 2]>,
    pub threads: u32,
    pub shared_bytes: u32,
}

impl Abilities {
    /// The team width of a shuffle kernel whose name does not specify one.
    pub fn usual_lanes(&self) -> Option<u32> {
        self.lanes.map(|[least, most]| 32.clamp(least, most))
    }

    /// The subgroup sizes worth trying, the most likely first. Metal reports a minimum of 4 lanes,
    /// but none of its GPUs has so few.
    pub fn plausible_lanes(&self) -> impl Iterator<Item = u32> {
        let [least, most] = self.lanes.unwrap_or_default();
        [32, 64, 16, 8, 4]
            .into_iter()
            .filter(move |lanes| (least.max(most.min(8))..=most).contains(lanes))
    }
}
