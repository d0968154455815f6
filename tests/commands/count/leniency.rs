//! Faults that samtools lets pass and that cannot change a count.

use super::*;

const PAIR: &str = "r\t99\tchr1\t201\t60\t4M\t=\t401\t0\tACGT\tIIII\tNH:i:1\n\
    r\t147\tchr1\t401\t60\t4M\t=\t201\t0\tAAGT\tIIII\tNH:i:1\n";
const UNMAPPED: &str = "u\t4\t*\t0\t0\t*\t*\t0\t0\tACGT\tIIII\n";

fn count(file: impl AsRef<[u8]>) -> String {
    three_genes().write("reads", file).output(&format!("{COUNT} reads"))
}

#[test]
fn odd_sam_gives_the_stream_of_clean_sam() {
    let clean = [HEADER, PAIR, UNMAPPED].concat();
    let changes: [&[(&str, &str)]; 19] = [
        &[("r\t99", "r 1:N:0:ACGT\t99"), ("r\t147", "r 2:N:0:ACGT\t147")],
        &[("r\t99", "r/1 length=4\t99"), ("r\t147", "r/2 length=4\t147")],
        &[("\nr\t", "\nmüller@lab\t")],
        &[("\t99\t", "\t0x63\t")],
        &[("\t99\t", "\t4195\t")],
        &[("\t201\t60", "\t+201\t256")],
        &[("4M", "1H2M1H2M")],
        &[("AAGT", "a-gt")],
        &[("\tNH:i:1", "\t1:N:0:ACGT\tAS:f:0.5\tHI:Z:x\tNH:i:+1\t")],
        &[("u\t4\t*\t0\t0\t*\t*\t0", "u\t4\tgone\t3000000000\t0\t9M\tgone\t7")],
        &[("IIII\n", "IIII\tNH:i:-1\n")],
        &[("SN:other", "SN:GFP(pEGFP-N1)")],
        &[("other\tLN:100000", "other\tLN:0")],
        &[("other\tLN:100000", "other\tLN:9000000000")],
        &[("other\tLN:100000", "other")],
        &[("SN:other", "SN:chr1")],
        &[("@SQ\tSN:other", "@co\n@CO:x\n@PG\tCL:a\rb\n@SQ\tLN:1\n@SQ\tSN:other")],
        &[("chr1", "chr1 dna:chromosome")],
        &[("SN:chr1", "SN:NC_000001.11\tAN:CM000663.2,chr1")],
    ];
    let expected = count(&clean);
    assert_eq!(fates(&expected, "fragments"), "isoform 1, unmapped 1");
    for change in changes {
        let odd = change.iter().fold(clean.clone(), |text, (from, to)| text.replace(from, to));
        assert_ne!(odd, clean);
        assert_eq!(count(odd), expected, "{change:?}");
    }
    let alone = |mate| count([HEADER, &sam(&[format!("r 97 chr1 201 50M {mate} 401")])].concat());
    assert_eq!(alone("gone"), alone("chr2"));
}

#[test]
fn a_bams_header_text_gives_aliases() {
    let aliased = "@SQ\tSN:NC_000001.11\tLN:9000\tAN:1\n".to_owned() + &PAIR.replace("chr1", "NC_000001.11");
    assert_eq!(count(bgzf(&raw_bam(&aliased), 999)), count(PAIR));
}

#[test]
fn a_tag_of_htslibs_type_d_hides_no_other() {
    let text = HEADER.to_owned() + &sam(&["r 0 chr1 201 50M XD:Z:1234567 NH:i:2", "r 256 chr2 201 50M NH:i:2"]);
    assert_eq!(count(bgzf(&raw_bam(&text).replace("XDZ", "XDd"), 999)), count(text));
}

#[test]
fn bases_given_as_equal_to_the_reference_say_nothing_of_gc() {
    for length in [1, 14, 15, 16, 17, 33] {
        let read = |bases: &str| format!("{HEADER}r\t0\tchr1\t201\t60\t{length}M\t*\t0\t0\t{bases}\t*\n");
        let unknown = count(read("*"));
        assert_ne!(count(bgzf(&raw_bam(&read(&"G".repeat(length))), 999)), unknown);
        for at in [0, length - 1] {
            let text = read(&["G".repeat(at), "G".repeat(length - 1 - at)].join("="));
            assert_eq!([count(bgzf(&raw_bam(&text), 999)), count(&text)], [unknown.clone(), unknown.clone()], "{text}");
        }
    }
}

#[test]
fn bgzf_blocks_may_have_further_subfields_but_no_cut() {
    let raw = raw_bam(&[HEADER, PAIR].concat());
    let second = raw_bam(&[HEADER, PAIR.split_inclusive('\n').next().unwrap()].concat()).len();
    let block = |bytes: &[u8], subfield: &[u8]| {
        let usual = bgzf(bytes, 999);
        let usual = &usual[..usual.len() - bgzf(&[], 1).len()];
        let sizes = [6 + subfield.len(), usual.len() + subfield.len() - 1].map(|size| (size as u16).to_le_bytes());
        [&usual[..10], &sizes[0], subfield, &usual[12..16], &sizes[1], &usual[18..]].concat()
    };
    let (folder, odd) = (three_genes(), &b"XY\x01\x00z"[..]);
    for subfields in [[odd, odd], [&[], odd], [odd, &[]]] {
        let file = [block(&raw[..second], subfields[0]), block(&raw[second..], subfields[1]), bgzf(&[], 1)].concat();
        assert_eq!(count(&file), count(PAIR));
        for size in 2..file.len() {
            folder.write("reads", &file[..size]).refuses(&format!("{COUNT} reads"), "truncated");
        }
    }
}
