//! The page-aware order beside the recorded peers, on the layout kit's programs.

use std::fs;
use std::process::Command;

use anyhow::{Context as _, Result};

use xtask_support::Context;
use xtask_support::measure::print_header;
use xtask_support::shell::{Run, python};

/// Each metric's name in the scorer's output, and its column in `peers.tsv`.
const METRICS: [(&str, usize); 3] = [("far_test", 4), ("itlb", 6), ("pages", 5)];
const SHOWN: [&str; 5] = [
    "original",
    "pettis-hansen",
    "lld-hfsort",
    "lld-cdsort",
    "bolt-cdsort",
];

pub(crate) fn run(context: &Context) -> Result<()> {
    let (kit, folder) = (context.kit("layout")?, context.scratch("layout-peers")?);
    let peers = fs::read_to_string(kit.join("peers.tsv"))?;
    let peers: Vec<Vec<&str>> = peers
        .lines()
        .skip(1)
        .map(|line| line.split('\t').collect())
        .collect();
    let score = || python(&kit.join("score.py"));
    print_header(
        &[
            &["program", "page"],
            &SHOWN[..],
            &["ours", "far calls / best", "iTLB / best", "pages / best"],
        ]
        .concat(),
    );
    for (page, label) in [("4096", "4 KiB"), ("65536", "64 KiB")] {
        let programs: Vec<_> = peers
            .chunk_by(|a, b| a[..2] == b[..2])
            .filter(|rows| rows[0][1] == page)
            .collect();
        let mut means = [1.0; 3];
        for rows in &programs {
            let data = kit.join("data").join(rows[0][0]);
            score()?.arg("unpack").args([&data, &folder]).run()?;
            let mut order = Command::new(context.bin("codelayout")?);
            order.current_dir(&folder).args([
                "order",
                "--symbols",
                "symbols.tsv",
                "--calls",
                "train.calls",
                "-o",
                "order",
                "--page-size",
                page,
            ]);
            order.capture()?;
            let scores = score()?
                .arg("score")
                .arg(&data)
                .arg(folder.join("order"))
                .read()?;
            let line = scores
                .lines()
                .find(|line| line.starts_with(&format!("page={page} ")))
                .context("no score")?;
            let ours = |metric: &str| {
                line.split(' ')
                    .find_map(|word| word.strip_prefix(metric)?.strip_prefix('=')?.parse().ok())
                    .unwrap_or(f64::NAN)
            };
            let of = |row: &Vec<&str>, column: usize| row[column].parse().unwrap_or(f64::NAN);
            let mut cells: Vec<_> = SHOWN
                .iter()
                .map(|&peer| {
                    rows.iter()
                        .find(|row| row[2] == peer)
                        .map_or("".into(), |row| format!("{:.1}", of(row, 4)))
                })
                .collect();
            cells.push(format!("**{:.1}**", ours("far_test")));
            for (mean, (metric, column)) in means.iter_mut().zip(METRICS) {
                let best = rows
                    .iter()
                    .filter(|row| row[2] != "bound")
                    .map(|row| of(row, column))
                    .fold(f64::INFINITY, f64::min);
                *mean *= (ours(metric) / best).powf(1.0 / programs.len() as f64);
                cells.push(format!("{:.2}", ours(metric) / best));
            }
            println!("| {} | {label} | {} |", rows[0][0], cells.join(" | "));
        }
        println!(
            "| geometric mean | {label} |{} {} |",
            " |".repeat(SHOWN.len() + 1),
            means.map(|mean| format!("**{mean:.3}**")).join(" | ")
        );
    }
    Ok(())
}
