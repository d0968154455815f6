//! What a cluster's fragments can have come from, laid over its cells.

use std::ops::Range;

use smallvec::SmallVec;

use super::cells::Cells;
use super::early_ends::kept_lengths;
use crate::data::{Form, Usage};
use crate::model::assumptions::surprises::{LEAST_CUT, LEAST_KEPT, SAME_END};
use crate::model::fragment::library::Library;
use crate::model::fragment::tables::{LANES, STEP};
use crate::model::posterior::Role;
use crate::reference::grid::{FLANK, NEAR_TIP, TIP_ZONES};
use crate::reference::loci::with_flanks;
use crate::reference::{End, Isoform, Offset, Position, Span, Strand};

/// The first offset that is not near the tip.
pub const CLEAR_OF_TIP: u32 = (NEAR_TIP - TIP_ZONES[0]) as u32;

/// A mature RNA: an isoform, as annotated or with an early 3' end.
#[derive(Clone)]
pub struct Track {
    pub isoform: usize,
    pub gene: usize,
    pub strand: Strand,
    /// An index into [`Cells::members`].
    pub member: usize,
    pub length: u32,
    /// The bases that it lacks of the annotated isoform.
    pub cut: u32,
    pub role: Role,
    /// Nothing without a pool, or where that does not know the gene.
    pub usage: Option<Usage>,
    /// Of an annotated one: the tracks of its early ends.
    pub shortened: Range<usize>,
    /// Its part of [`Molecules::pieces`], and of any array over grid steps. Both are empty until it is laid.
    pub pieces: Range<usize>,
    pub steps: Range<usize>,
}

impl Track {
    pub fn form(&self) -> Form {
        Form { isoform: self.isoform as u32, cut: self.cut }
    }

    /// With its flanks.
    pub fn extent(&self) -> u32 {
        self.length + 2 * FLANK
    }

    /// The distance of an offset from the outer edge of an end's flank.
    #[inline]
    pub fn to_edge(&self, end: End, offset: Offset) -> u32 {
        if end == End::Five { self.extent() - 1 - offset.0 } else { offset.0 }
    }

    pub fn span(&self, isoform: &Isoform) -> Span {
        let Span { start, end } = isoform.span();
        if self.strand == Strand::Reverse {
            Span { start: start + self.cut, end }
        } else {
            Span { start, end: end - self.cut }
        }
    }

    /// The position of its last base.
    pub fn three_prime_end(&self, isoform: &Isoform) -> Position {
        let span = self.span(isoform);
        if self.strand == Strand::Reverse { span.start } else { span.end - 1 }
    }
}

/// The offsets of a track that share a cell and a grid step.
#[derive(Clone, Copy)]
pub struct Piece {
    pub cell: u32,
    pub from: Offset,
    pub to: Offset,
}

/// A gene's unspliced RNA, or a locus's DNA.
pub struct Background {
    /// Nothing for DNA.
    pub gene: Option<usize>,
    pub strand: Strand,
    pub span: Span,
    pub cells: Range<usize>,
}

/// A *molecule* is an index into the tracks and then the backgrounds.
#[derive(Default)]
pub struct Molecules {
    /// The annotated ones first, locus after locus.
    pub tracks: Vec<Track>,
    pub annotated: usize,
    pub backgrounds: Vec<Background>,
    /// Per locus: its first track, and its backgrounds.
    pub members: SmallVec<(usize, Range<usize>), 1>,
    pub pieces: Vec<Piece>,
    pub steps: usize,
}

