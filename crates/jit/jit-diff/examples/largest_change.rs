//! Prints the assembly diff of the method whose size changed most.
//!
//! Give two directories or files; without them it compares two small listings of its own.

use std::path::PathBuf;

use jit_diff::{AsmDiff, Comparison, Metric, Options};

fn main() -> Result<(), jit_diff::Error> {
    let paths: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let [base, diff] = &paths[..] else {
        let diff = AsmDiff::new(
            "G_M1_IG01:\n  mov eax, 0\n  ret\n",
            "G_M7_IG02:\n  xor eax, eax\n  ret\n",
        );
        print!("{}", diff.unified(3));
        return Ok(());
    };
    let comparison = Comparison::new(base, diff, &Options::default())?;
    let summary = comparison.summary(Metric::CodeSize, 1);
    let change = |row: &jit_diff::MethodRef<'_>| row.method.delta(Metric::CodeSize);
    if let Some(row) = summary
        .listed_methods()
        .max_by(|a, b| change(a).abs().total_cmp(&change(b).abs()))
    {
        println!("{:+} bytes: {}", change(&row), row.method.name);
        print!("{}", comparison.asm_diffs(&[row])?[0].unified(3));
    }
    Ok(())
}
