//! What a model has learned from a library besides its curves, as named numbers.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use super::rounding::rounded;

/// As the `learned` rows of a stream hold it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Learned(pub BTreeMap<String, f64>);

/// A number of some value: its name, what it may be, and where it is kept.
pub type Field<'a> = (Cow<'static, str>, RangeInclusive<f64>, &'a mut f64);

/// A plain value that is learned from a library, and can be written and read back.
pub trait Learnable: Default {
    fn fields(&mut self) -> impl IntoIterator<Item = Field<'_>>;
}

impl Learned {
    /// The value as it is held here. Numbers that are missing are learned first, and kept with the stream's digits.
    pub fn get_or_learn<T: Learnable>(&mut self, learn: impl FnOnce() -> T) -> T {
        let mut value = T::default();
        if !value.fields().into_iter().all(|(name, ..)| self.0.contains_key(&*name)) {
            let mut fresh = learn();
            value.fields().into_iter().zip(fresh.fields()).for_each(|(field, fresh)| *field.2 = *fresh.2);
        }
        for (name, range, number) in value.fields() {
            let allowed = |number: f64| number.clamp(*range.start(), *range.end());
            *number = allowed(*self.0.entry(name.into()).or_insert(rounded(allowed(*number))));
        }
        value
    }

    /// The numbers that `other` lacks.
    pub fn without(&self, other: &Self) -> Self {
        Self(
            self.0
                .iter()
                .filter(|(name, _)| !other.0.contains_key(*name))
                .map(|(name, &it)| (name.clone(), it))
                .collect(),
        )
    }
}
