//! What GCC's optimisations do to the recorded program does not show in the counts.

use std::collections::BTreeMap;

use crate::bench::Bench;
use crate::needs::{Test, tests};

pub(crate) const TESTS: &[Test] = tests! {
    split_cloned_and_unrolled_code_has_the_counts_of_its_source: Compilers, X86;
    rows_that_are_no_markers_are_not_added_up: Compilers, X86;
    idle_functions_are_compiled_for_size_but_aliases_are_not_idle: Compilers, X86;
    callers_without_debug_info_only_shorten_contexts: Compilers, X86;
};

fn record(flags: &str) -> Bench {
    let bench = Bench::new();
    bench.ok(&format!(
        "gcc -O2 -g \"$F/record/gcc/statements.c\" -o app &&
         sampleprof record --timer --overhead 20 {flags} -o p -- ./app 60000000"
    ));
    bench
}

/// The entries of a function in a text profile, and the largest count of each of its own lines.
fn counts(text: &str, function: &str) -> (f64, BTreeMap<u32, f64>) {
    let start = format!("{function}:");
    let mut rest = text.lines().skip_while(|line| !line.starts_with(&start));
    let entries = rest.next().unwrap().rsplit(':').next().unwrap();
    let mut lines = BTreeMap::<u32, f64>::new();
    for line in rest.take_while(|line| line.starts_with(' ')) {
        let words: Vec<&str> = line.split(' ').collect();
        let offset = words[1].split(['.', ':']).next().unwrap().parse();
        if let (Ok(offset), Ok(count)) = (offset, words[2].parse::<f64>()) {
            let largest = lines.entry(offset).or_default();
            *largest = largest.max(count);
        }
    }
    (entries.parse().unwrap(), lines)
}

fn split_cloned_and_unrolled_code_has_the_counts_of_its_source() {
    let bench = record("--format text");
    let text = bench.read("p");
    let rounds = counts(&text, "checked").0;
    let is_near = |count: f64, per_round: f64| (0.8..1.25).contains(&(count / rounds / per_round));

    let (entries, lines) = counts(&text, "split");
    assert!(is_near(entries, 1.0) && is_near(lines[&1], 1.0), "{text}");
    assert!(is_near(lines[&5], 1.0 / 8.0), "{text}");
    assert!(!text.contains(": split:"), "{text}");
    assert!(is_near(counts(&text, "cloned").0, 1.0), "{text}");
    assert!(is_near(counts(&text, "unrolled").1[&3], 4.0), "{text}");

    let wrapper = text.split_once(": wrapper:").unwrap().1;
    let call = wrapper
        .lines()
        .find_map(|line| line.strip_prefix("  1: ")?.parse().ok());
    assert!(call.is_some_and(|count| is_near(count, 4.0)), "{text}");

    let shown = bench.ok("sampleprof show p --binary app").printed;
    assert!(
        shown.contains("100.0% of the samples") && !shown.contains("Changed"),
        "{shown}"
    );

    let version = bench.ok("gcc -dumpversion | cut -d. -f1").printed;
    let matches_discriminators = version.trim().parse::<u32>().unwrap() > 12;
    let has_macro_line = counts(&text, "checked").1.contains_key(&2);
    assert_eq!(has_macro_line, matches_discriminators, "{text}");
}

fn rows_that_are_no_markers_are_not_added_up() {
    let bench = Bench::new();
    bench.ok("gcc -O2 -g1 \"$F/record/gcc/statements.c\" -o app &&
         sampleprof record --timer --overhead 20 --format text -o p -- ./app 60000000");
    let (entries, lines) = counts(&bench.read("p"), "unrolled");
    assert!(
        lines.values().all(|&count| count < 1.25 * entries),
        "{entries}: {lines:?}"
    );
}

fn idle_functions_are_compiled_for_size_but_aliases_are_not_idle() {
    let code_of_idle = |bench: &Bench| {
        let script = "gcc -O2 -S -fauto-profile=p \"$F/record/gcc/statements.c\" -o - |
                      sed -n '/^idle:/,/ret/p'";
        bench.ok(script).printed
    };
    assert!(code_of_idle(&record("")).contains("div"));

    let script = "sampleprof show --show-prof-sym-list p | sed -n '/symbol list/,$p'";
    let listed = record("--format extbinary").ok(script).printed;
    assert!(
        listed.contains("idle\n") && !listed.contains("twin"),
        "{listed}"
    );
}

fn callers_without_debug_info_only_shorten_contexts() {
    let bench = Bench::new();
    bench.ok(
        "FLAGS='-O2 -fno-omit-frame-pointer -fno-optimize-sibling-calls'
         echo 'int work(int, char **); int main(int n, char **words) { work(n, words); }' > start.c
         gcc $FLAGS -c start.c &&
         gcc $FLAGS -g -Dmain=work \"$F/record/branch.c\" start.o -o app &&
         sampleprof record --timer --stacks --csspgo-preinliner=0 --overhead 20 --keep kept --format text -o p -- ./app 1000 &&
         sampleprof gen --binary app --perfdata kept --ignore-stack-samples --format text -o flat",
    );
    let hottest = |profile| {
        let text = bench.read(profile);
        let counts = text
            .lines()
            .filter_map(|line| line.split_whitespace().nth(1)?.parse().ok());
        counts.fold(0.0, f64::max)
    };
    assert!(hottest("p") > 0.5 * hottest("flat"), "{}", bench.read("p"));
}
