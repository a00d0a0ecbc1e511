//! From a program and a way to the build that has the profile.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use sample_profgen::pgokit_binary::Compiler;
use sample_profgen::{Anchors, Toolchain};
use xtask_support::measure::measure;
use xtask_support::shell::{Run, debian};
use xtask_support::toolchain::flags_of;

use super::exact::Exact;
use super::programs::Program;
use super::way::{Evidence, Way};
use super::workshop::{Build, Workshop, fingerprint};

pub(super) struct Trainer<'a> {
    pub(super) shop: &'a Workshop<'a>,
    pub(super) program: &'a Program,
    /// Flags for the last build alone.
    pub(super) last_flags: Vec<String>,
}

impl<'a> Trainer<'a> {
    pub(super) fn new(shop: &'a Workshop<'a>, program: &'a Program) -> Self {
        // These have clang note what it believes in a section of its own, and change no code.
        let last_flags = match shop.producer(program).compiler {
            Compiler::Clang => {
                "-fbasic-block-address-map -mllvm -pgo-analysis-map=func-entry-count,bb-freq,br-prob"
            }
            _ => "",
        };
        Self {
            shop,
            program,
            last_flags: last_flags.split_whitespace().map(str::to_owned).collect(),
        }
    }

    fn compiler(&self) -> Compiler {
        self.shop.producer(self.program).compiler
    }

    fn toolchain(&self, anchors: Option<Anchors>) -> Toolchain {
        let toolchain = Toolchain::new(self.shop.producer(self.program));
        anchors.map_or(toolchain.best_anchors(), |anchors| {
            toolchain.anchors(anchors)
        })
    }

    /// Line tables change no code. Every build has them, so that build times compare.
    fn plain_flags(&self) -> Vec<String> {
        match self.compiler() {
            Compiler::Gcc => vec!["-g".to_owned()],
            _ => flags_of(self.toolchain(Some(Anchors::Lines)), None),
        }
    }

    /// The build that a user would record.
    pub(super) fn recorded_build(&self, way: &Way) -> Result<Build> {
        let mut flags = flags_of(self.toolchain(way.anchors), None);
        flags.extend(way.recorded_flags.iter().cloned());
        self.shop.build(self.program, &flags)
    }

    pub(super) fn build(&self, way: &Way) -> Result<Build> {
        let mut flags = match way.evidence {
            Evidence::None => {
                let flags = [self.plain_flags(), way.compiler_flags.clone()].concat();
                return self.shop.build(self.program, &flags);
            }
            Evidence::Counters => self.counter_flags(&way.compiler_flags)?,
            Evidence::Exact | Evidence::Recording(..) => {
                let mut flags = self.sample_flags(&self.recorded_build(way)?, way)?;
                for _ in 1..way.rounds_of_recording {
                    flags.extend(self.last_flags.iter().cloned());
                    flags = self.sample_flags(&self.shop.build(self.program, &flags)?, way)?;
                }
                flags
            }
        };
        flags.extend(self.last_flags.iter().cloned());
        self.shop.build(self.program, &flags)
    }

    /// The flags that apply the counts of an instrumented run.
    fn counter_flags(&self, more_flags: &[String]) -> Result<Vec<String>> {
        let folder = self.shop.folder.join(self.program.name);
        let profile = folder.join(fingerprint(format!(
            "{:?}{}",
            self.shop.producer(self.program),
            more_flags.concat()
        )));
        let raw = profile.with_extension("profraw");
        let (generate, apply) = match self.compiler() {
            Compiler::Rustc => ("-Cprofile-generate", "-Cprofile-use"),
            _ => ("-fprofile-generate", "-fprofile-use"),
        };
        let mut flags = [&self.plain_flags(), more_flags].concat();
        if self.compiler() == Compiler::Gcc {
            // GCC names its files of counts after the output, which differs between the builds.
            flags.extend(["-dumpdir".to_owned(), format!("{}/", profile.display())]);
        }
        if !profile.exists() {
            let flags = [&flags[..], &[generate.to_owned()]].concat();
            let mut training = Command::new(self.shop.build(self.program, &flags)?.binary);
            training.args(
                self.shop
                    .arguments(self.program, "train", self.program.rounds),
            );
            training.env("LLVM_PROFILE_FILE", &raw).capture()?;
        }
        if self.compiler() == Compiler::Gcc {
            flags.push(apply.to_owned());
        } else {
            let mut merge = debian("llvm-profdata-22", "llvm-22")?;
            merge.arg("merge").arg(raw).arg("-o").arg(&profile).run()?;
            flags.push(format!("{apply}={}", profile.display()));
        }
        Ok(flags)
    }

