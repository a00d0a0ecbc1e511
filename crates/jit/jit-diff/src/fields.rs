//! The grammar of footers and debug lines.

use std::sync::LazyLock;

use memchr::memmem::Finder;
use nom::bytes::complete::tag;
use nom::character::complete::digit1;
use nom::combinator::{map_opt, opt, recognize};
use nom::sequence::preceded;
use nom::{IResult, Parser, branch::alt};

use crate::metric::{Metric, MetricSet, Metrics};

type Parsed<'a, T> = IResult<&'a [u8], T, ()>;

/// The figures of one line.
#[derive(Default)]
pub(crate) struct Figures {
    pub(crate) metrics: Metrics,
    pub(crate) stated: MetricSet,
}

impl Figures {
    /// Of a repeated field the first counts.
    fn set(&mut self, metric: Metric, value: f64) {
        if !self.stated.contains(metric) {
            self.stated.insert(metric);
            self.metrics[metric] = value;
        }
    }
}

/// The figures of a line and the name after them, if there is one.
pub(crate) fn split_name(line: &[u8]) -> (&[u8], Option<&[u8]>) {
    static MARK: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new("for method "));
    match MARK.find(line) {
        Some(at) => (&line[..at], Some(&line[at + MARK.needle().len()..])),
        None => (line, None),
    }
}

/// Digits. Past 2^53 they give infinity, which the caller refuses.
fn whole(input: &[u8]) -> Parsed<'_, f64> {
    let (rest, digits) = digit1(input)?;
    let value = digits.iter().fold(0u64, |sum, d| {
        sum.saturating_mul(10).saturating_add(u64::from(d - b'0'))
    });
    if value > 1 << 53 {
        return Ok((rest, f64::INFINITY));
    }
    Ok((rest, value as f64))
}

fn to_float(digits: &[u8]) -> Option<f64> {
    str::from_utf8(digits).ok()?.parse().ok()
}

fn score(input: &[u8]) -> Parsed<'_, f64> {
    map_opt(recognize((digit1, opt((tag("."), digit1)))), to_float).parse(input)
}

fn weight(input: &[u8]) -> Parsed<'_, f64> {
    map_opt(recognize((digit1, tag("."), digit1)), to_float).parse(input)
}

/// Reads the optional field of a footer that `input` starts with, and gives the rest. The labels
/// are those of `CodeGen::genEmitMachineCode` and `LinearScan::dumpLsraStatsSummary`.
fn field<'a>(input: &'a [u8], figures: &mut Figures) -> Option<&'a [u8]> {
    let (metric, parsed) = match input.first()? {
        b'P' | b'p' => {
            let label = alt((tag("PerfScore "), tag("perf score ")));
            (Metric::PerfScore, preceded(label, score).parse(input))
        }
        b'i' => (
            Metric::InstrCount,
            preceded(tag("instruction count "), whole).parse(input),
        ),
        b'a' => (
            Metric::AllocSize,
            preceded(tag("allocated bytes for code "), whole).parse(input),
        ),
        b'S' => {
            let (rest, (count, weight)) = weighted_count("SpillCount", input).ok()?;
            figures.set(Metric::SpillCount, count);
            (Metric::SpillWeight, Ok((rest, weight)))
        }
        b'R' => {
            let (rest, (count, weight)) = weighted_count("ResolutionMovs", input).ok()?;
            figures.set(Metric::ResolutionCount, count);
            (Metric::ResolutionWeight, Ok((rest, weight)))
        }
        _ => return None,
    };
    let (rest, value) = parsed.ok()?;
    figures.set(metric, value);
    Some(rest)
}

/// Whether a label of [`field`] starts with these two bytes. One byte would not do: the method's
/// hash is full of the letter `a`, and trying each of those cost 4% of a comparison.
#[inline]
fn may_start_field(pair: &[u8]) -> bool {
    const SECOND_BYTE: [u8; 256] = {
        let mut table = [b'\n'; 256];
        table[b'P' as usize] = b'e';
        table[b'p' as usize] = b'e';
        table[b'i' as usize] = b'n';
        table[b'a' as usize] = b'l';
        table[b'S' as usize] = b'p';
        table[b'R' as usize] = b'e';
        table
    };
    SECOND_BYTE[usize::from(pair[0])] == pair[1]
}

/// `LABEL N LABELWt W`.
fn weighted_count<'a>(label: &str, input: &'a [u8]) -> Parsed<'a, (f64, f64)> {
    let count = preceded((tag(label), tag(" ")), whole);
    let weight = preceded((tag(" "), tag(label), tag("Wt ")), weight);
    (count, weight).parse(input)
}

/// The figures of a footer, given without its name. Unknown fields are skipped.
pub(crate) fn footer(line: &[u8]) -> Figures {
    let mut figures = Figures::default();
    let mut sizes = (
        preceded(tag("; Total bytes of code "), whole),
        opt(preceded(tag(", prolog size "), whole)),
    );
    let mut rest = line;
    if let Ok((after, (size, prolog))) = sizes.parse(line) {
        figures.set(Metric::CodeSize, size);
        if let Some(prolog) = prolog {
            figures.set(Metric::PrologSize, prolog);
        }
        rest = after;
    }
    while let Some(start) = rest.windows(2).position(may_start_field) {
        rest = field(&rest[start..], &mut figures).unwrap_or(&rest[start + 1..]);
    }
    figures
}

/// The figures of a debug line, in its old or its current wording.
pub(crate) fn debug(line: &[u8]) -> Figures {
    let plural = opt(alt((tag("(s)"), tag("s"))));
    let ranges = preceded(tag("; Variable debug info: "), whole);
    let variables = preceded((tag(" live range"), plural, tag(", ")), whole);
    let mut figures = Figures::default();
    if let Ok((_, (ranges, variables, _))) = (ranges, variables, tag(" var")).parse(line) {
        figures.set(Metric::DebugClauseCount, ranges);
        figures.set(Metric::DebugVarCount, variables);
    }
    figures
}
