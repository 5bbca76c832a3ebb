//! `feedkill devices`

use std::io::Write;

use crate::engine::cpu::InstructionSet;
use crate::engine::gpu::Adapter;
use crate::sweep::{Wish, processor_name};

pub(super) fn run(out: &mut dyn Write) -> anyhow::Result<()> {
    let (wish, adapters) = (Wish::default(), Adapter::all());
    let sets: Vec<_> = InstructionSet::available().iter().map(|set| set.name).collect();
    writeln!(out, "cpu    {} ({} threads; {})", processor_name(), wish.threads(), sets.join(", "))?;
    for (number, adapter) in adapters.iter().enumerate() {
        writeln!(out, "gpu {number}  {} ({})", adapter.name(), adapter.details())?;
    }
    let choice = match wish.adapters()?.first() {
        Some(adapter) => format!("gpu 0, {}", adapter.name()),
        None if adapters.is_empty() => "the cpu: no adapter was found".into(),
        None => "the cpu, which is faster than a software adapter".into(),
    };
    Ok(writeln!(out, "auto takes {choice}")?)
}
