//! The drop-in for ART's profman.

mod flags;
mod merge;
mod source;

use std::io::{BufReader, BufWriter, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use compilation_profile::profman::{
    BootImage, BootImageOptions, Classpath, Created, RuleLines, TestProfile,
};
use dex_index::App;
use pgokit_cli::{Progress, Tool, read_text, usage_error, warn, write_output, write_stdout};

pub(crate) use flags::Args;
use flags::OutputType;
use source::Source;

use crate::files::{blame, blame_app};
use crate::text::count;

pub(crate) const FAILURE: u8 = 255;
pub(crate) const USAGE: u8 = 100;

/// An error, with the exit code that profman has for it if that is a special one.
struct Failure {
    error: anyhow::Error,
    code: Option<u8>,
}

impl From<anyhow::Error> for Failure {
    fn from(error: anyhow::Error) -> Self {
        Self { error, code: None }
    }
}

trait OrExit<T> {
    fn or_exit(self, code: u8) -> Result<T, Failure>;
}

impl<T> OrExit<T> for Result<T> {
    fn or_exit(self, code: u8) -> Result<T, Failure> {
        self.map_err(|error| Failure {
            error,
            code: Some(code),
        })
    }
}

pub(crate) fn run(args: &Args) -> Result<u8> {
    let answer = if let Some(path) = &args.generate_test_profile {
        return generate_test_profile(args, path).map(|()| 0);
    } else if args.dump_only || args.dump_classes_and_methods {
        return dump(args).map(|()| 0);
    } else if let Some(path) = &args.create_profile_from {
        return create(args, path).map(|()| 0);
    } else if args.generate_boot_image_profile {
        return generate_boot_image_profile(args).map(|()| 0);
    } else if args.copy_and_update_profile_key {
        merge::update_keys(args)
    } else {
        merge::merge(args)
    };
    answer.or_else(|Failure { error, code }| match code {
        Some(code) => {
            Tool::new("artprof").finish(Err(error));
            Ok(code)
        }
        None => Err(error),
    })
}

impl Args {
    fn profiles(&self) -> Vec<Source> {
        Source::all(&self.profile_file, &self.profile_file_fd)
    }

    fn reference(&self) -> Result<Source> {
        let reference = Source::all(
            &self.reference_profile_file,
            &self.reference_profile_file_fd,
        )
        .pop();
        reference.ok_or_else(|| {
            usage_error("--reference-profile-file or --reference-profile-file-fd is needed")
        })
    }

    fn apps(&self) -> Result<Vec<App>> {
        let read = |source: &Source| {
            App::read(BufReader::new(source.open()?)).map_err(blame_app(&source.name()))
        };
        Source::all(&self.apk, &self.apk_fd)
            .iter()
            .map(read)
            .collect()
    }

    /// Where each APK is installed.
    fn locations(&self) -> Result<Vec<Vec<u8>>> {
        let apks = Source::all(&self.apk, &self.apk_fd);
        if self.dex_location.is_empty() {
            let own_path = |apk: &Source| {
                apk.path()
                    .unwrap_or_else(|| apk.name())
                    .into_os_string()
                    .into_encoded_bytes()
            };
            return Ok(apks.iter().map(own_path).collect());
        }
        if self.dex_location.len() != apks.len() {
            return Err(usage_error(
                "give one --dex-location for each --apk or --apk-fd",
            ));
        }
        Ok(self
            .dex_location
            .iter()
            .map(|location| location.as_encoded_bytes().to_vec())
            .collect())
    }

    /// Runs `job` on the dex files of the APKs.
    fn with_classpath(&self, job: impl FnOnce(&Classpath<'_>) -> Result<()>) -> Result<()> {
        let locations = self.locations()?;
        job(&classpath(&self.apps()?, &locations))
    }

    fn require_locations(&self) -> Result<()> {
        if self.dex_location.is_empty() {
            return Err(usage_error(
                "--apk or --apk-fd is needed, each with a --dex-location",
            ));
        }
        Ok(())
    }
}

fn classpath<'a>(apps: &'a [App], locations: &[Vec<u8>]) -> Classpath<'a> {
    let mut classpath = Classpath::new();
    apps.iter()
        .zip(locations)
        .for_each(|(app, location)| classpath.add(app, location));
    classpath
}

fn generate_test_profile(args: &Args, path: &Path) -> Result<()> {
    if !(args.apk.is_empty() && args.apk_fd.is_empty()) {
        args.require_locations()?;
    }
    let mut wanted = TestProfile::default();
    wanted.dexes = args.generate_test_profile_num_dex;
    wanted.method_percent = args.generate_test_profile_method_percentage;
    wanted.class_percent = args.generate_test_profile_class_percentage;
    wanted.seed = args.generate_test_profile_seed.into();
    args.with_classpath(|classpath| {
        Source::Path(path.to_owned()).save(&wanted.generate(classpath).map_err(blame(path))?)
    })
}

