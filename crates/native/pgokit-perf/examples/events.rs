//! Prints the events of a `perf.data` file or a perf script.

use pgokit_perf::{Event, data, script};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let bytes = std::fs::read(std::env::args_os().nth(1).ok_or("usage: events FILE")?)?;
    let print = |event: Event<'_>| match event {
        Event::Map(map) => println!(
            "{} maps {} at {:x}",
            map.pid,
            map.path.escape_ascii(),
            map.address
        ),
        _ => println!("{event:x?}"),
    };
    match data::is_perf_data(&bytes) {
        true => data::read(&bytes, print)?,
        false => script::read(&bytes[..], print)?,
    };
    Ok(())
}
