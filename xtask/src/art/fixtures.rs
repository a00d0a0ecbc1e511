//! Makes `fixtures/art` from its sources.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{artprof, libart, smali, write_zip};
use crate::context::Context;
use crate::shell::Run;

pub(super) fn make(context: &Context, fixtures: &Path) -> Result<()> {
    let (own, out, work) = (
        context.root.join("fixtures/art"),
        fixtures.join("art"),
        context.scratch("art-fixtures")?,
    );
    let (rules, mapping) = (own.join("baseline-prof.txt"), own.join("mapping.txt"));
    fs::create_dir_all(out.join("devices"))?;
    let dex = |folders: &[&str]| {
        let sources: Vec<_> = folders
            .iter()
            .map(|folder| own.join("src").join(folder))
            .collect();
        smali(&sources, work.join(folders.concat()))
    };
    // Writes `name` with its profile and metadata in `folder`.
    let package = |name: &str, folder: &str, entries: &[(&str, PathBuf)]| {
        let path = out.join(name);
        write_zip(&path, entries)?;
        artprof(context, &work, "compile -o prof --metadata-out profm --apk")?
            .arg(&path)
            .arg(&rules)
            .capture()?;
        let names = ["prof", "profm"].map(|kind| format!("{folder}/baseline.{kind}"));
        write_zip(
            &path,
            &[
                entries,
                &[
                    (&names[0], work.join("prof")),
                    (&names[1], work.join("profm")),
                ],
            ]
            .concat(),
        )
    };

    let (second, shrunk) = (dex(&["second"])?, dex(&["shrunk"])?);
    package(
        "app.apk",
        "assets/dexopt",
        &[
            ("classes.dex", dex(&["first"])?),
            ("classes2.dex", second.clone()),
        ],
    )?;
    package(
        "app-next.apk",
        "assets/dexopt",
        &[
            ("classes.dex", dex(&["first", "next"])?),
            ("classes2.dex", second),
        ],
    )?;
    write_zip(&out.join("shrunk.apk"), &[("classes.dex", shrunk.clone())])?;
    let bundle = [
        ("base/dex/classes.dex", shrunk),
        (
            "BUNDLE-METADATA/com.android.tools.build.obfuscation/proguard.map",
            mapping,
        ),
    ];
    package(
        "shrunk.aab",
        "BUNDLE-METADATA/com.android.tools.build.profiles",
        &bundle,
    )?;
    write_zip(
        &out.join("library.aar"),
        &[("baseline-prof.txt", rules.clone())],
    )?;

    for device in ["car", "phone", "tablet"] {
        let args = format!(
            "--apk=app.apk --dex-location=base.apk --reference-profile-file=devices/{device}.prof --create-profile-from"
        );
        let rules = own.join(format!("src/devices/{device}.txt"));
        std::process::Command::new(context.bin("artprof")?)
            .current_dir(&out)
            .args(args.split(' '))
            .arg(rules)
            .run()?;
    }
    artprof(context, &work, "transcode --to 010 -o 010.prof")?
        .arg(out.join("devices/phone.prof"))
        .run()?;
    libart(context, &work, "merge")?
        .arg(out.join("android11.prof"))
        .arg("010.prof")
        .capture()
        .map(drop)
}
