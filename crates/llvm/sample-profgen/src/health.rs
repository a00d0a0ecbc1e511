//! Whether a profile will do its job.

use std::collections::BTreeSet;
use std::fmt;
use std::path::PathBuf;

use pgokit_binary::{Binary, FunctionId, Image};
use sample_profile::Profile;

use crate::error::DEBUG_FLAGS;
use crate::{Error, ErrorKind, Options, Source, Usage};

/// Something that makes a profile less useful than it could be.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Warning {
    /// The kernel had no room for this many records.
    Lost(u64),
    /// The recording has no mapping of the binary, so its addresses were taken as linked.
    NotMapped,
    /// There are only this many timer samples.
    FewSamples(u64),
    /// There are only this many timer samples, which is too few to build with.
    TooFewSamples(u64),
    /// The branch records are few, and would be enough in a run of this many tenths of its length.
    LowDensity(u64),
    /// Some counts are too large for LLVM's branch weights.
    LargeCounts,
    /// All counts were divided by this, to fit LLVM's branch weights.
    Divided(u64),
    /// The debug info gives only the short names of this many sampled C++ or Rust functions.
    NoLinkageNames(usize),
    /// These files of split debug info were not found.
    MissingSplitFiles(Vec<PathBuf>),
    /// The probes of this function have no descriptor, so its checksum is 0.
    NoProbeDescriptor(String),
    /// This many functions have namesakes with other code in a heavier binary. A profile knows
    /// functions by name alone, so it has only the heavier binary's.
    Namesakes {
        /// The lighter binary.
        binary: PathBuf,
        /// How many of its functions were left out.
        count: usize,
        /// The hottest of them.
        example: String,
    },
}

/// With fewer timer samples than this, most blocks of a real program get none.
const ENOUGH_TICKS: u64 = 5000;
/// Below this many, which is four seconds at the default rate, a profile may do more harm than good…
const MIN_TICKS: u64 = 1000;
/// …unless there are this many traces, which take about one second. With so few, three small programs
/// still kept most of their gain.
const MIN_TRACES: u64 = 10;
/// With this many, more samples add little.
const ENOUGH_TRACES: u64 = 300;

/// Whether a recording is too thin to build with.
pub fn is_too_thin(usage: &Usage) -> bool {
    usage.source == Source::Timer && usage.used < MIN_TICKS && usage.traces < MIN_TRACES
}

impl Warning {
    /// Those about a recording as a whole.
    pub fn about(usage: &Usage) -> Vec<Self> {
        let mut warnings = Vec::new();
        if usage.lost > 0 {
            warnings.push(Self::Lost(usage.lost));
        }
        if !usage.was_mapped {
            warnings.push(Self::NotMapped);
        }
        if is_too_thin(usage) {
            warnings.push(Self::TooFewSamples(usage.used));
        } else if usage.source == Source::Timer
            && usage.used < ENOUGH_TICKS
            && usage.traces < ENOUGH_TRACES
        {
            warnings.push(Self::FewSamples(usage.used));
        }
        warnings
    }

    /// The one about branch records whose [`density`] is less than `wanted`.
    pub fn about_density(usage: &Usage, density: f64, wanted: f64) -> Option<Self> {
        let is_low = usage.source == Source::Branches && density > 0.0 && density < wanted;
        is_low.then(|| Self::LowDensity((10.0 * wanted / density).ceil() as u64))
    }
}

/// How to get from so many samples to enough.
struct Longer(u64);

impl fmt::Display for Longer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let factor = (10.0 * ENOUGH_TICKS as f64 / self.0 as f64).ceil() / 10.0;
        write!(
            f,
            "to get {ENOUGH_TICKS}, run the program about {factor:.1} times as long, or sample more often"
        )
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Lost(count) => write!(f, "the kernel lost {count} records; sample less often"),
            Self::NotMapped => f.write_str(
                "the recording does not say where the binary was loaded; took addresses as linked",
            ),
            Self::FewSamples(count) => write!(f, "{count} samples are few; {}", Longer(*count)),
            Self::TooFewSamples(count) => write!(
                f,
                "{count} samples are too few to build with, and may make the program slower; {}",
                Longer(*count)
            ),
            Self::LowDensity(tenths) => write!(
                f,
                "the samples are few; run the program about {:.1} times as long",
                *tenths as f64 / 10.0
            ),
            Self::LargeCounts => f.write_str(
                "the hottest counts are too large for LLVM's branch weights; before a build, \
                 scale them down with `sampleprof carry`",
            ),
            Self::Divided(divisor) => write!(
                f,
                "divided all counts by {divisor} to fit LLVM's branch weights; in a merge, give \
                 this profile the weight {divisor}"
            ),
            Self::NoLinkageNames(count) => write!(
                f,
                "{count} sampled functions have no linkage name in the debug info, so a compiler \
                 will not find them in the profile; {DEBUG_FLAGS}"
            ),
            Self::MissingSplitFiles(paths) => {
                write!(
                    f,
                    "the split debug info of {} sampled units is missing",
                    paths.len()
                )?;
                match paths.first() {
                    Some(path) => write!(f, ", such as {}", path.display()),
                    None => Ok(()),
                }
            }
            Self::NoProbeDescriptor(name) => {
                write!(
                    f,
                    "the probes of {name} have no descriptor; its checksum is written as 0"
                )
            }
            Self::Namesakes {
                binary,
                count,
                example,
            } => write!(
                f,
                "left out {count} functions of {}, such as {example}, whose names stand for other \
                 code in a heavier binary; make a profile of that binary alone to keep them",
                binary.display()
            ),
        }
    }
}

