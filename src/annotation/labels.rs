//! The symbols, biotypes and reference genes that the lines give, and which of them each isoform gets.

use crate::reference::{Labels, Name};

/// Labels by the id that they were given for. Of each kind, the first one stays.
#[derive(Default)]
pub struct LabelsById(Vec<Labels<Name>>);

impl LabelsById {
    pub fn get(&self, id: Name) -> Labels<Name> {
        self.0.get(id.index()).copied().unwrap_or_default()
    }

    pub fn offer(&mut self, id: Name, labels: Labels<Name>) {
        if id != Name::NONE && labels != Labels::default() {
            self.0.resize(self.0.len().max(id.index() + 1), Labels::default());
            self.0[id.index()] = either(self.0[id.index()], labels);
        }
    }

    /// Adds the labels of later lines, whose names had other numbers.
    pub fn append(&mut self, next: &Self, renamed: &[Name]) {
        for (&id, labels) in renamed.iter().zip(&next.0) {
            self.offer(id, labels.map(|label| renamed[label.index()]));
        }
    }
}

/// Apart, since a gene and a transcript may have the same id.
#[derive(Default)]
pub struct Given {
    pub transcripts: LabelsById,
    /// From a gene's own line, and the first symbol of its transcripts.
    pub genes: LabelsById,
}

impl Given {
    /// The labels of each transcript, from its id and its gene's. What it lacks comes from its gene, but not a
    /// symbol that the gene's other transcripts disagree on.
    pub fn resolve(&self, transcripts: &[(Name, Name)]) -> impl Iterator<Item = Labels<Name>> {
        let symbols = |&(id, gene): &(Name, Name)| (self.transcripts.get(id).symbol, self.genes.get(gene).symbol);
        let disagrees =
            |pair: &&(Name, Name)| matches!(symbols(pair), (own, first) if own != Name::NONE && own != first);
        let mut mixed: Vec<Name> = transcripts.iter().filter(disagrees).map(|&(_, gene)| gene).collect();
        mixed.sort_unstable();
        transcripts.iter().map(move |&(id, gene)| {
            let mut inherited = self.genes.get(gene);
            if mixed.binary_search(&gene).is_ok() {
                inherited.symbol = Name::NONE;
            }
            either(self.transcripts.get(id), inherited)
        })
    }
}

fn either(first: Labels<Name>, second: Labels<Name>) -> Labels<Name> {
    first.zip(second).map(|(first, second)| first.or(second))
}
