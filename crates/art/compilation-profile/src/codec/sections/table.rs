//! The table of sections.

/// The bytes before the first row.
pub(super) const HEADER_SIZE: usize = 12;
pub(super) const ROW_SIZE: usize = 16;

/// ART's `FileSectionType`. Type 4 is reserved for counts from a server, and has no known layout.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum SectionType {
    DexList = 0,
    Descriptors = 1,
    Classes = 2,
    Methods = 3,
    NoPreload = 5,
}

impl SectionType {
    pub(super) fn from_number(number: u32) -> Option<Self> {
        let all = [
            Self::DexList,
            Self::Descriptors,
            Self::Classes,
            Self::Methods,
            Self::NoPreload,
        ];
        all.into_iter().find(|&known| known as u32 == number)
    }

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::DexList => "dex list",
            Self::Descriptors => "descriptors",
            Self::Classes => "classes",
            Self::Methods => "methods",
            Self::NoPreload => "no-preload",
        }
    }
}
