//! Made-up data for the programs that parse: one table of records, in four notations.

use std::fmt::Write;

use serde_json::{Map, Value, json};

/// A linear congruential generator.
struct Random(u64);

impl Random {
    fn below(&mut self, limit: u64) -> u64 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005);
        self.0 = self.0.wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) % limit
    }

    fn word(&mut self) -> String {
        const SYLLABLES: [&str; 10] = [
            "ra", "to", "mi", "ken", "sol", "a", "ver", "din", "u", "pel",
        ];
        (0..=self.below(3))
            .map(|_| SYLLABLES[self.below(10) as usize])
            .collect()
    }

    fn sentence(&mut self, longest: u64) -> String {
        let mut text = self.word();
        for _ in 0..self.below(longest) {
            text += match self.below(40) {
                0 => " & ",
                1 => " \"é\" ",
                2..6 => ", ",
                _ => " ",
            };
            text += &self.word();
        }
        text
    }
}

/// What tells the data to train on from the data to time.
pub(super) struct Shape {
    seed: u64,
    records: usize,
    most_words: u64,
    most_parts: u64,
}

pub(super) const TRAIN: Shape = Shape {
    seed: 1,
    records: 300,
    most_words: 14,
    most_parts: 4,
};

pub(super) const TEST: Shape = Shape {
    seed: 2,
    records: 200,
    most_words: 8,
    most_parts: 7,
};

fn record(random: &mut Random, shape: &Shape, is_part: bool) -> Value {
    let mut fields = Map::new();
    fields.insert("name".into(), random.word().into());
    fields.insert("count".into(), random.below(1000).into());
    for _ in 0..random.below(if is_part { 3 } else { 6 }) {
        let (key, value) = match random.below(6) {
            0 => ("flag".to_owned(), json!(random.below(2) == 0)),
            1 => (random.word(), json!(random.below(100_000) as f64 / 8.0)),
            2 => {
                let words = (0..=random.below(5)).map(|_| random.word()).collect();
                (random.word(), words)
            }
            _ => (random.word(), random.sentence(shape.most_words).into()),
        };
        fields.insert(key, value);
    }
    if !is_part {
        let parts = (0..=random.below(shape.most_parts)).map(|_| record(random, shape, true));
        fields.insert("parts".into(), parts.collect());
    }
    fields.into()
}

/// Each notation's extension, with the document.
pub(super) fn documents(shape: &Shape) -> [(&'static str, String); 4] {
    let mut random = Random(shape.seed);
    let records = (0..shape.records).map(|_| record(&mut random, shape, false));
    let root = json!({ "records": records.collect::<Value>() });
    let mut xml = String::new();
    write_xml(&mut xml, "root", &root, 0);
    let mut yaml = String::new();
    write_yaml(&mut yaml, &root, 0);
    let mut toml = String::new();
    write_toml(&mut toml, "", &root);
    [
        ("json", format!("{root:#}")),
        ("xml", xml),
        ("yaml", yaml),
        ("toml", toml),
    ]
}

fn fields(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

/// Numbers and truth values become attributes, and the rest elements.
fn write_xml(out: &mut String, tag: &str, value: &Value, depth: usize) {
    let is_attribute = |value: &Value| value.is_number() || value.is_boolean();
    let indent = "  ".repeat(depth);
    _ = write!(out, "{indent}<{tag}");
    for (key, value) in fields(value).filter(|(_, value)| is_attribute(value)) {
        _ = write!(out, " {key}=\"{value}\"");
    }
    if let Some(text) = value.as_str() {
        _ = writeln!(out, ">{}</{tag}>", text.replace('&', "&amp;"));
        return;
    }
    out.push_str(">\n");
    for (key, value) in fields(value).filter(|(_, value)| !is_attribute(value)) {
        write_xml(out, key, value, depth + 1);
    }
    for item in value.as_array().into_iter().flatten() {
        write_xml(out, "item", item, depth + 1);
    }
    _ = writeln!(out, "{indent}</{tag}>");
}

fn write_yaml(out: &mut String, record: &Value, depth: usize) {
    let indent = "  ".repeat(depth);
    for (key, value) in fields(record) {
        match value {
            Value::String(text) if !text.contains('"') => {
                _ = writeln!(out, "{indent}{key}: {text}");
            }
            Value::Array(items) if value[0].is_object() => {
                _ = writeln!(out, "{indent}{key}:");
                for item in items {
                    _ = writeln!(out, "{indent}-");
                    write_yaml(out, item, depth + 1);
                }
            }
            _ => _ = writeln!(out, "{indent}{key}: {value}"),
        }
    }
}

fn write_toml(out: &mut String, prefix: &str, record: &Value) {
    let (tables, plain): (Vec<_>, Vec<_>) =
        fields(record).partition(|(_, value)| value[0].is_object());
    for (key, value) in plain {
        _ = writeln!(out, "{key} = {value}");
    }
    for (key, items) in tables {
        for item in items.as_array().into_iter().flatten() {
            _ = writeln!(out, "\n[[{prefix}{key}]]");
            write_toml(out, &format!("{prefix}{key}."), item);
        }
    }
}
