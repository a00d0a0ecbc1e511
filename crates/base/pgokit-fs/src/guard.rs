//! The check that a job's outputs destroy nothing, made before any work.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use crate::atomic::AtomicFile;
use crate::error::{Error, ErrorKind};
use crate::inputs::InputList;
use crate::kind::FileKind;
use crate::lock::lock_with;
use crate::target::{Target, folder_of, is_same_file};

/// The files that a job reads and writes. [`check`](Self::check) refuses an output that
///
/// - is another output,
/// - is an input, unless it is a rolling output and that input is one of its sources,
/// - would replace a profile, app, binary, recording or other input of another kind, or
/// - cannot be created.
///
/// The path `-` stands for a standard stream.
#[derive(Debug, Default)]
pub struct OutputGuard {
    inputs: Vec<PathBuf>,
    sources: Vec<PathBuf>,
    outputs: Vec<Output>,
}

#[derive(Debug)]
struct Output {
    label: &'static str,
    path: PathBuf,
    kinds: &'static [FileKind],
    is_rolling: bool,
}

/// Keeps other jobs from updating the rolling outputs until it is dropped.
#[derive(Debug)]
#[must_use = "dropping this releases the locks on rolling outputs"]
pub struct OutputLocks {
    _files: Vec<File>,
}

impl OutputGuard {
    /// A job with no files yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds files that no output may replace. An `Option` will do for one that may be absent.
    pub fn inputs(&mut self, paths: impl IntoIterator<Item = impl AsRef<Path>>) -> &mut Self {
        let paths = paths.into_iter().map(|path| path.as_ref().to_owned());
        self.inputs.extend(paths);
        self
    }

    /// Adds inputs that a rolling output may replace, because their contents go into it.
    pub fn sources(&mut self, paths: impl IntoIterator<Item = impl AsRef<Path>>) -> &mut Self {
        let paths = paths.into_iter().map(|path| path.as_ref().to_owned());
        self.sources.extend(paths);
        self
    }

    /// Adds an output, if there is one. `label` names it in errors, and is usually its flag.
    /// `kinds` are what the job may write there, and so may replace; it is empty for a report.
    pub fn output(
        &mut self,
        label: &'static str,
        path: Option<impl AsRef<Path>>,
        kinds: &'static [FileKind],
    ) -> &mut Self {
        self.add_output(label, path, kinds, false)
    }

    /// Adds an output that may also be one of the job's sources, as in `merge sum new -o sum`.
    /// It is locked from the check on, so that jobs which run at once lose no update. The job must
    /// fail if it cannot read that source.
    pub fn rolling_output(
        &mut self,
        label: &'static str,
        path: Option<impl AsRef<Path>>,
        kinds: &'static [FileKind],
    ) -> &mut Self {
        self.add_output(label, path, kinds, true)
    }

    fn add_output(
        &mut self,
        label: &'static str,
        path: Option<impl AsRef<Path>>,
        kinds: &'static [FileKind],
        is_rolling: bool,
    ) -> &mut Self {
        self.outputs.extend(path.map(|path| Output {
            label,
            path: path.as_ref().to_owned(),
            kinds,
            is_rolling,
        }));
        self
    }

    /// Checks the outputs, and waits for the locks on the rolling ones.
    pub fn check(&self) -> Result<OutputLocks, Error> {
        self.check_with(&mut InputList::new())
    }

