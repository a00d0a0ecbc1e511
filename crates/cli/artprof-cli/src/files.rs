//! Reading the profiles, apps and mappings that several commands take.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek};
use std::path::{Path, PathBuf};

use anyhow::Result;
use compilation_profile::{Position, ProfileFile};
use dex_index::{App, AppKind, Archive, Mapping};
use pgokit_cli::{input_error, is_standard_stream, open_input, usage_error, warn};

/// Copies a pipe to a temporary file, since a zip is read from its end.
fn spool(mut pipe: impl Read) -> io::Result<File> {
    let mut head = Vec::new();
    pipe.by_ref().take(2).read_to_end(&mut head)?;
    let limit: u64 = if head == b"PK" { 4 << 30 } else { 256 << 20 };
    let mut copy = tempfile::tempfile()?;
    if io::copy(&mut head.as_slice().chain(pipe).take(limit + 1), &mut copy)? > limit {
        return Err(io::Error::other(format!(
            "more than the limit of {limit} bytes from a pipe"
        )));
    }
    Ok(copy)
}

/// An error of the profile library, blamed on `path`.
pub(crate) fn blame(path: &Path) -> impl Fn(compilation_profile::Error) -> anyhow::Error {
    move |error| input_error(path, error.position(), error.message())
}

pub(crate) fn blame_app(path: &Path) -> impl Fn(dex_index::Error) -> anyhow::Error {
    move |error| match error {
        dex_index::Error::Mapping { line, problem, .. } => {
            input_error(path, Some(Position::Line(line)), problem)
        }
        other => input_error(path, None, other),
    }
}

/// An input that can be read more than once.
pub(crate) struct Input<'a> {
    pub(crate) path: &'a Path,
    file: File,
}

impl<'a> Input<'a> {
    pub(crate) fn open(path: &'a Path) -> Result<Self> {
        let file = if path.is_file() && !is_standard_stream(path) {
            File::open(path)
        } else {
            spool(open_input(path)?)
        };
        Ok(Self {
            path,
            file: file.map_err(|error| input_error(path, None, error))?,
        })
    }

    /// A reader from the start. It shares its position with any earlier one.
    pub(crate) fn reader(&self) -> Result<BufReader<&File>> {
        (&self.file)
            .rewind()
            .map_err(|error| input_error(self.path, None, error))?;
        Ok(BufReader::new(&self.file))
    }

    pub(crate) fn is_zip(&self) -> Result<bool> {
        let mut magic = [0; 4];
        Ok(self.reader()?.read_exact(&mut magic).is_ok()
            && matches!(magic, [b'P', b'K', 3 | 5, 4 | 6]))
    }

    pub(crate) fn profile(&self) -> Result<ProfileFile> {
        ProfileFile::read(self.reader()?).map_err(blame(self.path))
    }

    /// The code in the file, which may be none.
    fn code(&self) -> Result<App> {
        App::read(self.reader()?).map_err(blame_app(self.path))
    }

    pub(crate) fn required_code(&self) -> Result<App> {
        Some(self.code()?)
            .filter(|app| !app.dexes().is_empty())
            .ok_or_else(|| input_error(self.path, None, "there is no classes.dex in it"))
    }

    /// The code in an APK, bundle or dex, with the mapping at `map` or else a bundle's own.
    pub(crate) fn app(&self, map: Option<&Path>) -> Result<App> {
        self.named(self.required_code()?, map)
    }

    /// The code that a profile came with, if it came in an APK or bundle. Names are a bonus here, so
    /// code that cannot be read is only worth a warning.
    fn own_app(&self) -> Result<Option<App>> {
        let code = self.is_zip()?.then(|| self.code()).transpose();
        let code = code
            .inspect_err(|error| warn(format_args!("{error}; going on without its names")))
            .unwrap_or(None);
        Ok(code.filter(|app| !app.dexes().is_empty()))
    }

    fn named(&self, mut app: App, map: Option<&Path>) -> Result<App> {
        if let Some(map) = map {
            Mapping::read(open_input(map)?)
                .and_then(|mapping| app.set_mapping(mapping))
                .map_err(blame_app(map))?;
            if app.mapping().is_some_and(Mapping::is_empty) {
                warn(format_args!("{} lists no class", map.display()));
            }
        } else if app.kind() == AppKind::Bundle {
            let loaded = Archive::new(self.reader()?)
                .and_then(|mut archive| app.load_bundled_mapping(&mut archive));
            loaded.unwrap_or_else(|error| {
                warn(format_args!(
                    "{}; going on without that mapping",
                    blame_app(self.path)(error)
                ))
            });
        }
        Ok(app)
    }
}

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

    /// The apps among `inputs`, then those of `--apk`.
    pub(crate) fn load(&self, inputs: &[&Input<'_>]) -> Result<Vec<App>> {
        let given = self
            .apk
            .iter()
            .map(|path| Input::open(path))
            .collect::<Result<Vec<_>>>()?;
        let mut found = Vec::new();
        for &input in inputs
            .iter()
            .filter(|input| !self.apk.iter().any(|path| path == input.path))
        {
            found.extend(input.own_app()?.map(|app| (input, app)));
        }
        let own = found.len();
        for input in &given {
            found.push((input, input.required_code()?));
        }
        // The position of the app that the first mapping is for.
        let first = match (self.map.len(), found.len()) {
            (1.., 0) => return Err(usage_error("--map needs an app to translate: add --apk")),
            (maps, _) if maps == given.len() => own,
            (maps @ 2.., apps) if maps != apps => {
                return Err(usage_error(format!(
                    "{maps} mappings for {apps} apps: give one, or one for each"
                )));
            }
            _ => 0,
        };
        let map = |at: usize, app: &App| match (at.checked_sub(first), self.map.as_slice()) {
            (None, _) if app.kind() == AppKind::Bundle => None,
            (_, [only]) => Some(only),
            (at, maps) => maps.get(at?),
        };
        let named = |(at, (input, app)): (usize, (&Input<'_>, App))| {
            let map = map(at, &app);
            input.named(app, map.map(PathBuf::as_path))
        };
        found.into_iter().enumerate().map(named).collect()
    }
}

/// Warns that the names in `dex` are unknown.
pub(crate) fn warn_unnamed(path: &Path, dex: compilation_profile::Dex<'_>) {
    let (key, checksum) = (
        compilation_profile::Escaped(dex.key()),
        dex.fingerprint().checksum,
    );
    warn(format_args!(
        "{}: no dex of the app has the checksum {checksum:08x} of {key}, so it has no names: is it from another build?",
        path.display()
    ));
}
