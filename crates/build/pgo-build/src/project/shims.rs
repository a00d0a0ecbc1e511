//! Stand-ins for the C and C++ compilers, which add our flags to whatever a build file sets.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use bstr::ByteSlice;
use sample_profgen::pgokit_binary::Producer;

use super::script::Script;
use super::stage::{OrderFile, Ordering, Stage};
use crate::error::{Error, InFile, Result};
use crate::flags::{Compiler, flags};
use crate::process;

/// A folder of stand-ins, to put first on `PATH`.
pub(super) struct Shims<'a> {
    pub(super) folder: PathBuf,
    /// The user's project, and the copy of it that is built.
    pub(super) project: &'a Path,
    pub(super) copy: &'a Path,
    pub(super) work: &'a Path,
    pub(super) stage: &'a Stage<'a>,
    /// The compiler that gets the flags, once an earlier build has shown which the project uses.
    pub(super) only: Option<Compiler>,
}

/// Such as `cc`, `g++`, `clang-19` or `x86_64-linux-gnu-gcc-12`.
fn is_compiler_name(name: &str) -> bool {
    let unversioned = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    let unversioned = unversioned.strip_suffix('-').unwrap_or(name);
    let last_word = unversioned.rsplit('-').next().unwrap_or_default();
    matches!(
        last_word,
        "cc" | "c++" | "gcc" | "g++" | "clang" | "clang++"
    )
}

/// `cc` is a link to the real compiler; a link to ccache is named after it.
fn compiler_of(path: &Path) -> Compiler {
    let resolved = path.canonicalize().unwrap_or_default();
    let is_clang = |path: &Path| {
        path.file_name()
            .is_some_and(|name| name.as_encoded_bytes().contains_str("clang"))
    };
    if is_clang(path) || is_clang(&resolved) {
        Compiler::Clang
    } else {
        Compiler::Gcc
    }
}

fn version_of(path: &Path, compiler: Compiler) -> Producer {
    // GCC's flags for sample profiles are the same in every version.
    if compiler == Compiler::Gcc {
        return Producer::parse("GNU C");
    }
    let printed = Command::new(path)
        .arg("--version")
        .output()
        .map(|output| output.stdout)
        .unwrap_or_default();
    Producer::parse(&printed.lines().next().unwrap_or_default().to_str_lossy())
}

/// Appends code that gives each order to the link of its own file. The build's other links may use
/// another linker, which would refuse it.
fn add_orders(script: &mut Script, orders: &[OrderFile]) {
    if orders.is_empty() {
        return;
    }
    script.code(
        r#"output=a.out; previous=
for arg do
  case $previous in -o) output=$arg;; esac
  case $arg in -o?*) output=${arg#-o};; esac
  previous=$arg
done
case ${output##*/} in
"#,
    );
    for order in orders {
        script
            .code("  ")
            .word(&order.target)
            .code(") set -- \"$@\"");
        script.words(order.flags()).code(";;\n");
    }
    script.code("esac\n");
}

