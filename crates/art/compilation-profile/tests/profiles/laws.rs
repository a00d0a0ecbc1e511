//! Round trips, the laws of merging, and damaged input.

use compilation_profile::Transcoder;

use super::*;

fn union(a: &Profile, b: &Profile) -> Profile {
    let mut union = a.clone();
    union.merge(b).unwrap();
    union
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn bytes_and_text_read_back_the_same(version in version(), recipe in recipe()) {
        let profile = cook(version, 1, &recipe);
        let read = Profile::from_bytes(&profile.to_bytes().unwrap()).unwrap();
        prop_assert_eq!(dump(&read), dump(&profile));
        prop_assert!(read == profile);
        prop_assert!(recipe.is_empty() || parse(&dump(&profile)) == profile);
    }

    #[test]
    fn merging_commutes_associates_and_is_idempotent(version in version(), recipes in [recipe(), recipe(), recipe()]) {
        let [a, b, c] = recipes.map(|recipe| cook(version, 1, &recipe));
        prop_assert!(union(&a, &a) == a);
        prop_assert!(union(&union(&a, &b), &c) == union(&a, &union(&b, &c)));
        let bytes = |mut profile: Profile| {
            profile.sort_dexes();
            profile.to_bytes().unwrap()
        };
        prop_assert_eq!(bytes(union(&a, &b)), bytes(union(&b, &a)));
    }

    #[test]
    fn an_app_profile_survives_a_trip_through_a_boot_version(recipe in recipe()) {
        for (app, boot) in [(Version::V010, Version::V012), (Version::V015, Version::V016)] {
            let profile = cook(app, 1, &recipe);
            let (there, _) = Transcoder::new(boot).run(profile.clone()).unwrap();
            let (back, losses) = Transcoder::new(app).run(there).unwrap();
            prop_assert!(back == profile && losses == Default::default());
        }
    }

    #[test]
    fn damage_never_panics(version in version(), recipe in recipe(), edits in prop::collection::vec(any::<(usize, u8)>(), 1..40)) {
        let bytes = formats::uncompressed(&cook(version, 1, &recipe).to_bytes().unwrap());
        for (at, byte) in edits {
            let mut damaged = bytes.clone();
            damaged[at % bytes.len()] = byte;
            for input in [&damaged[..], &bytes[..at % bytes.len()]] {
                if let Ok(profile) = Profile::from_bytes(&formats::recompressed(input)) {
                    dump(&profile);
                    prop_assert!(profile.to_bytes().ok().is_none_or(|bytes| Profile::from_bytes(&bytes).unwrap() == profile));
                }
            }
        }
    }
}
