//! Annotation dialects to genes and isoforms.

use std::io::{BufRead, BufReader};

use anyhow::{Context, Result, bail};
use rustc_hash::FxHashMap;

use crate::command::Input;
use crate::genes::{Genes, GenesBuilder, NewIsoform, Span, Strand};

pub struct Loaded {
    pub genes: Genes,
    /// What was repaired or left out, a line each.
    pub notes: Vec<String>,
}

/// Reads a GTF, plain or gzipped.
pub fn read(input: Input) -> Result<Loaded> {
    let mut raw = BufReader::new(input.reader);
    let mut text: Box<dyn BufRead> = if raw.fill_buf()?.starts_with(&[0x1f, 0x8b]) {
        Box::new(BufReader::new(flate2::bufread::MultiGzDecoder::new(raw)))
    } else {
        Box::new(raw)
    };
    let (mut line, mut places, mut drafts) = (String::new(), FxHashMap::default(), Vec::new());
    while text.read_line(&mut line).with_context(|| input.name.clone())? > 0 {
        if let [contig, _, "exon", start, end, _, sign, _, rest] = line.split('\t').collect::<Vec<_>>()[..] {
            let value = |key| rest.split_once(key).and_then(|(_, tail): (_, &str)| tail.split('"').next());
            let id = value("transcript_id \"").context("an exon has no transcript_id")?;
            let place = *places.entry(id.to_string()).or_insert_with(|| {
                let names = [id, value("gene_id \"").unwrap_or(id), value("gene_name \"").unwrap_or(""), contig, sign];
                drafts.push((names.map(String::from), Vec::new()));
                drafts.len() - 1
            });
            drafts[place].1.push(Span { start: start.parse::<u32>()?.saturating_sub(1), end: end.parse()? });
        }
        line.clear();
    }
    if drafts.is_empty() {
        bail!("{}: no transcripts", input.name);
    }
    let mut builder = GenesBuilder::default();
    for ([id, gene, symbol, contig, sign], mut exons) in drafts {
        exons.sort_unstable();
        exons.dedup_by(|next, last| {
            let joins = next.start <= last.end;
            if joins {
                last.end = last.end.max(next.end);
            }
            joins
        });
        let strand = match &*sign {
            "+" => Strand::Forward,
            "-" => Strand::Reverse,
            _ => Strand::Unknown,
        };
        builder.push(NewIsoform {
            id: &id,
            gene: &gene,
            symbol: &symbol,
            contig: &contig,
            strand,
            exons: exons.into(),
        });
    }
    Ok(Loaded { genes: builder.finish(), notes: Vec::new() })
}
