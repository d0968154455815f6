//! The few lines that tell the user what was counted and what was not.

use super::tally::Tally;
use crate::data::FragmentFate;

pub fn lines(tally: &Tally) -> Vec<String> {
    let (fragments, aligned) = (tally.all_fragments(), tally.aligned_fragments());
    let share = |count: u64| format!("{count} ({:.1}%)", 100.0 * count as f64 / fragments as f64);
    let describe = |fates: &[(FragmentFate, &str, &str)]| {
        let found = fates.iter().filter(|(fate, ..)| tally.fragments(*fate) > 0);
        found
            .map(|(fate, _, words)| format!("{} {words}", share(tally.fragments(*fate))))
            .collect::<Vec<_>>()
            .join(", ")
    };
    let mut lines = vec![format!("{} records, {fragments} fragments", tally.all_records())];
    let (counted, others) = FragmentFate::ALL.split_at(FragmentFate::NoIsoform as usize);
    for (title, fates) in [("counted", describe(counted)), ("not counted", describe(others))] {
        lines.extend((!fates.is_empty()).then(|| format!("{title}: {fates}")));
    }
    if tally.orphans > 0 {
        lines.push(format!(
            "{} are flagged as pairs but their mate is missing: taken as single reads",
            share(tally.orphans)
        ));
    }
    match tally.fragments(FragmentFate::Isoform) + tally.fragments(FragmentFate::Aligned) {
        0 if aligned == 0 => lines.push("warning: there are no aligned reads, so all estimates will be zero".into()),
        0 => lines.push("warning: no fragment fits an isoform. Is the annotation of this genome and assembly?".into()),
        // With the wrong assembly, about as many fit as the exons' share of the genome: a few percent.
        fitting if fitting * 10 < aligned => {
            lines.push("warning: few fragments fit an isoform. Is the annotation whole, and of this assembly?".into());
        }
        _ => {}
    }
    lines
}
