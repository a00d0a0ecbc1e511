//! What `gen` and `record` write for other tools than compilers.

use std::path::{Path, PathBuf};

use address_profile::{Finding, FoldedStacks, write_bolt_profile};
use anyhow::Result;
use pgokit_cli::{FileKind, OutputGuard, write_output};

use super::flags::ProfileFlags;

#[derive(clap::Args)]
pub(crate) struct ExportArgs {
    /// Also write edge counts for `llvm-bolt -data`
    #[arg(long, value_name = "FILE")]
    bolt: Option<PathBuf>,
    /// Also write the call stacks, folded, for flame-graph tools
    #[arg(long, value_name = "FILE")]
    pub(crate) folded: Option<PathBuf>,
}

impl ExportArgs {
    pub(crate) fn paths(&self) -> impl Iterator<Item = &Path> {
        self.bolt.iter().chain(&self.folded).map(PathBuf::as_path)
    }

    pub(crate) fn add_to(&self, guard: &mut OutputGuard) {
        guard.output("--bolt", self.bolt.as_ref(), &[FileKind::Calls]);
        guard.output("--folded", self.folded.as_ref(), &[FileKind::Calls]);
    }

    /// The collector that `--folded` needs.
    pub(crate) fn stacks(&self, options: &address_profile::Options) -> Option<FoldedStacks> {
        self.folded.as_ref().map(|_| FoldedStacks::new(options))
    }

    /// Writes nothing if no binary has counts; making the profile then says why.
    pub(crate) fn write(
        &self,
        findings: &[Finding<'_>],
        stacks: Option<FoldedStacks>,
        flags: &ProfileFlags,
    ) -> Result<()> {
        let profiles = || findings.iter().flat_map(|finding| &finding.profile);
        if profiles().next().is_none() {
            return Ok(());
        }
        if let Some(path) = &self.bolt {
            write_output(path, |out| Ok(write_bolt_profile(profiles(), out)?))?;
        }
        if let (Some(path), Some(stacks)) = (&self.folded, stacks) {
            let named = findings.iter().filter(|finding| finding.is_named);
            let named: Vec<_> = named.map(|finding| finding.path.clone()).collect();
            write_output(path, |out| {
                Ok(stacks.write(&named, |file| flags.open(file), out)?)
            })?;
        }
        Ok(())
    }
}
