//! ART profiles, apps and rules.

use std::io::{Cursor, Read, Write, sink};
use std::sync::LazyLock;

use art_profman::{Classpath, ProfileKind};
use compilation_profile::fleet::{self, FailureMode, Input, MergeOptions};
use compilation_profile::rules::{CompileOptions, NearestMiss, Rules};
use compilation_profile::{
    Metadata, Percent, Profile, ProfileFile, ReadOptions, Transcoder, Version, canonical, check,
};
use dex_index::{App, Archive, Library, Mapping, Usage};

use crate::inputs::{SMALL_INPUT, fixture, read, read_all};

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
        let stored = file.get(word(row + 4)?..)?.get(..word(row + 8)?)?;
        let start = plain.len();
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
    let file = [body, &crc.sum().to_le_bytes()].concat();
    let inputs = vec![
        Input::bytes("first", &file),
        Input::bytes("second", &file),
        Input::file(fixture("art/devices/car.prof")),
    ];
    let options = MergeOptions::new()
        .failure_mode([FailureMode::Any, FailureMode::All][data.len() % 2])
        .min_percent(Percent::new(50.0));
    let _ = fleet::merge(&inputs, &options)
        .map(|merged| merged.profile.map(|profile| profile.to_bytes()));
    let _ = fleet::merge_partial(&inputs, &options).map(|partial| partial.to_bytes());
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
            classpath(&APP).write_dump(&[], Some(&profile), sink()),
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
    let names = [
        "art/devices/phone.prof",
        "art/android11.prof",
        "art/app.apk",
        "art/mapping.txt",
    ];
    let inputs = Vec::from(names.map(|name| Input::file(fixture(name))));
    let options = MergeOptions::new().failure_mode(FailureMode::All);
    let partial = fleet::merge_partial(&inputs, &options).expect("bad files are skipped");
    [files, plain, vec![partial.to_bytes().expect("it is small")]].concat()
}

pub(crate) fn app(data: &[u8]) {
    let _ = ProfileFile::read(Cursor::new(data));
    let mut archive = Archive::new(Cursor::new(data));
    let mut rules = Rules::new();
    if let Ok(archive) = &mut archive
        && let Ok(library) = Library::from_archive(archive, &dex_index::ReadOptions::new())
        && rules.add_aar(Cursor::new(data)).is_ok()
    {
        let _ = rules.match_library(&library);
    }
    let Ok(app) = App::read(Cursor::new(data)) else {
        return;
    };
    if let Ok(archive) = &mut archive {
        check::inspect_app(archive, &app, &ReadOptions::new());
    }
    for method in app
        .dexes()
        .iter()
        .flat_map(|entry| entry.dex().classes())
        .flat_map(|class| class.methods())
    {
        let _ = (method.name(), method.calls());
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
        read_all(&[
            "art/app.apk",
            "art/container.apk",
            "art/shrunk.aab",
            "art/library.aar",
        ]),
        vec![dex.expect("the fixtures are sound")],
    ]
    .concat()
}

fn use_rules(app: &App, text: &[u8]) {
    let mut rules = Rules::new();
    if rules.add_text(text).is_ok() {
        let misses = NearestMiss::new(app);
        rules.all().iter().for_each(|rule| drop(misses.find(rule)));
        let _ = rules.compile(app, &CompileOptions::new());
    }
    let classpath = classpath(app);
    let _ = (
        classpath.create_profile(text, ProfileKind::App),
        classpath.create_method_order(text),
    );
}

pub(crate) fn text(data: &[u8]) {
    use_rules(&APP, data);
    let _ = Usage::read(data);
    if let Ok(mapping) = Mapping::read(data) {
        let _ = mapping.original_type("[La/a;");
        let mut app =
            App::read(Cursor::new(read("art/shrunk.apk"))).expect("the fixtures are sound");
        if app.set_mapping(mapping).is_ok() {
            use_rules(&app, &read("art/baseline-prof.txt"));
        }
    }
    let mut parser = canonical::Parser::with_version(Version::V015);
    if data
        .split(|&byte| byte == b'\n')
        .all(|line| parser.line(line).is_ok())
    {
        let _ = parser.finish();
        let _ = parser.take().map(|profile| profile.to_bytes());
    }
}
