//! Counts the lines on standard input, in UTF-8 or UTF-16, in constant memory.

use pgokit_parse::text::{LineBlocks, decode};

fn main() -> std::io::Result<()> {
    let mut blocks = LineBlocks::new(decode(std::io::stdin()), 1 << 16, 1 << 24);
    let mut lines = 0;
    while let Some(block) = blocks.next_block()? {
        lines += block.split_inclusive(|&byte| byte == b'\n').count();
    }
    println!("{lines} lines");
    Ok(())
}
