//! From counts by address to a finished profile.

mod flat;
mod gcc;
mod line_contexts;
mod mend;
mod probe_contexts;
mod statements;
mod tail_calls;

use foldhash::{HashMap, HashSet};
use pgokit_binary::{Binary, FunctionId, Producer};
use pgokit_symbol::{guid, source_name};
use sample_profile::{Format, Name, Profile, ProfileBuilder, TrimOptions};

use crate::contexts::Contexts;
use crate::preinline::{self, Heat};
use crate::symbolizer::Symbolizer;
use crate::tree::Tree;
use crate::{
    Counts, Error, ErrorKind, Options, Source, Threshold, Toolchain, Usage, Warning, convert,
    health,
};

/// A profile, and what its maker should be told.
#[derive(Debug)]
#[non_exhaustive]
pub struct Generated {
    /// The profile.
    pub profile: Profile,
    /// What became of the samples.
    pub usage: Usage,
    /// Whether the counts were by calling context, before any were merged or nested.
    pub has_contexts: bool,
    /// Whether the samples had call stacks.
    pub has_stacks: bool,
    /// What would make it better.
    pub warnings: Vec<Warning>,
    /// Which compiler built the hottest function, if the debug info says.
    pub producer: Option<Producer>,
    /// For each sampled function, by GUID: its checksum if it has probes, and otherwise the line of
    /// its declaration. Namesakes in two binaries are the same function if these agree.
    pub(crate) fingerprints: HashMap<u64, u64>,
}

impl Generated {
    /// Brings the counts of a mended profile within what LLVM can use. Others stay llvm-profgen's.
    pub(crate) fn fit_weights(mut self, options: &Options) -> Self {
        if options.mends(self.usage.source) {
            let divisor = self.profile.fit_weights();
            self.warnings
                .extend((divisor > 1).then_some(Warning::Divided(divisor)));
        } else if self.profile.overflows_weights() {
            self.warnings.push(Warning::LargeCounts);
        }
        self
    }
}

impl Counts<'_> {
    /// Makes the profile: a context-sensitive one if the counts [are](Self::has_contexts).
    pub fn into_profile(self) -> Result<Generated, Error> {
        let options = self.options.clone();
        Ok(self.into_part()?.fit_weights(&options))
    }

    /// The profile at its own scale, so that those of several binaries add up.
    pub(crate) fn into_part(self) -> Result<Generated, Error> {
        let Self {
            mut symbols,
            contexts,
            options,
            usage,
            has_stacks,
        } = self;
        let touched = contexts.functions(&mut symbols.binary);
        let sampled: Vec<FunctionId> = touched.iter().copied().collect();
        // Probes may sit just past their function's end, so all are decoded before any is used.
        for &function in &sampled {
            symbols.binary.probe_scopes(function);
        }
        let tree = match &contexts {
            Contexts::Flat(counts) => {
                flat::build(&mut symbols, counts, &touched, &options, usage.source)
            }
            Contexts::Frames(all) => {
                line_contexts::build(&mut symbols, all, &options, usage.source)
            }
            Contexts::Calls(all) => probe_contexts::build(&mut symbols, all, &options),
        };
        let is_flat = matches!(contexts, Contexts::Flat(_));
        drop(contexts);
        symbols.binary.check()?;
        if tree.nodes.len() == 1 {
            return Err(
                match symbols.binary.missing_split_files().first().cloned() {
                    Some(path) => ErrorKind::NoSplitDebugInfo(path).into(),
                    None if usage.source == Source::Counts && symbols.binary.has_debug_info() => {
                        Error::no_samples()
                    }
                    None => ErrorKind::NoDebugInfo.into(),
                },
            );
        }
        let mut builder = ProfileBuilder::new();
        builder.set_probe_based(symbols.binary.uses_probes());
        builder.set_flow_sensitive(symbols.binary.is_flow_sensitive());
        let profile = if is_flat {
            convert::add_functions(&mut builder, &tree, &symbols.names);
            trim_functions(builder.finish(), &options)
        } else {
            shape_contexts(
                tree,
                builder,
                &mut symbols,
                &sampled,
                &options,
                usage.source,
            )
        };
        finish(profile, symbols, &sampled, usage, &options).map(|generated| Generated {
            has_contexts: !is_flat,
            has_stacks,
            ..generated
        })
    }
}

/// Runs the steps that follow counting (the pre-inliner, trimming, nesting) on an existing
/// profile of `binary`.
pub fn refine(
    mut binary: Binary<'_>,
    profile: Profile,
    options: &Options,
) -> Result<Generated, Error> {
    if binary.code_span().is_empty() {
        return Err(Error::stripped());
    }
    options.prepare(&mut binary);
    let mut symbols = Symbolizer::new(binary, options);
    let usage = Usage::of_counts();
    if !profile.is_context_sensitive() {
        return finish(
            trim_functions(profile, options),
            symbols,
            &[],
            usage,
            options,
        );
    }
    let mut by_guid = HashMap::default();
    if profile.names().any(|name| name.as_bytes().is_none()) {
        by_guid.extend(
            symbols
                .binary
                .source_names()
                .into_iter()
                .map(|name| (guid(name), name)),
        );
    }
    let tree = convert::read_contexts(&profile, &mut symbols.names, |id| by_guid.get(&id).copied());
    let names: std::collections::BTreeSet<_> =
        tree.nodes[1..].iter().map(|node| node.name).collect();
    let sampled: Vec<FunctionId> = (names.into_iter())
        .filter_map(|name| symbols.binary.function_named(symbols.names.text(name)))
        .collect();
    let mut builder = ProfileBuilder::new();
    builder.set_probe_based(profile.is_probe_based());
    builder.set_flow_sensitive(profile.is_flow_sensitive());
    builder.set_preinlined(profile.is_preinlined());
    let profile = shape_contexts(tree, builder, &mut symbols, &sampled, options, usage.source);
    finish(profile, symbols, &sampled, usage, options).map(|generated| Generated {
        has_contexts: true,
        ..generated
    })
}

