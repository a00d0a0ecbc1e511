//! profman's flags.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::builder::{BoolishValueParser, RangedI64ValueParser};

const EXAMPLES: &str = "\
The word `profman` may be left out. Without a mode, the profiles are merged into the reference. A flag
of another mode is refused. Exit codes are profman's: see docs/artprof.md.

Examples:
  artprof --profile-file=cur.prof --reference-profile-file=ref.prof
  artprof --dump-classes-and-methods --profile-file=cur.prof --apk=app.apk --dex-location=base.apk
  artprof --create-profile-from=rules.txt --apk=app.apk --dex-location=base.apk --reference-profile-file=out.prof";

fn percent() -> RangedI64ValueParser<u8> {
    RangedI64ValueParser::new().range(0..=100)
}

fn descriptor() -> RangedI64ValueParser<i32> {
    RangedI64ValueParser::new().range(0..=i32::MAX.into())
}

fn special_package(text: &str) -> Result<(String, u8), &'static str> {
    let (package, threshold) = text.split_once(':').unwrap_or_default();
    if package.is_empty() {
        return Err("expected PACKAGE:PERCENT");
    }
    match threshold.parse() {
        Ok(percent @ ..=100) => Ok((package.to_owned(), percent)),
        _ => Err("expected a percentage from 0 to 100"),
    }
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(super) enum OutputType {
    App,
    Boot,
    Bprof,
}

/// Take the flags of ART's profman, and give its output and exit codes
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, args_override_self = true)]
pub(crate) struct Args {
    /// Write a random profile to FILE
    #[arg(long, value_name = "FILE", help_heading = "Modes")]
    pub(super) generate_test_profile: Option<PathBuf>,
    /// Print the profiles
    #[arg(long, help_heading = "Modes")]
    pub(super) dump_only: bool,
    /// Print the profiles as rules
    #[arg(long, help_heading = "Modes")]
    pub(super) dump_classes_and_methods: bool,
    /// Make the reference profile from the rules in FILE
    #[arg(long, value_name = "FILE", help_heading = "Modes")]
    pub(super) create_profile_from: Option<PathBuf>,
    /// Write the text profile and preloaded classes of a boot image
    #[arg(long, help_heading = "Modes")]
    pub(super) generate_boot_image_profile: bool,
    /// Copy a profile to the reference, with the keys of the APKs
    #[arg(long, help_heading = "Modes")]
    pub(super) copy_and_update_profile_key: bool,

    /// A profile to read; may be repeated
    #[arg(
        long,
        value_name = "FILE",
        help_heading = "Files",
        conflicts_with = "profile_file_fd"
    )]
    pub(super) profile_file: Vec<PathBuf>,
    /// The same, as an open descriptor
    #[arg(long, value_name = "FD", help_heading = "Files", value_parser = descriptor())]
    pub(super) profile_file_fd: Vec<i32>,
    /// The profile to merge into or create
    #[arg(
        long,
        value_name = "FILE",
        help_heading = "Files",
        conflicts_with = "reference_profile_file_fd"
    )]
    pub(super) reference_profile_file: Option<PathBuf>,
    /// The same, as an open descriptor
    #[arg(long, value_name = "FD", help_heading = "Files", value_parser = descriptor())]
    pub(super) reference_profile_file_fd: Option<i32>,
    /// An APK or dex file; may be repeated
    #[arg(
        long,
        value_name = "FILE",
        help_heading = "Files",
        conflicts_with = "apk_fd"
    )]
    pub(super) apk: Vec<PathBuf>,
    /// The same, as an open descriptor
    #[arg(long, value_name = "FD", help_heading = "Files", value_parser = descriptor())]
    pub(super) apk_fd: Vec<i32>,
    /// Where each APK is installed, which gives its keys [default: its path]
    #[arg(long, value_name = "PATH", help_heading = "Files")]
    pub(super) dex_location: Vec<OsString>,
    /// Send a dump to this descriptor
    #[arg(long, value_name = "FD", help_heading = "Files", value_parser = descriptor())]
    pub(super) dump_output_to_fd: Option<i32>,
    /// What --create-profile-from writes [default: app]
    #[arg(long, value_name = "TYPE", help_heading = "Files", value_enum)]
    pub(super) output_profile_type: Option<OutputType>,

    #[command(flatten)]
    pub(super) merging: MergeFlags,
    #[command(flatten)]
    pub(super) boot_image: BootImageFlags,
    #[command(flatten)]
    pub(super) test_profile: TestProfileFlags,
}

