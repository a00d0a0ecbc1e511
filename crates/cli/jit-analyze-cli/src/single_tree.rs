//! `--tree`: one set of listings on its own.

use std::path::Path;

use anyhow::Result;
use jit_diff::{Inventory, render};

use crate::flags::Flags;
use crate::io::{protect, show_warnings, with_progress, write_file, write_text};

pub(crate) fn run(flags: &Flags, root: &Path) -> Result<u8> {
    let mut clock = flags.common.apply();
    let inventory = with_progress(|progress| {
        Inventory::new(
            root,
            &flags.options(),
            &flags.metrics,
            flags.count,
            progress,
        )
    })?;
    clock.lap("read");
    show_warnings(inventory.warnings());
    protect(
        flags,
        inventory.files().iter().map(|file| file.path.clone()),
    )?;
    write_file(flags.json.as_deref(), |out| {
        render::inventory_json(out, &inventory)
    })?;
    write_file(flags.html.as_deref(), |out| {
        crate::page::inventory(&root.to_string_lossy(), &inventory, &flags.metrics).write(out)
    })?;
    write_text(flags, |out| render::inventory_text(out, &inventory))?;
    clock.lap("write");
    Ok(0)
}
