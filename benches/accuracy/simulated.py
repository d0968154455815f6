"""The sections on simulated libraries."""

from collections import defaultdict
from statistics import geometric_mean, mean, median, quantiles
from typing import NamedTuple

from libraries import Library, Work
from quantifiers import column, estimate, replicates
from sections import Rows, Values, averaged, in_parallel, scorer

# `wrong_major` rests on a handful of genes and is often zero in thin libraries, so ratios leave it out.
STEADY_METRICS = ("counts", "mard", "usage", "tpm_error")
SHIFT_PEERS = ("salmon", "salmon-bias", "kallisto", "rsem-rspd")


class Case(NamedTuple):
    scenario: str
    options: str = ""
    seeds: int = 1

    def libraries(self, work: Work) -> list[Library]:
        options = f"--scenario {self.scenario} {self.options}".strip()
        return [work.simulated(f"{options} --seed {seed}") for seed in range(1, self.seeds + 1)]


def compare(work: Work, cases: list[Case], tools: tuple[str, ...]) -> Rows:
    def errors(case: Case) -> dict[str, Values]:
        libraries = case.libraries(work)
        return {tool: averaged([scorer()(one.truth(), estimate(one, tool)) for one in libraries]) for tool in tools}

    for case, found in zip(cases, in_parallel(errors, cases)):
        for tool, values in found.items():
            ratio = geometric_mean(found["nurd"][metric] / values[metric] for metric in STEADY_METRICS)
            yield {"scenario": case.scenario, "options": case.options, "tool": tool, **values, "nurd_ratio": ratio}


def depths(work: Work) -> Rows:
    """Errors by depth. The thin libraries are the mean of three seeds."""
    cases = [
        Case(scenario, f"--fragments {fragments}", 3 if fragments < 100_000 else 1)
        for fragments in (10_000, 100_000, 1_000_000, 5_000_000)
        for scenario in ("uniform", "realistic")
    ]
    return compare(work, cases, ("nurd", "nurd-flat", "salmon-genome"))


def protocols(work: Work) -> Rows:
    """Errors under other read and fragment lengths. No tool is told the fragment length of single reads."""
    pairs = ("--fragment-length 180", "--fragment-length 400", "--read-length 50", "--read-length 150", "--unstranded")
    singles = [f"--single-end --read-length 75 --fragment-length {length}" for length in (150, 400)]
    cases = [Case("realistic", options) for options in (*pairs, *singles)]
    cases += [Case("uniform", options) for options in singles]
    return compare(work, cases, ("nurd", "salmon-genome"))


def biases(work: Work) -> Rows:
    """Errors under biases that are not of the model's own form."""
    cases = [Case(scenario) for scenario in ("five-prime", "hump", "patchy")]
    return compare(work, cases, ("nurd", "nurd-flat", "salmon-genome", "salmon-genome-bias"))


def shifts(work: Work) -> Rows:
    """Genes with 100 fragments where an isoform seems to shift by over 10 points between intact and degraded RNA."""
    pair, tools = [work.referee("uniform"), work.referee("degraded")], ("nurd", *SHIFT_PEERS)
    genes = defaultdict(list)
    for row in pair[0].truth():
        genes[row["gene_id"]].append(row["transcript_id"])
    truths = [{row["transcript_id"]: float(row["fragments"]) for row in library.truth()} for library in pair]
    judged = [
        ids for ids in genes.values() if len(ids) > 1 and min(sum(map(t.__getitem__, ids)) for t in truths) >= 100
    ]

    def percentages(library: Library) -> dict[str, Values]:
        tpms = {tool: column(library, tool, "TPM") for tool in tools}
        return {
            tool: {name: 100 * tpm[name] / (sum(tpm[other] for other in ids) or 1) for ids in judged for name in ids}
            for tool, tpm in tpms.items()
        }

    intact, degraded = in_parallel(percentages, pair)
    for tool in tools:
        largest = [max(abs(intact[tool][name] - degraded[tool][name]) for name in ids) for ids in judged]
        yield {"tool": tool, "genes": len(judged), "shifted": sum(x > 10 for x in largest), "mean_shift": mean(largest)}


def intervals(work: Work) -> Rows:
    """How often the central 95% of the replicates hold the true count, for isoforms with 20 fragments or more."""

    def coverage(library: Library, tool: str) -> Values:
        drawn, found = replicates(library, tool), []
        for row in library.truth():
            if (true := float(row["fragments"])) >= 20:
                low, *_, high = quantiles(drawn[row["transcript_id"]], n=40)
                # Counts are whole numbers, and estimates are not.
                found.append((true < low - 0.5, true > high + 0.5, (high - low) / true))
        below, above, widths = zip(*found)
        missed = {"truth_below": 100 * mean(below), "truth_above": 100 * mean(above)}
        return {"covered": 100 - sum(missed.values()), **missed, "median_width": 100 * median(widths)}

    def both_tools(scenario: str) -> dict[str, Values]:
        libraries = [work.simulated(f"--scenario {scenario} --replicate {replicate}") for replicate in (1, 2)]
        return {tool: averaged([coverage(one, tool) for one in libraries]) for tool in ("nurd", "salmon-genome")}

    scenarios = ("uniform", "degraded", "realistic")
    for scenario, found in zip(scenarios, in_parallel(both_tools, scenarios)):
        yield from ({"scenario": scenario, "tool": tool, **values} for tool, values in found.items())
