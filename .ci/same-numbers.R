# Follows the R lines of docs/study.md, and compares what they loaded with nurd-matrix's tables.
ours <- function(name) as.matrix(read.delim(file.path("results/matrices", name), row.names = 1, check.names = FALSE))
same <- function(theirs, name, within = 0) {
  expected <- ours(name)
  stopifnot(identical(dim(theirs), dim(expected)), max(abs(theirs[rownames(expected), ] - expected)) <= within + 1e-9)
}
stopifnot(identical(dim(ours("isoforms.counts.tsv")), c(65L, 8L)), all(colSums(ours("isoforms.counts.tsv")) > 2000))

same(isoforms$counts, "isoforms.counts.tsv")
same(isoforms$abundance, "isoforms.tpm.tsv")
same(genes$counts, "genes.counts.tsv")
same(genes$abundance, "genes.tpm.tsv")
same(summed$counts, "genes.counts.tsv", within = 0.006)
same(assay(replicated, "counts"), "isoforms.counts.tsv")
same(assay(replicated, "abundance"), "isoforms.tpm.tsv")
same(caught$counts, "isoforms.counts.tsv")
stopifnot(identical(unname(unlist(tx2gene[1, c("symbol", "biotype")])), c("C1orf127", "retained_intron")))

# tximeta took the folders for no transcriptome that it knows.
stopifnot(startsWith(metadata(replicated)$quantInfo$index_seq_hash, "nurd-"), is.null(metadata(replicated)$txomeInfo))
replicates <- simplify2array(as.list(assays(replicated))[paste0("infRep", 1:30)])
stopifnot(diag(cor(apply(replicates, 1:2, mean), caught$counts)) > 0.99)
stopifnot(apply(replicates, 1:2, sd)[caught$counts > 20] > 0)
stopifnot(is.finite(caught$annotation$Overdispersion), max(caught$annotation$Overdispersion) > 1)

# The three tests agree on the changes of the deep genes' main isoforms, but for a common factor.
deep <- names(which(rowMeans(caught$counts) > 200))
changes <- cbind(
  by_deseq2[tx2gene$gene_id[match(deep, tx2gene$transcript_id)], "log2FoldChange"],
  mcols(by_swish)[deep, "log2FC"], by_edger$table[deep, "logFC"]
)
stopifnot(length(deep) >= 4, cor(changes) > 0.9)

# switches.tsv has each isoform once, best first, with the means of the matrices' percentages.
switches <- read.delim("results/switches.tsv", row.names = 1)
stopifnot(setequal(rownames(switches), tx2gene$transcript_id), !is.unsorted(switches$gene_padj, na.rm = TRUE))
tested <- switches[!is.na(switches$gene_padj), ]
usage <- function(group) rowMeans(ours("isoforms.percent.tsv")[rownames(tested), samples$dex == group])
stopifnot(c("MTOR", "TARDBP") %in% tested$symbol, tested$gene_padj > 0.05, tested$from == "untrt")
stopifnot(abs(tested$usage_trt - usage("trt")) < 0.011, abs(tested$change - (usage("trt") - usage("untrt"))) < 0.021)
