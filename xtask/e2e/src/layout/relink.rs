//! Records a program, orders it, relinks it with lld and with gold, runs it, and compares the
//! predicted addresses with the real ones.

use std::collections::HashSet;

use anyhow::{Context as _, Result, ensure};
use serde_json::Value;

use xtask_support::Context;
use xtask_support::layout::{Program, files_in, lua_sources};
use xtask_support::shell::{Run, debian};

pub(crate) fn shop(context: &Context) -> Result<()> {
    check(context, &Program::shop(context)?)
}

pub(crate) fn lua(context: &Context) -> Result<()> {
    let lua = lua_sources(context)?;
    let mut sources = files_in(&lua, "c")?;
    sources.push(context.root.join("xtask/e2e/src/layout/lua_main.c"));
    // Lua would seed its hashes and its sort from the clock.
    let flags = [
        "-O2",
        "-gdwarf-4",
        "-Dluai_makeseed(L)=0",
        "-Dl_randomizePivot()=0",
        &format!("-I{}", lua.display()),
    ];
    check(
        context,
        &Program::compile(context.scratch("layout-lua")?, &sources, &flags, &["-lm"])?,
    )
}

fn text_address(program: &Program, name: &str) -> Result<String> {
    let headers = debian("llvm-objdump-22", "llvm-22")?
        .arg("-h")
        .arg(program.folder.join(name))
        .read()?;
    let address = headers
        .split_whitespace()
        .skip_while(|&word| word != ".text")
        .nth(2);
    Ok(format!("0x{}", address.context("there is no .text")?))
}

fn check(context: &Context, program: &Program) -> Result<()> {
    program.link("app", "lld", &[])?;
    program.link("app-gold", "gold", &[])?;
    program.record("app", &[])?;
    let output = program.command("app").read()?;
    let from_lld_map = format!(
        "--symbols app.map --format gold --base {}",
        text_address(program, "app-gold")?
    );
    for (linker, flags, option, is_exact) in [
        ("lld", "--symbols app.map", "symbol", true),
        ("gold", &from_lld_map, "section", true),
        (
            "gold",
            "--symbols app-gold.map --format gold",
            "section",
            false,
        ),
        ("lld", "--symbols app", "symbol", false),
    ] {
        let predicted =
            program.codelayout(context, &format!("order {flags} --effort 0.3 -o app.order"))?;
        program.link(
            "ordered",
            linker,
            &[&format!("-Wl,--{option}-ordering-file=app.order")],
        )?;
        ensure!(
            program.command("ordered").read()? == output,
            "{linker}: the relinked program prints something else"
        );
        let real = &program.codelayout(context, "report --symbols ordered")?["before"];
        let far = |side: &Value| side["far"]["percent"].as_f64().unwrap_or(f64::NAN);
        let (before, after) = (far(&predicted["before"]), far(&predicted["after"]));
        eprintln!(
            "{linker}, {flags}: far calls {before:.2}% before, {after:.2}% predicted, {:.2}% real",
            far(real)
        );
        ensure!(after < before, "the order is no gain");
        if is_exact {
            check_addresses(program, &predicted["after"])
                .with_context(|| format!("{linker}, {flags}"))?;
            // From an ELF file, a call to one of several statics of a name is a guess.
            ensure!(
                (after - far(real)).abs() < 0.5,
                "{linker}: the report on the relinked program differs from the prediction"
            );
        }
    }
    Ok(())
}

/// Checks that both ends of each predicted pair are where `nm` finds them.
fn check_addresses(program: &Program, predicted: &Value) -> Result<()> {
    let table = debian("llvm-nm-22", "llvm-22")?
        .arg(program.folder.join("ordered"))
        .read()?;
    let real: HashSet<_> = table
        .lines()
        .filter_map(|line| {
            Some((
                u64::from_str_radix(line.get(..16)?, 16).ok()?,
                line.get(19..)?,
            ))
        })
        .collect();
    for pair in ["far_pairs", "near_pairs"]
        .into_iter()
        .filter_map(|list| predicted[list].as_array())
        .flatten()
    {
        for end in ["caller", "callee"] {
            let place = pair[format!("{end}_address")]
                .as_u64()
                .zip(pair[end].as_str());
            ensure!(
                place.is_some_and(|place| real.contains(&place)),
                "the {end} of {pair} is not where it was predicted"
            );
        }
    }
    Ok(())
}
