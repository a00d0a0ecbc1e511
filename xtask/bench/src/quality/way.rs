//! The ways in which a program gets its profile.

use anyhow::{Result, bail};
use sample_profgen::Anchors;

/// Where the counts come from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Evidence {
    /// Nowhere: the build has no profile.
    None,
    /// The compiler's own instrumentation.
    Counters,
    /// The exact count of each instruction, as a sample profile.
    Exact,
    /// `sampleprof record` with these flags, on a run of this many seconds.
    Recording(&'static [&'static str], u32),
}

/// A way is written as its evidence and then any changes to the recipe that `record` advises:
/// `lines`, `flow-sensitive` or `probes`; `--FLAG` for `gen`; `-OPTION` for LLVM; `+FLAG` for the
/// compiler, as `-FLAG`, and `^FLAG` for the recorded build; `bare` to leave out the advised tuning;
/// `twice` to record again on the optimised build; `#N` for the Nth recording of its kind. Ways are
/// separated by `;`.
#[derive(Clone)]
pub(super) struct Way {
    pub(super) title: String,
    pub(super) evidence: Evidence,
    pub(super) anchors: Option<Anchors>,
    pub(super) gen_flags: Vec<String>,
    pub(super) llvm_options: Vec<String>,
    pub(super) compiler_flags: Vec<String>,
    pub(super) recorded_flags: Vec<String>,
    pub(super) take: u32,
    pub(super) is_bare: bool,
    pub(super) rounds_of_recording: usize,
}

impl Way {
    pub(super) fn parse(text: &str) -> Result<Self> {
        let mut words = text.split_whitespace();
        let evidence = match words.next().unwrap_or_default() {
            "plain" => Evidence::None,
            "instrumented" => Evidence::Counters,
            "exact" => Evidence::Exact,
            "default" => Evidence::Recording(&[], 30),
            "untraced" => Evidence::Recording(&["--trace=0"], 30),
            "short" => Evidence::Recording(&[], 5),
            "thin" => Evidence::Recording(&[], 1),
            // The evidence of `default` in a tenth of the time, for trying recipes.
            "dense" => Evidence::Recording(&["--overhead=20"], 3),
            "stacks" => Evidence::Recording(&["--overhead=20", "--stacks"], 3),
            other => bail!("a way cannot start with '{other}'"),
        };
        let mut way = Self {
            title: text.trim().to_owned(),
            evidence,
            anchors: None,
            gen_flags: Vec::new(),
            llvm_options: Vec::new(),
            compiler_flags: Vec::new(),
            recorded_flags: Vec::new(),
            take: 1,
            is_bare: false,
            rounds_of_recording: 1,
        };
        for word in words {
            match word {
                "lines" => way.anchors = Some(Anchors::Lines),
                "flow-sensitive" => way.anchors = Some(Anchors::FlowSensitiveLines),
                "probes" => way.anchors = Some(Anchors::Probes),
                "bare" => way.is_bare = true,
                "twice" => way.rounds_of_recording = 2,
                _ if word.starts_with("--") => way.gen_flags.push(word.to_owned()),
                _ if word.starts_with('-') => way.llvm_options.push(word.to_owned()),
                _ if word.starts_with('+') => way.compiler_flags.push(word.replacen('+', "-", 1)),
                _ if word.starts_with('^') => way.recorded_flags.push(word.replacen('^', "-", 1)),
                _ if word.starts_with('#') => way.take = word[1..].parse()?,
                _ => bail!("a way cannot hold '{word}'"),
            }
        }
        Ok(way)
    }

    /// Those that `WAYS` lists, or else those of `default`.
    pub(super) fn chosen(default: &str) -> Result<Vec<Self>> {
        let text = std::env::var("WAYS").unwrap_or(default.to_owned());
        let ways = text.split(';').filter(|way| !way.trim().is_empty());
        ways.map(Self::parse).collect()
    }
}
