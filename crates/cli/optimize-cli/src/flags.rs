//! The flags that the commands share.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use pgo_build::{CargoProject, CommandProject, CompareOptions, Options, Project};
use pgokit_cli::{FileKind, OutputGuard, ReportArgs, check_outputs};

const CARGO: &str = "Cargo projects";
const COMMANDS: &str = "C and C++ projects";
const FILES: &str = "Files";

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub(crate) struct ProjectArgs {
    #[command(flatten)]
    cargo: CargoArgs,
    /// The shell command that builds the project; it runs in a copy of the current folder
    #[arg(long, value_name = "COMMAND", requires = "binary", conflicts_with = "CargoArgs", help_heading = COMMANDS)]
    build: Option<OsString>,
    /// The program or shared library that it makes
    #[arg(long, value_name = "FILE", requires = "build", help_heading = COMMANDS)]
    binary: Option<PathBuf>,
    /// Copy this folder instead, if the build needs files above the current one
    #[arg(long, value_name = "FOLDER", requires = "build", help_heading = COMMANDS)]
    root: Option<PathBuf>,
}

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
struct CargoArgs {
    /// The project's Cargo.toml [default: as cargo finds it]
    #[arg(long, value_name = "FILE", help_heading = CARGO)]
    manifest_path: Option<PathBuf>,
    /// The package that holds the program
    #[arg(short, long, value_name = "NAME", help_heading = CARGO)]
    package: Option<String>,
    /// The binary to optimise, if there are several
    #[arg(long, value_name = "NAME", help_heading = CARGO)]
    bin: Option<String>,
    /// The example to optimise
    #[arg(long, value_name = "NAME", conflicts_with = "bin", help_heading = CARGO)]
    example: Option<String>,
    /// The cargo profile [default: release]
    #[arg(long, value_name = "NAME", help_heading = CARGO)]
    profile: Option<String>,
    /// Features to turn on
    #[arg(short = 'F', long, value_name = "LIST", help_heading = CARGO)]
    features: Vec<String>,
    /// Turn on all features
    #[arg(long, help_heading = CARGO)]
    all_features: bool,
    /// Turn off the default features
    #[arg(long, help_heading = CARGO)]
    no_default_features: bool,
    /// The target triple; the program must run on this machine
    #[arg(long, value_name = "TRIPLE", help_heading = CARGO)]
    target: Option<String>,
    /// Fail if Cargo.lock would change
    #[arg(long, help_heading = CARGO)]
    locked: bool,
}

impl ProjectArgs {
    pub(crate) fn project(&self) -> Project {
        let (Some(build), Some(binary)) = (&self.build, &self.binary) else {
            return self.cargo.project().into();
        };
        let project = CommandProject::new(build, binary);
        match &self.root {
            Some(root) => project.root(root).into(),
            None => project.into(),
        }
    }
}

impl CargoArgs {
    fn project(&self) -> CargoProject {
        let mut project = CargoProject::new();
        if let Some(path) = &self.manifest_path {
            project = project.manifest_path(path);
        }
        if let Some(name) = &self.package {
            project = project.package(name);
        }
        if let Some(name) = &self.bin {
            project = project.bin(name);
        }
        if let Some(name) = &self.example {
            project = project.example(name);
        }
        if let Some(name) = &self.profile {
            project = project.profile(name);
        }
        if let Some(triple) = &self.target {
            project = project.arg(format!("--target={triple}"));
        }
        for list in &self.features {
            project = project.arg(format!("--features={list}"));
        }
        for (is_set, flag) in [
            (self.all_features, "--all-features"),
            (self.no_default_features, "--no-default-features"),
            (self.locked, "--locked"),
        ] {
            if is_set {
                project = project.arg(flag);
            }
        }
        project
    }
}

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub(crate) struct FileArgs {
    /// Copy the resulting program here
    #[arg(short, long, value_name = "FILE", help_heading = FILES)]
    pub(crate) output: Option<PathBuf>,
    /// Where profiles are kept [default: pgo-profiles in the project's folder]
    #[arg(long, value_name = "FOLDER", help_heading = FILES)]
    profiles: Option<PathBuf>,
    /// Where to build [default: target/pgokit for cargo, else ~/.cache/pgokit]
    #[arg(long, value_name = "FOLDER", help_heading = FILES)]
    work_dir: Option<PathBuf>,
    /// Fail if less of the profile applies [default: 50 for a kept or given profile]
    #[arg(long, value_name = "PERCENT", value_parser = pgokit_cli::parse_percent, help_heading = FILES)]
    min_applied: Option<f64>,
    #[command(flatten)]
    pub(crate) reports: ReportArgs,
}

impl FileArgs {
    /// The options that these flags set, once it is clear that no output destroys a file.
    pub(crate) fn checked_options(&self, inputs: &[PathBuf]) -> Result<Options> {
        if self
            .output
            .as_deref()
            .is_some_and(pgokit_cli::is_standard_stream)
        {
            return Err(pgokit_cli::usage_error(
                "--output takes a file, since a program must be executable",
            ));
        }
        let mut guard = OutputGuard::new();
        guard
            .inputs(inputs)
            .output("--output", self.output.as_ref(), &[FileKind::Elf]);
        self.reports.add_to(&mut guard);
        drop(check_outputs(&guard)?);

        let mut options = Options::new();
        if let Some(path) = &self.output {
            options = options.output(path);
        }
        if let Some(folder) = &self.profiles {
            options = options.profile_folder(folder);
        }
        if let Some(folder) = &self.work_dir {
            options = options.work_folder(folder);
        }
        if let Some(percent) = self.min_applied {
            options = options.min_applied(percent);
        }
        Ok(options)
    }
}

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub(crate) struct TimingArgs {
    /// Stop timing after this long, once there are three pairs of runs
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = seconds, help_heading = "Timing")]
    budget: Duration,
    /// Stop timing when the interval is this narrow on either side
    #[arg(long, value_name = "PERCENT", default_value = "1", value_parser = pgokit_cli::parse_percent, help_heading = "Timing")]
    precision: f64,
    /// Do not require the same output from both
    #[arg(long, help_heading = "Timing")]
    ignore_output: bool,
}

impl TimingArgs {
    pub(crate) fn options(&self) -> CompareOptions {
        CompareOptions::new()
            .budget(self.budget)
            .precision(self.precision / 100.0)
            .check_output(!self.ignore_output)
    }
}

fn seconds(text: &str) -> Result<Duration, String> {
    let seconds = text
        .parse()
        .ok()
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    seconds.ok_or_else(|| "expected a number of seconds".to_owned())
}
