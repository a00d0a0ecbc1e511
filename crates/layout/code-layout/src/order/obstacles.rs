//! What keeps an order from being good, or a linker from following it.

use std::collections::BTreeSet;

use crate::graph::CallGraph;
use crate::linker::OrderKind;
use crate::startup::Startup;
use crate::symbols::{SymbolId, Symbols};

/// Profiled functions that an order file cannot place freely.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Obstacle {
    /// They share a section with other functions, and move with those.
    SharedSections(Vec<SymbolId>),
    /// The link map has only their demangled names, which the linker will not recognise.
    DemangledNames(Vec<SymbolId>),
}

impl CallGraph<'_> {
    /// The obstacles to an order of this `kind`. None has an empty list.
    pub fn obstacles(&self, kind: OrderKind) -> Vec<Obstacle> {
        let ends = self
            .edges()
            .iter()
            .flat_map(|edge| [edge.caller, edge.callee]);
        find(self.symbols(), ends.collect(), kind)
    }
}

impl Startup<'_> {
    /// The obstacles to an order of this `kind`. None has an empty list.
    pub fn obstacles(&self, kind: OrderKind) -> Vec<Obstacle> {
        let traced = self.runs().iter().flat_map(|run| run.functions());
        find(self.symbols(), traced.copied().collect(), kind)
    }
}

fn find(symbols: &Symbols, profiled: BTreeSet<SymbolId>, kind: OrderKind) -> Vec<Obstacle> {
    let shares_section = symbols.shares_section();
    let mut sharing = Vec::new();
    let mut demangled = Vec::new();
    for id in profiled {
        if shares_section[id.index()] {
            sharing.push(id);
        }
        if kind == OrderKind::Symbols && symbols.lacks_link_name(id) {
            demangled.push(id);
        }
    }
    let mut obstacles = Vec::new();
    if !sharing.is_empty() {
        obstacles.push(Obstacle::SharedSections(sharing));
    }
    if !demangled.is_empty() {
        obstacles.push(Obstacle::DemangledNames(demangled));
    }
    obstacles
}
