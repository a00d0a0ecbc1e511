//! From profman's flags to one job.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use art_profman::{BootImageOptions, Force, MergeOptions, ProfileKind, Source, TestProfileOptions};
use pgokit_cli::{FileKind, OutputGuard, read_text, usage_error, warn};

use super::flags::{Args, OutputType};

pub(super) struct Job {
    pub(super) mode: Mode,
    /// Each APK, and where it is installed.
    pub(super) apks: Vec<(Source, Vec<u8>)>,
    /// Files other than the APKs that no output may replace.
    inputs: Vec<PathBuf>,
}

pub(super) enum Mode {
    TestProfile {
        output: PathBuf,
        options: TestProfileOptions,
    },
    Dump {
        as_rules: bool,
        profiles: Vec<Source>,
        reference: Option<Source>,
        descriptor: Option<i32>,
    },
    Create {
        rules: PathBuf,
        reference: Source,
        output_type: OutputType,
    },
    BootImage {
        profiles: Vec<Source>,
        options: BootImageOptions,
        profile_path: PathBuf,
        preloaded_path: Option<PathBuf>,
    },
    UpdateKeys {
        profile: Source,
        reference: Source,
    },
    Merge {
        profiles: Vec<Source>,
        reference: Source,
        options: MergeOptions,
    },
}

impl Mode {
    pub(super) fn answers_by_exit_code(&self) -> bool {
        matches!(self, Self::UpdateKeys { .. } | Self::Merge { .. })
    }
}

const TEST_PROFILE: &str = "--generate-test-profile";
const DUMP_ONLY: &str = "--dump-only";
const DUMP_RULES: &str = "--dump-classes-and-methods";
const CREATE: &str = "--create-profile-from";
const BOOT_IMAGE: &str = "--generate-boot-image-profile";
const UPDATE_KEYS: &str = "--copy-and-update-profile-key";
const MERGE: &str = "merging";

fn sources<'a>(
    paths: impl IntoIterator<Item = &'a PathBuf>,
    descriptors: impl IntoIterator<Item = &'a i32>,
) -> Vec<Source> {
    let named = paths.into_iter().cloned().map(Source::Path);
    named
        .chain(descriptors.into_iter().copied().map(Source::Descriptor))
        .collect()
}

impl Args {
    fn profiles(&self) -> Vec<Source> {
        sources(&self.profile_file, &self.profile_file_fd)
    }

    fn reference(&self) -> Option<Source> {
        sources(
            &self.reference_profile_file,
            &self.reference_profile_file_fd,
        )
        .pop()
    }

    fn required_reference(&self) -> Result<Source> {
        self.reference().ok_or_else(|| {
            usage_error("--reference-profile-file or --reference-profile-file-fd is needed")
        })
    }

    fn apks(&self) -> Result<Vec<(Source, Vec<u8>)>> {
        let apks = sources(&self.apk, &self.apk_fd);
        if !self.dex_location.is_empty() && self.dex_location.len() != apks.len() {
            return Err(usage_error(
                "give one --dex-location for each --apk or --apk-fd",
            ));
        }
        let mut located = Vec::new();
        for (position, apk) in apks.into_iter().enumerate() {
            let location = match self.dex_location.get(position) {
                Some(location) => location.clone(),
                None => apk.path().unwrap_or_else(|| apk.name()).into_os_string(),
            };
            located.push((apk, location.into_encoded_bytes()));
        }
        Ok(located)
    }

    fn require_locations(&self) -> Result<()> {
        if self.dex_location.is_empty() {
            return Err(usage_error(
                "--apk or --apk-fd is needed, each with a --dex-location",
            ));
        }
        Ok(())
    }

