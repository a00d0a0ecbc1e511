//! The grammar of one rule.

use nom::bytes::complete::{tag, take_till, take_till1, take_while};
use nom::character::complete::char;
use nom::combinator::{all_consuming, recognize};
use nom::sequence::preceded;
use nom::{IResult, Parser};

use super::glob;
use super::rule::Rule;
use crate::error::{Error, Result};
use crate::limits::Limits;
use crate::model::flags::Flags;

/// The kind of file that a rule is in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Dialect {
    Baseline,
    /// A method without flags is a start-up method.
    Startup,
}

fn flags(line: &str) -> IResult<&str, Flags, ()> {
    take_while(|c| "HSP".contains(c))
        .map_opt(Flags::from_letters)
        .parse(line)
}

/// `->name(parameters)result`, giving the result.
fn member(text: &str) -> IResult<&str, &str, ()> {
    let is_bracket = |c| c == '(' || c == ')';
    let head = recognize((
        tag("->"),
        take_till1(is_bracket),
        char('('),
        take_till(is_bracket),
        char(')'),
    ));
    all_consuming(preceded(head, take_till1(is_bracket))).parse(text)
}

/// Whether `text` can be meant as one type: nothing but wildcards may follow a `;`, and a blank
/// may only be part of a class's name.
fn is_one_type(text: &str) -> bool {
    match text.split_once(';') {
        Some((_, after)) => after.chars().all(|c| c == '*'),
        None => !text.contains(' '),
    }
}

/// Parses a line. Blank lines, comments and array classes give no rule.
pub(super) fn rule(line: &str, dialect: Dialect, limits: &Limits) -> Result<Option<Rule>> {
    // Files that were joined end to end have byte-order marks inside.
    let line = line.trim_start_matches('\u{feff}').trim();
    if line.is_empty() || line.starts_with(['#', '[']) {
        return Ok(None);
    }
    let refuse = |problem: &str| {
        let shown: String = line.chars().take(160).collect();
        Err(Error::malformed(format!(
            "{problem}: `{}`",
            shown.escape_debug()
        )))
    };
    let (rest, mut flags) = flags(line).unwrap_or((line, Flags::NONE));
    let (class, method) = rest.split_at(rest.find("->").unwrap_or(rest.len()));
    let (method, caches) = method.split_at(method.find('+').unwrap_or(method.len()));
    let pattern = &rest[..class.len() + method.len()];

    if !class.starts_with(['L', '*', '?']) {
        return refuse(
            "expected the flags H, S and P in capitals, or a class such as `Lcom/app/Cart;`",
        );
    }
    if pattern.contains(|c: char| c.is_control() || c == '#') {
        return refuse("a rule cannot hold a tab, a control character or a comment");
    }
    if !is_one_type(class) || class.contains(['(', ')']) {
        return refuse("expected `->` or the end of the line after the class");
    }
    if method.is_empty() && !flags.is_empty() {
        return refuse("a class rule takes no flags");
    }
    if !method.is_empty() && !member(method).is_ok_and(|(_, result)| is_one_type(result)) {
        return refuse("expected `name(parameters)result` after `->`");
    }
    if !method.is_empty() && flags.is_empty() {
        if dialect == Dialect::Baseline {
            return refuse("a method rule needs one of the flags H, S and P");
        }
        flags = Flags::STARTUP;
    }
    if pattern.matches(glob::WILDCARDS).count() > limits.rule_wildcards {
        return Err(Error::limit(format!(
            "more than the limit of {} wildcards in one rule",
            limits.rule_wildcards
        )));
    }
    Ok(Some(Rule {
        source: 0,
        line: 0,
        flags,
        pattern: pattern.into(),
        has_inline_caches: !caches.is_empty(),
    }))
}
