//! A CRAM file's containers to records.

use std::borrow::Cow;
use std::io;
use std::num::NonZero;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use bstr::ByteSlice;
use noodles_fasta::record::Definition;
use noodles_fasta::repository::{Adapter, Repository};
use noodles_sam::alignment::Record;
use noodles_sam::header::record::value::Map;
use noodles_sam::header::record::value::map::ReferenceSequence;

use super::framing::{self, Block, Container};
use super::genome::Genome;
use super::selection::Selection;
use super::slice::SliceHeader;
use crate::alignment::contigs::Contig;
use crate::alignment::decode::batch::Batch;
use crate::alignment::decode::fields::{Bases, Fields, Rules, Start};
use crate::alignment::decode::header::Header;
use crate::alignment::decode::tags::Tags;

/// The id of the block in which we embed the reference. Writers number theirs from 0, or by three letters of a tag.
const REFERENCE_BLOCK: i32 = i32::MAX;

/// What the threads share of one file.
pub struct Cram {
    /// For noodles, which refuses many real headers. Each contig's name is its number.
    header: noodles_sam::Header,
    reference: Reference,
    /// For slices of several contigs, which need whole ones.
    whole_contigs: Repository,
    no_contigs: Repository,
}

#[derive(Clone)]
struct Reference {
    genome: Option<Arc<Genome>>,
    contigs: Arc<[Contig]>,
}

/// One thread's memory.
#[derive(Default)]
pub struct Buffers {
    blocks: Vec<u8>,
    framed: Vec<u8>,
    container: noodles_cram::io::reader::Container,
    zeros: Vec<u8>,
    sequence: Vec<u8>,
}

impl Cram {
    /// Reads the header, which is a file's first container.
    pub fn new(first: &Container, genome: Option<Arc<Genome>>) -> Result<(Self, Header)> {
        let content = Block::read(&mut &first.blocks[..])?.header()?;
        let mut content = &content[..];
        let size = u32::from_le_bytes(framing::array(&mut content)?);
        let ours = Header::from_text(framing::bytes(&mut content, size as usize)?)?;
        let contigs: Arc<[Contig]> = ours.contigs.known().list.clone().into();
        let mut header = noodles_sam::Header::default();
        let numbered =
            |number: usize| (number.to_string().into(), Map::<ReferenceSequence>::new(NonZero::<usize>::MAX));
        header.reference_sequences_mut().extend((0..contigs.len()).map(numbered));
        header.read_groups_mut().extend(ours.read_groups.iter().map(|id| (id.clone(), Map::default())));
        let reference = Reference { genome, contigs };
        let (whole_contigs, no_contigs) = (Repository::new(reference.clone()), Repository::new(NoBases));
        Ok((Self { header, reference, whole_contigs, no_contigs }, ours))
    }

    pub fn decode(&self, container: &Container, rules: Rules, buffers: &mut Buffers, batch: &mut Batch) -> Result<()> {
        if container.landmarks.is_empty() {
            return Ok(());
        }
        let first = Block::read(&mut &container.blocks[..])?;
        let selection = Selection::new(&first.header()?)?;
        container.landmarks.iter().try_for_each(|&landmark| {
            let mut source = &container.blocks[..];
            framing::bytes(&mut source, landmark)?;
            let slice = Slice::read(source, &selection)?;
            slice.frame(&first, &selection, buffers);
            self.decode_slice(&slice, selection.needs_reference, rules, buffers, batch)
        })
    }

    fn decode_slice(
        &self,
        slice: &Slice,
        needs_reference: bool,
        rules: Rules,
        Buffers { framed, container, zeros, sequence, .. }: &mut Buffers,
        batch: &mut Batch,
    ) -> Result<()> {
        let before = slice.header.records_before;
        let in_slice = || format!("the slice from record {}", before.saturating_add(1));
        noodles_cram::io::Reader::new(&framed[..]).read_container(container).with_context(in_slice)?;
        let encodings = container.compression_header().with_context(in_slice)?;
        let unpacked = container.slices().next().context("a slice was framed")?.with_context(in_slice)?;
        let (core, mut blocks) = unpacked.decode_blocks().with_context(in_slice)?;

        zeros.resize(slice.skipped.iter().fold(zeros.len(), |most, block| most.max(block.unpacked_size)), 0);
        blocks.extend(slice.skipped.iter().map(|block| (block.id, Cow::from(&zeros[..block.unpacked_size]))));
        if slice.header.embedded == Some(REFERENCE_BLOCK) {
            // The file is sorted, so that whole contigs are seldom needed again.
            self.whole_contigs.clear();
            blocks.push((REFERENCE_BLOCK, self.reference.under(&slice.header)?.into()));
        }
        let contigs = if needs_reference { &self.whole_contigs } else { &self.no_contigs };
        let records = unpacked.records(contigs.clone(), &self.header, &encodings, &core, &blocks);
        for (record, index) in records.with_context(in_slice)?.iter().zip(1..) {
            let pushed = self.push(record, rules, sequence, batch);
            pushed.with_context(|| format!("record {}", before.saturating_add(index)))?;
        }
        Ok(())
    }

