//! How each class of a cluster lies on the molecules that it fits. Nothing here depends on a curve.

use std::num::NonZeroU32;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::cells::Cells;
use super::molecules::{CLEAR_OF_TIP, Molecules, Track};
use super::windows::{Unknown, regions};
use crate::data::{ClassPlace, Site};
use crate::model::assumptions::protocol::ODD_LENGTH;
use crate::model::fragment::library::Library;
use crate::model::fragment::outliers::plausible_leak;
use crate::model::fragment::shares::Guest;
use crate::reference::grid::{EXON_CELL, FLANK, LONGEST_FRAGMENT, TRIM, Zone};
use crate::reference::{ByEnd, BySide, Direction, End, Offset, Opposites, Position, Side, Span, Strand};

/// How a class lies on one molecule.
#[derive(Clone, Copy)]
pub struct Entry {
    pub molecule: u32,
    /// On a track.
    pub offsets: ByEnd<Offset>,
    /// The chance of its direction and length.
    pub chance: f32,
    /// The end that a single read shows.
    pub only: Option<End>,
    /// Its direction is the rarer one for the molecule's strand.
    pub leaks: bool,
    /// Counts from 1 in [`Rows::end_cells`].
    pub end_cells: Option<NonZeroU32>,
}

pub struct Row {
    pub count: f64,
    pub entries: Range<usize>,
    pub source: Source,
}

#[derive(Clone, Copy)]
pub enum Source {
    /// A class of one place.
    Unique {
        member: u32,
        ends: BySide<Option<Position>>,
    },
    /// A multi-mapped class, of which so many fragments went to places outside the cluster.
    Shared {
        elsewhere: f32,
    },
    Windows,
}

#[derive(Default)]
pub struct Rows {
    pub rows: Vec<Row>,
    pub entries: Vec<Entry>,
    /// The cells of each place, for classes with several. Elsewhere the cells' weights cancel within the class.
    pub end_cells: Vec<BySide<Option<u32>>>,
    /// Per locus.
    pub unknown: Vec<Unknown>,
    /// By gene: the fragments on its wrong strand that no leak explains.
    pub antisense: Vec<(usize, f64)>,
}

/// Turns positions into distances from an isoform's first base. It is quick where they come nearly in order.
struct Cursor<'a> {
    exons: &'a [Span],
    exon: usize,
    before: i64,
}

impl Cursor<'_> {
    #[inline]
    fn distance(&mut self, position: Position) -> i64 {
        while self.exon > 0 && position < self.exons[self.exon].start {
            self.exon -= 1;
            self.before -= i64::from(self.exons[self.exon].length());
        }
        while self.exon + 1 < self.exons.len() && position >= self.exons[self.exon].end {
            self.before += i64::from(self.exons[self.exon].length());
            self.exon += 1;
        }
        self.before + i64::from(position.0) - i64::from(self.exons[self.exon].start.0)
    }
}

struct Builder<'a> {
    library: &'a Library<'a>,
    cells: &'a Cells,
    molecules: &'a Molecules,
    cursors: Vec<Cursor<'a>>,
    rows: Rows,
}

impl Rows {
    pub fn new(library: &Library, cells: &Cells, molecules: &Molecules) -> Self {
        let cursor = |track: &Track| Cursor { exons: &library.genes.isoforms[track.isoform].exons, exon: 0, before: 0 };
        let cursors = molecules.tracks[..molecules.annotated].iter().map(cursor).collect();
        let of_locus = |locus: usize| library.counts.by_locus[locus].classes.len() + library.shares.guests(locus).len();
        let classes: usize = cells.members.iter().map(|member| of_locus(member.locus)).sum();
        let rows =
            Self { rows: Vec::with_capacity(classes + 8), entries: Vec::with_capacity(6 * classes), ..Self::default() };
        let mut builder = Builder { library, cells, molecules, cursors, rows };
        for member in 0..cells.members.len() {
            builder.add_unique(member);
            builder.add_windows(member);
        }
        builder.add_shared();
        let mut rows = builder.rows;
        rows.set_antisense_aside(library, molecules);
        rows.drop_unseen_unspliced(molecules);
        rows
    }

    pub fn entries_of(&self, row: &Row) -> &[Entry] {
        &self.entries[row.entries.clone()]
    }

