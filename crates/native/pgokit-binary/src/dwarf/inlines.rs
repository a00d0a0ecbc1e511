//! The tree of inlined scopes within one subprogram.

use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use gimli::{AttributeValue, DebuggingInformationEntry};

use super::entries;
use super::index::{Dwarf, Subprogram};
use super::lines::Lines;
use super::statements::Extent;
use super::steps::Steps;
use crate::scope::Scopes;
use crate::{Compiler, Error, Location, ScopeId, Site};
use pgokit_symbol::canonical_name;

/// A scope, and the line that its locations count from.
#[derive(Clone, Copy)]
pub(super) struct Origin {
    scope: ScopeId,
    pub(super) line: u32,
}

impl Origin {
    pub(super) fn site(self, line: u32, discriminator: u32) -> Site {
        let line = line.wrapping_sub(self.line) & 0xffff;
        Site {
            scope: self.scope,
            location: Location {
                line,
                discriminator,
            },
        }
    }
}

/// The innermost scope from each address on.
#[derive(Default)]
struct Inlines(BTreeMap<u64, Option<Origin>>);

impl Inlines {
    fn at(&self, address: u64) -> Option<Origin> {
        *self.0.range(..=address).next_back()?.1
    }

    fn paint(&mut self, range: Range<u64>, origin: Origin) {
        self.0.insert(range.end, self.at(range.end));
        self.0.extract_if(range.clone(), |_, _| true).for_each(drop);
        self.0.insert(range.start, Some(origin));
    }
}

/// Where each instruction of one subprogram comes from.
pub(crate) struct Sites {
    origins: Steps<Option<Origin>>,
    lines: Rc<Lines>,
    /// Sorted by their starts. They serve to place statements, so only GCC's code has them.
    pub(crate) extents: Vec<Extent>,
}

impl Sites {
    #[inline]
    pub(crate) fn at(&self, address: u64) -> Option<Site> {
        let origin = self.origins.at(address)?;
        let line = self.lines.at(address);
        Some(origin.site(line.number, line.discriminator))
    }
}

impl<'a> Dwarf<'a> {
    pub(crate) fn sites(
        &mut self,
        of: Subprogram,
        scopes: &mut Scopes<'a>,
    ) -> Result<Sites, Error> {
        let (inlines, mut extents) = self.inlines(of, scopes)?;
        extents.sort_by_key(|extent| extent.range.start);
        Ok(Sites {
            extents,
            origins: Steps::new(inlines.0.into_iter().collect()),
            lines: self.lines(of.unit)?,
        })
    }

    /// The scopes of a subprogram and, if GCC compiled it, their extents.
    fn inlines(
        &mut self,
        of: Subprogram,
        scopes: &mut Scopes<'a>,
    ) -> Result<(Inlines, Vec<Extent>), Error> {
        let damaged = self.damaged(of.unit);
        let loaded = self.load(of.unit)?;
        let unit = loaded.unit.clone();
        let compiler = loaded.producer.compiler;
        let mut entries = unit.inner.entries_raw(Some(of.offset)).map_err(&damaged)?;
        let mut entry = DebuggingInformationEntry::null();
        let mut inlines = Inlines::default();
        let mut extents = Vec::new();
        // The enclosing scopes, each with its depth. `None` hides all that is inside it.
        let mut open: Vec<(isize, Option<Origin>)> = Vec::new();
        while !entries.is_empty() && (open.is_empty() || entries.next_depth() > 0) {
            let depth = entries.next_depth();
            let mut at_entry = entries.clone();
            let Some(abbreviation) = entries.read_abbreviation().map_err(&damaged)? else {
                continue;
            };
            entries
                .skip_attributes(abbreviation.attributes())
                .map_err(&damaged)?;
            while open.pop_if(|scope| scope.0 >= depth).is_some() {}
            let parent = match (abbreviation.tag(), open.last()) {
                (_, None) => None,
                (gimli::DW_TAG_inlined_subroutine, Some(&(_, Some(parent)))) => Some(parent),
                (gimli::DW_TAG_subprogram, _) => {
                    open.push((depth, None));
                    continue;
                }
                _ => continue,
            };
            at_entry.read_entry(&mut entry).map_err(&damaged)?;
            // Copies of one function share the description of their origin.
            let described = match entry.attr_value(gimli::DW_AT_abstract_origin) {
                Some(AttributeValue::UnitRef(origin)) if parent.is_some() => origin,
                _ => entry.offset(),
            };
            let description = self.describe(of.unit, &unit, described).map_err(&damaged)?;
            let Some(name) = description.name() else {
                open.push((depth, None));
                continue;
            };
            let number = |name| entry.attr(name).and_then(|a| a.udata_value()).unwrap_or(0) as u32;
            let caller = parent.map(|parent| {
                parent.site(
                    number(gimli::DW_AT_call_line),
                    number(gimli::DW_AT_GNU_discriminator),
                )
            });
            let (id, scope) = scopes.add(canonical_name(name), caller)?;
            scope.compiler = compiler;
            scope.declaration_line = description.line;
            let origin = Origin {
                scope: id,
                line: description.line.unwrap_or(0),
            };
            entries::ranges(unit.get(), &entry, |range| inlines.paint(range, origin))
                .map_err(&damaged)?;
            if compiler == Compiler::Gcc {
                let file = description.file;
                let note = |range| {
                    extents.push(Extent {
                        range,
                        origin,
                        file,
                    })
                };
                entries::ranges_with_empty(unit.get(), &entry, note).map_err(&damaged)?;
            }
            open.push((depth, Some(origin)));
        }
        Ok((inlines, extents))
    }
}
