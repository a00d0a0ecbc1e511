use code_layout::{
    CallGraph, Calls, CallsFormat, Limits, Obstacle, Order, OrderKind, OrderOptions, PageSize,
    Symbols, SymbolsFormat,
};
use proptest::prelude::*;

use crate::{LLD_MAP, calls, seeded, symbols, text};

const SAME_CALLS: [&str; 5] = [
    "# calls\na b 5\nb\tc  2\n",
    "{\"a\": [[\"b\"], [3]], \"\": [[\"x\"], [9]], \"b\": [[\"c\"], [2]], \"a\": [[\"b\"], [2]]}",
    "events: Ir\nfn=(1) a\njfn=(2) b\ncfn=(2)\ncalls=5 1\n1 99\nfn=(3) b'2\ncfn=c\ncalls=2 1\n1 7\n",
    "1 a 4 1 b 0 0 5\n1 b 8 1 a 9 0 5\n0 [unknown] 0 1 a 0 0 1\n1 b 2 1 c 0 1 2\n",
    "a 10\na;b 3\na;b;c 2\n",
];

const GNU_MAP: &str = "\
Memory map

.text           0x0000000000401000       0x60
 *(.text .text.*)
 .text          0x0000000000401000       0x30 a.o
                0x0000000000401000                f
                0x0000000000401010                g
 *fill*         0x0000000000401030        0x0
 .text.unlikely.local
                0x0000000000401030       0x30 a.o
                0x0000000000401060                . = ALIGN (0x8)
.data           0x0000000000402000        0x8
 .data          0x0000000000402000        0x8 a.o
";

const CROSSGEN2_CSV: &str = "\
Rva,Length,Relocs,Section,Symbol,Node Type
0x1000,16,0,.text,App_Shop_Cart__Add,MethodWithGCInfo
0x1008,,,.text,,Label
0x1010,16,0,.text,App_Shop_Cart__Add_0,MethodWithGCInfo
0x1020,16,0,.text,App_Shop_Cart___ctor,MethodWithGCInfo
0x1030,16,0,.text,App_Shop_Cache_2<S_P_CoreLib_System___Canon__Int32>__Get,MethodWithGCInfo
0x1040,16,0,.text,App_Shop_Cache_2<S_P_CoreLib_System___Canon__S_P_CoreLib_System___Canon>__Get,MethodWithGCInfo
0x1050,16,0,.text,App_Shop_Job__Run_d__1__MoveNext,MethodWithGCInfo
0x1060,16,0,.text,String__Concat<__MDArray<Int32,2>>,MethodWithGCInfo
";

fn pairs(calls: &Calls) -> Vec<(&str, &str, u64)> {
    calls
        .pairs()
        .map(|(caller, callee, count)| (text(caller), text(callee), count))
        .collect()
}

fn functions(symbols: &Symbols) -> Vec<(&str, u64, u64)> {
    symbols
        .list()
        .iter()
        .map(|symbol| (text(symbol.link_name()), symbol.address(), symbol.size()))
        .collect()
}

/// The function that a profile's `name` means.
fn resolve(symbols: &Symbols, name: &str) -> Option<usize> {
    let mut calls = Calls::default();
    calls.add(name.as_bytes(), name.as_bytes(), 1).unwrap();
    CallGraph::new(symbols, &calls)
        .edges()
        .first()
        .map(|edge| edge.caller.index())
}

#[test]
fn each_calls_format_is_detected_and_read_with_any_line_ending() {
    for input in SAME_CALLS {
        for ending in ["\n", "\r\n", "\r", " \n\n"] {
            assert_eq!(
                pairs(&calls(&input.replace('\n', ending))),
                [("a", "b", 5), ("b", "c", 2)],
                "{input}"
            );
        }
    }
}

