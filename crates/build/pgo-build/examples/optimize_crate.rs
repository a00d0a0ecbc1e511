//! Optimises a crate's program, and says what that gained.
//!
//! `cargo run -p pgo-build --example optimize_crate -- path/to/Cargo.toml ARGS`

use pgo_build::{CargoProject, Event, Observer, Options, Workload, optimize};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut args = std::env::args_os().skip(1);
    let manifest = args.next().ok_or("usage: optimize_crate MANIFEST [ARGS]")?;
    let project = CargoProject::new().manifest_path(manifest);
    let observer = Observer::new(|event| {
        if let Event::Step(step) = event {
            eprintln!("{step}");
        }
    });
    let options = Options::new()
        .train(Workload::Arguments(args.collect()))
        .observer(observer);

    let outcome = optimize(&project.into(), &options)?;
    for candidate in &outcome.candidates {
        if let Some(comparison) = &candidate.comparison {
            println!(
                "{}: {:.3} times as fast",
                candidate.method, comparison.speed_up.ratio
            );
        }
    }
    println!("{}", outcome.program.display());
    Ok(())
}
