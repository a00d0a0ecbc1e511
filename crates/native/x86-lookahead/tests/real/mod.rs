//! Making instructions and states, and comparing the results.

mod harness;

use std::collections::{BTreeSet, HashSet};

use harness::{DATA_SIZE, Sandbox, State, TARGET};
use iced_x86::{CpuidFeature, Decoder, FlowControl, Instruction, Mnemonic, OpKind, RflagsBits};
use x86_lookahead::{Machine, Registers, Stop};

const STATES_PER_ENCODING: usize = 24;
const RCX: usize = 1;
/// `rsp`, `rbp`, `rsi` and `rdi` point into the data.
const POINTERS: std::ops::Range<usize> = 4..8;

struct Random(u64);

impl Random {
    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        mixed ^ mixed >> 29
    }

    /// A word that is often at the edge of some range, or a plain floating-point number.
    fn word(&mut self) -> u64 {
        let bits = self.next();
        let number = (bits % 4001) as f64 / 4.0 - 500.0;
        match self.next() % 8 {
            0 => 0,
            1 => bits % 70,
            2 => (1_u64 << ((8 << (bits % 4)) - 1)).wrapping_sub(bits >> 63),
            3 => !(bits % 3),
            4 => number.to_bits(),
            5 => u64::from((number as f32).to_bits()) * 0x1_0000_0001,
            _ => bits,
        }
    }

    fn fill(&mut self, bytes: &mut [u8]) {
        for chunk in bytes.chunks_mut(8) {
            chunk.copy_from_slice(&self.word().to_le_bytes());
        }
    }
}

/// All that can come before an opcode.
fn prefixes() -> Vec<Vec<u8>> {
    let mut all = Vec::new();
    for legacy in [&[][..], &[0x66], &[0xf2], &[0xf3]] {
        for rex in [&[][..], &[0x48], &[0x44]] {
            for map in [&[][..], &[0x0f], &[0x0f, 0x38], &[0x0f, 0x3a]] {
                all.push([legacy, rex, map].concat());
            }
        }
    }
    for map in 1..=3 {
        // The width, the length and the implied prefix; the extra source is none or register 3.
        for bits in [0x00, 0x80].into_iter().flat_map(|width| width..width + 8) {
            all.extend([0x78, 0x60].map(|source| vec![0xc4, 0xe0 | map, bits | source]));
        }
    }
    all
}

/// One encoding of each form of instruction, with zeros for its immediate.
fn encodings() -> Vec<(Vec<u8>, Instruction)> {
    let mut seen = HashSet::new();
    let mut all = Vec::new();
    for prefix in prefixes() {
        for opcode in 0..=255 {
            // Each register field with `[rdi]` and with the second register.
            for modrm in (0..8).flat_map(|field| [field << 3 | 7, 0xc1 | field << 3]) {
                let mut bytes = [0; 16];
                bytes[..prefix.len()].copy_from_slice(&prefix);
                bytes[prefix.len()..][..2].copy_from_slice(&[opcode, modrm]);
                let instruction = Decoder::new(64, &bytes, 0).decode();
                let registers = [instruction.op0_register(), instruction.op1_register()];
                let form = (
                    instruction.code(),
                    [
                        instruction.op0_kind(),
                        instruction.op1_kind(),
                        instruction.op2_kind(),
                    ],
                    registers[0] == registers[1],
                    registers.map(|register| register.number() >= 4),
                    instruction.has_rep_prefix() && instruction.is_string_instruction(),
                );
                if !instruction.is_invalid() && is_supported(&instruction) && seen.insert(form) {
                    all.push((bytes[..instruction.len()].to_vec(), instruction));
                }
            }
        }
    }
    all
}

