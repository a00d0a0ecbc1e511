//! The page, and the sharing of its size among its sections.

use std::io::{self, Write};

use serde_json::{Value, json};

use crate::section::{PAGE_BYTES, clipped, encode};
use crate::{Cell, Section};

const FRAME: &str = include_str!("../assets/frame.html");
const STYLE: &str = include_str!("../assets/style.css");
const SCRIPTS: [&str; 8] = [
    include_str!("../assets/dom.js"),
    include_str!("../assets/state.js"),
    include_str!("../assets/search.js"),
    include_str!("../assets/table.js"),
    include_str!("../assets/diff.js"),
    include_str!("../assets/flame.js"),
    include_str!("../assets/charts.js"),
    include_str!("../assets/page.js"),
];

/// Further warnings are only counted.
const MAX_WARNINGS: usize = 100;

/// A report.
#[derive(Clone, Debug)]
pub struct Page {
    title: Value,
    subject: Value,
    facts: Vec<Value>,
    warnings: Vec<Value>,
    more_warnings: usize,
    sections: Vec<Section>,
}

impl Page {
    /// An empty report. `title` says what kind it is, and `subject` what it is about.
    pub fn new(title: &str, subject: &str) -> Self {
        Self {
            title: clipped(title),
            subject: clipped(subject),
            facts: Vec::new(),
            warnings: Vec::new(),
            more_warnings: 0,
            sections: Vec::new(),
        }
    }

    /// Adds a headline figure.
    pub fn fact(&mut self, label: &str, value: impl Into<Cell>) -> &mut Self {
        self.facts.push(json!([label, value.into().0]));
        self
    }

    /// Adds a warning, which is shown above the figures.
    pub fn warn(&mut self, warning: &str) -> &mut Self {
        if self.warnings.len() < MAX_WARNINGS {
            self.warnings.push(clipped(warning));
        } else {
            self.more_warnings += 1;
        }
        self
    }

    /// Adds a table or chart.
    pub fn add(&mut self, section: impl Into<Section>) -> &mut Self {
        self.sections.push(section.into());
        self
    }

    /// The most bytes that one section may have, so that small ones stay whole and large ones
    /// share the rest equally.
    fn section_budget(&self) -> usize {
        let mut sizes: Vec<usize> = self.sections.iter().map(Section::bytes).collect();
        sizes.sort_unstable();
        let mut rest = PAGE_BYTES;
        for (index, &size) in sizes.iter().enumerate() {
            let share = rest / (sizes.len() - index);
            if size > share {
                return share;
            }
            rest -= size;
        }
        PAGE_BYTES
    }

    /// Writes the HTML, in small pieces: `out` should be buffered.
    pub fn write(&self, mut out: impl Write) -> io::Result<()> {
        let head = encode(&json!({
            "title": self.title,
            "subject": self.subject,
            "facts": self.facts,
            "warnings": self.warnings,
            "moreWarnings": self.more_warnings,
        }));
        let budget = self.section_budget();
        writeln!(
            out,
            "{FRAME}<style>\n{STYLE}</style>\n</head>\n<body>\n<noscript>This report needs JavaScript.</noscript>"
        )?;
        write!(
            out,
            r#"<script id="data" type="application/json">{{"head":{head},"sections":["#
        )?;
        for (index, section) in self.sections.iter().enumerate() {
            out.write_all(if index == 0 { b"" } else { b"," })?;
            section.write(&mut out, budget)?;
        }
        writeln!(out, "]}}</script>")?;
        writeln!(
            out,
            "<script type=\"module\">\n{}</script>\n</body>\n</html>",
            SCRIPTS.join("\n")
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Column, Table};

    fn html_and_data(page: &Page) -> (String, Value) {
        let mut html = Vec::new();
        page.write(&mut html).unwrap();
        let html = String::from_utf8(html).unwrap();
        let data = html
            .split_once("application/json\">")
            .unwrap()
            .1
            .split_once("</script>")
            .unwrap()
            .0;
        (html.clone(), serde_json::from_str(data).unwrap())
    }

    #[test]
    fn markup_stays_text_and_numbers_stay_exact() {
        let mut page = Page::new("</script><b>", "<!--");
        page.fact("count", u64::MAX);
        let (_, data) = html_and_data(&page);
        assert_eq!(data["head"]["title"], "</script><b>");
        assert_eq!(data["head"]["facts"][0][1]["big"], "18446744073709551615");
    }

    #[test]
    fn large_sections_share_the_room_and_say_what_is_missing() {
        let table = |rows| {
            let mut table = Table::new("t", [Column::text("name")]);
            (0..rows).for_each(|_| table.row(["x".repeat(900).into()]));
            table
        };
        let mut page = Page::new("big", "");
        page.add(table(12_000)).add(table(5)).add(table(12_000));
        let (html, data) = html_and_data(&page);
        assert!((7_900_000..8_100_000).contains(&html.len()));
        for (section, rows) in data["sections"]
            .as_array()
            .unwrap()
            .iter()
            .zip([12_000, 5, 12_000])
        {
            assert_eq!(
                section["items"].as_array().unwrap().len() as u64
                    + section["leftOut"].as_u64().unwrap(),
                rows
            );
        }
        assert_eq!(data["sections"][1]["leftOut"], 0);
    }
}
