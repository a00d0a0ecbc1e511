//! The grammar of footers and debug lines.

use std::sync::LazyLock;

use memchr::memmem::Finder;
use nom::bytes::complete::tag;
use nom::character::complete::digit1;
use nom::combinator::{map_opt, opt, recognize};
use nom::sequence::preceded;
use nom::{IResult, Parser, branch::alt};

use crate::{Metric, Metrics};

type Parsed<'a, T> = IResult<&'a [u8], T, ()>;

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
    Ok((
        rest,
        if value > 1 << 53 {
            f64::INFINITY
        } else {
            value as f64
        },
    ))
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

/// One optional field of a footer: a figure, or a count and its weight.
type Field = ((Metric, f64), Option<(Metric, f64)>);

fn field(input: &[u8]) -> Option<(&[u8], Field)> {
    let single = |metric, parsed: Parsed<'_, f64>| {
        parsed
            .ok()
            .map(|(rest, value)| (rest.len(), ((metric, value), None)))
    };
    let weighted = |count, count_label: &str, weighted, weight_label: &str| {
        let mut parser = (tag(count_label), whole, tag(weight_label), weight);
        let (rest, (_, n, _, w)) = parser.parse(input).ok()?;
        Some((rest.len(), ((count, n), Some((weighted, w)))))
    };
    let (left, field) = match input.first()? {
        b'P' | b'p' => single(
            Metric::PerfScore,
            preceded(alt((tag("PerfScore "), tag("perf score "))), score).parse(input),
        ),
        b'i' => single(
            Metric::InstrCount,
            preceded(tag("instruction count "), whole).parse(input),
        ),
        b'a' => single(
            Metric::AllocSize,
            preceded(tag("allocated bytes for code "), whole).parse(input),
        ),
        b'S' => weighted(
            Metric::SpillCount,
            "SpillCount ",
            Metric::SpillWeight,
            " SpillCountWt ",
        ),
        b'R' => weighted(
            Metric::ResolutionCount,
            "ResolutionMovs ",
            Metric::ResolutionWeight,
            " ResolutionMovsWt ",
        ),
        _ => None,
    }?;
    Some((&input[input.len() - left..], field))
}

/// The figures of a footer, given without its name. Of a repeated field the first counts.
pub(crate) fn footer(line: &[u8]) -> Metrics {
    let mut metrics = Metrics::default();
    let mut sizes = (
        tag("; Total bytes of code "),
        whole,
        opt(preceded(tag(", prolog size "), whole)),
    );
    let mut rest = line;
    if let Ok((after, (_, size, prolog))) = sizes.parse(line) {
        metrics[Metric::CodeSize] = size;
        metrics[Metric::PrologSize] = prolog.unwrap_or(0.0);
        rest = after;
    }
    let mut seen = 0u16;
    while !rest.is_empty() {
        let Some((after, (first, second))) = field(rest) else {
            rest = &rest[1..];
            continue;
        };
        let bit = 1 << first.0 as u16;
        if seen & bit == 0 {
            seen |= bit;
            for (metric, value) in std::iter::once(first).chain(second) {
                metrics[metric] = value;
            }
        }
        rest = after;
    }
    metrics
}

/// The figures of a debug line, in its old or its current wording.
pub(crate) fn debug(line: &[u8]) -> Metrics {
    let mut metrics = Metrics::default();
    let plural = opt(alt((tag("(s)"), tag("s"))));
    let mut parser = (
        tag("; Variable debug info: "),
        whole,
        tag(" live range"),
        plural,
        tag(", "),
        whole,
        tag(" var"),
    );
    if let Ok((_, (_, ranges, _, _, _, variables, _))) = parser.parse(line) {
        metrics[Metric::DebugClauseCount] = ranges;
        metrics[Metric::DebugVarCount] = variables;
    }
    metrics
}