/// Checks, before anything is recorded, that a profile can be made of a binary: it has symbols, and
/// probes or debug info with declaration lines. It looks at a few functions only.
pub fn check_binary(image: &Image, options: &Options) -> Result<(), Error> {
    const FUNCTIONS_TO_TRY: u64 = 32;
    let mut binary = Binary::parse(image)?;
    options.prepare(&mut binary);
    address_profile::check_symbolizable(&mut binary)?;
    let code = binary.code_span();
    let step = ((code.end - code.start) / FUNCTIONS_TO_TRY).max(1);
    let functions = code
        .step_by(step as usize)
        .filter_map(|address| binary.function_at(address));
    let functions = Vec::from_iter(functions.collect::<BTreeSet<_>>());
    // Only the code that runs matters, so a single sound function gives the benefit of the doubt.
    if !functions.is_empty()
        && functions
            .iter()
            .all(|&id| check(&mut binary, &[id]).is_err())
    {
        return Err(ErrorKind::NoDeclarationLines.into());
    }
    Ok(binary.check()?)
}

/// Fails if the debug info of the sampled functions would make the profile wrong.
pub(crate) fn check(
    binary: &mut Binary<'_>,
    sampled: &[FunctionId],
) -> Result<Vec<Warning>, Error> {
    let mut without_name = 0;
    let mut without_line = 0;
    let mut without_descriptor = BTreeSet::new();
    for &id in sampled {
        for scope in binary.probe_scopes(id).to_vec() {
            let scope = binary.scope(scope);
            if scope.checksum.is_none() {
                without_descriptor.insert(scope.name);
            }
        }
        if binary.uses_probes() {
            continue;
        }
        let function = binary.function(id);
        without_name += usize::from(function.lacks_linkage_name);
        let start = function.ranges.first().map_or(0, |range| range.start);
        if let Some(scope) = binary.site(start).map(|site| binary.scope(site.scope)) {
            // Code that a compiler makes up, such as an initialiser, has no line of its own.
            let is_made_up = scope.name.starts_with(b"_GLOBAL__") || scope.name.starts_with(b"__");
            without_line += usize::from(scope.declaration_line.is_none() && !is_made_up);
        }
    }
    // Thunks and the like lack a line in any build; the wrong flags take it from all functions.
    if 2 * without_line > sampled.len() {
        return Err(ErrorKind::NoDeclarationLines.into());
    }
    let mut warnings = Vec::new();
    if without_name > 0 {
        warnings.push(Warning::NoLinkageNames(without_name));
    }
    if !binary.missing_split_files().is_empty() {
        warnings.push(Warning::MissingSplitFiles(
            binary.missing_split_files().to_vec(),
        ));
    }
    for name in without_descriptor {
        let name = String::from_utf8_lossy(name).into_owned();
        warnings.push(Warning::NoProbeDescriptor(name));
    }
    Ok(warnings)
}

/// The mean count of a line in the most thinly sampled of the functions that hold `share`, per
/// million, of all counts. Agrees with llvm-profgen's `calculateDensity`, which wants at least 50
/// from branch records.
pub fn density(profile: &Profile, share: u32) -> f64 {
    let mut functions: Vec<(f64, f64)> = (profile.functions())
        .filter_map(|function| {
            let counts = function.record().walk().flat_map(|record| record.lines());
            let (lines, sum) =
                counts.fold((0.0, 0.0), |(n, sum), l| (n + 1.0, sum + l.count() as f64));
            (lines > 0.0).then_some((sum / lines, sum))
        })
        .collect();
    functions.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.total_cmp(&b.1)));
    let mut wanted = functions.iter().map(|f| f.1).sum::<f64>() * f64::from(share) / 1e6;
    let taken = functions.iter().take_while(|function| {
        wanted -= function.1;
        wanted + function.1 > 0.0
    });
    taken.last().map_or(0.0, |function| function.0)
}
