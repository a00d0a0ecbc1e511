//! `pgokit optimize` and `pgokit build`.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::Result;
use pgo_build::{Methods, Options, Outcome, Project, Workload};
use pgokit_cli::{CommonArgs, usage_error};

use crate::flags::{FileArgs, ProjectArgs, TimingArgs};
use crate::report;
use crate::status::Status;

#[derive(Clone, Copy, clap::ValueEnum)]
enum Method {
    Instrument,
    Sample,
}

/// Make a project's program faster with a profile, and measure by how much
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cargo pgokit optimize -- input.txt
  cargo pgokit optimize --train 'cargo bench' --test 'app input.txt'
  pgokit optimize --build make --binary app --train './app train.txt' --test './app other.txt'
  cargo pgokit optimize --startup --train 'app --help; app small.txt' --test 'app other.txt'
  cargo pgokit optimize --use production.prof -- input.txt")]
pub struct OptimizeArgs {
    /// The program's arguments, to train on and to time; with --train or --use, only to time
    #[arg(last = true, value_name = "ARGS")]
    arguments: Vec<OsString>,
    /// The shell command to train on
    #[arg(long, value_name = "COMMAND")]
    train: Option<OsString>,
    /// The shell command to time [default: what is trained on]
    #[arg(long, value_name = "COMMAND")]
    test: Option<OsString>,
    /// How to make the profile [default: instrument, if the compiler can]
    #[arg(long, ignore_case = true)]
    method: Option<Method>,
    /// Try every method that can run here, and keep the fastest result
    #[arg(long, conflicts_with = "method")]
    try_all: bool,
    /// Do not train, but use these profiles, or these perf recordings and the programs that ran
    #[arg(long = "use", value_name = "FILE", num_args = 1.., conflicts_with_all = ["train", "method", "try_all"])]
    given: Vec<PathBuf>,
    /// Also lay out the result with llvm-bolt
    #[arg(long)]
    bolt: bool,
    /// Also order the functions for a fast start, and time cold starts
    #[arg(long, conflicts_with = "bolt")]
    startup: bool,
    #[command(flatten)]
    common: CommonArgs,
    #[command(flatten)]
    files: FileArgs,
    #[command(flatten)]
    project: ProjectArgs,
    #[command(flatten)]
    timing: TimingArgs,
}

impl OptimizeArgs {
    fn options(&self) -> Result<Options> {
        let mut options = self.files.checked_options(&self.given)?;
        let mut arguments = Some(Workload::Arguments(self.arguments.clone()));
        if let Some(line) = &self.train {
            options = options.train(Workload::Shell(line.clone()));
        } else if self.given.is_empty()
            && let Some(workload) = arguments.take()
        {
            options = options.train(workload);
        }
        // The arguments are timed if they were given and training has not taken them.
        match (&self.test, arguments.filter(|_| !self.arguments.is_empty())) {
            (Some(_), Some(_)) => {
                return Err(usage_error(
                    "ARGS would be neither trained on nor timed; drop them, or --test",
                ));
            }
            (Some(line), None) => options = options.test(Workload::Shell(line.clone())),
            (None, Some(workload)) => options = options.test(workload),
            (None, None) => {}
        }
        let methods = match self.method {
            Some(Method::Instrument) => Methods::Only(pgo_build::Method::Instrument),
            Some(Method::Sample) => Methods::Only(pgo_build::Method::Sample),
            None if self.try_all => Methods::All,
            None => Methods::Automatic,
        };
        Ok(options
            .methods(methods)
            .use_profiles(self.given.clone())
            .bolt(self.bolt)
            .startup(self.startup)
            .compare(self.timing.options()))
    }
}

/// Build a project with the profile that `optimize` kept, without training
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cargo pgokit build -o app.fast
  pgokit build --build make --binary app --min-applied 90 -o app.fast")]
pub struct BuildArgs {
    #[command(flatten)]
    common: CommonArgs,
    #[command(flatten)]
    files: FileArgs,
    #[command(flatten)]
    project: ProjectArgs,
}

pub(crate) fn optimize(args: &OptimizeArgs) -> Result<()> {
    let outcome = run(
        pgo_build::optimize,
        &args.project,
        args.options()?,
        &args.common,
    )?;
    report::write_outcome(&outcome, &args.files)
}

pub(crate) fn build(args: &BuildArgs) -> Result<()> {
    let outcome = run(
        pgo_build::rebuild,
        &args.project,
        args.files.checked_options(&[])?,
        &args.common,
    )?;
    report::write_outcome(&outcome, &args.files)
}

fn run(
    job: fn(&Project, &Options) -> Result<Outcome, pgo_build::Error>,
    project: &ProjectArgs,
    options: Options,
    common: &CommonArgs,
) -> Result<Outcome> {
    let status = Status::new(common.apply());
    let outcome = job(&project.project(), &options.observer(status.observer()));
    status.finish();
    Ok(outcome?)
}
