//! nurd-count, and the small inputs that its tests share.

mod any_order;
mod classes;
mod contigs;
mod exons;
mod fragments;
mod refusals;

use std::collections::BTreeMap;
use std::io::Write;

use noodles_sam::alignment::io::Write as _;

use crate::support::{Folder, rows};

const HEADER: &str = "@SQ\tSN:chr1\tLN:100000\n@SQ\tSN:chr2\tLN:100000\n@SQ\tSN:other\tLN:100000\n";
const COUNT: &str = "nurd-count -a genes.gtf";

/// GTF lines for one isoform.
fn isoform(id: &str, gene: &str, contig: &str, strand: char, exons: &[(u32, u32)]) -> String {
    let line = |(start, end): &(u32, u32)| {
        format!("{contig}\tx\texon\t{start}\t{end}\t.\t{strand}\t.\tgene_id \"{gene}\"; transcript_id \"{id}\";\n")
    };
    exons.iter().map(line).collect()
}

/// A folder whose genes.gtf has A on chr1:101-1100, B on chr1:5001-6000 and C on chr2:101-1100.
fn three_genes() -> Folder {
    let folder = Folder::new();
    let genes = [("A", "chr1", 101), ("B", "chr1", 5001), ("C", "chr2", 101)];
    let gtf = genes.map(|(id, contig, start)| isoform(id, id, contig, '+', &[(start, start + 999)]));
    folder.write("genes.gtf", gtf.concat());
    folder
}

/// SAM lines without SEQ, from records written as `QNAME FLAG RNAME POS CIGAR [RNEXT PNEXT] [TAG...]`.
fn sam(records: &[impl AsRef<str>]) -> String {
    let line = |record: &str| {
        let fields: Vec<_> = record.split(' ').collect();
        let has_mate = fields.get(5).is_some_and(|field| !field.contains(':'));
        let (mate, tags) = if has_mate { fields[5..].split_at(2) } else { (&["*", "0"][..], &fields[5..]) };
        [&fields[..4], &["60", fields[4]], mate, &["0", "*", "*"], tags].concat().join("\t") + "\n"
    };
    records.iter().map(|record| line(record.as_ref())).collect()
}

/// BAM before it is compressed, as noodles writes it.
fn raw_bam(sam: &str) -> Vec<u8> {
    let mut reader = noodles_sam::io::Reader::new(sam.as_bytes());
    let header = reader.read_header().unwrap();
    let mut writer = noodles_bam::io::Writer::from(Vec::new());
    writer.write_header(&header).unwrap();
    reader.record_bufs(&header).for_each(|record| writer.write_alignment_record(&header, &record.unwrap()).unwrap());
    writer.into_inner()
}

/// BGZF with blocks of `size` bytes, wherever that cuts the records.
fn bgzf(bytes: &[u8], size: usize) -> Vec<u8> {
    let mut writer = noodles_bgzf::io::Writer::new(Vec::new());
    for block in bytes.chunks(size) {
        writer.write_all(block).unwrap();
        writer.flush().unwrap();
    }
    writer.finish().unwrap()
}

/// The fates that occur, as `fate count, ...`.
fn fates(stream: &str, unit: &str) -> String {
    let found = rows(stream, "tally").into_iter().filter(|row| row[0] == unit && row[2] != "0");
    found.map(|row| row[1..].join(" ")).collect::<Vec<_>>().join(", ")
}

/// `[sense, antisense]` reads by gene and exon start.
fn exon_counts(stream: &str) -> BTreeMap<(String, u32), [u64; 2]> {
    let count = |row: Vec<&str>| ((row[0].into(), row[3].parse().unwrap()), [5, 6].map(|at| row[at].parse().unwrap()));
    rows(stream, "exon").into_iter().map(count).filter(|(_, reads)| *reads != [0, 0]).collect()
}
