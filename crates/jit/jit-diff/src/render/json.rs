//! Every changed file and method as JSON.

use std::io::{self, Write};

use serde::{Serialize, Serializer};
use serde_json::{Number, json};

use crate::{Comparison, FileDelta, Inventory, MethodDelta, Metric, Metrics, Presence};

const SCHEMA_VERSION: u32 = 1;

/// Whole values are written without a fraction.
fn number(value: f64) -> Option<Number> {
    if value.fract() == 0.0 && value.abs() < 9e18 {
        Some((value as i64).into())
    } else {
        Number::from_f64(value)
    }
}

struct Figures(Metrics);

impl Serialize for Figures {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(
            Metric::ALL
                .iter()
                .map(|&metric| (metric.name(), number(self.0[metric]))),
        )
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Sides {
    base_metrics: Figures,
    diff_metrics: Figures,
    delta_metrics: Figures,
}

impl Sides {
    fn new(base: &Metrics, diff: &Metrics, delta: impl Fn(Metric) -> f64) -> Self {
        Self {
            base_metrics: Figures(*base),
            diff_metrics: Figures(*diff),
            delta_metrics: Figures(Metrics::from_fn(delta)),
        }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct MethodEntry<'c> {
    name: &'c str,
    base_count: u32,
    diff_count: u32,
    #[serde(flatten)]
    sides: Sides,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct FileEntry<'c> {
    schema_version: u32,
    base_name: String,
    diff_name: String,
    #[serde(flatten)]
    sides: Sides,
    methods_in_both: usize,
    methods_only_in_base: Vec<&'c str>,
    methods_only_in_diff: Vec<&'c str>,
    method_delta_list: Vec<MethodEntry<'c>>,
}

fn method_entry(method: &MethodDelta) -> MethodEntry<'_> {
    MethodEntry {
        name: &method.name,
        base_count: method.base.count,
        diff_count: method.diff.count,
        sides: Sides::new(&method.base.metrics, &method.diff.metrics, |metric| {
            method.delta(metric)
        }),
    }
}

fn file_entry(file: &FileDelta) -> FileEntry<'_> {
    let names = |presence| {
        file.with(presence)
            .iter()
            .map(|method| &*method.name)
            .collect()
    };
    FileEntry {
        schema_version: SCHEMA_VERSION,
        base_name: file.base_name().into_owned(),
        diff_name: file.diff_name().into_owned(),
        sides: Sides::new(file.base(), file.diff(), |metric| file.delta(metric)),
        methods_in_both: file.methods_in_both(),
        methods_only_in_base: names(Presence::BaseOnly),
        methods_only_in_diff: names(Presence::DiffOnly),
        method_delta_list: file
            .methods()
            .iter()
            .filter(|method| method.is_changed())
            .map(method_entry)
            .collect(),
    }
}

/// Writes one array, with an object for each pair whose delta is not 0 in some metric.
pub fn json(mut out: impl Write, comparison: &Comparison) -> io::Result<()> {
    let changed = comparison.files().iter().filter(|file| file.is_changed());
    serde_json::Serializer::pretty(&mut out).collect_seq(changed.map(file_entry))?;
    writeln!(out)
}

/// Writes the totals and the largest files and methods of one tree.
pub fn inventory_json(mut out: impl Write, inventory: &Inventory) -> io::Result<()> {
    let report = |&metric: &Metric| {
        let files = inventory
            .largest_files(metric)
            .into_iter()
            .map(|file| json!({ "file": file.name, "value": number(file.totals[metric]) }));
        let methods = inventory.largest_methods(metric).into_iter().map(|row| {
            json!({
                "file": row.file.name,
                "name": row.name,
                "count": row.method.count,
                "value": number(row.method.metrics[metric]),
            })
        });
        json!({
            "metric": metric.name(),
            "largestFiles": files.collect::<Vec<_>>(),
            "largestMethods": methods.collect::<Vec<_>>(),
        })
    };
    let document = json!({
        "schemaVersion": SCHEMA_VERSION,
        "files": inventory.files().len(),
        "methods": inventory.methods(),
        "totals": Figures(Metrics::from_fn(|metric| inventory.total(metric))),
        "reports": inventory.metrics.iter().map(report).collect::<Vec<_>>(),
    });
    serde_json::to_writer_pretty(&mut out, &document)?;
    writeln!(out)
}
