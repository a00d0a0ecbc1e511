//! ART profiles, apps and rules.

use std::io::{Cursor, Read, Write, sink};
use std::sync::LazyLock;

use compilation_profile::fleet::{Merger, Percent};
use compilation_profile::profman::Classpath;
use compilation_profile::rules::{NearestMiss, Rules};
use compilation_profile::{Metadata, Profile, ProfileFile, Transcoder, Version, canonical, check};
use dex_index::{App, Archive, Mapping};

use crate::inputs::{SMALL_INPUT, file_of, fixture, read, read_all};

static APP: LazyLock<App> =
    LazyLock::new(|| App::read(Cursor::new(read("art/app.apk"))).expect("the fixtures are sound"));

const VERSIONS: [Version; 7] = [
    Version::V001,
    Version::V005,
    Version::V009,
    Version::V010,
    Version::V012,
    Version::V015,
    Version::V016,
];
/// Where the two sizes are in the formats whose whole body is compressed.
const SIZES_AT: usize = 9;

fn classpath(app: &App) -> Classpath<'_> {
    let mut classpath = Classpath::new();
    classpath.add(app, b"base.apk");
    classpath
}

/// A file whose body is `data` past its header, compressed. No fuzzer gets a change past zlib's
/// checksum by itself.
fn with_packed_body(data: &[u8], sizes_at: usize) -> Option<Vec<u8>> {
    let (header, body) = data.split_at_checked(sizes_at)?;
    let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::none());
    encoder.write_all(body).ok()?;
    let packed = encoder.finish().ok()?;
    Some(
        [
            header,
            &(body.len() as u32).to_le_bytes(),
            &(packed.len() as u32).to_le_bytes(),
            &packed,
        ]
        .concat(),
    )
}

fn with_plain_body(file: &[u8]) -> Option<Vec<u8>> {
    let mut plain = file.get(..SIZES_AT)?.to_vec();
    flate2::read::ZlibDecoder::new(file.get(SIZES_AT + 8..)?)
        .read_to_end(&mut plain)
        .ok()?;
    Some(plain)
}

/// A sectioned file with its sections stored as they are, which those versions allow.
fn with_plain_sections(file: &[u8]) -> Option<Vec<u8>> {
    let word = |at: usize| Some(u32::from_le_bytes(*file.get(at..)?.first_chunk()?) as usize);
    let rows = word(8)?;
    let mut plain = file.get(..12 + 16 * rows)?.to_vec();
    for row in (12..).step_by(16).take(rows) {
        let (stored, start) = (
            file.get(word(row + 4)?..)?.get(..word(row + 8)?)?,
            plain.len(),
        );
        match word(row + 12)? {
            0 => plain.extend(stored),
            _ => drop(
                flate2::read::ZlibDecoder::new(stored)
                    .read_to_end(&mut plain)
                    .ok()?,
            ),
        }
        let fields = [start, plain.len() - start, 0].map(|field| (field as u32).to_le_bytes());
        plain[row + 4..row + 16].copy_from_slice(fields.as_flattened());
    }
    Some(plain)
}

/// Merges a partial result, which is `data` with its checksum mended, and a device's profile.
fn merge_partial(data: &[u8]) {
    let body = &data[..data.len().saturating_sub(4)];
    let mut crc = flate2::Crc::new();
    crc.update(body);
    let file = file_of(&[body, &crc.sum().to_le_bytes()].concat());
    let inputs = || {
        [
            file.to_path_buf(),
            file.to_path_buf(),
            fixture("art/devices/car.prof"),
        ]
        .into_iter()
        .map(Ok)
    };
    let merger = Merger::new()
        .skip_bad(data.len().is_multiple_of(2))
        .min_percent(Percent::new(50.0));
    let _ = merger
        .merge(inputs, || {})
        .map(|merged| merged.profile.to_bytes());
    let _ = merger
        .partial(inputs, || {})
        .map(|partial| partial.to_bytes());
}

