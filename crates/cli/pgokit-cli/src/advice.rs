//! Which command reads a kind of file.

use std::path::Path;

use pgokit_fs::FileKind;

/// The tools that read `kind`, and the command to try on `FILE`.
fn readers(kind: FileKind) -> Option<(&'static [&'static str], &'static str)> {
    Some(match kind {
        FileKind::SampleProfile => (&["sampleprof", "codelayout"], "sampleprof show FILE"),
        FileKind::InstrProfile => (&["instrprof"], "instrprof show FILE"),
        FileKind::PerfData => (
            &["sampleprof gen"],
            "sampleprof gen --binary PROGRAM --perfdata FILE -o PROFILE",
        ),
        FileKind::PerfScript => (
            &["sampleprof gen"],
            "sampleprof gen --binary PROGRAM --perfscript FILE -o PROFILE",
        ),
        FileKind::Elf => (
            &["sampleprof gen", "codelayout"],
            "sampleprof gen --binary FILE --perfdata RECORDING -o PROFILE",
        ),
        FileKind::ArtProfile
        | FileKind::ArtMetadata
        | FileKind::DexMetadata
        | FileKind::AndroidArchive => (&["artprof"], "artprof dump FILE"),
        FileKind::Dex => (&["artprof"], "artprof dump PROFILE --apk FILE"),
        FileKind::ArtRules => (&["artprof"], "artprof compile FILE --apk APK -o PROFILE"),
        FileKind::R8Mapping => (
            &["artprof"],
            "artprof compile RULES --apk APK --map FILE -o PROFILE",
        ),
        FileKind::Symbols => (
            &["codelayout"],
            "codelayout report --symbols FILE --calls CALLS --page-size 4096",
        ),
        FileKind::Calls | FileKind::CallChains => (
            &["codelayout"],
            "codelayout report --symbols SYMBOLS --calls FILE --page-size 4096",
        ),
        FileKind::StartupTrace => (
            &["codelayout"],
            "codelayout report --symbols PROGRAM --trace FILE",
        ),
        FileKind::JitListing => (&["jit-analyze"], "jit-analyze --base FILE --diff OTHER"),
        _ => return None,
    })
}

/// Says that the file at `path` is of this kind, and which command reads it, if any does.
pub fn advice(kind: FileKind, path: &Path) -> Option<String> {
    let (_, command) = readers(kind)?;
    let path = path.to_string_lossy();
    let command = command.replacen("FILE", &shell_word(&path), 1);
    Some(format!("{path} is {kind}; try: {command}"))
}

/// The [`advice`] for a file that `tool` failed on, if the file is one for another tool.
pub(crate) fn advice_if_foreign(tool: &str, path: &Path) -> Option<String> {
    let kind = FileKind::of_file(path)?;
    let (tools, _) = readers(kind)?;
    if tools.contains(&tool) {
        return None;
    }
    advice(kind, path)
}

/// `word` as a POSIX shell must be given it, for commands that we suggest.
pub fn shell_word(word: &str) -> String {
    if !word.is_empty()
        && word
            .chars()
            .all(|c| c.is_alphanumeric() || "_-+=/.,:@%".contains(c))
    {
        word.to_owned()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn advice_quotes_the_path() {
        assert_eq!(
            advice(FileKind::ArtProfile, Path::new("it's $x")).unwrap(),
            r"it's $x is an ART profile; try: artprof dump 'it'\''s $x'"
        );
    }
}
