//! The apps that give names to a profile's indices.

use std::path::{Path, PathBuf};

use anyhow::Result;
use compilation_profile::Profile;
use compilation_profile::names::Names;
use dex_index::{App, AppKind};
use pgokit_cli::{OutputGuard, usage_error, warn};

use crate::input::Input;

/// Where names come from.
#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub(crate) struct NameArgs {
    /// An APK, app bundle or dex file to take names from; may be repeated
    #[arg(long, value_name = "APP")]
    apk: Vec<PathBuf>,
    /// An R8 or ProGuard mapping to the original names: one for all apps, or one for each in order
    #[arg(long, value_name = "FILE")]
    map: Vec<PathBuf>,
}

impl NameArgs {
    pub(crate) fn is_given(&self) -> bool {
        !(self.apk.is_empty() && self.map.is_empty())
    }

    pub(crate) fn add_to(&self, guard: &mut OutputGuard) {
        guard.inputs(&self.apk).inputs(&self.map);
    }

    /// The apps among `inputs`, then those of `--apk`.
    pub(crate) fn load(&self, inputs: &[&Input<'_>]) -> Result<Vec<App>> {
        let given: Vec<_> = self
            .apk
            .iter()
            .map(|path| Input::open(path))
            .collect::<Result<_>>()?;
        let mut found = Vec::new();
        for &input in inputs {
            if !self.apk.iter().any(|path| path == input.path)
                && let Some(app) = own_app(input)?
            {
                found.push((input, app));
            }
        }
        let own_count = found.len();
        for input in &given {
            found.push((input, input.code()?));
        }
        // As many mappings as there are --apk flags go with those.
        let first_mapped = match (self.map.len(), found.len()) {
            (1.., 0) => return Err(usage_error("--map needs an app to translate: add --apk")),
            (maps, _) if maps == given.len() => own_count,
            (maps @ 2.., apps) if maps != apps => {
                return Err(usage_error(format!(
                    "{maps} mappings for {apps} apps: give one, or one for each"
                )));
            }
            _ => 0,
        };
        let mut apps = Vec::new();
        for (position, (input, mut app)) in found.into_iter().enumerate() {
            let map = match (position.checked_sub(first_mapped), self.map.as_slice()) {
                (None, _) if app.kind() == AppKind::Bundle => None,
                (_, [only]) => Some(only),
                (Some(position), maps) => maps.get(position),
                (None, _) => None,
            };
            input.load_mapping(&mut app, map.map(PathBuf::as_path))?;
            apps.push(app);
        }
        Ok(apps)
    }
}

/// The code that a profile came with, if it came in an APK or bundle. Indices are right without
/// names, so code that cannot be read is only worth a warning.
fn own_app(input: &Input<'_>) -> Result<Option<App>> {
    if !input.is_zip()? {
        return Ok(None);
    }
    match input.any_code() {
        Ok(app) if app.dexes().is_empty() => Ok(None),
        Ok(app) => Ok(Some(app)),
        Err(error) => {
            warn(format_args!("{error}; going on without its names"));
            Ok(None)
        }
    }
}

/// Warns of each dex of `profile` that the apps lack, if there are apps.
pub(crate) fn warn_of_unnamed(path: &Path, profile: Option<&Profile>, names: &Names<'_>) {
    if names.is_empty() {
        return;
    }
    for dex in profile.into_iter().flat_map(Profile::dexes) {
        if let Err(error) = names.require(dex) {
            warn(format_args!(
                "{}: {error}, so it has no names",
                path.display()
            ));
        }
    }
}
