# Shared by the swaps that need gene structures: reads `isoform` rows, and cuts a gene into the papers' exons.
# A gene is its id, contig and strand, joined by SUBSEP. It has isoforms[gene] isoforms, named id[gene, i].

BEGIN { FS = OFS = "\t" }

$1 == "isoform" {
    gene = $3 SUBSEP $4 SUBSEP $5
    id[gene, ++isoforms[gene]] = $2
    structure[gene, isoforms[gene]] = $6
}

# Returns the number of exons. Exon j starts at first[j], has size[j] bases, and lies in holders[j] isoforms;
# has[i, j] tells whether isoform i is one of them.
function cut_exons(gene,    i, j, k, n, ends, at, border, borders, seen, exons) {
    for (i = 1; i <= isoforms[gene]; i++) {
        n = split(structure[gene, i], ends, /[-,]/)
        for (k = 1; k <= n; k++) {
            at = ends[k] + (k % 2 == 0)
            if (seen[at]++) continue
            for (j = ++borders; j > 1 && border[j - 1] > at; j--) border[j] = border[j - 1]
            border[j] = at
        }
    }
    for (k = 1; k < borders; k++) {
        j = exons + 1
        first[j] = border[k]; size[j] = border[k + 1] - border[k]; holders[j] = 0
        for (i = 1; i <= isoforms[gene]; i++) holders[j] += has[i, j] = covers(structure[gene, i], first[j])
        if (holders[j]) exons++
    }
    return exons
}

function covers(exon_list, position,    k, ends) {
    for (k = split(exon_list, ends, /[-,]/); k > 0; k -= 2) if (ends[k - 1] <= position && position <= ends[k]) return 1
    return 0
}
