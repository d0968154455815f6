# Tests which isoforms change their share of their gene between groups, with limma. docs/study.md has the method.
#
#   Rscript switches.R design.tsv annotation.tsv > switches.tsv
#
# The design has a header and a row for each sample: its name, its group, any covariates, and its salmon folder.

Sys.setenv(TZ = "UTC") # Else readr asks systemd for the time zone, and warns where there is none.
for (package in c("limma", "edgeR", "tximport", "jsonlite", "readr")) {
  if (!requireNamespace(package, quietly = TRUE)) stop("the test needs the R package ", package, call. = FALSE)
}

# These packages print their progress to stdout, where the table goes.
quietly <- function(call) {
  utils::capture.output(value <- suppressMessages(call))
  value
}

read_text <- function(path) {
  read.delim(path, quote = "", colClasses = "character", na.strings = character(), check.names = FALSE)
}

# Counts that follow TPM, so that a sample's own effective lengths are in them. They are divided by the overdispersion
# that the replicates show, which takes weight from isoforms that the reads cannot tell apart.
read_isoforms <- function(folders) {
  read <- quietly(tximport::tximport(file.path(folders, "quant.sf"), "salmon",
    txOut = TRUE, dropInfReps = TRUE, countsFromAbundance = "lengthScaledTPM"
  ))
  overdispersion <- quietly(edgeR::catchSalmon(folders))$annotation$Overdispersion
  if (anyNA(overdispersion)) stop("the salmon folders have no inferential replicates, or no fragments", call. = FALSE)
  list(counts = read$counts / overdispersion, tpm = read$abundance)
}

# Whole numbers are labels, as of patients or batches, if samples share them and they repeat or run from 1 up.
as_covariate <- function(values, title) {
  numbers <- suppressWarnings(as.numeric(values))
  sizes <- table(values)
  is_label <- !all(is.finite(numbers)) || all(numbers %% 1 == 0) && length(sizes) <= length(values) / 2 &&
    (min(sizes) > 1 || max(numbers) == length(sizes))
  kind <- if (is_label) paste("a label with", length(sizes), "values") else "a number"
  message("switches: ", title, " is taken as ", kind)
  if (is_label) outer(values, unique(values)[-1], "==") + 0 else numbers
}

# A column for each group, and then those of the covariates.
design_matrix <- function(group, covariates = list()) {
  of_groups <- outer(group, levels(group), "==") + 0
  columns <- do.call(cbind, c(list(of_groups), Map(as_covariate, covariates, names(covariates))))
  if (qr(columns)$rank < ncol(columns)) {
    stop("the groups cannot be told from the covariates, or one covariate from another: leave one out", call. = FALSE)
  }
  if (nrow(columns) == ncol(columns)) stop("there are too few samples for so many covariates", call. = FALSE)
  colnames(columns) <- paste0("column", seq_len(ncol(columns)))
  columns
}

# The isoforms with enough fragments, in genes that have two of them. `gene` holds whole numbers.
testable <- function(counts, gene, group) {
  counts <- edgeR::DGEList(unname(counts), genes = data.frame(row = seq_along(gene), gene))
  counts <- counts[edgeR::filterByExpr(counts, group = group, min.count = 5, min.total.count = 10), ]
  is_paired <- counts$genes$gene %in% counts$genes$gene[duplicated(counts$genes$gene)]
  normalised <- get0("normLibSizes", asNamespace("edgeR"), ifnotfound = edgeR::calcNormFactors)
  if (any(is_paired)) normalised(counts)[is_paired, ]
}

# Simes' p-value for "in none of the columns", for each row.
simes <- function(p) apply(p, 1, function(row) min(sort(row) * length(row) / seq_along(row)))

# Each isoform's p-value and its gene's, for a difference between any two groups; NA where it was not tested.
test_usage <- function(counts, gene, group, design) {
  result <- data.frame(isoform = rep(NA_real_, length(gene)), gene = NA_real_)
  counts <- testable(counts, gene, group)
  if (is.null(counts)) return(result)
  pairs <- utils::combn(nlevels(group), 2)
  contrasts <- apply(pairs, 2, function(pair) replace(numeric(ncol(design)), pair, c(-1, 1)))
  fit <- quietly(edgeR::voomLmFit(counts, design))
  tested <- quietly(limma::diffSplice(limma::contrasts.fit(fit, contrasts), geneid = "gene"))
  result$isoform[tested$genes$row] <- simes(tested$p.value)
  result$gene <- simes(tested$gene.F.p.value)[match(gene, tested$gene.genes$gene)]
  result
}

# Each isoform's mean percentage of its gene, over those samples of each group that have the gene.
usage_by_group <- function(tpm, gene, group) {
  percent <- 100 * tpm / rowsum(tpm, gene, reorder = FALSE)[gene, , drop = FALSE]
  mean_of <- function(samples) rowMeans(percent[, samples, drop = FALSE], na.rm = TRUE)
  round(do.call(cbind, lapply(split(seq_along(group), group), mean_of)), 2)
}

# The two groups that differ most for each isoform, in the order of the design, and by how much.
largest_change <- function(usage) {
  pairs <- utils::combn(ncol(usage), 2)
  changes <- usage[, pairs[2, ], drop = FALSE] - usage[, pairs[1, ], drop = FALSE]
  largest <- max.col(ifelse(is.na(changes), -1, abs(changes)), ties.method = "first")
  data.frame(
    change = round(changes[cbind(seq_along(largest), largest)], 2),
    from = colnames(usage)[pairs[1, largest]], to = colnames(usage)[pairs[2, largest]]
  )
}

switches <- function(design, annotation) {
  group <- factor(design[[2]], unique(design[[2]]))
  columns <- design_matrix(group, as.list(design)[-c(1, 2, ncol(design))])
  isoforms <- read_isoforms(design[[ncol(design)]])
  if (nrow(isoforms$tpm) != nrow(annotation)) stop("the salmon folders come from another annotation", call. = FALSE)
  gene <- match(annotation$gene_id, unique(annotation$gene_id))

  p <- test_usage(isoforms$counts, gene, group, columns)
  gene_padj <- p.adjust(p$gene[!duplicated(gene)], "BH")
  tested <- na.omit(gene_padj)
  message("switches: ", sum(tested < 0.05), " of ", length(tested), " tested genes change at 5% FDR")
  usage <- usage_by_group(isoforms$tpm, gene, group)
  change <- largest_change(usage)
  colnames(usage) <- paste0("usage_", colnames(usage))
  table <- data.frame(annotation[c("transcript_id", "gene_id", "symbol", "biotype")], usage, change,
    isoform_padj = signif(p.adjust(p$isoform, "BH"), 3), gene_padj = signif(gene_padj[gene], 3),
    check.names = FALSE, row.names = NULL
  )
  table[order(p$gene, gene, p$isoform, -abs(change$change)), ]
}

if (sys.nframe() == 0) {
  arguments <- commandArgs(trailingOnly = TRUE)
  if (length(arguments) != 2) stop("usage: Rscript switches.R design.tsv annotation.tsv > switches.tsv", call. = FALSE)
  write.table(switches(read_text(arguments[1]), read_text(arguments[2])), sep = "\t", quote = FALSE, row.names = FALSE)
}
