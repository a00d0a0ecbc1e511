//! Merges profiles into one, passing over those of another build.

use compilation_profile::{ErrorKind, Profile};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [output, first, others @ ..] = arguments.as_slice() else {
        return Err("usage: union OUT IN...".into());
    };
    let mut all = Profile::load(first)?;
    for path in others {
        match all.merge(&Profile::load(path)?) {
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
