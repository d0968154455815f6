//! Builds an annotation and its reads. Coordinates are 1-based and closed, and reads are 50 nt long.

use std::collections::BTreeMap;
use std::fmt::Write;

use crate::support::{Folder, column};

pub type Exons<'a> = &'a [(u32, u32)];
pub const READ: u32 = 50;
pub const COUNT: &str = "nurd-count -a genes.gtf reads.sam";

#[derive(Clone, Copy, Debug, Default)]
pub enum Reads {
    /// Single, and on the forward strand.
    #[default]
    Forward,
    /// Single, and on each strand in turn.
    Unstranded,
    /// Pairs from fragments of this length, with the first read forward.
    Pairs(u32),
}

#[derive(Clone, Default)]
pub struct Library {
    pub reads: Reads,
    gtf: String,
    pub sam: String,
    serial: u32,
}

/// A library's table, and the messages that came with it.
pub struct Solved {
    pub table: String,
    pub messages: String,
}

impl Library {
    pub fn of(reads: Reads) -> Self {
        Self { reads, ..Self::default() }
    }

    /// An isoform on the forward strand of chr1.
    pub fn isoform(&mut self, id: &str, gene: &str, exons: Exons) -> &mut Self {
        self.isoform_on("chr1", '+', id, gene, exons)
    }

    pub fn isoform_on(&mut self, contig: &str, strand: char, id: &str, gene: &str, exons: Exons) -> &mut Self {
        for (start, end) in exons {
            let ids = format!("gene_id \"{gene}\"; transcript_id \"{id}\";");
            writeln!(self.gtf, "{contig}\tx\texon\t{start}\t{end}\t.\t{strand}\t.\t{ids}").unwrap();
        }
        self
    }

    /// Fragments spread evenly over an RNA from chr1.
    pub fn even(&mut self, exons: Exons, fragments: u32) -> &mut Self {
        self.even_on(&[("chr1", exons)], fragments)
    }

    /// Fragments spread evenly over RNAs of one length, each aligned to all of them.
    pub fn even_on(&mut self, places: &[(&str, Exons)], fragments: u32) -> &mut Self {
        let span = if let Reads::Pairs(length) = self.reads { length } else { READ };
        let starts = places[0].1.iter().map(|(start, end)| end - start + 1).sum::<u32>() - span + 1;
        for index in 0..fragments {
            let offset = ((f64::from(index) + 0.5) / f64::from(fragments) * f64::from(starts)) as u32;
            self.serial += 1;
            for (rank, &(contig, exons)) in places.iter().enumerate() {
                let (left, right) = (aligned(exons, offset), aligned(exons, offset + span - READ));
                let records = match self.reads {
                    Reads::Forward => vec![(0, &left, "*", 0)],
                    Reads::Unstranded => vec![(16 * (index % 2), &left, "*", 0)],
                    Reads::Pairs(_) => vec![(99, &left, "=", right.0), (147, &right, "=", left.0)],
                };
                for (flag, (position, cigar), mate_contig, mate) in records {
                    let (name, flag) = (self.serial, flag + if rank > 0 { 256 } else { 0 });
                    let rest = format!("{mate_contig}\t{mate}\t0\t*\t*\tNH:i:{}", places.len());
                    writeln!(self.sam, "r{name}\t{flag}\t{contig}\t{position}\t60\t{cigar}\t{rest}").unwrap();
                }
            }
        }
        self
    }

    /// Evenly covered genes `flat0`, `flat1` and so on, of 2 kb and far from all others.
    pub fn flat_genes(&mut self, genes: u32, fragments: u32) -> &mut Self {
        for gene in 0..genes {
            let (id, start) = (format!("flat{gene}"), 1_000_001 + 20_000 * gene);
            self.isoform(&id, &id, &[(start, start + 1999)]).even(&[(start, start + 1999)], fragments);
        }
        self
    }

    /// A folder with genes.gtf and reads.sam.
    pub fn folder(&self) -> Folder {
        let folder = Folder::new();
        let header = ["chr1", "chrX", "chrY"].map(|contig| format!("@SQ\tSN:{contig}\tLN:10000000\n")).concat();
        folder.write("genes.gtf", &self.gtf).write("reads.sam", header + &self.sam);
        folder
    }

    #[track_caller]
    pub fn solve(&self) -> Solved {
        self.solve_by(&format!("{COUNT} | nurd-solve"))
    }

    #[track_caller]
    pub fn solve_by(&self, script: &str) -> Solved {
        let outcome = self.folder().run(script);
        assert_eq!(outcome.status, 0, "{script}\n{}", outcome.stderr);
        Solved { table: outcome.stdout, messages: outcome.stderr }
    }
}

impl Solved {
    pub fn column(&self, name: &str) -> BTreeMap<String, f64> {
        column(&self.table, name)
    }

    pub fn count(&self, id: &str) -> f64 {
        self.column("expected_count")[id]
    }

    pub fn tpm(&self, id: &str) -> f64 {
        self.column("TPM")[id]
    }
}

/// The position and CIGAR of the read that starts `offset` nt into an RNA.
pub fn aligned(exons: Exons, offset: u32) -> (u32, String) {
    let (mut blocks, mut before) = (Vec::new(), 0);
    for &(start, end) in exons {
        let after = before + end - start + 1;
        let (from, to) = (offset.max(before), (offset + READ).min(after));
        if from < to {
            blocks.push((start + from - before, start + to - before));
        }
        before = after;
    }
    let further = blocks.windows(2).map(|pair| format!("{}N{}M", pair[1].0 - pair[0].1, pair[1].1 - pair[1].0));
    (blocks[0].0, format!("{}M{}", blocks[0].1 - blocks[0].0, further.collect::<String>()))
}
