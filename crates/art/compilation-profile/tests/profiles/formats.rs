//! Exact bytes, limits and conversions.

use std::io::{Read, Write};

use compilation_profile::{ErrorKind, Position, Transcoder};

use super::*;

fn inflate(stream: &[u8]) -> Vec<u8> {
    let mut plain = Vec::new();
    flate2::read::ZlibDecoder::new(stream)
        .read_to_end(&mut plain)
        .unwrap();
    plain
}

/// Where the sizes of the one compressed body start, in the versions that have one.
fn body_start(file: &[u8]) -> Option<usize> {
    match file.get(4..7)? {
        b"009" | b"010" => Some(9),
        b"012" => Some(10),
        _ => None,
    }
}

/// The file with its data inflated, so that damage reaches the parser and not only zlib.
pub(super) fn uncompressed(file: &[u8]) -> Vec<u8> {
    if let Some(start) = body_start(file) {
        return [&file[..start], &inflate(&file[start + 8..])].concat();
    }
    if file[4..7] < b"015"[..] {
        return file.to_vec();
    }
    let word = |at: usize| u32::from_le_bytes(file[at..at + 4].try_into().unwrap()) as usize;
    let mut table = file[..12].to_vec();
    let mut data = Vec::new();
    for row in (0..word(8)).map(|row| 12 + 16 * row) {
        let stored = &file[word(row + 4)..][..word(row + 8)];
        let plain = if word(row + 12) == 0 {
            stored.to_vec()
        } else {
            inflate(stored)
        };
        table.extend(
            [word(row), 12 + 16 * word(8) + data.len(), plain.len(), 0]
                .iter()
                .flat_map(|&field| (field as u32).to_le_bytes()),
        );
        data.extend(plain);
    }
    [table, data].concat()
}

pub(super) fn recompressed(file: &[u8]) -> Vec<u8> {
    let Some((head, body)) = body_start(file).and_then(|start| file.split_at_checked(start)) else {
        return file.to_vec();
    };
    let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::none());
    encoder.write_all(body).unwrap();
    let stream = encoder.finish().unwrap();
    [
        head,
        &(body.len() as u32).to_le_bytes(),
        &(stream.len() as u32).to_le_bytes(),
        &stream,
    ]
    .concat()
}

/// One dex `k` of five method ids: two hot methods, one class, then both bitmaps in ten bits.
const SMALL_010: &[u8] = b"pro\x00010\x00\x01\
    \x01\0\x01\0\x0f\0\0\0\x07\0\0\0\x05\0\0\0k\
    \x01\0\x01\0\x02\0\x01\0\x01\x09\0\x02\0\0\0\
    \x04\0\x22\x02";

#[test]
fn the_second_bitmap_starts_inside_a_byte() {
    let profile = parse(
        "dex k checksum=7 types=- methods=5|method 0 P|method 1 HS|inline 1 2 types 0:9|method 3 H|method 4 P|class 4",
    );
    assert_eq!(uncompressed(&profile.to_bytes().unwrap()), SMALL_010);
    assert_eq!(
        Profile::from_bytes(&recompressed(SMALL_010)).unwrap(),
        profile
    );
}

/// The worked example in the documentation of the sectioned versions.
#[test]
fn sections_hold_differences_and_count_on_into_the_descriptors() {
    let profile = parse(
        "dex k checksum=7 types=10 methods=5|method 1 HS|inline 1 2 types 9|class 4|class [I",
    );
    let sections: [&[u8]; 4] = [
        b"\x01\0\x07\0\0\0\x0a\0\0\0\x05\0\0\0\x01\0k",
        b"\x01\0\x02\0[I",
        b"\0\0\x02\0\x04\0\x06\0",
        b"\0\0\x0c\0\0\0\x03\0\x02\x01\0\x01\0\x02\0\x01\x09\0",
    ];
    let file = uncompressed(&profile.to_bytes().unwrap());
    assert_eq!(file[12 + 4 * 16..], sections.concat());
}

