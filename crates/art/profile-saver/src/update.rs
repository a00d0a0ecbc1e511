//! What becomes of a file's contents when new data is saved into it.
//!
//! | The file holds | The saver |
//! |---|---|
//! | a profile of the same build | adds to it, after converting it if its version is another |
//! | a damaged profile, or one of another build | sets it aside, and starts afresh |
//! | anything else, or a profile that cannot be converted whole | refuses to save |

use compilation_profile::{self as profile, Dex, Key, Losses, Profile, Transcoder, Version};

use crate::error::{Error, ErrorKind};

/// What a file holds.
pub(crate) enum Contents {
    Nothing,
    Profile(Profile),
    Damaged(profile::Error),
}

impl Contents {
    pub(crate) fn read(bytes: &[u8]) -> Result<Self, Error> {
        if bytes.is_empty() {
            return Ok(Self::Nothing);
        }
        let read = Profile::from_bytes(bytes).and_then(|old| old.check_sections().map(|()| old));
        match read {
            Ok(old) => Ok(Self::Profile(old)),
            Err(error)
                if matches!(
                    error.kind(),
                    profile::ErrorKind::Truncated | profile::ErrorKind::Malformed
                ) =>
            {
                Ok(Self::Damaged(error))
            }
            Err(error) => Err(ErrorKind::Refused(error).into()),
        }
    }
}

/// The profile that a file should hold next.
pub(crate) struct Plan {
    pub(crate) profile: Profile,
    pub(crate) is_changed: bool,
    /// Why the old contents are not in `profile`.
    pub(crate) set_aside: Option<profile::Error>,
}

impl Plan {
    pub(crate) fn new(contents: Contents, recorded: &Profile) -> Result<Self, Error> {
        let afresh = |set_aside| Self {
            profile: recorded.clone(),
            is_changed: true,
            set_aside,
        };
        let old = match contents {
            Contents::Nothing => return Ok(afresh(None)),
            Contents::Damaged(error) => return Ok(afresh(Some(error))),
            Contents::Profile(old) => old,
        };
        let mut merged = old.clone();
        if old.version() != recorded.version() {
            if is_of_another_build(&old, recorded) {
                return Ok(afresh(Some(profile::ErrorKind::DexMismatch.into())));
            }
            merged = convert(merged, recorded)?;
        }
        match merged.merge(recorded) {
            Ok(()) => Ok(Self {
                is_changed: merged != old,
                profile: merged,
                set_aside: None,
            }),
            Err(error) if error.kind() == profile::ErrorKind::DexMismatch => {
                Ok(afresh(Some(error)))
            }
            Err(error) => Err(ErrorKind::Unwritable(error).into()),
        }
    }
}

/// Compares profiles whose versions may spell keys differently.
fn is_of_another_build(old: &Profile, new: &Profile) -> bool {
    fn place(dex: Dex<'_>) -> (Option<&[u8]>, u32, Option<&[u8]>) {
        let key = Key::parse(dex.key());
        (key.apk(), key.number(), key.annotation())
    }
    let known: std::collections::HashMap<_, _> = old
        .dexes()
        .map(|dex| (place(dex), dex.fingerprint()))
        .collect();
    new.dexes().any(|dex| {
        known
            .get(&place(dex))
            .is_some_and(|old| !old.agrees_with(&dex.fingerprint()))
    })
}

/// Converts `old` to the version of `recorded`, whose dex files have the counts that it may lack.
fn convert(old: Profile, recorded: &Profile) -> Result<Profile, Error> {
    let source = old.version();
    let target = recorded.version();
    let dexes: Vec<_> = recorded.dexes().map(Dex::id).collect();
    let (converted, losses) = Transcoder::new(target)
        .dexes(&dexes)
        .run(old)
        .map_err(ErrorKind::Refused)?;
    if losses != Losses::default() {
        let reason =
            format!("version {target} cannot hold all of this profile of version {source}");
        return Err(ErrorKind::Refused(
            profile::Error::from(profile::ErrorKind::Unsupported).with_reason(reason),
        )
        .into());
    }
    Ok(converted)
}

/// Fails if `old` can never become `target` whole, whatever is recorded later.
pub(crate) fn check_convertible(old: &Profile, target: Version) -> Result<(), Error> {
    let needs_counts = target > old.version() && old.version() != Version::V001;
    if target != old.version() && !needs_counts {
        convert(old.clone(), &Profile::new(target))?;
    }
    Ok(())
}
