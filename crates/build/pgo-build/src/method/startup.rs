//! Ordering the functions of an optimised build for start-up.

use std::fs;
use std::path::Path;

use bstr::ByteSlice;
use code_layout::{
    Footprint, Layout, Order, OrderKind, OrderOptions, PageSize, Startup, Symbols, Traces,
};
use object::{Object, ObjectSection};

use super::job::{Job, Optimised, not_trained, write_profile};
use crate::elf::Code;
use crate::error::{Error, InFile, Result};
use crate::flags::Purpose;
use crate::options::{Method, Options};
use crate::outcome::StartupPages;
use crate::project::{Build, OrderFile, Ordering, Stage, Workload};

/// The workload to trace.
pub(crate) fn workload(options: &Options) -> Result<&Workload> {
    let Some(workload) = options.train.as_ref().or(options.test.as_ref()) else {
        return Err(Error::project(
            "ordering for start-up needs a workload to trace",
        ));
    };
    if options.bolt {
        return Err(Error::project(
            "BOLT would undo the order for start-up; choose one of them",
        ));
    }
    if workload.is_test_harness() {
        return Err(Error::project(
            "a test or benchmark does not start the program itself, so it shows nothing of its start-up",
        ));
    }
    Ok(workload)
}

/// The kind of order that the linker of `binary` reads. Each but GNU ld signs its output.
pub(crate) fn order_kind(binary: &Path) -> Result<OrderKind> {
    let file = fs::read(binary).in_file(binary)?;
    let elf = object::File::parse(&*file)
        .map_err(|error| Error::project(error.to_string()))
        .in_file(binary)?;
    let comment = elf
        .section_by_name(".comment")
        .and_then(|section| section.data().ok());
    let comment = comment.unwrap_or_default();
    if comment.contains_str("mold ") {
        Err(Error::project(
            "this project is linked by mold, which cannot order functions; link it with lld, gold or GNU ld",
        ))
    } else if comment.contains_str("LLD ") {
        Ok(OrderKind::Symbols)
    } else if elf.section_by_name(".note.gnu.gold-version").is_some() {
        Ok(OrderKind::Sections)
    } else {
        Ok(OrderKind::GnuScript)
    }
}

fn file_name(path: &Path) -> String {
    path.file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}

/// Traces each start of the program and its libraries in `workload`.
pub(crate) fn trace(job: &Job<'_>, build: &Build, workload: &Workload) -> Result<Traces> {
    let log = job.training_log("tracing start-up");
    let mut command = build.command(workload);
    log.redirect(&mut command)?;
    let mut options = startup_trace::Options::new();
    for path in build.files() {
        options = options.binary(path);
    }
    let outcome = startup_trace::trace(command, &options).map_err(Error::profile)?;
    log.check(outcome.status)?;
    let mut traces = outcome.traces;
    if traces.runs().len() == 0 {
        return Err(not_trained().into());
    }
    // The traces are kept, and a later build lies in another folder.
    traces.rename_files(|path| file_name(Path::new(path)));
    Ok(traces)
}

fn symbols_of(path: &Path) -> Result<Symbols> {
    let file = fs::read(path).in_file(path)?;
    Symbols::from_elf(&file)
        .map_err(Error::profile)
        .in_file(path)
}

/// One file of a build, and its traces.
struct Traced {
    name: String,
    symbols: Symbols,
    traces: Traces,
}

impl Traced {
    fn new(path: &Path, all_traces: &Traces) -> Result<Option<Self>> {
        let name = file_name(path);
        let mut traces = all_traces.clone();
        traces.retain_files(|file| file == name);
        if traces.runs().len() == 0 {
            return Ok(None);
        }
        let symbols = symbols_of(path)?;
        Ok(Some(Self {
            name,
            symbols,
            traces,
        }))
    }

    fn startup<'s>(&self, symbols: &'s Symbols) -> Result<Startup<'s>, code_layout::Error> {
        let mut startup = Startup::new(symbols);
        startup.add(&self.name, &self.traces)?;
        Ok(startup)
    }

    fn page(&self) -> PageSize {
        self.symbols.page_size().unwrap_or(PageSize::SMALL)
    }

    fn order(&self, kind: OrderKind) -> Result<Order, code_layout::Error> {
        let options = OrderOptions::new(self.page()).kind(kind);
        self.startup(&self.symbols)?.order(None, &options)
    }

    fn pages(&self, layout: &Layout<'_>) -> Result<u64, code_layout::Error> {
        let footprints = self
            .startup(layout.symbols())?
            .footprints(layout, self.page())?;
        Ok(Footprint::mean(&footprints).pages)
    }

    fn pages_before(&self) -> Result<u64, code_layout::Error> {
        self.pages(&Layout::original(&self.symbols))
    }

    fn pages_predicted(&self, order: &Order) -> Result<u64, code_layout::Error> {
        self.pages(&order.place(&self.symbols, self.symbols.base().unwrap_or(0))?)
    }

    /// The pages in the `ordered` build, unless that is stripped.
    fn pages_in(&self, ordered: &Build) -> Option<u64> {
        let path = ordered.files().find(|path| file_name(path) == self.name)?;
        self.pages(&Layout::original(&symbols_of(path).ok()?)).ok()
    }
}

/// Replaces the build of `optimised` with one that is linked in the best order for `traces`.
pub(crate) fn reorder(
    job: &Job<'_>,
    optimised: &mut Optimised,
    traces: &Traces,
) -> Result<StartupPages> {
    let mut order_files = Vec::new();
    let mut files = Vec::new();
    for path in optimised.build.files() {
        if let Some(file) = Traced::new(path, traces)? {
            let kind = order_kind(path)?;
            let order = file.order(kind).map_err(Error::profile).in_file(path)?;
            let mut text = Vec::new();
            order.write(&mut text)?;
            let order_file = OrderFile {
                target: path.file_name().unwrap_or_default().to_owned(),
                path: job.scratch(&format!("{}.order", files.len()))?,
                kind,
            };
            write_profile(&order_file.path, &text)?;
            order_files.push(order_file);
            files.push((file, order));
        }
    }
    if files.is_empty() {
        return Err(Error::project(
            "the kept trace is of no file that this build makes; optimise for start-up again",
        ));
    }
    let unordered = Code::of(&optimised.build)?;

    let title = "building with the order";
    job.options.observer.step(title);
    let (name, purpose) = match optimised.method {
        Method::Instrument => ("ord-i", Purpose::UsingCounts(&optimised.for_compiler)),
        Method::Sample => (
            "ord-s",
            Purpose::UsingSamples(&optimised.for_compiler, optimised.anchors),
        ),
    };
    optimised.build = job.workspace.build(&Stage {
        name,
        title,
        purpose,
        for_bolt: false,
        ordering: Ordering::With(&order_files),
    })?;

    let is_unchanged = Code::of(&optimised.build)? == unordered;
    let mut pages = StartupPages::default();
    for (file, order) in &files {
        let before = file.pages_before().map_err(Error::profile)?;
        let predicted = file.pages_predicted(order).map_err(Error::profile)?;
        if is_unchanged && predicted < before {
            return Err(Error::project(
                "the order changed no code; the compiler must link the program, straight to its final name",
            ));
        }
        pages.before += before;
        pages.after += file.pages_in(&optimised.build).unwrap_or(predicted);
        pages.page_size = file.page().bytes();
    }
    Ok(pages)
}