fn is_supported(instruction: &Instruction) -> bool {
    instruction
        .cpuid_features()
        .iter()
        .all(|feature| match feature {
            CpuidFeature::AVX2 => is_x86_feature_detected!("avx2"),
            CpuidFeature::BMI1 => is_x86_feature_detected!("bmi1"),
            CpuidFeature::BMI2 => is_x86_feature_detected!("bmi2"),
            CpuidFeature::LZCNT => is_x86_feature_detected!("lzcnt"),
            CpuidFeature::MOVBE => is_x86_feature_detected!("movbe"),
            _ => true,
        })
}

/// Puts an instruction and random data into the sandbox, and gives random registers.
fn set_up(
    sandbox: &mut Sandbox,
    bytes: &[u8],
    instruction: &Instruction,
    random: &mut Random,
) -> State {
    let mut bytes = bytes.to_vec();
    let mut decoder = Decoder::new(64, &bytes, 0);
    let decoded = decoder.decode();
    let offsets = decoder.get_constant_offsets(&decoded);
    let immediate = match instruction.op0_kind() {
        OpKind::NearBranch64 => (TARGET - bytes.len()) as u64,
        _ => random.word(),
    };
    let size = offsets.immediate_size();
    bytes[offsets.immediate_offset()..][..size].copy_from_slice(&immediate.to_le_bytes()[..size]);
    sandbox.set_instruction(&bytes);

    let mut state = State::ZERO;
    state.rip = sandbox.code_address();
    state.rflags = random.next() & 0x8c5;
    state.general = std::array::from_fn(|_| random.word());
    random.fill(state.vectors.as_flattened_mut());
    random.fill(sandbox.data());
    if instruction.is_string_instruction() {
        state.general[RCX] %= 9;
    }
    if instruction.flow_control() != FlowControl::Next {
        let target = sandbox.code_address() + TARGET as u64;
        state.general.fill(target);
        sandbox
            .data()
            .copy_from_slice(&target.to_le_bytes().repeat(DATA_SIZE / 8));
    }
    for index in POINTERS {
        state.general[index] = sandbox.data_address() + 32 * (1 + random.next() % 4);
    }
    state
}

/// The flags that the interpreter follows, and that the manuals define after this instruction.
fn defined_flags(instruction: &Instruction) -> u64 {
    use RflagsBits as Bits;
    let mut undefined = instruction.rflags_undefined();
    // The manuals define a shift's flags by its count, which is random here.
    match instruction.mnemonic() {
        Mnemonic::Rol | Mnemonic::Ror | Mnemonic::Shld | Mnemonic::Shrd => undefined |= Bits::OF,
        Mnemonic::Shl | Mnemonic::Sal | Mnemonic::Shr | Mnemonic::Sar
            if instruction.op1_kind() != OpKind::Immediate8 || instruction.immediate8() != 1 =>
        {
            undefined |= Bits::OF;
        }
        _ => {}
    }
    let flags = [
        (Bits::CF, 0),
        (Bits::PF, 2),
        (Bits::ZF, 6),
        (Bits::SF, 7),
        (Bits::OF, 11),
    ];
    let defined = flags.into_iter().filter(|(flag, _)| undefined & flag == 0);
    defined.map(|(_, bit)| 1 << bit).sum()
}

/// Whether two vectors are equal but for the sign and payload of NaNs, on which no branch depends.
fn is_same_vector(ours: &[u8; 32], real: &[u8; 32], instruction: &Instruction) -> bool {
    let name = format!("{:?}", instruction.mnemonic());
    let is_arithmetic = [
        "Add", "Sub", "Mul", "Div", "Min", "Max", "Sqrt", "Round", "Cvt",
    ]
    .iter()
    .any(|stem| {
        name.to_lowercase()
            .trim_start_matches('v')
            .starts_with(&stem.to_lowercase())
    });
    let size = if name.ends_with('s') { 4 } else { 8 };
    let is_nan = |lane: &[u8]| match lane.try_into() {
        Ok(single) => f32::from_le_bytes(single).is_nan(),
        Err(_) => f64::from_le_bytes(lane.try_into().unwrap()).is_nan(),
    };
    let mut lanes = ours.chunks(size).zip(real.chunks(size));
    lanes.all(|(ours, real)| ours == real || is_arithmetic && is_nan(ours) && is_nan(real))
}