/// A boot profile with classes 1 and 2, and a section of type `kind` that lists class 2.
fn with_section(kind: u32) -> Vec<u8> {
    let sections: [(u32, &[u8]); 3] = [
        (0, b"\x01\0\x07\0\0\0\x0a\0\0\0\x05\0\0\0\x01\0k"),
        (2, b"\0\0\x02\0\x01\0\x01\0"),
        (kind, b"\0\0\x01\0\x02\0"),
    ];
    let mut table = b"pro\x00016\x00\x03\0\0\0".to_vec();
    let mut data = Vec::new();
    for (kind, bytes) in sections {
        for field in [kind, 12 + 3 * 16 + data.len() as u32, bytes.len() as u32, 0] {
            table.extend(field.to_le_bytes());
        }
        data.extend(bytes);
    }
    [table, data].concat()
}

#[test]
fn classes_not_to_preload_survive_a_merge_and_a_write() {
    let mut all = Profile::new(Version::V016);
    all.merge(&Profile::from_bytes(&with_section(5)).unwrap())
        .unwrap();
    let read = Profile::from_bytes(&all.to_bytes().unwrap()).unwrap();
    let classes: Vec<_> = read.dex(b"k").unwrap().no_preload_classes().collect();
    assert_eq!(classes, [Type::Index(2)]);
    assert_eq!(parse(&dump(&read)), read);
}

#[test]
fn an_unknown_section_is_dropped_only_on_request() {
    let mut profile = Profile::from_bytes(&with_section(9)).unwrap();
    assert_eq!(profile.unknown_sections().collect::<Vec<_>>(), [9]);
    assert!(profile.to_bytes().is_err());
    assert!(Profile::new(Version::V016).merge(&profile).is_err());
    profile.drop_unknown_sections();
    assert_eq!(
        Profile::from_bytes(&profile.to_bytes().unwrap())
            .unwrap()
            .count_classes(),
        2
    );
}

#[test]
fn what_art_11_wrote_is_read() {
    let fixture = |name: &str| {
        Profile::load(format!(
            "{}/../../../fixtures/art/{name}",
            env!("CARGO_MANIFEST_DIR")
        ))
        .unwrap()
    };
    let (ours, _) = Transcoder::new(Version::V010)
        .run(fixture("devices/phone.prof"))
        .unwrap();
    assert_eq!(fixture("android11.prof"), ours);
}

#[test]
fn a_mismatch_leaves_the_profile_as_it_was() {
    let mut profile =
        parse("dex a checksum=1 types=9 methods=9|method 1 H|dex b checksum=2 types=9 methods=9");
    let before = profile.to_bytes().unwrap();
    for clash in [
        "checksum=3 types=9 methods=9",
        "checksum=2 types=8 methods=9",
        "checksum=2 types=9 methods=8",
    ] {
        let other = parse(&format!(
            "dex new checksum=5 types=9 methods=9|class [I|dex a checksum=1 types=9 methods=9|method 2 H|dex b {clash}"
        ));
        assert_eq!(
            profile.merge(&other).unwrap_err().kind(),
            ErrorKind::DexMismatch
        );
        assert_eq!(profile.to_bytes().unwrap(), before);
    }
    assert_eq!(
        profile
            .add_method(&DexId::new("a", 9, 9, 9), 3, Flags::HOT)
            .unwrap_err()
            .kind(),
        ErrorKind::DexMismatch
    );
    assert_eq!(
        profile
            .merge(&parse("dex c checksum=1 types=- methods=9"))
            .unwrap_err()
            .kind(),
        ErrorKind::VersionMismatch
    );
    assert_eq!(profile.to_bytes().unwrap(), before);
}

#[test]
fn a_fifth_type_is_megamorphic_and_missing_beats_that() {
    let site = |caches: &str| {
        dump(&parse(&format!(
            "dex a checksum=1 types=9 methods=9|{caches}"
        )))
        .lines()
        .last()
        .unwrap()
        .to_owned()
    };
    assert_eq!(
        site("inline 1 2 types 4 3|inline 1 2 types 3 1 La;"),
        "inline 1 2 types 1 3 4 La;"
    );
    assert_eq!(
        site("inline 1 2 types 1 2 3 4|inline 1 2 types 5"),
        "inline 1 2 megamorphic"
    );
    assert_eq!(
        site("inline 1 2 missing|inline 1 2 megamorphic"),
        "inline 1 2 missing"
    );
}

