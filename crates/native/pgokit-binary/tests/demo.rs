//! The demo program, whole and damaged.

use pgokit_binary::{Binary, ErrorKind, Flow, Image};
use proptest::prelude::*;

fn demo() -> Vec<u8> {
    std::fs::read(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../../../fixtures/demo/app"
    ))
    .unwrap()
}

#[test]
fn functions_scopes_and_calls() {
    let image = Image::from_bytes(demo());
    let mut binary = Binary::parse(&image).unwrap();
    let [find_word, count_words, by_count] = ["find_word", "count_words", "by_count"]
        .map(|name| binary.function_named(name.as_bytes()).unwrap());
    let code = |id| {
        binary
            .instructions(binary.function(id).ranges[0].clone())
            .collect::<Vec<_>>()
    };
    let callee = code(find_word);
    let caller = code(count_words);
    assert!(
        caller
            .iter()
            .any(|instruction| instruction.flow == Flow::Call(Some(callee[0].address)))
    );
    assert!(binary.is_address_taken(by_count) && !binary.is_address_taken(find_word));

    let mut chains = std::collections::BTreeSet::new();
    for instruction in callee {
        let scope = binary
            .site(instruction.address)
            .map(|site| binary.scope(site.scope))
            .unwrap();
        let caller = scope
            .caller
            .map(|site| (binary.scope(site.scope).name, site.location.line));
        chains.insert((scope.name, caller));
    }
    let expected = [
        (&b"common_prefix"[..], Some((&b"spells"[..], 1))),
        (b"find_word", None),
        (b"hash", Some((b"find_word", 1))),
        (b"spells", Some((b"find_word", 2))),
    ];
    assert!(chains.into_iter().eq(expected));
    binary.check().unwrap();
}

#[test]
fn other_files_are_refused() {
    let refusal = |bytes: &[u8]| {
        let image = Image::from_bytes(bytes.into());
        Binary::parse(&image).unwrap_err().into_kind()
    };
    assert!(matches!(refusal(b"#!/bin/sh"), ErrorKind::NotElf));
    assert!(matches!(
        refusal(b"\x7fELF\x01\x01"),
        ErrorKind::Architecture
    ));
    assert!(matches!(refusal(&demo()[..4000]), ErrorKind::Elf(_)));
}

#[test]
fn damage_that_a_look_up_meets_fails_the_read() {
    use object::{Object, ObjectSection};
    let mut bytes = demo();
    let file = object::read::elf::ElfFile64::<object::LittleEndian>::parse(&bytes[..]).unwrap();
    let (start, _) = file
        .section_by_name(".debug_info")
        .unwrap()
        .file_range()
        .unwrap();
    // The unit's version.
    bytes[start as usize + 4] = 99;
    let image = Image::from_bytes(bytes);
    let error = Binary::read(&image, |binary| binary.function_named(b"main")).unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::Dwarf { .. }));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn damage_causes_no_panic(edits in prop::collection::vec(any::<(prop::sample::Index, u8)>(), 1..40)) {
        let mut bytes = demo();
        edits.iter().for_each(|(place, byte)| *place.get_mut(&mut bytes) = *byte);
        let image = Image::from_bytes(bytes);
        if let Ok(mut binary) = Binary::parse(&image) {
            for id in binary.all_functions() {
                binary.jump_table_targets(id);
            }
            for instruction in binary.instructions(binary.code_span()).collect::<Vec<_>>() {
                binary.site(instruction.address);
            }
            binary.source_names();
        }
    }
}
