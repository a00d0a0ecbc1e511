//! Checks of the product as a whole: its pages, its README, and the ways to install and depend on it.

mod browser;
mod dist;
mod install;
mod libraries;
mod readme;

use crate::family::Family;

pub(crate) use self::dist::dist;

pub(crate) const FAMILY: Family = Family {
    name: "product",
    e2e: &[
        ("product-browser", browser::check),
        ("product-readme", readme::check),
        ("product-libraries", libraries::check),
        ("product-install-git", install::from_git),
        ("product-install-archive", install::from_archive),
    ],
    benches: &[("product-pages", browser::large_pages)],
    fixtures: None,
    recordings: None,
};
