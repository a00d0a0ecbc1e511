//! `pgokit show`: handing a file to the tool that reads it.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail};
use pgokit_cli::{FileKind, ReportArgs, input_error, write_stdout};

use crate::tools::{ART, INSTR, JIT, SAMPLE};

/// Show any file that a pgokit tool reads, or say which command needs it
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  pgokit show app.prof
  pgokit show app.apk --html app.html
  pgokit show listings/")]
pub(crate) struct Args {
    /// A profile, an app, a recording, a map, a JIT listing, or a folder of listings
    file: PathBuf,
    #[command(flatten)]
    reports: ReportArgs,
}

pub(crate) fn run(Args { file, reports }: Args) -> Result<ExitCode> {
    let metadata = file
        .metadata()
        .map_err(|error| input_error(&file, None, error))?;
    let kind = if metadata.is_dir() {
        Some(FileKind::JitListing)
    } else {
        FileKind::of_file(&file)
    };
    let kind = kind.ok_or_else(|| {
        input_error(
            &file,
            None,
            "not a kind of file that pgokit knows by its content",
        )
    })?;
    let (tool, words, json_flag) = match kind {
        FileKind::SampleProfile => (SAMPLE, &["show", "--brief"][..], "--report-json="),
        FileKind::InstrProfile => (INSTR, &["show", "--brief"][..], "--report-json="),
        FileKind::ArtProfile
        | FileKind::ArtMetadata
        | FileKind::DexMetadata
        | FileKind::AndroidArchive => (ART, &["dump"][..], "--json="),
        FileKind::JitListing => (JIT, &["--recursive", "--tree"][..], "--json="),
        _ => {
            let advice = pgokit_cli::advice(kind, &file)
                .unwrap_or_else(|| format!("{} is {kind}", file.display()));
            if reports.json.is_some() || reports.html.is_some() {
                bail!("no report can be made of this file alone: {advice}");
            }
            write_stdout(|out| Ok(writeln!(out, "{advice}")?))?;
            return Ok(ExitCode::SUCCESS);
        }
    };
    // The tool must not take the name for a flag or a response file.
    let is_odd = matches!(file.as_os_str().as_encoded_bytes(), [b'-' | b'@', ..]);
    let file = if is_odd {
        PathBuf::from(".").join(file)
    } else {
        file
    };
    let flags = [(json_flag, reports.json), ("--html=", reports.html)];
    let flags = flags
        .into_iter()
        .filter_map(|(flag, path)| Some(OsString::from_iter([flag.as_ref(), path?.as_os_str()])));
    Ok(tool.start(
        words
            .iter()
            .map(OsString::from)
            .chain([file.into()])
            .chain(flags),
    ))
}
