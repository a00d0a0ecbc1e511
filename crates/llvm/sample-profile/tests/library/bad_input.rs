use std::io::Read;

use sample_profile::{
    ErrorKind, Format, Limits, Location, Merger, Name, Position, Profile, ProfileBuilder,
    ReadOptions, WriteOptions,
};

use crate::{encode, merged, read, text};

fn error(input: impl AsRef<[u8]>) -> String {
    Profile::read(input.as_ref()).unwrap_err().to_string()
}

#[test]
fn text_errors_name_the_line_and_the_cause() {
    for (line, cause) in [
        (" 2:25", "`LINE[.DISCRIMINATOR]: `"),
        (" 65536: 1", "at most 65535"),
        (" 1: 18446744073709551616", "a count from 0"),
        (" 1: 5 target", "a call target"),
        ("\t1: 5", "a tab"),
        (" !Colour: 1", "!CFGChecksum"),
        ("[a:1 @ b]:1:1", "cannot be mixed"),
        (" 1: 1 a\0b:1", "NUL"),
        ("g:1", "header"),
    ] {
        let message = error(format!("{}:1:1\n\n{line}\n", "f".repeat(70)));
        assert!(
            message.starts_with("line 3: ") && message.contains(cause),
            "{message}"
        );
    }
}

#[test]
fn bare_carriage_returns_are_named() {
    assert!(error("f:1:1\rg:2:2\r").contains("bare CR"));
}

#[test]
fn a_late_error_has_its_line_and_leaves_the_sum_alone() {
    let good: String = (0..50_000)
        .map(|id| format!("f{id}:1:1\n 1: 1\n"))
        .collect();
    let mut merger = Merger::new(ReadOptions::new());
    merger.add(&b"f1:1:1\n"[..], 1).unwrap();
    for bad in ["oops\n", "[a]:1:1\n"] {
        assert_eq!(
            merger
                .add((good.clone() + bad).as_bytes(), 1)
                .unwrap_err()
                .position(),
            Some(Position::Line(100_001))
        );
    }
    assert_eq!(text(&merger.finish()), "f1:1:1\n");
}

#[test]
fn instrumentation_profiles_are_named() {
    for input in [
        &b"\xfflprofi\x81\x0c\0\0\0"[..],
        b"\x81rforpl\xff\n\0",
        b"# IR level\n:ir\nmain\n",
        b"main\n# Func Hash:\n12\n",
    ] {
        assert!(
            error(input).contains("instrumentation profile") && error(input).contains("instrprof")
        );
    }
    assert!(error(b"adcg*22B\0\0\0\0").contains("gcov"));
}

#[test]
fn kinds_that_differ_are_not_added() {
    let mut merger = Merger::new(ReadOptions::new());
    merger.add(&b"f:1:1\n"[..], 1).unwrap();
    for other in ["[f]:1:1\n", "f:1:1\n !CFGChecksum: 1\n"] {
        assert!(matches!(
            merger.add(other.as_bytes(), 1).unwrap_err().kind(),
            ErrorKind::Incompatible { .. }
        ));
    }
}

#[test]
fn every_cut_of_an_extbinary_file_is_refused() {
    let bytes = encode(
        &read("[a:1 @ b]:5:1\n 1: 5 c:5\n !CFGChecksum: 3\n"),
        &WriteOptions::new(Format::Extbinary),
    );
    assert!((0..bytes.len()).all(|len| Profile::read(&bytes[..len]).is_err()));
}

/// Writes what the default limits would not let us read.
fn trusted(format: Format) -> WriteOptions {
    WriteOptions::new(format).limits(Limits::none())
}

fn nested(depth: usize) -> Profile {
    let mut builder = ProfileBuilder::new();
    let name = Name::new(b"f");
    let top = builder.function(name);
    let innermost = (0..depth).fold(top, |caller, _| {
        builder.inlinee(caller, Location::new(1, 0), name)
    });
    builder.add_count(innermost, Location::new(1, 0), 3);
    builder.finish()
}

