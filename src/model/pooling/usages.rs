//! Turns the sums over a study's samples into each form's usage.

use rayon::prelude::*;

use super::spreads::{Scatter, Spreads};
use super::sums::{Moments, Pooling};
use crate::data::{Form, Pool, Usage, rounded};
use crate::model::assumptions::pool::{MOST_DISCORD, MOST_VARIATION, MOST_WITNESSES, PLAIN_CHANGE, UNRELATED};
use crate::model::assumptions::surprises::LEAST_CUT;
use crate::reference::{Gene, Genes, Strand};

/// A smaller mean share gives no fragment in any gene, and so is not worth a row.
const LEAST_SHARE: f64 = 1e-5;
const LEAST_VARIANCE: f64 = 1e-12;

/// What all samples together say of one form.
struct Summary {
    form: Form,
    /// The mean of the samples' shares, and what is left of it once they have all had their say in its presence.
    mean: f64,
    share: f64,
    scatter: Scatter,
}

impl Pooling {
    pub fn finish(&self, genes: &Genes) -> Pool {
        let by_gene: Vec<_> = genes.genes.par_iter().map(|gene| self.summarise(genes, gene)).collect();
        let spreads = Spreads::learn(by_gene.iter().flatten().map(|summary| summary.scatter));
        let variances = |gene: &Vec<Summary>| Vec::from_iter(gene.iter().map(|it| spreads.true_variance(it.scatter)));
        let variances: Vec<_> = by_gene.par_iter().map(variances).collect();
        let is_discordant = |variances: &[f64]| variances.iter().sum::<f64>() > MOST_DISCORD;
        let telling = by_gene.iter().zip(&variances).filter(|(gene, _)| gene.iter().any(|it| it.scatter.is_telling()));
        let discordant = telling.clone().filter(|(_, variances)| is_discordant(variances)).count();
        let are_unrelated = discordant as f64 > UNRELATED * telling.count() as f64;
        let kept =
            by_gene.par_iter().zip(variances).filter(|(_, variances)| !(are_unrelated && is_discordant(variances)));
        let usages = kept.flat_map_iter(|(summaries, variances)| {
            let used = summaries.iter().zip(variances).filter(|(summary, _)| summary.share >= LEAST_SHARE);
            used.map(|(summary, variance)| (summary.form, summary.usage(variance)))
        });
        let mut usages: Vec<_> = usages.collect();
        usages.sort_unstable_by_key(|&(form, _)| form);
        Pool { samples: self.samples, usages }
    }

    /// A gene's forms. Samples find one early end at slightly different places, and the most used one stands for them.
    fn forms_of(&self, genes: &Genes, gene: &Gene) -> Vec<(Form, Moments)> {
        let of_isoform = |&isoform: &usize| {
            let form = |cut| Form { isoform: isoform as u32, cut };
            self.forms.range(form(0)..=form(u32::MAX)).map(|(&form, &moments)| (form, moments))
        };
        let mut forms: Vec<_> = gene.isoforms.iter().flat_map(of_isoform).collect();
        // Sites ascend towards the 3' end.
        let site = |form: Form| {
            let span = genes.isoforms[form.isoform as usize].span();
            let end = if gene.strand == Strand::Reverse { -i64::from(span.start.0) } else { span.end.0.into() };
            end - i64::from(form.cut)
        };
        forms.sort_by(|a, b| b.1.shares.value().total_cmp(&a.1.shares.value()));
        let mut sites = Vec::<i64>::new();
        for (form, _) in forms.iter_mut().filter(|(form, _)| form.cut > 0) {
            match sites.iter().find(|other| other.abs_diff(site(*form)) < u64::from(LEAST_CUT) / 2) {
                Some(other) => form.cut = (i64::from(form.cut) + site(*form) - other).max(0) as u32,
                None => sites.push(site(*form)),
            }
        }
        forms.sort_by_key(|&(form, _)| form);
        forms.dedup_by(|next, kept| (next.0 == kept.0).then(|| kept.1 = kept.1.plus(next.1)).is_some());
        forms
    }

    fn summarise(&self, genes: &Genes, gene: &Gene) -> Vec<Summary> {
        let summary = |(form, moments): (Form, Moments)| {
            let weights = self.weights[form.isoform as usize];
            let (total, squares) = (weights.total.value(), Some(weights.squares.value()).filter(|&sum| sum > 0.0)?);
            let (mean, samples) = (moments.shares.value() / total, (total * total / squares).max(1.001));
            let logit = |sum: f64| -(1.0 / (sum / total).clamp(1e-6, 1.0 - 1e-6) - 1.0).ln();
            let (before, after) = (logit(weights.usual_presence.value()), logit(moments.presence.value()));
            let sigmoid = |logit: f64| 1.0 / (1.0 + (-logit).exp());
            let chance = sigmoid(before + samples.min(MOST_WITNESSES) * (after - before));
            let sure = moments.sure_shares.value() / total;
            let scatter = Scatter {
                variance: (moments.squares.value() / total - mean * mean).max(0.0) * samples / (samples - 1.0),
                freedom: samples - 1.0,
                noise: moments.variances.value() / total + LEAST_VARIANCE,
                leverage: 0.0,
            };
            Some(Summary { form, mean, share: sure + chance * (mean - sure), scatter })
        };
        let mut summaries: Vec<Summary> = self.forms_of(genes, gene).into_iter().filter_map(summary).collect();
        let sum = |part: fn(&Summary) -> f64| summaries.iter().map(part).sum::<f64>().max(f64::MIN_POSITIVE);
        let (means, squares, shares) = (sum(|it| it.mean), sum(|it| it.mean * it.mean), sum(|it| it.share));
        for summary in &mut summaries {
            let own = summary.mean / means;
            let others = (squares / means / means - own * own).max(0.0);
            summary.scatter.leverage = summary.mean.powi(2) * ((1.0 - own).powi(2) + others) + LEAST_VARIANCE;
            summary.share /= shares;
        }
        summaries
    }
}

impl Summary {
    /// A log-normal share, or 0, with the mean and the variance that were found. The mean's own error widens it.
    fn usage(&self, true_variance: f64) -> Usage {
        let Scatter { noise, freedom, leverage, .. } = self.scatter;
        let variance = true_variance + noise / (freedom + 1.0);
        let variation = variance / self.mean.powi(2);
        let presence = ((1.0 + MOST_VARIATION) / (1.0 + variation)).min(1.0);
        let widened = variance * (1.0 + (variance / noise / PLAIN_CHANGE).powi(2));
        let spread =
            if variation > MOST_VARIATION { MOST_VARIATION } else { widened / leverage }.ln_1p().sqrt().min(1.0);
        let share = self.share / presence / (1.0 + variation.min(MOST_VARIATION)).sqrt();
        let digits = |value: f64| rounded(value) as f32;
        Usage { presence: digits(presence), share: digits(share.min(1.0)), spread: digits(spread) }
    }
}