impl Shims<'_> {
    /// Writes a stand-in for each compiler on `PATH`, and gives the variables that a build needs.
    pub(super) fn install(&self) -> Result<Vec<(&'static str, OsString)>> {
        fs::create_dir_all(&self.folder).in_file(&self.folder)?;
        for (name, path) in process::programs_named(is_compiler_name) {
            self.script(&path).install(&self.folder.join(name))?;
        }
        if self.stage.keeps_symbols() {
            Script::new().install(&self.folder.join("strip"))?;
        }
        let mut environment = vec![
            ("PATH", process::path_with(&[&self.folder])?),
            // A cache in front of a stand-in would not see our flags.
            ("CCACHE_DISABLE", "1".into()),
            ("GIT_OPTIONAL_LOCKS", "0".into()),
        ];
        for variable in ["CC", "CXX"] {
            let named = PathBuf::from(std::env::var_os(variable).unwrap_or_default());
            if named.is_absolute() && named.is_file() {
                environment.push((variable, self.stand_in_for(&named)?.into_os_string()));
            }
        }
        Ok(environment)
    }

    /// A stand-in for a compiler that the build names by its path.
    pub(super) fn stand_in_for(&self, compiler: &Path) -> Result<PathBuf> {
        let digest = pgokit_symbol::guid(compiler.as_os_str().as_encoded_bytes());
        let folder = self.folder.join(format!("{digest:016x}"));
        fs::create_dir_all(&folder).in_file(&folder)?;
        let path = folder.join(compiler.file_name().unwrap_or_default());
        self.script(compiler).install(&path)?;
        Ok(path)
    }

    fn log(&self) -> PathBuf {
        self.folder.join("compilers-used")
    }

    fn script(&self, real: &Path) -> Script {
        let compiler = compiler_of(real);
        let mut script = Script::new();
        script
            .code("case $(pwd -P)/ in\n  ")
            .word(self.work)
            .code("/*) ;;\n  ")
            .word(self.project);
        script.code("/*) echo 'pgokit builds in a copy of the project, but this build went back to the original; give it relative paths' >&2; exit 1;;\nesac\n");
        script.code("case \" $* \" in *\".c \"*|*\".cc \"*|*\".cpp \"*|*\".cxx \"*|*\".C \"*)\n  printf '%s\\n' ");
        script
            .word(real)
            .code(" >> ")
            .word(self.log())
            .code(";;\nesac\n");
        // What the compiler starts itself, as for link-time optimisation, has its flags already.
        script
            .code("PATH=")
            .word(std::env::var_os("PATH").unwrap_or_default())
            .code("\n");
        if self.stage.keeps_symbols() {
            script.drop_arguments("-s|-g0|-Wl,-s|-Wl,-S|-Wl,--strip-all|-Wl,--strip-debug");
        }
        let mut added = crate::flags::Flags::default();
        if self.only.is_none_or(|only| only == compiler) {
            added = flags(compiler, self.stage.purpose, self.copy, || {
                version_of(real, compiler)
            });
        }
        if self.stage.for_bolt {
            added.after.push("-Wl,--emit-relocs".into());
            if compiler == Compiler::Gcc {
                // BOLT cannot follow functions that GCC has split.
                added.after.push("-fno-reorder-blocks-and-partition".into());
            }
        }
        if !matches!(self.stage.ordering, Ordering::None) {
            added.after.push("-ffunction-sections".into());
        }
        // `__FILE__` and debug info name the user's files, and are the same in every build.
        let mut prefix_map = OsString::from("-ffile-prefix-map=");
        prefix_map.extend([
            self.copy.as_os_str(),
            "=".as_ref(),
            self.project.as_os_str(),
        ]);
        added.before.push(prefix_map);
        // A question such as `-v` or `-print-search-dirs` is passed on as it is.
        script
            .code("[ $# -gt 1 ] || case $1 in -*|'') exec ")
            .word(real)
            .code(" \"$@\";; esac\n");
        add_orders(&mut script, self.stage.orders());
        script
            .code("exec ")
            .word(real)
            .words(&added.before)
            .code(" \"$@\"")
            .words(&added.after)
            .code("\n");
        script
    }

    /// The compiler that compiled the most files.
    pub(super) fn most_used(&self) -> Result<(Compiler, PathBuf)> {
        let log = fs::read(self.log()).unwrap_or_default();
        let mut counts = BTreeMap::<&[u8], usize>::new();
        for line in log.lines() {
            *counts.entry(line).or_default() += 1;
        }
        let Some((path, _)) = counts.into_iter().max_by_key(|&(_, count)| count) else {
            return Err(Error::project(
                "the build command compiled nothing with a compiler from PATH, $CC or $CXX; \
                 if the build file names its compiler by a full path, override that, as in `make CC=gcc`",
            ));
        };
        let path = path.to_path_lossy().into_owned();
        Ok((compiler_of(&path), path))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn compilers_are_told_from_their_helpers() {
        for name in [
            "cc",
            "g++",
            "clang-19",
            "clang++-22",
            "x86_64-linux-gnu-gcc-12",
            "gcc-4.9",
        ] {
            assert!(super::is_compiler_name(name), "{name}");
        }
        for name in [
            "gcc-ar-12",
            "clang-format",
            "c++filt",
            "ccache",
            "gcov",
            "clang-cpp-22",
        ] {
            assert!(!super::is_compiler_name(name), "{name}");
        }
    }
}
