//! Checks of the product as a whole: its pages, its manual, and the ways to install and depend on it.

pub(crate) mod browser;
pub(crate) mod install;
pub(crate) mod libraries;
pub(crate) mod manual;
pub(crate) mod packages;
