//! Turning rules into a profile of an app.

use dex_index::{App, Usage};

use super::obfuscation::{self, Obfuscation};
use super::outcome::Outcome;
use super::patterns::Patterns;
use super::select::{Naming, Selection};
use super::set::Rules;
use super::{explain, follow_r8};
use crate::error::Result;
use crate::metadata::Metadata;
use crate::model::profile::Profile;
use crate::names::Names;
use crate::transcode::Transcoder;
use crate::version::Version;

/// How to compile rules.
#[derive(Clone, Copy, Debug)]
pub struct CompileOptions<'a> {
    version: Version,
    apk_name: Option<&'a [u8]>,
    usage: Option<&'a Usage>,
}

impl Default for CompileOptions<'_> {
    fn default() -> Self {
        Self {
            version: Version::V010,
            apk_name: None,
            usage: None,
        }
    }
}

impl<'a> CompileOptions<'a> {
    /// The options for a profile that an app ships: version 010, with keys such as `classes.dex`.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the profile's version.
    #[must_use]
    pub fn version(self, version: Version) -> Self {
        Self { version, ..self }
    }

    /// Names the dex files as on a device: `name`, `name!classes2.dex` and so on.
    #[must_use]
    pub fn apk_name(self, apk_name: Option<&'a [u8]>) -> Self {
        Self { apk_name, ..self }
    }

    /// Supplies R8's list of unused code. A mapping has no trace of most of that, so without the
    /// list its rules count as [`Outcome::Stale`]. The profile is the same either way.
    #[must_use]
    pub fn usage(self, usage: Option<&'a Usage>) -> Self {
        Self { usage, ..self }
    }
}

/// The result of compiling rules. Pass it through a [`Gate`](super::Gate) before shipping it.
#[derive(Debug)]
#[non_exhaustive]
pub struct Compiled<'a> {
    /// The rules.
    pub rules: &'a Rules,
    /// The app.
    pub app: &'a App,
    /// The profile. Dex files without a match are left out.
    pub profile: Profile,
    /// Its metadata, in version 002.
    pub metadata: Metadata,
    /// What became of each rule, in order.
    pub outcomes: Vec<Outcome<'a>>,
    /// The files whose rules R8 had rewritten already, by [`Rule::source`](super::Rule::source).
    pub rewritten_sources: Vec<usize>,
    /// Whether obfuscation seems to be in the way.
    pub obfuscation: Option<Obfuscation>,
}

impl Rules {
    /// Matches the rules against the classes and methods that `app` defines.
    ///
    /// If the app has a mapping, rules go by original names and follow their code through R8's
    /// changes, unless all of a file's rules use the app's new names.
    pub fn compile<'a>(
        &'a self,
        app: &'a App,
        options: &CompileOptions<'_>,
    ) -> Result<Compiled<'a>> {
        let files = self.rules.chunk_by(|a, b| a.source == b.source);
        let rewritten_sources: Vec<_> = files
            .filter(|rules| obfuscation::are_rewritten(rules, app))
            .map(|rules| rules[0].source)
            .collect();
        let naming_of = |source: usize| match rewritten_sources.binary_search(&source) {
            Ok(_) => Naming::InDex,
            Err(_) => Naming::Original,
        };

        let mut selection = Selection::new(app);
        let mut outcomes = vec![Outcome::Stale; self.rules.len()];
        // Original names go first, since R8 has made its additions to rewritten rules already.
        for naming in [Naming::Original, Naming::InDex] {
            let patterns = Patterns::new(
                self.rules
                    .iter()
                    .filter(|rule| naming_of(rule.source) == naming),
            )?;
            if patterns.len() == 0 {
                continue;
            }
            let by_pattern = selection.add(&patterns, naming);
            for (rule, outcome) in self.rules.iter().zip(&mut outcomes) {
                if naming_of(rule.source) == naming
                    && let Some(id) = patterns.id(rule)
                {
                    *outcome = by_pattern[id];
                }
            }
            if let (Naming::Original, Some(mapping)) = (naming, app.mapping()) {
                follow_r8::extend(&mut selection, mapping);
            }
        }
        if let Some(mapping) = app.mapping() {
            explain::explain_stale(&self.rules, &mut outcomes, app, mapping, options.usage)?;
        }

        let profile = selection.to_profile(options.apk_name)?;
        let metadata = Names::new([app]).metadata(&profile)?;
        let (profile, _) = Transcoder::new(options.version)
            .metadata(Some(&metadata))
            .run(profile)?;
        Ok(Compiled {
            rules: self,
            app,
            profile,
            metadata,
            obfuscation: obfuscation::detect(&self.rules, &outcomes, app),
            outcomes,
            rewritten_sources,
        })
    }
}
