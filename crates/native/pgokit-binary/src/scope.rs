//! Source positions, relative to the function that holds them.

use crate::producer::Compiler;

/// A position within a function.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Location {
    /// Lines after the function's declaration, modulo 65,536; for a probe, its index.
    pub line: u32,
    /// The discriminator as the compiler wrote it.
    pub discriminator: u32,
}

/// Names a [`Scope`] of one [`Binary`](crate::Binary).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ScopeId(pub(crate) u32);

/// One copy of a source function: out of line, or inlined into another scope.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Scope<'a> {
    /// The canonical linkage name.
    pub name: &'a [u8],
    /// The call that was inlined, unless this is the outermost scope.
    pub caller: Option<Site>,
    /// For a scope of probes, the checksum of the function's flow graph, if it has a descriptor.
    pub checksum: Option<u64>,
    /// What compiled it.
    pub compiler: Compiler,
    /// The line that locations count from, if the debug info gives one.
    pub declaration_line: Option<u32>,
    pub(crate) depth: u32,
}

impl Scope<'_> {
    /// Whether a location in this scope stands for line 0, which a compiler gives to code that it
    /// made up or merged from several lines.
    pub fn is_lineless(&self, location: Location) -> bool {
        self.declaration_line
            .is_some_and(|line| line.wrapping_add(location.line) & 0xffff == 0)
    }
}

/// A location in a scope.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Site {
    /// The innermost scope.
    pub scope: ScopeId,
    /// The position within it.
    pub location: Location,
}

/// Every scope decoded so far.
#[derive(Default)]
pub(crate) struct Scopes<'a>(Vec<Scope<'a>>);

impl<'a> Scopes<'a> {
    const MAX_DEPTH: u32 = 4096;

    pub(crate) fn add(
        &mut self,
        name: &'a [u8],
        caller: Option<Site>,
    ) -> Result<(ScopeId, &mut Scope<'a>), crate::Error> {
        let depth = caller.map_or(0, |site| self.get(site.scope).depth + 1);
        if depth > Self::MAX_DEPTH {
            return Err(crate::ErrorKind::DepthLimit(Self::MAX_DEPTH as usize).into());
        }
        let index = self.0.len();
        self.0.push(Scope {
            name,
            caller,
            checksum: None,
            compiler: Compiler::Other,
            declaration_line: None,
            depth,
        });
        Ok((ScopeId(index as u32), &mut self.0[index]))
    }

    pub(crate) fn get(&self, id: ScopeId) -> &Scope<'a> {
        &self.0[id.0 as usize]
    }
}
