//! Has the .NET runtime print its listings of `fixtures/jit/src`, without and with AVX2.

use std::fs;
use std::path::Path;

use anyhow::Result;

use crate::context::Context;
use crate::shell::{Run, peer};

pub(super) fn record(context: &Context, out: &Path) -> Result<()> {
    let project = context.scratch("jit-demo")?;
    for name in ["Demo.cs", "Demo.csproj"] {
        fs::copy(
            context.root.join("fixtures/jit/src").join(name),
            project.join(name),
        )?;
    }
    let dotnet = || {
        let mut command = peer("dotnet", "the .NET 10 SDK (conda-forge: dotnet-sdk)")?;
        command
            .current_dir(&project)
            .env("DOTNET_CLI_TELEMETRY_OPTOUT", "1")
            .env("DOTNET_NOLOGO", "1");
        anyhow::Ok(command)
    };
    dotnet()?
        .args([
            "build",
            "--configuration",
            "Release",
            "--output",
            "out",
            "--disable-build-servers",
        ])
        .run()?;
    for (side, avx2) in [("base", "0"), ("diff", "1")] {
        let folder = out.join("jit").join(side);
        fs::create_dir_all(&folder)?;
        for class in ["Bits", "Numbers", "Words"] {
            dotnet()?
                .arg("out/Demo.dll")
                .env("DOTNET_TieredCompilation", "0")
                .env("DOTNET_EnableAVX2", avx2)
                .env("DOTNET_JitDisasm", format!("Demo.{class}:*"))
                .env("DOTNET_JitStdOutFile", folder.join(format!("{class}.dasm")))
                .run()?;
        }
    }
    Ok(())
}
