//! Scripts and `perf.data` files, made up to cover what a machine without branch records cannot make.

use pgokit_perf::{Branch, ErrorKind, Event, Mapping, Sample, data, script};
use proptest::prelude::*;

fn describe(event: Event<'_>) -> String {
    match event {
        Event::Map(map) => {
            let id = map.build_id.map_or(String::new(), |id| format!(" {id:x?}"));
            format!(
                "map {} {:x}+{:x}@{:x} {}{id}",
                map.pid,
                map.address,
                map.size,
                map.offset,
                map.path.escape_ascii()
            )
        }
        Event::Sample(s) => {
            let branches: Vec<_> = s
                .branches
                .iter()
                .map(|branch| (branch.from, branch.to))
                .collect();
            format!(
                "{}x {:?} {:x} {:x?} {branches:x?}",
                s.count,
                s.pid,
                s.address.unwrap_or(0),
                s.stack
            )
        }
        _ => format!("{event:?}"),
    }
}

fn from_script(text: &[u8]) -> Vec<String> {
    let mut events = Vec::new();
    script::read(text, |event| events.push(describe(event))).unwrap();
    let mut from_two_threads = Vec::new();
    script::read_ahead(text, |event| from_two_threads.push(describe(event))).unwrap();
    assert_eq!(events, from_two_threads);
    events
}

fn from_data(bytes: &[u8]) -> Result<Vec<String>, pgokit_perf::Error> {
    let mut events = Vec::new();
    data::read(bytes, |event| events.push(describe(event))).map(|_| events)
}

const SCRIPT: &str = "\
# a comment
my app 7 1.5: PERF_RECORD_MMAP2 7/7: [0x5000(0x1000) @ 0x1000 <ab01>]: r-xp /my app (deleted)
my app 7 1.5: PERF_RECORD_MMAP2 7/7: [0x9000(0x1000) @ 0 08:01 1 0]: r--p /data
my app 7 1.5: PERF_RECORD_FORK(8:8):(7:7)
my app 8 1.5: PERF_RECORD_COMM exec: a:b:8/8
    5010 0x5020/0x5010/P/-/-/1  0x5004/0x5018/M/-/-/2/COND/-
3
\t5010
\t5104
 0x5020/0x5010/P/-/-/1 broken 0x1/0x2
    5011
    5012
my app 7 [001] 1.6: 250 cpu-clock:u: 5013 face+0x3 (/my app)
my app 7 1.7: 250 cpu-clock:u:
\t1014 main+0x4 (/my app)
\t1014 puts (/libc.so)

    8/9 5015
";

#[test]
fn script_forms() {
    let expected = [
        "map 7 5000+1000@1000 /my app [ab, 1]",
        "Fork { parent: 7, child: 8 }",
        "Exec { pid: 8 }",
        "1x None 5010 [] [(5020, 5010), (5004, 5018)]",
        "3x None 5010 [5010, 5104] [(5020, 5010)]",
        "1x None 5011 [] []",
        "1x None 5012 [] []",
        "1x Some(7) 5013 [] []",
        "1x Some(7) 5014 [5014, 1014] []",
        "1x Some(8) 5015 [] []",
    ];
    assert_eq!(from_script(SCRIPT.as_bytes()), expected);
    let saved = format!("\u{feff}{}", SCRIPT.replace('\n', " \r\n"));
    assert_eq!(from_script(saved.as_bytes()), expected);
    assert_eq!(
        from_script(
            &saved
                .encode_utf16()
                .flat_map(u16::to_le_bytes)
                .collect::<Vec<_>>()
        ),
        expected
    );
    assert_eq!(
        script::read(SCRIPT.as_bytes(), |_| {}).unwrap().first_line,
        Some(10)
    );
}

fn words(values: &[u64]) -> Vec<u8> {
    values
        .iter()
        .flat_map(|value| value.to_le_bytes())
        .collect()
}

fn record(kind: u64, misc: u64, body: &[u8]) -> Vec<u8> {
    [
        &words(&[kind | misc << 32 | (body.len() as u64 + 8) << 48]),
        body,
    ]
    .concat()
}

/// A pipe with cycles (id 1) and page faults (id 2), whose mapping arrives late.
fn recording(branch_filter: u64) -> Vec<u8> {
    // Identifier, address, process and time; then also call chain and branch stack.
    let plain = 0x10007;
    let full = 0x10827;
    let has_trailer = 1 << 18;
    let event = |kind: u64, config, fields, filter, id| {
        record(
            64,
            0,
            &words(&[
                kind | 80 << 32,
                config,
                1000,
                fields,
                0,
                has_trailer,
                0,
                0,
                0,
                filter,
                id,
            ]),
        )
    };
    let index: &[u64] = if branch_filter >> 17 != 0 { &[31] } else { &[] };
    let chain = [1, 0x5010, 7, 20, 3, -512_i64 as u64, 0x5010, 0x5104, 2];
    let sample = words(&[&chain[..], index, &[0x5020, 0x5010, 0, 0x5004, 0x5018, 0]].concat());
    let mapping = [
        &words(&[7, 0x5000, 0x1000, 0x1000, 2 | 0x01ab << 32, 0, 0, 5]),
        &b"/app\0\0\0\0"[..],
        &words(&[7, 10, 1]),
    ];
    let parts = [
        [&b"PERFILE2"[..], &words(&[16])].concat(),
        event(0, 0, full, branch_filter, 1),
        event(1, 2, plain, 0, 2),
        record(9, 2, &sample),
        record(9, 2, &words(&[2, 0x5555, 7, 21])),
        record(68, 0, &[]),
        record(10, 2 | 1 << 14, &mapping.concat()),
    ];
    parts.concat()
}

