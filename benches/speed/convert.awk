# Writes a stream's isoforms as gff3, refFlat, genePred or bed, in one or more copies.
BEGIN { FS = OFS = "\t" }

$1 == "isoform" {
    exons = split($6, border, /[-,]/) / 2
    first = border[1] - 1
    last = border[2 * exons]
    starts = ends = sizes = offsets = ""
    for (i = 1; i < 2 * exons; i += 2) {
        starts = starts (border[i] - 1) ","
        ends = ends border[i + 1] ","
        sizes = sizes (border[i + 1] - border[i] + 1) ","
        offsets = offsets (border[i] - 1 - first) ","
    }
    for (copy = 1; copy <= copies; copy++) {
        suffix = copy == 1 ? "" : "_copy" copy
        id = $2 suffix
        gene = $3 suffix
        contig = $4 suffix
        if (format == "refFlat") print gene, id, contig, $5, first, last, last, last, exons, starts, ends
        if (format == "genePred") print id, contig, $5, first, last, last, last, exons, starts, ends, 0, gene
        if (format == "bed") print contig, first, last, id, 0, $5, last, last, 0, exons, sizes, offsets
        if (format != "gff3") continue
        if (!rows++) print "##gff-version 3"
        print contig, ".", "mRNA", first + 1, last, ".", $5, ".", "ID=" id ";Parent=" gene
        for (i = 1; i < 2 * exons; i += 2) print contig, ".", "exon", border[i], border[i + 1], ".", $5, ".", "Parent=" id
    }
}