#[test]
fn a_backslash_keeps_a_blank_in_an_fdata_name() {
    assert_eq!(pairs(&calls(r"1 a\ b 0 1 c\\ 0 0 5")), [("a b", r"c\", 5)]);
}

#[test]
fn callgrinds_ids_may_be_large_and_may_be_named_anew() {
    let input = "events: Ir\nfn=(1) a\ncfn=(99999999999) b\ncalls=1 1\nfn=(99999999999)\ncfn=(1) c\ncalls=2 1\nfn=(1)\ncalls=3 1\n";
    assert_eq!(
        pairs(&calls(input)),
        [("a", "b", 1), ("b", "c", 2), ("c", "c", 3)]
    );
    assert!(Calls::read(&b"fn=(2) a\nfn=(1)"[..], CallsFormat::Callgrind).is_err());
}

#[test]
fn link_maps_give_functions_and_the_base() {
    let lld = symbols(LLD_MAP);
    let expected = [
        ("f", 0x1000, 16),
        ("main", 0x1010, 33),
        ("entry", 0x1010, 33),
        ("_ZN1n1gEv", 0x1040, 64),
        ("f", 0x1080, 64),
        ("boot", 0x2000, 8),
    ];
    assert_eq!(
        (functions(&lld), lld.base()),
        (expected.into(), Some(0x1000))
    );
    let gnu = symbols(GNU_MAP);
    assert_eq!(
        functions(&gnu),
        [
            ("f", 0x401000, 16),
            ("g", 0x401010, 32),
            ("local", 0x401030, 48)
        ]
    );
    assert_eq!(gnu.base(), Some(0x401000));
    let obstacles = CallGraph::new(&gnu, &calls("f local 1\n")).obstacles(OrderKind::Symbols);
    assert!(
        matches!(&obstacles[..], [Obstacle::SharedSections(ids)] if ids.len() == 1 && gnu[ids[0]].name() == b"f")
    );
}

const MOLD_MAP: &str = "\
               VMA       Size Align Out     In      Symbol
          0x201280         52    16 .text
          0x201280         13    16         tiny.o:(.text.leaf)
          0x201280          0     0                 leaf
          0x201290         36    16         tiny.o:(.text)
          0x201290          0     0                 main
          0x2012a0          0     0                 other
                 0         78     1 .comment
";

#[test]
fn molds_symbols_get_their_sizes_from_their_sections() {
    assert_eq!(
        functions(&symbols(MOLD_MAP)),
        [
            ("leaf", 0x201280, 13),
            ("main", 0x201290, 16),
            ("other", 0x2012a0, 20)
        ]
    );
}

#[test]
fn limits_can_be_set() {
    let read = |limits| Calls::read_with(SAME_CALLS[1].as_bytes(), CallsFormat::Callchain, &limits);
    assert!(read(Limits::none()).is_ok());
    assert!(
        read(Limits::default().pairs(1))
            .unwrap_err()
            .to_string()
            .contains("limit of 1")
    );
}

#[test]
fn tables_are_read_as_spreadsheets_save_them() {
    let plain = "Rva,Length,Relocs,Section,Symbol,Node Type\n0x10,8,0,.text,f,MethodWithGCInfo\n";
    let quoted_tsv = "\"f\"\t\"8\"\t1\t16\t\r\n".to_owned();
    for table in [
        plain.replace(',', ";"),
        plain.replace(',', ", "),
        plain.replace('\n', ",\n"),
        format!("Title\n{plain},,,,,\n"),
        quoted_tsv,
    ] {
        assert_eq!(functions(&symbols(&table)), [("f", 16, 8)], "{table}");
    }
}

#[test]
fn suffixes_are_dropped_only_where_one_function_fits() {
    let names = [
        "f.llvm.1",
        "g.__uniq.1.llvm.2",
        "g.__uniq.2",
        "h",
        "h.llvm.3",
    ];
    let symbols = symbols(
        &(0..)
            .zip(names)
            .map(|(address, name)| format!("{name}\t1\t1\t{address}\n"))
            .collect::<String>(),
    );
    let found =
        ["f", "f.llvm.9", "g.__uniq.1", "g", "h", "h.llvm.4"].map(|name| resolve(&symbols, name));
    assert_eq!(found, [Some(0), Some(0), Some(1), None, Some(3), None]);
}

#[test]
fn a_static_is_the_one_in_the_callers_file() {
    let symbols = symbols(LLD_MAP);
    let graph = CallGraph::new(&symbols, &calls("main f 1\n_ZN1n1gEv f 1\nmain puts 7\n"));
    assert_eq!(
        graph
            .edges()
            .iter()
            .map(|edge| edge.callee.index())
            .collect::<Vec<_>>(),
        [0, 4]
    );
    assert_eq!(
        graph.unknown_names().collect::<Vec<_>>(),
        [(&b"puts"[..], 7)]
    );
}

#[test]
fn dotnet_names_reach_crossgen2s_mangled_ones() {
    let symbols = symbols(CROSSGEN2_CSV);
    for (name, expected) in [
        ("Shop.Cart!Add", Some(0)),
        ("App.ni.dll!Shop.Cart..ctor", Some(2)),
        ("Shop.Cache`2[System.__Canon,System.Int32]!Get", Some(3)),
        (
            "App.dll!Shop.Cache`2[System.__Canon,System.__Canon].Get",
            Some(4),
        ),
        ("Shop.Job+<Run>d__1!MoveNext", Some(5)),
        ("instance void [App] Shop.Cart::Add(int32)[Tier1]", Some(0)),
        ("mscorlib.ni.dll!System.String.Concat", Some(6)),
        ("Other.Cart!Add", None),
    ] {
        assert_eq!(resolve(&symbols, name), expected, "{name}");
    }
}

#[test]
fn written_call_chains_have_crossgen2s_names_and_fit_its_sums() {
    let mut json = Vec::new();
    let notes = calls("void [A] N.T::F()[Tier0];void [A] N.T::G(int32)[Tier1] 8000000000\nx;y 1\n")
        .write_callchain(&mut json)
        .unwrap();
    assert_eq!((notes.divisor, notes.foreign_names), (4, 2));
    assert_eq!(
        pairs(&calls(text(&json))),
        [("N.T!F", "N.T!G", 2_000_000_000), ("x", "y", 1)]
    );
}

#[test]
fn endless_input_is_refused_by_name() {
    use std::io::repeat;
    let error = Calls::read(repeat(b' '), CallsFormat::Callchain).unwrap_err();
    assert!(error.to_string().contains("bytes of JSON than the limit"));
    for error in [
        Calls::read(repeat(b'x'), CallsFormat::Lld).unwrap_err(),
        Order::read(repeat(b'x')).unwrap_err(),
    ] {
        assert!(
            error.to_string().contains("limit of 16777216 bytes"),
            "{error}"
        );
    }
}

#[test]
fn a_section_may_start_at_the_last_address() {
    let map = "VMA LMA Size Align\n0 0 0 1 .text\nffffffffffffffff 0 1 1         a.o:(.text)\nffffffffffffffff 0 1 1                 f\n";
    assert_eq!(functions(&symbols(map)), [("f", u64::MAX, 1)]);
}

#[test]
fn errors_have_the_same_line_with_any_ending() {
    for ending in ["\n", "\r\n", "\r"] {
        let input = "a b 1\n\na b\n".replace('\n', ending);
        let error = Calls::read(input.as_bytes(), CallsFormat::Lld).unwrap_err();
        assert_eq!(error.position(), Some(code_layout::Position::Line(3)));
    }
}

fn damaged(inputs: Vec<&'static str>) -> impl Strategy<Value = (&'static str, Vec<u8>)> {
    let edits = prop::collection::vec(
        (
            any::<prop::sample::Index>(),
            prop::sample::select(&b"0189fx \t\n(),;:\\\xff"[..]),
        ),
        1..6,
    );
    (prop::sample::select(inputs), edits).prop_map(|(input, edits)| {
        let mut bytes = input.as_bytes().to_vec();
        edits
            .into_iter()
            .for_each(|(at, byte)| *at.get_mut(&mut bytes) = byte);
        (input, bytes)
    })
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn damaged_calls_are_refused_or_add_up((input, bytes) in damaged(SAME_CALLS.into())) {
        if let Ok(calls) = Calls::read(&bytes[..], CallsFormat::detect(input.as_bytes())) {
            prop_assert_eq!(calls.pairs().map(|pair| pair.2).sum::<u64>(), calls.total());
        }
    }

    #[test]
    fn damaged_maps_are_refused_or_can_be_ordered((input, bytes) in damaged(vec![LLD_MAP, MOLD_MAP, GNU_MAP, CROSSGEN2_CSV])) {
        if let Ok(symbols) = Symbols::read(&bytes[..], SymbolsFormat::detect(input.as_bytes())) {
            let options = OrderOptions::new(PageSize::SMALL).effort(0.01);
            let order = CallGraph::new(&symbols, &calls("main f 3\nf g 2\nShop.Cart!Add Shop.Cart!Add 1\n")).order(&options).unwrap();
            prop_assert_eq!(order.place(&symbols, 0).unwrap().addresses().len(), symbols.list().len());
        }
    }

    #[test]
    fn batches_add_up_as_single_calls_do(edges in prop::collection::vec(("[a-h]{0,2}", "[a-h]{0,2}", 0..9u64), 0..300)) {
        let mut single = Calls::default();
        edges.iter().for_each(|(caller, callee, count)| single.add(caller.as_bytes(), callee.as_bytes(), *count).unwrap());
        let batched = Calls::from_pairs(edges).unwrap();
        prop_assert_eq!((pairs(&batched), batched.total()), (pairs(&single), single.total()));
    }

    #[test]
    fn call_chains_round_trip(edges in prop::collection::vec(("[ab\"é]!.", "[a-c\\\\]!x", 0..1000u64), 0..8)) {
        let (mut original, mut json) = (Calls::default(), Vec::new());
        edges.iter().for_each(|(caller, callee, count)| original.add(caller.as_bytes(), callee.as_bytes(), *count).unwrap());
        original.write_callchain(&mut json).unwrap();
        let read = calls(text(&json));
        let [mut before, mut after] = [&original, &read].map(pairs);
        before.sort();
        after.sort();
        prop_assert_eq!(before, after);
    }
}
