//! Fetches the text of chosen methods from their files.

use std::io::{self, BufReader, Read};
use std::ops::Range;

use foldhash::HashMap;
use pgokit_parse::text::decode;

use crate::asm_diff::{self, AsmDiff};
use crate::comparison::Comparison;
use crate::error::{Error, ErrorKind, InFile, Result};
use crate::fields;
use crate::input::{Input, cut_short};
use crate::options::Limits;
use crate::scan::{Kind, Line, Scanner};
use crate::summary::MethodRef;

/// The names to fetch, each with the index of its text.
type Wanted<'n> = HashMap<&'n str, usize>;

/// Where one listing of a wanted method is.
struct Span {
    text_index: usize,
    bytes: Range<u64>,
}

impl Comparison {
    /// The assembly diff of each of `methods`, in their order. This reads their files again,
    /// each as often for many methods as for one.
    pub fn asm_diffs(&self, methods: &[MethodRef<'_>]) -> Result<Vec<AsmDiff>> {
        let mut order: Vec<usize> = (0..methods.len()).collect();
        order.sort_by_key(|&index| &methods[index].file.base_name);
        let mut diffs = vec![AsmDiff::default(); methods.len()];
        let mut buffer = Vec::new();
        for group in order.chunk_by(|&a, &b| std::ptr::eq(methods[a].file, methods[b].file)) {
            let rows: Vec<MethodRef<'_>> = group.iter().map(|&index| methods[index]).collect();
            let base = self.texts(&rows, 0, &mut buffer)?;
            let diff = self.texts(&rows, 1, &mut buffer)?;
            for (place, &index) in group.iter().enumerate() {
                diffs[index] = AsmDiff::new(&base[place], &diff[place]);
            }
        }
        Ok(diffs)
    }

    /// The text on one side of each of `rows`, which are all of one pair of files.
    fn texts(
        &self,
        rows: &[MethodRef<'_>],
        side: usize,
        buffer: &mut Vec<u8>,
    ) -> Result<Vec<String>> {
        let mut wanted = Wanted::default();
        // A method that is asked for twice is fetched once.
        let mut text_of_row = Vec::new();
        for (index, row) in rows.iter().enumerate() {
            let names = match &row.method.listed_names {
                Some(listed) => &listed[side][..],
                None => std::slice::from_ref(&row.method.name),
            };
            let mut text_index = index;
            for name in names {
                text_index = *wanted.entry(name).or_insert(index);
            }
            text_of_row.push(text_index);
        }
        let mut texts = vec![Vec::new(); rows.len()];
        let inputs = self.inputs(rows[0].file, side);
        for input in &inputs {
            let spans = find_spans(input, &wanted, buffer, &self.limits).in_file(&input.path)?;
            copy_spans(input, spans, &mut texts, &self.limits).in_file(&input.path)?;
        }
        let mut result = Vec::new();
        for text_index in text_of_row {
            let text = String::from_utf8_lossy(&texts[text_index]).into_owned();
            // A line takes far more memory in a diff than in the file.
            if asm_diff::lines(&text)
                .nth(self.limits.method_lines)
                .is_some()
            {
                let error = Error::limit(
                    self.limits.method_lines,
                    "lines in a method's assembly diff",
                );
                return Err(error.in_file(&inputs[0].path));
            }
            result.push(text);
        }
        Ok(result)
    }
}

/// Where the wanted listings are: from the header to the footer, or else to the next header.
fn find_spans(
    input: &Input,
    wanted: &Wanted<'_>,
    buffer: &mut Vec<u8>,
    limits: &Limits,
) -> Result<Vec<Span>> {
    if !input.can_be_reread() {
        return Err(ErrorKind::NotRereadable.into());
    }
    let span_from = |line: &Line<'_>| {
        let name = fields::split_name(line.text).1.unwrap_or_default();
        Some(Span {
            text_index: *wanted.get(&*String::from_utf8_lossy(name))?,
            bytes: line.offset..line.offset,
        })
    };
    let mut spans = Vec::new();
    let mut close = |span: Option<Span>, end: u64| {
        if let Some(mut span) = span {
            span.bytes.end = end;
            spans.push(span);
        }
    };
    let mut open = None;
    let mut scanner = Scanner::new(decode(input.open()?), buffer, limits);
    while !scanner.is_done() {
        scanner.step(|line| {
            match line.kind {
                _ if line.is_embedded => {}
                Kind::Header => {
                    close(open.take(), line.offset);
                    open = span_from(&line);
                }
                // A footer without a header is all the text that its method has.
                Kind::Footer => {
                    let span = open.take().or_else(|| span_from(&line));
                    close(span, line.offset + line.text.len() as u64);
                }
                Kind::Debug => {}
            }
            Ok(())
        })?;
    }
    close(open, scanner.position());
    Ok(spans)
}

fn copy_spans(
    input: &Input,
    spans: Vec<Span>,
    texts: &mut [Vec<u8>],
    limits: &Limits,
) -> Result<()> {
    let mut reader = BufReader::with_capacity(1 << 16, decode(input.open()?));
    let mut position = 0;
    for span in spans {
        let text = &mut texts[span.text_index];
        let length = span.bytes.end - span.bytes.start;
        if text.len() as u64 + length > limits.method_bytes as u64 {
            return Err(Error::limit(
                limits.method_bytes,
                "bytes in a method's assembly diff",
            ));
        }
        io::copy(
            &mut reader.by_ref().take(span.bytes.start - position),
            &mut io::sink(),
        )?;
        if reader.by_ref().take(length).read_to_end(text)? as u64 != length {
            return Err(cut_short().into());
        }
        text.push(b'\n');
        position = span.bytes.end;
    }
    Ok(())
}
