//! Ids, symbols and contig names, each stored once.

use std::fmt::Write;
use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

/// Names are numbered in order of first appearance.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Name(u32);

impl Name {
    /// The empty name.
    pub const NONE: Self = Self(0);

    pub fn or(self, other: Self) -> Self {
        if self == Self::NONE { other } else { self }
    }

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Debug)]
pub struct Names {
    text: String,
    /// Where each name starts in `text`, and where the last one ends.
    borders: Vec<usize>,
    /// Each name with its hash, so that growing the table does not read the text again.
    table: HashTable<(Name, u32)>,
}

impl Default for Names {
    fn default() -> Self {
        let mut names = Self { text: String::new(), borders: vec![0], table: HashTable::new() };
        names.add_text("");
        names
    }
}

impl PartialEq for Names {
    fn eq(&self, other: &Self) -> bool {
        self.iter().eq(other.iter())
    }
}

impl Names {
    /// Control characters and bytes that are not UTF-8 become `%XX`, so a name is safe in a TSV cell.
    pub fn add(&mut self, bytes: &[u8]) -> Name {
        if bytes.is_empty() {
            return Name::NONE;
        }
        if let Ok(text) = str::from_utf8(bytes)
            && !bytes.iter().any(u8::is_ascii_control)
        {
            return self.add_text(text);
        }
        let mut text = String::new();
        for chunk in bytes.utf8_chunks() {
            for letter in chunk.valid().chars() {
                if letter.is_ascii_control() { escape(letter as u8, &mut text) } else { text.push(letter) }
            }
            chunk.invalid().iter().for_each(|&byte| escape(byte, &mut text));
        }
        self.add_text(&text)
    }

    pub fn add_text(&mut self, text: &str) -> Name {
        let hash = hash(text);
        self.find(text, hash).unwrap_or_else(|| {
            let name = Name(self.borders.len() as u32 - 1);
            self.text.push_str(text);
            self.borders.push(self.text.len());
            self.table.insert_unique(widened(hash), (name, hash), |entry| widened(entry.1));
            name
        })
    }

    pub fn contains(&self, text: &str) -> bool {
        self.find(text, hash(text)).is_some()
    }

    /// In the order of their numbers.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> {
        self.borders.windows(2).map(|pair| &self.text[pair[0]..pair[1]])
    }

    fn find(&self, text: &str, hash: u32) -> Option<Name> {
        self.table.find(widened(hash), |entry| entry.1 == hash && &self[entry.0] == text).map(|entry| entry.0)
    }
}

impl std::ops::Index<Name> for Names {
    type Output = str;

    #[inline]
    fn index(&self, name: Name) -> &str {
        &self.text[self.borders[name.index()]..self.borders[name.index() + 1]]
    }
}

fn hash(text: &str) -> u32 {
    FxBuildHasher.hash_one(text) as u32
}

/// The table uses both the lowest and the highest bits.
fn widened(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

fn escape(byte: u8, text: &mut String) {
    let _ = write!(text, "%{byte:02X}");
}
