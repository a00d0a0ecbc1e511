//! Command lines, and the small files that they name.

use std::ffi::OsString;

use pgokit_cli::{FileKind, demangle, llvm_style};

use crate::inputs::{file_of, fixture};

pub(crate) fn seeds() -> Vec<Vec<u8>> {
    [
        "\0merge -sample --text=0 -o 'a b' \"c\" --weighted-input=2,x -j4 -- d",
        "\u{1}merge --min-percent 12% --skip-bad -o a b",
        "\u{2}-b a -d b -c:3 -r true --metrics CodeSize,PerfScore --fail-above PerfScore=1%",
        "\u{3}# old new\r\nmain _Z5otherv\r\n",
        "\u{4}# devices\n\"a b\"\n3,c\n",
    ]
    .map(Vec::from)
    .into()
}

/// The first byte chooses what the rest is.
pub(crate) fn run(data: &[u8]) {
    let Some((choice, text)) = data.split_first() else {
        return;
    };
    let _ = (FileKind::detect(text), demangle(text));
    // Without these, the input can name no file of importance.
    let text: Vec<u8> = text
        .iter()
        .copied()
        .filter(|byte| !b"/.".contains(byte))
        .collect();
    let (file, output) = (file_of(&text), file_of(b""));
    let words = |line: &str| -> Vec<OsString> {
        let path = |word: &str| match word {
            "FILE" => file.as_os_str().into(),
            "@FILE" => format!("@{}", file.display()).into(),
            "OUTPUT" => output.as_os_str().into(),
            "PROFILE" => fixture("sample/llvm/md5.txt").into(),
            _ => word.into(),
        };
        line.split(' ').map(path).collect()
    };
    let text = String::from_utf8_lossy(&text);
    // Arguments are only parsed: run, they could start programs and delete files.
    match choice % 5 {
        0 => {
            let command = sampleprof_cli::command();
            let _ = llvm_style::rewrite(&command, words("sampleprof @FILE"))
                .map(|args| command.try_get_matches_from(args));
        }
        1 => drop(artprof_cli::command().try_get_matches_from(words(&format!("artprof {text}")))),
        2 => {
            let _ = jit_analyze_cli::command()
                .try_get_matches_from(words(&format!("jit-analyze {text}")));
            let _ = jit_analyze_cli::run(words(&format!("jit-analyze --no-such-flag {text}")));
        }
        3 => drop(sampleprof_cli::run(words(
            "sampleprof merge PROFILE --remapping-file FILE --prof-sym-list FILE -o OUTPUT",
        ))),
        _ => {
            let _ = sampleprof_cli::run(words("sampleprof merge -f FILE -o OUTPUT"));
            let _ = artprof_cli::run(words("artprof merge -f FILE -o OUTPUT"));
        }
    }
}
