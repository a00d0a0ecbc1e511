//! Merging profiles.

use std::collections::HashMap;
use std::io::{IsTerminal, Write};
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};
use compilation_profile::fleet::{self, FailureMode, InputIter, Inputs, MergeOptions, Merged};
use compilation_profile::rules::CompileOptions;
use compilation_profile::{Error, ErrorKind, Profile, Version};
use dex_index::App;
use pgokit_cli::{
    OutputGuard, Progress, Stopwatch, check_merge_outputs, file_error, library_error,
    note_passed_over, usage_error, write_stdout,
};
use pgokit_fs::{InputList, ListSyntax, ListedInput};

use super::flags::Args;
use super::report;
use crate::input::{DROP_SECTIONS, Input, blame_with};
use crate::output::{cannot_write, check_dm_in_place, encode_profile, profile_kinds, write_bytes};
use crate::rule_files::compile_input;

/// What lies beside profiles in a folder without being one. The saver writes `.bak` files.
const OTHER_EXTENSIONS: &[&str] = &[
    "profm", "bak", "txt", "tsv", "csv", "json", "md", "log", "html",
];

/// The listed files, with profiles in place of those that are rule files.
struct MergeInputs<'a> {
    list: InputList,
    compiled: HashMap<&'a Path, Profile>,
}

impl Inputs for MergeInputs<'_> {
    fn inputs(&self) -> InputIter<'_> {
        Box::new(self.list.files().map(|listed| {
            let path = listed?.path;
            Ok(match self.compiled.get(path.as_path()) {
                Some(profile) => fleet::Input::profile(path, profile),
                None => fleet::Input::file(path),
            })
        }))
    }
}

pub(super) fn merge(args: &Args, rule_files: &[&Path], stopwatch: &mut Stopwatch) -> Result<()> {
    if rule_files.is_empty() && args.map.is_some() {
        return Err(usage_error("--map is for rule files, and no input is one"));
    }
    let mut list = InputList::new().skip_extensions(OTHER_EXTENSIONS);
    for path in &args.inputs {
        list.add(ListedInput::new(path));
    }
    for path in &args.input_files {
        list.add_list(path, ListSyntax::Paths).map_err(file_error)?;
    }
    let mut guard = OutputGuard::new();
    guard.inputs(&args.apk).inputs(&args.map).inputs(rule_files);
    if let Some(output) = &args.output {
        guard.rolling_output("-o", Some(output), profile_kinds(output));
    }
    guard.output("--json", args.json.as_ref(), &[]);
    let _locks = check_merge_outputs(&guard, &mut list)?;
    let output = match &args.output {
        Some(output) if !args.dump_input_file_list => output,
        _ => return write_stdout(|out| write_list(&list, out)),
    };
    check_dm_in_place(output, &args.inputs)?;

    let apps = load_apps(args, rule_files)?;
    let inputs = MergeInputs {
        list,
        compiled: compile_rule_files(args, rule_files, apps.first())?,
    };
    // Counting costs a pass over the folders, so it is done only for a bar that is drawn.
    let total = if std::io::stderr().is_terminal() {
        inputs.list.files().count()
    } else {
        0
    };
    let progress = Progress::items("merging", total as u64);
    let mut options = MergeOptions::new()
        .failure_mode(if args.skip_bad {
            FailureMode::All
        } else {
            FailureMode::Any
        })
        .output(output)
        .min_percent(args.min_percent)
        .progress(progress.callback());
    for app in apps {
        options = options.apk(app);
    }

    if args.write_partial {
        let partial = fleet::merge_partial(&inputs, &options);
        drop(progress);
        note_passed_over(&inputs.list);
        let partial = partial.map_err(|error| explain(&error, args))?;
        write_bytes(
            output,
            &partial.to_bytes().with_context(|| cannot_write(output))?,
        )?;
        report::left_out(partial.skipped(), partial.empty());
        return Ok(());
    }
    let merged = fleet::merge(&inputs, &options);
    drop(progress);
    note_passed_over(&inputs.list);
    let merged = merged.map_err(|error| explain(&error, args))?;
    stopwatch.lap("read and merge");
    report::left_out(&merged.skipped, merged.empty);
    write_merged(output, &merged)?;
    report::merged(&merged, args)
}

