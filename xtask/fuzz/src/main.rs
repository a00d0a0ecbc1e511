//! Writes each target's seeds into a folder of its name, below the folder given.

use std::path::PathBuf;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let corpora = PathBuf::from(
        std::env::args_os()
            .nth(1)
            .ok_or("usage: pgokit-fuzz FOLDER")?,
    );
    for target in pgokit_fuzz::TARGETS {
        let corpus = corpora.join(target.name);
        std::fs::create_dir_all(&corpus)?;
        for (index, seed) in target.seeds().iter().enumerate() {
            std::fs::write(corpus.join(format!("seed-{index}")), seed)?;
        }
    }
    Ok(())
}
