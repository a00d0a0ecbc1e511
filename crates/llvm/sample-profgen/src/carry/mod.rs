//! Fitting a profile to another build of its program.
//!
//! The profile and the binary are both reduced to an [`outline`] of each function: its lines, and
//! what each line calls. [`names`] pairs the functions, and [`lines`] finds how far each line has
//! moved. From that come both the share that applies as it is, and a profile that applies better.

mod coverage;
mod lines;
mod names;
mod outline;
mod rewrite;

use pgokit_binary::Binary;
use sample_profile::Profile;

pub use self::coverage::Coverage;
use self::coverage::Use;
use self::names::Pairing;
use crate::error::Error;

/// A profile that has been carried onto a build.
#[derive(Debug)]
#[non_exhaustive]
pub struct Carried {
    /// The profile, with the build's names and lines.
    pub profile: Profile,
    /// How much of the original applied to the build.
    pub before: Coverage,
    /// How much applies now.
    pub after: Coverage,
}

/// Carries `profile` onto the build that consists of `binaries`: across Rust's crate hashes, moved
/// lines and renamed functions. They should be built for recording, and without a profile.
pub fn carry(profile: &Profile, binaries: &mut [Binary<'_>]) -> Result<Carried, Error> {
    let pairing = Pairing::new(profile, binaries)?;
    Ok(Carried {
        profile: rewrite::rewrite(profile, &pairing),
        before: Coverage::new(profile, &pairing, Use::AsItIs),
        after: Coverage::new(profile, &pairing, Use::Carried),
    })
}

impl Coverage {
    /// How much of `profile` a compiler would apply in building `binary` again.
    pub fn of(profile: &Profile, binary: &mut Binary<'_>) -> Result<Self, Error> {
        Self::of_all(profile, std::slice::from_mut(binary))
    }

    /// Like [`of`](Self::of), for a program that consists of several binaries.
    pub fn of_all(profile: &Profile, binaries: &mut [Binary<'_>]) -> Result<Self, Error> {
        Ok(Self::new(
            profile,
            &Pairing::new(profile, binaries)?,
            Use::AsItIs,
        ))
    }
}
