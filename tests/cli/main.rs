//! Tests that drive the real binary, each in a scratch folder. They are one program, which saves
//! linking several.

mod adaptive;
mod any_sweep;
mod caveats;
mod conserved;
mod damage;
mod discrete_card;
mod drawn;
mod equations;
mod extension;
mod fates;
mod figures;
mod folder;
mod format;
mod hardware;
mod input;
mod journal;
mod library;
mod numerics;
mod overwriting;
mod ownership;
mod patterns;
mod points;
mod profiles;
mod regimes;
mod resume;
mod running;
mod science;
mod search;
mod search_fronts;
mod shards;
mod surprises;
mod sweeps;
mod tracking;
mod training;
mod zarr;