#[test]
fn claimed_sizes_are_not_believed() {
    let huge = parse("dex a checksum=1 types=4000000000 methods=4000000000|method 3 H");
    assert_eq!(
        Profile::from_bytes(&huge.to_bytes().unwrap()).unwrap(),
        huge
    );
    let error = parse("dex a checksum=1 types=9 methods=4000000000|method 3 S")
        .to_bytes()
        .unwrap_err();
    assert!(
        error.kind() == ErrorKind::Limit && error.to_string().contains("limit of 15000000"),
        "{error}"
    );
    let error = Profile::from_bytes(b"pro\x00010\x00\x01\xff\xff\xff\x7f\0\0\0\0").unwrap_err();
    assert_eq!(
        (error.kind(), error.position()),
        (&ErrorKind::Limit, Some(Position::Offset(9)))
    );
}

#[cfg(feature = "apps")]
#[test]
fn a_bomb_inside_a_zip_is_refused() {
    let inner = parse("profile 012|dex a checksum=1 types=- methods=4000000")
        .to_bytes()
        .unwrap();
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    zip.start_file("primary.prof", zip::write::SimpleFileOptions::default())
        .unwrap();
    zip.write_all(&inner).unwrap();
    let mut outer = zip.finish().unwrap();
    outer.set_position(0);
    assert!(Profile::from_bytes(&inner).is_ok());
    assert_eq!(
        compilation_profile::ProfileFile::read(outer)
            .unwrap_err()
            .kind(),
        ErrorKind::Limit
    );
}

#[test]
fn content_far_larger_than_its_file_is_refused() {
    // One method that lists the same call site 65,535 times, five times over.
    let method = [&b"\0\0\xff\xff"[..], &b"\0\0\x06".repeat(65_535)].concat();
    let region = method.repeat(5);
    let head = [
        &b"\x01\0\0\0"[..],
        &(region.len() as u32).to_le_bytes(),
        b"\x07\0\0\0\x04\0\0\0k",
    ]
    .concat();
    let body = [head, region, vec![0]].concat();
    let file = |level| {
        let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), level);
        encoder.write_all(&body).unwrap();
        let stream = encoder.finish().unwrap();
        let sizes = [body.len(), stream.len()].map(|size| (size as u32).to_le_bytes());
        [b"pro\x00010\x00\x01", sizes.as_flattened(), &stream].concat()
    };
    assert!(Profile::from_bytes(&file(flate2::Compression::none())).is_ok());
    let error = Profile::from_bytes(&file(flate2::Compression::best())).unwrap_err();
    assert!(
        error.kind() == ErrorKind::Limit && error.to_string().contains("bytes of memory"),
        "{error}"
    );
}

#[test]
fn uncompressed_versions_have_the_size_limit_too() {
    let file = [&b"pro\x00005\x00"[..], &vec![0; 2_000_000]].concat();
    assert_eq!(
        Profile::from_bytes(&file).unwrap_err().kind(),
        ErrorKind::Limit
    );
}

#[test]
fn bitmaps_larger_than_the_write_buffer_read_back() {
    for (version, types) in [("012", "-"), ("016", "1")] {
        let profile = parse(&format!(
            "profile {version}|dex a checksum=1 types={types} methods=7000003|method 32767 S|method 32768 SP|method 7000002 P boot=8000"
        ));
        assert_eq!(
            Profile::from_bytes(&profile.to_bytes().unwrap()).unwrap(),
            profile
        );
    }
}

#[test]
fn going_down_counts_what_is_lost() {
    let profile = parse(
        "dex classes2.dex checksum=1 types=9 methods=9|method 1 S|inline 2 0 types 3 La;|class 4|class [I",
    );
    let (old, losses) = Transcoder::new(Version::V005)
        .apk_name(Some(b"a.apk"))
        .run(profile)
        .unwrap();
    assert_eq!(
        old,
        parse(
            "dex a.apk:classes2.dex checksum=1 types=- methods=-|method 1 H|inline 2 0 missing|class 4"
        )
    );
    assert_eq!(
        (losses.method_flags, losses.inline_caches, losses.classes),
        (1, 1, 1)
    );
    assert_eq!(
        Transcoder::new(Version::V010).run(old).unwrap_err().kind(),
        ErrorKind::Unsupported
    );
}