impl Molecules {
    pub fn new(library: &Library, cells: &Cells) -> Self {
        let (genes, mut molecules) = (library.genes, Self::default());
        for (member, own) in cells.members.iter().enumerate() {
            let (locus, first) = (&library.loci.loci[own.locus], molecules.backgrounds.len());
            let unspliced =
                locus.primaries(genes).into_iter().map(|it| (Some(it.gene), genes.genes[it.gene].strand, it.span));
            let dna = (library.protocol.dna() > 0.0).then_some((None, Strand::Unknown, locus.span));
            let background = |(gene, strand, span)| Background { gene, strand, span, cells: cells.under(member, span) };
            molecules.backgrounds.extend(unspliced.chain(dna).map(background));
            // Like the order of pieces, this one is the same from either strand, so that mirroring changes no sum.
            molecules.backgrounds[first..].sort_by_key(|background| background.gene);
            molecules.members.push((molecules.tracks.len(), first..molecules.backgrounds.len()));
            for isoform in locus.isoforms.iter().map(|&isoform| isoform as usize) {
                molecules.add_track(isoform, &genes.isoforms[isoform], genes.strand_of(isoform), member);
            }
        }
        molecules.annotated = molecules.tracks.len();
        (0..cells.members.len()).for_each(|member| molecules.add_early_ends(library, cells, member));
        if let Some(pool) = library.pool {
            for track in molecules.tracks.iter_mut().filter(|it| pool.knows(&genes.genes[it.gene].isoforms)) {
                track.usage = Some(pool.usage(track.form()));
            }
        }
        molecules
    }

    pub fn add_track(&mut self, index: usize, isoform: &Isoform, strand: Strand, member: usize) {
        let (gene, length, role) = (isoform.gene, isoform.length(), Role::Isoform);
        let (shortened, pieces, steps) = Default::default();
        self.tracks.push(Track {
            isoform: index,
            gene,
            strand,
            member,
            length,
            cut: 0,
            role,
            usage: None,
            shortened,
            pieces,
            steps,
        });
    }

    pub fn len(&self) -> usize {
        self.tracks.len() + self.backgrounds.len()
    }

    pub fn background(&self, molecule: usize) -> Option<&Background> {
        self.backgrounds.get(molecule.checked_sub(self.tracks.len())?)
    }

    /// Nothing for DNA.
    pub fn gene_of(&self, molecule: usize) -> Option<usize> {
        self.background(molecule).map_or_else(|| Some(self.tracks[molecule].gene), |background| background.gene)
    }

