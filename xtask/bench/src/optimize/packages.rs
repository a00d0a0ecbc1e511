//! The projects that `optimize` is measured on, none of which it was developed with.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use xtask_support::Context;
use xtask_support::shell::Run;

use crate::sources::{self, Registry};

pub(super) struct Package {
    pub(super) name: &'static str,
    pub(super) version: &'static str,
    pub(super) earlier_version: Option<&'static str>,
    pub(super) built_with: &'static str,
    pub(super) system: System,
    pub(super) train: &'static str,
    pub(super) test: &'static str,
}

#[derive(Clone, Copy)]
pub(super) enum System {
    /// From crates.io.
    Cargo,
    /// From Debian 12's sources.
    Commands {
        build: &'static str,
        binary: &'static str,
        compiler: &'static str,
    },
}

pub(super) const PACKAGES: &[Package] = &[
    Package {
        name: "hexyl",
        version: "0.17.0",
        earlier_version: Some("0.16.0"),
        built_with: "cargo",
        system: System::Cargo,
        train: r#""$PGOKIT_BINARY" -n 4MB "$INPUTS/train.md" | cksum"#,
        test: r#""$PGOKIT_BINARY" -n 2MB "$INPUTS/test.md" > /dev/null"#,
    },
    Package {
        name: "jsonxf",
        version: "1.1.1",
        earlier_version: Some("1.1.0"),
        built_with: "cargo",
        system: System::Cargo,
        train: r#""$PGOKIT_BINARY" -i "$INPUTS/train.json" | cksum"#,
        test: r#""$PGOKIT_BINARY" -i "$INPUTS/test.json" > /dev/null"#,
    },
    Package {
        name: "zopfli",
        version: "0.8.4",
        earlier_version: Some("0.8.3"),
        built_with: "cargo",
        system: System::Cargo,
        train: r#"head -c 300000 "$INPUTS/train.md" > "$INPUTS/part"; "$PGOKIT_BINARY" "$INPUTS/part""#,
        test: r#"head -c 40000 "$INPUTS/test.md" > "$INPUTS/part"; "$PGOKIT_BINARY" "$INPUTS/part"; cksum < "$INPUTS/part.gz""#,
    },
    Package {
        name: "mawk",
        version: "1.3.4.20200120",
        earlier_version: None,
        built_with: "configure, make, GCC",
        system: System::Commands {
            build: "./configure && make -j2",
            binary: "mawk",
            compiler: "gcc",
        },
        train: r#""$PGOKIT_BINARY" '{ for (i = 1; i <= NF; i++) seen[$i]++ } /[a-z]+ing/ { n += length($1) } END { print n, seen["the"] }' "$INPUTS/train.md""#,
        test: r#""$PGOKIT_BINARY" '/^[A-Z|]/ { for (i = NF; i > 0; i--) size[length($i)] += i; first[$1] = NR } END { print size[3], first["A"] }' "$INPUTS/test.md""#,
    },
    Package {
        name: "cmark",
        version: "0.30.2",
        earlier_version: None,
        built_with: "CMake, clang",
        system: System::Commands {
            build: "cmake -B out -DCMAKE_BUILD_TYPE=Release -DCMARK_SHARED=OFF -DCMARK_TESTS=OFF && cmake --build out -j2",
            binary: "out/src/cmark",
            compiler: "clang-22",
        },
        train: r#""$PGOKIT_BINARY" "$INPUTS/train.md" | cksum"#,
        test: r#""$PGOKIT_BINARY" "$INPUTS/test.md" > /dev/null"#,
    },
    Package {
        name: "lz4",
        version: "1.9.4",
        earlier_version: None,
        built_with: "Meson, clang, shared library",
        system: System::Commands {
            build: "meson setup out contrib/meson --buildtype release -Dprograms=true && ninja -C out",
            binary: "out/meson/programs/lz4",
            compiler: "clang-22",
        },
        train: r#""$PGOKIT_BINARY" -9 -c "$INPUTS/train.md" | cksum"#,
        test: r#""$PGOKIT_BINARY" -9 -c "$INPUTS/test.md" > /dev/null"#,
    },
];

/// Replaces `to` with the sources of one version of `package`.
pub(super) fn copy_sources(
    context: &Context,
    package: &Package,
    version: &str,
    to: &Path,
) -> Result<PathBuf> {
    let registry = match package.system {
        System::Cargo => Registry::CratesIo,
        System::Commands { .. } => Registry::Debian,
    };
    sources::copy(context, registry, package.name, version, to)?;
    Ok(to.to_owned())
}

/// Writes text and JSON to train on, and others to time, from this repository's own files.
pub(super) fn write_inputs(context: &Context) -> Result<PathBuf> {
    const SIZE: usize = 12 << 20;
    let folder = context.scratch("optimize-inputs")?;
    for (name, script) in [
        ("train.md", "cat docs/*.md"),
        ("test.md", "cat README.md CHANGELOG.md crates/*/*/README.md"),
        ("train.json", "cargo metadata --format-version 1 --no-deps"),
        ("test.json", "cargo metadata --format-version 1"),
    ] {
        let text = Command::new("sh")
            .args(["-c", script])
            .current_dir(&context.root)
            .capture()?
            .stdout;
        fs::write(folder.join(name), text.repeat(SIZE.div_ceil(text.len())))?;
    }
    Ok(folder)
}
