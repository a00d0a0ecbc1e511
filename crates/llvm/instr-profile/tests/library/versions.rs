//! Which version an indexed file gets.

use instr_profile::{IndexVersion, Kind, Profile, Record, WriteOptions};

use crate::{merged, written};

const CUT_MD5: u64 = 0x0abc_def0_1234_5600;

/// A front-end profile with these hashes, read from a file of `version`.
fn from_version(version: u32, hashes: impl IntoIterator<Item = u64>) -> Profile {
    let record = |hash: u64| Record::new(format!("f{hash}").as_bytes(), hash, vec![1]);
    let profile = Profile::new(Kind::FRONT_END, hashes.into_iter().map(record).collect());
    let options = WriteOptions::default().version(IndexVersion::new(version).unwrap());
    merged(&[&written(&profile, &options)])
}

fn label(profile: &Profile) -> u8 {
    written(profile, &WriteOptions::default())[8]
}

#[test]
fn the_sources_decide() {
    for version in 7..=13 {
        assert_eq!(u32::from(label(&from_version(version, [24]))), version);
    }
}

#[test]
fn many_short_hashes_mean_clang_22() {
    let cut = (0..8).map(|index| CUT_MD5 + index * 64);
    assert_eq!(label(&from_version(12, cut.clone())), 13);
    assert_eq!(label(&from_version(12, cut.chain([u64::MAX]))), 12);
}

#[test]
fn in_doubt_a_record_is_found_by_every_hash_but_counted_once() {
    let profile = from_version(12, [CUT_MD5]);
    let file = written(&profile, &WriteOptions::default());
    assert_eq!(file[8], 12);
    for top in 0..16 {
        let hash = (top << 60 | CUT_MD5).to_le_bytes();
        assert!(file.windows(8).any(|bytes| bytes == hash));
    }
    assert_eq!(merged(&[&file]).records(), profile.records());
}
