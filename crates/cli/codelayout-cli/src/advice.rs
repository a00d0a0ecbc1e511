//! What `order` tells its user: what stands in the way, and what to do next.

use std::path::Path;

use clap::ValueEnum;
use code_layout::{Obstacle, OrderKind, Report};
use pgokit_cli::{is_standard_stream, shell_word};

use crate::order::{Algorithm, Flags};
use crate::summary::{Profiles, Summary};

pub(crate) const APPROXIMATE: &str = "the prediction is approximate: this input has no alignments; a link map from lld (-Wl,-Map=FILE) makes it exact";

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum Linker {
    Lld,
    Gold,
    /// GNU ld 2.44 or later
    #[value(alias = "bfd")]
    GnuLd,
    /// Any GNU ld, through an addition to its linker script
    Script,
    Bolt,
}

impl Linker {
    pub(crate) fn order_kind(self) -> OrderKind {
        match self {
            Self::Lld | Self::Bolt => OrderKind::Symbols,
            Self::Gold => OrderKind::Sections,
            Self::GnuLd => OrderKind::GnuSections,
            Self::Script => OrderKind::GnuScript,
        }
    }

    /// How to make it use the order `file`.
    fn usage(self, file: &str) -> String {
        let linker = match self {
            Self::Bolt => {
                return format!(
                    "run llvm-bolt with: --reorder-functions=user --function-order={file}"
                );
            }
            Self::Lld => "lld",
            Self::Gold => "gold",
            Self::GnuLd | Self::Script => "bfd",
        };
        let flag = self.order_kind().linker_flag();
        format!("link with: -fuse-ld={linker} -Wl,{flag}={file}")
    }
}

/// What will keep the linker from giving the predicted layout, or the order from being good.
pub(crate) fn obstacles(
    profiles: Profiles<'_>,
    linker: Linker,
    algorithm: Algorithm,
) -> Vec<String> {
    let symbols = profiles.graph.symbols();
    let obstacles = match profiles.startup {
        Some(startup) => startup.obstacles(linker.order_kind()),
        None => profiles.graph.obstacles(linker.order_kind()),
    };
    let mut warnings = Vec::new();
    for obstacle in obstacles {
        let (functions, trouble) = match obstacle {
            Obstacle::SharedSections(functions) => (
                functions,
                "share a section with others and move with them; compile with -ffunction-sections",
            ),
            Obstacle::DemangledNames(functions) => (
                functions,
                "are demangled in the map and cannot be ordered; link with -Wl,--no-demangle",
            ),
            _ => continue,
        };
        let example = String::from_utf8_lossy(symbols[functions[0]].name());
        warnings.push(format!(
            "{} profiled functions, such as {example}, {trouble}",
            functions.len()
        ));
    }
    if linker == Linker::Bolt {
        warnings.push(
            "the prediction is approximate: BOLT emits the code anew, with other sizes".to_owned(),
        );
    } else if algorithm == Algorithm::PageAware
        && symbols.alignments_guessed()
        && !symbols.is_from_crossgen2()
    {
        // A few bytes more or less matter to no other algorithm.
        warnings.push(APPROXIMATE.to_owned());
    }
    warnings
}

fn is_gain(summary: &Summary<'_>, algorithm: Algorithm) -> bool {
    let cost = |report: &Report<'_>| (report.far().calls, report.hot_pages());
    let before = cost(&summary.before);
    let after = summary.after.as_ref().map_or(before, cost);
    match &summary.startup {
        Some(startup) if algorithm == Algorithm::Startup => {
            let (pages_before, pages_after) = startup.total_pages();
            (pages_after, after) < (pages_before, before)
        }
        _ => after < before,
    }
}

fn word(path: &Path) -> String {
    if is_standard_stream(path) {
        "FILE".to_owned()
    } else {
        shell_word(&path.to_string_lossy())
    }
}

pub(crate) fn next_step(summary: &Summary<'_>, flags: &Flags, algorithm: Algorithm) -> String {
    if !is_gain(summary, algorithm) {
        let verdict = if algorithm == Algorithm::PageAware {
            "no order was found that beats the input's, so keep the input's order and link as before"
        } else {
            "this algorithm's order does not beat the input's, so link as before"
        };
        return verdict.to_owned();
    }
    let symbols = summary.before.graph().symbols();
    if symbols.is_from_crossgen2() {
        let chains = flags.shared.callchain.as_deref();
        let chains = chains.map_or("FILE".to_owned(), word);
        return format!(
            "crossgen2 takes no order file, but orders methods by the calls that --callchain writes; \
             run it with: --callchain-profile {chains} --method-layout callfrequency"
        );
    }
    let mut step = flags.format.usage(&word(&flags.output));
    if algorithm == Algorithm::PageAware {
        step += "\nthis order is packed to the byte: relink the same objects, and order again when they change";
    } else if symbols.alignments_guessed() && flags.format != Linker::Bolt {
        step +=
            "\nthe figures hold if the code is compiled with -ffunction-sections, as rustc's is";
    }
    step
}
