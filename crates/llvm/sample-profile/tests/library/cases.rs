use std::fmt::Write;

use sample_profile::{
    Format, Merger, Name, Overlap, Profile, ReadOptions, WarningKind, WriteOptions,
};

use crate::{encode, merged, partial, read, text};

const CLEAN: &str = "main:30:1\n 1: 10 ns::a b:7 c:3\n 2.1: inner:20\n  1: 20\n";

#[test]
fn text_as_people_save_it_reads_the_same() {
    let utf16: Vec<u8> = format!("\u{feff}{CLEAN}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let variants = [
        format!("\u{feff}{CLEAN}"),
        CLEAN.replace('\n', " \t\r\n"),
        CLEAN.replace('\n', "\n\n  # note\n"),
        CLEAN.trim_end().to_owned(),
    ];
    for bytes in variants.map(String::into_bytes).into_iter().chain([utf16]) {
        assert_eq!(text(&Profile::read(&bytes[..]).unwrap()), CLEAN);
    }
}

#[test]
fn the_first_checksum_wins_and_the_loss_is_reported() {
    let mut merger = Merger::new(ReadOptions::new());
    merger
        .add(
            &b"f:5:1\n 1: g:2\n  1: 2\n  !CFGChecksum: 8\n !CFGChecksum: 7\n"[..],
            1,
        )
        .unwrap();
    let warnings = merger
        .add(
            &b"f:5:1\n 1: g:9\n  1: 9\n  !CFGChecksum: 9\n 2: 3\n !CFGChecksum: 7\n"[..],
            2,
        )
        .unwrap();
    assert_eq!(
        warnings
            .iter()
            .map(|warning| warning.kind)
            .collect::<Vec<_>>(),
        [WarningKind::ChecksumMismatch]
    );
    assert_eq!(
        text(&merger.finish()),
        "f:15:3\n 2: 6\n 1: g:2\n  1: 2\n  !CFGChecksum: 8\n !CFGChecksum: 7\n"
    );
}

#[test]
fn counts_saturate_with_one_warning() {
    let mut merger = Merger::new(ReadOptions::new());
    let warnings = merger
        .add(&b"f:2:2\n 1: 18446744073709551615\n 1: 1\n"[..], u64::MAX)
        .unwrap();
    assert_eq!(
        warnings.iter().map(ToString::to_string).collect::<Vec<_>>(),
        ["f: Counter overflow"]
    );
    assert_eq!(
        text(&merger.finish()),
        "f:M:M\n 1: M\n".replace('M', &u64::MAX.to_string())
    );
}

#[test]
fn names_meet_their_guids_in_either_order() {
    let hashed = encode(
        &read(CLEAN),
        &WriteOptions::new(Format::Extbinary).md5_names(true),
    );
    let twice = merged(&[CLEAN, CLEAN]);
    assert_eq!(merged(&[&hashed[..], CLEAN.as_bytes()]), twice);
    assert_eq!(merged(&[CLEAN.as_bytes(), &hashed[..]]), twice);
    let named = read(CLEAN);
    let hashed = read(&text(&merged(&[hashed])));
    assert_eq!(Overlap::new(&named, &hashed, 1, 1).unwrap().similarity, 1.0);
}

#[test]
fn renaming_happens_once_and_collisions_add_up() {
    let rename = |options: ReadOptions, (old, new): (&str, &str)| {
        options.rename(Name::new(old.as_bytes()), Name::new(new.as_bytes()))
    };
    let mut merger = Merger::new(
        [("a", "b"), ("b", "c"), ("d", "b")]
            .into_iter()
            .fold(ReadOptions::new(), rename),
    );
    merger
        .add(&b"[a:1 @ d]:1:0\n 1: 1 a:1 b:2 d:4\n[d:1 @ a]:2:0\n"[..], 1)
        .unwrap();
    assert_eq!(text(&merger.finish()), "[b:1 @ b]:3:0\n 1: 1 b:5 c:2\n");
}

#[test]
fn gcc12_gets_one_count_for_each_line() {
    let profile = read(
        "f:0:1\n 1.1: 5 g:5\n 1.2: 9 g:2\n 2.1: h:0\n  1: 3\n 2.2: h:0\n  1: 4\nf.part.0:0:2\n 3: 1\n",
    );
    let written = encode(&profile, &WriteOptions::new(Format::ForGcc(12)));
    assert_eq!(written[4..8], [2, 0, 0, 0]);
    assert_eq!(
        text(&merged(&[written])),
        "f:17:3\n 1: 9 g:7\n 3: 1\n 2: h:7\n  1: 7\n"
    );
}

