//! The default model on small libraries whose right result can be worked out by hand.

mod conservation;
mod curves;
mod evidence;
mod library;
mod mixtures;
mod pool;
mod protocols;
mod sequencer;
mod steps;
mod tissue;
mod uncertainty;

#[track_caller]
fn assert_near(found: f64, expected: f64, tolerance: f64) {
    assert!((found - expected).abs() <= tolerance, "{found} is not within {tolerance} of {expected}");
}

#[track_caller]
fn assert_within(found: f64, range: std::ops::RangeInclusive<f64>) {
    assert!(range.contains(&found), "{found} is not within {range:?}");
}
