"""The sections on real reads: two samples each of three mixes of the SIRV spike-ins."""

import math
from itertools import combinations, product
from statistics import mean, median

from libraries import Library, Work
from quantifiers import column, estimate
from sections import Rows, Values, averaged, in_parallel, scorer

MIXES = [[f"mix{mix}_{replicate}" for replicate in (1, 2)] for mix in (1, 2, 3)]
SAMPLES = [sample for mix in MIXES for sample in mix]
TOOLS = ("nurd", "nurd-flat", "salmon", "salmon-bias", "salmon-genome-bias", "kallisto")
# About half a fragment in these samples. It keeps an estimate of zero finite on a log scale.
LEAST_TPM = 10.0


def annotations(work: Work) -> Rows:
    """SIRV with false isoforms (O) and missing ones (I). `absent` is the percentage of fragments on false ones."""

    def errors(library: Library, tool: str) -> Values:
        counts, truth = column(library, tool, "NumReads"), library.truth()
        present = [row for row in truth if row["transcript_id"] in counts]
        absent = counts.keys() - {row["transcript_id"] for row in truth}
        scores = scorer()(present, estimate(library, tool))
        share = 100 * sum(counts[name] for name in absent) / sum(counts.values())
        return {"absent": share, "usage": scores["usage"], "tpm_error": scores["tpm_error"]}

    for annotation in ("SIRV_C", "SIRV_O", "SIRV_I"):
        libraries = [work.spike_in(sample, annotation) for sample in SAMPLES]
        found = list(in_parallel(lambda library: {tool: errors(library, tool) for tool in TOOLS}, libraries))
        for tool in TOOLS:
            yield {"annotation": annotation, "tool": tool, **averaged([one[tool] for one in found])}


def folds(work: Work) -> Rows:
    """Errors of log2 fold changes between two samples: of one mix, where there are none, and of different mixes."""

    def log_errors(sample: str) -> dict[str, list[float]]:
        library = work.spike_in(sample, "SIRV_C")
        copies = sorted((row["transcript_id"], float(row["copies"])) for row in library.truth())
        tpms = {tool: column(library, tool, "TPM") for tool in TOOLS}
        return {tool: [math.log2(max(tpms[tool][name], LEAST_TPM) / true) for name, true in copies] for tool in TOOLS}

    logs = dict(zip(SAMPLES, in_parallel(log_errors, SAMPLES)))
    between = [pair for one, other in combinations(MIXES, 2) for pair in product(one, other)]
    for name, pairs in (("replicates", [(first, second) for first, second in MIXES]), ("mixes", between)):
        for tool in TOOLS:
            errors = []
            for first, second in pairs:
                differences = [a - b for a, b in zip(logs[first][tool], logs[second][tool])]
                errors += [abs(difference - median(differences)) for difference in differences]
            twofold = 100 * mean(error > 1 for error in errors)
            yield {"between": name, "tool": tool, "median": median(errors), "mean": mean(errors), "twofold": twofold}
