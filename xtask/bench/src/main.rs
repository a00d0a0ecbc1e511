//! `cargo xtask bench`: whole commands timed beside their peers, as tables for the docs.

mod art;
mod dist;
mod fleet;
mod floor;
mod growth;
mod instr;
mod jit;
mod layout;
mod optimize;
mod pages;
mod profgen;
mod quality;
mod sample;
mod sources;

use xtask_support::jobs::{self, Job};

const JOBS: &[Job] = &[
    ("optimize-gain", optimize::gain),
    ("optimize-verdicts", optimize::verdicts),
    ("optimize-carry", optimize::carry),
    ("sample-merge", sample::beside_llvm),
    ("sample-scaling", sample::scaling),
    ("sample-many", sample::many_inputs),
    ("profgen-scripts", profgen::speed::scripts),
    ("profgen-large", profgen::speed::large),
    ("profgen-scaling", profgen::speed::scaling),
    ("profgen-jvm", profgen::jvm::convert),
    ("profgen-wait", profgen::jvm::wait),
    ("record-counts", quality::estimates::run),
    ("record-beliefs", quality::beliefs::run),
    ("record-gain", quality::gain::run),
    ("record-overhead", quality::overhead::run),
    ("instr-large", instr::generated),
    ("instr-rust", instr::rust_coverage),
    ("instr-many", instr::many_inputs),
    ("art-merge", art::commands::merge),
    ("art-scaling", art::commands::scaling),
    ("art-many", art::commands::many_inputs),
    ("art-compile", art::commands::compile),
    ("art-saver", art::commands::saver),
    ("layout-peers", layout::peers::run),
    ("layout-speed", layout::speed::order),
    ("layout-startup-pages", layout::startup::pages),
    ("layout-startup-cold", layout::cold::run),
    ("layout-startup-next", layout::startup::next_release),
    ("layout-tracing", layout::speed::tracing),
    ("layout-steady-links", layout::run_time::link),
    ("layout-steady-time", layout::run_time::time),
    ("jit-asm", |context| jit::run(context, "asm")),
    ("jit-spmi", |context| jit::run(context, "spmi")),
    ("jit-scaling", jit::scaling),
    ("fleet-art", fleet::bench_art),
    ("fleet-sample", fleet::bench_sample),
    ("dist-gain", dist::gain),
    ("product-pages", pages::large_pages),
];

fn main() -> anyhow::Result<()> {
    jobs::main(JOBS)
}
