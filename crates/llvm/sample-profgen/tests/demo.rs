//! Profiles of the demo program, from its real recording and from made-up samples.

use pgokit_binary::{Binary, Flow, Image};
use pgokit_perf::{Branch, Event, Sample};
use proptest::prelude::*;
use sample_profgen::{Collector, Counts, Coverage, Error, Options, Source, Warning};
use sample_profile::{Context, Function, Profile};

const DEMO: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../fixtures/demo");

fn image() -> Image {
    Image::open(format!("{DEMO}/app").as_ref()).unwrap()
}

fn collector<'a>(image: &'a Image, options: &Options) -> Collector<'a> {
    Collector::new(Binary::parse(image).unwrap(), &[b"app"], options)
}

fn recorded(image: &Image) -> Result<Counts<'_>, Error> {
    let mut collector = collector(image, &Options::default());
    pgokit_perf::data::read(&std::fs::read(format!("{DEMO}/perf.data")).unwrap(), |e| {
        collector.add(e)
    })
    .unwrap();
    collector.finish()
}

fn function<'a>(profile: &'a Profile, context: &str) -> Function<'a> {
    profile
        .function(&context.parse::<Context>().unwrap())
        .unwrap()
}

#[test]
fn timer_samples_become_consistent_counts() {
    let image = image();
    let generated = recorded(&image).unwrap().into_profile().unwrap();
    assert_eq!(
        (generated.usage.source, generated.warnings.len()),
        (Source::Timer, 0)
    );
    // The program looks each word up once, as it writes it once.
    let looked_up = function(&generated.profile, "find_word");
    let writer = function(&generated.profile, "write_text").record();
    let written = writer
        .lines()
        .find(|line| line.location().line() == 7)
        .unwrap()
        .count();
    for count in [looked_up.head(), looked_up.record().head_estimate()] {
        assert!(
            (written / 3..written * 3).contains(&count),
            "{count} against {written}"
        );
    }
    let coverage = Coverage::of(&generated.profile, &mut Binary::parse(&image).unwrap()).unwrap();
    assert_eq!(coverage.matched_samples, coverage.samples);
}

#[test]
fn another_build_is_refused() {
    let mut bytes = std::fs::read(format!("{DEMO}/app")).unwrap();
    let id = Binary::parse(&image())
        .unwrap()
        .build_id()
        .unwrap()
        .to_vec();
    let place = bytes
        .windows(id.len())
        .position(|window| window == id)
        .unwrap();
    bytes[place] ^= 1;
    let error = recorded(&Image::from_bytes(bytes)).unwrap_err();
    assert!(error.to_string().contains("it was rebuilt"), "{error}");
}

/// The indirect call in `sort_words`, the instruction after it, and the body of `by_spelling`.
fn comparison(image: &Image) -> (u64, u64, Vec<u64>) {
    let mut binary = Binary::parse(image).unwrap();
    let [caller, callee] =
        [&b"sort_words"[..], b"by_spelling"].map(|name| binary.function_named(name).unwrap());
    let code = |id| binary.instructions(binary.function(id).ranges[0].clone());
    let call = code(caller)
        .find(|instruction| instruction.flow == Flow::Call(None))
        .unwrap();
    (
        call.address,
        call.end(),
        code(callee)
            .map(|instruction| instruction.address)
            .collect(),
    )
}

#[test]
fn traces_give_the_targets_of_indirect_calls() {
    let image = image();
    let (call, _, callee) = comparison(&image);
    let mut collector = collector(&image, &Options::default());
    let branches = [Branch::new(call, callee[0]), Branch::new(callee[1], call)];
    let mut sample = Sample::default();
    sample.address = Some(call);
    sample.count = 100;
    collector.add(Event::Sample(sample));
    sample.branches = &branches;
    collector.add(Event::Trace(sample));
    let profile = collector.finish().unwrap().into_profile().unwrap().profile;
    let calls = function(&profile, "sort_words")
        .record()
        .walk()
        .flat_map(|r| r.lines())
        .flat_map(|l| l.calls());
    assert!(
        calls
            .map(|call| call.0.to_string())
            .any(|name| name == "by_spelling")
    );
}

#[test]
fn the_counts_of_a_long_recording_fit_branch_weights() {
    let image = image();
    let mut collector = collector(&image, &Options::default());
    let mut sample = Sample::default();
    sample.address = Some(comparison(&image).0);
    sample.count = 100_000_000;
    collector.add(Event::Sample(sample));
    let generated = collector.finish().unwrap().into_profile().unwrap();
    assert!(matches!(generated.warnings[..], [Warning::Divided(2..)]));
    let records = function(&generated.profile, "sort_words").record().walk();
    let counts = records
        .flat_map(|record| record.lines())
        .map(|line| line.count());
    assert!((1 << 30..=1 << 31).contains(&counts.max().unwrap()));
}