fn dump(args: &Args) -> Result<()> {
    let ordinary = args
        .profiles()
        .into_iter()
        .map(|source| ("profile", source));
    let sources: Vec<_> = ordinary
        .chain(
            args.reference()
                .ok()
                .map(|source| ("reference profile", source)),
        )
        .collect();
    if sources.is_empty() {
        return Err(usage_error(
            "there is no profile to dump: give --profile-file or --reference-profile-file",
        ));
    }
    args.with_classpath(|classpath| {
        // All are read before anything is written, so that a bad one leaves no half of a dump.
        let (mut profiles, mut lines) = (Vec::new(), RuleLines::new(classpath));
        for (title, source) in &sources {
            let profile = source.load()?;
            if args.dump_only {
                profiles.push((title, profile))
            } else {
                lines.add(&profile)
            }
        }
        let write = |out: &mut (dyn Write + Send)| {
            if args.dump_only {
                classpath.write_dex_list(&mut *out)?;
            }
            for (title, profile) in &profiles {
                writeln!(out, "=== {title} ===")?;
                classpath.write_info(profile, &mut *out)?;
            }
            lines.write(&mut *out)?;
            Ok(out.flush()?)
        };
        let Some(descriptor) = args.dump_output_to_fd else {
            return write_stdout(write);
        };
        let file = source::duplicate(descriptor).map_err(anyhow::Error::from);
        file.and_then(|file| write(&mut BufWriter::new(file)))
            .with_context(|| format!("cannot write to descriptor {descriptor}"))
    })
}

fn create(args: &Args, rules_path: &Path) -> Result<()> {
    args.require_locations()?;
    let reference = args.reference()?;
    if !args.profiles().is_empty() {
        return Err(usage_error(
            "--create-profile-from reads no profile, and writes the reference",
        ));
    }
    fn report<T>(
        path: &Path,
        Created {
            output,
            skipped,
            examples,
            ..
        }: Created<T>,
    ) -> T {
        let shown = examples.len();
        examples.into_iter().map(blame(path)).for_each(warn);
        if skipped > shown {
            warn(format_args!(
                "{}: skipped {} in all",
                path.display(),
                count(skipped, "line")
            ));
        }
        output
    }
    args.with_classpath(|classpath| {
        let rules = read_text(rules_path)?;
        if args.output_profile_type == OutputType::Bprof {
            return reference.write(&report(rules_path, classpath.create_method_order(&rules)));
        }
        let created =
            classpath.create_profile(&rules, args.output_profile_type == OutputType::Boot)?;
        reference.save(&report(rules_path, created))
    })
}

fn generate_boot_image_profile(args: &Args) -> Result<()> {
    let sources = args.profiles();
    ensure!(!sources.is_empty(), "at least one --profile-file is needed");
    let output = args
        .out_profile_path
        .as_ref()
        .context("--out-profile-path is needed")?;
    let mut options = BootImageOptions::default();
    options.method_threshold = args.method_threshold;
    options.class_threshold = args.class_threshold;
    options.clean_class_threshold = args.clean_class_threshold;
    options.preloaded_class_threshold = args.preloaded_class_threshold;
    options
        .special_packages
        .extend(args.special_package.iter().cloned());
    options.upgrade_startup_to_hot = args.upgrade_startup_to_hot.unwrap_or(true);
    options.append_uses = args.debug_append_uses.unwrap_or(false);
    for path in &args.preloaded_classes_denylist {
        let text = read_text(path)?;
        let names = String::from_utf8_lossy(&text);
        options.preload_denylist.extend(
            names
                .split(['\n', '\r'])
                .map(str::trim)
                .filter(|name| !name.starts_with('#'))
                .map(str::to_owned),
        );
    }
    args.with_classpath(|classpath| {
        ensure!(
            !classpath.is_empty(),
            "the boot image's dex files are needed: give --apk"
        );
        let (mut image, progress) = (
            BootImage::new(classpath, options),
            Progress::items("counting", sources.len() as u64),
        );
        for source in &sources {
            image.add(&source.load()?).map_err(blame(&source.name()))?;
            progress.advance(1);
        }
        let lists = image.finish();
        write_output(output, |out| {
            lists.write_profile(&mut *out)?;
            out.flush()?;
            args.out_preloaded_classes_path.iter().try_for_each(|path| {
                write_output(path, |out| Ok(lists.write_preloaded_classes(out)?))
            })
        })
    })
}
