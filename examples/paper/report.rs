//! MIRR and difference score by setting and model, beside the paper's figures.

use std::io::{self, Write};

use crate::MODELS;
use crate::genes::{Setting, Simulation};

/// The paper's MIRR, in the order of `MODELS`, for some numbers of isoforms and exons.
const PUBLISHED: [((usize, usize), [f64; 6]); 5] = [
    ((2, 6), [72.2, 77.9, 77.7, 77.9, 77.7, 77.7]),
    ((3, 10), [67.1, 72.3, 73.6, 72.4, 73.0, 72.9]),
    ((4, 10), [57.4, 66.0, 68.3, 65.2, 68.0, 68.1]),
    ((5, 6), [44.2, 59.4, 57.3, 47.5, 58.2, 57.9]),
    ((5, 13), [51.9, 64.2, 66.0, 63.9, 66.6, 67.0]),
];

/// Scores one gene, from its true levels and its estimated percentages.
type Score = fn(&[f64], &[f64]) -> f64;

/// 100 if the major isoform is found, else 0.
fn mirr(levels: &[f64], found: &[f64]) -> f64 {
    let major = |values: &[f64]| (0..values.len()).max_by(|&a, &b| values[a].total_cmp(&values[b]));
    if major(levels) == major(found) { 100.0 } else { 0.0 }
}

/// The summed absolute error of the isoforms, in percentage points.
fn difference_score(levels: &[f64], found: &[f64]) -> f64 {
    let total: f64 = levels.iter().sum();
    levels.iter().zip(found).map(|(level, percent)| (100.0 * level / total - percent).abs()).sum()
}

/// `found` holds each model's percentages.
pub fn write(mut out: impl Write, simulation: &Simulation, found: &[Vec<f64>]) -> io::Result<()> {
    writeln!(out, "The paper's reads are not used. Levels, curves and exon lengths come from the")?;
    writeln!(out, "{} well-covered single-isoform genes of the library on stdin.", simulation.donors)?;
    writeln!(out, "\nMIRR: genes whose major isoform is found, in percent")?;
    table(&mut out, simulation, found, mirr, &PUBLISHED)?;
    writeln!(out, "The paper's change: MN +16.7, 1-M +16.9, 5-M +17.0")?;
    writeln!(out, "\nDifference score: the summed error of a gene's isoforms, in percentage points")?;
    table(&mut out, simulation, found, difference_score, &[])?;
    writeln!(out, "The paper's change: -24 or better; -10 with a less biased library")
}

/// One row for each setting, their mean, and the mean of their changes from URD in percent.
fn table(
    out: &mut impl Write,
    simulation: &Simulation,
    found: &[Vec<f64>],
    score: Score,
    published: &[((usize, usize), [f64; 6])],
) -> io::Result<()> {
    let cells = |values: [f64; 6]| values.map(|value| format!("{value:7.1}")).concat();
    let names = MODELS.map(|(name, _)| format!("{name:>7}")).concat();
    let beside = if published.is_empty() { String::new() } else { format!("   paper:{names}") };
    writeln!(out, " m   n{names}{beside}")?;
    let (mut means, mut changes, share) = ([0.0; 6], [0.0; 6], 1.0 / simulation.settings.len() as f64);
    for Setting { isoforms, exons, range } in &simulation.settings {
        let scores: [f64; 6] = std::array::from_fn(|model| {
            let [truth, found] = [&simulation.levels, &found[model]].map(|all| all[range.clone()].chunks(*isoforms));
            truth.zip(found).map(|(truth, found)| score(truth, found)).sum::<f64>() / (range.len() / isoforms) as f64
        });
        for (model, score) in scores.iter().enumerate() {
            means[model] += share * score;
            changes[model] += share * 100.0 * (score / scores[0] - 1.0);
        }
        let theirs = published.iter().find(|(setting, _)| *setting == (*isoforms, *exons));
        let theirs = theirs.map(|&(_, figures)| format!("{:9}{}", "", cells(figures))).unwrap_or_default();
        writeln!(out, "{isoforms:2}{exons:4}{}{theirs}", cells(scores))?;
    }
    writeln!(out, "mean  {}\nchange{}", cells(means), cells(changes))
}
