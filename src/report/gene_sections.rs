//! The page's sections on genes: the switches between groups, and what the correction did in each sample.

use maud::{Html, html};

use super::comparison::{ENOUGH_FRAGMENTS, GeneView, gene_name};
use super::correction::LARGE_SHIFT;
use super::sample::Sample;
use super::study::Study;
use super::switches::{FDR, Switch, Switches, p_text};
use super::{gene_figure, group_figure, usage_figure};

const LISTED_SWITCHES: usize = 100;

pub fn by_group(study: &Study) -> Html {
    let first = &study.members[0].sample.genes;
    let asked = first.asked.iter().filter(|view| !first.switched.iter().any(|other| other.is_like(view)));
    let asked: Vec<&GeneView> = asked.filter(|_| !study.groups.is_empty()).collect();
    html! {
        @if let Some(switches) = &study.switches {
            section #switches {
                h2 { "Switches" }
                (summary(switches))
                @for view in &first.switched { (group_figure::draw(study, view)) }
                @if !switches.changed().is_empty() { (list(switches.changed())) }
            }
        }
        @if !asked.is_empty() {
            h2 { "The genes asked for, by group" }
            @for view in asked { (group_figure::draw(study, view)) }
        }
    }
}

fn summary(switches: &Switches) -> Html {
    let (changed, drawn) = (switches.changed().len(), switches.drawn().len());
    html! {
        p {
            "Genes whose isoform usage changes between the groups, at " (100.0 * FDR) "% FDR: "
            b { (changed) } " of " (switches.0.len()) " tested. "
            @if changed == 0 && drawn > 0 { "These come closest. " }
            @else if drawn < changed { "The first " (drawn) " are drawn. " }
            @if drawn > 0 {
                "A true switch shows in the coverage of the exons that tell its isoforms apart, and in all of a group's samples."
            }
        }
    }
}

fn list(changed: &[Switch]) -> Html {
    let listed = &changed[..changed.len().min(LISTED_SWITCHES)];
    html! {
        details .switches {
            summary { @if listed.len() < changed.len() { "The first " (listed.len()) } @else { "All" } " genes that change" }
            table {
                thead { tr { th { "Gene" } th { "Adjusted p" } th { "Best isoform" } th { "Change, in points" } th { "From" } th { "To" } } }
                tbody { @for Switch { gene, padj, isoforms } in listed {
                    @let best = &isoforms[0];
                    tr {
                        td { (gene_name(gene, &best.symbol)) } td { (p_text(*padj)) } td { (best.id) }
                        td { @if let Some(points) = best.points { (format!("{points:+.1}")) } }
                        td { (best.from) } td { (best.to) }
                    }
                } }
            }
        }
    }
}

pub fn by_sample(study: &Study) -> Html {
    let mut asked: Vec<&str> = Vec::new();
    for view in study.samples().flat_map(|sample| &sample.genes.asked) {
        asked.extend(Some(view.shift.id.as_str()).filter(|id| !asked.contains(id)));
    }
    html! {
        h2 { "What the correction did" }
        p {
            "Each sample's deepest genes are solved twice: with the curves, and as if coverage were even. "
            "Exons are drawn to scale and introns are squeezed."
        }
        @if study.members.len() > 1 {
            @for id in asked { (usage_figure::draw(study, id)) }
            label .picker { "Sample" select { @for sample in study.samples() { option { (sample.name) } } } }
        }
        @for (index, sample) in study.samples().enumerate() { section .genes hidden[index > 0] { (correction(sample)) } }
    }
}

fn correction(Sample { name, genes, .. }: &Sample) -> Html {
    let correction = &genes.correction;
    html! {
        // All the isoforms that fit on a slide or two.
        @for view in &genes.asked { (gene_figure::draw(view, name, 40, 0.0)) }
        h3 { "The genes that the correction moves most in " (name) }
        p {
            @if correction.compared == 0 {
                "No gene with several isoforms has " (ENOUGH_FRAGMENTS) " fragments, so percentages are rough."
            } @else {
                "Deep genes with several isoforms and at least " (ENOUGH_FRAGMENTS) " fragments: " b { (correction.compared) }
                ". Moved by over " (LARGE_SHIFT) " points: " b { (correction.large) }
                ". With a new major isoform: " b { (correction.new_majors) } "."
            }
            @if correction.listed.is_empty() { " The correction moves no gene." }
        }
        @for view in &correction.drawn { (gene_figure::draw(view, name, 8, 1.0)) }
        @if correction.listed.len() > correction.drawn.len() {
            details {
                summary { "The " (correction.listed.len()) " genes that it moves most" }
                table {
                    thead { tr { th { "Gene" } th { "Fragments" } th { "Points moved" } th { "Major isoform" } } }
                    tbody { @for shift in &correction.listed {
                        tr {
                            td { (shift.name()) }
                            td { (format!("{:.0}", shift.fragments)) }
                            td { (format!("{:.1}", shift.points)) }
                            td { @if shift.has_new_major { "new" } @else { "same" } }
                        }
                    } }
                }
            }
        }
    }
}
