//! Tests through the commands. They are one binary, so that they link once.

mod matrix;
mod support;
