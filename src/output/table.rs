//! The result tables: RSEM's for isoforms and for genes, salmon's quant.sf, and the details.

use std::io::{self, Write};

use rustc_hash::FxHashMap;

use super::rows::{printed, write_rows};
use crate::data::Estimate;
use crate::reference::Genes;

/// Estimates with the measures that follow from them.
pub struct Table<'a> {
    pub genes: &'a Genes,
    pub estimates: &'a [Estimate],
    /// The isoform of each row.
    pub order: Vec<usize>,
    /// The isoforms of each gene id, in the order of the rows, and their summed rates.
    groups: Vec<(Vec<usize>, f64)>,
    /// Each gene's index in `groups`.
    group_of: Vec<usize>,
    /// What turns a rate into TPM, and into FPKM.
    scales: [f64; 2],
}

impl<'a> Table<'a> {
    /// FPKM is per million of `library_size` fragments.
    pub fn new(genes: &'a Genes, order: Vec<usize>, estimates: &'a [Estimate], library_size: f64) -> Self {
        let mut ids = FxHashMap::with_capacity_and_hasher(genes.genes.len(), Default::default());
        let (mut groups, mut group_of) = (Vec::new(), vec![0; genes.genes.len()]);
        for &isoform in &order {
            let gene = genes.isoforms[isoform].gene;
            group_of[gene] = *ids.entry(&genes.genes[gene].id).or_insert_with(|| {
                groups.push((Vec::new(), 0.0));
                groups.len() - 1
            });
            let (members, sum) = &mut groups[group_of[gene]];
            members.push(isoform);
            *sum += rate(&estimates[isoform]);
        }
        let scales = [ratio(1e6, estimates.iter().map(rate).sum()), ratio(1e9, library_size)];
        Self { genes, estimates, order, groups, group_of, scales }
    }

    pub fn id(&self, isoform: usize) -> &str {
        &self.genes.isoforms[isoform].id
    }

    fn gene_id(&self, isoform: usize) -> &str {
        &self.genes.genes[self.genes.isoforms[isoform].gene].id
    }

    pub fn tpm(&self, isoform: usize) -> f64 {
        rate(&self.estimates[isoform]) * self.scales[0]
    }

    /// The isoform's percentage of its gene id's molecules.
    pub fn percentage(&self, isoform: usize) -> f64 {
        let (_, sum) = self.groups[self.group_of[self.genes.isoforms[isoform].gene]];
        100.0 * ratio(rate(&self.estimates[isoform]), sum)
    }

    pub fn write_isoforms(&self, out: impl Write) -> io::Result<()> {
        let header = "transcript_id\tgene_id\tlength\teffective_length\texpected_count\tTPM\tFPKM\tIsoPct";
        write_rows(out, header, &self.order, |row, &isoform| {
            let estimate = &self.estimates[isoform];
            row.text(self.id(isoform)).text(self.gene_id(isoform)).integer(self.genes.isoforms[isoform].length());
            row.numbers([estimate.effective_length, estimate.count]);
            row.numbers(self.scales.map(|scale| scale * rate(estimate))).numbers([self.percentage(isoform)]);
        })
    }

    /// As in RSEM, a gene's lengths are its isoforms' weighted by abundance, or evenly where it has none.
    pub fn write_genes(&self, out: impl Write) -> io::Result<()> {
        let header = "gene_id\ttranscript_id(s)\tlength\teffective_length\texpected_count\tTPM\tFPKM";
        write_rows(out, header, &self.groups, |row, (members, sum)| {
            let (mut length, mut effective_length, mut count) = (0.0, 0.0, 0.0);
            for &isoform in members {
                let estimate = &self.estimates[isoform];
                let share = if *sum > 0.0 { rate(estimate) / sum } else { 1.0 / members.len() as f64 };
                length += share * f64::from(self.genes.isoforms[isoform].length());
                effective_length += share * printed(estimate.effective_length);
                count += printed(estimate.count);
            }
            let ids: Vec<&str> = members.iter().map(|&isoform| self.id(isoform)).collect();
            row.text(self.gene_id(members[0])).text(&ids.join(",")).numbers([length, effective_length, count]);
            row.numbers(self.scales.map(|scale| scale * sum));
        })
    }

    pub fn write_quant(&self, out: impl Write) -> io::Result<()> {
        write_rows(out, "Name\tLength\tEffectiveLength\tTPM\tNumReads", &self.order, |row, &isoform| {
            let estimate = &self.estimates[isoform];
            row.text(self.id(isoform)).integer(self.genes.isoforms[isoform].length());
            row.numbers([estimate.effective_length, self.tpm(isoform), estimate.count]);
        })
    }

    /// The estimates must have their details.
    pub fn write_details(&self, out: impl Write) -> io::Result<()> {
        let header = "transcript_id\tgene_id\texpected_count\tunique_count\tstandard_error\tgroup\tend_in_use\tend_share\ttower_count";
        write_rows(out, header, &self.order, |row, &isoform| {
            let Estimate { count, details, .. } = &self.estimates[isoform];
            let details = details.as_ref().expect("details were asked for");
            row.text(self.id(isoform)).text(self.gene_id(isoform));
            row.numbers([*count, details.unique, details.standard_error]).text(self.id(details.group));
            match details.end_in_use {
                Some((end, share)) => row.integer(end.one_based()).numbers([share]),
                None => row.missing().missing(),
            };
            row.numbers([details.tower]);
        })
    }
}

/// Fragments per base, from the printed digits, so that a reader gets the same TPM from the table.
pub fn rate(estimate: &Estimate) -> f64 {
    printed(estimate.count) / printed(estimate.effective_length)
}

fn ratio(part: f64, whole: f64) -> f64 {
    if whole > 0.0 { part / whole } else { 0.0 }
}