    /// Cuts each gene's fragments on the wrong strand down to what its leak and DNA can explain.
    fn set_antisense_aside(&mut self, library: &Library, molecules: &Molecules) {
        let (protocol, entries) = (&library.protocol, &self.entries);
        let of_genes = |row: &Row| {
            entries[row.entries.clone()]
                .iter()
                .filter_map(|it| Some((molecules.gene_of(it.molecule as usize)?, it.leaks)))
        };
        let wrong_for = |row: &Row| of_genes(row).next().filter(|_| of_genes(row).all(|it| it.1)).map(|it| it.0);
        if plausible_leak(0.0, protocol.leak(), 0.0).is_infinite()
            || !self.rows.iter().any(|row| wrong_for(row).is_some())
        {
            return;
        }
        let mut counts = FxHashMap::<usize, (f64, f64)>::default();
        for row in &self.rows {
            if let Some(gene) = wrong_for(row) {
                counts.entry(gene).or_default().1 += row.count;
                continue;
            }
            let mut last = None;
            for (gene, _) in of_genes(row).filter(|&(gene, leaks)| !leaks && last.replace(gene) != Some(gene)) {
                counts.entry(gene).or_default().0 += row.count;
            }
        }
        let mut kept = FxHashMap::default();
        for (gene, (right, wrong)) in counts {
            let spans =
                library.genes.genes[gene].isoforms.iter().map(|&isoform| library.genes.isoforms[isoform].span());
            let dna = 0.5 * protocol.dna() * f64::from(spans.map(Span::length).fold(0, u32::max));
            let limit = plausible_leak(right, protocol.leak(), dna);
            if wrong > limit {
                kept.insert(gene, limit / wrong);
                self.antisense.push((gene, wrong - limit));
            }
        }
        self.antisense.sort_unstable_by_key(|it| it.0);
        self.rows
            .iter_mut()
            .for_each(|row| row.count *= wrong_for(row).and_then(|gene| kept.get(&gene)).unwrap_or(&1.0));
    }

    /// Unspliced RNA needs a fragment on its strand that no isoform fits. Else it would only take up what a curve
    /// explains badly.
    fn drop_unseen_unspliced(&mut self, molecules: &Molecules) {
        let is_given = |molecule| molecules.background(molecule).is_none_or(|background| background.gene.is_none());
        let mut seen: Vec<bool> = (0..molecules.len()).map(is_given).collect();
        for row in self.rows.iter().filter(|row| row.count > 0.0) {
            let entries = &self.entries[row.entries.clone()];
            if entries.iter().all(|entry| entry.molecule as usize >= molecules.tracks.len()) {
                let all_leak = entries.iter().all(|entry| entry.leaks);
                entries.iter().filter(|it| it.leaks == all_leak).for_each(|it| seen[it.molecule as usize] = true);
            }
        }
        if !seen.contains(&false) || self.entries.iter().all(|entry| seen[entry.molecule as usize]) {
            return;
        }
        let mut kept = 0;
        for row in &mut self.rows {
            let start = kept;
            for entry in row.entries.clone() {
                self.entries[kept] = self.entries[entry];
                kept += usize::from(seen[self.entries[kept].molecule as usize]);
            }
            row.entries = start..kept;
        }
        self.entries.truncate(kept);
    }
}

