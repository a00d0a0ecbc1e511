//! Traces, and the order for start-up.

use code_layout::{
    CallGraph, Calls, Function, Order, OrderKind, OrderOptions, PageSize, Report, Startup, Symbols,
    Traces,
};
use proptest::prelude::*;

use crate::{seeded, text};

const PAGE: PageSize = PageSize::SMALL;

fn program<N: AsRef<str>>(functions: impl IntoIterator<Item = (N, u64)>) -> Symbols {
    let mut symbols = Symbols::default();
    let mut at = 0;
    for (name, size) in functions {
        symbols
            .push(Function::new(name.as_ref()).address(at).size(size))
            .unwrap();
        at += size;
    }
    symbols
}

fn numbered(sizes: impl IntoIterator<Item = u64>) -> Symbols {
    program(
        (0..)
            .zip(sizes)
            .map(|(index, size)| (format!("f{index}"), size)),
    )
}

/// Runs of `symbols`, given as indexes of its functions.
fn traces(symbols: &Symbols, runs: &[Vec<usize>]) -> Traces {
    let mut traces = Traces::default();
    for run in runs {
        let functions = run.iter().map(|&index| {
            let symbol = &symbols.list()[index];
            Function::new(symbol.name())
                .address(symbol.address())
                .size(symbol.size())
        });
        traces.push("/opt/my app", functions).unwrap();
    }
    traces
}

fn startup<'s>(symbols: &'s Symbols, traces: &Traces) -> Startup<'s> {
    let mut startup = Startup::new(symbols);
    startup.add("trace", traces).unwrap();
    startup
}

fn order(startup: &Startup<'_>) -> Order {
    startup.order(None, &OrderOptions::new(PAGE)).unwrap()
}

