//! `artprof check`.

mod report;

use std::path::{Path, PathBuf};

use anyhow::Result;
use compilation_profile::check::{self, Status};
use compilation_profile::rules::{Gate, NearestMiss, Rules, StartupLayout};
use compilation_profile::{Percent, ReadOptions};
use dex_index::{App, Library};
use pgokit_cli::{
    FileKind, OutputGuard, check_outputs, input_error, is_standard_stream, open_input, usage_error,
    write_json, write_stdout,
};

use crate::compile::report::{Listing, RuleResults, Sources};
use crate::input::{Input, blame};
use crate::output::is_dm;
use crate::rule_files::{blame_rules, read_rules};
use report::{Report, StartupReport};

const EXAMPLES: &str = "\
The exit code is 0 if the profile will be used and all conditions hold, and 1 if not.

Examples:
  artprof check app-release.apk
  artprof check app-release.aab --startup startup-prof.txt --min-startup 99
  artprof check app-release.dm --apk app-release.apk
  artprof check library.aar --strict";

/// Say whether the profile of an app or .dm file will be used, or a library's rules fit its code
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// An APK, app bundle, .dm file, profile or AAR
    file: PathBuf,
    /// Also fail on a warning, or on any stale rule of an AAR
    #[arg(long)]
    strict: bool,
    /// The APK that a .dm file or profile is for
    #[arg(long, value_name = "APP")]
    apk: Option<PathBuf>,
    /// Also say where the classes of this startup-prof.txt lie in the app
    #[arg(long, value_name = "RULES")]
    startup: Option<PathBuf>,
    /// Fail if fewer than P% of the start-up classes are in the first dex file
    #[arg(long, value_name = "P", requires = "startup")]
    min_startup: Option<Percent>,
    /// The R8 or ProGuard mapping, for the start-up rules; a bundle brings its own
    #[arg(long, value_name = "FILE", requires = "startup")]
    map: Option<PathBuf>,
    /// Fail if more than 100 - P percent of an AAR's rules are stale
    #[arg(long, value_name = "P")]
    min_match: Option<Percent>,
    /// List every stale rule or misplaced class, not only the first 50
    #[arg(long, alias = "all-unmatched")]
    all: bool,
    /// Write the report as JSON; `-` is standard output
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Subject {
    App,
    /// A `.dm` file or a bare profile.
    Profile,
    Library,
}

impl Subject {
    fn of(input: &Input<'_>) -> Result<Self> {
        if !input.is_zip()? {
            let mut head = [0; 4];
            let is_profile = std::io::Read::read_exact(&mut input.reader()?, &mut head).is_ok()
                && FileKind::detect(&head) == Some(FileKind::ArtProfile);
            if !is_profile {
                return Err(input_error(
                    input.path,
                    None,
                    "not an APK, app bundle, .dm file, profile or AAR",
                ));
            }
            return Ok(Self::Profile);
        }
        let archive = input.archive()?;
        if archive.contains("primary.prof") || is_dm(input.path) {
            Ok(Self::Profile)
        } else if Library::is_in(&archive) {
            Ok(Self::Library)
        } else {
            Ok(Self::App)
        }
    }
}

impl Args {
    fn validate(&self, subject: Subject) -> Result<()> {
        if self.apk.is_some() && subject != Subject::Profile {
            return Err(usage_error("--apk is for checking a .dm file or a profile"));
        }
        if self.startup.is_some() && subject != Subject::App {
            return Err(usage_error(
                "--startup is for checking an APK or app bundle",
            ));
        }
        if self.min_match.is_some() && subject != Subject::Library {
            return Err(usage_error(
                "--min-match is for checking an AAR; an app's rules go to `artprof compile`",
            ));
        }
        if self.all && self.startup.is_none() && subject != Subject::Library {
            return Err(usage_error("--all is for an AAR or --startup"));
        }
        Ok(())
    }

    fn listing(&self) -> Listing {
        if self.all {
            Listing::All
        } else {
            Listing::FirstFew
        }
    }

    /// Writes the JSON, and the text unless the JSON takes its place.
    fn present(
        &self,
        schema: &str,
        report: &impl serde::Serialize,
        text: impl FnOnce(&mut dyn std::io::Write) -> std::io::Result<()>,
    ) -> Result<()> {
        if let Some(path) = &self.json {
            write_json(path, schema, 1, report)?;
        }
        if !self.json.as_deref().is_some_and(is_standard_stream) {
            write_stdout(|out| Ok(text(out)?))?;
        }
        Ok(())
    }
}

pub(crate) fn run(args: &Args) -> Result<u8> {
    let mut guard = OutputGuard::new();
    guard
        .inputs([&args.file])
        .inputs(&args.apk)
        .inputs(&args.startup)
        .inputs(&args.map);
    guard.output("--json", args.json.as_ref(), &[]);
    let _locks = check_outputs(&guard)?;
    let input = Input::open(&args.file)?;
    let subject = Subject::of(&input)?;
    args.validate(subject)?;

    let options = ReadOptions::new();
    let mut startup = None;
    let verdict = match subject {
        Subject::Library => return check_library(args, &input),
        Subject::Profile => {
            let app = args
                .apk
                .as_deref()
                .map(|path| Input::open(path)?.code())
                .transpose()?;
            let apk = args.apk.as_deref().zip(app.as_ref());
            check::inspect_for_app(input.reader()?, &args.file, apk, &options)
        }
        Subject::App => {
            let mut app = input.any_code()?;
            if let Some(path) = &args.startup {
                input.load_mapping(&mut app, args.map.as_deref())?;
                startup = Some(StartupReport::new(
                    measure_startup(path, &app)?,
                    args.min_startup,
                ));
            }
            check::inspect_app(&mut input.archive()?, &app, &options)
        }
    };
    let worst = verdict
        .status()
        .max(startup.as_ref().map_or(Status::Pass, StartupReport::status));
    let worst_allowed = if args.strict {
        Status::Pass
    } else {
        Status::Warning
    };
    let report = Report::new(&args.file, &verdict, startup);
    args.present("art.check", &report, |out| {
        report.write_text(args.listing(), out)
    })?;
    Ok(u8::from(worst > worst_allowed))
}

fn measure_startup(path: &Path, app: &App) -> Result<StartupLayout> {
    let mut rules = Rules::new();
    rules
        .add_startup_text(open_input(path)?)
        .map_err(blame(path))?;
    StartupLayout::measure(&rules, app).map_err(|error| blame_rules(path, &error))
}

fn check_library(args: &Args, input: &Input<'_>) -> Result<u8> {
    let rules = read_rules(input)?;
    let library = Library::from_archive(&mut input.archive()?, &dex_index::ReadOptions::new())
        .map_err(blame(input.path))?;
    if library.classes().is_empty() {
        return Err(input_error(
            input.path,
            None,
            "it has no classes to check the rules against",
        ));
    }
    let outcomes = rules.match_library(&library).map_err(blame(input.path))?;
    let verdict = Gate::new()
        .strict(args.strict)
        .min_match(args.min_match)
        .check_library(&outcomes);

    let sources = Sources::Files(std::slice::from_ref(&args.file));
    let results = RuleResults::new(sources, &rules, &outcomes, || {
        NearestMiss::of_library(&library)
    });
    let report = results.report(false);
    args.present("art.check-library", &report, |out| {
        report.write_text(args.listing(), out)
    })?;
    verdict.map_err(|error| report.explain_refusal(&error))?;
    Ok(0)
}
