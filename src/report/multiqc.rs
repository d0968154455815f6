//! The samples' key figures as a MultiQC table, in its format for custom content.

use std::io::{self, Write};

use maud::html;
use serde_json::{Map, Value, json};

use super::metrics::METRICS;
use super::study::{Member, Study};

pub fn write(study: &Study, mut out: impl Write) -> io::Result<()> {
    out.write_all(format!("{:#}\n", content(study)).as_bytes())
}

fn content(study: &Study) -> Value {
    let mut headers = Map::new();
    for (index, metric) in METRICS.iter().enumerate() {
        let header = json!({
            "title": metric.title,
            "description": metric.description,
            "suffix": metric.unit,
            "format": format!("{{:,.{}f}}", metric.decimals),
            "min": 0,
            "max": (metric.unit == "%").then_some(100),
            "placement": index + 1,
        });
        headers.insert(metric.key.into(), header);
    }
    let outlier =
        json!({"title": "Outlier", "description": "Its global curve stands out", "placement": METRICS.len() + 1});
    headers.insert("outlier".into(), outlier);

    let mut rows = Map::new();
    for member @ Member { sample, .. } in &study.members {
        let known = METRICS.iter().filter_map(|metric| Some((metric.key.into(), (metric.of)(sample)?.into())));
        let mut row: Map<String, Value> = known.collect();
        row.insert("outlier".into(), if member.is_outlier() { "yes" } else { "no" }.into());
        // MultiQC pastes names into its page as they are.
        rows.insert(html! { (sample.name) }.into_string(), row.into());
    }
    json!({
        "id": "nurd",
        "section_name": "NURD",
        "description": "Isoform quantification, corrected for uneven coverage.",
        "plot_type": "table",
        "pconfig": {"id": "nurd_table", "title": "NURD: libraries", "namespace": "NURD", "col1_header": "Sample"},
        "headers": headers,
        "data": rows,
    })
}
