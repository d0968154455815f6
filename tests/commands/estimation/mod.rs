//! The default model on small libraries whose right result can be worked out by hand.

mod conservation;
mod curves;
mod library;
mod mixtures;
mod protocols;
mod uncertainty;

#[track_caller]
fn assert_near(found: f64, expected: f64, tolerance: f64) {
    assert!((found - expected).abs() <= tolerance, "{found} is not within {tolerance} of {expected}");
}
