//! Recordings, and the binaries that they are of.

use std::sync::LazyLock;

use pgokit_binary::{Binary, Image};
use pgokit_perf::Event;
use sample_profgen::{Collector, Counts, Options};

use crate::inputs::read;

static DEMO: LazyLock<Vec<u8>> = LazyLock::new(|| read("demo/app"));
static CALC: LazyLock<Vec<u8>> = LazyLock::new(|| read("fuzz/elf/calc"));
static CALC_SCRIPT: LazyLock<Vec<u8>> = LazyLock::new(|| read("fuzz/perf-script/calc"));
/// The start of a real recording, which is enough to have samples.
static DEMO_DATA: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let mut data = read("demo/perf.data");
    let start = u64::from_le_bytes(*data[40..].first_chunk().expect("it has a header")) as usize;
    let next_record = |&at: &usize| {
        Some(at + usize::from(u16::from_le_bytes(*data.get(at + 6..)?.first_chunk()?)))
    };
    let end = std::iter::successors(Some(start), next_record)
        .take(80)
        .last()
        .unwrap_or(start);
    data.truncate(end);
    // The header's size of the data, and its bitmap of the sections that followed the data.
    data[48..56].copy_from_slice(&((end - start) as u64).to_le_bytes());
    data[72..104].fill(0);
    data
});

/// Makes a profile of the binary `elf` from the events that `play` gives.
fn generate(elf: &[u8], play: impl FnOnce(&mut dyn FnMut(Event<'_>)) -> bool) {
    let image = Image::from_bytes(elf.to_vec());
    let Ok(binary) = Binary::parse(&image) else {
        return;
    };
    let mut collector = Collector::new(binary, &[b"app", b"calc"], &Options::default());
    if play(&mut |event| collector.add(event)) {
        let _ = collector.finish().and_then(Counts::into_profile);
    }
}

pub(crate) fn script(data: &[u8]) {
    generate(&CALC, |sink| pgokit_perf::script::read(data, sink).is_ok());
    let image = Image::from_bytes(CALC.clone());
    let binary = Binary::parse(&image).expect("the fixtures are sound");
    let _ =
        Counts::read_unsymbolized(binary, data, &Options::default()).and_then(Counts::into_profile);
}

pub(crate) fn data(data: &[u8]) {
    generate(&DEMO, |sink| pgokit_perf::data::read(data, sink).is_ok());
}

pub(crate) fn data_seeds() -> Vec<Vec<u8>> {
    vec![DEMO_DATA.clone(), read("demo/perf.data")]
}

pub(crate) fn elf(data: &[u8]) {
    generate(data, |sink| {
        pgokit_perf::script::read(&CALC_SCRIPT[..], sink).is_ok()
    });
    generate(data, |sink| {
        pgokit_perf::data::read(&DEMO_DATA, sink).is_ok()
    });
    let _ = code_layout::Symbols::from_elf(data);
}
