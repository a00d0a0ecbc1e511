//! What the programs of `cargo xtask dist` gain over a plain build, on inputs that they were not
//! trained on.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context as _, Result, ensure};

use crate::profgen::jvm::Jvm;
use crate::profgen::speed;
use xtask_support::measure::print_header;
use xtask_support::shell::{Run, python};
use xtask_support::{Context, art, jit, sample};

/// A row's name, and a line for `sh` in which `$1` and so on stand for the paths.
struct Job {
    name: String,
    line: String,
    paths: Vec<PathBuf>,
}

fn job(name: &str, line: &str, paths: Vec<PathBuf>) -> Job {
    Job {
        name: name.to_owned(),
        line: line.to_owned(),
        paths,
    }
}

fn jobs(context: &Context, work: &Path) -> Result<Vec<Job>> {
    let merge = |name, flags: &str, input| -> Result<Job> {
        let line = format!(r#"sampleprof merge {flags} "$1" -o out"#);
        Ok(job(name, &line, vec![sample::generated(context, input)?]))
    };
    let mut jobs = vec![
        merge("merge, text to extbinary", "", "flat --mb=200")?,
        merge("merge, 50 shards", "", "flat --shards=50 --mb=200")?,
        merge("merge, trim", crate::sample::TRIM, "cs --probes --mb=200")?,
    ];
    let mut conversions = speed::script_jobs(context)?;
    conversions.push(speed::large_job(context)?);
    for conversion in conversions {
        jobs.push(job(
            &format!("gen, {}", conversion.name),
            r#"sampleprof gen --binary "$1" --perfscript "$2" -o out"#,
            vec![conversion.binary, conversion.script],
        ));
    }
    let layout = context.kit("layout")?;
    python(&layout.join("score.py"))?
        .arg("unpack")
        .args([&layout.join("data/node"), work])
        .run()?;
    jobs.extend([
        job(
            "gen, perf.data of the JVM",
            r#"sampleprof "$@" -o out"#,
            Jvm::fetch(context)?.gen_args()?,
        ),
        job(
            "instrprof merge",
            r#"instrprof merge "$1" -o out"#,
            vec![crate::instr::generated_runs(context)?],
        ),
        job(
            "artprof merge",
            r#"artprof merge -f "$1/good.txt" -o out"#,
            vec![art::fleet(context, "--count 3000 --version 010")?],
        ),
        job(
            "codelayout order, Node.js",
            "codelayout order --symbols symbols.tsv --calls train.calls --page-size 4096 -o out",
            Vec::new(),
        ),
        job(
            "jit-analyze",
            r#"jit-analyze --base "$1/base" --diff "$1/diff" > out || [ $? = 255 ]"#,
            vec![jit::generated(context, "asm", 1000)?],
        ),
    ]);
    Ok(jobs)
}

pub(crate) fn gain(context: &Context) -> Result<()> {
    let trained = context.cache("dist-trained")?;
    ensure!(
        trained.join("pgokit").exists(),
        "run `cargo xtask dist linux` first"
    );
    let pgokit = context.bin("pgokit")?;
    let plain = pgokit.parent().context("no folder")?;
    let work = context.scratch("dist-gain")?;
    let jobs = jobs(context, &work)?;
    print_header(&["job", "speed-up", "99% interval", "verdict"]);
    for job in jobs {
        let mut compare = Command::new(&pgokit);
        compare.args(["compare", "--quiet", "--budget=8", "--json=-"]);
        compare.current_dir(&work);
        compare.env("PLAIN", plain).env("TRAINED", &trained);
        let mut arguments = String::new();
        for (index, path) in job.paths.iter().enumerate() {
            compare.env(format!("PATH_{index}"), path);
            arguments += &format!(r#" "$PATH_{index}""#);
        }
        // `compare` fails if the two checksums differ.
        for side in ["PLAIN", "TRAINED"] {
            let line = &job.line;
            compare.arg(format!(
                r#"set -e --{arguments}; rm -f out; "${side}"/{line} > /dev/null; cksum out"#
            ));
        }
        let report: serde_json::Value = serde_json::from_str(&compare.read()?)?;
        let figure = |name: &str| report[name].as_f64().context("no figure");
        println!(
            "| {} | {:.2}× | {:.2} to {:.2} | {} |",
            job.name,
            figure("speed_up")?,
            figure("low")?,
            figure("high")?,
            report["verdict"].as_str().unwrap_or_default()
        );
    }
    Ok(())
}
