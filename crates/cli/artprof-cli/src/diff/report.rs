//! What `diff` reports.

use std::io::{self, Write};
use std::path::Path;

use compilation_profile::diff::{self, ChangeKind, ComparedBy, Diff, Item, MetadataChange, Pair};
use compilation_profile::rules::Rules;
use compilation_profile::{Dex, Escaped, Flags, Profile};
use serde::{Serialize, Serializer};

use crate::text::{Lazy, printable};

/// The `compared_by` of two rule files, which have content and nothing else.
const BY_RULE: &str = "rule";

/// The `item` of a class that must not be preloaded.
const NO_PRELOAD: &str = "no-preload class";

#[derive(Serialize)]
pub(super) struct Report<'a> {
    pub(super) before: Side,
    pub(super) after: Side,
    pub(super) identical: bool,
    pub(super) compared_by: &'static str,
    /// Whether the files list their entries in different orders.
    pub(super) reordered: bool,
    pub(super) metadata: &'static str,
    pub(super) dexes: Vec<DexChange>,
    pub(super) methods: ChangeCounts,
    pub(super) classes: ChangeCounts,
    pub(super) changes: Lazy<'a, Change<'a>>,
}

#[derive(Serialize)]
pub(super) struct Side {
    pub(super) file: String,
    pub(super) profile_version: Option<&'static str>,
}

#[derive(Serialize)]
pub(super) struct DexChange {
    pub(super) before: Option<DexSide>,
    pub(super) after: Option<DexSide>,
    pub(super) checksum_changed: bool,
    pub(super) moved: bool,
    pub(super) renamed: bool,
}

#[derive(Serialize)]
pub(super) struct DexSide {
    pub(super) key: String,
    pub(super) checksum: String,
    pub(super) method_ids: Option<u32>,
    pub(super) type_ids: Option<u32>,
}

#[derive(Default, Serialize)]
pub(super) struct ChangeCounts {
    pub(super) added: usize,
    pub(super) removed: usize,
    pub(super) changed: usize,
}

#[derive(Serialize)]
pub(super) struct Change<'a> {
    pub(super) item: &'static str,
    pub(super) change: &'static str,
    #[serde(serialize_with = "as_text")]
    pub(super) dex: Escaped<'a>,
    pub(super) index: Option<u32>,
    pub(super) name: Option<String>,
    pub(super) before: String,
    pub(super) after: String,
}

fn as_text<S: Serializer>(key: &Escaped<'_>, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(key)
}

impl Side {
    pub(super) fn new(path: &Path, profile: Option<&Profile>) -> Self {
        Self {
            file: path.display().to_string(),
            profile_version: profile.map(|profile| profile.version().as_str()),
        }
    }
}

impl ChangeCounts {
    pub(super) fn total(&self) -> usize {
        self.added + self.removed + self.changed
    }
}

impl DexChange {
    fn new(pair: &Pair<'_>) -> Self {
        let side = |dex: Dex<'_>| {
            let fingerprint = dex.fingerprint();

            DexSide {
                key: Escaped(dex.key()).to_string(),
                checksum: format!("{:08x}", fingerprint.checksum),
                method_ids: fingerprint.method_ids,
                type_ids: fingerprint.type_ids,
            }
        };
        Self {
            before: pair.before.map(side),
            after: pair.after.map(side),
            checksum_changed: pair.checksum_changed(),
            moved: pair.moved(),
            renamed: pair.renamed(),
        }
    }

    /// The heading that the change goes under, and its description.
    pub(super) fn describe(&self) -> Option<(&'static str, String)> {
        Some(match (&self.before, &self.after) {
            (Some(a), Some(b)) if self.checksum_changed && a.checksum == b.checksum => (
                "checksums",
                format!("{}: the same, but with other numbers of ids", b.key),
            ),
            (Some(a), Some(b)) if self.checksum_changed => (
                "checksums",
                format!("{}: {} -> {}", b.key, a.checksum, b.checksum),
            ),
            (Some(a), Some(b)) if self.moved => (
                "order",
                format!("{} is now {} (checksum {})", a.key, b.key, b.checksum),
            ),
            (Some(a), Some(b)) if self.renamed => ("keys", format!("{} -> {}", a.key, b.key)),
            (Some(a), None) => (
                "dex files",
                format!("removed {} (checksum {})", a.key, a.checksum),
            ),
            (None, Some(b)) => (
                "dex files",
                format!("added {} (checksum {})", b.key, b.checksum),
            ),
            _ => return None,
        })
    }
}

impl<'a> Change<'a> {
    fn new(change: diff::Change<'a>) -> Self {
        let flags = |flags: Flags| match flags.boot_bits() {
            0 => flags.letters().to_owned(),
            boot => format!("{flags} boot={boot:04x}"),
        };
        Self {
            item: match change.item {
                Item::Method => "method",
                Item::NoPreloadClass => NO_PRELOAD,
                _ => "class",
            },
            change: match change.kind {
                ChangeKind::Added => "added",
                ChangeKind::Removed => "removed",
                ChangeKind::Flags => "flags",
                _ => "inline caches",
            },
            dex: Escaped(change.dex),
            index: change.index,
            name: change.name,
            before: flags(change.before),
            after: flags(change.after),
        }
    }

