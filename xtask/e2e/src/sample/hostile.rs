//! Profiles made to cost as much as they can.

use std::io::Write;

use anyhow::Result;

const PLAIN: &[u8] = b"\xff\xe5\xd0\xb1\xf4\xc9\x94\xa8\x53\x67\0\0\0\0\0\0";
const EXTENSIBLE: &[u8] = b"\x84\xe4\xd0\xb1\xf4\xc9\x94\xa8\x53\x67";

/// The type and flags of an extbinary section.
type Kind = (u64, u64);
const SUMMARY: Kind = (1, 0);
const SUMMARY_OF_CONTEXTS: Kind = (1, 1 << 33);
const NAMES: Kind = (2, 0);
const SYMBOLS: Kind = (3, 0);
const METADATA: Kind = (5, 0);
const CONTEXTS: Kind = (6, 0);
const FUNCTIONS: Kind = (32, 0);

/// Just under what any file may inflate to.
const ROOM: usize = 319 << 10;

fn uleb(value: usize) -> Vec<u8> {
    let mut bytes = Vec::new();
    pgokit_parse::leb128::push(&mut bytes, value as u64);
    bytes
}

/// An extbinary file of compressed sections.
fn compressed(sections: &[(Kind, Vec<u8>)]) -> Result<Vec<u8>> {
    let mut file = [EXTENSIBLE, &(sections.len() as u64).to_le_bytes()].concat();
    let start = file.len() + 32 * sections.len();
    let mut payloads = Vec::new();
    for ((kind, flags), bytes) in sections {
        let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::best());
        encoder.write_all(bytes)?;
        let packed = encoder.finish()?;
        let payload = [uleb(bytes.len()), uleb(packed.len()), packed].concat();
        let row = [
            *kind,
            flags | 1,
            (start + payloads.len()) as u64,
            payload.len() as u64,
        ];
        file.extend(row.map(u64::to_le_bytes).concat());
        payloads.extend(payload);
    }
    Ok([file, payloads].concat())
}

/// A profile of one name, with contexts of these lengths if there are any.
fn profile(name: &[u8], contexts: &[usize], rest: &[(Kind, Vec<u8>)]) -> Result<Vec<u8>> {
    let summary = if contexts.is_empty() {
        SUMMARY
    } else {
        SUMMARY_OF_CONTEXTS
    };
    let mut sections = vec![
        (summary, vec![0; 6]),
        (NAMES, [b"\x01", name, b"\0"].concat()),
    ];
    if !contexts.is_empty() {
        let mut table = uleb(contexts.len());
        for &frames in contexts {
            table.extend([uleb(frames), vec![0; 3 * frames]].concat());
        }
        sections.push((CONTEXTS, table));
    }
    compressed(&[&sections, rest].concat())
}

/// The function with this key, which holds itself inlined `depth` times, each with `lines`.
fn function(key: usize, depth: usize, lines: &[u8]) -> Vec<u8> {
    let record = [b"\x01", lines].concat();
    let inlinee = [b"\x01\0\0\0", &record[..]].concat();
    [
        b"\x01",
        &uleb(key)[..],
        &record,
        &inlinee.repeat(depth),
        b"\0",
    ]
    .concat()
}

const NO_LINE: &[u8] = b"\0";
const ONE_LINE: &[u8] = b"\x01\0\0\x01\0";
const ONE_CALL: &[u8] = b"\x01\0\0\x01\x01\0\x01";