    /// Gives each isoform a further track for each drop of the coverage in its last exon.
    fn add_early_ends(&mut self, library: &Library, cells: &Cells, member: usize) {
        let (own, isoforms) = (&cells.members[member], &library.genes.isoforms);
        let annotated = self.members[member].0..self.members[member].0 + library.loci.loci[own.locus].isoforms.len();
        let last_exon = |track: &Track| {
            let exons = &isoforms[track.isoform].exons;
            (track.strand, exons[if track.strand == Strand::Reverse { 0 } else { exons.len() - 1 }])
        };
        // From here on, positions ascend towards the 3' end.
        let along = |strand, span: Span| match strand {
            Strand::Reverse => (-i64::from(span.end.0), -i64::from(span.start.0)),
            _ => (i64::from(span.start.0), i64::from(span.end.0)),
        };
        let mut exons: Vec<_> = self.tracks[annotated.clone()].iter().map(last_exon).collect();
        exons.sort_unstable_by_key(|&(strand, exon)| (strand, std::cmp::Reverse(exon.length()), along(strand, exon)));
        exons.dedup();
        let mut sites = Vec::<(Strand, i64, Role)>::new();
        // The study's sites come first, and stand in for this sample's own nearby.
        let pooled = self.tracks[annotated.clone()].iter().flat_map(|track| {
            let (strand, exon) = last_exon(track);
            let forms = library.pool.into_iter().flat_map(|pool| pool.of_isoform(track.isoform));
            forms.filter(|it| it.0.cut > 0).map(move |it| (strand, along(strand, exon).1 - i64::from(it.0.cut)))
        });
        for (strand, site) in pooled {
            let is_borrowed = exons.iter().any(|it| it.0 == strand && along(strand, it.1).1 == site);
            let site = (strand, site, if is_borrowed { Role::BorrowedEnd } else { Role::NovelEnd });
            if !sites.contains(&site) {
                sites.push(site);
            }
        }
        for &(strand, exon) in &exons {
            for kept in kept_lengths(own, exon, strand, &library.protocol) {
                let site = along(strand, exon).0 + i64::from(kept);
                let ends = exons.iter().filter(|it| it.0 == strand).map(|it| along(strand, it.1).1);
                let borrowed = ends
                    .filter(|end| end.abs_diff(site) <= SAME_END.into())
                    .min_by_key(|&end| (end.abs_diff(site), end));
                if !sites.iter().any(|it| it.0 == strand && it.1.abs_diff(site) < u64::from(LEAST_CUT) / 2) {
                    sites.push(borrowed.map_or((strand, site, Role::NovelEnd), |end| (strand, end, Role::BorrowedEnd)));
                }
            }
        }
        for index in annotated.clone().filter(|_| !sites.is_empty()) {
            let (parent, first) = (self.tracks[index].clone(), self.tracks.len());
            let (start, end) = along(parent.strand, last_exon(&parent).1);
            let usable = start + i64::from(LEAST_KEPT)..=end - i64::from(LEAST_CUT);
            for &(_, site, role) in sites.iter().filter(|it| it.0 == parent.strand && usable.contains(&it.1)) {
                let cut = (end - site) as u32;
                let track = Track { cut, length: parent.length - cut, role, ..parent.clone() };
                // An isoform that is annotated so needs no twin.
                let introns =
                    |track: &Track| isoforms[track.isoform].exons.windows(2).map(|it| (it[0].end, it[1].start));
                let ends = |track: &Track| along(track.strand, track.span(&isoforms[track.isoform]));
                let is_twin = |other: &Track| {
                    let ((start, end), (own_start, _)) = (ends(other), ends(&track));
                    let is_near = end.abs_diff(site) <= SAME_END.into() && start.abs_diff(own_start) < LEAST_CUT.into();
                    other.strand == track.strand && is_near && introns(other).eq(introns(&track))
                };
                if !self.tracks[annotated.clone()].iter().any(is_twin) {
                    self.tracks.push(track);
                }
            }
            self.tracks[index].shortened = first..self.tracks.len();
        }
    }

    /// Cuts a track into pieces, from its 3' flank on.
    pub fn lay(&mut self, index: usize, isoform: &Isoform, cells: &Cells) {
        let (track, first_piece) = (&mut self.tracks[index], self.pieces.len());
        let (span, extent, is_reverse) = (track.span(isoform), track.extent(), track.strand == Strand::Reverse);
        let flanked = with_flanks(span);
        let flanks = [Span { start: flanked.start, end: span.start }, Span { start: span.end, end: flanked.end }];
        let exons =
            isoform.exons.iter().map(|exon| Span { start: exon.start.max(span.start), end: exon.end.min(span.end) });
        let (mut passed, mut cell) = (FLANK - flanks[0].length(), cells.cell_of(track.member, flanked.start));
        let to_border = |passed: u32| if is_reverse { STEP - passed % STEP } else { (extent - passed - 1) % STEP + 1 };
        for span in flanks[..1].iter().copied().chain(exons).chain(flanks[1..].iter().copied()) {
            let mut position = span.start;
            while position < span.end {
                while cells.spans[cell].end <= position {
                    cell += 1;
                }
                let width = (cells.spans[cell].end.min(span.end) - position).min(to_border(passed));
                let (from, to) =
                    if is_reverse { (passed, passed + width) } else { (extent - passed - width, extent - passed) };
                self.pieces.push(Piece { cell: cell as u32, from: Offset(from), to: Offset(to) });
                (position, passed) = (position + width, passed + width);
            }
        }
        if !is_reverse {
            self.pieces[first_piece..].reverse();
        }
        track.pieces = first_piece..self.pieces.len();
        track.steps = self.steps..self.steps + extent.div_ceil(STEP) as usize;
        self.steps = track.steps.end.next_multiple_of(LANES);
    }
}
