//! Tests through the commands. They are one binary, so that they link once.

mod accuracy;
mod annotations;
mod count;
mod dialects;
mod estimation;
mod examples;
mod gff3;
mod labels;
mod long_reads;
mod manual;
mod matrix;
mod merge;
mod mirror;
mod papers;
mod released;
mod report;
mod results;
mod stages;
mod stream;
mod support;