impl Builder<'_> {
    fn finish_row(&mut self, count: f64, first_entry: usize, source: Source) {
        self.rows.rows.push(Row { count, entries: first_entry..self.rows.entries.len(), source });
    }

    fn add_unique(&mut self, member: usize) {
        for (count, place) in self.library.counts.by_locus[self.cells.members[member].locus].classes.unique() {
            let first = self.rows.entries.len();
            self.add_place(member, place, false);
            self.finish_row(count as f64, first, Source::Unique { member: member as u32, ends: place.0.ends });
        }
    }

    fn add_windows(&mut self, member: usize) {
        let (own, backgrounds) = (&self.cells.members[member], self.molecules.members[member].1.clone());
        let windows = &self.library.counts.by_locus[own.locus].windows;
        let (regions, unknown) =
            regions(own, &self.molecules.backgrounds[backgrounds], windows, self.library.protocol.dna());
        self.rows.unknown.push(unknown);
        for region in regions {
            for direction in Direction::BOTH.into_iter().filter(|&direction| region.even[direction] > 0.0) {
                let first = self.rows.entries.len();
                self.add_backgrounds(member, region.span, direction, 1.0);
                self.finish_row(region.even[direction], first, Source::Windows);
            }
        }
    }

    /// A multi-mapped class is one row over all its places in the cluster.
    fn add_shared(&mut self) {
        let (shares, members) = (&self.library.shares, &self.cells.members);
        let places = members
            .iter()
            .zip(0..)
            .flat_map(|(own, member)| shares.guests(own.locus).iter().map(move |it| (it, member)));
        let mut places: Vec<(&Guest, usize)> = places.collect();
        places.sort_unstable_by_key(|place| place.0.index);
        // In a short loop of their own, the cache misses overlap.
        let classes = places.chunk_by(|a, b| a.0.class == b.0.class).map(|places| {
            let class = &shares.classes[places[0].0.class as usize];
            let own = || places.iter().map(|it| f64::from(shares.places[it.0.index as usize].fragments)).sum();
            (places, if places.len() == class.places.len() { class.count } else { own() }, class.count)
        });
        let mut merged = Vec::<Entry>::new();
        for (places, count, whole) in classes.collect::<Vec<_>>() {
            let first = self.rows.entries.len();
            // Version 1 of the stream gives a length only where it differs within the place.
            let known = places.iter().map(|it| it.0.place().0.length).fold(0, u16::max);
            for &(guest, member) in places {
                let ((site, isoforms), first) = (guest.place(), self.rows.entries.len());
                self.add_place(
                    member,
                    (Site { length: if site.length == 0 { known } else { site.length }, ..site }, isoforms),
                    true,
                );
                if places.len() > 1 {
                    self.rows.end_cells.push(BySide::from_fn(|side| {
                        site.ends[side]
                            .filter(|_| site.seen.shows(side))
                            .map(|end| self.cells.cell_of(member, end) as u32)
                    }));
                    let index = NonZeroU32::new(self.rows.end_cells.len() as u32);
                    self.rows.entries[first..].iter_mut().for_each(|entry| entry.end_cells = index);
                }
            }
            if places.len() > 1 {
                // A molecule with a repeat has several of the places.
                merged.extend(self.rows.entries.drain(first..));
                merged.sort_by_key(|entry| (entry.molecule, entry.leaks, entry.offsets, entry.only));
                merged.dedup_by(|next, kept| {
                    (next.molecule == kept.molecule).then(|| kept.chance += next.chance).is_some()
                });
                self.rows.entries.append(&mut merged);
            }
            self.finish_row(count, first, Source::Shared { elsewhere: (whole - count) as f32 });
        }
    }

    #[inline]
    fn entry(&self, molecule: usize, strand: Strand, direction: Direction, factor: f64) -> Entry {
        let chance = self.library.protocol.directions(strand)[direction];
        Entry {
            molecule: molecule as u32,
            offsets: ByEnd::default(),
            chance: (chance * factor) as f32,
            only: None,
            leaks: chance < 0.5,
            end_cells: None,
        }
    }

    fn add_backgrounds(&mut self, member: usize, span: Span, direction: Direction, factor: f64) {
        for index in self.molecules.members[member].1.clone() {
            let background = &self.molecules.backgrounds[index];
            if background.span.covers(span) {
                self.rows.entries.push(self.entry(
                    self.molecules.tracks.len() + index,
                    background.strand,
                    direction,
                    factor,
                ));
            }
        }
    }

    fn add_place(&mut self, member: usize, (site, isoforms): ClassPlace, by_cell: bool) {
        let (protocol, first) = (&self.library.protocol, self.rows.entries.len());
        let apart = protocol.mean_length as i64 - 1 - 2 * i64::from(TRIM);
        // The class's length minus the distance between its typical ends.
        let mut excess = None;
        let mut of_length = |distance: i64| {
            let length = distance + *excess.get_or_insert(i64::from(site.length) - distance);
            if site.length > 0 {
                protocol.lengths[length.clamp(0, LONGEST_FRAGMENT as i64 - 1) as usize] + ODD_LENGTH
            } else {
                1.0
            }
        };
        let mut has_early_ends = false;
        for &isoform in isoforms {
            let molecule = self.molecules.members[member].0 + self.library.loci.rank_of(isoform as usize);
            let (track, cursor) = (&self.molecules.tracks[molecule], &mut self.cursors[molecule]);
            let (last, clear) = (i64::from(track.extent()) - 1, i64::from(CLEAR_OF_TIP));
            let (left, right) = match site.ends.map(|end| Some(cursor.distance(end?) + i64::from(FLANK))).into_array() {
                [Some(left), Some(right)] => (left, right),
                [Some(left), None] => (left, (left + apart).min(last - clear)),
                [None, Some(right)] => ((right - apart).max(clear), right),
                [None, None] => continue,
            };
            let offsets = if track.strand == Strand::Reverse {
                ByEnd::new(right, left)
            } else {
                ByEnd::new(last - left, last - right)
            };
            self.rows.entries.push(Entry {
                offsets: offsets.map(|offset| Offset(offset.clamp(0, last) as u32)),
                only: site.seen.only().map(|side| track.strand.end(side)),
                ..self.entry(molecule, track.strand, site.direction, of_length(right - left))
            });
            has_early_ends |= !track.shortened.is_empty();
        }
        if has_early_ends {
            self.add_shortened(member, &site, first..self.rows.entries.len(), by_cell);
        }
        if site.unspliced {
            self.add_backgrounds(member, site.span(), site.direction, of_length(i64::from(site.span().length()) - 1));
        }
    }

    /// Classes know no early ends. One that lies across such an end fits its track with the part that lies before it.
    fn add_shortened(&mut self, member: usize, site: &Site, annotated: Range<usize>, by_cell: bool) {
        let (tracks, mean_length) = (&self.molecules.tracks, self.library.protocol.mean_length);
        let mut widths = BySide::both(None);
        for entry in annotated.clone() {
            let entry = self.rows.entries[entry];
            let parent = &tracks[entry.molecule as usize];
            let end = End::second_if(site.ends[parent.strand.side(End::Three)].is_some());
            for molecule in parent.shortened.clone() {
                let (track, side) = (&tracks[molecule], parent.strand.side(end));
                // From the early end to the middle of the class's zone.
                let mut room = f64::from(entry.offsets[end].0) - f64::from(track.cut + FLANK);
                let mut share = 1.0;
                if room.abs() < LONGEST_FRAGMENT as f64 {
                    let width = *widths[side].get_or_insert_with(|| match by_cell {
                        true => EXON_CELL.into(),
                        false => self.zone_width(member, site, side, annotated.clone()),
                    });
                    // A 5' end needs room for its fragment. For a single read in a narrow zone the rates see to that.
                    let needed = match (end, entry.only) {
                        (End::Three, _) if room + 0.5 * width <= 0.0 => -f64::from(FLANK),
                        (End::Three, _) => 0.0,
                        (End::Five, Some(_)) if width < 0.5 * mean_length => 0.0,
                        (End::Five, _) => mean_length,
                    };
                    let width = width.max(needed);
                    share = ((room + 0.5 * width - needed) / width).min(1.0);
                    room += 0.5 * width * (1.0 - share);
                }
                if share > 0.0 && room >= -f64::from(FLANK) {
                    let shift = room + f64::from(FLANK) - f64::from(entry.offsets[end].0);
                    let mut offsets =
                        entry.offsets.map(|it| Offset(((f64::from(it.0) + shift) as u32).min(track.extent() - 1)));
                    match (end, site.ends[side.opposite()]) {
                        (End::Five, _) => {
                            offsets[End::Three] = offsets[End::Three].max(Offset(CLEAR_OF_TIP)).min(offsets[End::Five])
                        }
                        (End::Three, Some(_)) => {
                            offsets[End::Five] = Offset(entry.offsets[End::Five].0.saturating_sub(track.cut))
                        }
                        (End::Three, None) => {
                            offsets[End::Five] = offsets[End::Five].min(Offset(track.extent() - 1 - CLEAR_OF_TIP))
                        }
                    }
                    self.rows.entries.push(Entry {
                        molecule: molecule as u32,
                        offsets,
                        chance: entry.chance * share as f32,
                        ..entry
                    });
                }
            }
        }
    }

    /// How many positions the counter rounded to this one.
    fn zone_width(&self, member: usize, site: &Site, side: Side, entries: Range<usize>) -> f64 {
        let position = site.ends[side].unwrap_or(site.position());
        let mut zone =
            Zone::new(position, side, self.cells.members[member].segment_at(position).stretches().around(position));
        for entry in &self.rows.entries[entries] {
            let track = &self.molecules.tracks[entry.molecule as usize];
            let to_tip = track.to_edge(track.strand.end(side), entry.offsets[track.strand.end(side)]) as i32
                - (FLANK + TRIM) as i32;
            zone.narrow(to_tip, entry.only.map(|_| track.length as i32 - to_tip));
        }
        zone.width().max(1).into()
    }
}
