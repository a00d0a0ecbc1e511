//! Reading the profiles, apps and mappings that several commands take.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek};
use std::path::Path;

use anyhow::Result;
use compilation_profile::{Metadata, Profile, ProfileFile};
use dex_index::{App, AppKind, Archive, Mapping};
use pgokit_cli::{input_error, is_standard_stream, library_error, open_input};
use pgokit_parse::LocatedError;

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

/// Turns a library's error into one that names `path`.
pub(crate) fn blame<E: LocatedError>(path: &Path) -> impl Fn(E) -> anyhow::Error {
    move |error| library_error(path, &error)
}

/// Like [`blame`], with a next step for the user.
pub(crate) fn blame_with(path: &Path, error: &impl LocatedError, advice: &str) -> anyhow::Error {
    let path = error.path().unwrap_or(path);
    input_error(
        path,
        error.position(),
        format_args!("{}; {advice}", error.reason()),
    )
}

/// What to do about a profile with an unknown section.
pub(crate) const DROP_SECTIONS: &str =
    "`artprof transcode --drop-unknown-sections` copies the rest";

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
        let file = file.map_err(|error| input_error(path, None, error))?;
        Ok(Self { path, file })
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

    pub(crate) fn archive(&self) -> Result<Archive<BufReader<&File>>> {
        Archive::new(self.reader()?).map_err(blame(self.path))
    }

    pub(crate) fn profile_file(&self) -> Result<ProfileFile> {
        ProfileFile::read(self.reader()?).map_err(blame(self.path))
    }

    /// The profile that the file must hold, and any metadata.
    pub(crate) fn profile(&self) -> Result<(Profile, Option<Metadata>)> {
        match self
            .profile_file()?
            .into_parts()
            .map_err(blame(self.path))?
        {
            (Some(profile), metadata) => Ok((profile, metadata)),
            (None, _) => Err(input_error(self.path, None, "it holds no profile")),
        }
    }

    /// The code in the file, which may be none.
    pub(crate) fn any_code(&self) -> Result<App> {
        App::read(self.reader()?).map_err(blame(self.path))
    }

    pub(crate) fn code(&self) -> Result<App> {
        let app = self.any_code()?;
        if app.dexes().is_empty() {
            return Err(input_error(
                self.path,
                None,
                "there is no classes.dex in it",
            ));
        }
        Ok(app)
    }

    /// The code in an APK, bundle or dex, with the mapping at `map` or else a bundle's own.
    pub(crate) fn app(&self, map: Option<&Path>) -> Result<App> {
        let mut app = self.code()?;
        self.load_mapping(&mut app, map)?;
        Ok(app)
    }

    pub(crate) fn load_mapping(&self, app: &mut App, map: Option<&Path>) -> Result<()> {
        if let Some(map) = map {
            let mapping = Mapping::read(open_input(map)?).map_err(blame(map))?;
            if mapping.is_empty() {
                return Err(input_error(map, None, "this mapping lists no class"));
            }
            app.set_mapping(mapping).map_err(blame(map))?;
        } else if app.kind() == AppKind::Bundle {
            app.load_bundled_mapping(&mut self.archive()?)
                .map_err(|error| blame_with(self.path, &error, "give the mapping with --map"))?;
        }
        Ok(())
    }
}
