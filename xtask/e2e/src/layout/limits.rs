//! Input past each limit of `codelayout`, and the small inputs that cost it most.

use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::{self, Write};

use anyhow::{Result, ensure};

use crate::capped::Capped;
use xtask_support::Context;

const SYMBOLS: &str = "--calls calls --symbols";
const CALLS: &str = "--symbols symbols --calls";
const ORDER: &str = "--symbols symbols --calls calls --order";
const TRACE: &str = "--symbols symbols --trace";
const TRACE_HEAD: &str = "# pgokit trace 1\nrun 1 app\n";
const LLD_MAP: &str = "VMA LMA Size Align Out In Symbol\n0 0 0 1 .text\n";
const GNU_MAP: &str = "Memory map\n.text 0x0 0x0\n .text 0x0 0xffffffff a.o\n";
const CSV: &str = "Rva,Length,Relocs,Section,Symbol,Node Type\n";
const STEM: &str = "_ZN5shore6render8pipeline7Texture6upload";

/// One of a million functions, at random, so that no lookup finds its name in the cache.
fn drawn(number: u64) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(number) % 1_000_000
}

/// A name, the flags before the file, its head, its count of items, each item, and the message.
type Case = (
    &'static str,
    &'static str,
    &'static str,
    u64,
    fn(&mut dyn Write, u64) -> io::Result<()>,
    &'static str,
);

#[rustfmt::skip]
const CASES: &[Case] = &[
    ("a table", SYMBOLS, "", 2_000_001, |out, i| writeln!(out, "{STEM}{STEM}{i}\t16\t16\t{i}"), "sections than the limit"),
    ("lld's map", SYMBOLS, LLD_MAP, 2_000_001, |out, i| writeln!(out, "{i:x} 0 1 1         {i}.o:(.text.{STEM}{i})\n{i:x} 0 1 1                 {STEM}{i}"), "sections than the limit"),
    ("GNU's map", SYMBOLS, GNU_MAP, 2_000_001, |out, i| writeln!(out, " .text.{STEM}{i}\n    {i:#x} 0x1 {i}.o\n    {i:#x} {STEM}{i}"), "sections than the limit"),
    ("lld's map of long names", SYMBOLS, LLD_MAP, 2_000_001, |out, i| writeln!(out, "{i:x} 0 1 1         {i}.o:(.text.{STEM}{STEM}{i:012})\n{i:x} 0 1 1                 {STEM}{STEM}{i:012}"), "than the limit"),
    ("one endless section", SYMBOLS, GNU_MAP, 2_000_001, |out, i| writeln!(out, "    {i:#x} {STEM}{i}"), "functions than the limit"),
    ("crossgen2's table", SYMBOLS, CSV, 2_000_001, |out, i| writeln!(out, "{i:#x},1,0,.text,{STEM}{i},MethodWithGCInfo"), "sections than the limit"),
    ("long functions", SYMBOLS, "", 100_000, |out, i| writeln!(out, "{}{i}\t1\t1\t0", STEM.repeat(110)), "bytes of names than the limit"),
    ("an order", ORDER, "", 2_000_001, |out, i| writeln!(out, "{STEM}{i}"), "lines than the limit"),
    ("traced functions", TRACE, TRACE_HEAD, 1_000_001, |out, i| writeln!(out, "{i} 1 {STEM}{i}"), "functions than the limit"),
    ("first calls", TRACE, TRACE_HEAD, 10_000_001, |out, i| writeln!(out, "0 1 f{}", i % 1000), "first calls than the limit"),
    ("traces", TRACE, TRACE_HEAD, 4096, |out, _| writeln!(out, "run 1 app"), "traces than the limit"),
    ("names", CALLS, "", 1_000_001, |out, i| writeln!(out, "main {STEM}{i} 1"), "names than the limit"),
    ("long names", CALLS, "", 100_000, |out, i| writeln!(out, "main {}{i} 1", STEM.repeat(110)), "bytes of names than the limit"),
    ("pairs", CALLS, "", 2_100_000, |out, i| writeln!(out, "{STEM}{} {STEM}{} 1", drawn(2 * i), drawn(2 * i + 1)), "pairs of caller"),
    ("fdata", CALLS, "", 2_100_000, |out, i| writeln!(out, "1 {STEM}{} 0 1 {STEM}{} 0 0 1", drawn(2 * i), drawn(2 * i + 1)), "pairs of caller"),
    ("stacks", CALLS, "", 2_100_000, |out, i| writeln!(out, "{STEM}{};{STEM}{} 1", drawn(2 * i), drawn(2 * i + 1)), "pairs of caller"),
    ("callgrind", CALLS, "events: Ir\n", 2_100_000, |out, i| writeln!(out, "fn={STEM}{}\ncfn={STEM}{}\ncalls=1 1", drawn(2 * i), drawn(2 * i + 1)), "pairs of caller"),
    ("callgrind by number", CALLS, "events: Ir\n", 3_100_000, |out, i| match i {
        ..1_000_000 => writeln!(out, "fn=({i}) {STEM}{i}"),
        _ => writeln!(out, "fn=({})\ncfn=({})\ncalls=1 1", drawn(2 * i), drawn(2 * i + 1)),
    }, "pairs of caller"),
    ("callgrind's numbers", CALLS, "events: Ir\n", 1_000_001, |out, i| writeln!(out, "fn=({i}) f"), "numbered functions than the limit"),
    ("call chains", CALLS, "{", 2_100_000, |out, i| writeln!(out, "\"T!{}\":[[\"T!{}\"],[1]],", drawn(2 * i), drawn(2 * i + 1)), "pairs of caller"),
    ("an endless list", CALLS, "{\"a\":[[", 2_100_000, |out, _| write!(out, "\"b\","), "items in a list than the limit"),
];

