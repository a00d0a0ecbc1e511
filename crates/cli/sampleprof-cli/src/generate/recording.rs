//! Reading a recording, in any of the forms that perf leaves.

use std::path::Path;

use anyhow::Result;
use pgokit_cli::{
    Progress, input_error, is_standard_stream, library_error, map_input, note, open_input, warn,
};
use pgokit_perf::{ErrorKind, Event, data, script};

/// Hands the events in `input` to `sink`, and says what was passed over.
pub(super) fn read(input: &Path, is_script: bool, sink: impl FnMut(Event<'_>)) -> Result<()> {
    let unreadable = |error| input_error(input, None, error);
    let skipped = if is_script {
        let size = input.metadata().map_or(0, |file| file.len());
        let progress = Progress::bytes("reading samples", size);
        script::read_ahead(progress.reader(open_input(input)?), sink)
    } else if is_standard_stream(input) {
        let mut bytes = Vec::new();
        open_input(input)?
            .read_to_end(&mut bytes)
            .map_err(unreadable)?;
        data::read(&bytes, sink)
    } else if input.is_dir() {
        let mut files = Vec::new();
        for path in data::files_of_folder(input).map_err(unreadable)? {
            files.push(map_input(&path)?);
        }
        let parts: Vec<&[u8]> = files[1..].iter().map(|file| &file[..]).collect();
        data::read_folder(&files[0], &parts, sink)
    } else {
        data::read(&map_input(input)?, sink)
    };
    let skipped = skipped.map_err(|error| match error.kind() {
        ErrorKind::NotScript => input_error(input, None, format!("{error}; give it as --perfdata")),
        _ => library_error(input, &error),
    })?;
    if let Some(line) = skipped.first_line {
        let place = format!("{}:{line}", input.display());
        warn(format!(
            "{place}: not a sample, or a broken one ({} such lines in all)",
            skipped.lines
        ));
    }
    if let count @ 1.. = skipped.other_samples {
        note(format!(
            "passed over {count} samples of other events, such as page faults"
        ));
    }
    Ok(())
}
