//! Reading the source files that a binary's debug info names.

use std::path::Path;
use std::rc::Rc;

use foldhash::HashMap;
use md5::{Digest, Md5};
use pgokit_binary::{SourceFile, SourceLine};
use pgokit_parse::text;

const MAX_FILE_BYTES: u64 = 64 << 20;
/// Debug info can name any file, and pages get shared. So a file that no checksum vouches for is
/// read only if it is named like source code.
const SOURCE_EXTENSIONS: [&str; 22] = [
    "c", "cc", "cpp", "cxx", "c++", "h", "hh", "hpp", "hxx", "inc", "inl", "ipp", "tcc", "def",
    "rs", "m", "mm", "s", "y", "l", "f", "f90",
];

/// The lines of each file that was asked for. A file that could not be read has none.
#[derive(Debug, Default)]
pub(crate) struct SourceTexts {
    files: HashMap<Rc<SourceFile>, Vec<String>>,
    warnings: Vec<String>,
}

impl SourceTexts {
    /// The text of a line that went into `binary`, without its indentation.
    pub(crate) fn line(&mut self, line: &SourceLine, binary: &Path) -> Option<String> {
        if !self.files.contains_key(&line.file) {
            let lines = self.read(&line.file, binary).unwrap_or_default();
            self.files.insert(line.file.clone(), lines);
        }
        self.files[&line.file].get(line.line as usize - 1).cloned()
    }

    pub(crate) fn warnings(&self) -> &[String] {
        &self.warnings
    }

    fn read(&mut self, file: &SourceFile, binary: &Path) -> Option<Vec<String>> {
        if file.md5.is_none() && !is_named_like_source(&file.path) {
            return None;
        }
        // Reproducible builds record a relative build folder, and CI builds one that is gone.
        let places = [
            file.build_folder.join(&file.path),
            binary.with_file_name(&file.path),
            file.path.clone(),
        ];
        let is_readable = |path: &&std::path::PathBuf| {
            let metadata = path.metadata();
            metadata.is_ok_and(|file| file.is_file() && file.len() <= MAX_FILE_BYTES)
        };
        // Away from the build folder, only a checksum can tell the file from a namesake.
        let searched = if file.md5.is_some() { places.len() } else { 1 };
        let mut changed = None;
        for path in places[..searched].iter().filter(is_readable) {
            let bytes = std::fs::read(path).ok()?;
            if file.md5.is_none_or(|md5| Md5::digest(&bytes)[..] == md5) {
                let text = text::read_all(&bytes[..]).ok()?;
                let lines = text::lines(&text).map(|(_, line)| line.trim_ascii());
                return Some(
                    lines
                        .map(|line| String::from_utf8_lossy(line).into_owned())
                        .collect(),
                );
            }
            changed.get_or_insert(path);
        }
        self.warnings.push(format!(
            "{} has changed since {} was built, so its text is not shown",
            changed?.display(),
            binary.display()
        ));
        None
    }
}

fn is_named_like_source(path: &Path) -> bool {
    path.extension().is_some_and(|extension| {
        let mut known = SOURCE_EXTENSIONS.iter();
        known.any(|known| extension.eq_ignore_ascii_case(known))
    })
}
