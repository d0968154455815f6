# In place of nurd-gbc: the papers' global curve, from the reads of both orientations.
# usage: nurd-count -a genes.gtf sample.bam | awk -f global-curve.awk | nurd-solve --model gn-urd

BEGIN { FS = OFS = "\t" }

$1 == "bin" { reads[$2, $3] += $4 + $5; total[$2] += $4 + $5 }

# New rows go before `end`. A stream that was cut has none, and so stays cut.
$1 == "end" {
    for (gene in total) {
        if (total[gene] < 100) continue
        genes++
        for (bin = 1; bin <= 10; bin++) sum[bin] += 10 * reads[gene, bin] / total[gene]
    }
    for (bin = 1; bin <= 10; bin++) print "gbc", "bin", bin, genes ? sum[bin] / genes : 1
}

{ print }
