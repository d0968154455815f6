//! Parses one block of rows on its own. Names stay names until the whole stream is known.

use anyhow::{Error, Result, bail, ensure};
use bstr::ByteSlice;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::deferred::Deferred;
use super::fields::{AFTER_END, Fields, Line, excerpt};
use super::fragment_rows::FragmentText;
use super::gene_rows::GeneRows;
use super::isoform_rows::IsoformRows;
use super::pool_rows::PoolRow;
use crate::data::{Axis, Unit};

const KINDS: &str = "nurd meta tally isoform circular exon bin numbering class long cell window junction length learned pool usage gbc lbc end";

/// The format version, in the first row. Version 1 has one class or cell in a row, and no windows or junctions.
pub const VERSION: u64 = 2;

/// The rows of which a stream has few.
pub enum Row {
    Start,
    Meta(String, String),
    Tally(Unit, String, u64),
    Numbering { checksum: String, has_classes: bool },
    Length(usize, u64),
    WithoutBases(u64),
    Global(Axis, f64, f64),
    Learned(String, f64),
    Pool(PoolRow),
    End,
}

/// Whether other streams may have the same annotation, and whether one of them has been read.
#[derive(Clone, Copy, PartialEq)]
pub enum Sharing {
    Alone,
    First,
    Known,
}

#[derive(Default)]
pub struct Block {
    /// The tidied text, without the `end` row and what follows it.
    pub text: Vec<u8>,
    pub lines: Line,
    /// The first line that is neither blank nor a comment, and whether it is meant as a `nurd` row.
    pub first_row: Option<(Line, bool)>,
    pub rows: Vec<(Line, Row)>,
    pub isoforms: IsoformRows,
    /// In place of `isoforms`, where they may be known already.
    pub annotation: Deferred,
    /// Of those rows, unless the stream is alone.
    pub annotation_hash: u64,
    pub genes: GeneRows,
    pub fragments: FragmentText,
    pub unknown: Vec<u8>,
    /// What stopped the parsing, on line `lines`.
    pub error: Option<Error>,
    /// The last line had no newline.
    pub unterminated: bool,
    /// Where the `end` row starts.
    end: Option<usize>,
}

impl Block {
    pub fn parse(text: Vec<u8>, sharing: Sharing) -> Self {
        let mut text = super::text::tidied(text);
        let mut block = Self { unterminated: !text.ends_with(b"\n"), ..Self::default() };
        if block.unterminated {
            text.push(b'\n');
        }
        let mut fields = Fields::new(&text);
        while fields.offset() < text.len() {
            if let Err(error) = block.parse_row(&text, &mut fields, sharing) {
                block.error = Some(error);
                block.unterminated &= text[fields.offset()..].find_iter("\n").count() <= 1;
                break;
            }
            block.lines += 1;
        }
        block.fragments.rows.copy_from(&text);
        block.annotation.copy_from(&text);
        text.truncate(block.end.unwrap_or(text.len()));
        Self { text, ..block }
    }

    fn parse_row(&mut self, text: &[u8], fields: &mut Fields, sharing: Sharing) -> Result<()> {
        let (start, line) = (fields.offset(), self.lines);
        let Some(kind) = fields.kind() else { return Ok(()) };
        self.first_row.get_or_insert_with(|| (line, first_word(kind) == b"nurd"));
        ensure!(self.end.is_none(), after_end(first_word(kind) == b"nurd"));
        match kind {
            b"class" | b"long" | b"cell" | b"window" | b"junction" => {
                fields.skip_row();
                self.fragments.add(kind, line, start..fields.offset());
                return Ok(());
            }
            b"isoform" | b"circular" => {
                if sharing == Sharing::Known {
                    fields.skip_row();
                    self.annotation.add(line, start..fields.offset());
                } else {
                    self.isoforms.parse_row(kind, line, fields)?;
                }
                if sharing != Sharing::Alone {
                    self.annotation_hash = xxh3_64_with_seed(&text[start..fields.offset()], self.annotation_hash);
                }
                return Ok(());
            }
            b"exon" => self.genes.parse_exon(line, fields)?,
            b"lbc" => self.genes.parse_local(line, fields)?,
            b"bin" => self.genes.parse_bin(line, fields)?,
            _ => {
                let Some(row) = parse_rare(kind, fields)? else {
                    fields.skip_row();
                    self.unknown.extend_from_slice(&text[start..fields.offset()]);
                    return Ok(());
                };
                self.end = matches!(row, Row::End).then_some(start);
                self.rows.push((line, row));
            }
        }
        fields.finish_row()
    }
}

pub fn after_end(is_start: bool) -> &'static str {
    match is_start {
        true => "a second stream starts here; add streams up with nurd-merge",
        false => AFTER_END,
    }
}

/// Nothing for a row of an unknown kind.
fn parse_rare(kind: &[u8], fields: &mut Fields) -> Result<Option<Row>> {
    Ok(Some(match kind {
        b"nurd" => {
            fields.version("stream", VERSION)?;
            Row::Start
        }
        b"meta" => {
            let key = fields.text("key")?;
            let value = match key {
                "reads" => fields.count("count")?.to_string(),
                _ => fields.bytes().to_str_lossy().into(),
            };
            Row::Meta(key.into(), value)
        }
        b"tally" => {
            Row::Tally(fields.choice("unit", &Unit::NAMES)?, fields.text("fate")?.into(), fields.count("count")?)
        }
        b"numbering" => Row::Numbering {
            checksum: fields.text("checksum")?.into(),
            has_classes: fields.count("mark for classes")? > 0,
        },
        b"length" => Row::Length(fields.integer("length", 0, u16::MAX.into())? as usize, fields.count("count")?),
        b"no_seq" => Row::WithoutBases(fields.count("count")?),
        b"gbc" => {
            let axis = fields.choice("axis", &Axis::NAMES)?;
            let knot = if axis == Axis::Bin { fields.integer("bin", 1, 10)? as f64 } else { fields.number("knot")? };
            Row::Global(axis, knot + 0.0, fields.weight()?)
        }
        b"learned" => Row::Learned(fields.text("name")?.into(), fields.number("value")?),
        b"pool" | b"usage" => return Ok(PoolRow::parse(kind, fields)?.map(Row::Pool)),
        b"end" => Row::End,
        b"endnurd" => bail!(after_end(true)),
        b"" => bail!("the first column, which names the kind of row, is empty"),
        _ => {
            let word = first_word(kind);
            if let Some(known) = KINDS.split(' ').find(|known| word.eq_ignore_ascii_case(known.as_bytes())) {
                ensure!(word == known.as_bytes(), "the kind of row is {:?}; write it as `{known}`", excerpt(word));
                bail!("columns must be separated by tabs: {:?}", excerpt(kind));
            }
            return Ok(None);
        }
    }))
}

/// The kind of a row whose columns may be separated or quoted in another way.
fn first_word(row: &[u8]) -> &[u8] {
    row.split(|byte| b" ,;|".contains(byte))
        .next()
        .unwrap_or_default()
        .trim_with(|end| matches!(end, '"' | '.' | '\u{feff}'))
}
