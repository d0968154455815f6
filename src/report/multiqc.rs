//! The samples' key figures as a MultiQC table, in its format for custom content.

use maud::html;
use serde_json::{Map, Value, json};

use super::Study;
use super::metrics::METRICS;

pub fn content(study: &Study) -> Value {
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
    for (index, sample) in study.samples.iter().enumerate() {
        let known = METRICS.iter().filter_map(|metric| Some((metric.key.into(), (metric.of)(sample)?.into())));
        let mut row: Map<String, Value> = known.collect();
        row.insert("outlier".into(), if study.is_outlier(index) { "yes" } else { "no" }.into());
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
