//! The files that an install puts below its prefix, such as `~/.local` or a virtual environment.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::Result;

use super::licences;
use super::programs::PROGRAMS;
use xtask_support::Context;
use xtask_support::shell::Run;

/// Each file's contents, by its path below the prefix.
pub(super) type Files = BTreeMap<String, Vec<u8>>;

pub(super) const BIN: &str = "bin/";
pub(super) const DOC: &str = "share/doc/pgokit/";

/// The permissions of the file at `path` below the prefix.
pub(super) fn mode(path: &str) -> u32 {
    if path.starts_with(BIN) { 0o755 } else { 0o644 }
}

/// The programs in the folder `programs`, with their man pages, completions and licences.
pub(super) fn collect(context: &Context, programs: &Path) -> Result<Files> {
    let pgokit = || Command::new(programs.join("pgokit"));
    let mut files = Files::new();
    for program in PROGRAMS {
        files.insert(format!("{BIN}{program}"), fs::read(programs.join(program))?);
        // It is typed as `cargo pgokit`, which cargo's own completions cover.
        if program == "cargo-pgokit" {
            continue;
        }
        for (shell, path) in [
            ("bash", format!("bash-completion/completions/{program}")),
            ("fish", format!("fish/vendor_completions.d/{program}.fish")),
            ("zsh", format!("zsh/site-functions/_{program}")),
        ] {
            let script = pgokit().args(["completions", shell, program]).read()?;
            files.insert(format!("share/{path}"), script.into_bytes());
        }
    }
    let pages = context.scratch("dist-man")?;
    pgokit().arg("man").arg(&pages).run()?;
    for page in fs::read_dir(&pages)? {
        let page = page?;
        let path = format!("share/man/man1/{}", page.file_name().display());
        files.insert(path, fs::read(page.path())?);
    }
    for name in ["LICENSE-APACHE", "LICENSE-MIT"] {
        files.insert(format!("{DOC}{name}"), fs::read(context.root.join(name))?);
    }
    let notices = licences::third_party(context)?;
    files.insert(format!("{DOC}THIRD-PARTY"), notices.into_bytes());
    Ok(files)
}
