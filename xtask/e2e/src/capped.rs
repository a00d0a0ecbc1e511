//! Running a tool on input that is past a limit, or small and costly, under a cap on memory.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Result, ensure};

use xtask_support::Context;
use xtask_support::measure::{Cost, measure_with};

/// One of our binaries, in a scratch folder and with 1 GB of address space.
pub(crate) struct Capped {
    pub(crate) folder: PathBuf,
    /// The file to give as standard input.
    pub(crate) stdin: &'static str,
    binary: PathBuf,
}

impl Capped {
    pub(crate) fn new(context: &Context, binary: &str) -> Result<Self> {
        Ok(Self {
            folder: context.scratch(&format!("{binary}-limits"))?,
            stdin: "/dev/null",
            binary: context.bin(binary)?,
        })
    }

    /// Writes the file `name`: `head`, then `item` for each number below `count`.
    pub(crate) fn generate(
        &self,
        name: &str,
        head: &str,
        count: u64,
        item: impl Fn(&mut dyn Write, u64) -> io::Result<()>,
    ) -> Result<()> {
        let mut out = BufWriter::new(File::create(self.folder.join(name))?);
        out.write_all(head.as_bytes())?;
        (0..count).try_for_each(|number| item(&mut out, number))?;
        Ok(out.flush()?)
    }

    /// The cost of a run that exits with `code`, and all that it printed.
    fn run(&self, args: &str, code: i32) -> Result<(Cost, String)> {
        let (mut shell, printed) = (Command::new("sh"), self.folder.join("printed"));
        shell
            .current_dir(&self.folder)
            .args([
                "-c",
                "ulimit -v 1000000; exec \"$@\" <\"$0\" 2>&1",
                self.stdin,
            ])
            .arg(&self.binary)
            .args(args.split_whitespace());
        let cost = measure_with(&shell, &printed, |found| found == code)?;
        Ok((cost, fs::read_to_string(printed)?))
    }

    /// The cost of a run as on a machine of many cores, and its messages. The cap would limit the
    /// threads, so there is none. An output may have gigabytes, so its pipe closes after 50 MB.
    pub(crate) fn on_many_cores(&self, args: &str) -> Result<(Cost, String)> {
        let script = r#""$0" -j 16 "$@" 2>messages | head -c 50000000 >/dev/null"#;
        let mut shell = Command::new("bash");
        shell
            .current_dir(&self.folder)
            .args(["-o", "pipefail", "-c", script])
            .arg(&self.binary)
            .args(args.split_whitespace());
        let cost = measure_with(&shell, &self.folder.join("printed"), |code| code <= 1)?;
        let messages = fs::read(self.folder.join("messages"))?;
        Ok((cost, String::from_utf8_lossy(&messages).into_owned()))
    }

    /// Checks that a run fails with `message`, and prints what that took.
    pub(crate) fn refuses(&self, case: &str, args: &str, message: &str) -> Result<()> {
        let (cost, printed) = self.run(args, 1)?;
        ensure!(printed.contains(message), "{case}: {printed}");
        println!(
            "{case}: refused in {:.2} s of CPU and {:.0} MiB",
            cost.cpu, cost.peak_mib
        );
        Ok(())
    }

    /// Checks that a run exits with `code` within the 32 MiB that an input under 1 kB may take.
    pub(crate) fn stays_small(&self, args: &str, code: i32) -> Result<()> {
        let peak = self.run(args, code)?.0.peak_mib;
        ensure!(peak <= 32.0, "{args} took {peak:.0} MiB");
        println!("{args}: {peak:.0} MiB");
        Ok(())
    }
}
