//! Reading apps that smali assembled, whole and damaged.

use std::fs::File;
use std::io::Cursor;

use dex_index::{App, AppKind, Archive, ErrorKind, Limits, Mapping, ReadOptions};
use proptest::prelude::*;

fn fixture(name: &str) -> File {
    File::open(format!(
        "{}/../../../fixtures/art/{name}",
        env!("CARGO_MANIFEST_DIR")
    ))
    .unwrap()
}

#[test]
fn finds_classes_methods_and_calls() {
    let app = App::read(fixture("app.apk")).unwrap();
    assert_eq!(
        app.dexes()
            .iter()
            .map(|file| file.name())
            .collect::<Vec<_>>(),
        ["classes.dex", "classes2.dex"]
    );
    let dex = app.dexes()[0].dex();
    let car = dex
        .find_class(dex.find_type("Lorg/tunes/CarPlayer;").unwrap())
        .unwrap();
    let player = car.superclass().unwrap();
    assert!(
        player.has_mutable_statics() && !car.has_mutable_statics() && player.superclass().is_none()
    );
    let native = player.methods().find(|method| method.is_native()).unwrap();
    assert_eq!(
        native.name().to_java(),
        "long org.tunes.Player.mix(float[], short[][])"
    );

    let play = |class: dex_index::Class<'_>| {
        dex.find_method(class.type_index(), "play", "(Lorg/tunes/codec/Codec;I)I")
            .unwrap()
    };
    assert!(
        dex.find_definition(play(car)).is_none(),
        "inherited, so only referred to"
    );
    let calls = dex.find_definition(play(player)).unwrap().virtual_calls();
    let calls: Vec<_> = calls
        .iter()
        .map(|call| {
            format!(
                "{} {}",
                call.pc,
                dex.method(call.method.into()).unwrap().name()
            )
        })
        .collect();
    assert_eq!(calls, ["8 decode", "11 pause"]);
}

#[test]
fn a_bundle_brings_its_mapping() {
    let mut archive = Archive::new(fixture("shrunk.aab")).unwrap();
    let mut app = App::from_archive(&mut archive, &ReadOptions::new()).unwrap();
    app.load_bundled_mapping(&mut archive).unwrap();
    assert_eq!(
        (app.kind(), &*app.original_type("[La/a;")),
        (AppKind::Bundle, "[Lorg/tunes/Player;")
    );
}

#[test]
fn a_mapping_that_makes_the_names_huge_is_refused() {
    let mut app = App::read(fixture("shrunk.apk")).unwrap();
    let mapping = Mapping::read(format!("{} -> a.a:", "b".repeat(1_000_000)).as_bytes());
    let error = app.set_mapping(mapping.unwrap()).unwrap_err();
    assert!(
        matches!(error.kind(), ErrorKind::Limit { .. }) && app.mapping().is_none(),
        "{error}"
    );
}

#[test]
fn the_caller_sets_the_limits() {
    let read = |limits| App::read_with(fixture("app.apk"), &ReadOptions::new().limits(limits));
    let error = read(Limits::default().dex_bytes(100)).unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::Limit { limit: 100, .. }));
    assert!(read(Limits::none()).is_ok());
}

#[test]
fn a_container_yields_each_of_its_dex_files() {
    let names = |app: &App| -> Vec<String> {
        let classes = app.dexes().iter().flat_map(|file| file.dex().classes());
        let methods = classes.flat_map(|class| class.methods());
        methods
            .map(|method| format!("{} {:?}", method.name(), method.calls()))
            .collect()
    };
    let container = App::read(fixture("container.apk")).unwrap();
    assert_eq!(
        names(&container),
        names(&App::read(fixture("app.apk")).unwrap())
    );
    let [first, second] = container.dexes() else {
        panic!("expected two DEX files");
    };
    assert_eq!(second.name(), "classes2.dex");
    assert_eq!(second.checksum(), first.checksum() + 1);
}

fn damaged(mut bytes: Vec<u8>, edits: &[(usize, u8)]) -> Vec<u8> {
    let length = bytes.len();
    for &(at, byte) in edits {
        bytes[at % length] = byte;
    }
    bytes
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1500,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn damage_never_panics(
        apk in prop::sample::select(&["app.apk", "container.apk"][..]),
        edits in prop::collection::vec(any::<(usize, u8)>(), 1..4),
    ) {
        let bytes = Archive::new(fixture(apk)).unwrap().read("classes.dex", usize::MAX).unwrap();
        let text = std::io::read_to_string(fixture("mapping.txt")).unwrap();
        let mapping = Mapping::read(damaged(text.into(), &edits).as_slice()).unwrap_or_default();
        let Ok(app) = App::read(Cursor::new(damaged(bytes, &edits))) else {
            return Ok(());
        };
        for dex in app.dexes().iter().map(|file| file.dex()) {
            for class in dex.classes() {
                class.superclass();
                for method in class.methods() {
                    method.calls();
                    method.code_extent();
                    mapping.original_method(method.name()).to_java();
                    prop_assert!(dex.find_definition(method.index()).is_some());
                }
            }
        }
    }
}
