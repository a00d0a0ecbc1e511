//! Where things are: the checkout, the kits, our binaries and scratch space.

use std::cell::OnceCell;
use std::fs;
use std::path::{Path, PathBuf, absolute};
use std::process::Command;

use anyhow::{Context as _, Result, ensure};

use crate::shell::Run;

/// The flags that every task takes.
#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct Paths {
    /// The folder of acceptance kits [default: ../shared]
    #[arg(long, global = true, value_name = "DIR")]
    kits: Option<PathBuf>,
    /// Use the binaries in DIR instead of building them in release mode
    #[arg(long, global = true, value_name = "DIR")]
    bin_dir: Option<PathBuf>,
}

/// What every task works with.
pub struct Context {
    /// The workspace's top folder.
    pub root: PathBuf,
    /// Cargo's target folder.
    pub target: PathBuf,
    kits: PathBuf,
    bin_dir: OnceCell<PathBuf>,
}

impl Context {
    /// The context of this checkout.
    pub fn new(paths: &Paths) -> Result<Self> {
        let support = Path::new(env!("CARGO_MANIFEST_DIR"));
        let root = support.ancestors().nth(2).context("no workspace above")?;
        let target = match std::env::var_os("CARGO_TARGET_DIR") {
            Some(target) => absolute(target)?,
            None => root.join("target"),
        };
        let kits = match &paths.kits {
            Some(kits) => absolute(kits)?,
            None => root.with_file_name("shared"),
        };
        let bin_dir = match &paths.bin_dir {
            Some(bin_dir) => OnceCell::from(absolute(bin_dir)?),
            None => OnceCell::new(),
        };
        Ok(Self {
            root: root.to_owned(),
            target,
            kits,
            bin_dir,
        })
    }

    /// Runs the jobs that `names` select in another package of tasks, with the same paths.
    pub fn run_package(&self, package: &str, names: &[String]) -> Result<()> {
        let mut command = self.cargo();
        command.args(["run", "--quiet", "--package", package, "--", "--kits"]);
        command.arg(&self.kits);
        if let Some(bin_dir) = self.bin_dir.get() {
            command.arg("--bin-dir").arg(bin_dir);
        }
        command.args(names).run()
    }

    /// `cargo`, run in the workspace.
    pub fn cargo(&self) -> Command {
        let mut command = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
        command.current_dir(&self.root);
        command
    }

    /// The path of one of our binaries. The first call builds them all.
    pub fn bin(&self, name: &str) -> Result<PathBuf> {
        if self.bin_dir.get().is_none() {
            self.cargo()
                .args(["build", "--release", "--locked", "--package", "pgokit"])
                .run()?;
        }
        let folder = self.bin_dir.get_or_init(|| self.target.join("release"));
        Ok(folder.join(format!("{name}{}", std::env::consts::EXE_SUFFIX)))
    }

    /// The folder of one acceptance kit.
    pub fn kit(&self, name: &str) -> Result<PathBuf> {
        let kit = self.kits.join(name);
        ensure!(
            kit.is_dir(),
            "the kit {} is missing; name the folder of kits with --kits DIR",
            kit.display()
        );
        Ok(kit)
    }

    /// A folder under `target/` whose contents last from run to run.
    pub fn cache(&self, name: &str) -> Result<PathBuf> {
        let folder = self.target.join("xtask").join(name);
        fs::create_dir_all(&folder)?;
        Ok(folder)
    }

    /// An empty folder under `target/`. It stays for inspection until the next run.
    pub fn scratch(&self, name: &str) -> Result<PathBuf> {
        let name = format!("scratch/{name}");
        fs::remove_dir_all(self.cache(&name)?)?;
        self.cache(&name)
    }
}
