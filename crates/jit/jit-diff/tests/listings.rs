//! Reading, pairing and diffing listings through the public interface.

use std::io::Read;

use jit_diff::{
    AsmDiff, Comparison, ErrorKind, FileDelta, Listing, Metric, Options, Position, Presence,
};
use proptest::prelude::*;

fn release(methods: &[(&str, u32)]) -> String {
    methods
        .iter()
        .map(|(name, size)| {
            format!("; Assembly listing for method {name}\n  ret\n; Total bytes of code {size}\n")
        })
        .collect()
}

fn read(text: &str) -> Listing {
    Listing::read(text.as_bytes()).unwrap()
}

const CHECKED: &str = "; Assembly listing for method A:PerfScore 9() (Tier1)\n\
    ; Variable debug info: 4 live ranges, 2 vars for method A:PerfScore 9()\n\
    ; Total bytes of code 42, prolog size 5, PerfScore 10.25, instruction count 11, allocated bytes for code 48, \
    SpillCount 3 SpillCountWt 1.50 ResolutionMovs 6 ResolutionMovsWt 2.75 (MethodHash=1) for method A:PerfScore 9() (Tier1)\n";

#[test]
fn all_twelve_metrics_are_read_in_any_encoding() {
    let utf16: Vec<u8> = format!("\u{feff}{CHECKED}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    for text in [
        CHECKED.into(),
        CHECKED.replace('\n', "\r\n").into(),
        CHECKED.replace('\n', "\r").into(),
        utf16,
    ] {
        let listing = Listing::read(&text[..]).unwrap();
        let method = listing.get("A:PerfScore 9() (Tier1)").unwrap();
        let values: Vec<f64> = Metric::ALL
            .iter()
            .map(|&metric| method.metrics[metric])
            .collect();
        assert_eq!(
            values,
            [
                42.0, 5.0, 10.25, 11.0, 48.0, 6.0, 4.0, 2.0, 3.0, 1.5, 6.0, 2.75
            ]
        );
        assert_eq!((listing.methods().len(), method.count), (1, 1));
    }
}

#[test]
fn a_line_may_cross_the_end_of_a_block_anywhere() {
    for padding in (128 << 10) - 120..(128 << 10) + 4 {
        let listing = read(&format!(
            "{}\n{}",
            "x".repeat(padding),
            release(&[("A", 7), ("A", 1)])
        ));
        let method = listing.get("A").unwrap();
        assert_eq!((method.metrics[Metric::CodeSize], method.count), (8.0, 2));
    }
}

#[test]
fn limits_are_named() {
    let endless = b"; Assembly listing for method ".chain(std::io::repeat(b'x'));
    assert!(
        Listing::read(endless)
            .unwrap_err()
            .to_string()
            .contains("limit of 33554432 bytes")
    );
    let error = Listing::read(&b"\n; Total bytes of code 9007199254740993"[..]).unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::NumberTooLarge));
    assert_eq!(error.position(), Some(Position::Offset(1)));
}

#[test]
fn overloads_that_an_older_runtime_merged_are_paired_as_a_group() {
    let base = release(&[
        ("T:F(ubyte)", 10),
        ("T:F(ubyte)", 20),
        ("T:G(ushort)", 5),
        ("T:G(ushort)", 6),
        ("T:H(ubyte)", 1),
    ]);
    let diff = release(&[
        ("T:F(bool)", 10),
        ("T:F(byte)", 18),
        ("T:G(char)", 5),
        ("T:G(ushort)", 6),
    ]);
    let options = Options::new().normalize_types(true);
    let file = FileDelta::new("a", read(&base), read(&diff), &options);
    let rows: Vec<_> = file
        .methods()
        .iter()
        .map(|m| (&*m.name, m.presence, m.delta(Metric::CodeSize)))
        .collect();
    assert_eq!(
        rows,
        [
            ("T:F(ubyte)", Presence::Both, -2.0),
            ("T:H(ubyte)", Presence::BaseOnly, -1.0)
        ]
    );
}

#[test]
fn rounding_noise_is_no_change() {
    let listing = |scores: [f64; 3]| {
        read(
            &scores
                .map(|s| format!("; Total bytes of code 1, PerfScore {s} for method A\n"))
                .concat(),
        )
    };
    let file = FileDelta::new(
        "a",
        listing([0.1, 0.2, 0.3]),
        listing([0.3, 0.2, 0.1]),
        &Options::default(),
    );
    assert!(!file.is_changed());
}

fn changes(base: &str, diff: &str) -> Vec<String> {
    let unified = AsmDiff::new(base, diff).unified(0);
    unified
        .lines()
        .filter(|line| !line.starts_with('@'))
        .map(String::from)
        .collect()
}

