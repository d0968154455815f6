//! Samples to a self-contained HTML page, or to a table for MultiQC.

mod curves;
mod gene;
mod gene_figure;
mod library_table;
mod metrics;
mod multiqc;
mod overlay;
mod page;
mod sample;
mod svg;
mod track;
mod usage_figure;

use std::io::{self, Write};

pub use gene::{Comparison, genes_named};
pub use sample::{Changes, Protocol, Sample};

pub struct Study {
    samples: Vec<Sample>,
    /// By panel and sample.
    outliers: [Vec<bool>; curves::PANELS.len()],
}

impl Study {
    pub fn new(samples: Vec<Sample>) -> Self {
        let curves = |panel| samples.iter().map(|sample| sample.curve(panel)).collect::<Vec<_>>();
        Self {
            outliers: std::array::from_fn(|panel| curves::outliers(&curves::PANELS[panel], &curves(panel))),
            samples,
        }
    }

    pub fn write_page(&self, mut out: impl Write) -> io::Result<()> {
        out.write_all((page::page(self).into_string() + "\n").as_bytes())
    }

    pub fn write_multiqc(&self, mut out: impl Write) -> io::Result<()> {
        out.write_all(format!("{:#}\n", multiqc::content(self)).as_bytes())
    }

    fn is_outlier(&self, sample: usize) -> bool {
        self.outliers.iter().any(|panel| panel[sample])
    }
}
