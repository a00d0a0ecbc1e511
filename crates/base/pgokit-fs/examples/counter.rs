//! Adds one to the number in a file. Any number of copies may run at once.

use std::path::PathBuf;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = PathBuf::from(std::env::args_os().nth(1).ok_or("usage: counter FILE")?);
    let locked = pgokit_fs::lock(&path)?;
    let text = std::io::read_to_string(&locked)?;
    let count = if text.is_empty() {
        1
    } else {
        text.parse::<u64>()? + 1
    };
    pgokit_fs::write_atomic(&path, count.to_string().as_bytes())?;
    println!("{count}");
    Ok(())
}
