# In place of nurd-lbc: the papers' local curve from levels of 1, from the reads of both orientations.
# usage: nurd-gbc --model mn-urd sample.nurd | awk -f structure.awk -f local-curve.awk | nurd-solve

$1 == "exon" { reads[$2, $3, $4, $5] += $7 + $8 }

$1 == "end" {
    for (gene in isoforms) {
        exons = cut_exons(gene)
        area = bases = 0
        for (j = 1; j <= exons; j++) {
            height[j] = reads[gene, first[j]] / (size[j] * holders[j])
            area += height[j] * size[j]
            bases += size[j]
        }
        split(gene, name, SUBSEP)
        for (j = 1; area && j <= exons; j++) print "lbc", name[1], "exon", first[j], height[j] * bases / area, name[2], name[3]
    }
}

{ print }
