//! From a minute's run of a real, large program to its profile.
//!
//! The program is Debian's OpenJDK, whose `libjvm.so` has some 360 MB of debug info, compressed in a
//! file of its own. It compiles every Java method before the first call, so it spends its time in
//! that library's JIT compiler.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context as _, Result, ensure};

use crate::floor::Floor;
use xtask_support::Context;
use xtask_support::measure::{measure, median, print_header};
use xtask_support::shell::{Run, debian};

const HOME: &str = "usr/lib/jvm/java-17-openjdk-amd64";

/// Unpacks the packages here. Their links into `/etc` are made to stay within the copy.
const FETCH: &str = r#"
apt-get download openjdk-17-jre-headless openjdk-17-dbg
for package in *.deb; do dpkg-deb --extract "$package" .; rm "$package"; done
find usr -lname '/etc/*' | while read -r link; do ln -sfn "$PWD$(readlink "$link")" "$link"; done
echo 'class Hello { public static void main(String[] args) {} }' > Hello.java"#;

/// Runs for a minute, and then leaves the file `ended`.
const WORKLOAD: &str = r#"
timeout 60 sh -c 'while "$JAVA" -Xcomp -XX:-TieredCompilation -XX:+UseSerialGC Hello.java; do :; done'
[ $? = 124 ] && : > ended"#;

pub(crate) struct Jvm {
    folder: PathBuf,
}

impl Jvm {
    pub(crate) fn fetch(context: &Context) -> Result<Self> {
        let folder = context.cache("profgen/jvm")?;
        if !folder.join("Hello.java").exists() {
            let mut shell = debian("sh", "dash")?;
            shell.args(["-ec", FETCH]).current_dir(&folder).capture()?;
        }
        Ok(Self { folder })
    }

    fn library(&self) -> PathBuf {
        self.folder.join(HOME).join("lib/server/libjvm.so")
    }

    fn debug_folder(&self) -> PathBuf {
        self.folder.join("usr/lib/debug")
    }

    fn debug_file(&self) -> Result<PathBuf> {
        let mut readelf = debian("llvm-readelf-22", "llvm-22")?;
        let notes = readelf.arg("--notes").arg(self.library()).read()?;
        let (_, rest) = notes.split_once("Build ID: ").context("no build id")?;
        let id = rest.lines().next().unwrap_or_default();
        let name = format!(".build-id/{}/{}.debug", &id[..2], &id[2..]);
        Ok(self.debug_folder().join(name))
    }

    /// Makes `recorder` run the workload.
    fn add_workload(&self, recorder: &mut Command) {
        recorder
            .args(["--", "sh", "-c", WORKLOAD])
            .env("JAVA", self.folder.join(HOME).join("bin/java"))
            .current_dir(&self.folder);
    }

    /// What `perf record` makes of the workload. It is made only once.
    fn recording(&self) -> Result<PathBuf> {
        let path = self.folder.join("perf.data");
        if !path.exists() {
            let mut perf = debian("perf", "linux-perf")?;
            perf.args(["record", "--event=cpu-clock:u", "--output=partial.data"]);
            self.add_workload(&mut perf);
            perf.capture()?;
            fs::rename(self.folder.join("partial.data"), &path)?;
        }
        Ok(path)
    }

    /// The arguments of `sampleprof` that convert the recording, but for the output.
    pub(crate) fn gen_args(&self) -> Result<Vec<PathBuf>> {
        Ok(vec![
            "gen".into(),
            "--binary".into(),
            self.library(),
            "--debug-file-directory".into(),
            self.debug_folder(),
            "--perfdata".into(),
            self.recording()?,
        ])
    }

    /// The largest section is one zlib stream, so no second core helps with it. The others fit
    /// beside it.
    fn seconds_to_inflate(&self, context: &Context, work: &Path) -> Result<f64> {
        let program = work.join("inflate_section");
        debian("cc", "gcc libdeflate-dev")?
            .arg(
                context
                    .root
                    .join("xtask/bench/src/profgen/inflate_section.c"),
            )
            .args(["-O2", "-ldeflate", "-o"])
            .arg(&program)
            .run()?;
        let printed = Command::new(program).arg(self.debug_file()?).read()?;
        Ok(printed.trim().parse()?)
    }
}

/// Fails unless `profile` has the register allocator, where the workload spends most.
fn ensure_plausible(context: &Context, profile: &Path) -> Result<()> {
    let mut merge = Command::new(context.bin("sampleprof")?);
    let text = merge.args(["merge", "--text"]).arg(profile).read()?;
    ensure!(
        text.contains("\n_ZN12PhaseChaitin"),
        "the profile lacks the JIT compiler"
    );
    Ok(())
}

/// `gen` on a recording by perf. llvm-profgen needs branch records, so there is no peer.
pub(crate) fn convert(context: &Context) -> Result<()> {
    let jvm = Jvm::fetch(context)?;
    let work = context.scratch("profgen-jvm")?;
    let profile = work.join("jvm.prof");
    let mut convert = Command::new(context.bin("sampleprof")?);
    convert.args(jvm.gen_args()?).arg("--output").arg(&profile);
    let cost = median(5, || measure(&convert))?;
    ensure_plausible(context, &profile)?;
    let inputs = [jvm.recording()?, jvm.library(), jvm.debug_file()?];
    let floor = Floor {
        inflate: jvm.seconds_to_inflate(context, &work)?,
        ..Floor::of(&inputs.each_ref().map(PathBuf::as_path), &profile)?
    };
    print_header(&["job", "time", "CPU", "floor", "times the floor", "memory"]);
    println!(
        "| perf.data of the JVM | {:.2} s | {:.2} s | {floor} | {:.1} | {:.0} MiB |",
        cost.wall,
        cost.cpu,
        cost.wall / floor.total(),
        cost.peak_mib
    );
    Ok(())
}

/// How long `record` goes on after the program has ended.
pub(crate) fn wait(context: &Context) -> Result<()> {
    let jvm = Jvm::fetch(context)?;
    let profile = context.scratch("profgen-wait")?.join("jvm.prof");
    let mut record = Command::new(context.bin("sampleprof")?);
    record.args(["record", "--output"]).arg(&profile);
    record.arg("--debug-file-directory").arg(jvm.debug_folder());
    jvm.add_workload(&mut record);
    let cost = measure(&record)?;
    let wait = jvm.folder.join("ended").metadata()?.modified()?.elapsed()?;
    ensure_plausible(context, &profile)?;
    print_header(&["job", "in all", "wait (under 2 s)", "memory"]);
    println!(
        "| recording the JVM | {:.1} s | {:.2} s | {:.0} MiB |",
        cost.wall,
        wait.as_secs_f64(),
        cost.peak_mib
    );
    Ok(())
}
