//! `sampleprof record`: run a program, or attach to one, and write its profile.

mod args;
#[cfg(target_os = "linux")]
mod session;

pub(crate) use args::Args;
#[cfg(target_os = "linux")]
pub(crate) use session::run;

#[cfg(not(target_os = "linux"))]
pub(crate) fn run(_: &Args, _: &mut pgokit_cli::Stopwatch) -> anyhow::Result<u8> {
    anyhow::bail!("`record` needs Linux; `gen` converts a recording that was made there")
}
