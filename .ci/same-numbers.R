# Follows the R lines of docs/study.md, and compares what they loaded with nurd-matrix's tables.
ours <- function(name) as.matrix(read.delim(file.path("results/matrices", name), row.names = 1, check.names = FALSE))
same <- function(theirs, name, within = 0) {
  expected <- ours(name)
  stopifnot(identical(dim(theirs), dim(expected)), max(abs(theirs[rownames(expected), ] - expected)) <= within + 1e-9)
}
stopifnot(identical(dim(ours("isoforms.counts.tsv")), c(69L, 6L)), all(colSums(ours("isoforms.counts.tsv")) > 30000))

same(isoforms$counts, "isoforms.counts.tsv")
same(isoforms$abundance, "isoforms.tpm.tsv")
same(genes$counts, "genes.counts.tsv")
same(genes$abundance, "genes.tpm.tsv")
# quant.sf may hold more digits than the table.
same(replicated$counts, "isoforms.counts.tsv", within = 0.006)
same(replicated$abundance, "isoforms.tpm.tsv", within = 0.006)
same(caught$counts, "isoforms.counts.tsv", within = 0.006)

stopifnot(length(replicated$infReps) == 6)
for (sample in 1:6) {
  replicates <- replicated$infReps[[sample]]
  stopifnot(identical(dim(replicates), c(69L, 30L)), cor(rowMeans(replicates), replicated$counts[, sample]) > 0.99)
  stopifnot(all(apply(replicates, 1, sd)[replicated$counts[, sample] > 20] > 0))
}
stopifnot(all(is.finite(caught$annotation$Overdispersion)), max(caught$annotation$Overdispersion) > 1)
stopifnot(sum(changed$table$FDR < 0.05) > 20)
