//! Tells what was repaired or left out, in a bounded number of lines.

use std::collections::BTreeMap;

/// The transcripts named for one cause.
const NAMED_OMISSIONS: usize = 20;
const NAMED_REPAIRS: usize = 3;
const NAME_CHARACTERS: usize = 100;

/// The causes of omissions come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cause {
    BadCoordinate,
    EndBeforeStart,
    BadStrand,
    NoContig,
    BadBlocks,
    BothStrands,
    Entangled,
    ExonsElsewhere,
    NoTranscriptId,
    OnlyRegions,
    NoId,
    EmptyGene,
    PartOfAnother,
    GivenToTranscript,
    Title,
    Repeated,
    Copies,
    SeveralLines,
    Unnamed,
    LoneExon,
    Frameshift,
    LongIntron,
    MergedExons,
    StrandOfExons,
    ShorterThanDeclared,
    CodingOutsideExons,
    NoExons,
    NoPieces,
    NamedAfterGene,
    UnknownParent,
}

impl Cause {
    fn is_omission(self) -> bool {
        self <= Self::NoId
    }

    fn text(self) -> &'static str {
        match self {
            Self::BadCoordinate => "transcripts left out, as a coordinate is not a position",
            Self::EndBeforeStart => "transcripts left out, as an exon ends before it starts",
            Self::BadStrand => "transcripts left out, as the strand is none of + - . ?",
            Self::NoContig => "transcripts left out, as the contig is empty",
            Self::BadBlocks => "transcripts left out, as the exon lists contradict the exon count or the bounds",
            Self::BothStrands => "transcripts left out, as their exons lie on both strands",
            Self::Entangled => "transcripts left out, as they overlap, share an id and have their lines mixed",
            Self::ExonsElsewhere => "transcript lines left out, as their exons lie on another contig",
            Self::NoTranscriptId => "genes whose lines without a transcript_id were left out",
            Self::NoId => "lines left out, as they name no transcript",
            Self::OnlyRegions => "UTR or codon lines left out, as their parent has no exon or CDS line",
            Self::EmptyGene => "genes that give no isoform, as they have no transcript, exon or CDS of their own",
            Self::PartOfAnother => "features that give no isoform, as they are part of another",
            Self::GivenToTranscript => "genes whose exon or CDS lines went to their transcript that has none",
            Self::SeveralLines => "features on several lines with one ID, read as one",
            Self::Unnamed => "features without an ID, named after their position",
            Self::LoneExon => "exons without a parent, read as transcripts",
            Self::Frameshift => "transcripts whose CDS skips a base or two, read as a frameshift and not an intron",
            Self::Title => "title lines skipped",
            Self::Repeated => "exact repeats of a transcript, read once",
            Self::Copies => "ids of several transcripts, each now named ID@CONTIG:START",
            Self::LongIntron => "transcripts read with an intron of over 500 kb, which may be two copies of one id",
            Self::MergedExons => "transcripts whose overlapping exons were merged",
            Self::StrandOfExons => "transcripts whose own line contradicts their exons' strand, which was used",
            Self::ShorterThanDeclared => "transcripts whose exons do not reach the ends of their own line",
            Self::CodingOutsideExons => "transcripts extended by CDS or UTR lines that lie outside their exons",
            Self::NoExons => "transcripts without exon lines, built from CDS and UTR lines",
            Self::NoPieces => "transcripts without exon or CDS lines, read as one exon",
            Self::NamedAfterGene => "genes without a transcript_id, read as one transcript",
            Self::UnknownParent => "parents without a line of their own, read as transcripts",
        }
    }
}

#[derive(Default)]
pub struct Notes(BTreeMap<Cause, Cases>);

#[derive(Default)]
struct Cases {
    count: usize,
    /// The lines and names of the earliest cases, ascending.
    first: Vec<(u32, String)>,
}

impl Cases {
    fn offer(&mut self, cause: Cause, line: u32, name: &str) {
        let named = if cause.is_omission() { NAMED_OMISSIONS } else { NAMED_REPAIRS };
        let rank = self.first.partition_point(|case| case.0 <= line);
        if rank < named {
            self.first.insert(rank, (line, name.chars().take(NAME_CHARACTERS).collect()));
            self.first.truncate(named);
        }
    }
}

impl Notes {
    /// `name` is empty for a line that has none.
    pub fn add(&mut self, cause: Cause, line: u32, name: &str) {
        let cases = self.0.entry(cause).or_default();
        cases.count += 1;
        cases.offer(cause, line, name);
    }

    /// Adds notes whose lines were counted from `offset`.
    pub fn append(&mut self, other: Self, offset: u32) {
        for (cause, Cases { count, first }) in other.0 {
            let cases = self.0.entry(cause).or_default();
            cases.count += count;
            first.iter().for_each(|(line, name)| cases.offer(cause, offset + line, name));
        }
    }

    pub fn first_line(&self, cause: Cause) -> Option<u32> {
        Some(self.0.get(&cause)?.first.first()?.0)
    }

    pub fn lines(&self) -> impl Iterator<Item = String> {
        self.0.iter().map(|(cause, Cases { count, first })| {
            let case = |(line, name): &(u32, String)| match name.as_str() {
                "" => format!("line {line}"),
                _ => format!("{name} (line {line})"),
            };
            let cases = first.iter().map(case).collect::<Vec<_>>().join(", ");
            let more = if *count > first.len() { format!(" and {} more", count - first.len()) } else { String::new() };
            format!("{}: {cases}{more}", cause.text())
        })
    }
}
