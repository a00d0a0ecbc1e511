use code_layout::{
    Algorithm, CallGraph, Calls, Function, Layout, Order, OrderKind, OrderOptions, PageSize,
    Report, Symbols,
};
use proptest::prelude::*;

use crate::{LLD_MAP, calls, seeded, symbols, text};

const ALGORITHMS: [Algorithm; 6] = [
    Algorithm::PageAware,
    Algorithm::Density,
    Algorithm::CallFrequency,
    Algorithm::PettisHansen,
    Algorithm::C3,
    Algorithm::Cdsort,
];

fn options(algorithm: Algorithm) -> OrderOptions {
    OrderOptions::new(PageSize::SMALL).algorithm(algorithm)
}

fn lines(order: &Order) -> String {
    order.names().map(text).collect::<Vec<_>>().join(" ")
}

fn far(graph: &CallGraph<'_>, options: &OrderOptions) -> u64 {
    far_at(graph, options, PageSize::SMALL)
}

fn far_at(graph: &CallGraph<'_>, options: &OrderOptions, page: PageSize) -> u64 {
    let layout = graph
        .order(options)
        .unwrap()
        .place(graph.symbols(), options.base)
        .unwrap();
    Report::new(graph, layout, page).unwrap().far().calls
}

fn program(sizes: impl IntoIterator<Item = u64>) -> Symbols {
    symbols(
        &sizes
            .into_iter()
            .enumerate()
            .map(|(i, size)| format!("f{i}\t{size}\t16\t{}\n", i << 20))
            .collect::<String>(),
    )
}

#[test]
fn each_chaining_algorithm_gives_its_own_order() {
    let symbols = program([64, 100, 100, 1000, 10, 32]);
    let graph = CallGraph::new(&symbols, &calls("f1 f2 100\nf1 f3 60\nf2 f4 30\n"));
    let orders = ALGORITHMS[1..]
        .iter()
        .map(|&algorithm| lines(&graph.order(&options(algorithm)).unwrap()));
    let expected = [
        "f4 f2 f3 f1 f0 f5",
        "f1 f2 f3 f4 f0 f5",
        "f3 f1 f2 f4 f0 f5",
        "f1 f2 f4 f3 f0 f5",
        "f1 f2 f4 f3 f0 f5",
    ];
    assert_eq!(orders.collect::<Vec<_>>(), expected);
}

#[test]
fn padding_keeps_each_pair_on_a_page_from_any_base() {
    // Cold code that fits the gaps exactly, and cold code that has to run over a boundary.
    for cold in [vec![16; 900], vec![1300; 8]] {
        let symbols = program([1504; 8].into_iter().chain(cold));
        let graph = CallGraph::new(
            &symbols,
            &calls(
                &(0..4)
                    .map(|i| format!("f{i} f{0} 9\nf{0} f{i} 9\n", i + 4))
                    .collect::<String>(),
            ),
        );
        for base in [0, 0x401b00] {
            let mut options = options(Algorithm::PageAware);
            options.base = base;
            assert_eq!(far(&graph, &options), 0);
        }
        assert!(far(&graph, &options(Algorithm::Cdsort)) > 0);
    }
}

#[test]
fn a_function_larger_than_a_page_follows_its_callers() {
    let symbols = program([9000, 2000, 1000, 5000]);
    assert_eq!(
        far(
            &CallGraph::new(&symbols, &calls("f1 f0 50\nf2 f0 70\n")),
            &options(Algorithm::PageAware)
        ),
        0
    );
}

