//! Tests through the commands. They are one binary, so that they link once.

mod examples;
mod matrix;
mod mirror;
mod papers;
mod support;
