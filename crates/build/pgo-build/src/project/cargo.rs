//! Building a cargo project with other flags than its own, and with all of its own.
//!
//! The flags are added by a `RUSTC_WRAPPER`, not through `RUSTFLAGS`. Cargo then chooses the user's
//! rustflags as it always does, and gives each crate the same hash in every build, so that symbols
//! keep their names.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use bstr::ByteSlice;
use sample_profgen::pgokit_binary::Producer;
use serde_json::Value;

use super::script::Script;
use super::stage::{Build, OrderFile, Stage, clear_folder};
use crate::error::{Error, ErrorKind, InFile, Result};
use crate::flags::{Compiler, flags};
use crate::process::{self, Logged};

/// A cargo package or workspace.
#[derive(Debug, Clone)]
pub struct CargoProject {
    manifest_path: Option<PathBuf>,
    profile: String,
    package: Option<String>,
    /// `--bin` or `--example`, and the name.
    target: Option<[String; 2]>,
    /// What every cargo command of a workload gets too.
    common_args: Vec<OsString>,
}

impl Default for CargoProject {
    fn default() -> Self {
        Self {
            manifest_path: None,
            profile: "release".to_owned(),
            package: None,
            target: None,
            common_args: Vec::new(),
        }
    }
}

impl CargoProject {
    /// The project that cargo finds from the current folder, in its release profile.
    pub fn new() -> Self {
        Self::default()
    }

    /// The project of this `Cargo.toml`.
    #[must_use]
    pub fn manifest_path(self, path: impl Into<PathBuf>) -> Self {
        Self {
            manifest_path: Some(path.into()),
            ..self
        }
    }

    /// Builds with this cargo profile. So does every cargo command of a workload.
    #[must_use]
    pub fn profile(self, profile: impl Into<String>) -> Self {
        Self {
            profile: profile.into(),
            ..self
        }
    }

    /// Builds this package of the workspace.
    #[must_use]
    pub fn package(self, name: impl Into<String>) -> Self {
        Self {
            package: Some(name.into()),
            ..self
        }
    }

    /// Optimises this binary target.
    #[must_use]
    pub fn bin(self, name: impl Into<String>) -> Self {
        Self {
            target: Some(["--bin".to_owned(), name.into()]),
            ..self
        }
    }

    /// Optimises this example.
    #[must_use]
    pub fn example(self, name: impl Into<String>) -> Self {
        Self {
            target: Some(["--example".to_owned(), name.into()]),
            ..self
        }
    }

    pub(super) fn program_name(&self) -> Option<OsString> {
        self.target.as_ref().map(|[_, name]| name.into())
    }

    /// Adds an argument to the build and to the cargo commands of a workload, such as `--features=LIST`.
    #[must_use]
    pub fn arg(mut self, arg: impl Into<OsString>) -> Self {
        self.common_args.push(arg.into());
        self
    }

    fn cargo(&self, subcommand: &str) -> Result<Command> {
        let mut command = Command::new(cargo_program()?);
        command.arg(subcommand);
        if let Some(path) = &self.manifest_path {
            command.arg("--manifest-path").arg(path);
        }
        Ok(command)
    }

    pub(super) fn metadata(&self) -> Result<Metadata> {
        let log = tempfile::NamedTempFile::new()?.into_temp_path();
        let step = Logged {
            step: "reading the cargo project",
            log: log.to_path_buf(),
            advice: "run this in a cargo project, or name its manifest; for C or C++ give a build command",
        };
        let output = step.read(
            self.cargo("metadata")?
                .args(["--no-deps", "--format-version=1"]),
        );
        let output = output.inspect_err(|_| drop(log.keep()))?;
        let json: Value = serde_json::from_slice(&output)
            .map_err(|error| Error::project(format!("cargo metadata: {error}")))?;
        let path = |key: &str| PathBuf::from(json[key].as_str().unwrap_or_default());
        let packages = json["packages"].as_array().into_iter().flatten();
        Ok(Metadata {
            root: path("workspace_root"),
            target: path("target_directory"),
            default_runs: packages
                .filter_map(|package| Some(package["default_run"].as_str()?.to_owned()))
                .collect(),
        })
    }

