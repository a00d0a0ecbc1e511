//! Writing AutoFDO.

use std::io::Write;

use super::{CALL_TARGETS, FUNCTIONS_TAG, MAGIC, MODULES_TAG, NAMES_TAG};
use crate::error::{ErrorKind, Result};
use crate::format::binary::InlineeCounts;
use crate::model::{Own, by_count};
use crate::storage::{Entry, records};
use crate::{Function, GccVersion, Profile};

pub(crate) fn write(profile: &Profile, out: &mut dyn Write, version: GccVersion) -> Result<()> {
    // GCC takes index 0 to mean no name, so the table starts with an empty one.
    let mut names = words([profile.names.len() as u32 + 1]);
    for name in [(&b""[..]).into()]
        .into_iter()
        .chain(profile.names().map(|name| name.to_text()))
    {
        let units = (name.len() + 1).div_ceil(version.string_unit());
        names.extend(words([units as u32]));
        names.extend(
            name.iter()
                .copied()
                .chain(std::iter::repeat(0))
                .take(units * version.string_unit()),
        );
    }
    let (mut functions, mut counts) = (words([profile.len() as u32]), InlineeCounts::default());
    for function in profile.functions() {
        functions.extend(function.head().to_le_bytes());
        record(&mut functions, function, counts.of(function.view.body))?;
    }
    out.write_all(&[MAGIC, &words([version.word(), 0])].concat())?;
    for (tag, section) in [
        (NAMES_TAG, names),
        (FUNCTIONS_TAG, functions),
        (MODULES_TAG, words([0])),
    ] {
        out.write_all(&words([tag, section.len().div_ceil(4) as u32]))?;
        out.write_all(&section)?;
    }
    Ok(())
}

fn words<const N: usize>(words: [u32; N]) -> Vec<u8> {
    words.map(u32::to_le_bytes).concat()
}

fn record(out: &mut Vec<u8>, function: Function<'_>, inlinees: &[u32]) -> Result<()> {
    let location = |entry: &Entry| match (entry.location.line(), entry.location.discriminator()) {
        (line @ ..=0xffff, discriminator @ ..=0xffff) => {
            Ok((line << 16 | discriminator).to_le_bytes())
        }
        _ => Err(ErrorKind::Unwritable(format!(
            "the GCC format has 16 bits each for a line and a discriminator, too few for {} in {}",
            entry.location,
            function.context()
        ))),
    };
    for (own, &inlinees) in records(function.view.body).map(Own::new).zip(inlinees) {
        if own.record.depth() > 0 {
            out.extend(location(own.record)?);
        }
        out.extend(
            [own.record.name + 1, own.lines().count() as u32, inlinees]
                .map(u32::to_le_bytes)
                .as_flattened(),
        );
        for (line, targets) in own.lines() {
            out.extend(location(line)?);
            out.extend((targets.len() as u32).to_le_bytes());
            out.extend(line.count.to_le_bytes());
            for target in by_count(targets) {
                out.extend(CALL_TARGETS.to_le_bytes());
                out.extend(
                    [u64::from(target.name) + 1, target.count]
                        .map(u64::to_le_bytes)
                        .as_flattened(),
                );
            }
        }
    }
    Ok(())
}
