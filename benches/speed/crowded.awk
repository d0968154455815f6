# Writes the GTF of one gene with many isoforms. As in Drosophila's Dscam1, each takes one exon from each of several
# arrays, which lie between constant exons.
function exon(size) {
    print "chr1", ".", "exon", start, start + size - 1, ".", "+", ".", "gene_id \"G\"; transcript_id \"T" isoform "\";"
}

BEGIN {
    OFS = "\t"
    arrays = split("12 48 33 2", choices, " ")
    for (isoform = 1; isoform <= isoforms; isoform++) {
        # A prime step visits each combination once.
        combination = isoform * 7919
        border = 1000
        for (array = 1; array <= arrays; array++) {
            start = border
            exon(300)
            start = border + 1000 + combination % choices[array] * 400
            exon(150)
            combination = int(combination / choices[array])
            border += 1000 + choices[array] * 400
        }
        start = border
        exon(800)
    }
}
