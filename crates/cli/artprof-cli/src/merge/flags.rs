//! The flags of `merge`.

use std::path::PathBuf;

use compilation_profile::Percent;

const EXAMPLES: &str = "\
Examples:
  artprof merge -o all.prof phone.prof tablet.prof
  artprof merge --skip-bad --apk app.apk --min-percent 5 -o fleet.prof uploads/
  find uploads -name '*.prof' | artprof merge -f - -o fleet.prof
  artprof merge -o baseline-prof.txt startup.txt scrolling.txt";

/// Unite any number of profiles of one build, or of rule files
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// Profiles, .dm files, APKs, partial results, or folders of them; or rule files and AARs
    #[arg(required_unless_present = "input_files")]
    pub(super) inputs: Vec<PathBuf>,
    /// Also read the paths in LIST, one per line; `-` is standard input
    #[arg(short = 'f', long, value_name = "LIST")]
    pub(super) input_files: Vec<PathBuf>,
    /// The file to write, which may be an input; a name ending in .dm gives a zip
    #[arg(
        short,
        long,
        value_name = "FILE",
        required_unless_present = "dump_input_file_list"
    )]
    pub(super) output: Option<PathBuf>,
    /// Pass over damaged files and other builds, and count them by cause
    #[arg(long)]
    pub(super) skip_bad: bool,
    /// Take only profiles of this build, in any of versions 009 to 015; repeat for split APKs
    #[arg(long, value_name = "APP")]
    pub(super) apk: Vec<PathBuf>,
    /// The R8 or ProGuard mapping of the first --apk, for rule files
    #[arg(long, value_name = "FILE", requires = "apk")]
    pub(super) map: Option<PathBuf>,
    /// Keep only the methods and classes that at least P% of the devices used
    #[arg(long, value_name = "P")]
    pub(super) min_percent: Option<Percent>,
    /// Write a partial result for a later merge, with builds kept apart and uses counted
    #[arg(long, conflicts_with_all = ["apk", "min_percent", "json"])]
    pub(super) write_partial: bool,
    /// Print the files that would be merged, as a list for -f, and stop
    #[arg(long)]
    pub(super) dump_input_file_list: bool,
    /// Write the counts as JSON; `-` is standard output
    #[arg(long, value_name = "FILE")]
    pub(super) json: Option<PathBuf>,
}
