//! The programs' sources, inputs and builds.

use std::ffi::OsString;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context as _, Result};
use sample_profgen::pgokit_binary::{Compiler, Producer};
use xtask_support::Context;
use xtask_support::measure::measure;
use xtask_support::profgen::cargo_build;
use xtask_support::shell::Run;

use super::documents::{TEST, TRAIN, documents};
use super::programs::{Language, Origin, Program};
use crate::sources::{self, Registry};

/// Where the same machine code happens to lie changes its speed by several per cent. So each build is
/// also linked this many times with random padding between its functions.
pub(super) const PLACEMENTS: usize = 24;

/// A program as one set of flags has built it.
pub(super) struct Build {
    pub(super) binary: PathBuf,
    /// The processor time that it took.
    pub(super) seconds: f64,
}

impl Build {
    /// One of the copies with random padding.
    pub(super) fn placed(&self, number: usize) -> PathBuf {
        self.file(&(number % PLACEMENTS + 1).to_string())
    }

    /// A file that belongs to this build.
    pub(super) fn file(&self, extension: &str) -> PathBuf {
        self.binary.with_added_extension(extension)
    }
}

pub(super) struct Workshop<'a> {
    pub(super) context: &'a Context,
    pub(super) folder: PathBuf,
    drivers: PathBuf,
    packages: serde_json::Value,
    /// The compiler for C and C++, from `CC`.
    cc: String,
    cc_producer: Producer,
}

/// A name for a file that changes with `value`.
pub(super) fn fingerprint(value: impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}

impl<'a> Workshop<'a> {
    /// Fetches the crates, and writes the inputs.
    pub(super) fn new(context: &'a Context) -> Result<Self> {
        let drivers = context.root.join("fixtures/programs");
        let mut metadata = context.cargo();
        metadata
            .args([
                "metadata",
                "--locked",
                "--all-features",
                "--format-version=1",
            ])
            .current_dir(drivers.join("rust"));
        let cc = std::env::var("CC").unwrap_or("clang-22".to_owned());
        let version = Command::new(&cc).arg("-dumpversion").read()?;
        let family = if cc.contains("clang") {
            "clang version"
        } else {
            "GNU C"
        };
        let shop = Self {
            context,
            folder: context.cache("quality")?,
            drivers,
            packages: serde_json::from_str(&metadata.read()?)?,
            cc_producer: Producer::parse(&format!("{family} {}", version.trim())),
            cc,
        };
        shop.write_inputs()?;
        Ok(shop)
    }

    fn write_inputs(&self) -> Result<()> {
        for (name, shape) in [("train", TRAIN), ("test", TEST)] {
            let input = |extension| self.folder.join(format!("{name}.{extension}"));
            for extension in ["sql", "js", "es5", "lua"] {
                let script = self.drivers.join(name).with_extension(extension);
                fs::copy(script, input(extension))?;
            }
            for (extension, text) in documents(&shape) {
                fs::write(input(extension), text)?;
            }
        }
        // The Markdown and the Rust are the packages' own.
        for (name, packages, end) in [
            ("train.md", "rquickjs-sys", ".md"),
            ("test.md", "libsqlite3-sys pulldown-cmark luau0-src", ".md"),
            ("train.rs", "prettyplease", "src/item.rs"),
            ("test.rs", "pulldown-cmark", "src/firstpass.rs"),
        ] {
            let mut text = Vec::new();
            for package in packages.split(' ') {
                for entry in walkdir::WalkDir::new(self.package(package)?).sort_by_file_name() {
                    let path = entry?.into_path();
                    if path.to_string_lossy().ends_with(end) {
                        text.extend(fs::read(path)?);
                    }
                }
            }
            fs::write(self.folder.join(name), text)?;
        }
        Ok(())
    }

    fn package(&self, name: &str) -> Result<PathBuf> {
        let mut all = self.packages["packages"].as_array().into_iter().flatten();
        let manifest = all
            .find(|package| package["name"] == name)
            .and_then(|package| package["manifest_path"].as_str());
        Ok(Path::new(manifest.with_context(|| format!("no package {name}"))?).with_file_name(""))
    }

    /// The compiler that builds `program`.
    pub(super) fn producer(&self, program: &Program) -> Producer {
        match program.language {
            Language::Rust => Producer::new(Compiler::Rustc, None),
            _ => self.cc_producer,
        }
    }