    pub(super) fn build(
        &self,
        metadata: &Metadata,
        work: &Path,
        stage: &Stage<'_>,
    ) -> Result<Build> {
        let folder = work.join(stage.name);
        let wrapper = rustc_wrapper(stage, &folder);
        reuse_or_clear(&folder, &wrapper, stage)?;
        let tools = folder.join("tools");
        fs::create_dir_all(&tools).in_file(&tools)?;
        wrapper.install(&tools.join("rustc-wrapper"))?;
        self.cargo_shim()?.install(&tools.join("cargo"))?;
        let mut environment = vec![
            ("CARGO_TARGET_DIR", folder.clone().into_os_string()),
            ("CARGO_BUILD_BUILD_DIR", folder.clone().into_os_string()),
            (
                "RUSTC_WRAPPER",
                tools.join("rustc-wrapper").into_os_string(),
            ),
        ];

        let mut command = self.cargo("build")?;
        command.args([
            "--message-format=json-render-diagnostics",
            "--profile",
            &self.profile,
        ]);
        if let Some(package) = &self.package {
            command.args(["--package", package]);
        }
        command
            .args(self.target.iter().flatten())
            .args(&self.common_args);
        // A build script may use an instrumented crate, and its counts are not the program's.
        command
            .envs(environment.clone())
            .env("LLVM_PROFILE_FILE", "/dev/null");
        let step = Logged {
            step: stage.title,
            log: work.join(format!("{}.log", stage.name)),
            advice: "check that `cargo build --release` works",
        };
        let binary = choose_executable(&step.read(&mut command)?, &metadata.default_runs)?;
        environment.push((
            "PATH",
            process::path_with(&[&tools, binary.parent().unwrap_or(&folder)])?,
        ));
        Ok(Build {
            folder,
            binary,
            libraries: Vec::new(),
            compiler: Compiler::Rustc,
            compiler_path: None,
            current_dir: std::env::current_dir()?,
            environment,
        })
    }

    /// A `cargo` for workloads, which builds tests and benchmarks as the program is built. Code from
    /// the dev profile has other functions and other branches, so its profile would not apply.
    fn cargo_shim(&self) -> Result<Script> {
        let cargo = cargo_program()?;
        let mut script = Script::new();
        script.code("case $1 in\n  run|r|test|t|bench|build|b) verb=$1; flag=--profile; shift;;\n");
        script.code("  nextest) verb=\"$1 $2\"; flag=--cargo-profile; shift 2;;\n");
        script
            .code("  *) exec ")
            .word(&cargo)
            .code(" \"$@\";;\nesac\n");
        // Cargo refuses a second choice of profile. What follows `--` is the program's.
        script.code(
            r#"is_cargos=yes; is_value=; has_manifest=
for arg do
  shift
  if [ -n "$is_value" ]; then is_value=; continue; fi
  if [ -n "$is_cargos" ]; then
    case $arg in
      --) is_cargos=;;
      --release|-r|"$flag"=*) continue;;
      "$flag") is_value=yes; continue;;
      --manifest-path*) has_manifest=yes;;
    esac
  fi
  set -- "$@" "$arg"
done
"#,
        );
        if let Some(path) = &self.manifest_path {
            script.code("[ -n \"$has_manifest\" ] || set -- --manifest-path ");
            script.word(std::path::absolute(path)?).code(" \"$@\"\n");
        }
        script
            .code("exec ")
            .word(&cargo)
            .code(" $verb $flag ")
            .word(&self.profile);
        script.words(&self.common_args).code(" \"$@\"\n");
        Ok(script)
    }
}

/// What cargo says of a workspace.
#[derive(Debug)]
pub(super) struct Metadata {
    pub(super) root: PathBuf,
    pub(super) target: PathBuf,
    default_runs: Vec<String>,
}

/// Under `cargo pgokit`, the cargo that started us.
fn cargo_program() -> Result<PathBuf> {
    let name = std::env::var_os("CARGO").unwrap_or("cargo".into());
    process::find_program(&name).ok_or_else(|| {
        ErrorKind::MissingTool {
            tool: "cargo".to_owned(),
            remedy: "install Rust, or for C or C++ give a build command",
        }
        .into()
    })
}

fn rustc() -> Command {
    Command::new(std::env::var_os("RUSTC").unwrap_or("rustc".into()))
}

fn rustc_version() -> Producer {
    let printed = rustc()
        .arg("--version")
        .output()
        .map(|output| output.stdout)
        .unwrap_or_default();
    let text = printed.to_str_lossy();
    Producer::parse(&format!(
        "rustc version {}",
        text.split(' ').nth(1).unwrap_or_default()
    ))
}

