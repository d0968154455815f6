# True and false calls of R's tests of isoform usage, on a simulated study. docs/study.md has the result.
#
#   ../shared/referee/study chr20.fa chr20.gtf STUDY nurd
#   Rscript benches/switches.R STUDY nurd
#
# The second argument names the quantification, as the first command does. A package that is missing is an error;
# further arguments choose among limma, edgeR, edgeR-Simes, DRIMSeq and swish.

here <- dirname(sub("--file=", "", grep("^--file=", commandArgs(), value = TRUE)))
source(file.path(gsub("~+~", " ", here, fixed = TRUE), "../examples/study/switches.R"))

by_simes <- function(p, gene) {
  tested <- !is.na(p)
  sapply(split(p[tested], gene[tested]), function(p) unname(simes(rbind(p))))
}

# In later versions, edgeR's diffSplice() takes the place of diffSpliceDGE(), and needs no estimateDisp().
by_edger <- function(counts, gene, group, old_name, new_name) {
  counts <- testable(counts, gene, group)
  design <- model.matrix(~group)
  if (exists("diffSplice.DGEGLM", asNamespace("edgeR"))) {
    tested <- limma::diffSplice(edgeR::glmQLFit(counts, design), geneid = "gene")
  } else {
    tested <- edgeR::diffSpliceDGE(edgeR::glmQLFit(edgeR::estimateDisp(counts, design), design), geneid = "gene")
  }
  setNames(c(tested[[old_name]], tested[[new_name]]), tested$gene.genes$gene)
}

# Each takes the divided counts, each isoform's gene as a number, the groups and the salmon folders. It gives p-values,
# named by gene.
tests <- list(
  # The workflows' own function.
  limma = function(counts, gene, group, ...) {
    setNames(test_usage(counts, gene, group, design_matrix(group))$gene, gene)[!duplicated(gene)]
  },
  edgeR = function(counts, gene, group, ...) by_edger(counts, gene, group, "gene.p.value", "gene.F.p.value"),
  `edgeR-Simes` = function(counts, gene, group, ...) {
    by_edger(counts, gene, group, "gene.Simes.p.value", "gene.simes.p.value")
  },
  DRIMSeq = function(counts, gene, group, ...) {
    kept <- testable(counts, gene, group)
    ids <- lapply(kept$genes, as.character)
    counts <- data.frame(gene_id = ids$gene, feature_id = ids$row, kept$counts)
    samples <- data.frame(sample_id = colnames(kept$counts), group)
    design <- model.matrix(~group)
    data <- DRIMSeq::dmPrecision(DRIMSeq::dmDSdata(counts, samples), design = design)
    found <- DRIMSeq::results(DRIMSeq::dmTest(DRIMSeq::dmFit(data, design = design), coef = 2))
    setNames(found$pvalue, found$gene_id)
  },
  # It takes the replicates themselves, and tests isoforms only.
  swish = function(counts, gene, group, folders) {
    samples <- data.frame(files = file.path(folders, "quant.sf"), names = basename(folders), group)
    data <- fishpond::labelKeep(fishpond::scaleInfReps(tximeta::tximeta(samples, skipMeta = TRUE), quiet = TRUE))
    S4Vectors::mcols(data)$gene_id <- as.character(gene)
    data <- fishpond::isoformProportions(data[S4Vectors::mcols(data)$keep, ], quiet = TRUE)
    found <- S4Vectors::mcols(fishpond::swish(data, "group", quiet = TRUE))
    by_simes(found$pvalue, found$gene_id)
  }
)

# In five studies of 2,000 genes, whose counts are negative binomial and alike in two groups of four.
false_calls_without_change <- function(test) {
  sum(sapply(1:5, function(seed) {
    set.seed(seed)
    gene <- rep(1:2000, sample(2:6, 2000, replace = TRUE))
    counts <- matrix(rnbinom(8 * length(gene), mu = exp(rnorm(length(gene), 4, 1.5)), size = 1 / 0.3^2), ncol = 8)
    sum(p.adjust(quietly(test(counts, gene, gl(2, 4))), "BH") < 0.05, na.rm = TRUE)
  }))
}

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
    p <- sort(quietly(tests[[test]](read_isoforms(folders)$counts, match(genes, unique(genes)), group, folders)))
    is_true <- moved[unique(genes)[as.integer(names(p))]] > 1e-4
    is_called <- p.adjust(p, "BH") < 0.05
    # The changed genes that stand before the list becomes one tenth false.
    ranked <- max(0, cumsum(is_true)[cumsum(!is_true) <= 0.1 * seq_along(is_true)])
    writeLines(paste(test, against, sum(is_called & is_true), sum(is_called & !is_true), ranked, sep = "\t"))
  }
  # swish needs replicates, and DRIMSeq would take ten minutes.
  if (!test %in% c("swish", "DRIMSeq")) {
    writeLines(paste(test, "nothing", 0, false_calls_without_change(tests[[test]]), 0, sep = "\t"))
  }
}
