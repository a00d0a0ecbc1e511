//! The programs whose start-up is measured. Each is compiled once, and linked for each order.

use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;
use serde_json::Value;
use xtask_support::Context;
use xtask_support::conda;
use xtask_support::layout::{lua_sources, shell};
use xtask_support::shell::{Run, debian};

/// A program, and arguments to run it with.
pub(super) struct Recipe {
    pub(super) name: &'static str,
    /// Makes the inputs, and `link.sh`, which links with lld and takes more flags.
    prepare: &'static str,
    pub(super) train: &'static [&'static str],
    /// Other inputs, for jobs of the kinds that were trained on.
    pub(super) test: &'static [&'static str],
    /// A job of another kind.
    pub(super) unlike: &'static str,
}

pub(super) const CLANG: Recipe = Recipe {
    name: "clang",
    prepare: r#"
cp -R "$LUA" lua
for header in vector map; do
  printf '#include <%s>\n#include <utility>\n' $header > $header.cc
done
echo 'int last(std::vector<int> v) { v.push_back(1); return v.back(); }' >> vector.cc
echo 'int at(std::map<int, int> &m) { return m[1]; }' >> map.cc
clang++-22 -O1 -c -ffunction-sections $(llvm-config-22 --cxxflags) -DINSTALLED_CLANG="\"$(llvm-config-22 --bindir)/clang\"" "$HERE/clang_main.cc"
echo exec clang++-22 -fuse-ld=lld clang_main.o "$(llvm-config-22 --libdir)"/libclang*.a $(llvm-config-22 --link-static --ldflags --libs) \
  -lz -lzstd -l:libz3.so.4 -Wl,--gc-sections,--strip-debug '"$@"' > link.sh"#,
    train: &[
        "--version",
        "-E lua/lzio.c -o out/o",
        "-g -c lua/lstring.c -o out/o",
        "-O2 -c lua/ltable.c -o out/o",
        "-O2 -c lua/lmathlib.c -o out/o",
        "-fsyntax-only vector.cc",
    ],
    test: &[
        "-g -c lua/ltm.c -o out/o",
        "-O2 -c lua/lfunc.c -o out/o",
        "-fsyntax-only map.cc",
    ],
    unlike: "-O1 -fsanitize=address -S lua/lmem.c -o out/o",
};

const PROTOC: Recipe = Recipe {
    name: "protoc",
    prepare: r#"
ln -s "$PROTOBUF/include/google" google
clang++-22 -O1 -c -ffunction-sections -std=c++17 -I"$PROTOBUF/include" "$HERE/protoc_main.cc"
echo exec clang++-22 -fuse-ld=lld protoc_main.o -L"$PROTOBUF/lib" -l:libprotoc.a -l:libprotobuf.a -l:libupb.a -l:libutf8_validity.a \
  -Wl,--gc-sections,--strip-debug,--as-needed,-rpath,"$PROTOBUF/lib" "$PROTOBUF"/lib/libabsl_*.so -l:libstdc++.so.6 -l:libz.so.1 '"$@"' > link.sh"#,
    train: &[
        "--help",
        "--cpp_out=out google/protobuf/any.proto",
        "--cpp_out=out google/protobuf/struct.proto google/protobuf/descriptor.proto",
        "--java_out=out google/protobuf/type.proto",
        "--python_out=out google/protobuf/struct.proto",
    ],
    test: &[
        "--cpp_out=out google/protobuf/api.proto",
        "--java_out=out google/protobuf/field_mask.proto",
        "--python_out=out google/protobuf/type.proto",
    ],
    unlike: "--csharp_out=out google/protobuf/api.proto",
};