pub(crate) fn profile(data: &[u8]) {
    if data.starts_with(b"prp") {
        return merge_partial(data);
    }
    // The newer metadata format has one more byte of header.
    for file in [
        Some(data.to_vec()),
        with_packed_body(data, SIZES_AT),
        with_packed_body(data, SIZES_AT + 1),
    ]
    .into_iter()
    .flatten()
    {
        let _ = Metadata::from_bytes(&file)
            .map(|metadata| canonical::write_metadata(&metadata, sink()));
        let Ok(profile) = Profile::from_bytes(&file) else {
            continue;
        };
        let _ = (
            canonical::write_profile(&profile, sink()),
            classpath(&APP).write_info(&profile, sink()),
            profile.clone().merge(&profile),
        );
        let version = VERSIONS[data.len() % VERSIONS.len()];
        if let Ok(bytes) = Transcoder::new(version)
            .run(profile)
            .and_then(|(profile, _)| profile.to_bytes())
            // A forged count of methods makes a large output, which may take memory to read.
            && bytes.len() < 4 * SMALL_INPUT.max(data.len())
        {
            Profile::from_bytes(&bytes).expect("we wrote it");
        }
    }
}

pub(crate) fn profile_seeds() -> Vec<Vec<u8>> {
    let phone =
        Profile::from_bytes(&read("art/devices/phone.prof")).expect("the fixtures are sound");
    let mut files: Vec<_> = VERSIONS
        .iter()
        .flat_map(|&version| {
            Transcoder::new(version)
                .run(phone.clone())
                .and_then(|(profile, _)| profile.to_bytes())
        })
        .collect();
    let shipped =
        ProfileFile::read(Cursor::new(read("art/app.apk"))).expect("the fixtures are sound");
    files.extend(
        shipped
            .metadata()
            .and_then(|metadata| metadata.to_bytes().ok()),
    );
    let plain: Vec<_> = files
        .iter()
        .filter_map(|file| with_plain_body(file).or_else(|| with_plain_sections(file)))
        .collect();
    let inputs = || {
        [
            "art/devices/phone.prof",
            "art/android11.prof",
            "art/app.apk",
            "art/mapping.txt",
        ]
        .map(fixture)
        .into_iter()
        .map(Ok)
    };
    let partial = Merger::new()
        .skip_bad(true)
        .partial(inputs, || {})
        .expect("bad files are skipped");
    [files, plain, vec![partial.to_bytes().expect("it is small")]].concat()
}

pub(crate) fn app(data: &[u8]) {
    let _ = (
        check::inspect(Cursor::new(data)),
        ProfileFile::read(Cursor::new(data)),
        Rules::new().add_aar(Cursor::new(data)),
    );
    let Ok(app) = App::read(Cursor::new(data)) else {
        return;
    };
    for method in app
        .dexes()
        .iter()
        .flat_map(|entry| entry.dex().classes())
        .flat_map(|class| class.methods())
    {
        let _ = (method.name(), method.virtual_calls());
    }
    use_rules(
        &app,
        b"HSPL**->**(**)**\nLorg/tunes/Player;\nHLorg/tunes/Player;->pause(I)V\n",
    );
}

pub(crate) fn app_seeds() -> Vec<Vec<u8>> {
    let dex = Archive::new(Cursor::new(read("art/app.apk")))
        .and_then(|mut apk| apk.read("classes.dex", usize::MAX >> 1));
    [
        read_all(&["art/app.apk", "art/shrunk.aab", "art/library.aar"]),
        vec![dex.expect("the fixtures are sound")],
    ]
    .concat()
}

fn use_rules(app: &App, text: &[u8]) {
    let mut rules = Rules::new();
    if rules.add_text(text).is_ok() {
        let misses = NearestMiss::new(app);
        rules.all().iter().for_each(|rule| drop(misses.find(rule)));
        let _ = rules.compile(app, None);
    }
    let classpath = classpath(app);
    let _ = (
        classpath.create_profile(text, false),
        classpath.create_method_order(text),
    );
}

pub(crate) fn text(data: &[u8]) {
    use_rules(&APP, data);
    if let Ok(mapping) = Mapping::read(data) {
        let _ = mapping.original_type("[La/a;");
    }
    let (mut parser, mut profile) = (canonical::Parser::new(), Profile::new(Version::V015));
    if data
        .split(|&byte| byte == b'\n')
        .all(|line| parser.line(line, &mut profile).is_ok())
    {
        let _ = (parser.finish(), profile.to_bytes());
    }
}
