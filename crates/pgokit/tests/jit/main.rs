//! `jit-analyze`, run as its users run it.

mod deleting;
mod every_flag;
#[path = "../common/flags.rs"]
mod flags;
mod gates;
mod pairing;
mod reports;

use std::fs;
use std::path::Path;
use std::process::Command;

/// A scratch folder with `base` and `diff` in it.
struct Trees(tempfile::TempDir);

struct Outcome {
    code: i32,
    stdout: String,
    stderr: String,
}

impl Trees {
    /// Each file is `(name, its one method's size in base, in diff)`.
    fn of(files: &[(&str, u32, u32)]) -> Self {
        let trees = Self(tempfile::tempdir().unwrap());
        for &(name, base, diff) in files {
            for (side, size) in [("base", base), ("diff", diff)] {
                trees.write(
                    &format!("{side}/{name}.dasm"),
                    &listing(&format!("T:{name}()"), size),
                );
            }
        }
        trees
    }

    fn path(&self, name: &str) -> std::path::PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    fn compare(&self, flags: &str) -> Outcome {
        run(self.0.path(), &format!("-b base -d diff {flags}"))
    }

    /// The names in a folder, sorted and without their extension.
    fn left(&self, folder: &str) -> String {
        let names = fs::read_dir(self.path(folder))
            .unwrap()
            .map(|entry| entry.unwrap().file_name().into_string().unwrap());
        let mut names: Vec<_> = names.map(|name| name.replace(".dasm", "")).collect();
        names.sort();
        names.join(" ")
    }
}

fn fixtures() -> std::path::PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures/jit")
}

fn listing(name: &str, size: u32) -> String {
    format!("; Assembly listing for method {name}\n  push {size}\n; Total bytes of code {size}\n")
}

fn run(folder: &Path, line: &str) -> Outcome {
    let output = Command::new(env!("CARGO_BIN_EXE_jit-analyze"))
        .current_dir(folder)
        .args(line.split(' ').filter(|word| !word.is_empty()))
        .output()
        .unwrap();
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    // Windows keeps all 32 bits of an exit code.
    Outcome {
        code: output.status.code().unwrap() & 255,
        stdout,
        stderr,
    }
}
