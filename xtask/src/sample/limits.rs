//! Hostile profiles, under a cap on memory.

use std::fs;
use std::io::Write;
use std::process::Command;

use anyhow::{Result, ensure};

use crate::context::Context;
use crate::measure::measure_with;

const PLAIN: &[u8] = b"\xff\xe5\xd0\xb1\xf4\xc9\x94\xa8\x53\x67\0\0\0\0\0\0";
const EXTENSIBLE: &[u8] = b"\x84\xe4\xd0\xb1\xf4\xc9\x94\xa8\x53\x67";

fn uleb(value: usize) -> Vec<u8> {
    (0..9)
        .map(|group| (value as u64 >> (7 * group)) as u8 & 0x7f | if group < 8 { 0x80 } else { 0 })
        .collect()
}

/// An extbinary file whose table of names is `zeros` empty names, compressed.
fn bomb(zeros: usize) -> Result<Vec<u8>> {
    let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::default());
    encoder.write_all(&[uleb(zeros), vec![0; zeros]].concat())?;
    let packed = encoder.finish()?;
    let payload = [uleb(zeros + 9), uleb(packed.len()), packed].concat();
    let table = [1, 2, 1, 50, payload.len() as u64]
        .map(u64::to_le_bytes)
        .concat();
    Ok([EXTENSIBLE, &table, &payload].concat())
}

pub(super) fn check(context: &Context) -> Result<()> {
    let work = context.scratch("sample-limits")?;
    let cases = [
        ("a bomb", bomb(20 << 20)?, "limit of 200 "),
        ("a bomb under 1 kB", bomb(800_000)?, "limit of 200 "),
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
    ];
    for (name, bytes, message) in cases {
        fs::write(work.join("input"), &bytes)?;
        let mut capped = Command::new("sh");
        capped
            .current_dir(&work)
            .args([
                "-c",
                "ulimit -v 1000000; exec \"$0\" merge -j 2 input -o output 2>&1",
            ])
            .arg(context.bin("sampleprof")?);
        let cost = measure_with(&capped, &work.join("message"), |code| code == 1)?;
        let printed = fs::read_to_string(work.join("message"))?;
        ensure!(printed.contains(message), "{name}: {printed}");
        ensure!(
            bytes.len() >= 1000 || cost.peak_mib <= 32.0,
            "{name} took {:.0} MiB",
            cost.peak_mib
        );
        println!(
            "{name}: refused in {:.2} s and {:.0} MiB",
            cost.wall, cost.peak_mib
        );
    }
    Ok(())
}
