"""The study's design, from the settings GROUP and COVARIATES: a table for switches.R and for the report."""

import re
import shlex
import unicodedata

from sheet import Sample, table_text, trait_titles
from sheet_text import SheetError

# As R, pandas and spreadsheets write a value that is missing.
MISSING = re.compile(r"NA|NaN|nan|N/A|#[A-Z/0]+[!?]?")


def design_table(samples: dict[str, Sample], group: str, covariates: str, bootstraps: str) -> str:
    """Empty without a group. Refuses what could not be tested, before any work is done."""
    if not group:
        if covariates:
            raise SheetError("COVARIATES needs GROUP, the column whose groups are compared")
        return ""
    known = trait_titles(samples)
    listed = [covariates] if covariates in known else shlex.split(covariates.replace(",", " "))
    titles = list(dict.fromkeys(title_among(known, name) for name in [group, *listed]))
    rows = [
        [sample.name, *(value(sample, title) for title in titles), f"salmon/{stem}"] for stem, sample in samples.items()
    ]
    for title in titles:
        check_spellings(samples, title)
    groups = {row[1] for row in rows}
    if len(groups) < 2:
        raise SheetError(f"all samples have the same {titles[0]}, so there is nothing to compare")
    if len(groups) == len(rows):
        raise SheetError(f"each sample has another {titles[0]}, but the test needs a group with two samples or more")
    if bootstraps in ("0", "1"):
        raise SheetError("the test of GROUP needs replicates: leave BOOTSTRAPS at its default")
    return table_text([["sample", *titles, "folder"], *rows])


def title_among(known: list[str], name: str) -> str:
    matching = [name] if name in known else [title for title in known if title.lower() == name.lower()]
    if len(matching) != 1:
        raise SheetError(f"the sheet has no column {name!r} with values; it has: {', '.join(known) or 'none'}")
    return matching[0]


def check_spellings(samples: dict[str, Sample], title: str) -> None:
    """`trt` beside `Trt.` would be one more group. Case alone may be meant, as in the genotypes Aa and AA."""
    spellings: dict[str, str] = {}
    for sample in samples.values():
        own = value(sample, title)
        folded = unicodedata.normalize("NFKC", own).rstrip(".")
        other = spellings.setdefault(folded if len(folded) <= 2 else folded.casefold(), own)
        if other != own:
            raise SheetError(
                f"sample {sample.name} has {title} {own!r}, and another {other!r}: spell them alike or apart"
            )


def value(sample: Sample, title: str) -> str:
    values = [value for value in sample.traits.get(title, ()) if not MISSING.fullmatch(value)]
    if len(values) != 1:
        raise SheetError(f"sample {sample.name} has {'several values' if values else 'no value'} in column {title}")
    return values[0]
