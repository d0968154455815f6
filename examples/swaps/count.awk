# In place of nurd-count: a stream with the papers' exon counts and bins, from `isoform` rows and SAM text.
# usage: samtools view sample.bam | awk -f structure.awk -f count.awk isoforms.tsv - | nurd-solve

BEGIN { print "nurd", 1; window = 1000 }

FNR == NR { print; next }

# Lists each exon under the windows of the genome that it touches.
function index_exons(    gene, name, exons, j, w) {
    for (gene in isoforms) {
        split(gene, name, SUBSEP)
        siblings[name[1]] += isoforms[gene]
        exons = cut_exons(gene)
        for (j = 1; j <= exons; j++) {
            owner[++all] = gene; gene_id[all] = name[1]; contig[all] = name[2]; strand[all] = name[3]
            from[all] = first[j]; to[all] = first[j] + size[j] - 1
            offset[all] = bases[gene]; bases[gene] += size[j]
            for (w = int(from[all] / window); w <= int(to[all] / window); w++) near[name[2], w] = near[name[2], w] " " all
        }
    }
}

function flagged(bit) { return int($2 / bit) % 2 }

function last_base(    cigar, position) {
    position = $4 - 1
    for (cigar = $6; match(cigar, /[0-9]+[MDN=X]/); cigar = substr(cigar, RSTART + RLENGTH))
        position += substr(cigar, RSTART, RLENGTH - 1)
    return position
}

FNR == 1 { index_exons() }

# Headers, and reads that are unmapped, secondary, failed, supplementary or multi-mapped.
/^@/ || flagged(4) || flagged(256) || flagged(512) || flagged(2048) || /\tNH:i:([2-9]|1[0-9])/ { next }

{
    mapped++
    five_prime = flagged(16) ? last_base() : $4
    for (k = split(near[$3, int(five_prime / window)], found, " "); k > 0; k--) {
        e = found[k]
        if (five_prime < from[e] || five_prime > to[e]) continue
        antisense = (flagged(16) + flagged(128) + (strand[e] == "-")) % 2
        reads[e, antisense]++
        place = offset[e] + five_prime - from[e]
        if (strand[e] == "-") place = bases[owner[e]] - 1 - place
        if (siblings[gene_id[e]] == 1) binned[gene_id[e], int(10 * place / bases[owner[e]]) + 1, antisense]++
    }
}

END {
    print "meta", "reads", mapped + 0
    for (e = 1; e <= all; e++) print "exon", gene_id[e], contig[e], strand[e], from[e], to[e], reads[e, 0] + 0, reads[e, 1] + 0
    for (g in siblings)
        for (bin = 1; siblings[g] == 1 && bin <= 10; bin++) print "bin", g, bin, binned[g, bin, 0] + 0, binned[g, bin, 1] + 0
    print "end"
}
