//! Lists the methods that an APK, app bundle or DEX file defines.

use std::fs::File;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args_os().nth(1).ok_or("usage: methods APP")?;
    for file in dex_index::App::read(File::open(path)?)?.dexes() {
        println!("{} (checksum {:08x})", file.name(), file.checksum());
        for method in file.dex().classes().flat_map(|class| class.methods()) {
            println!("{:>7} {}", method.index(), method.name());
        }
    }
    Ok(())
}
