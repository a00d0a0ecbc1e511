/// What to read and how to pair it. The default suits two flat directories of `.dasm` files.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Options {
    /// Glob on a file's name; only `*` and `?` are special.
    pub pattern: String,
    /// Read subdirectories too.
    pub recursive: bool,
    /// Treat all selected files of a side as one.
    pub concatenate: bool,
    /// Compare a method that only one side has with zeros, instead of leaving it out.
    pub reconcile: bool,
    /// Find the files whose bytes differ, and count changed lines where no metric changed.
    pub compare_text: bool,
    /// Pair methods whose names differ only in how runtimes spell primitive types.
    pub normalize_types: bool,
    /// Methods whose name contains this stay in the result even if no metric changed.
    pub keep_method: Option<String>,
    /// Threads to use; 0 means one for each core.
    pub threads: usize,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            pattern: "*.dasm".to_owned(),
            recursive: false,
            concatenate: false,
            reconcile: true,
            compare_text: true,
            normalize_types: false,
            keep_method: None,
            threads: 0,
        }
    }
}

/// Called from any thread with the number of files done and their total.
pub type Progress<'a> = &'a (dyn Fn(usize, usize) + Sync);
