//! Which files feedkill wrote, and how they are replaced without loss.

mod adoption;
pub(super) mod checksums;
mod copies;
pub(super) mod files;
pub(super) mod ledger;
pub(super) mod lock;
pub(super) mod record;
