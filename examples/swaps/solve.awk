# In place of nurd-solve: the `urd` model by plain EM, from the reads of both orientations. It counts reads.
# usage: nurd-count -a genes.gtf sample.bam | awk -f structure.awk -f solve.awk

$1 == "exon" { reads[$2, $3, $4, $5] += $7 + $8 }
$1 == "end" { ended = 1 }

function solve(gene,    exons, i, j, round, moved, bases, count, next_count, mean, total) {
    exons = cut_exons(gene)
    for (i = 1; i <= isoforms[gene]; i++) {
        count[i] = 1
        for (j = 1; j <= exons; j++) bases[i] += has[i, j] * size[j]
    }
    do {
        for (j = 1; j <= exons; j++) {
            if (!reads[gene, first[j]]) continue
            mean = 0
            for (i in count) mean += has[i, j] * count[i] / bases[i]
            for (i in count) next_count[i] += reads[gene, first[j]] * has[i, j] * count[i] / bases[i] / mean
        }
        moved = total = 0
        for (i in count) {
            moved += (next_count[i] - count[i]) ^ 2
            count[i] = next_count[i] + 0; next_count[i] = 0
            total += count[i] / bases[i]
        }
    } while (moved > 1e-10 && ++round < 10000)
    for (i = 1; i <= isoforms[gene]; i++) print id[gene, i], count[i], total ? 100 * count[i] / bases[i] / total : 0
}

END {
    if (!ended) { print "solve.awk: the stream has no `end` row" > "/dev/stderr"; exit 1 }
    print "transcript_id", "reads", "IsoPct"
    for (gene in isoforms) solve(gene)
}
