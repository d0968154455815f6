//! A CRAM file's containers to records.

use std::borrow::Cow;
use std::num::NonZero;
use std::sync::Arc;

use anyhow::{Context, Result};
use bstr::BString;
use noodles_fasta::repository::Repository;
use noodles_sam::alignment::Record;
use noodles_sam::alignment::record::cigar::Op;
use noodles_sam::header::record::value::Map;
use noodles_sam::header::record::value::map::ReferenceSequence;

use super::encodings::Encodings;
use super::features::{Features, Window};
use super::framing::{self, Block, Container};
use super::genome::Genome;
use super::reference::{NoBases, Reference};
use super::selection::Selection;
use super::series::Series;
use super::slice::{REFERENCE_BLOCK, Slice};
use super::tag_values::TagValues;
use crate::alignment::contigs::Contig;
use crate::alignment::decode::batch::Batch;
use crate::alignment::decode::fields::{Bases, Fields, Rules, Start};
use crate::alignment::decode::header::Header;
use crate::alignment::decode::tags::Tags;

/// What the threads share of one file.
pub struct Cram {
    /// For noodles, which refuses many real headers. Each contig's name is its number.
    header: noodles_sam::Header,
    read_groups: Vec<BString>,
    reference: Reference,
    /// For slices of several contigs, which need whole ones.
    whole_contigs: Repository,
    no_contigs: Repository,
}

/// One thread's memory.
#[derive(Default)]
pub struct Buffers {
    framed: Vec<u8>,
    container: noodles_cram::io::reader::Container,
    zeros: Vec<u8>,
    cigar: Vec<Op>,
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
        Ok((Self { header, read_groups: ours.read_groups.clone(), reference, whole_contigs, no_contigs }, ours))
    }

    pub fn decode(&self, container: &Container, rules: Rules, buffers: &mut Buffers, batch: &mut Batch) -> Result<()> {
        if container.landmarks.is_empty() {
            return Ok(());
        }
        let first = Block::read(&mut &container.blocks[..])?;
        let header = first.header()?;
        let encodings = Encodings::read(&header)?;
        let selection = Selection::new(&encodings);
        container.landmarks.iter().try_for_each(|&landmark| {
            let mut source = &container.blocks[..];
            framing::bytes(&mut source, landmark)?;
            let slice = Slice::read(source, &selection, encodings.needs_reference)?;
            slice.frame(&first, &selection, &mut buffers.framed);
            self.decode_slice(&slice, &encodings, rules, buffers, batch)
        })
    }

    fn decode_slice(
        &self,
        slice: &Slice,
        encodings: &Encodings,
        rules: Rules,
        Buffers { framed, container, zeros, cigar, sequence }: &mut Buffers,
        batch: &mut Batch,
    ) -> Result<()> {
        let (header, before) = (&slice.header, slice.header.records_before);
        let in_slice = || format!("the slice from record {}", before.saturating_add(1));
        noodles_cram::io::Reader::new(&framed[..]).read_container(container).with_context(in_slice)?;
        let compression_header = container.compression_header().with_context(in_slice)?;
        let framed_slice = container.slices().next().context("a slice was framed")?.with_context(in_slice)?;
        let (core, mut blocks) = framed_slice.decode_blocks().with_context(in_slice)?;
        blocks.extend(slice.unpacked.iter().map(|(id, content)| (*id, Cow::from(content))));
        if header.embedded == Some(REFERENCE_BLOCK) {
            // The file is sorted, so that whole contigs are seldom needed again.
            self.whole_contigs.clear();
            blocks.push((REFERENCE_BLOCK, self.reference.under(header)?.into()));
        }

        let embedded = blocks.iter().find(|(id, _)| Some(*id) == header.embedded);
        let window = embedded.map(|(_, bases)| Window { start: header.start as usize, bases });
        let window = window.or((!encodings.needs_reference).then(Window::default));
        let series = Series { encodings, blocks: &blocks };
        let mut tag_values = TagValues::new(series);
        let mut features = window.and_then(|window| Features::new(series, window));
        let counts = features.as_ref().and(Features::block_of_counts(encodings));

        let sizes = slice.skipped.iter().map(|block| block.unpacked_size);
        zeros.resize(sizes.fold(zeros.len().max(header.records.max(0) as usize), usize::max), 0);
        let zeroed = slice.skipped.iter().map(|block| block.id).chain(counts).map(|id| (id, &zeros[..]));
        let others = blocks.iter().filter(|(id, _)| Some(*id) != counts).map(|(id, content)| (*id, &content[..]));
        let shown: Vec<_> = others.chain(zeroed).map(|(id, content)| (id, Cow::from(content))).collect();
        let contigs = if encodings.needs_reference { &self.whole_contigs } else { &self.no_contigs };
        let records = framed_slice.records(contigs.clone(), &self.header, &compression_header, &core, &shown);

        for (record, index) in records.with_context(in_slice)?.iter().zip(1..) {
            let pushed = read_bases(&record, features.as_mut(), cigar, sequence)
                .and_then(|()| self.push(&record, tag_values.as_mut(), cigar, sequence, rules, batch));
            pushed.with_context(|| format!("record {}", before.saturating_add(index)))?;
        }
        Ok(())
    }

    #[inline(always)]
    fn push<'a>(
        &'a self,
        record: &impl Record,
        tag_values: Option<&mut TagValues<'a>>,
        cigar: &[Op],
        sequence: &[u8],
        rules: Rules,
        batch: &mut Batch,
    ) -> Result<()> {
        let flags = record.flags()?;
        let tags = match tag_values {
            Some(values) => values.next(&self.read_groups, !flags.is_unmapped())?,
            None if flags.is_unmapped() => Tags::default(),
            None => {
                let mut tags = Tags::default();
                for field in record.data().iter() {
                    field.map_err(Into::into).and_then(|(tag, value)| tags.note(tag, value.into()))?;
                }
                tags
            }
        };
        if flags.is_unmapped() {
            batch.push_unmapped(flags);
            return Ok(());
        }
        let mate =
            Start::new(record.mate_reference_sequence_id(&self.header), record.mate_alignment_start(), rules.contigs);
        let fields = Fields {
            name: record.name().map_or(b"*", |name| name),
            flags,
            start: Start::new(record.reference_sequence_id(&self.header), record.alignment_start(), rules.contigs)?,
            mate: mate.unwrap_or(None),
            mapping_quality: record.mapping_quality().transpose()?,
            bases: Bases::of_letters(sequence),
            tags,
        };
        batch.push(fields, || cigar.iter().copied().map(Ok), rules)
    }
}

/// Replaces `cigar` and `sequence` by those of a mapped record.
#[inline(always)]
fn read_bases(
    record: &impl Record,
    features: Option<&mut Features>,
    cigar: &mut Vec<Op>,
    sequence: &mut Vec<u8>,
) -> Result<()> {
    match (features, record.flags()?.is_unmapped()) {
        (Some(features), true) => features.skip_unmapped(),
        (Some(features), false) => {
            features.read_mapped(record.alignment_start().transpose()?.map_or(0, usize::from), cigar, sequence)
        }
        (None, true) => Ok(()),
        (None, false) => {
            cigar.clear();
            sequence.clear();
            sequence.extend(record.sequence().iter());
            Ok(record.cigar().iter().try_for_each(|operation| operation.map(|operation| cigar.push(operation)))?)
        }
    }
}
