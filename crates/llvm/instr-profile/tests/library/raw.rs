//! Raw profiles of every version and target, written here from LLVM's `InstrProfData.inc`.

use instr_profile::{ErrorKind, Input, MergeOptions, Merger, Profile, ValueCount, ValueKind};

use crate::merged;

/// A run of a program in which `main` calls `leaf` through a pointer.
#[derive(Clone, Copy, Debug)]
struct Run {
    version: u64,
    pointer_size: usize,
    is_big_endian: bool,
    load_address: u64,
    calls: u64,
    /// How many names follow that no record has.
    spare_names: usize,
}

const NATIVE: Run = Run {
    version: 10,
    pointer_size: 8,
    is_big_endian: false,
    load_address: 0x1000,
    calls: 7,
    spare_names: 0,
};

fn all_targets() -> Vec<Run> {
    let mut runs = Vec::new();
    for version in 5..=11 {
        for pointer_size in [4, 8] {
            for is_big_endian in [false, true] {
                runs.push(Run {
                    version,
                    pointer_size,
                    is_big_endian,
                    ..NATIVE
                });
            }
        }
    }
    runs
}

impl Run {
    /// Appends `value` in `size` bytes, aligned as a C compiler would.
    fn put(self, out: &mut Vec<u8>, size: usize, value: u64) {
        out.resize(out.len().next_multiple_of(size), 0);
        if self.is_big_endian {
            out.extend(&value.to_be_bytes()[8 - size..]);
        } else {
            out.extend(&value.to_le_bytes()[..size]);
        }
    }

    /// Appends each field, given as its first version, its size and its value, that this version has.
    fn put_struct(self, out: &mut Vec<u8>, fields: &[(u64, usize, u64)]) {
        for &(_, size, value) in fields.iter().filter(|field| self.version >= field.0) {
            self.put(out, size, value);
        }
        out.resize(out.len().next_multiple_of(8), 0);
    }

    fn header(self, out: &mut Vec<u8>, name_bytes: usize) {
        let width = if self.pointer_size == 8 { b'r' } else { b'R' };
        let magic = u64::from_be_bytes([0xff, b'l', b'p', b'r', b'o', b'f', width, 0x81]);
        let value_kinds = if self.version >= 10 { 3 } else { 2 };
        let fields = [
            (5, magic),
            (5, self.version | 1 << 56),
            (7, 0), // binary ids
            (5, 2), // records
            (5, 0),
            (5, 3), // counters
            (5, 0),
            (9, 0), // bitmap
            (9, 0),
            (11, 0), // uniform counters
            (11, 0),
            (11, 0),
            (5, name_bytes as u64),
            (5, self.counters_address()),
            (9, 0),
            (5, 0),
            (10, 0), // vtables
            (10, 0),
            (5, value_kinds - 1),
        ];
        self.put_struct(out, &fields.map(|(since, value)| (since, 8, value)));
        if self.version == 6 {
            self.put(out, 8, 0);
        }
    }

    /// From version 8 on, it counts from the first record.
    fn counters_address(self) -> u64 {
        0x500
            + if self.version < 8 {
                self.load_address
            } else {
                0
            }
    }

    /// One uncompressed block, after its size in three bytes of LEB128.
    fn names(self) -> Vec<u8> {
        let spare = [&[1][..], &[b'x'; 999]].concat().repeat(self.spare_names);
        let len = 9 + spare.len();
        let sizes = [
            len as u8 | 0x80,
            (len >> 7) as u8 | 0x80,
            (len >> 14) as u8,
            0,
        ];
        [&sizes[..], b"main\x01leaf", &spare].concat()
    }

    fn bytes(self) -> Vec<u8> {
        let names = self.names();
        let pointer = self.pointer_size;
        let mut out = Vec::new();
        self.header(&mut out, names.len());
        let first_record = out.len();
        for (index, name) in [(0, b"main"), (1, b"leaf")] {
            let mut counters = self.counters_address() + 16 * index;
            if self.version >= 8 {
                counters -= (out.len() - first_record) as u64;
            }
            let fields = [
                (5, 8, pgokit_symbol::guid(name)),
                (5, 8, 100 + index),
                (5, pointer, counters),
                (11, pointer, 0),
                (9, pointer, 0),
                (5, pointer, self.load_address + 16 * index),
                (5, pointer, 0),
                (5, 4, 2 - index), // counters
                (5, 2, 1 - index), // call sites
                (5, 2, 0),
                (10, 2, 0),
                (11, 2, 0),
                (9, 4, 0),
            ];
            self.put_struct(&mut out, &fields);
        }
        self.put_struct(
            &mut out,
            &[1, self.calls, self.calls].map(|count| (5, 8, count)),
        );
        out.extend(names);
        // The size, one kind, its number, one site, one value, and that with its count.
        out.resize(out.len().next_multiple_of(8), 0);
        let leaf = self.load_address + 16;
        let values = [
            (4, 40),
            (4, 1),
            (4, 0),
            (4, 1),
            (1, 1),
            (8, leaf),
            (8, self.calls),
        ];
        self.put_struct(&mut out, &values.map(|(size, value)| (5, size, value)));
        out
    }
}

