//! Checks of the product as a whole: its pages, its README, and the ways to install and depend on it.

pub(crate) mod browser;
pub(crate) mod install;
pub(crate) mod libraries;
pub(crate) mod packages;
pub(crate) mod readme;
