//! The few lines that tell the user what the fragments fit. Only nurd-solve can tell how many reach the table.

use super::tally::Tally;
use crate::data::FragmentFate;

pub fn lines(tally: &Tally, are_long: bool) -> Vec<String> {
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
    let mean = tally.survey.bases / tally.survey.reads.max(1);
    lines.extend(are_long.then(|| format!("these are long reads, of {mean} bases on average: each is one molecule")));
    let (kept, others) = FragmentFate::ALL.split_at(FragmentFate::NoIsoform as usize);
    for (title, fates) in [("for nurd-solve to share out", describe(kept)), ("left out", describe(others))] {
        lines.extend((!fates.is_empty()).then(|| format!("{title}: {fates}")));
    }
    let remarks = [
        (tally.kept_duplicates, "are flagged as duplicates, and kept; --ignore-duplicates leaves them out"),
        (tally.removed_duplicates, "have only secondary records, as removed duplicates do, and are taken for those"),
        (tally.orphans, "are flagged as pairs but their mate is missing: taken as single reads"),
    ];
    lines.extend(
        remarks.iter().filter(|(count, _)| *count > 0).map(|(count, words)| format!("{} {words}", share(*count))),
    );
    lines.extend(warning(tally, aligned, are_long).map(|warning| format!("warning: {warning}")));
    lines
}

fn warning(tally: &Tally, aligned: u64, are_long: bool) -> Option<String> {
    let fitting = tally.fragments(FragmentFate::Isoform) + tally.fragments(FragmentFate::Aligned);
    let misfits = tally.fragments(FragmentFate::NoIsoform);
    let in_genes = fitting + tally.fragments(FragmentFate::Unspliced) + misfits;
    Some(match fitting {
        0 if aligned == 0 => "there are no aligned reads, so all estimates will be zero".into(),
        0 => "no fragment fits an isoform. Is the annotation of this genome and assembly?".into(),
        // With the wrong assembly, about as many fit as the exons' share of the genome: a few percent.
        _ if fitting * 10 < aligned => "few fragments fit an isoform. Is the annotation whole, and of this assembly?".into(),
        // With a good annotation it is below one in a hundred. A long read shows all of a novel isoform, so more misfit.
        _ if misfits * if are_long { 3 } else { 30 } > in_genes => format!(
            "{:.0}% of the fragments in genes fit nothing there, and will be in no row of the table. Either the \
             annotation lacks their isoforms or is of another assembly, or the aligner misplaced their junctions or mates",
            100.0 * misfits as f64 / in_genes as f64
        ),
        _ if tally.fragments(FragmentFate::Unspliced) > fitting => {
            "most fragments in genes fit only unspliced RNA, which has no row in the table. Is this nuclear RNA, or DNA?".into()
        }
        _ => return None,
    })
}
