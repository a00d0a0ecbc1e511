//! The page for `dump`: how much of each dex is covered, and packages and classes by flag.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use compilation_profile::Flags;
use pgokit_report::{Cell, Column, Page, Section, Table};

use super::report::{Counts, Defined, DexReport, Report};
use crate::text::{FLAG_LEGEND, package_and_class, percent};

#[derive(Default)]
struct ClassUse {
    /// Whether the profile lists the class itself.
    listed: bool,
    /// The flags of each method by its name. One that several entries list counts once.
    methods: BTreeMap<String, Flags>,
}

type Package = BTreeMap<String, ClassUse>;

fn flag_columns(first: &str, last: &str) -> impl Iterator<Item = Column> {
    [Column::text(first)]
        .into_iter()
        .chain(["Methods", "Hot", "Start-up", "Post-start-up", last].map(Column::count))
}

/// A row for [`flag_columns`] that adds up some classes.
fn flag_row<'a>(
    name: &str,
    classes: impl Iterator<Item = &'a ClassUse> + Clone,
) -> impl Iterator<Item = Cell> {
    let methods = |flag: Flags| {
        classes
            .clone()
            .flat_map(|class| &class.methods)
            .filter(|(_, flags)| flags.contains(flag))
            .count()
    };
    let counts = [Flags::NONE, Flags::HOT, Flags::STARTUP, Flags::POST_STARTUP]
        .map(methods)
        .into_iter()
        .chain([classes.clone().filter(|class| class.listed).count()]);
    [name.into()].into_iter().chain(counts.map(Cell::from))
}

pub(super) fn page(report: &Report<'_>) -> Page {
    let mut page = Page::new("ART profile", &report.file);
    let total = |count: fn(&Counts) -> usize| {
        report
            .dexes
            .iter()
            .map(|dex| count(&dex.counts))
            .sum::<usize>()
    };
    page.fact("Version", report.profile_version.unwrap_or("none"))
        .fact("Methods", total(|counts| counts.methods))
        .fact("Hot", total(|counts| counts.hot))
        .fact("Start-up", total(|counts| counts.startup))
        .fact("Classes", total(|counts| counts.classes));
    if let Some(limit) = report.size_limit {
        page.fact(
            "Of ART's size limit",
            format!("{:.1}%", percent(report.inflated_bytes, limit)),
        );
    }
    add_contents(&mut page, &report.dexes);
    page
}

/// Adds the sections on a profile's dex files, packages and classes.
pub(crate) fn add_contents(page: &mut Page, dexes: &[DexReport<'_>]) {
    page.add(coverage(dexes));
    let packages = by_package(dexes);
    if !packages.is_empty() {
        page.add(package_table(&packages))
            .add(class_table(&packages));
    }
}

fn coverage(dexes: &[DexReport<'_>]) -> Section {
    let columns = [
        Column::text("Dex"),
        Column::text("Checksum"),
        Column::share("Methods covered"),
    ];
    let counts = [
        "Methods",
        "Hot",
        "Start-up",
        "Post-start-up",
        "Inline caches",
        "Classes",
    ]
    .map(Column::count);
    let mut table = Table::new(
        "Coverage of each dex",
        columns
            .into_iter()
            .chain(counts)
            .chain([Column::share("Classes covered")]),
    );
    for dex in dexes {
        let share =
            |part, whole: usize| Cell::from((whole > 0).then(|| percent(part, whole) / 100.0));
        let whole = dex.defined.unwrap_or(Defined {
            methods: dex.method_ids.unwrap_or(0) as usize,
            classes: dex.type_ids.unwrap_or(0) as usize,
        });
        let methods = share(dex.counts.methods, whole.methods);
        let classes = share(dex.counts.classes, whole.classes);
        let counts = &dex.counts;
        let counts = [
            counts.methods,
            counts.hot,
            counts.startup,
            counts.post_startup,
            counts.inline_caches,
            counts.classes,
        ];
        table.row(
            [
                dex.key.as_str().into(),
                dex.checksum.as_str().into(),
                methods,
            ]
            .into_iter()
            .chain(counts.map(Cell::from))
            .chain([classes]),
        );
    }
    let note = if dexes.iter().all(|dex| dex.defined.is_some()) {
        "Shares are of the methods and classes that each dex defines."
    } else {
        "A dex whose app is unknown has no names on this page, and its shares are of its ids. Give the app with --apk."
    };
    Section::from(table).with_note(note)
}

fn by_package(dexes: &[DexReport<'_>]) -> BTreeMap<String, Package> {
    fn class<'p>(
        packages: &'p mut BTreeMap<String, Package>,
        descriptor: &str,
    ) -> &'p mut ClassUse {
        let (package, class) = package_and_class(descriptor);
        packages
            .entry(package)
            .or_default()
            .entry(class)
            .or_default()
    }
    let mut packages = BTreeMap::new();
    for dex in dexes.iter().filter(|dex| dex.defined.is_some()) {
        for method in dex.methods.iter() {
            if let Some((descriptor, member)) = method
                .name
                .as_deref()
                .and_then(|name| name.split_once("->"))
            {
                *class(&mut packages, descriptor)
                    .methods
                    .entry(member.to_owned())
                    .or_default() |= method.flags;
            }
        }
        for name in dex.classes.iter().filter_map(|class| class.name) {
            class(&mut packages, &name).listed = true;
        }
    }
    packages
}

fn package_table(packages: &BTreeMap<String, Package>) -> Section {
    let mut ranked: Vec<_> = packages.iter().collect();
    ranked.sort_by_cached_key(|(_, classes)| {
        Reverse(
            classes
                .values()
                .map(|class| class.methods.len())
                .sum::<usize>(),
        )
    });
    let mut table = Table::new("Packages", flag_columns("Package", "Classes listed"));
    for (name, classes) in ranked {
        let mut detail = Table::new(name, flag_columns("Class", "Listed"));
        for (name, class) in classes {
            detail.row(flag_row(name, std::iter::once(class)));
        }
        table.row_with(flag_row(name, classes.values()), detail);
    }
    Section::from(table)
        .with_note("ART preloads the classes that are listed. Open a package for its classes.")
}

fn class_table(packages: &BTreeMap<String, Package>) -> Section {
    let mut ranked: Vec<_> = packages
        .iter()
        .flat_map(|(package, classes)| classes.iter().map(move |class| (package, class)))
        .collect();
    ranked.sort_by_key(|(_, (_, class))| Reverse(class.methods.len()));
    let mut table = Table::new("Classes", flag_columns("Class", "Listed"));
    for (package, (name, class)) in ranked {
        let name = if package == crate::text::NO_PACKAGE {
            name.clone()
        } else {
            format!("{package}.{name}")
        };
        let mut detail = Table::new("Methods", [Column::text("Method"), Column::text("Flags")]);
        for (member, flags) in &class.methods {
            detail.row([member.as_str().into(), flags.letters().into()]);
        }
        let row = flag_row(&name, std::iter::once(class));
        if class.methods.is_empty() {
            table.row(row);
        } else {
            table.row_with(row, detail);
        }
    }
    Section::from(table).with_note(&format!(
        "Open a class for its methods and their flags. {FLAG_LEGEND}"
    ))
}
