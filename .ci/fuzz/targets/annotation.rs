//! An annotation is refused, or gives valid isoforms with distinct names that a stream can hold.
#![no_main]

use std::collections::HashSet;

use nurd::annotation::{self, Loaded, MAX_POSITION};
use nurd::stream::{Stream};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Ok(Loaded { genes, .. }) = annotation::read(nurd_fuzz::input(data)) else { return };
    let mut ids = HashSet::new();
    for isoform in &genes.isoforms {
        assert!(ids.insert(&isoform.id));
        assert!(isoform.exons.iter().all(|exon| exon.start < exon.end && exon.end.0 <= MAX_POSITION));
        assert!(isoform.exons.windows(2).all(|pair| pair[0].end < pair[1].start));
    }
    let (exons, genes) = (vec![Default::default(); genes.genes.len()], genes.into());
    let stream = Stream { exons, genes, ..Stream::default() };
    assert_eq!(nurd_fuzz::read_back(&stream).genes, stream.genes);
});
