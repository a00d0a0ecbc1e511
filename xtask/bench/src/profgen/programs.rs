//! The programs of the quality benchmark: their sources, inputs and builds.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context as _, Result, bail};

use xtask_support::Context;
use xtask_support::profgen::{cargo_build, clang};
use xtask_support::shell::Run;
use xtask_support::toolchain::{clang_flags, clang_use_flags, rustc_flags, rustc_use_flags};

pub(crate) struct Program {
    pub(crate) name: &'static str,
    pub(crate) language: &'static str,
    /// The extension of its `train` and `test` inputs.
    extension: &'static str,
    /// How many rounds take about a tenth of a second.
    pub(crate) rounds: u32,
}

pub(crate) const PROGRAMS: [Program; 4] = [
    Program {
        name: "sqlite",
        language: "C",
        extension: "sql",
        rounds: 1,
    },
    Program {
        name: "quickjs",
        language: "C",
        extension: "js",
        rounds: 1,
    },
    Program {
        name: "luau",
        language: "C++",
        extension: "lua",
        rounds: 1,
    },
    Program {
        name: "markdown",
        language: "Rust",
        extension: "md",
        rounds: 300,
    },
];

/// What a build does about profiles.
#[derive(Clone, Copy)]
pub(crate) enum Build<'a> {
    Plain,
    Instrumented,
    WithCounts(&'a Path),
    WithSamples(&'a Path),
    /// With pseudo-probes, before and after profiling. Only clang has them.
    Probed(Option<&'a Path>),
}

/// Where the same machine code happens to lie changes its speed by several per cent. So each build is
/// also linked this many times with random padding between its functions.
pub(crate) const PLACEMENTS: usize = 24;

/// One of those copies of `binary`.
pub(crate) fn placed(binary: &Path, number: usize) -> PathBuf {
    binary.with_added_extension((number % PLACEMENTS + 1).to_string())
}

pub(crate) struct Workshop<'a> {
    context: &'a Context,
    /// Builds that do not depend on us stay here from run to run.
    pub(crate) folder: PathBuf,
    drivers: PathBuf,
    packages: serde_json::Value,
}

fn files(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(folder)
        .sort_by_file_name()
        .into_iter()
        .flatten();
    entries
        .map(|entry| entry.into_path())
        .filter(|path| path.extension().is_some_and(|e| e == extension))
        .collect()
}

impl<'a> Workshop<'a> {
    /// Fetches the packages, and writes the inputs.
    pub(crate) fn new(context: &'a Context) -> Result<Self> {
        let drivers = context.root.join("fixtures/programs");
        let mut metadata = context.cargo();
        metadata
            .args(["metadata", "--locked", "--format-version=1"])
            .current_dir(drivers.join("markdown"));
        let packages = serde_json::from_str(&metadata.read()?)?;
        let shop = Self {
            context,
            folder: context.cache("profgen/quality")?,
            drivers,
            packages,
        };
        for input in ["sql", "js", "lua"]
            .iter()
            .flat_map(|extension| files(&shop.drivers, extension))
        {
            fs::copy(
                &input,
                shop.folder.join(input.file_name().context("no name")?),
            )?;
        }
        // The Markdown is the packages' own documentation.
        let documents = [
            ("train.md", &["rquickjs-sys"][..]),
            (
                "test.md",
                &["libsqlite3-sys", "pulldown-cmark", "luau0-src"],
            ),
        ];
        for (name, packages) in documents {
            let mut text = Vec::new();
            for package in packages {
                for file in files(&shop.package(package)?, "md") {
                    text.extend(fs::read(file)?);
                }
            }
            fs::write(shop.folder.join(name), text)?;
        }
        Ok(shop)
    }

    fn package(&self, name: &str) -> Result<PathBuf> {
        let mut all = self.packages["packages"].as_array().into_iter().flatten();
        let manifest = all
            .find(|package| package["name"] == name)
            .and_then(|p| p["manifest_path"].as_str());
        Ok(Path::new(manifest.with_context(|| format!("no package {name}"))?).with_file_name(""))
    }

    /// The arguments that run `program` on its `train` or `test` input.
    pub(crate) fn arguments(
        &self,
        program: &Program,
        input: &str,
        tenths: u32,
    ) -> [std::ffi::OsString; 2] {
        let input = self.folder.join(input).with_extension(program.extension);
        [input.into(), (program.rounds * tenths).to_string().into()]
    }

    pub(crate) fn build(&self, program: &Program, build: Build<'_>, output: &Path) -> Result<()> {
        eprintln!("building {}", output.display());
        let linker = format!("--ld-path={}", self.drivers.join("ld.lld").display());
        let placements = if matches!(build, Build::Instrumented | Build::Probed(None)) {
            0
        } else {
            PLACEMENTS
        };
        let placements = placements.to_string();
        let to_linker = [
            ("PLACED", output.as_os_str()),
            ("PLACEMENTS", placements.as_ref()),
        ];
        if program.language == "Rust" {
            let mut flags = match build {
                Build::Plain => rustc_flags(),
                Build::Instrumented => vec!["-Cprofile-generate".into()],
                Build::WithCounts(profile) => vec![format!("-Cprofile-use={}", profile.display())],
                Build::WithSamples(profile) => rustc_use_flags(profile),
                Build::Probed(_) => bail!("rustc has no pseudo-probes"),
            };
            flags.extend(["-Clinker=clang-22".into(), format!("-Clink-arg={linker}")]);
            let target = self.folder.join("cargo");
            // Cargo does not notice that a profile has changed.
            _ = fs::remove_dir_all(&target);
            cargo_build(
                self.context,
                &self.drivers.join(program.name),
                &target,
                &flags,
            )
            .arg("--locked")
            .envs(to_linker)
            .capture()?;
            fs::copy(target.join("release").join(program.name), output)?;
            return Ok(());
        }
        let mut command = clang()?;
        command.args(clang_flags()).arg("-w").arg("-o").arg(output);
        command
            .args(["-ffunction-sections", &linker])
            .envs(to_linker);
        match build {
            Build::Plain => &mut command,
            Build::Instrumented => command.arg("-fprofile-generate"),
            Build::WithCounts(profile) => {
                command.arg(format!("-fprofile-use={}", profile.display()))
            }
            Build::WithSamples(profile) => command.args(clang_use_flags(profile)),
            Build::Probed(profile) => command
                .arg("-fpseudo-probe-for-profiling")
                .args(profile.into_iter().flat_map(clang_use_flags)),
        };
        self.add_sources(program.name, &mut command)?;
        command.arg("-lm").run()
    }

    fn add_sources(&self, name: &str, command: &mut Command) -> Result<()> {
        if name == "luau" {
            let root = self.package("luau0-src")?.join("luau");
            command.args([
                "--driver-mode=g++",
                "-std=c++17",
                "-DNDEBUG",
                "-fno-math-errno",
            ]);
            for part in ["VM", "Compiler", "Ast", "Common", "Bytecode"].map(|part| root.join(part))
            {
                command
                    .arg("-I")
                    .arg(part.join("include"))
                    .args(files(&part.join("src"), "cpp"));
            }
            command.arg(self.drivers.join("luau.cpp"));
            return Ok(());
        }
        let (root, defines, sources) = match name {
            "sqlite" => (
                "libsqlite3-sys/sqlite3",
                "-DSQLITE_THREADSAFE=0 -DSQLITE_OMIT_LOAD_EXTENSION",
                "sqlite3.c",
            ),
            _ => (
                "rquickjs-sys/quickjs",
                "-DNDEBUG -D_GNU_SOURCE",
                "quickjs.c dtoa.c libregexp.c libunicode.c",
            ),
        };
        let (package, folder) = root.split_once('/').context("no folder")?;
        let root = self.package(package)?.join(folder);
        command
            .args(defines.split(' '))
            .arg("-I")
            .arg(&root)
            .args(sources.split(' ').map(|file| root.join(file)));
        command.arg(self.drivers.join(name).with_extension("c"));
        Ok(())
    }
}
