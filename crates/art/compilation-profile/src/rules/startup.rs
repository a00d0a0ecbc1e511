//! Where the classes of a start-up profile lie in an app.
//!
//! Given a `startup-prof.txt`, R8 puts its classes into the first dex file and their code side by
//! side, so that starting the app reads few pages.

use std::ops::Range;

use dex_index::App;

use super::compile::CompileOptions;
use super::gate::Gate;
use super::set::Rules;
use crate::error::Result;
use crate::model::bits::Bits;
use crate::names::Names;
use crate::version::Version;

/// How well an app is laid out for its start-up.
///
/// A start-up class is one that a rule names, or that has a method that a rule names.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct StartupLayout {
    /// How many start-up classes are in the first dex file.
    pub classes_in_first_dex: usize,
    /// Those that are not, sorted by name.
    pub misplaced: Vec<MisplacedClass>,
    /// How many pages of the first dex file hold the member lists of its start-up classes and the
    /// code of its start-up methods.
    pub pages: usize,
    /// How many pages that much data would fill if it lay together.
    pub fewest_pages: usize,
    /// How many pages the first dex file has.
    pub pages_of_first_dex: usize,
}

/// A start-up class outside the first dex file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct MisplacedClass {
    /// Its original descriptor.
    pub class: String,
    /// The dex file that has it, such as `classes2.dex`.
    pub dex: String,
}

#[derive(Default)]
struct Pages {
    touched: Bits,
    bytes: usize,
}

impl Pages {
    fn add(&mut self, extent: Range<u32>) {
        const PAGE_SIZE: u32 = StartupLayout::PAGE_SIZE as u32;
        if extent.is_empty() {
            return;
        }
        self.bytes += extent.len();
        for page in extent.start / PAGE_SIZE..extent.end.div_ceil(PAGE_SIZE) {
            self.touched.insert(page);
        }
    }
}

impl StartupLayout {
    /// The size of the pages that are counted.
    pub const PAGE_SIZE: usize = 4096;

    /// Finds the start-up classes of `rules` in `app`.
    ///
    /// # Errors
    /// Fails if there is nothing to measure: no rule matches, or the names do not fit the app's.
    pub fn measure(rules: &Rules, app: &App) -> Result<Self> {
        let compiled = rules.compile(app, &CompileOptions::new().version(Version::V015))?;
        Gate::new()
            .min_match(crate::percent::Percent::new(0.0))
            .check(&compiled)?;
        let names = Names::new([app]);
        let mut classes_in_first_dex = 0;
        let mut misplaced = Vec::new();
        let mut pages = Pages::default();
        let mut code_seen = Bits::default();
        for entry in compiled.profile.dexes() {
            let file = names.require(entry)?.file();
            for class in file.dex().classes() {
                let methods: Vec<_> = class
                    .methods()
                    .filter(|method| !entry.flags(method.index()).is_empty())
                    .collect();
                if methods.is_empty()
                    && !entry
                        .entry
                        .classes
                        .indices
                        .contains(class.type_index().into())
                {
                    continue;
                }
                if file.name() != "classes.dex" {
                    let class = app.original_type(class.descriptor()).into_owned();
                    misplaced.push(MisplacedClass {
                        class,
                        dex: file.name().to_owned(),
                    });
                    continue;
                }
                classes_in_first_dex += 1;
                pages.add(class.data_extent());
                for code in methods.iter().filter_map(|method| method.code_extent()) {
                    // Methods with equal code may share it.
                    if !code_seen.contains(code.start) {
                        code_seen.insert(code.start);
                        pages.add(code);
                    }
                }
            }
        }
        misplaced.sort_unstable();
        let first_dex_size = app.dexes().first().map_or(0, |file| file.dex().file_size());
        Ok(Self {
            classes_in_first_dex,
            misplaced,
            pages: pages.touched.len(),
            fewest_pages: pages.bytes.div_ceil(Self::PAGE_SIZE),
            pages_of_first_dex: first_dex_size.div_ceil(Self::PAGE_SIZE),
        })
    }

    /// How many start-up classes there are.
    pub fn classes(&self) -> usize {
        self.classes_in_first_dex + self.misplaced.len()
    }
}
