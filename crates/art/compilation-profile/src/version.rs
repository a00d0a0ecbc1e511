//! The format versions that Android has shipped, and what each can hold.

use std::fmt;
use std::str::FromStr;

use crate::error::{Error, ErrorKind};

/// Dex entries in one profile: positions are 16 bits, and ART reserves the highest.
pub(crate) const MAX_DEX_ENTRIES: usize = 65_534;

/// A profile format. Each ART release reads only its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Version {
    /// Android 7.
    V001,
    /// Android 8.0.
    V005,
    /// Android 8.1.
    V009,
    /// Android 9 to 11, and the version that APKs ship.
    V010,
    /// Boot profiles of Android 11.
    V012,
    /// Android 12 and later.
    V015,
    /// Boot profiles of Android 12 and later.
    V016,
}

impl Version {
    /// Every version, oldest first.
    pub const ALL: &[Version] = &[
        Self::V001,
        Self::V005,
        Self::V009,
        Self::V010,
        Self::V012,
        Self::V015,
        Self::V016,
    ];

    /// The most inflated bytes of an app profile that Android 14 and earlier load or save.
    pub const SIZE_LIMIT_OF_ANDROID_14: usize = 1_500_000;

    /// The version of app profiles on devices of an API level, from 24 (Android 7) on.
    pub fn of_api_level(level: u32) -> Option<Self> {
        match level {
            ..24 => None,
            24 | 25 => Some(Self::V001),
            26 => Some(Self::V005),
            27 => Some(Self::V009),
            28..=30 => Some(Self::V010),
            _ => Some(Self::V015),
        }
    }

    /// The three digits in the file's header.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::V001 => "001",
            Self::V005 => "005",
            Self::V009 => "009",
            Self::V010 => "010",
            Self::V012 => "012",
            Self::V015 => "015",
            Self::V016 => "016",
        }
    }

    /// Whether this is a boot image profile, with thirteen more method flags.
    pub fn is_boot(self) -> bool {
        matches!(self, Self::V012 | Self::V016)
    }

    /// The most inflated bytes that the newest ART of this version loads or saves: its
    /// `kSizeErrorThresholdBytes`. For 015 that is Android 16's.
    pub fn size_limit(self) -> usize {
        match self {
            Self::V012 | Self::V016 => 100_000_000,
            Self::V015 => 15_000_000,
            _ => Self::SIZE_LIMIT_OF_ANDROID_14,
        }
    }

    /// Whether entries record their dex's number of type ids, and may name classes by descriptor.
    pub fn has_type_ids(self) -> bool {
        self >= Self::V015
    }

    /// Whether entries record their dex's number of method ids, and flags other than hot.
    pub fn has_method_ids(self) -> bool {
        self >= Self::V009
    }

    pub(crate) fn unknown(text: &str) -> Error {
        let shipped = "Android has shipped 001, 005, 009, 010, 012, 015 and 016";
        Error::new(
            ErrorKind::UnknownVersion,
            format!(
                "unknown profile version `{}`: {shipped}",
                text.escape_debug()
            ),
        )
    }

    pub(crate) fn max_dexes(self) -> usize {
        match self {
            Self::V005 | Self::V009 | Self::V010 => 255,
            _ => MAX_DEX_ENTRIES,
        }
    }

    pub(crate) fn max_key_length(self) -> usize {
        if self.has_type_ids() { 1024 } else { 4096 }
    }

    /// What stands between the APK's name and `classes2.dex` in a key.
    pub(crate) fn separator(self) -> u8 {
        if self.has_method_ids() { b'!' } else { b':' }
    }

    /// The method flags that the format can store.
    pub(crate) fn flag_mask(self) -> u16 {
        match self {
            Self::V001 | Self::V005 => 1,
            Self::V012 | Self::V016 => u16::MAX,
            _ => 7,
        }
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl FromStr for Version {
    type Err = Error;

    /// Takes the three digits, with or without their leading zeros.
    fn from_str(text: &str) -> Result<Self, Error> {
        let digits = text.trim_start_matches('0');
        let found = Self::ALL
            .iter()
            .find(|v| v.as_str().trim_start_matches('0') == digits);
        found.copied().ok_or_else(|| Self::unknown(text))
    }
}
