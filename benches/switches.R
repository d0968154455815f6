# True and false calls of R's tests of isoform usage, on a simulated study. docs/study.md has the result.
#
#   ../shared/referee/study chr20.fa chr20.gtf STUDY nurd
#   Rscript benches/switches.R STUDY nurd
#
# The second argument names the quantification, as the first command does. A package that is missing is an error;
# further arguments choose among edgeR, edgeR-Simes, limma, DRIMSeq and swish.

here <- dirname(sub("--file=", "", grep("^--file=", commandArgs(), value = TRUE)))
source(file.path(gsub("~+~", " ", here, fixed = TRUE), "../examples/study/switches.R"))

by_simes <- function(p, gene) {
  tested <- !is.na(p)
  sapply(split(p[tested], gene[tested]), function(p) unname(simes(rbind(p))))
}

# Each takes the salmon folders, each isoform's gene as a number, and the groups. It gives p-values, named by gene.
tests <- list(
  # The workflows' own function.
  edgeR = function(folders, gene, group) {
    p <- test_usage(read_isoforms(folders)$counts, gene, group, design_matrix(group))
    setNames(p$gene, gene)[!duplicated(gene)]
  },
  `edgeR-Simes` = function(folders, gene, group) {
    by_simes(test_usage(read_isoforms(folders)$counts, gene, group, design_matrix(group))$isoform, gene)
  },
  limma = function(folders, gene, group) {
    counts <- testable(read_isoforms(folders)$counts, gene, group)
    tested <- limma::diffSplice(edgeR::voomLmFit(counts, model.matrix(~group)), geneid = "gene")
    setNames(tested$gene.F.p.value[, 2], tested$gene.genes$gene)
  },
  # On the same counts as the others.
  DRIMSeq = function(folders, gene, group) {
    kept <- testable(read_isoforms(folders)$counts, gene, group)
    ids <- lapply(kept$genes, as.character)
    counts <- data.frame(gene_id = ids$gene, feature_id = ids$row, kept$counts)
    samples <- data.frame(sample_id = colnames(kept$counts), group)
    design <- model.matrix(~group)
    data <- DRIMSeq::dmPrecision(DRIMSeq::dmDSdata(counts, samples), design = design)
    found <- DRIMSeq::results(DRIMSeq::dmTest(DRIMSeq::dmFit(data, design = design), coef = 2))
    setNames(found$pvalue, found$gene_id)
  },
  # It takes the replicates themselves, and tests isoforms only.
  swish = function(folders, gene, group) {
    samples <- data.frame(files = file.path(folders, "quant.sf"), names = basename(folders), group)
    data <- fishpond::labelKeep(fishpond::scaleInfReps(tximeta::tximeta(samples, skipMeta = TRUE), quiet = TRUE))
    S4Vectors::mcols(data)$gene_id <- as.character(gene)
    data <- fishpond::isoformProportions(data[S4Vectors::mcols(data)$keep, ], quiet = TRUE)
    found <- S4Vectors::mcols(fishpond::swish(data, "group", quiet = TRUE))
    by_simes(found$pvalue, found$gene_id)
  }
)

arguments <- commandArgs(trailingOnly = TRUE)
if (length(arguments) < 2) stop("usage: Rscript benches/switches.R STUDY nurd [TEST...]", call. = FALSE)
truth <- read.delim(file.path(arguments[1], "control1/truth.tsv"))
share <- function(level) level / pmax(ave(level, truth$gene_id, FUN = sum), 1e-300)
moved <- tapply(abs(share(truth$treated) - share(truth$control)), truth$gene_id, sum) / 2

cat("test\tagainst\ttrue\tfalse\tranked\n")
for (test in if (length(arguments) > 2) arguments[-(1:2)] else names(tests)) {
  for (against in c("treated", "degraded")) {
    group <- factor(rep(c("control", against), each = 4), c("control", against))
    folders <- file.path(arguments[1], arguments[2], against, paste0(group, 1:4))
    genes <- truth$gene_id[match(read_text(file.path(folders[1], "quant.sf"))$Name, truth$transcript_id)]
    set.seed(1)
    p <- sort(quietly(tests[[test]](folders, match(genes, unique(genes)), group)))
    is_true <- moved[unique(genes)[as.integer(names(p))]] > 1e-4
    is_called <- p.adjust(p, "BH") < 0.05
    # The changed genes that stand before the list becomes one tenth false.
    ranked <- max(0, cumsum(is_true)[cumsum(!is_true) <= 0.1 * seq_along(is_true)])
    writeLines(paste(test, against, sum(is_called & is_true), sum(is_called & !is_true), ranked, sep = "\t"))
  }
}
