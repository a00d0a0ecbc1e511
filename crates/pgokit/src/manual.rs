//! Shell completions and man pages, made from the same definitions as `--help`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::builder::PossibleValuesParser;
use pgokit_cli::{OutputGuard, check_outputs, write_output, write_stdout};

use crate::tools::TOOLS;

/// Print a shell's completion script
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  pgokit completions bash > ~/.local/share/bash-completion/completions/pgokit
  pgokit completions zsh sampleprof > ~/.zfunc/_sampleprof")]
pub(crate) struct CompletionsArgs {
    /// The shell
    shell: clap_complete::Shell,
    /// The program to complete
    #[arg(default_value = "pgokit", value_parser = PossibleValuesParser::new(["pgokit", "sampleprof", "instrprof", "artprof", "codelayout", "jit-analyze"]))]
    program: String,
}

/// Write the man pages of all the programs
#[derive(clap::Args)]
#[command(after_help = "Example:\n  pgokit man ~/.local/share/man/man1")]
pub(crate) struct ManArgs {
    /// The folder to write them to; it is created if need be
    folder: PathBuf,
}

pub(crate) fn completions(args: &CompletionsArgs, pgokit: clap::Command) -> Result<()> {
    let tool = TOOLS
        .iter()
        .map(|tool| (tool.command)())
        .find(|command| command.get_name() == args.program);
    // The generator panics if it cannot write, as on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(
        args.shell,
        &mut tool.unwrap_or(pgokit),
        &args.program,
        &mut script,
    );
    write_stdout(|out| Ok(out.write_all(&script)?))
}

pub(crate) fn man_pages(args: &ManArgs, pgokit: clap::Command) -> Result<()> {
    std::fs::create_dir_all(&args.folder)
        .with_context(|| format!("cannot create {}", args.folder.display()))?;
    for command in TOOLS.iter().map(|tool| (tool.command)()).chain([pgokit]) {
        let mut command = command.disable_help_subcommand(true);
        command.build();
        write_pages(&command, &args.folder)?;
    }
    Ok(())
}

fn write_pages(command: &clap::Command, folder: &Path) -> Result<()> {
    let page = clap_mangen::Man::new(command.clone());
    let path = folder.join(page.get_filename());
    let _locks = check_outputs(OutputGuard::new().output("man", Some(&path), &[]))?;
    write_output(&path, |out| Ok(page.render(out)?))?;
    for subcommand in command.get_subcommands() {
        write_pages(subcommand, folder)?;
    }
    Ok(())
}
