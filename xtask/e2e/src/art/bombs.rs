//! The inputs that grow the most when they are read. A `.dm` compresses its profile a second time.

use std::io::{Cursor, Write};

use anyhow::Result;
use flate2::{Compression, Crc, write::ZlibEncoder};
use zip::{ZipWriter, write::SimpleFileOptions};

fn u16s(values: &[usize]) -> Vec<u8> {
    values
        .iter()
        .flat_map(|&value| (value as u16).to_le_bytes())
        .collect()
}

fn u32s(values: &[usize]) -> Vec<u8> {
    values
        .iter()
        .flat_map(|&value| (value as u32).to_le_bytes())
        .collect()
}

fn deflate(plain: &[u8]) -> Result<Vec<u8>> {
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::best());
    encoder.write_all(plain)?;
    Ok(encoder.finish()?)
}

fn zip(entries: &[(&str, &[u8])]) -> Result<Vec<u8>> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in entries {
        zip.start_file(name, SimpleFileOptions::DEFAULT.compression_level(Some(9)))?;
        zip.write_all(bytes)?;
    }
    Ok(zip.finish()?.into_inner())
}

/// What each dex entry of a 010 profile holds.
#[derive(Default)]
struct Entry {
    key: Vec<u8>,
    checksum: usize,
    method_ids: usize,
    region: Vec<u8>,
    classes: Vec<u8>,
    /// Every byte of the bitmaps.
    flags: u8,
}

impl Entry {
    /// A profile of `count` such entries, each with one more byte in its key.
    fn profile(&self, count: u8) -> Result<Vec<u8>> {
        let head = [
            u16s(&[self.key.len() + 1, self.classes.len() / 2]),
            u32s(&[self.region.len(), self.checksum, self.method_ids]),
            self.key.clone(),
        ]
        .concat();
        let data = [
            &self.region[..],
            &self.classes,
            &vec![self.flags; self.method_ids.div_ceil(4)],
        ]
        .concat();
        let heads = (0..count).flat_map(|number| [&head[..], &[number]].concat());
        let body: Vec<_> = heads.chain(data.repeat(count.into())).collect();
        let stream = deflate(&body)?;
        Ok([
            &b"pro\x00010\0"[..],
            &[count],
            &u32s(&[body.len(), stream.len()]),
            &stream,
        ]
        .concat())
    }

    fn dm(&self, count: u8) -> Result<Vec<u8>> {
        zip(&[("primary.prof", &self.profile(count)?)])
    }
}

/// The key, or the start of it, of the first or second file of a pair.
fn key(side: u8) -> Vec<u8> {
    vec![b'a' + side]
}

/// Methods with four inline caches each.
pub(crate) fn caches(side: u8, methods: usize, entries: u8) -> Result<Vec<u8>> {
    let method = b"\x01\0\x04\0\0\0\x06\x01\0\x06\x02\0\x06\x03\0\x06";
    Entry {
        key: key(side),
        method_ids: 65_536,
        region: method.repeat(methods),
        ..Entry::default()
    }
    .dm(entries)
}

/// Lists just long enough to become bitmaps, of indices up to 65,532.
pub(crate) fn sparse(side: u8) -> Result<Vec<u8>> {
    Entry {
        key: key(side),
        classes: u16s(&[508; 129]),
        ..Entry::default()
    }
    .dm(255)
}

/// Keys of the greatest length, whose every byte is escaped.
pub(crate) fn keys(side: u8) -> Result<Vec<u8>> {
    Entry {
        key: vec![0xfe + side; 4095],
        ..Entry::default()
    }
    .dm(120)
}

/// Every second method, which the other side lacks, under a key that fills a page.
pub(crate) fn changes(side: u8) -> Result<Vec<u8>> {
    Entry {
        key: vec![b'<'; 300],
        method_ids: 200_000,
        flags: 0x55 << side,
        ..Entry::default()
    }
    .dm(1)
}

/// A dex whose class `La;` defines `methods` methods. They are all alike, and have `parameters`
/// parameters of that class.
fn dex(methods: usize, parameters: usize, padding: usize) -> Vec<u8> {
    let method_ids = 136;
    let class = 136 + 8 * methods;
    let strings = class + 32;
    let list = class + 40;
    let data = list + 4 + 2 * parameters;
    [
        [&b"dex\n035\0"[..], &[0; 48]].concat(),
        u32s(&[
            2, 112, 1, 120, 1, 124, 0, 0, methods, method_ids, 1, class, 0, 0,
        ]),
        u32s(&[strings, strings + 5, 0, 0, 0, list]),
        u32s(&[0, 1]).repeat(methods),
        u32s(&[0, 0, 0, 0, 0, 0, data, 0]),
        b"\x03La;\0\x01m\0".to_vec(),
        [u32s(&[parameters]), vec![0; 2 * parameters]].concat(),
        vec![0, 0, methods as u8 | 0x80, (methods >> 7) as u8, 0, 0, 0, 0],
        [1, 0, 0].repeat(methods - 1),
        vec![0; padding],
    ]
    .concat()
}

/// An APK whose profile lists all of its dex under many annotations.
pub(crate) fn annotations(side: u8) -> Result<Vec<u8>> {
    let code = dex(4000, 0, 0);
    let mut crc = Crc::new();
    crc.update(&code);
    let entry = Entry {
        key: b"a:".to_vec(),
        checksum: crc.sum() as usize,
        method_ids: 4000,
        flags: 0xff >> side,
        ..Entry::default()
    };
    zip(&[
        ("classes.dex", &code),
        ("primary.prof", &entry.profile(150)?),
    ])
}

/// An APK whose methods share one long signature.
pub(crate) fn names() -> Result<Vec<u8>> {
    zip(&[("classes.dex", &dex(300, 30_000, 400_000))])
}

/// A bundle whose mapping gives a long name to the class of many parameters.
pub(crate) fn mapping() -> Result<Vec<u8>> {
    let text = format!("{} -> a:", "b".repeat(30_000));
    zip(&[
        ("base/dex/classes.dex", &dex(500, 100, 0)),
        (
            "BUNDLE-METADATA/com.android.tools.build.obfuscation/proguard.map",
            text.as_bytes(),
        ),
    ])
}

/// An AAR of the shortest rules, padded so that it may hold many.
pub(crate) fn rules() -> Result<Vec<u8>> {
    let padding: Vec<_> = (0..=u8::MAX).collect();
    zip(&[
        ("baseline-prof.txt", &b"L\n".repeat(50_000)),
        ("padding", &padding),
    ])
}