    /// Like [`check`](Self::check), with `list` among the sources. From now on its folders yield
    /// none of the job's other files.
    pub fn check_with(&self, list: &mut InputList) -> Result<OutputLocks, Error> {
        let mut inputs = self.inputs.clone();
        inputs.extend(list.list_paths().map(Path::to_owned));
        let mut targets: Vec<(&Output, Target)> = Vec::new();
        for output in &self.outputs {
            let refuse = |kind: ErrorKind| Error::from(kind).in_file(&output.path);
            let target = output
                .target()
                .map_err(ErrorKind::Unwritable)
                .map_err(refuse)?;
            if let Some((first, _)) = targets.iter().find(|(_, other)| collide(other, &target)) {
                return Err(refuse(ErrorKind::SharedOutput {
                    first: first.label,
                    second: output.label,
                }));
            }
            if let Target::File(file) = &target {
                self.check_file(output, file, &inputs, list)
                    .map_err(refuse)?;
            }
            targets.push((output, target));
        }

        let mut files = Vec::new();
        let mut locks = Vec::new();
        for (output, target) in targets {
            let Target::File(file) = target else { continue };
            if output.is_rolling {
                let lock = lock_output(&file, || self.is_source(&file, list));
                let lock = lock.map_err(ErrorKind::Unwritable);
                locks.extend(lock.map_err(|kind| Error::from(kind).in_file(&output.path))?);
            }
            files.push(file);
        }
        list.exclude(files, &inputs);
        Ok(OutputLocks { _files: locks })
    }

    fn check_file(
        &self,
        output: &Output,
        file: &Path,
        inputs: &[PathBuf],
        list: &InputList,
    ) -> Result<(), ErrorKind> {
        let is_output = |input: &Path| input.as_os_str() != "-" && is_same_file(input, file);
        let mut sources = self
            .sources
            .iter()
            .map(PathBuf::as_path)
            .chain(list.named_paths());
        if inputs.iter().any(|input| is_output(input))
            || !output.is_rolling && sources.any(is_output)
        {
            return Err(ErrorKind::OutputIsInput {
                output: output.label,
            });
        }
        if let Some(found) = FileKind::of_file(file)
            && found != FileKind::Report
            && !output.kinds.contains(&found)
        {
            return Err(ErrorKind::OutputIsOtherKind {
                output: output.label,
                found,
            });
        }
        AtomicFile::create(file).map_err(ErrorKind::Unwritable)?;
        Ok(())
    }

    /// Whether the job names `file` as a source. Only paths with the same last part are resolved,
    /// which keeps this quick for a list of millions.
    fn is_source(&self, file: &Path, list: &InputList) -> bool {
        let is_file =
            |path: &Path| path.file_name() == file.file_name() && is_same_file(path, file);
        self.sources.iter().any(|path| is_file(path))
            || list.mentioned().flatten().any(|input| is_file(&input.path))
    }
}

impl Output {
    fn target(&self) -> io::Result<Target> {
        const STDOUT: i32 = 1;
        if self.path.as_os_str() == "-" {
            return Ok(Target::Descriptor(STDOUT));
        }
        Target::of(&self.path)
    }
}

/// Any number of outputs may go to a device such as `/dev/null`.
fn collide(first: &Target, second: &Target) -> bool {
    match (first, second) {
        (Target::File(first), Target::File(second)) => is_same_file(first, second),
        (Target::Descriptor(first), Target::Descriptor(second)) => first == second,
        _ => false,
    }
}

/// Locks the file itself, as ART does, so that merges and savers take turns. Before the file exists
/// its folder is locked instead, but only by jobs that would have read it.
fn lock_output(file: &Path, is_source: impl Fn() -> bool) -> io::Result<Option<File>> {
    if cfg!(windows) {
        // A lock on Windows keeps out readers too, the job itself among them.
        let name = file.file_name().unwrap_or_default().display();
        let beside = file.with_file_name(format!(".pgokit-{name}.lock"));
        return is_source().then(|| crate::lock::lock(&beside)).transpose();
    }
    // Network file systems lock only what is open for writing.
    let open = || {
        let for_update = File::options().read(true).write(true).open(file);
        for_update.or_else(|_| File::open(file))
    };
    loop {
        match lock_with(file, None, open) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            // Only a job that reads the old contents depends on the lock.
            Err(_) if !is_source() => return Ok(None),
            locked => return locked.map(Some),
        }
        if !is_source() {
            return Ok(None);
        }
        let folder = File::open(folder_of(file))?;
        folder.lock()?;
        if !file.exists() {
            return Ok(Some(folder));
        }
    }
}
