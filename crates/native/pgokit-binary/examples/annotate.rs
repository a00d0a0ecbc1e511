//! Lists a function's instructions, each with its chain of inlined calls, innermost first.

use pgokit_binary::{Binary, Image};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let [path, name] = &args[..] else {
        return Err("usage: annotate BINARY FUNCTION".into());
    };
    let image = Image::open(path.as_ref())?;
    Binary::read(&image, |binary| annotate(binary, name))?
}

fn annotate(binary: &mut Binary<'_>, name: &str) -> Result<(), Box<dyn std::error::Error>> {
    let function = binary
        .function_named(name.as_bytes())
        .ok_or("no such function")?;
    for range in binary.function(function).ranges.clone() {
        for instruction in binary.instructions(range).collect::<Vec<_>>() {
            print!("{:x} {:x?}", instruction.address, instruction.flow);
            let mut next = binary.site(instruction.address);
            while let Some(site) = next {
                let scope = binary.scope(site.scope);
                print!("  {}:{}", scope.name.escape_ascii(), site.location.line);
                next = scope.caller;
            }
            println!();
        }
    }
    Ok(())
}
