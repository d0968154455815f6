//! The tags that we use of each record: section 10.5 of the CRAM specification.
//!
//! noodles takes three allocations for a record's tags and two hashes for each, which is a quarter of all the time.

use anyhow::{Context, Result};
use bstr::BString;
use noodles_sam::alignment::record::data::field::Tag;

use super::encodings::TagKey;
use super::series::{Series, Strings, Values};
use crate::alignment::decode::tags::{Tags, Value};

pub struct TagValues<'a> {
    read_groups: Values<'a>,
    list_numbers: Values<'a>,
    /// Indices into `values`.
    lists: Vec<Vec<usize>>,
    values: Vec<(TagKey, Strings<'a>)>,
}

impl<'a> TagValues<'a> {
    pub fn new(series: Series<'a>) -> Option<Self> {
        let lists = &series.encodings.tag_lists;
        let used = series.encodings.tags.iter().filter(|(key, _)| is_used(key, lists));
        let values: Vec<_> =
            used.map(|(key, encoding)| Some((*key, series.strings_in(encoding)?))).collect::<Option<_>>()?;
        let index = |key: &TagKey| values.iter().position(|(own, _)| own == key);
        let lists = lists.iter().map(|list| list.iter().filter_map(index).collect()).collect();
        Some(Self { read_groups: series.values(b"RG")?, list_numbers: series.values(b"TL")?, lists, values })
    }

    /// Those of the next record.
    #[inline(always)]
    pub fn next(&mut self, read_groups: &'a [BString], is_mapped: bool) -> Result<Tags<'a>> {
        let mut tags = Tags::default();
        tags.read_group = read_groups.get(self.read_groups.signed()? as usize).map_or(&[], |id| id);
        let list = self.lists.get(self.list_numbers.number()?);
        for &index in list.context("the file is corrupt: a record's list of tags is not there")? {
            let ([first, second, kind], values) = &mut self.values[index];
            let value = values.next()?;
            if is_mapped {
                let value = Value::take_binary(*kind, &mut &value[..]).unwrap_or(Value::Other);
                tags.note(Tag::new(*first, *second), value)?;
            }
        }
        Ok(tags)
    }
}

pub fn is_used(key: &TagKey, lists: &[&[TagKey]]) -> bool {
    let tag = |key: &TagKey| Tag::new(key[0], key[1]);
    let lacks_nh = |list: &&[TagKey]| list.contains(key) && list.iter().all(|it| tag(it) != Tag::ALIGNMENT_HIT_COUNT);
    Tags::USED.contains(&tag(key)) || (Tags::USED_WITHOUT_NH.contains(&tag(key)) && lists.iter().any(lacks_nh))
}
