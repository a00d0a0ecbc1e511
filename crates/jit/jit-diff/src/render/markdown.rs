//! The text report in code fences, as superpmi.py embeds it.

use std::io::{self, Write};

use super::style::{RULE, Style};
use super::text;
use crate::{AsmDiff, MethodRef, Summary};

/// Writes `body` in a code fence longer than any line of it could close.
fn fenced(out: &mut impl Write, language: &str, body: &[u8]) -> io::Result<()> {
    let run = |line: &[u8], of: u8| line.iter().take_while(|&&byte| byte == of).count();
    let lines = body
        .split(|&byte| byte == b'\n' || byte == b'\r')
        .filter(|line| run(line, b' ') < 4);
    let longest = lines
        .map(|line| run(&line[run(line, b' ')..], b'`'))
        .max()
        .unwrap_or(0);
    let fence = "`".repeat((longest + 1).max(3));
    writeln!(out, "{fence}{language}")?;
    out.write_all(body)?;
    writeln!(out, "{fence}")
}

/// Writes the report of one metric, with its lists folded away.
pub fn markdown(mut out: impl Write, summary: &Summary<'_>, style: &Style) -> io::Result<()> {
    let mut head = Vec::new();
    let mut details = Vec::new();
    text::head(&mut head, summary, style)?;
    text::details(&mut details, summary, style)?;
    details.push(b'\n');
    fenced(&mut out, "", &head)?;
    writeln!(out, "<details>\n\n<summary>Detail diffs</summary>\n")?;
    fenced(&mut out, "", &details)?;
    writeln!(out, "\n</details>\n\n{RULE}\n")
}

/// Writes the unified diff of one method as a `diff` code block.
pub fn asm_diff_markdown(
    mut out: impl Write,
    of: MethodRef<'_>,
    diff: &AsmDiff,
    context: usize,
) -> io::Result<()> {
    let mut body = Vec::new();
    text::asm_diff_text(&mut body, of, diff, context)?;
    fenced(&mut out, "diff", &body)?;
    writeln!(out)
}
