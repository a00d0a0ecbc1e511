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

use pgokit_binary::{Binary, Compiler, Producer};
use sample_profile::Profile;

pub use self::coverage::Coverage;
use self::coverage::Use;
use self::names::Pairing;
use crate::error::Error;
use crate::toolchain::{Anchors, Toolchain};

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
    /// The one that built the hottest function.
    pub toolchain: Toolchain,
}

/// Carries `profile` onto the build that consists of `binaries`: across Rust's crate hashes, moved
/// lines and renamed functions. They should be built for recording, and without a profile.
pub fn carry(profile: &Profile, binaries: &mut [Binary<'_>]) -> Result<Carried, Error> {
    let pairing = Pairing::new(profile, binaries)?;
    let mut carried = rewrite::rewrite(profile, &pairing);
    carried.add_symbols(rewrite::idle_functions(profile, binaries));
    let producer = carried.functions().find_map(|function| {
        let name = function.record().name().as_bytes()?;
        binaries
            .iter_mut()
            .find_map(|binary| producer_of(binary, name))
    });
    Ok(Carried {
        profile: carried,
        toolchain: Toolchain::new(producer.unwrap_or(Producer::new(Compiler::Other, None)))
            .anchors(Anchors::of(profile)),
        before: Coverage::new(profile, &pairing, Use::AsItIs),
        after: Coverage::new(profile, &pairing, Use::Carried),
    })
}

fn producer_of(binary: &mut Binary<'_>, function: &[u8]) -> Option<Producer> {
    let id = binary.function_named(function)?;
    binary.producer(binary.function(id).ranges.first()?.start)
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
