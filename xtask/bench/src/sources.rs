//! The sources of public packages.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::Result;
use xtask_support::Context;
use xtask_support::shell::Run;

#[derive(Clone, Copy)]
pub(crate) enum Registry {
    CratesIo,
    /// Debian 12.
    Debian,
}

/// Debian's machines have no source lists by default, so these are made from its binary ones.
const FROM_DEBIAN: &str = r#"
mkdir -p lists/partial
apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)' | sort -u > sources.list
set -- -o "Dir::Etc::sourcelist=$PWD/sources.list" -o Dir::Etc::sourceparts=- -o "Dir::State::lists=$PWD/lists" -o Dir::Cache=/dev/null
test -f "${NAME}_$VERSION".orig.tar.?z || { apt-get "$@" update && apt-get "$@" source --tar-only --download-only "$NAME"; }
tar xf "${NAME}_$VERSION".orig.tar.?z -C "$TO" --strip-components 1"#;

/// The empty table keeps cargo from taking the copy for a member of our workspace.
const FROM_CRATES_IO: &str = r#"
(cd / && cargo info "$NAME@$VERSION")
cp -R "${CARGO_HOME:-$HOME/.cargo}"/registry/src/*/"$NAME-$VERSION"/. "$TO"
echo '[workspace]' >> "$TO/Cargo.toml""#;

/// Replaces `to` with the sources of one version of a package.
pub(crate) fn copy(
    context: &Context,
    registry: Registry,
    name: &str,
    version: &str,
    to: &Path,
) -> Result<()> {
    _ = fs::remove_dir_all(to);
    fs::create_dir_all(to)?;
    let script = match registry {
        Registry::CratesIo => FROM_CRATES_IO,
        Registry::Debian => FROM_DEBIAN,
    };
    let mut command = Command::new("sh");
    command
        .args(["-ec", script])
        .current_dir(context.cache("source-packages")?);
    command
        .env("NAME", name)
        .env("VERSION", version)
        .env("TO", to)
        .capture()?;
    Ok(())
}