#[test]
fn branch_stacks_in_order_of_time() {
    let any = 8;
    let calls_only = 16;
    let with_index = 1 << 17;
    let expected = [
        "map 7 5000+1000@1000 /app [ab, 1]",
        "1x Some(7) 5010 [5010, 5104] [(5020, 5010), (5004, 5018)]",
    ];
    assert_eq!(from_data(&recording(any)).unwrap(), expected);
    assert_eq!(from_data(&recording(any | with_index)).unwrap(), expected);
    // Without usable branches these are timer samples, a thousand cycles apart.
    assert_eq!(
        from_data(&recording(calls_only)).unwrap(),
        [
            "Interval(334ns)",
            expected[0],
            "1x Some(7) 5010 [5010, 5104] []"
        ]
    );
    assert_eq!(
        data::read(&recording(any), |_| {}).unwrap().other_samples,
        1
    );
}

/// A pipe with a sample at address N of each event N, which is given as its PMU, config and name.
fn recording_of(events: &[(u64, u64, &str)]) -> Vec<u8> {
    let mut bytes = [&b"PERFILE2"[..], &words(&[16])].concat();
    let mut names = words(&[12, events.len() as u64]);
    for (&(pmu, config, name), id) in events.iter().zip(1..) {
        let attributes = [pmu | 64 << 32, config, 1000, 0x10001, 0, 0, 0, 0, id];
        bytes.extend(record(64, 0, &words(&attributes)));
        names.extend(words(&[64 << 32]));
        names.extend(format!("{name:\0<64}").bytes());
    }
    if !events[0].2.is_empty() {
        bytes.extend(record(80, 0, &names));
    }
    for id in 1..=events.len() as u64 {
        bytes.extend(record(9, 2, &words(&[id, id])));
    }
    bytes
}

fn used_events(events: &[(u64, u64, &str)]) -> Vec<u64> {
    let mut used = Vec::new();
    let sink = |event: Event<'_>| {
        if let Event::Sample(sample) = event {
            used.extend(sample.address);
        }
    };
    data::read(&recording_of(events), sink).unwrap();
    used
}

#[test]
fn every_kind_of_core_of_a_hybrid_processor_counts() {
    let named = [
        (4, 0x20c4, "cpu_core/br_inst_retired.near_taken/u"),
        (4, 0x3c, "cpu_core/cpu_clk_unhalted.thread/u"),
        (10, 0x3c, "cpu_atom/cpu_clk_unhalted.thread/u"),
        (10, 0xc0c4, "cpu_atom/br_inst_retired.near_taken/u"),
    ];
    assert_eq!(used_events(&named), [1, 4]);
    assert_eq!(used_events(&[(4, 0x20c4, ""), (10, 0xc0c4, "")]), [1, 2]);
    assert_eq!(
        used_events(&[(8, 0x11, ""), (9, 0x10, ""), (9, 0x11, "")]),
        [1, 3]
    );
    assert_eq!(used_events(&[(0, 4 << 32, ""), (0, 10 << 32, "")]), [1, 2]);
}

#[test]
fn a_hardware_trace_does_not_hide_the_samples_made_from_it() {
    assert_eq!(used_events(&[(8, 0x8000, ""), (1, 9, ""), (0, 1, "")]), [3]);
}

#[test]
fn a_script_of_several_events_gives_one() {
    let text = "\
app 7 1.1: 1 page-faults:u: 5001 f (/app)
app 7 1.2: 9 cpu_core/cycles/u: 5002 f (/app)
app 7 1.3: 9 instructions:u:
\t5003 f (/app)

app 7 1.4: 9 cpu_atom/cycles/u: 5004 f (/app)
";
    let expected = ["1x Some(7) 5002 [] []", "1x Some(7) 5004 [] []"];
    assert_eq!(from_script(text.as_bytes()), expected);
    assert_eq!(
        script::read(text.as_bytes(), |_| {}).unwrap().other_samples,
        2
    );
}

