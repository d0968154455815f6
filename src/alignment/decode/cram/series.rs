//! Reads one kind of value of a slice apart from all others, where it has its blocks to itself.

use std::borrow::Cow;

use anyhow::{Context, Result};

use super::encodings::{Encoding, Encodings};
use super::framing::{array, bytes, number, until};

/// A slice's unpacked blocks.
#[derive(Clone, Copy)]
pub struct Series<'a> {
    pub encodings: &'a Encodings<'a>,
    pub blocks: &'a [(i32, Cow<'a, [u8]>)],
}

pub enum Values<'a> {
    Constant(i32),
    Block(&'a [u8]),
}

pub enum Strings<'a> {
    Ended(u8, &'a [u8]),
    Sized(Values<'a>, &'a [u8]),
}

impl<'a> Series<'a> {
    pub fn values(self, name: &[u8; 2]) -> Option<Values<'a>> {
        match self.encodings.of_series(name) {
            Some(encoding) => self.encodings.own_blocks(encoding).and(self.values_in(encoding)),
            None => Some(Values::Block(&[])),
        }
    }

    pub fn strings(self, name: &[u8; 2]) -> Option<Strings<'a>> {
        self.encodings.of_series(name).map_or(Some(Strings::Ended(0, &[])), |encoding| self.strings_in(encoding))
    }

    pub fn strings_in(self, encoding: &Encoding) -> Option<Strings<'a>> {
        let own = self.encodings.own_blocks(encoding)?;
        match encoding {
            Encoding::Ended { by, block } => Some(Strings::Ended(*by, self.block(*block))),
            Encoding::Sized(lengths, bytes) => match (self.values_in(lengths)?, self.values_in(bytes)?) {
                (Values::Block(_), _) if own.len() < 2 => None,
                (lengths, Values::Block(bytes)) => Some(Strings::Sized(lengths, bytes)),
                _ => None,
            },
            _ => None,
        }
    }

    fn values_in(self, encoding: &Encoding) -> Option<Values<'a>> {
        match *encoding {
            Encoding::Constant(value) => Some(Values::Constant(value)),
            Encoding::External(id) => Some(Values::Block(self.block(id))),
            _ => None,
        }
    }

    fn block(self, id: i32) -> &'a [u8] {
        self.blocks.iter().find(|block| block.0 == id).map_or(&[], |block| &block.1)
    }
}

impl Values<'_> {
    #[inline(always)]
    pub fn signed(&mut self) -> Result<i32> {
        match self {
            Self::Constant(value) => Ok(*value),
            Self::Block(rest) => number(rest),
        }
    }

    #[inline(always)]
    pub fn number(&mut self) -> Result<usize> {
        self.signed()?.try_into().ok().context("the file is corrupt: a count or length is negative")
    }

    #[inline(always)]
    pub fn byte(&mut self) -> Result<u8> {
        match self {
            Self::Constant(value) => Ok(*value as u8),
            Self::Block(rest) => array(rest).map(|[byte]| byte),
        }
    }
}

impl<'a> Strings<'a> {
    #[inline(always)]
    pub fn next(&mut self) -> Result<&'a [u8]> {
        match self {
            Self::Ended(by, rest) => until(rest, *by),
            Self::Sized(lengths, rest) => bytes(rest, lengths.number()?),
        }
    }
}
