//! The `long` model: a read is one molecule, from its 3' end to where it stops. docs/long-reads.md explains it.

macro_rules! knob {
    ($name:literal, $default:expr) => {{
        static V: std::sync::LazyLock<f64> =
            std::sync::LazyLock::new(|| std::env::var($name).map_or($default, |v| v.parse().unwrap()));
        *V
    }};
}
mod curves;
mod depths;
mod estimate;
mod fates;
mod fit;
mod global;
mod layout;
mod library;
mod splicing;

pub use library::Library;
