//! The text of a header, in any format. Only what can change a count is read, so nothing else can be at fault.

use anyhow::Result;
use bstr::{BString, ByteSlice};

use crate::alignment::contigs::{Contig, Contigs};

#[derive(Default)]
pub struct Header {
    pub contigs: Contigs,
    pub(super) read_groups: Vec<BString>,
    /// GATK's SplitNCigarReads has cut the reads at their introns.
    pub has_split_reads: bool,
}

impl Header {
    pub(super) fn from_text(text: &[u8]) -> Result<Self> {
        let mut header = Self::default();
        text.trim_end_with(|end| end == '\0').lines().try_for_each(|line| header.add_line(line))?;
        Ok(header)
    }

    pub(super) fn add_line(&mut self, line: &[u8]) -> Result<()> {
        let value = |tag: &str| line.rsplit_str("\t").find_map(|field| field.strip_prefix(tag.as_bytes()));
        match line {
            [b'@', b'S', b'Q', ..] => {
                let Some(name) = value("SN:") else { return Ok(()) };
                let text = |tag| value(tag)?.trim_ascii().to_str().ok();
                let contig = Contig {
                    name: name.into(),
                    length: text("LN:").and_then(|length| length.parse().ok()).filter(|&length| length > 0),
                    aliases: value("AN:").unwrap_or_default().into(),
                    checksum: text("M5:").and_then(|sum| u128::from_str_radix(sum, 16).ok()).map(u128::to_be_bytes),
                    origin: value("UR:").map(Into::into),
                };
                if self.contigs.named(name).is_none_or(|earlier| earlier.length != contig.length) {
                    self.contigs.declare(contig)?;
                }
            }
            [b'@', b'R', b'G', ..] => self.read_groups.extend(value("ID:").map(Into::into)),
            [b'@', b'P', b'G', ..] => {
                let mut names = ["ID:", "PN:"].into_iter().filter_map(value);
                self.has_split_reads |= names.any(|name| name.contains_str("SplitNCigarReads"));
            }
            _ => {}
        }
        Ok(())
    }
}