#[test]
fn refusals_name_their_cause() {
    let compressed = [recording(8), record(81, 0, &[0; 8])].concat();
    assert!(matches!(
        from_data(&compressed).unwrap_err().kind(),
        ErrorKind::Damaged(_)
    ));
    assert!(matches!(
        from_data(SCRIPT.as_bytes()).unwrap_err().kind(),
        ErrorKind::NotPerfData
    ));
    assert!(matches!(
        script::read(&compressed[..], |_| {}).unwrap_err().kind(),
        ErrorKind::NotScript
    ));
    assert!(
        from_data(&compressed[..compressed.len() - 20])
            .unwrap_err()
            .position()
            .is_some()
    );
    let endless = "\t1\n".repeat(70_000);
    assert!(matches!(
        script::read(endless.as_bytes(), |_| {}).unwrap_err().kind(),
        ErrorKind::StackLimit(_)
    ));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn damage_causes_no_panic(edits in prop::collection::vec(any::<(prop::sample::Index, u8)>(), 1..8)) {
        let frame = [&ZSTD_FRAME_START[..], &zstd_block(0, 8, &record(68, 0, &[])), &zstd_block(2, 9, &[0; 9])].concat();
        let compressed = [recording(8), record(81, 0, &frame)].concat();
        for mut bytes in [recording(8), compressed, SCRIPT.into()] {
            edits.iter().for_each(|(place, byte)| *place.get_mut(&mut bytes) = *byte);
            _ = data::read(&bytes, |_| {});
            _ = script::read(&bytes[..], |_| {});
        }
    }

    #[test]
    fn what_is_written_is_read_back(
        samples in prop::collection::vec(any::<(u32, Vec<u32>, Vec<(u64, u64)>, bool)>(), 0..8),
        path in (1..40_usize).prop_map(|length| "/a".repeat(length)),
    ) {
        let mut writer = data::Writer::with_stacks(std::io::Cursor::new(Vec::new())).unwrap();
        let mut expected = Vec::new();
        let mut add = |event: Event<'_>| {
            writer.add(event).unwrap();
            expected.push(describe(event));
        };
        let mut mapping = Mapping::new(7, 0x5000..0x6000, 0x1000, path.as_bytes());
        mapping.build_id = Some(b"build");
        add(Event::Exec { pid: 7 });
        add(Event::Map(mapping));
        add(Event::Fork { parent: 7, child: 8 });
        add(Event::Lost(3));
        for (pid, stack, branches, is_trace) in samples {
            let stack: Vec<u64> = stack.into_iter().map(u64::from).collect();
            let branches: Vec<_> = branches.into_iter().map(|(from, to)| Branch::new(from, to)).collect();
            let mut sample = Sample::default();
            sample.pid = Some(pid);
            sample.address = Some(0x5010);
            sample.stack = &stack;
            sample.branches = &branches;
            add(if is_trace { Event::Trace(sample) } else { Event::Sample(sample) });
        }
        prop_assert_eq!(from_data(writer.finish().unwrap().get_ref()).unwrap(), expected);
    }

    #[test]
    fn branches_survive_printing(pairs in prop::collection::vec(any::<(u64, u64, u8)>(), 1..40)) {
        let pairs: Vec<_> = pairs.into_iter().map(|(from, to, shift)| (from >> (shift % 64), to)).collect();
        let line: String = pairs.iter().map(|(from, to)| format!(" {from:#x}/{to:#X}/P/-/-/0 ")).collect();
        prop_assert_eq!(from_script(line.as_bytes()), [format!("1x None 0 [] {pairs:x?}")]);
    }
}

/// A Zstandard block that is not its frame's last. `kind` is 0 for plain bytes, 1 for a repeated one.
fn zstd_block(kind: u32, size: usize, content: &[u8]) -> Vec<u8> {
    [
        &((size as u32) << 3 | kind << 1).to_le_bytes()[..3],
        content,
    ]
    .concat()
}

const ZSTD_FRAME_START: [u8; 6] = [0x28, 0xb5, 0x2f, 0xfd, 0, 0x50];

#[test]
fn compressed_records_may_be_cut_anywhere() {
    let plain = recording(8);
    // The pipe's header and the one event stay as they are.
    let start = 16 + usize::from(u16::from_le_bytes([plain[22], plain[23]]));
    let (head, records) = plain.split_at(start);
    let frame = [
        &ZSTD_FRAME_START[..],
        &zstd_block(0, records.len(), records),
    ]
    .concat();
    for cut in 0..frame.len() {
        let (first, second) = frame.split_at(cut);
        let padded = [&(second.len() as u64).to_le_bytes(), second, &[0; 5]].concat();
        let file = [
            head,
            &record(81, 0, first),
            &record(68, 0, &[]),
            &record(83, 0, &padded),
        ];
        assert_eq!(
            from_data(&file.concat()).unwrap(),
            from_data(&plain).unwrap()
        );
    }
}

#[test]
fn endless_compressed_records_are_refused() {
    let frame = [
        &ZSTD_FRAME_START[..],
        &zstd_block(1, 128 << 10, &[7]).repeat(1000),
    ]
    .concat();
    let file = [recording(8), record(81, 0, &frame)].concat();
    let error = from_data(&file).unwrap_err();
    assert!(
        matches!(error.kind(), ErrorKind::InflationLimit(_)),
        "{error}"
    );
}