/// What differs, or `None` if the interpreter would not run it. The vector registers in the mask
/// `hidden` are kept from it, and what it still claims to know must be right.
fn compare(
    mut sandbox: Sandbox,
    state: State,
    instruction: &Instruction,
    hidden: u64,
) -> Option<Vec<String>> {
    let mut registers = Registers::new(state.rip);
    registers.general = state.general;
    registers.rflags = state.rflags;
    registers.vectors =
        std::array::from_fn(|index| (hidden >> index & 1 == 0).then_some(state.vectors[index]));
    let mut machine = Machine::new(sandbox);
    machine.start(&registers);
    if machine.step() == Stop::Stuck {
        return None;
    }
    let ours = machine.registers();
    let data: Vec<_> = (0..DATA_SIZE as u64)
        .map(|at| machine.byte(sandbox.data_address() + at))
        .collect();
    let exits = [instruction.len(), TARGET].map(|offset| state.rip + offset as u64);
    if !exits.contains(&ours.rip) {
        return Some(vec![format!("it went to {:x}", ours.rip)]);
    }
    // SAFETY: the interpreter found every access within the sandbox, and AVX was checked for.
    let real = unsafe { sandbox.run(state) };

    let mut differences = Vec::new();
    if ours.rip != exits[real.rip as usize] {
        differences.push("the branch went the other way".to_owned());
    }
    for (index, (ours, real)) in ours.general.into_iter().zip(real.general).enumerate() {
        if ours != real {
            differences.push(format!("register {index} is {ours:x}, not {real:x}"));
        }
    }
    if (ours.rflags ^ real.rflags) & defined_flags(instruction) != 0 {
        differences.push(format!(
            "the flags are {:x}, not {:x}",
            ours.rflags, real.rflags
        ));
    }
    for (index, (ours, real)) in ours.vectors.iter().zip(&real.vectors).enumerate() {
        if !ours.map_or(hidden != 0, |ours| is_same_vector(&ours, real, instruction)) {
            differences.push(format!("vector {index} is {ours:x?}, not {real:x?}"));
        }
    }
    let is_right =
        |(ours, real): (&Option<u8>, &mut u8)| ours.map_or(hidden != 0, |ours| ours == *real);
    if !data.iter().zip(sandbox.data()).all(is_right) {
        differences.push("memory differs".to_owned());
    }
    Some(differences)
}

pub(crate) fn compare_all() {
    assert!(
        is_x86_feature_detected!("avx"),
        "this test needs a processor with AVX"
    );
    let mut sandbox = Sandbox::new();
    let mut random = Random(1);
    let mut mnemonics = BTreeSet::new();
    let mut failures = Vec::new();
    for (bytes, instruction) in encodings() {
        for round in 0..STATES_PER_ENCODING {
            let state = set_up(&mut sandbox, &bytes, &instruction, &mut random);
            let hidden = if round % 3 == 2 { random.next() } else { 0 };
            match compare(sandbox, state, &instruction, hidden) {
                None if round >= 3
                    && !mnemonics.contains(&instruction.mnemonic())
                    && instruction.op_count() != 1 =>
                {
                    break;
                }
                None => {}
                Some(differences) if differences.is_empty() => {
                    _ = mnemonics.insert(instruction.mnemonic())
                }
                Some(differences) => {
                    let registers = &state.general[..4];
                    failures.push(format!(
                        "{:?} {bytes:x?} from {registers:x?}: {differences:?}",
                        instruction.code()
                    ));
                    break;
                }
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    assert!(
        mnemonics.len() >= 300,
        "only {} mnemonics ran",
        mnemonics.len()
    );
}
