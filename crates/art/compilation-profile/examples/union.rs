//! Merges profiles into one, passing over those of another build.

use compilation_profile::{ErrorKind, Profile};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut paths = std::env::args().skip(1);
    let output = paths.next().ok_or("usage: union OUT IN...")?;
    let mut all = Profile::default();
    for path in paths {
        match all.merge(&Profile::load(&path)?) {
            Err(error) if error.kind() == ErrorKind::DexMismatch => eprintln!("{path}: {error}"),
            other => other?,
        }
    }
    println!(
        "{} hot methods, {} classes",
        all.count_hot_methods(),
        all.count_classes()
    );
    Ok(all.save(output)?)
}
