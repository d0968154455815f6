//! Parses chunks of whole lines on all threads and joins the results in file order.

use std::collections::BTreeMap;
use std::io::{ErrorKind, Read};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Result, bail};
use rayon::prelude::*;

use super::dialect::{Dialect, Preamble};
use super::limits::MAX_LINE_BYTES;
use super::parts::Parts;
use crate::io::LineChunks;

pub fn parse(text: Box<dyn Read + Send>) -> Result<Parts> {
    let mut chunks = Chunks { lines: LineChunks::new(text, MAX_LINE_BYTES), taken: 0 };
    let (mut parts, mut chunk, mut preamble) = (Parts::default(), Vec::new(), Preamble::default());
    let dialect = loop {
        if !chunks.fill(&mut chunk).map_err(|error| error.at(parts.lines + 1))? {
            return Err(preamble.refusal());
        }
        if let Some((dialect, start)) = preamble.skip(&chunk, &mut parts)? {
            chunks.lines.put_back(&chunk[start..]);
            break dialect;
        }
    };
    let (chunks, failed) = (Mutex::new(chunks), AtomicBool::new(false));
    let joined = Mutex::new(Joined { parts, waiting: BTreeMap::new(), next: 0 });
    (0..rayon::current_num_threads()).into_par_iter().try_for_each(|_| {
        let mut chunk = Vec::new();
        while !failed.load(Ordering::Relaxed) {
            let (index, filled) = chunks.lock().unwrap().take(&mut chunk);
            let parsed = match filled {
                Ok(false) => break,
                Ok(true) => parse_chunk(dialect, &chunk),
                Err(fault) => Err((1, fault)),
            };
            failed.fetch_or(parsed.is_err(), Ordering::Relaxed);
            joined.lock().unwrap().add(index, parsed)?;
        }
        anyhow::Ok(())
    })?;
    Ok(joined.into_inner().unwrap().parts)
}

/// A chunk's parts, or its first fault with the line counted from the chunk's start.
type Parsed = Result<Parts, (u32, Fault)>;

enum Fault {
    Reading(std::io::Error),
    Line(anyhow::Error),
}

impl Fault {
    fn at(self, line: u32) -> anyhow::Error {
        match self {
            Self::Reading(error) => error.into(),
            Self::Line(error) => error.context(format!("line {line}")),
        }
    }
}

fn parse_chunk(dialect: Dialect, chunk: &[u8]) -> Parsed {
    let mut parts = Parts::default();
    dialect.parse(chunk, &mut parts).map_err(|error| (parts.lines, Fault::Line(error)))?;
    Ok(parts)
}

struct Chunks {
    lines: LineChunks,
    taken: usize,
}

impl Chunks {
    fn take(&mut self, chunk: &mut Vec<u8>) -> (usize, Result<bool, Fault>) {
        self.taken += 1;
        (self.taken - 1, self.fill(chunk))
    }

    /// Replaces `chunk` by the next lines. False at the end of the text.
    fn fill(&mut self, chunk: &mut Vec<u8>) -> Result<bool, Fault> {
        let filled = self.lines.fill(chunk).map_err(|error| match error.kind() {
            ErrorKind::QuotaExceeded => Fault::Line(error.into()),
            _ => Fault::Reading(error),
        })?;
        end_lines_in_lf(chunk);
        Ok(filled)
    }
}

/// Mends text whose lines end in CR alone, as Excel on the Mac has saved them. Its first line shows that.
fn end_lines_in_lf(text: &mut [u8]) {
    let line = &text[..memchr::memchr(b'\n', text).unwrap_or(text.len())];
    if line.trim_ascii_end().contains(&b'\r') {
        text.iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
    }
}

struct Joined {
    parts: Parts,
    /// Chunks that were parsed before an earlier one.
    waiting: BTreeMap<usize, Parsed>,
    next: usize,
}

impl Joined {
    /// Only the first fault of the file comes out, because no chunk after it is ever next.
    fn add(&mut self, index: usize, parsed: Parsed) -> Result<()> {
        self.waiting.insert(index, parsed);
        while let Some(parsed) = self.waiting.remove(&self.next) {
            let chunk = parsed.map_err(|(line, fault)| fault.at(self.parts.lines + line))?;
            if self.parts.lines + chunk.lines > i32::MAX as u32 {
                bail!("more lines than the limit of {}", i32::MAX);
            }
            self.parts.append(chunk);
            self.next += 1;
        }
        Ok(())
    }
}