    /// The one mode that the flags ask for.
    fn mode_name(&self) -> Result<&'static str> {
        let modes = [
            (TEST_PROFILE, self.generate_test_profile.is_some()),
            (DUMP_ONLY, self.dump_only),
            (DUMP_RULES, self.dump_classes_and_methods),
            (CREATE, self.create_profile_from.is_some()),
            (BOOT_IMAGE, self.generate_boot_image_profile),
            (UPDATE_KEYS, self.copy_and_update_profile_key),
        ];
        let mut given = modes
            .into_iter()
            .filter(|&(_, is_given)| is_given)
            .map(|(name, _)| name);
        match (given.next(), given.next()) {
            (Some(first), Some(second)) => Err(usage_error(format!(
                "{first} and {second} are two modes: give one"
            ))),
            (mode, _) => Ok(mode.unwrap_or(MERGE)),
        }
    }

    /// Refuses a flag that `mode` would ignore.
    fn check_flags_of(&self, mode: &str) -> Result<()> {
        let read_profiles = &[DUMP_ONLY, DUMP_RULES, BOOT_IMAGE, UPDATE_KEYS, MERGE][..];
        let have_reference = &[DUMP_ONLY, DUMP_RULES, CREATE, UPDATE_KEYS, MERGE][..];
        let flags = [
            (
                "--profile-file",
                !self.profile_file.is_empty(),
                read_profiles,
            ),
            (
                "--profile-file-fd",
                !self.profile_file_fd.is_empty(),
                read_profiles,
            ),
            (
                "--reference-profile-file",
                self.reference_profile_file.is_some(),
                have_reference,
            ),
            (
                "--reference-profile-file-fd",
                self.reference_profile_file_fd.is_some(),
                have_reference,
            ),
            (
                "--dump-output-to-fd",
                self.dump_output_to_fd.is_some(),
                &[DUMP_ONLY, DUMP_RULES],
            ),
            (
                "--output-profile-type",
                self.output_profile_type.is_some(),
                &[CREATE],
            ),
        ];
        let groups = [
            (self.merging.first_given(), MERGE),
            (self.boot_image.first_given(), BOOT_IMAGE),
            (self.test_profile.first_given(), TEST_PROFILE),
        ];
        let refuse = |flag: &str| Err(usage_error(format!("{flag} has no effect with {mode}")));
        for (flag, is_given, modes) in flags {
            if is_given && !modes.contains(&mode) {
                return refuse(flag);
            }
        }
        for (flag, own_mode) in groups {
            if let Some(flag) = flag
                && own_mode != mode
            {
                return refuse(flag);
            }
        }
        Ok(())
    }

    fn test_profile_mode(&self, output: PathBuf) -> Result<Mode> {
        let flags = &self.test_profile;
        let mut options = TestProfileOptions::new();
        if !self.apk.is_empty() || !self.apk_fd.is_empty() {
            self.require_locations()?;
            if flags.generate_test_profile_num_dex.is_some() {
                return Err(usage_error(
                    "--generate-test-profile-num-dex has no effect with an APK",
                ));
            }
        }
        if let Some(dexes) = flags.generate_test_profile_num_dex {
            options = options.dexes(dexes);
        }
        if let Some(percent) = flags.generate_test_profile_method_percentage {
            options = options.method_percent(percent);
        }
        if let Some(percent) = flags.generate_test_profile_class_percentage {
            options = options.class_percent(percent);
        }
        if let Some(seed) = flags.generate_test_profile_seed {
            options = options.seed(seed.into());
        }
        Ok(Mode::TestProfile { output, options })
    }

    fn dump_mode(&self) -> Result<Mode> {
        let profiles = self.profiles();
        let reference = self.reference();
        if profiles.is_empty() && reference.is_none() {
            return Err(usage_error(
                "there is no profile to dump: give --profile-file or --reference-profile-file",
            ));
        }
        Ok(Mode::Dump {
            as_rules: self.dump_classes_and_methods,
            profiles,
            reference,
            descriptor: self.dump_output_to_fd,
        })
    }

    fn boot_image_mode(&self) -> Result<Mode> {
        let flags = &self.boot_image;
        let profiles = self.profiles();
        ensure!(
            !profiles.is_empty(),
            "at least one --profile-file is needed"
        );
        let profile_path = flags
            .out_profile_path
            .clone()
            .context("--out-profile-path is needed")?;
        let mut options = BootImageOptions::new();
        if let Some(percent) = flags.method_threshold {
            options = options.method_threshold(percent);
        }
        if let Some(percent) = flags.class_threshold {
            options = options.class_threshold(percent);
        }
        if let Some(percent) = flags.clean_class_threshold {
            options = options.clean_class_threshold(percent);
        }
        if let Some(percent) = flags.preloaded_class_threshold {
            options = options.preloaded_class_threshold(percent);
        }
        if let Some(upgrades) = flags.upgrade_startup_to_hot {
            options = options.upgrade_startup_to_hot(upgrades);
        }
        if let Some(appends) = flags.debug_append_uses {
            options = options.append_uses(appends);
        }
        for (package, percent) in &flags.special_package {
            options = options.special_package(package, *percent);
        }
        for path in &flags.preloaded_classes_denylist {
            options = options.preload_denylist(&String::from_utf8_lossy(&read_text(path)?));
        }
        Ok(Mode::BootImage {
            profiles,
            options,
            profile_path,
            preloaded_path: flags.out_preloaded_classes_path.clone(),
        })
    }

    fn update_keys_mode(&self) -> Result<Mode> {
        let Ok([profile]) = <[Source; 1]>::try_from(self.profiles()) else {
            return Err(usage_error(
                "give exactly one --profile-file or --profile-file-fd",
            ));
        };
        if self.apk.is_empty() && self.apk_fd.is_empty() {
            return Err(usage_error("--apk or --apk-fd is needed"));
        }
        Ok(Mode::UpdateKeys {
            profile,
            reference: self.required_reference()?,
        })
    }

    fn merge_mode(&self) -> Result<Mode> {
        let flags = &self.merging;
        let reference = self.required_reference()?;
        let is_mixed = match reference {
            Source::Descriptor(_) => !self.profile_file.is_empty(),
            _ => !self.profile_file_fd.is_empty(),
        };
        if is_mixed {
            return Err(usage_error(
                "give the profiles and the reference all by name or all by descriptor",
            ));
        }
        let force = match (flags.force_merge, flags.force_merge_and_analyze) {
            (true, true) => {
                return Err(usage_error(
                    "give --force-merge or --force-merge-and-analyze, not both",
                ));
            }
            (true, false) => Some(Force::Merge),
            (false, true) => Some(Force::MergeAndAnalyze),
            (false, false) => None,
        };
        let kind = if flags.boot_image_merge {
            ProfileKind::Boot
        } else {
            ProfileKind::App
        };
        let mut options = MergeOptions::new().kind(kind).force(force);
        if let Some(percent) = flags.min_new_methods_percent_change {
            options = options.min_new_methods_percent(percent);
        }
        if let Some(percent) = flags.min_new_classes_percent_change {
            options = options.min_new_classes_percent(percent);
        }
        // Android's daemons pass the device's thresholds with every merge, so they cannot be refused.
        if force.is_some()
            && flags
                .min_new_methods_percent_change
                .or(flags.min_new_classes_percent_change)
                .is_some()
        {
            warn("a forced merge overrides the --min-new-*-percent-change thresholds");
        }
        Ok(Mode::Merge {
            profiles: self.profiles(),
            reference,
            options,
        })
    }
}

