//! Cold starts of the links that `layout-startup-pages` has made.

#[cfg(target_os = "linux")]
mod cache;

use anyhow::Result;
use xtask_support::Context;

#[cfg(not(target_os = "linux"))]
pub(crate) fn run(_: &Context) -> Result<()> {
    anyhow::bail!("this benchmark needs Linux")
}

#[cfg(target_os = "linux")]
pub(crate) fn run(context: &Context) -> Result<()> {
    use self::cache::{Binary, Kept, Start};
    use super::programs::{Program, RECIPES};
    use super::run_time::speed_up;
    use super::startup::LINKS;
    use xtask_support::measure::print_header;

    const ROUNDS: usize = 12;
    let mut rows = LINKS
        .map(|(link, title)| (link, title, Kept::Nothing))
        .to_vec();
    // These bound what any order of the read-only data, or of anything, could gain.
    rows.push((
        "ours",
        "ours, with `.rodata` in the cache",
        Kept::ReadOnlyData,
    ));
    rows.push(("ours", "ours, with all in the cache", Kept::All));

    print_header(&[
        "program",
        "order",
        "major faults",
        "resident code",
        "cold start",
        "speed-up",
    ]);
    for recipe in RECIPES {
        let program = Program::open(context, recipe)?;
        let binaries = rows
            .iter()
            .map(|(link, ..)| Binary::open(&program.binary(link)));
        let binaries = binaries.collect::<Result<Vec<_>>>()?;
        let mut starts = vec![Vec::new(); rows.len()];
        for round in 0..ROUNDS {
            for arguments in recipe.test {
                // Taking turns spreads any drift of the machine over all orders.
                for turn in 0..rows.len() {
                    let row = (round + turn) % rows.len();
                    let (link, _, kept) = rows[row];
                    starts[row].push(binaries[row].start(program.command(link, arguments), kept)?);
                }
            }
        }
        let seconds =
            |starts: &[Start]| starts.iter().map(|start| start.seconds).collect::<Vec<_>>();
        for ((_, title, _), own) in rows.iter().zip(&starts) {
            let mean =
                |figure: fn(&Start) -> f64| own.iter().map(figure).sum::<f64>() / own.len() as f64;
            println!(
                "| {} | {title} | {:.0} | {:.1} MB | {:.1} ms | {} |",
                recipe.name,
                mean(|start| start.major_faults),
                mean(|start| start.resident_code) / 1e6,
                mean(|start| start.seconds) * 1e3,
                speed_up(&seconds(&starts[0]), &seconds(own)),
            );
        }
    }
    Ok(())
}
