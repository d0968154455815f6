//! The likelihood that every model comes down to.

/// Poisson counts whose means are sums of levels. The log-likelihood is concave:
/// `Σ_rows count · ln(Σ_entries weight · level) − Σ exposure · level`.
#[derive(Clone, Debug, Default)]
pub struct Problem {
    /// Per level: the expected count at level 1. Positive.
    pub exposures: Vec<f64>,
    /// Per row; positive.
    pub counts: Vec<f64>,
    /// Per row: where its entries end.
    pub ends: Vec<u32>,
    /// Per entry: the index of a level, at most once in a row.
    pub members: Vec<u32>,
    /// Per entry; positive.
    pub weights: Vec<f64>,
}

impl Problem {
    /// Adds a row; one without a count or without entries is left out.
    pub fn push(&mut self, count: f64, entries: impl IntoIterator<Item = (u32, f64)>) {
        if count <= 0.0 {
            return;
        }
        let start = self.members.len();
        entries.into_iter().for_each(|(member, weight)| {
            self.members.push(member);
            self.weights.push(weight);
        });
        if self.members.len() > start {
            self.counts.push(count);
            self.ends.push(self.members.len() as u32);
        }
    }

    /// Removes all levels and rows, and keeps the memory.
    pub fn clear(&mut self) {
        self.exposures.clear();
        self.counts.clear();
        self.ends.clear();
        self.members.clear();
        self.weights.clear();
    }

    /// Removes the entries of all other levels, and the same ones of `beside`. Joins the rows that have one level left.
    pub fn keep_levels<T: Copy>(&mut self, live: &[bool], beside: &mut Vec<T>) {
        let Self { exposures, counts, ends, members, weights } = self;
        let mut lone_rows = vec![None; exposures.len()];
        let (mut start, mut rows, mut kept) = (0, 0, 0);
        for row in 0..counts.len() {
            let first = kept;
            for entry in std::mem::replace(&mut start, ends[row] as usize)..ends[row] as usize {
                (members[kept], weights[kept], beside[kept]) = (members[entry], weights[entry], beside[entry]);
                kept += usize::from(live[members[entry] as usize]);
            }
            let target = if kept == first + 1 { *lone_rows[members[first] as usize].get_or_insert(rows) } else { rows };
            if target == rows {
                (counts[rows], ends[rows]) = (counts[row], kept as u32);
                rows += 1;
            } else {
                counts[target] += counts[row];
                kept = first;
            }
        }
        counts.truncate(rows);
        ends.truncate(rows);
        members.truncate(kept);
        weights.truncate(kept);
        beside.truncate(kept);
    }

    /// The indices of a row's entries.
    pub fn entries(&self, row: usize) -> std::ops::Range<usize> {
        row.checked_sub(1).map_or(0, |before| self.ends[before] as usize)..self.ends[row] as usize
    }

    /// Each row's count, members and weights.
    pub fn rows(&self) -> impl Iterator<Item = (f64, &[u32], &[f64])> {
        let mut start = 0;
        self.counts.iter().zip(&self.ends).map(move |(&count, &end)| {
            let entries = std::mem::replace(&mut start, end as usize)..end as usize;
            (count, &self.members[entries.clone()], &self.weights[entries])
        })
    }
}