impl Job {
    pub(super) fn from_flags(args: &Args) -> Result<Self> {
        let name = args.mode_name()?;
        args.check_flags_of(name)?;
        let apks = args.apks()?;
        let mut inputs = args.boot_image.preloaded_classes_denylist.clone();
        let mode = if let Some(output) = &args.generate_test_profile {
            args.test_profile_mode(output.clone())?
        } else if let Some(rules) = &args.create_profile_from {
            args.require_locations()?;
            inputs.push(rules.clone());
            Mode::Create {
                rules: rules.clone(),
                reference: args.required_reference()?,
                output_type: args.output_profile_type.unwrap_or(OutputType::App),
            }
        } else {
            match name {
                DUMP_ONLY | DUMP_RULES => args.dump_mode()?,
                BOOT_IMAGE => {
                    inputs.extend(args.profile_file.iter().cloned());
                    args.boot_image_mode()?
                }
                UPDATE_KEYS => args.update_keys_mode()?,
                _ => args.merge_mode()?,
            }
        };
        Ok(Self { mode, apks, inputs })
    }

    /// The library takes ART's locks itself, and looks at what a descriptor leads to.
    pub(super) fn guard(&self) -> OutputGuard {
        const PROFILE: &[FileKind] = &[FileKind::ArtProfile];
        let mut guard = OutputGuard::new();
        guard
            .inputs(&self.inputs)
            .inputs(self.apks.iter().filter_map(|(apk, _)| apk.path()));
        match &self.mode {
            Mode::TestProfile { output, .. } => {
                guard.output(TEST_PROFILE, Some(output), PROFILE);
            }
            Mode::Create { reference, .. }
            | Mode::UpdateKeys { reference, .. }
            | Mode::Merge { reference, .. } => {
                if let Source::Path(path) = reference {
                    guard.output("--reference-profile-file", Some(path), PROFILE);
                }
            }
            Mode::BootImage {
                profile_path,
                preloaded_path,
                ..
            } => {
                guard.output(
                    "--out-profile-path",
                    Some(profile_path),
                    &[FileKind::ArtRules],
                );
                guard.output("--out-preloaded-classes-path", preloaded_path.as_ref(), &[]);
            }
            Mode::Dump { .. } => {}
        }
        guard
    }
}
