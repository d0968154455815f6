//! Names the files that are given as an annotation by mistake.

use bstr::ByteSlice;

use super::columns::{self, Columns, integer};

pub const UNKNOWN: &str = "this is not GTF, GFF3, refFlat, genePred or BED12";
pub const GFF2: &str = "this looks like GFF2, which is not supported: its exons have neither a transcript_id (GTF) \
                        nor a Parent (GFF3)";

pub fn by_first_bytes(line: &[u8]) -> Option<&'static str> {
    Some(match line {
        [b'B', b'A', b'M', 1, ..] => "this is BAM, not an annotation",
        [b'C', b'R', b'A', b'M', 1..=4, ..] => "this is CRAM, not an annotation",
        [b'B', b'Z', b'h', _, b'1', b'A', b'Y', ..] => "this is compressed with bzip2: give it as <(bzcat FILE)",
        [0xfd, b'7', b'z', b'X', b'Z', ..] => "this is compressed with xz: give it as <(xzcat FILE)",
        [0x28, 0xb5, 0x2f, 0xfd, ..] => "this is compressed with zstd: give it as <(zstdcat FILE)",
        [0x1f, 0x8b, ..] => "this is gzipped twice: give it as <(zcat FILE)",
        [b'P', b'K', 3, 4, ..] => "this is a zip archive or a workbook: give the annotation as text",
        [0xeb, 0xf2, 0x89, 0x87, ..] => "this is bigBed: convert it with bigBedToBed",
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => "this is UTF-16: give it as <(iconv -f UTF-16 -t UTF-8 FILE)",
        _ if line.contains(&0) => "this is not UTF-8 text, but a binary file, an archive or UTF-16",
        _ => return None,
    })
}

/// A guess, for use when no dialect fits.
pub fn by_line(line: &[u8]) -> Option<&'static str> {
    if line.starts_with(b"##fileformat=VCF") {
        return Some("this is VCF, not an annotation");
    }
    let line = columns::record(line)?;
    let cells: Vec<&[u8]> = Columns::of(line).collect();
    let numbers = |at: [usize; 2]| at.iter().all(|&at| cells.get(at).copied().and_then(integer).is_some());
    let words = line.split(|byte| b" \t,;\"".contains(byte)).filter(|word| !word.is_empty());
    let has_strand = cells.iter().any(|cell| columns::strand(cell).is_some());
    Some(match line {
        [b'>', ..] => "this is FASTA, not an annotation",
        [b'<', ..] => "this is HTML or XML, not an annotation",
        [b'@', _, _, b'\t', ..] => "this is SAM, not an annotation",
        [b'@', ..] => "this is FASTQ, not an annotation",
        _ if line.starts_with_str("LOCUS ") => "this is a GenBank file, which is not supported: take its GFF3 or GTF",
        _ if cells.len() >= 11 && numbers([1, 3]) && !numbers([1, 2]) => "this is SAM, not an annotation",
        _ if cells.len() < 12 && numbers([1, 2]) => "this is BED with fewer than 12 columns, which gives no exons",
        _ if cells.len() == 5 && numbers([2, 3]) => "this is SAF, which gives no transcripts",
        _ if cells.len() < 8 && words.filter(|word| integer(word).is_some()).count() >= 2 => {
            "tabs are missing: the columns of an annotation are separated by tabs"
        }
        _ if has_strand && !(1..cells.len()).any(|at| numbers([at - 1, at])) => {
            "the coordinates are not plain whole numbers"
        }
        _ => return None,
    })
}