fn load_apps(args: &Args, rule_files: &[&Path]) -> Result<Vec<Arc<App>>> {
    let mut apps = Vec::new();
    for path in &args.apk {
        let input = Input::open(path)?;
        let needs_mapping = apps.is_empty() && !rule_files.is_empty();
        let app = if needs_mapping {
            input.app(args.map.as_deref())?
        } else {
            input.code()?
        };
        apps.push(Arc::new(app));
    }
    Ok(apps)
}

fn compile_rule_files<'a>(
    args: &Args,
    paths: &[&'a Path],
    app: Option<&Arc<App>>,
) -> Result<HashMap<&'a Path, Profile>> {
    let mut compiled = HashMap::new();
    match app {
        Some(app) => {
            let options = CompileOptions::new().version(Version::V015);
            for &path in paths {
                compiled.insert(path, compile_input(&Input::open(path)?, app, &options)?);
            }
        }
        // With --skip-bad they are bad files like any other.
        None if paths.is_empty() || args.skip_bad => {}
        None => {
            let path = paths[0].display();
            return Err(usage_error(format!(
                "{path} holds rules, which merge with profiles only with --apk"
            )));
        }
    }
    Ok(compiled)
}

/// Writes the paths so that `-f` reads back exactly those.
fn write_list(list: &InputList, out: &mut dyn Write) -> Result<()> {
    for input in list.files() {
        let path = input.map_err(file_error)?.path;
        let bytes = path.as_os_str().as_encoded_bytes();
        ensure!(
            !bytes.contains(&b'\n') && !bytes.contains(&b'\r'),
            "{path:?} has a line break, which a list cannot hold"
        );
        let is_plain = bytes == bytes.trim_ascii() && !matches!(bytes, [b'#' | b'"', ..]);
        let quote: &[u8] = if is_plain { b"" } else { b"\"" };
        out.write_all(&[quote, bytes, quote, b"\n"].concat())?;
    }
    Ok(())
}

fn write_merged(output: &Path, merged: &Merged) -> Result<()> {
    let Some(profile) = &merged.profile else {
        ensure!(
            !crate::output::is_dm(output),
            "no input holds a profile to put in {}",
            output.display()
        );
        // No bytes are an empty profile of every version.
        return write_bytes(output, &[]);
    };
    match encode_profile(output, profile, merged.metadata.as_ref()) {
        Ok(bytes) => write_bytes(output, &bytes),
        Err(error)
            if error
                .downcast_ref::<Error>()
                .is_some_and(|error| error.kind() == ErrorKind::Limit) =>
        {
            Err(anyhow!("{error:#}; keep less with --min-percent"))
        }
        Err(error) => Err(error),
    }
}

/// The library's error, with the next step.
fn explain(error: &Error, args: &Args) -> anyhow::Error {
    let Some(path) = error.path() else {
        if error.kind() == ErrorKind::DexMismatch {
            return anyhow!(
                "{error}\n--skip-bad keeps the commonest build, or with --apk the build of that app"
            );
        }
        return anyhow!("{error}");
    };
    match error.kind() {
        ErrorKind::DexMismatch if !args.skip_bad => {
            blame_with(path, error, "--skip-bad passes over such files")
        }
        ErrorKind::VersionMismatch if args.apk.is_empty() => blame_with(
            path,
            error,
            "give the app with --apk, or convert it with `artprof transcode`",
        ),
        ErrorKind::Metadata => blame_with(path, error, "give each split APK with --apk"),
        ErrorKind::UnknownVersion if error.position().is_none() => {
            blame_with(path, error, DROP_SECTIONS)
        }
        _ => library_error(path, error),
    }
}
