//! `nurd-merge`: adds up the count streams of one sample's lanes.

use std::collections::HashSet;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use bstr::ByteSlice;

use crate::data::{ExonCounts, add};
use crate::io::Input;
use crate::reference::Genes;
use crate::stream::{CANNOT_WRITE, KnownAnnotation, Stream};

/// `sample` names the sum, whatever the lanes were called.
pub fn merge(paths: &[PathBuf], sample: Option<&str>) -> Result<()> {
    super::input::refuse_repeats(paths)?;
    let known = KnownAnnotation::default();
    let mut sum: Option<(String, Stream)> = None;
    for path in paths {
        let input = Input::open(path)?;
        let name = input.name.clone();
        let mut lane = Stream::read_with(input, &known)?;
        ensure!(
            lane.global.is_none() && lane.local.is_none(),
            "{name}: the stream has fitted curves, which do not add up; merge the streams of nurd-count, then fit"
        );
        (lane.learned, lane.pool) = Default::default();
        lane.meta.extend(sample.map(|sample| ("sample".into(), sample.into())));
        match &mut sum {
            Some((first, sum)) => add_lane(sum, lane).with_context(|| format!("{name} cannot be added to {first}"))?,
            None => sum = Some((name, lane)),
        }
    }
    sum.iter().try_for_each(|(_, sum)| sum.write(io::stdout().lock())).context(CANNOT_WRITE)?;
    // Exiting frees memory faster than dropping does.
    std::mem::forget(sum);
    Ok(())
}

fn add_lane(sum: &mut Stream, mut lane: Stream) -> Result<()> {
    if !Arc::ptr_eq(&sum.genes, &lane.genes)
        && let Some(difference) = difference(&sum.genes, &lane.genes)
    {
        bail!("they were counted with different annotations: {difference}");
    }
    ensure!(sum.has_long_reads() == lane.has_long_reads(), "one of them has long reads, and the other short ones");
    if sum.meta.contains_key("reads") || lane.meta.contains_key("reads") {
        let reads = sum.reads().saturating_add(lane.reads());
        lane.meta.remove("reads");
        sum.meta.insert("reads".into(), reads.to_string());
    }
    for (key, value) in lane.meta {
        let kept = sum.meta.entry(key.clone()).or_insert_with(|| value.clone());
        let advice = if key == "sample" { "; if they are one sample, name it with --sample" } else { "" };
        ensure!(*kept == value, "one has {key} {value:?} and the other {kept:?}{advice}");
    }
    for (fate, count) in lane.tallies {
        let total = sum.tallies.entry(fate).or_default();
        *total = total.saturating_add(count);
    }
    for ((sum, lane), gene) in sum.exons.iter_mut().zip(lane.exons).zip(&lane.genes.genes) {
        ensure!(add_exons(sum, lane), "they cut the exons of gene {} differently", gene.id);
    }
    match (&mut sum.fragments, lane.fragments) {
        (Some(sum), Some(lane)) => sum.add(lane),
        (None, None) => {}
        _ => bail!("one of them has exon counts only"),
    }
    let known: HashSet<&[u8]> = sum.unknown.lines_with_terminator().collect();
    let new: Vec<u8> = bstr::concat(lane.unknown.lines_with_terminator().filter(|row| !known.contains(row)));
    sum.unknown.extend(new);
    Ok(())
}

/// Labels may differ.
fn difference(one: &Genes, other: &Genes) -> Option<String> {
    if one.isoforms.len() != other.isoforms.len() {
        return Some(format!("{} isoforms against {}", other.isoforms.len(), one.isoforms.len()));
    }
    let (a, b) = one.isoforms.iter().zip(&other.isoforms).find(|(a, b)| {
        let (x, y) = (&one.genes[a.gene], &other.genes[b.gene]);
        (&a.id, a.gene, &a.exons) != (&b.id, b.gene, &b.exons)
            || (&x.id, &one.contigs[x.contig], x.strand) != (&y.id, &other.contigs[y.contig], y.strand)
    })?;
    Some(if a.id == b.id {
        format!("isoform {} differs", a.id)
    } else {
        format!("{} stands in place of {}", b.id, a.id)
    })
}

/// Says whether the exons are still disjoint.
fn add_exons(sum: &mut ExonCounts, lane: ExonCounts) -> bool {
    for (bin, &reads) in lane.bins.iter().flat_map(|bins| bins.iter().enumerate()) {
        add(&mut sum.bins.get_or_insert_default()[bin], reads);
    }
    let mut place = 0;
    for (span, reads) in lane.exons {
        place += sum.exons[place..].iter().take_while(|(other, _)| *other < span).count();
        match sum.exons.get_mut(place) {
            Some((same, total)) if *same == span => add(total, reads),
            _ => sum.exons.insert(place, (span, reads)),
        }
    }
    sum.exons.is_sorted_by(|(a, _), (b, _)| a.end <= b.start)
}