#[test]
fn addresses_and_label_numbers_are_not_changes() {
    let base = "G_M1_IG01:  ;; offset=0x0000\n mov rax, 0x7F12AB34CD10\n je G_M1_IG02\nG_M1_IG02:  ;; offset=0x000C\n ret\n";
    let diff = "G_M9_IG03:  ;; offset=0x0001\n nop\n mov rax, 0x7E99887766A0\n je G_M9_IG04\nG_M9_IG04:  ;; offset=0x000E\n ret\n";
    assert_eq!(changes(base, diff), ["+ nop"]);
    assert!(
        AsmDiff::new(base, diff)
            .unified(1)
            .starts_with("@@ -1,2 +1,3 @@\n")
    );
}

#[test]
fn constants_and_jump_targets_are_changes() {
    assert_eq!(
        changes(" and rax, 0x100000000", " and rax, 0x200000000").len(),
        2
    );
    let listing =
        |target| format!(" je G_M1_IG0{target}\nG_M1_IG01:\n inc eax\nG_M1_IG02:\n ret\n");
    assert_eq!(
        changes(&listing(1), &listing(2)),
        ["- je G_M1_IG01", "+ je G_M1_IG02"]
    );
}

#[test]
fn one_byte_far_into_files_of_one_length_is_found() {
    let folder = tempfile::tempdir().unwrap();
    let body = format!("{}{}\n", release(&[("A", 1)]), "long".repeat(100_000));
    let paths = [("a", "x"), ("b", "y"), ("c", "x")].map(|(name, end)| {
        std::fs::write(folder.path().join(name), format!("{body}{body}{end}")).unwrap();
        folder.path().join(name)
    });
    let compare = |i: usize| {
        Comparison::new(&paths[0], &paths[i], &Options::default())
            .unwrap()
            .files()[0]
            .changed_lines()
    };
    assert_eq!((compare(1), compare(2)), (Some(2), None));
}

#[test]
fn two_files_keep_their_own_names() {
    let folder = tempfile::tempdir().unwrap();
    let [base, diff] = [("old", "B"), ("new", "C")].map(|(name, method)| {
        std::fs::write(folder.path().join(name), release(&[("A", 1), (method, 2)])).unwrap();
        folder.path().join(name)
    });
    let comparison = Comparison::new(&base, &diff, &Options::default()).unwrap();
    let file = &comparison.files()[0];
    assert_eq!(
        (
            &*file.base_name(),
            &*file.diff_name(),
            file.methods_in_both()
        ),
        ("old", "new", 1)
    );
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn damage_never_panics(edits in prop::collection::vec((0..CHECKED.len(), any::<u8>()), 0..8), cut in 0..CHECKED.len()) {
        let mut text = CHECKED.as_bytes().to_vec();
        edits.into_iter().for_each(|(at, byte)| text[at] = byte);
        text.truncate(cut);
        prop_assert!(Listing::read(&text[..]).map_or(true, |listing| listing.methods().len() <= 3));
        AsmDiff::new(CHECKED, &String::from_utf8_lossy(&text)).unified(2);
    }

    /// Two threads print their listings' lines in any order. No method may get another's size.
    #[test]
    fn interleaving_never_gives_a_wrong_size(turns in prop::collection::vec(0..2usize, 18)) {
        let methods = [[("A", 1), ("B", 2), ("C", 3)], [("D", 4), ("E", 5), ("F", 6)]];
        let texts = methods.map(|methods| release(&methods));
        let mut threads = texts.each_ref().map(|text| text.split_inclusive('\n'));
        let mut text: String = turns.iter().filter_map(|&turn| threads[turn].next()).collect();
        text.extend(threads.into_iter().flatten());
        let listing = read(&text);
        for (name, size) in methods.concat() {
            if let Some(method) = listing.get(name) {
                prop_assert_eq!(method.metrics[Metric::CodeSize], f64::from(size), "{}", text);
            }
        }
        prop_assert_eq!(listing.methods().len() == 6, listing.warnings().is_empty());
    }

    #[test]
    fn a_diff_holds_both_sides_whole(base in "((G_M1_IG0[1-3]:|je IG0[1-3]|nop)\n){0,12}", diff in "((G_M2_IG0[1-3]:|je IG0[1-3]|ret)\n){0,12}") {
        let (mut before, mut after) = (String::new(), String::new());
        for line in AsmDiff::new(&base, &diff).lines() {
            before.extend(line.base().map(|text| format!("{text}\n")));
            after.extend(line.diff().map(|text| format!("{text}\n")));
        }
        prop_assert_eq!((before, after), (base, diff));
    }

    #[test]
    fn swapping_the_sides_negates_the_delta(sides in prop::array::uniform2(prop::collection::vec((prop::sample::select(&["A", "B", "C"][..]), 0..99u32), 0..6))) {
        let delta = |a: usize, b: usize| {
            FileDelta::new("f", read(&release(&sides[a])), read(&release(&sides[b])), &Options::default()).delta(Metric::CodeSize)
        };
        let sum = |side: usize| sides[side].iter().map(|method| f64::from(method.1)).sum::<f64>();
        prop_assert_eq!((delta(0, 1), delta(1, 0)), (sum(1) - sum(0), sum(0) - sum(1)));
    }
}
