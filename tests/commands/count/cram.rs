//! CRAM, as noodles writes it. `.ci/checks/alignments` tries that of samtools.

use noodles_cram::codecs::{Encoder, rans_4x8, rans_nx16};
use noodles_cram::container::BlockContentEncoderMap;
use noodles_cram::container::compression_header::data_series_encodings::DataSeries;
use rand::prelude::*;
use rand_xoshiro::Xoshiro256PlusPlus;

use super::*;

const LENGTH: usize = 2000;
const WITH_GENOME: &str = "nurd-count -a genes.gtf --reference genome.fa reads";

/// A genome of chr1 and chr2 in FASTA, and pairs on some of its contigs in SAM.
fn library(seed: u64, pairs: usize, contigs: &[usize]) -> (String, String) {
    let random = &mut Xoshiro256PlusPlus::seed_from_u64(seed);
    let genome = [0; 2].map(|_| (0..LENGTH).map(|_| *b"ACGT".choose(random).unwrap()).collect::<Vec<_>>());
    let mut sam = format!("@SQ\tSN:chr1\tLN:{LENGTH}\n@SQ\tSN:chr2\tLN:{LENGTH}\n");
    for pair in 0..pairs {
        let (contig, left) = (*contigs.choose(random).unwrap(), random.random_range(101..700));
        let (name, places) = (
            format!("run:{}:{:05}", pair / 7, random.random_range(0..300) * 7 + pair % 7),
            1 + usize::from(pair % 9 == 0),
        );
        for (flag, own, mate) in [(99, left, left + 200), (147, left + 200, left)] {
            let mut bases = genome[contig][own - 1..][..50].to_vec();
            *bases.choose_mut(random).unwrap() = *b"ACGTN".choose(random).unwrap();
            let cigar =
                ["50M", "5S45M", "20M1I29M", "20M3I27M", "20M2D30M", "45M5S2H", "48M90N2M"].choose(random).unwrap();
            let (bases, qualities, contig) = (bases.as_bstr(), "F".repeat(50), contig + 1);
            sam += &format!(
                "{name}\t{flag}\tchr{contig}\t{own}\t60\t{cigar}\t=\t{mate}\t0\t{bases}\t{qualities}\tXX:Z:a\tNH:i:{places}\n"
            );
        }
    }
    (format!(">chr1\n{}\n>chr2 second\n{}\n", genome[0].as_bstr(), genome[1].as_bstr()), sam)
}

fn cram(fasta: &str, sam: &str, encoder: Encoder, names: Encoder) -> Vec<u8> {
    let genome: Vec<_> = noodles_fasta::io::Reader::new(fasta.as_bytes()).records().map(Result::unwrap).collect();
    let mut encoders = BlockContentEncoderMap::builder().set_data_series_encoder(DataSeries::Names, Some(names));
    for series in [DataSeries::AlignmentStarts, DataSeries::FeatureCodes, DataSeries::BaseSubstitutionCodes] {
        encoders = encoders.set_data_series_encoder(series, Some(encoder.clone()));
    }
    let mut writer = noodles_cram::io::writer::Builder::default()
        .set_reference_sequence_repository(noodles_fasta::Repository::new(genome))
        .set_block_content_encoder_map(encoders.build())
        .build_from_writer(Vec::new());
    let mut reader = noodles_sam::io::Reader::new(sam.as_bytes());
    let header = reader.read_header().unwrap();
    writer.write_header(&header).unwrap();
    reader.record_bufs(&header).for_each(|record| writer.write_alignment_record(&header, &record.unwrap()).unwrap());
    writer.try_finish(&header).unwrap();
    writer.into_inner()
}

fn plain_cram(fasta: &str, sam: &str) -> Vec<u8> {
    cram(fasta, sam, Encoder::Gzip(Default::default()), Encoder::Gzip(Default::default()))
}

#[test]
fn cram_gives_the_stream_of_its_sam_under_every_codec() {
    use rans_nx16::Flags;
    let old = [rans_4x8::Order::Zero, rans_4x8::Order::One].map(|order| [0; 2].map(|_| Encoder::Rans4x8(order)));
    // noodles writes order 1 wrongly.
    let new = [Flags::empty(), Flags::N32, Flags::STRIPE, Flags::CAT, Flags::RLE, Flags::PACK];
    let new = new.map(|flags| [Encoder::RansNx16(flags), Encoder::NameTokenizer]);
    for ([encoder, names], seed) in old.into_iter().chain(new).zip(0..) {
        for contigs in [&[1][..], &[0, 1]] {
            let ((fasta, sam), folder) = (library(seed, 301, contigs), Folder::new());
            let expected =
                folder.write("genes.gtf", genes()).write("genome.fa", &fasta).write("reads", &sam).output(WITH_GENOME);
            folder.write("reads", cram(&fasta, &sam, encoder.clone(), names.clone()));
            assert!(folder.output(WITH_GENOME) == expected, "{encoder:?} on {contigs:?}");
        }
    }
}

fn genes() -> String {
    ["chr1", "chr2"].map(|contig| isoform(contig, contig, contig, '+', &[(101, 1100)])).concat()
}

#[test]
fn a_missing_or_wrong_reference_is_refused() {
    for contigs in [&[1][..], &[0, 1]] {
        let ((fasta, sam), folder) = (library(0, 100, contigs), Folder::new());
        folder.write("genes.gtf", genes()).write("reads", plain_cram(&fasta, &sam));
        folder.refuses(&format!("{COUNT} reads"), "name it with --reference");
        folder.refuses(WITH_GENOME, "genome.fa");
        let mut mutant = fasta.clone();
        mutant.replace_range(LENGTH + 500..=LENGTH + 500, "N");
        folder.write("genome.fa", mutant).refuses(WITH_GENOME, "are not those that the CRAM file was written against");
        folder.write("genome.fa", fasta.replace("chr2", "2")).refuses(WITH_GENOME, "it lacks contig chr2");
        folder.write("genome.fa", &fasta[..LENGTH + 500]).refuses(WITH_GENOME, "but 2000 in the genome");
        folder.write("genome.fa", "no genome\n").refuses(WITH_GENOME, "it is not FASTA");
        folder.write("genome.fa", bgzf(fasta.as_bytes(), 999)).refuses(WITH_GENOME, "it is compressed");
        let stream = folder.write("genome.fa", fasta.to_lowercase().replace('\n', "\r\n")).output(WITH_GENOME);
        assert_eq!(fates(&stream, "fragments"), "isoform 100");
    }
}

#[test]
fn a_cut_or_damaged_cram_is_refused() {
    let ((fasta, sam), folder) = (library(0, 3, &[0]), Folder::new());
    let file = plain_cram(&fasta, &sam);
    let whole = folder.write("genes.gtf", genes()).write("genome.fa", fasta).write("reads", &file).output(WITH_GENOME);
    // Every third byte, and so the place before the 38 bytes that mark the end.
    for at in (4..file.len() - 1).rev().step_by(3) {
        folder.write("reads", &file[..at]).refuses(WITH_GENOME, "the file is truncated");
        let mut damaged = file.clone();
        damaged[at] ^= 0x55;
        let Outcome { status, stdout, stderr } = folder.write("reads", damaged).run(WITH_GENOME);
        assert!((status == 1 && stdout.is_empty()) || (status == 0 && stdout == whole), "{at}: {stderr}");
    }
    folder.write("reads", file.repeat(2)).refuses(WITH_GENOME, "a second CRAM file starts here");
}