    /// The arguments that run `program` on its `train` or `test` input.
    pub(super) fn arguments(&self, program: &Program, input: &str, rounds: u32) -> [OsString; 2] {
        let input = self.folder.join(input).with_extension(program.input);
        [input.into(), rounds.to_string().into()]
    }

    /// Builds `program`, unless that has been done with these flags. A profile's name must
    /// therefore change with its contents.
    pub(super) fn build(&self, program: &Program, flags: &[String]) -> Result<Build> {
        let compiler = (program.language != Language::Rust).then_some(&self.cc);
        let folder = self.folder.join(program.name);
        let folder = folder.join(fingerprint((compiler, flags)));
        let mut build = Build {
            binary: folder.join(program.name),
            seconds: 0.0,
        };
        let seconds = build.file("seconds");
        if !seconds.exists() {
            eprintln!("building {} with {}", folder.display(), flags.join(" "));
            fs::create_dir_all(&folder)?;
            let mut command = match program.language {
                Language::Rust => self.cargo(program, flags),
                _ => self.compile(program, flags, &build.binary)?,
            };
            // A placement would repeat the whole of a link-time optimisation.
            let is_timed = !flags.iter().any(|flag| flag.contains("plugin-lto"));
            let placements = if is_timed { PLACEMENTS } else { 0 };
            command
                .env("PLACED", &build.binary)
                .env("PLACEMENTS", placements.to_string());
            let mut cpu = measure(&command)?.cpu;
            for time in fs::read_to_string(build.file("relinks"))?.split_whitespace() {
                cpu -= time.parse::<f64>()?;
            }
            if program.language == Language::Rust {
                let built = self.cargo_target().join(HOST).join("release");
                fs::copy(built.join(program.name), &build.binary)?;
            }
            fs::write(&seconds, cpu.to_string())?;
        }
        build.seconds = fs::read_to_string(seconds)?.parse()?;
        Ok(build)
    }

    fn cargo_target(&self) -> PathBuf {
        self.folder.join("cargo")
    }

    fn cargo(&self, program: &Program, flags: &[String]) -> Command {
        let mut flags = flags.to_vec();
        flags.push("-Clinker=clang-22".to_owned());
        flags.push("-Clink-arg=-fuse-ld=lld".to_owned());
        flags.push(format!(
            "-Clink-arg=--ld-path={}/ld.lld",
            self.drivers.display()
        ));
        let target = self.cargo_target();
        _ = fs::remove_dir_all(target.join(HOST));
        let mut command = cargo_build(self.context, &self.drivers.join("rust"), &target, &flags);
        // With a target, the flags leave build scripts alone.
        command.args(["--locked", "--target", HOST]);
        command.args(["--bin", program.name, "--features", program.name]);
        command
    }

    fn compile(&self, program: &Program, flags: &[String], output: &Path) -> Result<Command> {
        let sources = match program.origin {
            Origin::Dependency => self.drivers.clone(),
            Origin::Crate(name) => self.package(name)?,
            Origin::Debian(name, version) => {
                let folder = self.folder.join(program.name).join("sources");
                sources::copy(self.context, Registry::Debian, name, version, &folder)?;
                folder
            }
        };
        let (extension, language) = match program.language {
            Language::Cpp => ("cpp", "-std=c++17 -lstdc++"),
            _ => ("c", ""),
        };
        let script = format!(r#""$@" {} {language} -lm"#, program.sources);
        let mut command = Command::new("bash");
        command.args(["-O", "nullglob", "-c", &script, "bash", &self.cc]);
        command.args([
            "-O2",
            "-DNDEBUG",
            "-w",
            "-ffunction-sections",
            "-fuse-ld=lld",
        ]);
        // The compiler finds our `ld.lld` there, which makes the placements.
        command.arg("-B").arg(self.drivers.join(""));
        command.arg("-I").arg(&self.drivers);
        command.args(flags).arg("-o").arg(output);
        command.arg(self.drivers.join(program.name).with_extension(extension));
        command.current_dir(sources);
        Ok(command)
    }
}

/// Traces, which these benchmarks are about, need x86-64.
const HOST: &str = "x86_64-unknown-linux-gnu";