/// Whether the standard library comes with the runtime of instrumented programs. Some
/// distributions build Rust without it.
pub(super) fn has_profile_runtime() -> bool {
    let Ok(output) = rustc().args(["--print", "target-libdir"]).output() else {
        return false;
    };
    let libraries = fs::read_dir(output.stdout.trim_ascii().to_path_lossy())
        .into_iter()
        .flatten();
    libraries.flatten().any(|entry| {
        entry
            .file_name()
            .as_encoded_bytes()
            .starts_with(b"libprofiler_builtins")
    })
}

fn rustc_wrapper(stage: &Stage<'_>, folder: &Path) -> Script {
    let mut flags = flags(Compiler::Rustc, stage.purpose, folder, rustc_version);
    if stage.keeps_symbols() {
        flags.after.push("-Cstrip=none".into());
    }
    if stage.for_bolt {
        flags.after.push("-Clink-arg=-Wl,--emit-relocs".into());
    }
    for flag in stage.orders().iter().flat_map(OrderFile::flags) {
        let mut link_arg = OsString::from("-Clink-arg=");
        link_arg.push(flag);
        flags.after.push(link_arg);
    }
    // Such as sccache. It comes after us, so it sees our flags.
    let users_wrapper = std::env::var_os("RUSTC_WRAPPER").filter(|wrapper| !wrapper.is_empty());
    let mut script = Script::new();
    script.code("rustc=$1; shift\n");
    // Cargo does not optimise build scripts, macros or what only they use.
    script.code("case \" $* \" in\n  *\" --crate-name build_script_\"*|*\" --crate-type proc-macro \"*) ;;\n");
    script.code("  *\" --crate-name ___ \"*) ;;\n  *opt-level=[123sz]*)\n");
    if stage.purpose.uses_debug_info() {
        // Only the compiler sees this, so no build script takes it for a nightly toolchain.
        script.code("    export RUSTC_BOOTSTRAP=1\n");
    }
    script
        .code("    set --")
        .words(&flags.before)
        .code(" \"$@\"")
        .words(&flags.after)
        .code(";;\nesac\n");
    script
        .code("exec")
        .words(users_wrapper)
        .code(" \"$rustc\" \"$@\"\n");
    script
}

/// Cargo knows nothing of the wrapper's flags, so its earlier output is kept only if those and the
/// files that they name are the same.
fn reuse_or_clear(folder: &Path, wrapper: &Script, stage: &Stage<'_>) -> Result<()> {
    let mut stamp = wrapper.text().to_vec();
    for path in stage.inputs() {
        let digest = pgokit_symbol::guid(&fs::read(path).in_file(path)?);
        stamp.extend(digest.to_string().bytes());
    }
    let stamp_path = folder.join("flags");
    if fs::read(&stamp_path).ok().as_ref() != Some(&stamp) {
        clear_folder(folder)?;
        fs::write(&stamp_path, stamp).in_file(&stamp_path)?;
    }
    Ok(())
}

/// The one program among cargo's JSON `messages`.
fn choose_executable(messages: &[u8], default_runs: &[String]) -> Result<PathBuf> {
    let mut programs = Vec::new();
    for line in messages.lines() {
        let message: Value = serde_json::from_slice(line).unwrap_or_default();
        if let Some(path) = message["executable"].as_str() {
            if message["profile"]["opt_level"] == "0" {
                return Err(Error::project(
                    "this cargo profile does not optimise, so a profile would change nothing; choose one that does",
                ));
            }
            let name = message["target"]["name"].as_str().unwrap_or_default();
            programs.push((name.to_owned(), PathBuf::from(path)));
        }
    }
    programs.sort();
    let names: Vec<&str> = programs.iter().map(|(name, _)| name.as_str()).collect();
    let defaults: Vec<_> = programs
        .iter()
        .filter(|(name, _)| default_runs.contains(name))
        .collect();
    match (&programs[..], &defaults[..]) {
        ([], _) => Err(Error::project(
            "the project builds no program; choose one with --package, --bin or --example",
        )),
        ([(_, path)], _) | (_, [(_, path)]) => Ok(path.clone()),
        _ => Err(Error::project(format!(
            "the project builds several programs; choose one with --bin: {}",
            names.join(", ")
        ))),
    }
}
