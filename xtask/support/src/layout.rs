//! Building, linking and recording the programs that the layout tasks order.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context as _, Result};

use crate::context::Context;
use crate::shell::{Run, debian};

/// Object files in a folder, ready to link.
pub struct Program {
    pub folder: PathBuf,
    /// The objects, libraries and flags of a link.
    pub inputs: Vec<String>,
}

pub fn clang(folder: &Path) -> Result<Command> {
    let mut command = debian("clang-22", "clang-22")?;
    command.current_dir(folder);
    Ok(command)
}

/// The files of `folder` that end in `.extension`, sorted.
pub fn files_in(folder: &Path, extension: &str) -> Result<Vec<PathBuf>> {
    let mut paths = fs::read_dir(folder)?
        .map(|entry| Ok(entry?.path()))
        .collect::<Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|found| found == extension));
    paths.sort();
    Ok(paths)
}

/// The C sources of Lua, which cargo fetches as part of the crate `lua-src`.
pub fn lua_sources(context: &Context) -> Result<PathBuf> {
    let folder = context.cache("layout-lua-src")?;
    let manifest = "[package]\nname = \"lua\"\nedition = \"2024\"\n[lib]\npath = \"lib.rs\"\n[dependencies]\nlua-src = \"=547.0.0\"\n[workspace]\n";
    fs::write(folder.join("Cargo.toml"), manifest)?;
    fs::write(folder.join("lib.rs"), "")?;
    context
        .cargo()
        .current_dir(&folder)
        .args(["vendor", "--respect-source-config", "--quiet"])
        .capture()?;
    Ok(folder.join("vendor/lua-src/lua-5.4.7"))
}

/// A shell that runs `script` in `folder` and stops at the first failure. It finds our programs.
pub fn shell(context: &Context, folder: &Path, script: &str) -> Result<Command> {
    let mut path = context
        .bin("codelayout")?
        .with_file_name("")
        .into_os_string();
    path.push(":");
    path.push(std::env::var_os("PATH").unwrap_or_default());
    let mut command = Command::new("sh");
    command
        .args(["-ec", script])
        .current_dir(folder)
        .env("PATH", path);
    Ok(command)
}

impl Program {
    /// Compiles `sources` into `folder`. Valgrind cannot read clang's default, DWARF 5.
    pub fn compile(
        folder: PathBuf,
        sources: &[PathBuf],
        flags: &[&str],
        link_flags: &[&str],
    ) -> Result<Self> {
        clang(&folder)?
            .args(["-c", "-ffunction-sections", "-fdebug-default-version=4"])
            .args(flags)
            .args(sources)
            .run()?;
        let objects = files_in(&folder, "o")?
            .into_iter()
            .filter_map(|path| Some(path.file_name()?.to_str()?.to_owned()));
        Ok(Self {
            inputs: objects
                .chain(link_flags.iter().map(|&flag| flag.to_owned()))
                .collect(),
            folder,
        })
    }

    /// The program of `fixtures/layout/src`.
    pub fn shop(context: &Context) -> Result<Self> {
        let sources = files_in(&context.root.join("fixtures/layout/src"), "c")?;
        let flags = [
            "-O1",
            "-fno-ident",
            "-fno-pic",
            "-fno-asynchronous-unwind-tables",
        ];
        Self::compile(
            context.scratch("layout-shop")?,
            &sources,
            &flags,
            &["-nostdlib", "-static", "-Wl,--build-id=none"],
        )
    }

    /// Links `name` and `name.map` with `linker`, which is `lld` or `gold`.
    pub fn link(&self, name: &str, linker: &str, flags: &[&str]) -> Result<()> {
        let (program, package) = if linker == "lld" {
            ("ld.lld-22", "lld-22")
        } else {
            ("ld.gold", "binutils")
        };
        debian(program, package)?;
        let mut command = clang(&self.folder)?;
        command.args([
            format!("--ld-path={program}"),
            format!("-Wl,-Map={name}.map,--no-demangle"),
        ]);
        command
            .args(&self.inputs)
            .args(flags)
            .args(["-o", name])
            .run()
    }

    pub fn command(&self, name: &str) -> Command {
        let mut command = Command::new(self.folder.join(name));
        command.current_dir(&self.folder);
        command
    }

    /// Runs `name` under callgrind, which writes `callgrind.out`.
    pub fn record(&self, name: &str, args: &[PathBuf]) -> Result<()> {
        let mut valgrind = debian("valgrind", "valgrind")?;
        valgrind.current_dir(&self.folder).args([
            "--tool=callgrind",
            "--demangle=no",
            "--callgrind-out-file=callgrind.out",
        ]);
        valgrind
            .arg(format!("./{name}"))
            .args(args)
            .capture()
            .map(drop)
    }

    /// Runs `codelayout` on the recording at 4 KiB pages, and returns its JSON.
    pub fn codelayout(&self, context: &Context, line: &str) -> Result<serde_json::Value> {
        let mut command = Command::new(context.bin("codelayout")?);
        command
            .current_dir(&self.folder)
            .args(line.split_whitespace());
        let json = command
            .args([
                "--calls",
                "callgrind.out",
                "--page-size",
                "4096",
                "--json",
                "-",
            ])
            .read()?;
        serde_json::from_str(&json).context("codelayout printed no JSON")
    }
}
