//! Where things are: the checkout, the kits, our binaries and scratch space.

use std::cell::OnceCell;
use std::fs;
use std::path::{Path, PathBuf, absolute};
use std::process::Command;

use anyhow::{Result, ensure};

use crate::shell::Run;

pub(crate) struct Context {
    /// The workspace's top folder.
    pub(crate) root: PathBuf,
    /// Cargo's target folder.
    pub(crate) target: PathBuf,
    kits: PathBuf,
    bin_dir: OnceCell<PathBuf>,
}

impl Context {
    pub(crate) fn new(kits: Option<PathBuf>, bin_dir: Option<PathBuf>) -> Result<Self> {
        let root = Path::new(env!("CARGO_MANIFEST_DIR"))
            .with_file_name("")
            .components()
            .as_path()
            .to_owned();
        let target = absolute(
            std::env::var_os("CARGO_TARGET_DIR").map_or_else(|| root.join("target"), PathBuf::from),
        )?;
        let kits = absolute(kits.unwrap_or_else(|| root.with_file_name("shared")))?;
        let bin_dir = bin_dir
            .map(absolute)
            .transpose()?
            .map_or_else(OnceCell::new, OnceCell::from);
        Ok(Self {
            root,
            target,
            kits,
            bin_dir,
        })
    }

    /// `cargo`, run in the workspace.
    pub(crate) fn cargo(&self) -> Command {
        let mut command = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
        command.current_dir(&self.root);
        command
    }

    /// The path of one of our binaries. The first call builds them all.
    pub(crate) fn bin(&self, name: &str) -> Result<PathBuf> {
        if self.bin_dir.get().is_none() {
            self.cargo()
                .args(["build", "--release", "--locked", "--package", "pgokit"])
                .run()?;
        }
        let folder = self.bin_dir.get_or_init(|| self.target.join("release"));
        Ok(folder.join(format!("{name}{}", std::env::consts::EXE_SUFFIX)))
    }

    /// The folder of one acceptance kit.
    pub(crate) fn kit(&self, name: &str) -> Result<PathBuf> {
        let kit = self.kits.join(name);
        ensure!(
            kit.is_dir(),
            "the kit {} is missing; name the folder of kits with --kits DIR",
            kit.display()
        );
        Ok(kit)
    }

    /// A folder under `target/` whose contents last from run to run.
    pub(crate) fn cache(&self, name: &str) -> Result<PathBuf> {
        let folder = self.target.join("xtask").join(name);
        fs::create_dir_all(&folder)?;
        Ok(folder)
    }

    /// An empty folder under `target/`. It stays for inspection until the next run.
    pub(crate) fn scratch(&self, name: &str) -> Result<PathBuf> {
        let name = format!("scratch/{name}");
        fs::remove_dir_all(self.cache(&name)?)?;
        self.cache(&name)
    }
}
