//! Configuring the copy of a CMake or Meson build folder as the user configured the original.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use bstr::ByteSlice;
use serde_json::Value;

use super::copy::{BuildSystem, ConfiguredFolder};
use super::shims::Shims;
use crate::error::{InFile, Result};
use crate::process;

/// Puts the original's settings into the copy, and gives the command that configures it.
pub(super) fn prepare(folder: &ConfiguredFolder, shims: &Shims<'_>) -> Result<Command> {
    match folder.system {
        BuildSystem::CMake => cmake(folder, shims),
        BuildSystem::Meson => meson(folder, shims),
    }
}

fn in_copy(text: &[u8], shims: &Shims<'_>) -> Vec<u8> {
    let project = shims.project.as_os_str().as_encoded_bytes();
    let mut moved = Vec::new();
    let mut rest = text;
    while let Some((before, after)) = rest.split_once_str(project) {
        moved.extend_from_slice(before);
        // `/src/app` is also the start of `/src/app-deps`.
        let is_whole = matches!(after, [] | [b'/' | b';' | b' ' | b'"', ..]);
        moved.extend_from_slice(if is_whole {
            shims.copy.as_os_str().as_encoded_bytes()
        } else {
            project
        });
        rest = after;
    }
    moved.extend_from_slice(rest);
    moved
}

fn cmake(folder: &ConfiguredFolder, shims: &Shims<'_>) -> Result<Command> {
    let original = folder.original.join("CMakeCache.txt");
    let mut cache = Vec::new();
    for line in fs::read(&original).in_file(&original)?.lines() {
        let is_compiler =
            line.starts_with(b"CMAKE_C_COMPILER:") || line.starts_with(b"CMAKE_CXX_COMPILER:");
        if is_compiler
            && let Some((key, compiler)) = line.split_once_str("=")
            && let Some(compiler) = process::find_program(&compiler.to_os_str_lossy())
        {
            cache.extend_from_slice(key);
            cache.push(b'=');
            cache.extend_from_slice(
                shims
                    .stand_in_for(&compiler)?
                    .as_os_str()
                    .as_encoded_bytes(),
            );
        } else {
            cache.extend(in_copy(line, shims));
        }
        cache.push(b'\n');
    }
    let copy = folder.copy.join("CMakeCache.txt");
    fs::write(&copy, cache).in_file(&copy)?;
    let mut command = Command::new("cmake");
    command.arg(".").current_dir(&folder.copy);
    Ok(command)
}

fn meson(folder: &ConfiguredFolder, shims: &Shims<'_>) -> Result<Command> {
    let info = read_json(&folder.original.join("meson-info/meson-info.json"))?;
    let source = info["directories"]["source"].as_str().unwrap_or_default();
    let source = PathBuf::from(&*in_copy(source.as_bytes(), shims).to_path_lossy());
    let mut command = Command::new("meson");
    command
        .arg("setup")
        .arg(&folder.copy)
        .arg(source)
        .current_dir(&folder.copy);

    let options = folder.original.join("meson-private/cmd_line.txt");
    let options = in_copy(&fs::read(&options).in_file(&options)?, shims);
    command.args(meson_arguments(&options.to_str_lossy()));

    // Every version of Meson writes this file, while only newer ones list their compilers.
    let commands = read_json(&folder.original.join("compile_commands.json"))?;
    for (variable, extensions) in [("CC", &[".c"][..]), ("CXX", &[".cc", ".cpp", ".cxx"])] {
        let is_of_language = |entry: &&Value| {
            let file = entry["file"].as_str().unwrap_or_default();
            extensions.iter().any(|extension| file.ends_with(extension))
        };
        let entry = commands
            .as_array()
            .into_iter()
            .flatten()
            .find(is_of_language);
        let line = entry
            .and_then(|entry| entry["command"].as_str())
            .unwrap_or_default();
        // The line may start with ccache.
        let name = line
            .split(' ')
            .take_while(|word| !word.starts_with('-'))
            .last();
        if let Some(compiler) = name.and_then(|name| process::find_program(name.as_ref())) {
            command.env(variable, shims.stand_in_for(&compiler)?);
        }
    }
    Ok(command)
}

/// The arguments of the `meson setup` that left this record of them.
fn meson_arguments(record: &str) -> Vec<String> {
    let mut arguments = Vec::new();
    for (key, value) in record.lines().filter_map(|line| line.split_once(" =")) {
        if key == "native_file" || key == "cross_file" {
            // The value is a Python list of paths.
            let paths = value.split('\'').skip(1).step_by(2);
            arguments.extend(paths.map(|path| format!("--{}={path}", key.replace('_', "-"))));
        } else {
            arguments.push(format!("-D{key}={}", value.trim()));
        }
    }
    arguments
}

fn read_json(path: &Path) -> Result<Value> {
    let text = fs::read(path).in_file(path)?;
    serde_json::from_slice(&text)
        .map_err(std::io::Error::from)
        .in_file(path)
}
