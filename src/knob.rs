pub fn knob(name: &str, default: f64) -> f64 {
    static KNOBS: std::sync::LazyLock<Vec<(String, f64)>> = std::sync::LazyLock::new(|| {
        let text = std::env::var("KNOBS").unwrap_or_default();
        text.split(',').filter_map(|k| k.split_once('=')).map(|(k, v)| (k.to_string(), v.parse().unwrap())).collect()
    });
    KNOBS.iter().find(|k| k.0 == name).map_or(default, |k| k.1)
}
