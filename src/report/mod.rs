//! Samples to a self-contained HTML page, or to a table for MultiQC.

mod choice;
mod comparison;
mod correction;
mod curves;
mod gene_figure;
mod gene_sections;
mod group_bias;
mod group_figure;
mod groups;
mod library_table;
mod metrics;
mod multiqc;
mod overlay;
mod page;
mod sample;
mod study;
mod svg;
mod switches;
mod track;
mod usage_figure;

pub use choice::Choice;
pub use comparison::{Comparison, Solutions};
pub use correction::GeneViews;
pub use groups::Groups;
pub use multiqc::write as write_multiqc;
pub use page::write as write_page;
pub use sample::{Protocol, Sample};
pub use study::Study;
pub use switches::Switches;
