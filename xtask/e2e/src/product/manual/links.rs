//! The links between the manual's pages.

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};

use xtask_support::Context;

pub(crate) fn check(context: &Context) -> Result<()> {
    let mut broken = Vec::new();
    let mut pages = super::pages(context)?;
    pages.push(context.root.join("CHANGELOG.md"));
    for page in pages {
        let text = fs::read_to_string(&page)?;
        let after_brackets = text.split("](").skip(1);
        for (link, _) in after_brackets.filter_map(|rest| rest.split_once(')')) {
            if !link.starts_with("https://") && !leads_somewhere(&page, link) {
                broken.push(format!("{}: {link}", page.display()));
            }
        }
    }
    ensure!(broken.is_empty(), "broken links:\n{}", broken.join("\n"));
    Ok(())
}

fn leads_somewhere(page: &Path, link: &str) -> bool {
    let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
    let target = match file {
        "" => page.to_owned(),
        _ => page.with_file_name(file),
    };
    if anchor.is_empty() {
        return target.exists();
    }
    let text = fs::read_to_string(target).unwrap_or_default();
    let mut headings = text.lines().filter(|line| line.starts_with('#'));
    headings.any(|heading| anchor_of(heading) == anchor)
}

/// The anchor that GitHub gives a heading.
fn anchor_of(heading: &str) -> String {
    let title = heading.trim_start_matches('#').trim().to_lowercase();
    let mut anchor = title.replace(' ', "-");
    anchor.retain(|c| c.is_alphanumeric() || c == '-' || c == '_');
    anchor
}