/// The first of `flags` that was given.
fn first_given(flags: &[(&'static str, bool)]) -> Option<&'static str> {
    flags
        .iter()
        .find(|(_, is_given)| *is_given)
        .map(|(name, _)| *name)
}

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub(super) struct MergeFlags {
    /// Expect boot profiles
    #[arg(long, help_heading = "Merging")]
    pub(super) boot_image_merge: bool,
    /// Pass over bad profiles, and write the result without judging it
    #[arg(long, help_heading = "Merging")]
    pub(super) force_merge: bool,
    /// Pass over bad profiles, and write the result if anything is new
    #[arg(long, help_heading = "Merging")]
    pub(super) force_merge_and_analyze: bool,
    /// The growth in hot methods that is worth compiling [default: 2]
    #[arg(long, value_name = "P", value_parser = percent(), help_heading = "Merging")]
    pub(super) min_new_methods_percent_change: Option<u8>,
    /// The growth in classes that is worth compiling [default: 2]
    #[arg(long, value_name = "P", value_parser = percent(), help_heading = "Merging")]
    pub(super) min_new_classes_percent_change: Option<u8>,
}

impl MergeFlags {
    pub(super) fn first_given(&self) -> Option<&'static str> {
        first_given(&[
            ("--boot-image-merge", self.boot_image_merge),
            ("--force-merge", self.force_merge),
            ("--force-merge-and-analyze", self.force_merge_and_analyze),
            (
                "--min-new-methods-percent-change",
                self.min_new_methods_percent_change.is_some(),
            ),
            (
                "--min-new-classes-percent-change",
                self.min_new_classes_percent_change.is_some(),
            ),
        ])
    }
}

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub(super) struct BootImageFlags {
    /// Where to write the text profile
    #[arg(long, value_name = "FILE", help_heading = "Boot image")]
    pub(super) out_profile_path: Option<PathBuf>,
    /// Where to write the preloaded classes
    #[arg(long, value_name = "FILE", help_heading = "Boot image")]
    pub(super) out_preloaded_classes_path: Option<PathBuf>,
    /// Keep methods used at least P% as much as the most used [default: 10]
    #[arg(long, value_name = "P", value_parser = percent(), help_heading = "Boot image")]
    pub(super) method_threshold: Option<u8>,
    /// The same for classes [default: 10]
    #[arg(long, value_name = "P", value_parser = percent(), help_heading = "Boot image")]
    pub(super) class_threshold: Option<u8>,
    /// The same for classes that stay unchanged in memory [default: 5]
    #[arg(long, value_name = "P", value_parser = percent(), help_heading = "Boot image")]
    pub(super) clean_class_threshold: Option<u8>,
    /// The same for preloaded classes [default: 10]
    #[arg(long, value_name = "P", value_parser = percent(), help_heading = "Boot image")]
    pub(super) preloaded_class_threshold: Option<u8>,
    /// Also keep, from P% on, what PACKAGE used
    #[arg(long, value_name = "PACKAGE:P", value_parser = special_package, help_heading = "Boot image")]
    pub(super) special_package: Vec<(String, u8)>,
    /// Never preload the classes in FILE
    #[arg(long, value_name = "FILE", help_heading = "Boot image")]
    pub(super) preloaded_classes_denylist: Vec<PathBuf>,
    /// Make start-up methods hot [default: true]
    #[arg(long, value_name = "BOOL", value_parser = BoolishValueParser::new(), help_heading = "Boot image")]
    pub(super) upgrade_startup_to_hot: Option<bool>,
    /// End each line with the packages that used it [default: false]
    #[arg(long, value_name = "BOOL", value_parser = BoolishValueParser::new(), help_heading = "Boot image")]
    pub(super) debug_append_uses: Option<bool>,
}

impl BootImageFlags {
    pub(super) fn first_given(&self) -> Option<&'static str> {
        first_given(&[
            ("--out-profile-path", self.out_profile_path.is_some()),
            (
                "--out-preloaded-classes-path",
                self.out_preloaded_classes_path.is_some(),
            ),
            ("--method-threshold", self.method_threshold.is_some()),
            ("--class-threshold", self.class_threshold.is_some()),
            (
                "--clean-class-threshold",
                self.clean_class_threshold.is_some(),
            ),
            (
                "--preloaded-class-threshold",
                self.preloaded_class_threshold.is_some(),
            ),
            ("--special-package", !self.special_package.is_empty()),
            (
                "--preloaded-classes-denylist",
                !self.preloaded_classes_denylist.is_empty(),
            ),
            (
                "--upgrade-startup-to-hot",
                self.upgrade_startup_to_hot.is_some(),
            ),
            ("--debug-append-uses", self.debug_append_uses.is_some()),
        ])
    }
}

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub(super) struct TestProfileFlags {
    /// How many dex files to make up when no APK is given [default: 20]
    #[arg(long, value_name = "N", help_heading = "Test profile")]
    pub(super) generate_test_profile_num_dex: Option<u16>,
    /// The share of methods to make hot [default: 5]
    #[arg(long, value_name = "P", value_parser = percent(), help_heading = "Test profile")]
    pub(super) generate_test_profile_method_percentage: Option<u8>,
    /// The share of classes to list [default: 5]
    #[arg(long, value_name = "P", value_parser = percent(), help_heading = "Test profile")]
    pub(super) generate_test_profile_class_percentage: Option<u8>,
    /// Starts the random numbers [default: 0]
    #[arg(long, value_name = "N", help_heading = "Test profile")]
    pub(super) generate_test_profile_seed: Option<u32>,
}

impl TestProfileFlags {
    pub(super) fn first_given(&self) -> Option<&'static str> {
        first_given(&[
            (
                "--generate-test-profile-num-dex",
                self.generate_test_profile_num_dex.is_some(),
            ),
            (
                "--generate-test-profile-method-percentage",
                self.generate_test_profile_method_percentage.is_some(),
            ),
            (
                "--generate-test-profile-class-percentage",
                self.generate_test_profile_class_percentage.is_some(),
            ),
            (
                "--generate-test-profile-seed",
                self.generate_test_profile_seed.is_some(),
            ),
        ])
    }
}