pub(crate) fn large(context: &Context) -> Result<()> {
    let tool = Capped::new(context, "codelayout")?;
    fs::write(tool.folder.join("symbols"), "main\t1\t1\t0\n")?;
    fs::write(tool.folder.join("calls"), "main main 1\n")?;
    for &(case, flags, head, count, item, message) in CASES {
        tool.generate("input", head, count, item)?;
        tool.refuses(case, &format!("report --arch x64 {flags} input"), message)?;
    }
    Ok(fs::remove_file(tool.folder.join("input"))?)
}

/// Nearly every pair of 20 functions, which are terabytes long or lie as far apart as a heat
/// map of every page allows.
pub(crate) fn small(context: &Context) -> Result<()> {
    let tool = Capped::new(context, "codelayout")?;
    let name = |index: u64| char::from(b'a' + (index % 20) as u8);
    let stack: String = (0..400)
        .map(|i| format!("{};", name(i * (i / 20 + 1))))
        .collect();
    fs::write(tool.folder.join("calls"), stack + "a 9999999999999")?;
    for (file, size, align, step) in [
        ("huge", 1u64 << 42, 1u64 << 42, 1 << 54),
        ("spread", 300 * 4096, 1, 300 * 4096),
        ("packed", 1300, 16, 1312),
    ] {
        let table: String = (0..20)
            .map(|i| format!("{}\t{size:#x}\t{align:#x}\t{:#x}\n", name(i), i * step))
            .collect();
        ensure!(table.len() < 1000, "{file} is not small");
        fs::write(tool.folder.join(file), table)?;
        for flags in [
            "page-aware",
            "cdsort",
            "c3",
            "pettis-hansen",
            "call-frequency",
            "density",
        ] {
            for page in [1, 4096] {
                let args = format!(
                    "order --symbols {file} --calls calls --page-size {page} --algorithm {flags} -o order --html page --json json"
                );
                tool.stays_small(&args, 0)?;
            }
        }
    }
    Ok(())
}
