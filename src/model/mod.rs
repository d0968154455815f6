//! Counts and curves to estimates.

pub mod fragment;
pub mod papers;
mod posterior;
mod three_prime_tag;

pub use three_prime_tag::bins_show_three_prime_tag;
