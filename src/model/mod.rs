//! Counts and curves to estimates.

mod assumptions;
pub mod fragment;
mod interface;
pub mod long;
pub mod papers;
mod pooling;
mod posterior;
mod three_prime_tag;

pub use interface::{Local, Model, Solver};
pub use pooling::Pooling;
pub use three_prime_tag::bins_show_three_prime_tag;
