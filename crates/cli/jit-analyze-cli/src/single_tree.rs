//! `--tree`: one set of listings on its own.

use std::path::Path;

use anyhow::Result;
use jit_diff::{Inventory, render};
use pgokit_cli::Progress;

use crate::flags::Flags;
use crate::outputs::{show_warnings, write_file};
use crate::page;

pub(crate) fn run(flags: &Flags, root: &Path) -> Result<u8> {
    let mut clock = flags.common.apply();
    let outputs = &flags.outputs;
    outputs.check(&[root], &flags.options())?;
    let progress = Progress::items("reading", 0);
    let options = flags.options().progress(progress.callback());
    let inventory = Inventory::new(root, &options, &flags.metrics, flags.count)?;
    drop(progress);
    clock.lap("read");

    show_warnings(inventory.warnings());
    write_file(outputs.json.as_deref(), |out| {
        render::inventory_json(out, &inventory)
    })?;
    write_file(outputs.html.as_deref(), |out| {
        page::inventory(&root.to_string_lossy(), &inventory).write(out)
    })?;
    outputs.write_text(|out| render::inventory_text(out, &inventory))?;
    clock.lap("write");
    Ok(0)
}