#[test]
fn depth_costs_no_stack_and_has_a_limit() {
    let options = trusted(Format::Binary);
    let limit = 1 << 17;
    let bytes = encode(&nested(limit), &options);
    let mut profile = merged(&[&bytes, &bytes]);
    assert_eq!(profile.functions().next().unwrap().head_estimate(), 6);
    profile.flatten();
    assert_eq!(profile.len(), 1);
    assert!(error(encode(&nested(limit + 1), &options)).contains("limit of 131072"));
    assert_eq!(
        read(&format!("[{}g]:1:1\n", "f:1 @ ".repeat(65_536)))
            .functions()
            .next()
            .unwrap()
            .frames()
            .len(),
        65_537
    );
    assert!(error(format!("[{}g]:1:1\n", "f:1 @ ".repeat(limit))).contains("limit of 131072"));
}

#[test]
fn text_larger_than_the_writers_buffer_is_whole() {
    assert_eq!(read(&text(&nested(3000))), nested(3000));
}

#[test]
fn bombs_and_endless_input_are_refused_by_name() {
    let bomb = encode(
        &read(&format!("{}:1:1\n", "x".repeat(1 << 20))),
        &trusted(Format::Extbinary).compress(true),
    );
    assert!(error(&bomb).contains("limit of 200 inflated bytes for each"));
    assert!(
        Merger::new(ReadOptions::new().limits(Limits::none()))
            .add(&bomb[..], 1)
            .is_ok()
    );

    let limits = Limits::default().function_bytes(1 << 20);
    let endless = b"f:1:1\n".chain(std::io::repeat(b' '));
    let refusal = Merger::new(ReadOptions::new().limits(limits))
        .add(endless, 1)
        .unwrap_err();
    assert_eq!(
        refusal.to_string(),
        "line 1: past the limit of 1048576 bytes of text for one function"
    );
}

#[test]
fn a_recursive_context_of_65_536_frames_survives_compression() {
    let profile = read(&format!("[{}f]:1:1\n", "f:200 @ ".repeat(65_535)));
    let bytes = encode(
        &profile,
        &WriteOptions::new(Format::Extbinary).compress(true),
    );
    assert!(bytes.len() < 1000 && merged(&[bytes]) == profile);
}

#[test]
fn a_function_may_not_far_outnumber_the_bytes_of_its_file() {
    let bytes = encode(
        &nested(5000),
        &WriteOptions::new(Format::Extbinary).compress(true),
    );
    let limits = Limits::default().surplus_items(4000);
    let refusal = Merger::new(ReadOptions::new().limits(limits)).add(&bytes[..], 1);
    assert!(
        refusal
            .unwrap_err()
            .to_string()
            .contains("items in one table or function")
    );
}

#[test]
fn a_second_section_of_metadata_is_refused() {
    let mut bytes = encode(
        &read("f:1:1\n !CFGChecksum: 1\n"),
        &WriteOptions::new(Format::Extbinary),
    );
    // The rows of the offsets, which are as short, and of the metadata.
    let row = |index: usize| 18 + 32 * index;
    bytes.copy_within(row(6)..row(7), row(3));
    assert!(error(bytes).contains("second section of metadata"));
}

#[test]
fn copies_into_base_profiles_have_a_limit() {
    let input = "[a]:3:0\n[a:1 @ b]:2:0\n[a:1 @ b:1 @ c]:1:0\n 1: 1\n";
    let mut profile = read(input);
    assert!(profile.nest_with_base_profiles(4).is_err() && profile == read(input));
    profile.nest_with_base_profiles(5).unwrap();
    assert_eq!(profile.len(), 3);
}

#[test]
fn a_warning_cuts_a_long_context_short() {
    let input = format!("[{}f]:2:0\n", "f:1 @ ".repeat(5000));
    let warnings = Merger::new(ReadOptions::new())
        .add(input.as_bytes(), u64::MAX)
        .unwrap();
    let message = warnings[0].to_string();
    assert!(message.len() < 5000 && message.ends_with("...: Counter overflow"));
}