    #[inline(always)]
    fn push(&self, record: &impl Record, rules: Rules, sequence: &mut Vec<u8>, batch: &mut Batch) -> Result<()> {
        let flags = record.flags()?;
        if flags.is_unmapped() {
            batch.push_unmapped(flags);
            return Ok(());
        }
        let (data, mut tags) = (record.data(), Tags::default());
        for field in data.iter() {
            field.map_err(Into::into).and_then(|(tag, value)| tags.note(tag, value))?;
        }
        sequence.clear();
        sequence.extend(record.sequence().iter());
        let contigs = rules.contigs;
        let fields = Fields {
            name: record.name().map_or(b"*", |name| name),
            flags,
            start: Start::new(record.reference_sequence_id(&self.header), record.alignment_start(), contigs)?,
            mate: Start::new(record.mate_reference_sequence_id(&self.header), record.mate_alignment_start(), contigs)
                .unwrap_or(None),
            mapping_quality: record.mapping_quality().transpose()?,
            bases: Bases::of_letters(sequence),
            tags,
        };
        batch.push(fields, record.cigar().iter().map(|operation| Ok(operation?)), rules)
    }
}

/// A slice's blocks, still packed.
struct Slice<'a> {
    first: Block<'a>,
    /// As noodles is to see it.
    header: SliceHeader,
    kept: Vec<Block<'a>>,
    skipped: Vec<Block<'a>>,
}

impl<'a> Slice<'a> {
    fn read(mut source: &'a [u8], selection: &Selection) -> Result<Self> {
        let first = Block::read(&mut source)?;
        let mut header = SliceHeader::read(&first.header()?)?;
        let blocks = (0..header.blocks.max(1)).map(|_| Block::read(&mut source)).collect::<Result<Vec<_>>>()?;
        let is_skipped = |block: &Block| {
            block.is_external() && selection.skipped.contains(&block.id) && header.embedded != Some(block.id)
        };
        let (skipped, kept): (_, Vec<_>) = blocks.into_iter().partition(is_skipped);
        header.blocks = kept.len();
        if selection.needs_reference && header.contig >= 0 {
            // noodles would load the whole contig, twice over, and panic at a slice that overhangs it.
            header.embedded.get_or_insert(REFERENCE_BLOCK);
        }
        Ok(Self { first, header, kept, skipped })
    }

    /// Makes it a container of its own. `first` is the first block of the one that it came in.
    fn frame(&self, first: &Block, selection: &Selection, Buffers { blocks, framed, .. }: &mut Buffers) {
        blocks.clear();
        first.put_with(&selection.header, blocks);
        let landmark = blocks.len();
        self.first.put_with(&self.header.to_bytes(), blocks);
        self.kept.iter().for_each(|block| blocks.extend_from_slice(block.whole));
        framing::put_container(blocks, landmark, framed);
    }
}

impl Reference {
    fn contig(&self, number: usize) -> Result<(&Genome, &Contig)> {
        let contig = self.contigs.get(number).context("a contig's number is not in the header")?;
        let genome = self.genome.as_ref().with_context(|| {
            let hint = contig.origin.as_ref().map(|path| format!(". The header gives {}", path.as_bstr()));
            let hint = hint.unwrap_or_default();
            format!("this CRAM file needs the genome that it was written against: name it with --reference{hint}")
        })?;
        Ok((genome, contig))
    }

    fn under(&self, slice: &SliceHeader) -> Result<Vec<u8>> {
        let (genome, contig) = self.contig(slice.contig as usize)?;
        let (start, span) = (slice.start.max(1) as usize - 1, slice.span.max(0) as usize);
        let mut bases = genome.bases(contig, start..start + span, slice.checksum)?;
        bases.resize(span, b'N');
        Ok(bases)
    }
}

impl Adapter for Reference {
    /// Slices of several contigs have no checksum, so the header's is used.
    fn get(&mut self, number: &[u8]) -> Option<io::Result<noodles_fasta::Record>> {
        let found = self.contig(number.to_str().ok()?.parse().ok()?);
        let bases = found.and_then(|(genome, contig)| genome.bases(contig, 0..usize::MAX, contig.checksum));
        Some(bases.map(unnamed).map_err(|error| io::Error::other(anyhow!("{error:#}"))))
    }
}

/// noodles asks for the contigs of a slice that has several, even where the file needs no reference.
struct NoBases;

impl Adapter for NoBases {
    fn get(&mut self, _: &[u8]) -> Option<io::Result<noodles_fasta::Record>> {
        Some(Ok(unnamed(Vec::new())))
    }
}

fn unnamed(bases: Vec<u8>) -> noodles_fasta::Record {
    noodles_fasta::Record::new(Definition::new("", None), bases.into())
}
