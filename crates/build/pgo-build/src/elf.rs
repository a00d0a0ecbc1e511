//! The machine code of a build.

use std::fs;
use std::hash::{DefaultHasher, Hasher};

use object::{Object, ObjectSection, SectionKind};

use crate::error::{Error, InFile, Result};
use crate::project::Build;

/// The executable sections of a program and its libraries. Unlike the files, they do not grow with
/// the debug info that a sample profile needs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Code {
    pub(crate) bytes: u64,
    digest: u64,
}

impl Code {
    pub(crate) fn of(build: &Build) -> Result<Self> {
        let mut bytes = 0;
        let mut hasher = DefaultHasher::new();
        for path in build.files() {
            let file = fs::read(path).in_file(path)?;
            let elf = object::File::parse(&*file)
                .map_err(|error| Error::project(error.to_string()))
                .in_file(path)?;
            for section in elf
                .sections()
                .filter(|section| section.kind() == SectionKind::Text)
            {
                bytes += section.size();
                hasher.write(section.data().unwrap_or_default());
            }
        }
        Ok(Self {
            bytes,
            digest: hasher.finish(),
        })
    }
}