#[test]
fn one_name_moves_all_its_sections_and_aliases() {
    let symbols = symbols(LLD_MAP);
    let place = |order: &str| {
        Order::read(order.as_bytes())
            .unwrap()
            .place(&symbols, 0x1000)
            .unwrap()
            .addresses()
            .to_vec()
    };
    assert_eq!(
        place("entry\nnone\nf\n"),
        [0x1030, 0x1000, 0x1000, 0x1080, 0x1040, 0x2000]
    );
    assert_eq!(
        place(".text.main\n.text.f\n.text\n.text.*\n"),
        place("entry\nf\n")
    );

    let graph = CallGraph::new(&symbols, &calls("_ZN1n1gEv main 1\n"));
    let options = options(Algorithm::CallFrequency);
    assert_eq!(
        lines(&graph.order(&options).unwrap()),
        "_ZN1n1gEv main entry f boot"
    );
    let options = options.kind(OrderKind::Sections);
    assert_eq!(
        lines(&graph.order(&options).unwrap()),
        ".text.hot._ZN1n1gEv .text.main .text.f .text.boot .text .text.*"
    );
}

#[test]
fn code_past_the_address_space_is_an_error() {
    let symbols = program([4096, 4096]);
    assert!(Order::default().place(&symbols, u64::MAX - 5000).is_err());
    let huge = program([1 << 60]);
    let error = CallGraph::new(&huge, &calls("f0 f0 1\n"))
        .order(&options(Algorithm::PageAware))
        .unwrap_err();
    assert!(error.to_string().contains("limit of 2^48"));
}

#[test]
fn the_default_base_is_the_symbols_own() {
    let mut map = String::from("VMA LMA Size Align\n401b00 0 0 16 .text\n");
    for (index, size) in [1504; 4].into_iter().chain([16; 400]).enumerate() {
        let address = 0x401b00 + (index << 12);
        map += &format!("{address:x} 0 {size:x} 16         a.o:(.text.f{index})\n");
        map += &format!("{address:x} 0 {size:x} 1                 f{index}\n");
    }
    let symbols = symbols(&map);
    let graph = CallGraph::new(&symbols, &calls("f0 f2 9\nf1 f3 9\n"));
    let options = OrderOptions::new(PageSize::SMALL).effort(0.1);
    let order = graph.order(&options).unwrap();
    assert_eq!(order, graph.order(&options.clone().base(0x401b00)).unwrap());
    assert_ne!(order, graph.order(&options.base(0)).unwrap());
}

#[test]
fn a_layout_of_other_symbols_is_an_error() {
    let symbols = program([16, 16]);
    let other = program([16]);
    let graph = CallGraph::new(&symbols, &calls("f0 f1 1\n"));
    assert!(Report::new(&graph, Layout::original(&other), PageSize::SMALL).is_err());
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn any_program_gets_a_whole_repeatable_order(
        pieces in prop::collection::vec((prop_oneof![0..40u64, 0..3000u64, 0..20_000u64, Just(1 << 40)], prop_oneof![4 => 0..5u32, 1 => 0..14u32]), 1..30),
        edges in prop::collection::vec((0..30usize, 0..30usize, prop_oneof![0..3u64, 0..1u64 << 50]), 0..40),
        page in prop::sample::select(&[0u32, 6, 12, 12, 16, 63][..]),
        base in 0..1u64 << 24,
        effort in prop::sample::select(&[0.0, 0.01][..]),
    ) {
        let (mut symbols, mut calls) = (Symbols::default(), Calls::default());
        let name = |index: usize| format!("{:02}", index % pieces.len()).into_bytes();
        pieces.iter().enumerate().for_each(|(i, &(size, align))| symbols.push(Function::new(&name(i)).size(size).align(1 << align)).map(drop).unwrap());
        edges.iter().for_each(|&(caller, callee, count)| calls.add(&name(caller), &name(callee), count).unwrap());
        let graph = CallGraph::new(&symbols, &calls);
        let page = PageSize::new(1 << page).unwrap();
        let all = ALGORITHMS.map(|algorithm| OrderOptions::new(page).algorithm(algorithm).base(base).effort(effort));
        for options in &all {
            let order = graph.order(options).unwrap();
            let mut names: Vec<_> = order.names().collect();
            names.sort();
            prop_assert_eq!(names, symbols.list().iter().map(|symbol| symbol.name()).collect::<Vec<_>>());
            prop_assert_eq!(&order, &graph.order(options).unwrap());
        }
        prop_assert!(far_at(&graph, &all[0], page) <= far_at(&graph, &all[5], page));
    }
}
