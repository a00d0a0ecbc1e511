//! `artprof check`.

use std::path::PathBuf;

use anyhow::Result;
use compilation_profile::check::{self, Status};
use pgokit_cli::{input_error, is_standard_stream, write_json, write_stdout};
use serde::Serialize;

use crate::files::{Input, blame};
use crate::text::printable;

const EXAMPLES: &str = "\
The exit code is 0 if the profile will be used, and 1 if not.

Examples:
  artprof check app-release.apk
  artprof check --strict --json - app-release.aab";

/// Say whether the baseline profile that an app ships will be used
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// An APK or app bundle
    app: PathBuf,
    /// Also fail if only some Android releases will use it
    #[arg(long)]
    strict: bool,
    /// Write the report as JSON; `-` is standard output
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
}

#[derive(Serialize)]
struct Report {
    file: String,
    will_be_used: bool,
    findings: Vec<Finding>,
}

#[derive(Serialize)]
struct Finding {
    check: &'static str,
    status: &'static str,
    detail: String,
}

pub(crate) fn run(args: &Args) -> Result<u8> {
    let input = Input::open(&args.app)?;
    if !input.is_zip()? {
        return Err(input_error(&args.app, None, "not an APK or app bundle"));
    }
    let findings = check::inspect(input.reader()?).map_err(blame(&args.app))?;
    let worst = findings
        .iter()
        .map(|finding| finding.status)
        .max()
        .unwrap_or(Status::Failure);
    let describe = |finding: check::Finding| {
        let status = match finding.status {
            Status::Pass => "ok",
            Status::Warning => "warning",
            _ => "failed",
        };
        Finding {
            check: finding.check,
            status,
            detail: finding.detail,
        }
    };
    let report = Report {
        file: args.app.display().to_string(),
        will_be_used: worst != Status::Failure,
        findings: findings.into_iter().map(describe).collect(),
    };
    if let Some(path) = &args.json {
        write_json(path, "art.check", 1, &report)?;
    }
    if !args.json.as_deref().is_some_and(is_standard_stream) {
        write_stdout(|out| {
            for Finding {
                check,
                status,
                detail,
            } in &report.findings
            {
                writeln!(out, "{status:<8} {check:<9} {}", printable(detail))?;
            }
            let verdict = match worst {
                Status::Pass => "will be used",
                Status::Warning => "will be used on some Android releases only",
                _ => "will NOT be used as intended",
            };
            Ok(writeln!(
                out,
                "{}: the profile {verdict}",
                printable(&report.file)
            )?)
        })?;
    }
    Ok(u8::from(
        worst == Status::Failure || args.strict && worst == Status::Warning,
    ))
}
