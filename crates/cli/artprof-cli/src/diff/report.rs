//! What `diff` reports.

use std::io::{self, Write};
use std::path::Path;

use compilation_profile::diff::{self, ChangeKind, Diff, Item, MetadataChange, Pair};
use compilation_profile::{Dex, Escaped, Flags, Profile};
use serde::{Serialize, Serializer};

use crate::text::{Lazy, printable};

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
    pub(super) methods: Tally,
    pub(super) classes: Tally,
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
pub(super) struct Tally {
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
    pub(super) fn new(path: &Path, profile: &Profile) -> Self {
        Self {
            file: path.display().to_string(),
            profile_version: profile.version().map(|version| version.as_str()),
        }
    }
}

impl Tally {
    pub(super) fn total(&self) -> usize {
        self.added + self.removed + self.changed
    }
}

impl DexChange {
    fn new(pair: &Pair<'_>) -> Self {
        let side = |dex: Dex<'_>| {
            let fingerprint = dex.fingerprint();
            let (method_ids, type_ids) = (fingerprint.method_ids, fingerprint.type_ids);
            DexSide {
                key: Escaped(dex.key()).to_string(),
                checksum: format!("{:08x}", fingerprint.checksum),
                method_ids,
                type_ids,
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
        let flags = |flags: Flags| match flags.bits() & !7 {
            0 => flags.letters().to_owned(),
            boot => format!("{flags} boot={boot:04x}"),
        };
        Self {
            item: if change.item == Item::Method {
                "method"
            } else {
                "class"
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
        self.name.clone().unwrap_or_else(|| {
            format!(
                "{} {} of {}",
                self.item,
                self.index.unwrap_or_default(),
                self.dex
            )
        })
    }
}

impl<'a> Report<'a> {
    pub(super) fn new(
        diff: &'a Diff<'a>,
        before: Side,
        after: Side,
        metadata: MetadataChange,
    ) -> Self {
        let (mut methods, mut classes) = (Tally::default(), Tally::default());
        for change in diff.changes() {
            let tally = if change.item == Item::Method {
                &mut methods
            } else {
                &mut classes
            };
            *match change.kind {
                ChangeKind::Added => &mut tally.added,
                ChangeKind::Removed => &mut tally.removed,
                _ => &mut tally.changed,
            } += 1;
        }
        let dexes: Vec<_> = diff.pairs().iter().map(DexChange::new).collect();
        let same_frame = before.profile_version == after.profile_version
            && metadata == MetadataChange::Same
            && !diff.reordered();
        Self {
            identical: same_frame
                && methods.total() + classes.total() == 0
                && dexes.iter().all(|dex| dex.describe().is_none()),
            before,
            after,
            compared_by: if diff.by_name() { "name" } else { "index" },
            reordered: diff.reordered(),
            metadata: match metadata {
                MetadataChange::Same => "same",
                MetadataChange::Order => "reordered",
                MetadataChange::Added => "added",
                MetadataChange::Removed => "removed",
                _ => "changed",
            },
            dexes,
            methods,
            classes,
            changes: Lazy::new(|| diff.changes().map(Change::new)),
        }
    }

    /// Everything but content, as headings with what differs under each.
    pub(super) fn frame(&self) -> Vec<(&'static str, Vec<String>)> {
        let mut lines: Vec<_> = self.dexes.iter().filter_map(DexChange::describe).collect();
        let [before, after] =
            [&self.before, &self.after].map(|side| side.profile_version.unwrap_or("empty"));
        lines.extend((before != after).then(|| ("version", format!("{before} -> {after}"))));
        lines.extend(self.reordered.then(|| {
            (
                "order",
                "the entries are listed in another order".to_owned(),
            )
        }));
        lines.extend((self.metadata != "same").then(|| ("metadata", self.metadata.to_owned())));
        let under = |heading| {
            (
                heading,
                lines
                    .iter()
                    .filter(|(own, _)| *own == heading)
                    .map(|(_, line)| line.clone())
                    .collect::<Vec<_>>(),
            )
        };
        let all = [
            "version",
            "dex files",
            "keys",
            "checksums",
            "order",
            "metadata",
        ]
        .map(under);
        all.into_iter()
            .filter(|(heading, lines)| {
                !lines.is_empty() || ["checksums", "order"].contains(heading)
            })
            .collect()
    }

    /// Whether indices of different dex files were compared.
    pub(super) fn is_doubtful(&self) -> bool {
        self.compared_by == "index" && self.dexes.iter().any(|dex| dex.checksum_changed)
    }

    pub(super) fn write_text(&self, with_changes: bool, out: &mut dyn Write) -> io::Result<()> {
        if self.identical {
            return writeln!(out, "the profiles are identical");
        }
        for (heading, lines) in self.frame() {
            writeln!(
                out,
                "{heading}:{}",
                if lines.is_empty() { " same" } else { "" }
            )?;
            lines
                .iter()
                .try_for_each(|line| writeln!(out, "  {line}"))?;
        }
        let (methods, classes, by) = (&self.methods, &self.classes, self.compared_by);
        if methods.total() + classes.total() == 0 {
            writeln!(out, "content: same, by {by}")?;
        } else {
            writeln!(out, "content, by {by}:")?;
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
        for change in self
            .changes
            .iter()
            .take(if with_changes { usize::MAX } else { 0 })
        {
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
