//! `feedkill models`

use std::io::Write;

use crate::model::{BUILT_IN, ModelFile};

#[derive(clap::Args)]
pub(super) struct Args {
    /// Print this model's file, which can be saved, changed and given to --model
    name: Option<String>,
}

pub(super) fn run(args: &Args, out: &mut dyn Write) -> anyhow::Result<()> {
    if let Some(name) = &args.name {
        return Ok(out.write_all(ModelFile::text_of(name)?.as_bytes())?);
    }
    for (name, _) in BUILT_IN {
        writeln!(out, "{name:17} {}", ModelFile::built_in(name)?.description.unwrap_or_default())?;
    }
    Ok(())
}