fn written(traces: &Traces) -> String {
    let mut bytes = Vec::new();
    traces.write(&mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}

fn first_run(startup: &Startup<'_>) -> Vec<usize> {
    startup.runs()[0]
        .functions()
        .iter()
        .map(|id| id.index())
        .collect()
}

#[test]
fn overlapping_runs_each_get_one_stretch_at_any_point() {
    // Run r calls the groups r and r + 1, whose functions are spread over the program.
    let symbols = numbered([256; 2400]);
    let run = |run: usize| {
        (0..2400)
            .rev()
            .filter(|index| (run..run + 2).contains(&(index % 6)))
            .collect()
    };
    let startup = startup(&symbols, &traces(&symbols, &[2, 0, 3, 1].map(run)));
    for (page, base) in [(PAGE, 0), (PAGE, 0x7f0), (PageSize::MEDIUM, 0x1234)] {
        let order = startup.order(None, &OrderOptions::new(page)).unwrap();
        let layout = order.place(&symbols, base).unwrap();
        for (percent, spare_pages) in [(10, 4), (50, 4), (100, 1)] {
            for footprint in startup.footprints_at(percent, &layout, page).unwrap() {
                let least = footprint.function_bytes.div_ceil(page.bytes());
                assert!(
                    footprint.pages <= least + spare_pages,
                    "{percent}%: {footprint:?}"
                );
            }
        }
    }
}

#[test]
fn calls_are_shortened_without_costing_start_up_a_page() {
    let symbols = numbered([512; 200]);
    let startup = startup(&symbols, &traces(&symbols, &[(0..100).collect()]));
    let pairs = (0..50)
        .chain(100..150)
        .map(|index| (format!("f{index}"), format!("f{}", index + 50), 100));
    let graph = CallGraph::new(&symbols, &Calls::from_pairs(pairs).unwrap());
    let both = startup
        .order(Some(&graph), &OrderOptions::new(PAGE))
        .unwrap();
    let layout = both.place(&symbols, 0).unwrap();
    assert_eq!(startup.footprints(&layout, PAGE).unwrap()[0].pages, 13);
    assert_eq!(Report::new(&graph, layout, PAGE).unwrap().far().calls, 0);
}

#[test]
fn a_trace_finds_its_functions_in_the_next_build() {
    let old = program([
        ("_ZN3app4main17h0000000000000001E", 100),
        ("_ZN4core4grow17h0000000000000002E", 200),
        ("_RNvCs1234_3app4load", 50),
        ("parse.isra.0", 70),
        ("removed", 10),
    ]);
    let new = program([
        ("added", 30),
        ("parse.isra.1.cold", 70),
        ("parse.isra.1", 90),
        ("_RNvCsabcd_3app4load", 50),
        ("_ZN4core4grow17h00000000000000aaE", 900),
        ("_ZN4core4grow17h00000000000000bbE", 210),
        ("_ZN3app4main17h00000000000000ccE.llvm.7", 140),
    ]);
    let startup = startup(&new, &traces(&old, &[(0..5).collect()]));
    assert_eq!(first_run(&startup), [6, 5, 3, 2]);
    assert_eq!(startup.unmatched_share(), 0.2);
}

#[test]
fn instances_of_one_size_are_told_apart_by_their_neighbours() {
    let build = |hash: u8, gap: u64| {
        let grow = |instance: u8| format!("_ZN4core4grow17h{hash:015}{instance}E");
        program([
            (grow(1), 50),
            ("gap".into(), gap),
            ("main".into(), 10),
            (grow(2), 50),
        ])
    };
    let new = build(2, 3 << 20);
    let sized = traces(&build(1, 1 << 20), &[vec![2, 3]]);
    assert_eq!(first_run(&startup(&new, &sized)), [2, 3]);
    let mut sizeless = Traces::default();
    let names = ["main", "_ZN4core4grow17h0000000000000000E"];
    sizeless.push("", names.map(Function::new)).unwrap();
    assert_eq!(first_run(&startup(&new, &sizeless)), [2]);
}

#[test]
fn statics_of_one_name_are_told_apart_in_the_traced_build() {
    let symbols = program([("init", 8), ("init", 8), ("init", 8)]);
    assert_eq!(
        first_run(&startup(&symbols, &traces(&symbols, &[vec![1]]))),
        [1]
    );
}

#[test]
fn the_runs_of_other_files_are_passed_over() {
    let symbols = program([("_init", 8), ("plugin", 8)]);
    let mut traces = Traces::default();
    traces
        .push(
            "app",
            ["_init", "main", "plugin", "work"].map(Function::new),
        )
        .unwrap();
    traces
        .push("plugin.so", ["plugin", "_init"].map(Function::new))
        .unwrap();
    let startup = startup(&symbols, &traces);
    assert_eq!((startup.runs().len(), first_run(&startup)), (1, vec![1, 0]));
}

#[test]
fn a_guessed_section_leaves_the_cold_part_behind() {
    let symbols = program([("f.cold", 8), ("f", 8)]);
    let options = OrderOptions::new(PAGE).kind(OrderKind::Sections);
    let order = startup(&symbols, &traces(&symbols, &[vec![1]]))
        .order(None, &options)
        .unwrap();
    assert_eq!(
        order.names().map(text).collect::<Vec<_>>().join(" "),
        ".text.f .text.hot.f .text.startup.f .text.exit.f .text .text.*"
    );
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn traces_are_read_back_however_they_were_saved(runs in prop::collection::vec(prop::collection::vec(0..30usize, 0..20), 0..5)) {
        let clean = written(&traces(&numbered([9; 30]), &runs));
        for saved in [clean.clone(), format!("\u{feff}\n{}", clean.replace('\n', " \r\n\r\n# note\r\n"))] {
            prop_assert_eq!(&written(&Traces::read(saved.as_bytes()).unwrap()), &clean);
        }
    }

    #[test]
    fn damaged_traces_cause_no_panic(body in "(run |0x|f[0-3]|[0-9]{1,20}|[ \n#]){0,40}") {
        let symbols = numbered([0, 1, 4096, 1 << 40]);
        let mut startup = Startup::new(&symbols);
        let file = format!("# pgokit trace 1\nrun 1 a\n0 0 f0\n{body}");
        if Traces::read(file.as_bytes()).and_then(|traces| startup.add("", &traces)).is_ok() {
            prop_assert!(order(&startup).applies_to(&symbols));
        }
    }

    #[test]
    fn an_order_has_each_traced_function_once(runs in prop::collection::vec(prop::collection::vec(0..60usize, 1..40), 1..70)) {
        let symbols = numbered((0..60).map(|index| index * 97 % 5000));
        let order = order(&startup(&symbols, &traces(&symbols, &runs)));
        let mut listed: Vec<usize> = order.names().map(|name| text(name)[1..].parse().unwrap()).collect();
        let mut traced = runs.concat();
        listed.sort_unstable();
        traced.sort_unstable();
        traced.dedup();
        prop_assert_eq!(listed, traced);
    }
}
