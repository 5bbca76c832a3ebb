//! Compiles plain loops for the vectors of the processor that runs them.

/// Marks a closure as `FnOnce`, so that pulp inlines it and compiles it for its instruction set.
/// Any other closure is called through a shim that is not inlined, and runs a hundred times slower.
#[inline(always)]
pub(crate) fn once<R, F: FnOnce() -> R>(work: F) -> F {
    work
}

/// Calls `work`, which must be marked `#[inline(always)]`, with the widest vectors.
#[inline(always)]
pub(crate) fn vectorised<R>(work: impl FnOnce() -> R) -> R {
    pulp::Arch::new().dispatch(work)
}
