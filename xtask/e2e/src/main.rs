//! `cargo xtask e2e`: our tools together with real compilers, linkers, runtimes and a browser.

mod art;
mod capped;
mod fleet;
mod instr;
mod jit;
mod layout;
mod product;
mod profgen;
mod sample;

use xtask_support::jobs::{self, Job};

const JOBS: &[Job] = &[
    ("sample-clang", sample::compilers::clang_applies_each_format),
    ("sample-gcc", sample::compilers::gcc_sees_the_counts),
    ("sample-llvm", sample::parity::check),
    ("sample-limits", sample::limits::refusals),
    ("sample-memory", sample::limits::small_inputs),
    ("profgen-llvm", profgen::parity::check),
    ("profgen-clang", profgen::recording::with_clang),
    ("profgen-clang-versions", profgen::clang_versions::check_all),
    ("profgen-gcc", profgen::recording::with_gcc),
    ("profgen-gcc-versions", profgen::gcc_versions::check_all),
    ("profgen-cargo", profgen::recording::with_cargo),
    ("profgen-libraries", profgen::recording::with_libraries),
    ("instr-clang", instr::with_clang),
    ("instr-rustc", instr::with_rustc),
    ("art-libart", art::libart::check),
    ("art-limits", art::limits::check),
    ("layout-limits-large", layout::limits::large),
    ("layout-limits-small", layout::limits::small),
    ("layout-relink-shop", layout::relink::shop),
    ("layout-relink-lua", layout::relink::lua),
    ("layout-startup-linkers", layout::startup::linkers),
    ("layout-startup-recipes", layout::startup::recipes),
    ("layout-startup-temporal", layout::startup::temporal),
    ("jit-git", jit::git::against_git),
    ("jit-limits-large", jit::limits::large),
    ("jit-limits-small", jit::limits::small),
    ("fleet-lint", fleet::lint),
    ("fleet-cluster", fleet::cluster),
    ("product-browser", product::browser::check),
    ("product-browser-tests", product::browser::tests),
    ("product-libraries", product::libraries::check),
    ("product-manual-commands", product::manual::run_commands),
    ("product-manual-links", product::manual::check_links),
    ("product-install-git", product::install::from_git),
    ("product-install-archive", product::install::from_archive),
    ("product-install-packages", product::packages::check),
];

fn main() -> anyhow::Result<()> {
    jobs::main(JOBS)
}