fn assert_counts(profile: &Profile, runs: u64, calls: u64) {
    let [leaf, main] = profile.records() else {
        panic!("{profile:?}");
    };
    assert_eq!(main.counts(), [runs, calls]);
    assert_eq!(leaf.counts(), [calls]);
    let target = ValueCount {
        value: leaf.key(),
        count: calls,
    };
    assert_eq!(main.sites(ValueKind::CallTarget), [[target]]);
}

#[test]
fn all_versions_widths_and_byte_orders_merge() {
    let files: Vec<_> = all_targets().into_iter().map(Run::bytes).collect();
    for file in &files {
        assert_counts(&merged(&[file]), 1, 7);
    }
    let files: Vec<&[u8]> = files.iter().map(Vec::as_slice).collect();
    assert_counts(&merged(&files), 28, 28 * 7);
}

#[test]
fn runs_at_other_addresses_have_the_same_targets() {
    for run in all_targets() {
        let moved = Run {
            load_address: 0x7000_0000,
            calls: 3,
            ..run
        };
        assert_counts(&merged(&[&run.bytes(), &moved.bytes()]), 2, 10);
        assert_counts(&merged(&[&[run.bytes(), moved.bytes()].concat()]), 2, 10);
    }
}

#[test]
fn a_file_that_is_cut_anywhere_contributes_nothing() {
    for run in all_targets() {
        let whole = run.bytes();
        let two = [&whole[..], &whole].concat();
        let mut merger = Merger::new(MergeOptions::default());
        merger.add(Input::bytes(&whole)).unwrap();
        for len in (8..two.len()).filter(|&len| len != whole.len()) {
            let error = merger.add(Input::bytes(&two[..len])).unwrap_err();
            let is_named = matches!(error.kind(), ErrorKind::Truncated(_));
            assert!(is_named, "{run:?} cut at {len}: {error}");
        }
        assert_counts(&merger.finish(), 1, 7);
    }
}

/// Large files take a quicker way once their program is known, and bytes in memory never do.
#[test]
fn large_files_give_what_their_bytes_do() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("run");
    for (version, pointer_size) in [(8, 4), (10, 8)] {
        let first = Run {
            version,
            pointer_size,
            spare_names: 1100,
            ..NATIVE
        };
        let moved = Run {
            load_address: 0x9000,
            calls: 3,
            ..first
        }
        .bytes();
        let mut files = vec![
            first.bytes(),
            moved.clone(),
            [&moved[..], &NATIVE.bytes()].concat(),
        ];
        files.push(moved[..moved.len() - 8].to_vec());
        // A changed bit in each word of the header, the records, the counters and the first names.
        for at in (0..340).step_by(8) {
            files.push(moved.clone());
            files.last_mut().unwrap()[at] ^= 8;
        }
        let mut from_files = Merger::new(MergeOptions::default());
        let mut from_bytes = Merger::new(MergeOptions::default());
        for file in &files {
            std::fs::write(&path, file).unwrap();
            let quick = from_files.add(Input::file(&path));
            let plain = from_bytes.add(Input::bytes(file).name(&path));
            assert_eq!(format!("{quick:?}"), format!("{plain:?}"));
        }
        assert_eq!(from_files.finish(), from_bytes.finish());
    }
}

#[test]
fn an_absurd_counter_fails_its_whole_file() {
    let absurd = Run {
        calls: 1 << 57,
        ..NATIVE
    };
    let mut merger = Merger::new(MergeOptions::default());
    merger.add(Input::bytes(&absurd.bytes())).unwrap_err();
    merger.add(Input::bytes(&NATIVE.bytes())).unwrap();
    assert_counts(&merger.finish(), 1, 7);
}

#[test]
fn other_versions_and_heap_profiles_are_refused_by_name() {
    let mut heap = NATIVE.bytes();
    heap[15] |= 0x40;
    let newer = Run {
        version: 12,
        ..NATIVE
    };
    for (file, word) in [(heap, "heap"), (newer.bytes(), "version 12")] {
        let error = Profile::read(&file[..]).unwrap_err().to_string();
        assert!(error.contains(word), "{error}");
    }
}
