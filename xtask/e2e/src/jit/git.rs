//! Generated trees: figures against the generator's, line counts against git's.

use anyhow::{Result, ensure};

use xtask_support::Context;
use xtask_support::jit::{analyze, check_truth, generated};
use xtask_support::shell::debian;

pub(crate) fn against_git(context: &Context) -> Result<()> {
    for shape in ["asm", "spmi"] {
        let folder = generated(context, shape, 20)?;
        let report = String::from_utf8(analyze(context, &folder)?.output()?.stdout)?;
        check_truth(&folder, &report)?;
        let rows: Vec<_> = report
            .lines()
            .filter_map(|line| line.strip_suffix(" diffs")?.split_once(" had "))
            .collect();
        ensure!(!rows.is_empty(), "no file changed in text only");
        for (name, ours) in rows {
            let mut git = debian("git", "git")?;
            git.current_dir(&folder)
                .args(["diff", "--no-index", "--minimal", "--numstat"]);
            let counts = String::from_utf8(
                git.args([format!("base/{name}"), format!("diff/{name}")])
                    .output()?
                    .stdout,
            )?;
            let theirs = counts
                .split('\t')
                .take(2)
                .map(str::parse::<u64>)
                .sum::<Result<u64, _>>()?;
            ensure!(
                ours == theirs.to_string(),
                "{name}: we count {ours} changed lines, git {theirs}"
            );
        }
    }
    Ok(())
}
