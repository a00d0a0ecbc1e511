//! The commands `optimize`, `build` and `compare`, which `pgokit` and `cargo pgokit` both have.

mod compare;
mod flags;
mod optimize;
mod report;
mod status;

/// One of the three commands.
#[derive(clap::Subcommand)]
pub enum Command {
    #[command(display_order = 0)]
    #[allow(
        missing_docs,
        reason = "a doc comment here would replace the help text"
    )]
    Optimize(Box<optimize::OptimizeArgs>),
    #[command(display_order = 1)]
    #[allow(
        missing_docs,
        reason = "a doc comment here would replace the help text"
    )]
    Build(Box<optimize::BuildArgs>),
    #[command(display_order = 2)]
    #[allow(
        missing_docs,
        reason = "a doc comment here would replace the help text"
    )]
    Compare(compare::Args),
}

impl Command {
    /// Runs the command, and gives its exit code.
    pub fn run(&self) -> anyhow::Result<u8> {
        match self {
            Self::Optimize(args) => optimize::optimize(args)?,
            Self::Build(args) => optimize::build(args)?,
            Self::Compare(args) => compare::run(args)?,
        }
        Ok(0)
    }
}
