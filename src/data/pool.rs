//! What the samples of a study have in common, and what each of them adds to it.

/// The learned number that says how far a library is like its pool.
pub const POOL_TRUST: &str = "pool_trust";

/// How a study uses one form of an isoform: the annotated one, or one with an early 3' end.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Usage {
    /// The share of the samples that express it.
    pub presence: f32,
    /// In those: its median share of its gene's molecules, and the standard deviation of that share's logarithm.
    pub share: f32,
    pub spread: f32,
}

impl Usage {
    pub fn mean(self) -> f32 {
        self.presence * self.share
    }

    /// Of the sum of two forms.
    pub fn with(self, other: Self) -> Self {
        let (presence, mean) = (self.presence.max(other.presence), self.mean() + other.mean());
        let spread = if self.mean() >= other.mean() { self.spread } else { other.spread };
        Self { presence, share: mean / presence.max(f32::MIN_POSITIVE), spread }
    }
}

/// The annotated form has a `cut` of 0; an early end lacks that many bases of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Form {
    pub isoform: u32,
    pub cut: u32,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Pool {
    pub samples: u64,
    /// Ascending. A form that is not listed, of a gene that is, is in no sample.
    pub usages: Vec<(Form, Usage)>,
}

impl Pool {
    pub fn of_isoform(&self, isoform: usize) -> &[(Form, Usage)] {
        let before = |isoform: usize| self.usages.partition_point(|(form, _)| (form.isoform as usize) < isoform);
        &self.usages[before(isoform)..before(isoform + 1)]
    }

    /// Whether any sample has told of a gene with these isoforms.
    pub fn knows(&self, isoforms: &[usize]) -> bool {
        isoforms.iter().any(|&isoform| !self.of_isoform(isoform).is_empty())
    }

    /// In a gene that the pool [`Self::knows`].
    pub fn usage(&self, form: Form) -> Usage {
        let listed = self.usages.binary_search_by_key(&form, |&(form, _)| form);
        listed.map_or(Usage::default(), |index| self.usages[index].1)
    }
}

/// One sample's own estimate of a form's share of its gene's molecules.
#[derive(Clone, Copy, Debug, Default)]
pub struct Share {
    pub mean: f64,
    pub variance: f64,
    /// The chance that it is above 0, and that of the library's minor isoforms before their counts are seen.
    pub presence: f64,
    pub usual_presence: f64,
    /// The gene's.
    pub fragments: f64,
}
