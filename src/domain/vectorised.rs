//! Compiles a plain loop for the widest vectors of the processor that runs it.

/// Calls `work`, which must be marked `#[inline(always)]`. The bound `FnOnce` matters: a closure that
/// could be called twice is reached through a shim, which is compiled without those vectors.
#[inline(always)]
pub(crate) fn vectorised<R>(work: impl FnOnce() -> R) -> R {
    pulp::Arch::new().dispatch(work)
}