fn trim_functions(mut profile: Profile, options: &Options) -> Profile {
    if options.trim_cold {
        let cold = options.cold.of(&profile.summary());
        profile.retain(|function| function.record().total() >= cold);
    }
    profile
}

fn shape_contexts(
    mut tree: Tree,
    mut builder: ProfileBuilder,
    symbols: &mut Symbolizer<'_>,
    sampled: &[FunctionId],
    options: &Options,
    source: Source,
) -> Profile {
    /// The pre-inliner is most generous to calls as hot as the lines that hold a tenth of all counts.
    const HOTTEST: Threshold = Threshold::Share(100_000);
    let summary = convert::summary_by_leaf(&tree, &symbols.names);
    if let Some(settings) = &options.preinliner {
        let heat = Heat {
            cold: options.cold.of(&summary),
            hottest: HOTTEST.of(&summary),
        };
        preinline::run(&mut tree, symbols, sampled, heat, settings);
        builder.set_preinlined(true);
    }
    let are_contexts_final = options.nest && options.preinliner.is_some();
    if are_contexts_final && options.mends(source) && !symbols.binary.uses_probes() {
        mend::keep_call_counts(&mut tree);
    }
    convert::add_contexts(&mut builder, &tree, &symbols.names);
    // Freeing the tree takes nearly as long as finishing the profile.
    let (mut profile, ()) = pgokit_parallel::join(|| builder.finish(), || drop(tree));
    let hot = options.hot.of(&summary);
    let trim = TrimOptions::new(hot).drop_cold(options.trim_cold);
    match (options.merge_cold_contexts, options.preinliner.is_some()) {
        (Some(true), _) | (None, false) => {
            profile.trim_cold_contexts(&trim.keep_last_frames(options.cold_context_depth));
        }
        _ if !options.trim_cold => {}
        // What the pre-inliner chose to inline stays, however cold.
        (_, true) => profile.retain(|f| f.frames().len() > 1 || f.record().total() >= hot),
        (_, false) => profile.trim_cold_contexts(&trim),
    }
    if options.nest {
        profile.nest();
    }
    profile
}

fn finish(
    mut profile: Profile,
    mut symbols: Symbolizer<'_>,
    sampled: &[FunctionId],
    usage: Usage,
    options: &Options,
) -> Result<Generated, Error> {
    let is_ambiguous = |name: Name<'_>| name.as_bytes().is_some_and(convert::is_ambiguous);
    if profile.names().any(is_ambiguous) {
        profile.retain(|function| !is_ambiguous(function.record().name()));
    }
    let binary = &mut symbols.binary;
    let warnings = health::check(binary, sampled)?;
    let hottest = profile
        .functions()
        .filter_map(|function| function.frames().next()?.0.as_bytes());
    let producer = hottest.take(16).find_map(|name| {
        let id = sampled
            .iter()
            .find(|&&id| binary.function(id).name == name)?;
        binary.producer(binary.function(*id).ranges.first()?.start)
    });
    let takes_list =
        producer.is_none_or(|producer| Toolchain::new(producer).format() != Format::Binary);
    match options.symbol_list {
        Some(true) => {
            let all = binary.all_functions().into_iter();
            profile.add_symbols(all.map(|id| Name::new(binary.function(id).name)));
        }
        // Without the list, code that never ran is optimised as if it were hot, and programs grow
        // by half.
        None if options.mends(usage.source) && takes_list => {
            let idle = idle_functions(binary, &profile);
            profile.add_symbols(idle.into_iter().map(Name::new));
        }
        _ => {}
    }
    let mut fingerprints = HashMap::default();
    for &id in sampled {
        if let Some(fingerprint) = fingerprint(&mut symbols, id) {
            fingerprints.insert(guid(symbols.binary.function(id).name), fingerprint);
        }
    }
    symbols.binary.check()?;
    Ok(Generated {
        profile,
        usage,
        has_contexts: false,
        has_stacks: false,
        warnings,
        producer,
        fingerprints,
    })
}

/// The functions that `profile` does not mention, going by the symbol table, which is far quicker to
/// read than all the debug info. Functions with the same code may have been folded into one, so that
/// one name has the counts of all; the others are then not known to be idle.
fn idle_functions<'a>(binary: &Binary<'a>, profile: &Profile) -> Vec<&'a [u8]> {
    let mentioned: HashSet<&[u8]> = profile.names().filter_map(|name| name.as_bytes()).collect();
    let functions = binary.symbols().iter().filter(|symbol| symbol.size > 0);
    let symbols = functions.map(|symbol| (symbol.address, source_name(symbol.name)));
    let used: HashSet<u64> = symbols
        .clone()
        .filter(|(_, name)| mentioned.contains(name))
        .map(|(address, _)| address)
        .collect();
    let idle = symbols.filter(|(address, _)| !used.contains(address));
    idle.map(|(_, name)| name).collect()
}

fn fingerprint(symbols: &mut Symbolizer<'_>, id: FunctionId) -> Option<u64> {
    let binary = &mut symbols.binary;
    if binary.uses_probes() {
        let outermost = *binary.probe_scopes(id).first()?;
        return binary.scope(outermost).checksum;
    }
    let start = binary.function(id).ranges.first()?.start;
    let scope = symbols.outermost_scope(start)?;
    symbols.binary.scope(scope).declaration_line.map(u64::from)
}
