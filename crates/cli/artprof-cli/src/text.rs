//! Spelling things in reports.

use std::borrow::Cow;

use serde::{Serialize, Serializer};

/// `1 rule`, `2 rules`, `3 classes`.
pub(crate) fn count(number: impl TryInto<u64>, noun: &str) -> String {
    match number.try_into().unwrap_or(u64::MAX) {
        1 => format!("1 {noun}"),
        number => format!(
            "{number} {noun}{}",
            if noun.ends_with('s') { "es" } else { "s" }
        ),
    }
}

/// `part` as a percentage of `whole`, or 0 if that is 0.
pub(crate) fn percent(part: usize, whole: usize) -> f64 {
    if whole == 0 {
        0.0
    } else {
        100.0 * part as f64 / whole as f64
    }
}

/// A percentage to one decimal, rounded down so that 100.0% is never one item short.
pub(crate) fn percent_down(part: usize, whole: usize) -> String {
    let tenths = (part as u128 * 1000)
        .checked_div(whole as u128)
        .unwrap_or(0);
    format!("{}.{}%", tenths / 10, tenths % 10)
}

/// A name from an input, made safe for one line of a terminal.
pub(crate) fn printable(name: &str) -> Cow<'_, str> {
    if !name.contains(char::is_control) {
        return name.into();
    }
    let mut escaped = String::new();
    for c in name.chars() {
        if c.is_control() {
            escaped.extend(c.escape_default());
        } else {
            escaped.push(c);
        }
    }
    escaped.into()
}

/// The legend of every page that shows a method's flags.
pub(crate) const FLAG_LEGEND: &str =
    "H is hot, so ART compiles the method; S ran during start-up; P ran after start-up.";

pub(crate) const NO_PACKAGE: &str = "(no package)";

/// The package and the simple name of a type descriptor, in Java's spelling.
pub(crate) fn package_and_class(descriptor: &str) -> (String, String) {
    let name = dex_index::java_type(descriptor);
    let (package, class) = name.rsplit_once('.').unwrap_or((NO_PACKAGE, &name));
    (package.to_owned(), class.to_owned())
}

/// A JSON array that is made while it is written, so that it is never all in memory.
pub(crate) struct Lazy<'a, T>(Box<dyn Fn() -> Box<dyn Iterator<Item = T> + 'a> + 'a>);

impl<'a, T: 'a> Lazy<'a, T> {
    pub(crate) fn new<I: Iterator<Item = T> + 'a>(items: impl Fn() -> I + 'a) -> Self {
        Self(Box::new(move || Box::new(items())))
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = T> + 'a {
        self.0()
    }
}

impl<'a, T: Serialize + 'a> Serialize for Lazy<'a, T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter())
    }
}