    /// The flags that apply a sample profile of `recorded`.
    fn sample_flags(&self, recorded: &Build, way: &Way) -> Result<Vec<String>> {
        let new_profile = recorded.file("prof");
        let mut generate = Command::new(self.shop.context.bin("sampleprof")?);
        generate.arg("gen").arg("--binary").arg(&recorded.binary);
        if let Evidence::Recording(flags, seconds) = way.evidence {
            let recording = self.record(recorded, flags, seconds, way.take)?;
            generate.arg("--perfdata").arg(recording);
        } else {
            let counts = recorded.file("counts");
            fs::write(&counts, self.exact(recorded)?.unsymbolized_profile())?;
            generate.args(["--mend", "--use-offset=0", "--unsymbolized-profile"]);
            generate.arg(counts);
        }
        generate.args(&way.gen_flags).arg("-o").arg(&new_profile);
        generate.capture()?;
        let profile = recorded.file(&fingerprint(fs::read(&new_profile)?));
        fs::rename(new_profile, &profile)?;
        Ok(self.flags_with(&profile, way))
    }

    fn flags_with(&self, profile: &Path, way: &Way) -> Vec<String> {
        let mut flags = flags_of(self.toolchain(way.anchors), Some(profile));
        if way.is_bare {
            let profile = profile.to_string_lossy();
            let last = flags.iter().position(|flag| flag.ends_with(&*profile));
            flags.truncate(last.map_or(0, |last| last + 1));
        }
        for option in &way.llvm_options {
            match self.compiler() {
                Compiler::Rustc => flags.push(format!("-Cllvm-args={option}")),
                _ => flags.extend(["-mllvm".to_owned(), option.clone()]),
            }
        }
        flags.extend(way.compiler_flags.iter().cloned());
        flags
    }

    /// The exact counts of `build` on the training input.
    pub(super) fn exact(&self, build: &Build) -> Result<Exact> {
        // A few rounds are enough for start-up not to matter.
        let rounds = self.program.rounds.div_ceil(3);
        Exact::count(build, &self.shop.arguments(self.program, "train", rounds))
    }

    /// A recording of about so many seconds of training. `gen` makes the same profile from it as
    /// `record` did. Each `take` is a recording of its own.
    pub(super) fn record(
        &self,
        build: &Build,
        flags: &[&str],
        seconds: u32,
        take: u32,
    ) -> Result<PathBuf> {
        let recording = build.file(&format!("{seconds}s{}-{take}.data", flags.concat()));
        if recording.exists() {
            return Ok(recording);
        }
        let trial_rounds = 6 * self.program.rounds;
        let mut trial = Command::new(&build.binary);
        trial.args(self.shop.arguments(self.program, "train", trial_rounds));
        let rounds = f64::from(seconds * trial_rounds) / measure(&trial)?.cpu;
        let unfinished = build.file("data");
        let mut record = Command::new(self.shop.context.bin("sampleprof")?);
        record.args(["record", "--timer"]).args(flags);
        record.arg("--keep").arg(&unfinished);
        record.arg("-o").arg(build.file("prof"));
        record.arg("--").arg(&build.binary);
        record.args(self.shop.arguments(self.program, "train", rounds as u32));
        let said = record.capture()?.stderr;
        for line in String::from_utf8_lossy(&said).lines() {
            if line.starts_with("used") {
                eprintln!("{}: {line}", recording.display());
            }
        }
        fs::rename(unfinished, &recording)?;
        Ok(recording)
    }
}
