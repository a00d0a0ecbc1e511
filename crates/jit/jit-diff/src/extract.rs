//! Fetches the text of chosen methods from their files.

use std::io::{self, Read};
use std::ops::Range;
use std::path::Path;

use foldhash::HashMap;
use pgokit_parse::text::decode;

use crate::error::InFile;
use crate::scan::{Kind, Scanner};
use crate::twin::Source;
use crate::{
    AsmDiff, Comparison, Error, MAX_METHOD_BYTES, MAX_METHOD_LINES, MethodRef, asm_diff, fields,
    spelling,
};

/// The names to fetch, each with the place of its text.
#[derive(Default)]
struct Wanted {
    exact: HashMap<String, usize>,
    respelled: HashMap<String, usize>,
}

impl Wanted {
    fn slot(&self, name: &str) -> Option<usize> {
        let by_spelling = || {
            (!self.respelled.is_empty()).then(|| self.respelled.get(&spelling::canonical(name)))?
        };
        self.exact.get(name).or_else(by_spelling).copied()
    }
}

impl Comparison {
    /// The assembly diff of each of `methods`, in their order. This reads their files again,
    /// each as often for many methods as for one.
    pub fn asm_diffs(&self, methods: &[MethodRef<'_>]) -> Result<Vec<AsmDiff>, Error> {
        let mut order: Vec<usize> = (0..methods.len()).collect();
        order.sort_by_key(|&i| &methods[i].file.base_name);
        let mut diffs = vec![AsmDiff::default(); methods.len()];
        let mut buffer = Vec::new();
        for group in order.chunk_by(|&a, &b| std::ptr::eq(methods[a].file, methods[b].file)) {
            let mut wanted = Wanted::default();
            let mut slots = Vec::new();
            for (slot, method) in group.iter().map(|&i| methods[i].method).enumerate() {
                let entry = match method.respelled {
                    true => wanted.respelled.entry(spelling::canonical(&method.name)),
                    false => wanted.exact.entry(method.name.to_string()),
                };
                slots.push(*entry.or_insert(slot));
            }
            let mut texts = [vec![Vec::new(); group.len()], vec![Vec::new(); group.len()]];
            for (paths, texts) in self.sources(methods[group[0]].file).iter().zip(&mut texts) {
                for path in paths {
                    let spans = find_spans(path, &wanted, &mut buffer)?;
                    copy_spans(Source::open(path)?, spans, texts).in_file(path)?;
                }
                // A line takes far more memory in a diff than in the file.
                let is_long = |text: &Vec<u8>| {
                    text.len() > MAX_METHOD_LINES
                        && asm_diff::lines(&String::from_utf8_lossy(text)).count()
                            > MAX_METHOD_LINES
                };
                if let Some(path) = paths.last().filter(|_| texts.iter().any(is_long)) {
                    return Err(Error::MethodTooLong).in_file(path);
                }
            }
            for (&i, slot) in group.iter().zip(slots) {
                let [base, diff] = texts
                    .each_ref()
                    .map(|texts| String::from_utf8_lossy(&texts[slot]));
                diffs[i] = AsmDiff::new(&base, &diff);
            }
        }
        Ok(diffs)
    }
}

/// Where the wanted listings are: from the header to the footer, or else to the next header.
fn find_spans(
    path: &Path,
    wanted: &Wanted,
    buffer: &mut Vec<u8>,
) -> Result<Vec<(usize, Range<u64>)>, Error> {
    if !path.is_file() {
        return Err(io::Error::other(
            "an assembly diff needs a regular file, which can be read twice",
        ))
        .in_file(path);
    }
    let mut scanner = Scanner::new(decode(Source::open(path)?), buffer);
    let (mut spans, mut open) = (Vec::new(), None);
    while !scanner.is_done() {
        let stepped = scanner.step(|line| {
            let name = fields::split_name(line.text).1;
            let here = || {
                Some((
                    wanted.slot(&String::from_utf8_lossy(name.unwrap_or_default()))?,
                    line.offset,
                ))
            };
            match line.kind {
                Kind::Header => spans.extend(
                    std::mem::replace(&mut open, here())
                        .map(|(slot, start)| (slot, start..line.offset)),
                ),
                Kind::Footer => {
                    let end = line.offset + line.text.len() as u64;
                    spans.extend(
                        open.take()
                            .or_else(here)
                            .map(|(slot, start)| (slot, start..end)),
                    );
                }
                Kind::Debug => {}
            }
            Ok(())
        });
        stepped.in_file(path)?;
    }
    spans.extend(open.map(|(slot, start)| (slot, start..scanner.position())));
    Ok(spans)
}

fn copy_spans(
    source: Source,
    spans: Vec<(usize, Range<u64>)>,
    texts: &mut [Vec<u8>],
) -> Result<(), Error> {
    let mut reader = io::BufReader::with_capacity(1 << 16, decode(source));
    let mut position = 0;
    for (slot, span) in spans {
        let (text, length) = (&mut texts[slot], span.end - span.start);
        if text.len() as u64 + length > MAX_METHOD_BYTES as u64 {
            return Err(Error::MethodTooLong);
        }
        io::copy(
            &mut reader.by_ref().take(span.start - position),
            &mut io::sink(),
        )?;
        if reader.by_ref().take(length).read_to_end(text)? as u64 != length {
            return Err(Error::CutShort);
        }
        text.push(b'\n');
        position = span.end;
    }
    Ok(())
}
