//! Counts the lines of several files at once, and prints the counts in the order given.

use std::io;

fn main() -> io::Result<()> {
    let mut paths = std::env::args_os().skip(1).collect::<Vec<_>>().into_iter();
    pgokit_parallel::pipeline(
        |_: &mut ()| paths.next(),
        |_, path| std::fs::read_to_string(&path).map(|text| (path, text.lines().count())),
        |counted| {
            let (path, lines) = counted?;
            println!("{lines}\t{}", path.display());
            Ok(())
        },
    )
}
