//! Counts the taken branches of a loop that follows a number's Collatz sequence down to 1.

use std::collections::BTreeMap;

use x86_lookahead::{Code, Machine, Memory, PAGE_SIZE, Registers};

const START: u64 = 0x1000;
const PROGRAM: &[u8] = &[
    0xa8, 0x01, // test al, 1
    0x74, 0x05, // jz to the shift
    0x48, 0x8d, 0x44, 0x40, 0x01, // lea rax, [3 * rax + 1]
    0x48, 0xd1, 0xe8, // shr rax, 1
    0x48, 0x83, 0xf8, 0x01, // cmp rax, 1
    0x77, 0xee, // ja to the start
    0x0f, 0x05, // syscall
];

struct OnePage;

impl Memory for OnePage {
    fn read_page(&mut self, address: u64, page: &mut [u8; PAGE_SIZE]) -> bool {
        page[..PROGRAM.len()].copy_from_slice(PROGRAM);
        address == START
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut registers = Registers::new(START);
    registers.general[0] = std::env::args()
        .nth(1)
        .ok_or("usage: collatz NUMBER")?
        .parse()?;
    let mut machine = Machine::new(OnePage);
    machine.start(&registers);
    let mut branches = Vec::new();
    machine.run(&mut Code::new(), 100_000, &mut branches);
    let mut counts = BTreeMap::<_, u64>::new();
    for branch in branches {
        *counts.entry((branch.from, branch.to)).or_default() += 1;
    }
    for ((from, to), count) in counts {
        println!("{from:x} -> {to:x}: {count}");
    }
    Ok(())
}