#[test]
fn carrying_keeps_the_idle_functions_of_other_binaries() {
    let image = image();
    let mut profile = recorded(&image).unwrap().into_profile().unwrap().profile;
    profile.add_symbols(["in_a_library".into()]);
    let carried = sample_profgen::carry(&profile, &mut [Binary::parse(&image).unwrap()]).unwrap();
    assert!(carried.profile.symbols().eq(profile.symbols()));
}

#[test]
fn branch_records_unwind_into_contexts() {
    let image = image();
    let options = Options::new()
        .preinliner(None)
        .nest(false)
        .merge_cold_contexts(Some(false));
    let (call, after, callee) = comparison(&image);
    let mut collector = collector(&image, &options);
    let stack = [callee[3], after];
    let branches = [
        Branch::new(callee[2], callee[3]),
        Branch::new(call, callee[0]),
    ];
    let mut sample = Sample::default();
    sample.stack = &stack;
    sample.branches = &branches;
    sample.count = 5;
    collector.add(Event::Sample(sample));
    let counts = collector.finish().unwrap();
    let mut text = Vec::new();
    counts.write_unsymbolized(&mut text).unwrap();
    let profile = counts.into_profile().unwrap().profile;
    assert_eq!(
        function(&profile, "sort_words:5 @ merge:3.2 @ by_spelling").head(),
        5
    );

    let mut again = Vec::new();
    let read = Counts::read_unsymbolized(Binary::parse(&image).unwrap(), &text, &options).unwrap();
    read.write_unsymbolized(&mut again).unwrap();
    assert_eq!(text, again);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn damaged_simpleperf_text_is_refused_or_usable(
        edits in prop::collection::vec((any::<prop::sample::Index>(), prop::sample::select(&b"0123456789af-:>/\n "[..])), 0..4),
    ) {
        let image = image();
        let (call, _, callee) = comparison(&image);
        let mut text = format!("1\n{0:x}-{1:x}:70\n1\n{1:x}:3\n1\n{call:x}->{0:x}:70\n// build_id: 0x0\n// /app\n", callee[0], callee[3]).into_bytes();
        edits.iter().for_each(|(place, byte)| *place.get_mut(&mut text) = *byte);
        let counts = Counts::read_unsymbolized(Binary::parse(&image).unwrap(), &text, &Options::default());
        let generated = counts.and_then(Counts::into_profile);
        prop_assert!(generated.is_ok_and(|generated| !generated.profile.is_empty()) || !edits.is_empty());
    }

    #[test]
    fn any_samples_in_any_order_give_one_profile(
        mut samples in prop::collection::vec(any::<([prop::sample::Index; 12], u64)>(), 1..20),
        (has_branches, has_stacks) in any::<(bool, bool)>(),
    ) {
        let image = image();
        let binary = Binary::parse(&image).unwrap();
        let code: Vec<u64> = binary.instructions(binary.code_span()).map(|i| i.address).chain([0, u64::MAX]).collect();
        let (call, after, callee) = comparison(&image);
        let sound_stack = [callee[3], after];
        let sound_branches = [Branch::new(callee[2], callee[3]), Branch::new(call, callee[0])];
        let mut profiles = Vec::new();
        for _ in 0..2 {
            let mut collector = collector(&image, &Options::default());
            // One sound sample, so that there is a profile whatever the others are.
            let mut sound = Sample::default();
            sound.address = Some(callee[3]);
            sound.stack = if has_stacks { &sound_stack } else { &[] };
            sound.branches = if has_branches { &sound_branches } else { &[] };
            collector.add(Event::Sample(sound));
            for (places, count) in &samples {
                let addresses = places.map(|place| *place.get(&code));
                let branches: Vec<_> = addresses[4..].chunks(2).map(|pair| Branch::new(pair[0], pair[1])).collect();
                let mut sample = Sample::default();
                sample.address = Some(addresses[0]);
                sample.count = *count >> (count % 64);
                sample.stack = if has_stacks { &addresses[..4] } else { &[] };
                sample.branches = if has_branches { &branches } else { &[] };
                collector.add(Event::Sample(sample));
            }
            let profile = collector.finish().unwrap().into_profile().unwrap().profile;
            prop_assert!(!profile.is_empty());
            profiles.push(profile);
            samples.reverse();
        }
        prop_assert_eq!(&profiles[0], &profiles[1]);
    }
}