/// Profiles that must be refused, each with a part of the message.
pub(crate) fn past_limits() -> Result<Vec<(&'static str, Vec<u8>, &'static str)>> {
    const ZEROS: usize = 8 << 20;
    const ITEMS: &str = "items in one table or function";
    let table = |len| [uleb(len), vec![0; len]].concat();
    // Bytes that no section claims keep the ratio within its limit.
    let padded = |file: Vec<u8>| [file, vec![0; ZEROS / 200]].concat();
    let of_zeros = |kind, start: &[u8]| {
        profile(b"f", &[], &[(kind, [start, &vec![0; ZEROS]].concat())]).map(padded)
    };
    Ok(vec![
        (
            "a bomb",
            compressed(&[(NAMES, table(ZEROS))])?,
            "limit of 200 ",
        ),
        (
            "a bomb under 1 kB",
            compressed(&[(NAMES, table(800_000))])?,
            "limit of 200 ",
        ),
        (
            "a large padded bomb",
            [compressed(&[(NAMES, table(33 << 20))])?, vec![0; 200_000]].concat(),
            "limit of 40 ",
        ),
        (
            "a padded bomb of names",
            of_zeros(NAMES, &uleb(ZEROS))?,
            ITEMS,
        ),
        ("a padded bomb of symbols", of_zeros(SYMBOLS, b"")?, ITEMS),
        (
            "a padded bomb of functions",
            of_zeros(FUNCTIONS, b"")?,
            ITEMS,
        ),
        (
            "a padded bomb of lines",
            of_zeros(FUNCTIONS, &[vec![0; 3], uleb(ZEROS)].concat())?,
            ITEMS,
        ),
        ("a padded bomb of metadata", of_zeros(METADATA, b"")?, ITEMS),
        (
            "a forged count",
            [PLAIN, &uleb(1 << 60), b"f\0"].concat(),
            "more than the rest of the data can hold",
        ),
        (
            "endless nesting",
            [PLAIN, b"\x01f\0\0", &b"\0\0\0\x01\0\0".repeat(1 << 20)].concat(),
            "limit of 131072 ",
        ),
        (
            "an endless context",
            format!("[{}f]:1:1\n", "f:1 @ ".repeat(1 << 20)).into(),
            "limit of 131072 ",
        ),
    ])
}

/// Profiles under 1 kB that are within the limits.
pub(crate) fn expanding() -> Result<Vec<(&'static str, Vec<u8>)>> {
    // A page spells each of these bytes with six.
    let name = [b'<'; 1000];
    let room = ROOM - name.len();
    let functions = |bytes| [(FUNCTIONS, bytes)];
    let saturated = [&[0xff; 9][..], b"\x01\0\x01\0\0"].concat();
    const CHAIN: usize = 24;
    let chain = |depth, lines| {
        let lengths: Vec<usize> = (1..=CHAIN).collect();
        let depth = |key| if key + 1 == CHAIN { depth } else { 200 };
        let all = (0..CHAIN).flat_map(|key| function(key, depth(key), lines));
        profile(&name, &lengths, &functions(all.collect()))
    };
    let lengths: Vec<usize> = (1..=42).collect();
    let all = (0..42).flat_map(|key| function(key, if key == 0 { 21_000 } else { 20 }, ONE_CALL));
    let page_filler = profile(&name, &lengths, &functions(all.collect()))?;
    let nested_metadata = [&b"\0"[..], &b"\x01\0\0\0".repeat(room / 4), b"\0"].concat();
    Ok(vec![
        (
            "a deep context",
            profile(&name, &[room / 3], &functions(function(0, 0, ONE_LINE)))?,
        ),
        (
            "a deep context that overflows",
            profile(&name, &[room / 3], &functions(saturated.repeat(4)))?,
        ),
        (
            "a long name in a context",
            profile(
                &vec![0xff; ROOM - 1000],
                &[300],
                &functions(function(0, 0, ONE_CALL)),
            )?,
        ),
        (
            "a long name that overflows",
            profile(
                &vec![b'f'; ROOM / 2],
                &[],
                &functions(saturated.repeat(ROOM / 2 / saturated.len())),
            )?,
        ),
        (
            "a long mangled name",
            profile(
                &[&b"_Z1f"[..], &vec![b'i'; ROOM]].concat(),
                &[],
                &functions(function(0, 0, ONE_LINE)),
            )?,
        ),
        (
            "deep inlining",
            profile(&name, &[], &functions(function(0, room / 6, NO_LINE)))?,
        ),
        (
            "deep inlining with lines",
            profile(&name, &[], &functions(function(0, room / 10, ONE_LINE)))?,
        ),
        (
            "deep metadata",
            profile(
                &name,
                &[],
                &[
                    (FUNCTIONS, function(0, 0, ONE_LINE)),
                    (METADATA, nested_metadata),
                ],
            )?,
        ),
        (
            "a chain of contexts with inlinees",
            chain(18_000, ONE_CALL)?,
        ),
        ("a chain of small contexts", chain(200, ONE_CALL)?),
        ("many contexts that fill a page", page_filler),
    ])
}