pub(super) const MDBOOK: Recipe = Recipe {
    name: "mdbook",
    prepare: r#"
for version in 0.5.3 0.5.4; do
  [ -s $version.link ] && continue
  (cd / && cargo info mdbook@$version)
  mkdir -p $version
  tar xf "${CARGO_HOME:-$HOME/.cargo}"/registry/cache/*/mdbook-$version.crate -C $version --strip-components 1
  echo '[workspace]' >> $version/Cargo.toml
  (cd $version; cargo rustc --locked --release --bin mdbook --target-dir ../plain -- -Csave-temps --print link-args="$OLDPWD/$version.link")
done
[ -x instrumented/release/mdbook ] || (cd 0.5.4; LLVM_PROFILE_FILE=/dev/null \
  RUSTFLAGS='-Cprofile-generate -Cllvm-args=-pgo-temporal-instrumentation' cargo build --locked --release --bin mdbook --target-dir ../instrumented)
for book in README CHANGELOG CONTRIBUTING CODE_OF_CONDUCT; do
  mkdir -p $book/src
  cp 0.5.4/$book.md $book/src
  echo "- [$book]($book.md)" > $book/src/SUMMARY.md
done
echo "$(cat 0.5.3.link)" '"$@"' > link-earlier.sh
echo "$(cat 0.5.4.link)" '"$@"' > link.sh"#,
    train: &["--help", "build README", "build CHANGELOG"],
    test: &[
        "build --help",
        "build CONTRIBUTING",
        "build CODE_OF_CONDUCT",
    ],
    unlike: "completions bash",
};

pub(super) const RECIPES: [&Recipe; 3] = [&CLANG, &PROTOC, &MDBOOK];

/// The folder of a program that is ready to link.
pub(super) struct Program<'c> {
    context: &'c Context,
    pub(super) recipe: &'static Recipe,
    pub(super) folder: PathBuf,
}

impl<'c> Program<'c> {
    pub(super) fn open(context: &'c Context, recipe: &'static Recipe) -> Result<Self> {
        let folder = context.cache(&format!("layout-startup/{}", recipe.name))?;
        if !folder.join("link.sh").exists() {
            debian(
                "llvm-config-22",
                "llvm-22-dev libclang-22-dev libpolly-22-dev libzstd-dev",
            )?;
            shell(
                context,
                &folder,
                &format!("rm -rf lua google; mkdir -p out\n{}", recipe.prepare),
            )?
            .env("HERE", context.root.join("xtask/bench/src/layout"))
            .env("LUA", lua_sources(context)?)
            .env("PROTOBUF", conda(context, "libprotobuf-static=6.33.5")?)
            .run()?;
        }
        Ok(Self {
            context,
            recipe,
            folder,
        })
    }

    /// Runs `script` in the folder, and gives its standard output.
    pub(super) fn shell(&self, script: &str) -> Result<String> {
        shell(self.context, &self.folder, script)?.read()
    }

    /// The file of the link called `link`.
    pub(super) fn binary(&self, link: &str) -> PathBuf {
        self.folder.join(format!("{link}.bin"))
    }

    pub(super) fn link(&self, link: &str, flags: &str) -> Result<()> {
        let script = format!("sh link.sh -Wl,--no-warn-symbol-ordering {flags} -o {link}.bin");
        self.shell(&script).map(drop)
    }

    pub(super) fn command(&self, link: &str, arguments: &str) -> Command {
        let mut command = Command::new(self.binary(link));
        command.current_dir(&self.folder).args(arguments.split(' '));
        command
    }

    /// Writes `file`, with a trace of `link` for each of `commands`.
    pub(super) fn trace(&self, link: &str, commands: &[&str], file: &str) -> Result<()> {
        let runs: Vec<_> = commands
            .iter()
            .map(|arguments| format!("./{link}.bin {arguments}"))
            .collect();
        let runs = runs.join(" && ");
        self.shell(&format!(
            "codelayout trace --binary {link}.bin -o {file} -- sh -c '{runs}'"
        ))
        .map(drop)
    }

    /// The JSON of a `codelayout` command.
    pub(super) fn codelayout(&self, arguments: &str) -> Result<Value> {
        let json = self.shell(&format!("codelayout {arguments} --json -"))?;
        Ok(serde_json::from_str(&json)?)
    }

    /// Makes `train.calls`, with the calls that callgrind counts in the training, unless it exists.
    pub(super) fn count_calls(&self) -> Result<()> {
        let path = self.folder.join("train.calls");
        if path.exists() {
            return Ok(());
        }
        let mut lines = String::new();
        for arguments in self.recipe.train {
            debian("valgrind", "valgrind")?;
            self.shell(&format!(
                "valgrind --tool=callgrind --demangle=no --callgrind-out-file=callgrind.out ./plain.bin {arguments}"
            ))?;
            let report = self.codelayout("report --symbols plain.bin --calls callgrind.out")?;
            let lists = ["far_pairs", "near_pairs"].map(|list| report["before"][list].as_array());
            for pair in lists.into_iter().flatten().flatten() {
                let [caller, callee] =
                    ["caller", "callee"].map(|end| pair[end].as_str().unwrap_or_default());
                lines += &format!("{caller} {callee} {}\n", pair["count"]);
            }
        }
        Ok(std::fs::write(path, lines)?)
    }
}
