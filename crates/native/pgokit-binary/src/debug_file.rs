//! Finding the separate debug file of a binary, in the places that GDB's manual lists under
//! "Debugging Information in Separate Files".

use std::path::{Path, PathBuf};

use object::Object;

use crate::elf::Elf;
use crate::{Error, ErrorKind, Image};

const SYSTEM_FOLDER: &str = "/usr/lib/debug";

/// The debug file that was named or, if `binary` has no debug info, one that is found for it.
pub(crate) fn open<'a>(binary: &Elf<'a>, image: &'a Image) -> Result<Option<Elf<'a>>, Error> {
    if let Some(path) = image.debug_file.get() {
        let file = Elf::companion(path, image)?;
        if let (Some(ours), Some(its)) = (binary.build_id(), file.build_id())
            && ours != its
        {
            return Err(Error::from(ErrorKind::ForeignDebugFile).in_file(path));
        }
        return Ok(Some(file));
    }
    if binary.has_debug_sections() {
        return Ok(None);
    }
    for path in candidates(binary, image) {
        // A leftover of another build must not hide the right file further down the list.
        if path.is_file()
            && let Ok(file) = Elf::companion(&path, image)
            && file.has_debug_sections()
            && belongs_to(&file, binary)
        {
            image.debug_file.get_or_init(|| path);
            return Ok(Some(file));
        }
    }
    Ok(None)
}

fn candidates(binary: &Elf<'_>, image: &Image) -> Vec<PathBuf> {
    let mut folders: Vec<&Path> = image.debug_folders.iter().map(PathBuf::as_path).collect();
    folders.push(Path::new(SYSTEM_FOLDER));
    let mut paths = Vec::new();
    if let Some([first, rest @ ..]) = binary.build_id() {
        let rest: String = rest.iter().map(|byte| format!("{byte:02x}")).collect();
        let name = format!(".build-id/{first:02x}/{rest}.debug");
        paths.extend(folders.iter().map(|folder| folder.join(&name)));
    }
    if let Ok(Some((name, _))) = binary.file.gnu_debuglink()
        && let Some(Ok(real_path)) = image.path.as_deref().map(Path::canonicalize)
        && let Some(home) = real_path.parent()
    {
        let name = String::from_utf8_lossy(name).into_owned();
        paths.push(home.join(&name));
        paths.push(home.join(".debug").join(&name));
        for folder in folders {
            paths.push(
                folder
                    .join(home.strip_prefix("/").unwrap_or(home))
                    .join(&name),
            );
            paths.push(folder.join(&name));
        }
    }
    paths
}

/// Build ids decide where both files have one, and otherwise the link's checksum does.
fn belongs_to(debug: &Elf<'_>, binary: &Elf<'_>) -> bool {
    if let (Some(ours), Some(its)) = (binary.build_id(), debug.build_id()) {
        return ours == its;
    }
    let mut crc = flate2::Crc::new();
    crc.update(debug.file.data());
    matches!(binary.file.gnu_debuglink(), Ok(Some((_, linked))) if linked == crc.sum())
}
