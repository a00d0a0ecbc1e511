//! A large app for the compile benchmark: copies of the kit's stubs and rules under other packages.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use xtask_support::Context;
use xtask_support::art::{smali, write_zip};
use xtask_support::shell::{Run, debian};

/// `text` with every class moved under the package `copyN`.
fn moved(text: &str, copy: usize) -> String {
    let roots = [
        "Landroidx/",
        "Lcom/",
        "Lkotlin/",
        "Lkotlinx/",
        "Lcoil/",
        "Lokhttp3/",
        "Lokio/",
        "Ldagger/",
        "Lretrofit2/",
    ];
    roots.iter().fold(text.to_owned(), |text, root| {
        text.replace(root, &format!("Lcopy{copy}/{}", &root[1..]))
    })
}

/// A folder with `xN.apk`, `exact-xN.txt` and `wildcard-xN.txt`, for N of 1 and 10.
pub(crate) fn prepare(context: &Context) -> Result<PathBuf> {
    let folder = context.cache("art-large-app")?;
    let kit = context.kit("art")?;
    if folder.join("x10.apk").exists() {
        return Ok(folder);
    }
    let stubs = kit.join("apps/nowinandroid-stubs.apk");
    let archive = zip::ZipArchive::new(fs::File::open(&stubs)?)?;
    let work = context.scratch("art-large-app")?;
    for name in archive
        .file_names_raw()
        .filter(|name| name.ends_with(b".dex"))
    {
        let entry = stubs.join(&*String::from_utf8_lossy(name));
        debian("baksmali", "libsmali-java")?
            .args(["disassemble", "--output"])
            .arg(work.join("original"))
            .arg(entry)
            .capture()?;
    }
    let mut dexes = Vec::new();
    for copy in 1..=10 {
        let name = if copy == 1 {
            "classes.dex".to_owned()
        } else {
            format!("classes{copy}.dex")
        };
        let sources = write_moved(
            &work.join("original"),
            work.join(format!("copy{copy}")),
            copy,
        )?;
        dexes.push((smali(&[sources], work.join(&name))?, name));
    }
    for copies in [1, 10] {
        for (name, source) in [("exact", "nowinandroid"), ("wildcard", "androidx")] {
            let rules = debian("gzip", "gzip")?
                .arg("-dc")
                .arg(kit.join(format!("corpus/{source}-baseline-prof.txt.gz")))
                .read()?;
            fs::write(
                folder.join(format!("{name}-x{copies}.txt")),
                (1..=copies)
                    .map(|copy| moved(&rules, copy) + "\n")
                    .collect::<String>(),
            )?;
        }
        let entries: Vec<_> = dexes[..copies]
            .iter()
            .map(|(path, name)| (name.as_str(), path.clone()))
            .collect();
        write_zip(&folder.join(format!("x{copies}.apk")), &entries)?;
    }
    Ok(folder)
}

fn write_moved(from: &Path, to: PathBuf, copy: usize) -> Result<PathBuf> {
    fs::create_dir_all(&to)?;
    for (number, path) in walkdir::WalkDir::new(from)
        .sort_by_file_name()
        .into_iter()
        .enumerate()
    {
        let path = path?.into_path();
        if path.is_file() {
            fs::write(
                to.join(format!("{number}.smali")),
                moved(&fs::read_to_string(path)?, copy),
            )?;
        }
    }
    Ok(to)
}
