//! nurd-count, and the small inputs that its tests share.

mod any_order;
mod classes;
mod contigs;
mod cram;
mod exons;
mod fragments;
mod junctions;
mod leniency;
mod places;
mod refusals;
mod repeats;

use std::collections::BTreeMap;
use std::io::Write;

use bstr::ByteSlice;
use noodles_sam::alignment::io::Write as _;

use crate::support::{Folder, Outcome, rows};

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

/// SAM lines without SEQ, from records written as `QNAME FLAG RNAME POS CIGAR [RNEXT PNEXT] [MAPQ:60] [TAG...]`.
fn sam(records: &[impl AsRef<str>]) -> String {
    let line = |record: &str| {
        let fields: Vec<_> = record.split(' ').collect();
        let has_mate = fields.get(5).is_some_and(|field| !field.contains(':'));
        let (mate, tags) = if has_mate { fields[5..].split_at(2) } else { (&["*", "0"][..], &fields[5..]) };
        let quality = tags.first().and_then(|tag| tag.strip_prefix("MAPQ:"));
        let tags = &tags[usize::from(quality.is_some())..];
        [&fields[..4], &[quality.unwrap_or("60"), fields[4]], mate, &["0", "*", "*"], tags].concat().join("\t") + "\n"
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

/// The stream of some records, which must be the same for every rotation of them, forwards and backwards.
#[track_caller]
fn stream_with(options: &str, records: &[&str]) -> String {
    let (folder, mut records) = (three_genes(), records.to_vec());
    let script = format!("{COUNT} {options} reads");
    let stream = folder.write("reads", bgzf(&raw_bam(&(HEADER.to_owned() + &sam(&records))), 99)).output(&script);
    for _ in 0..2 {
        for _ in 0..records.len() {
            records.rotate_left(1);
            assert_eq!(folder.write("reads", sam(&records)).output(&script), stream, "{records:?}");
        }
        records.reverse();
    }
    stream
}

fn stream(records: &[&str]) -> String {
    stream_with("", records)
}

#[track_caller]
fn assert_fragments(records: &[&str], expected: &str) {
    assert_eq!(fates(&stream(records), "fragments"), expected);
}

/// What the `fragment` model is given.
fn classes(records: &[&str]) -> Vec<String> {
    model_rows(&stream(records))
}

fn model_rows(stream: &str) -> Vec<String> {
    let is_class = |line: &&str| !["tally", "meta", "exon", "bin"].iter().any(|kind| line.starts_with(kind));
    stream.lines().filter(is_class).map(String::from).collect()
}
