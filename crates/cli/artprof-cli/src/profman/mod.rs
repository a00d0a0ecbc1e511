//! The drop-in for ART's profman.

mod flags;
mod job;
mod modes;

use anyhow::Result;
use art_profman::Classpath;

pub(crate) use flags::Args;
use job::{Job, Mode};

use crate::input::blame;

pub(crate) const FAILURE: u8 = 255;
pub(crate) const USAGE: u8 = 100;

pub(crate) fn run(args: &Args) -> Result<u8> {
    let job = Job::from_flags(args)?;
    let _locks = match job.guard().check() {
        Ok(locks) => Some(locks),
        // These modes have exit codes of their own for a reference that cannot be written.
        Err(error)
            if job.mode.answers_by_exit_code()
                && matches!(error.kind(), pgokit_fs::ErrorKind::Unwritable(_)) =>
        {
            None
        }
        Err(error) => return Err(pgokit_cli::file_error(error)),
    };

    let mut apps = Vec::new();
    for (source, _) in &job.apks {
        match source.read_app() {
            Ok(app) => apps.push(app),
            Err(error) if matches!(job.mode, Mode::Merge { .. }) => {
                return Ok(modes::fail(&error, error.merge_exit_code()));
            }
            Err(error) => return Err(blame(&source.name())(error)),
        }
    }
    let mut classpath = Classpath::new();
    for (app, (_, location)) in apps.iter().zip(&job.apks) {
        classpath.add(app, location);
    }
    modes::run(job.mode, &classpath)
}