    pub(super) fn label(&self) -> String {
        match &self.name {
            Some(name) if self.item == NO_PRELOAD => format!("{NO_PRELOAD} {name}"),
            Some(name) => name.clone(),
            None => format!(
                "{} {} of {}",
                self.item,
                self.index.unwrap_or_default(),
                self.dex
            ),
        }
    }
}

impl<'a> Report<'a> {
    /// A report on content alone.
    fn of_changes<I: Iterator<Item = diff::Change<'a>> + 'a>(
        before: Side,
        after: Side,
        compared_by: &'static str,
        changes: impl Fn() -> I + 'a,
    ) -> Self {
        let mut methods = ChangeCounts::default();
        let mut classes = ChangeCounts::default();
        for change in changes() {
            let counts = if change.item == Item::Method {
                &mut methods
            } else {
                &mut classes
            };
            match change.kind {
                ChangeKind::Added => counts.added += 1,
                ChangeKind::Removed => counts.removed += 1,
                _ => counts.changed += 1,
            }
        }
        Self {
            identical: methods.total() + classes.total() == 0,
            before,
            after,
            compared_by,
            reordered: false,
            metadata: "same",
            dexes: Vec::new(),
            methods,
            classes,
            changes: Lazy::new(move || changes().map(Change::new)),
        }
    }

    pub(super) fn of_rules(
        before: Side,
        before_rules: &'a Rules,
        after: Side,
        after_rules: &'a Rules,
    ) -> Self {
        Self::of_changes(before, after, BY_RULE, || {
            diff::rule_changes(before_rules, after_rules)
        })
    }

    pub(super) fn of_profiles(
        diff: &'a Diff<'a>,
        before: Side,
        after: Side,
        metadata: MetadataChange,
    ) -> Self {
        let compared_by = if diff.compared_by() == ComparedBy::Name {
            "name"
        } else {
            "index"
        };
        let mut report = Self::of_changes(before, after, compared_by, || diff.changes());
        report.reordered = diff.is_reordered();
        report.metadata = match metadata {
            MetadataChange::Same => "same",
            MetadataChange::Order => "reordered",
            MetadataChange::Added => "added",
            MetadataChange::Removed => "removed",
            _ => "changed",
        };
        report.dexes = diff.pairs().iter().map(DexChange::new).collect();
        report.identical &= report.structure().iter().all(|(_, lines)| lines.is_empty());
        report
    }

    /// Everything but content, as headings with what differs under each. Checksums and order are
    /// there even if they are the same.
    pub(super) fn structure(&self) -> Vec<(&'static str, Vec<String>)> {
        if self.compared_by == BY_RULE {
            return Vec::new();
        }
        let mut differences: Vec<_> = self.dexes.iter().filter_map(DexChange::describe).collect();
        let before = self.before.profile_version.unwrap_or("empty");
        let after = self.after.profile_version.unwrap_or("empty");
        if before != after {
            differences.push(("version", format!("{before} -> {after}")));
        }
        if self.reordered {
            differences.push((
                "order",
                "the entries are listed in another order".to_owned(),
            ));
        }
        if self.metadata != "same" {
            differences.push(("metadata", self.metadata.to_owned()));
        }
        let mut sections = Vec::new();
        for heading in [
            "version",
            "dex files",
            "keys",
            "checksums",
            "order",
            "metadata",
        ] {
            let own = differences.iter().filter(|(own, _)| *own == heading);
            let lines: Vec<_> = own.map(|(_, line)| line.clone()).collect();
            if !lines.is_empty() || matches!(heading, "checksums" | "order") {
                sections.push((heading, lines));
            }
        }
        sections
    }

    /// Whether indices of different dex files were compared.
    pub(super) fn is_doubtful(&self) -> bool {
        self.compared_by == "index" && self.dexes.iter().any(|dex| dex.checksum_changed)
    }

    pub(super) fn write_summary(&self, out: &mut dyn Write) -> io::Result<()> {
        if self.identical {
            let subject = if self.compared_by == BY_RULE {
                "rules"
            } else {
                "profiles"
            };
            return writeln!(out, "the {subject} are identical");
        }
        for (heading, lines) in self.structure() {
            writeln!(
                out,
                "{heading}:{}",
                if lines.is_empty() { " same" } else { "" }
            )?;
            for line in lines {
                writeln!(out, "  {line}")?;
            }
        }
        let Self {
            methods,
            classes,
            compared_by,
            ..
        } = self;
        if methods.total() + classes.total() == 0 {
            writeln!(out, "content: same, by {compared_by}")?;
        } else {
            writeln!(out, "content, by {compared_by}:")?;
            writeln!(
                out,
                "  methods: {} added, {} removed, {} changed",
                methods.added, methods.removed, methods.changed
            )?;
            writeln!(
                out,
                "  classes: {} added, {} removed",
                classes.added, classes.removed
            )?;
        }
        if self.is_doubtful() {
            writeln!(
                out,
                "  (an index may mean something else in another build: give both apps with --apk)"
            )?;
        }
        Ok(())
    }

    pub(super) fn write_changes(&self, out: &mut dyn Write) -> io::Result<()> {
        for change in self.changes.iter() {
            let (sign, flags) = match change.change {
                "added" => ('+', change.after.clone()),
                "removed" => ('-', change.before.clone()),
                "flags" => ('~', format!("{} -> {}", change.before, change.after)),
                other => ('~', other.to_owned()),
            };
            writeln!(out, "  {sign} {flags:<3} {}", printable(&change.label()))?;
        }
        Ok(())
    }
}