#[test]
fn a_size_limit_keeps_as_many_as_fit() {
    let mut profile = read("a:3:0\nb:2:0\nc:1:0\n");
    let options = WriteOptions::new(Format::Text);
    assert!(profile.shrink_to_fit(5, &options).is_err());
    profile.shrink_to_fit(17, &options).unwrap();
    assert_eq!(text(&profile), "a:3:0\nb:2:0\n");
}

#[test]
fn vtables_are_written_once_wherever_they_are() {
    let profile =
        "f:1:0\n 2: 1\n 2: vtables b:2 \n 1: vtables a:1 \n 2: g:1\n 3: g:1\n 3: vtables c:3 \n";
    assert_eq!(text(&read(profile)), profile);
    assert_eq!(
        merged(&[encode(
            &read(profile),
            &WriteOptions::new(Format::Extbinary)
        )])
        .names()
        .len(),
        2
    );
}

#[test]
fn many_parts_of_one_function_add_up() {
    let parts = (0..20_000).rev().fold(String::new(), |text, line| {
        text + &format!("f:1:1\n {line}: 1\n")
    });
    let profile = read(&parts);
    let function = profile.functions().next().unwrap();
    assert_eq!(
        (
            function.head(),
            function.record().total(),
            function.record().lines().count()
        ),
        (20_000, 20_000, 20_000)
    );
}

#[test]
fn small_inputs_add_to_a_large_function_as_to_a_small_one() {
    // With 3,000 lines `f` is soon kept in a hash table; with one it never is.
    let sums = [1, 3000].map(|lines| {
        let padding: String = (0..lines).map(|line| format!(" 9.{line}: 1\n")).collect();
        let mut inputs = vec![format!("f:1:1\n{padding} !CFGChecksum: 0\n")];
        for n in 0..60 {
            let [outer, inner] = [n / 20, n % 3];
            inputs.push(format!(
                "f:5:1\n {}: 2 g{}:2\n {}: h:3\n  1: 3\n  !CFGChecksum: {inner}\n !CFGChecksum: {outer}\n",
                n % 5, n % 7, n % 4
            ));
        }
        let sum = merged(&inputs);
        assert!(merged(&[partial(&inputs)]) == sum);
        let unpadded = text(&sum).lines().filter(|line| !line.starts_with(" 9")).collect::<String>();
        (unpadded, sum.mismatched_samples())
    });
    assert_eq!(sums[0], sums[1]);
}

#[test]
fn the_thread_count_changes_no_byte() {
    // Large enough to be read and written in parts.
    let mut input = String::new();
    for id in 0..36_000_u64 {
        let [a, b, c] = [7, 13, 31].map(|step| id * step % 32_003);
        writeln!(input, "[name{a}:{c} @ name{b}]:{c}:1\n 1: {b} name{c}:2 name{a}:2\n 2: name{c}:1\n 2: name{b}:1\n !CFGChecksum: {}", b + 1).unwrap();
    }
    let outputs = |threads| {
        rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap()
            .install(|| {
                let profile = merged(&[&input, &input]);
                [
                    text(&profile).into_bytes(),
                    encode(&profile, &WriteOptions::new(Format::Extbinary)),
                    partial(&[&input]),
                ]
            })
    };
    assert!(outputs(1) == outputs(5));
}

#[test]
fn version_1_of_the_partial_format_stays_readable() {
    let stored = b"\0pgokit-partial\x01\x05\0\x02\x01\x01f\x01\x02\x05\x01\0\0\0\x02\0\x01\0\0\x07\x01\x01\x01\0\x05\x01\x01f\x01\0\x03\x01\0\0\0\x01\0\x01\0\0\x08";
    let inputs = [
        "f:5:2\n 1: 5\n !CFGChecksum: 7\n",
        "f:3:0\n !CFGChecksum: 8\n",
    ];
    assert_eq!(text(&merged(&[stored])), inputs[0]);
    assert_eq!(
        text(&merged(&[inputs[1].as_bytes(), stored])),
        "f:6:0\n !CFGChecksum: 8\n"
    );
    assert_eq!(partial(&inputs), stored);
}

#[test]
fn large_extbinary_reads_the_same_whatever_its_offsets_say() {
    let body: String = (0..40)
        .map(|line| format!(" {line}: 1000000000000\n"))
        .collect();
    let profile = read(
        &(0..3000)
            .map(|id| format!("f{id}:{id}:1\n{body}"))
            .collect::<String>(),
    );
    let mut bytes = encode(&profile, &WriteOptions::new(Format::Extbinary));
    assert!(merged(&[&bytes]) == profile);
    let offsets = sample_profile::sections(&bytes)
        .unwrap()
        .into_iter()
        .find(|section| section.kind == 4)
        .unwrap();
    bytes[offsets.offset as usize..]
        .iter_mut()
        .for_each(|byte| *byte ^= 1);
    assert!(merged(&[&bytes]) == profile);
}
