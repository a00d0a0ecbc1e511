//! What each format has no place for.

use std::fmt;

use super::write_options::{Format, WriteOptions};
use crate::model::profile::Profile;
use crate::storage::entry::Kind;

/// Something that a profile has and a format leaves out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Loss {
    /// Vtable counts. Text keeps them, and extbinary with [`WriteOptions::vtables`].
    Vtables,
    /// The symbol list. Only extbinary keeps it; [`Format::ForGcc`] tells GCC the same in its own way.
    SymbolList,
    /// The mark that discriminators are flow-sensitive. Only extbinary keeps it.
    FlowSensitiveMark,
    /// Attributes of records. Text keeps them. Extbinary keeps those of contexts, and those of a
    /// flat profile that is pre-inlined.
    Attributes,
    /// Stored totals. Readers of GCC's formats take the sums of the counts instead.
    Totals,
    /// Discriminators, which [`Format::ForGcc`] folds into their lines up to GCC 12.
    Discriminators,
    /// Call targets, which [`Format::ForGcc`] leaves out up to GCC 11.
    CallTargets,
    /// The parts of names from the first dot on, which [`Format::ForGcc`] cuts off.
    NameSuffixes,
    /// Names, of which [`WriteOptions::md5_names`] keeps only the GUIDs.
    Names,
}

impl fmt::Display for Loss {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Vtables => "vtable counts",
            Self::SymbolList => "the symbol list",
            Self::FlowSensitiveMark => "the mark of flow-sensitive discriminators",
            Self::Attributes => "the attributes of records",
            Self::Totals => "totals",
            Self::Discriminators => "discriminators",
            Self::CallTargets => "call targets",
            Self::NameSuffixes => "the suffixes of names",
            Self::Names => "names",
        })
    }
}

impl Profile {
    /// What [`write`](Self::write) leaves out of this profile with these options.
    pub fn losses(&self, options: &WriteOptions) -> Vec<Loss> {
        let is_extbinary = options.format == Format::Extbinary;
        let is_for_gcc = matches!(options.format, Format::ForGcc(_));
        let mut losses = Vec::new();
        if self.has_vtables && !options.keeps_vtables() {
            losses.push(Loss::Vtables);
        }
        if !is_extbinary && !is_for_gcc && !self.symbols.is_empty() {
            losses.push(Loss::SymbolList);
        }
        if !is_extbinary && self.traits.flow_sensitive {
            losses.push(Loss::FlowSensitiveMark);
        }
        if self.loses_attributes(options.format) {
            losses.push(Loss::Attributes);
        }
        if (is_for_gcc || matches!(options.format, Format::Gcc(_))) && !self.is_empty() {
            losses.push(Loss::Totals);
        }
        if matches!(options.format, Format::ForGcc(..=12)) && self.has_discriminators() {
            losses.push(Loss::Discriminators);
        }
        if matches!(options.format, Format::ForGcc(..=11)) && self.has_call_targets() {
            losses.push(Loss::CallTargets);
        }
        if is_for_gcc && self.names().any(|name| name.to_text().contains(&b'.')) {
            losses.push(Loss::NameSuffixes);
        }
        if is_extbinary && options.md5_names && self.names().any(|name| name.as_bytes().is_some()) {
            losses.push(Loss::Names);
        }
        losses
    }

    fn loses_attributes(&self, format: Format) -> bool {
        let Some(deepest) = self.deepest_attributes else {
            return false;
        };
        match format {
            Format::Text => false,
            // There is no place for the metadata of a context's inlinees.
            Format::Extbinary if self.traits.contexts => deepest > 0,
            Format::Extbinary => !self.traits.preinlined,
            _ => true,
        }
    }

    fn has_call_targets(&self) -> bool {
        let mut entries = self.store.iter().flat_map(|function| function.body);
        entries.any(|entry| entry.is(Kind::Target))
    }

    fn has_discriminators(&self) -> bool {
        let mut entries = self.store.iter().flat_map(|function| function.body);
        entries.any(|entry| entry.location.discriminator() != 0)
    }
}
