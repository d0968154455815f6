"""Reads a sample sheet, for the Makefile and the Snakefile alike."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from sheet_text import SAMPLE_TITLE, Cells, SheetError, read_rows

FILE_TITLE = re.compile(
    r"(genome[ _]?)?(bam|sam|cram|file|path|alignment)s?([ _]?(file|path|name))?[ _]?\d*", re.IGNORECASE
)
# The columns that describe a lane and not its sample, as sequencing centres, the SRA and nf-core name them.
LANE_TITLE = re.compile(
    r"(lane|run|flow_?cell|read_?group|rg|fastq|fq|read|r(?=[12])|tech(nical)?_?rep(licate)?|md5|checksum)"
    r"(s|sum|_?(id|name|number|accession|date|file|path))?_?\d*"
    r"|(transcriptome_)?ba[mi](_index)?|percent_mapped|seq_(platform|center)|avg(spot)?len(gth)?|bases|bytes|spots"
)
PLAIN_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,99}")
FORMULA = re.compile(r'"|[=@].|[+-](?![0-9.]*$)')


@dataclass
class Sample:
    name: str
    lanes: list[Path] = field(default_factory=list)
    # The sheet's other columns, such as the condition: each value with its first line. Only a lane's may have several.
    traits: dict[str, dict[str, int]] = field(default_factory=dict)


def read_sheet(sheet: Path) -> dict[str, Sample]:
    """The samples in the sheet's order, by the stem of their result files."""
    samples: dict[str, Sample] = {}
    listed: dict[Path, int] = {}
    for line, cells in read_rows(sheet):
        at = f"{sheet}, line {line}"
        naming = next(pair for pair in cells if SAMPLE_TITLE.fullmatch(pair[0]))
        name = naming[1]
        files = [(title, cell) for title, cell in cells if FILE_TITLE.fullmatch(title)] or [("", beside(sheet, name))]
        if not name or not any(file for _, file in files):
            raise SheetError(f"{at}: the row has no {'file' if name else 'sample name'}")
        if not name.isprintable():
            raise SheetError(f"{at}: the name {name!r} holds a tab, line break or hidden character")
        sample = samples.setdefault(name, Sample(name))
        add_traits(sample, [pair for pair in cells if pair is not naming], line, at)
        # nf-core repeats a sample's one file on the row of each lane.
        for title, file in files:
            if file and (lane := locate(sheet, title, file)) not in sample.lanes:
                if lane in listed:
                    raise SheetError(f"{at}: {file} is already on line {listed[lane]}")
                listed[lane] = line
                sample.lanes.append(lane)
    if not samples:
        raise SheetError(f"{sheet}: no samples below the header")
    spellings = Counter(name.lower() for name in samples)
    return {file_stem(name, spellings[name.lower()] > 1): sample for name, sample in samples.items()}


def add_traits(sample: Sample, cells: Cells, line: int, at: str) -> None:
    for title, cell in cells:
        if not title or not cell or FILE_TITLE.fullmatch(title):
            continue
        values = sample.traits.setdefault(title, {})
        values.setdefault(" ".join(cell.split()), line)
        if len(values) > 1 and not LANE_TITLE.fullmatch(re.sub(r"[ .-]", "_", title.lower())):
            (first, first_line), (second, _) = values.items()
            raise SheetError(
                f"{at}: sample {sample.name} has {title} {second!r} here, but {first!r} on line {first_line}. "
                f"If these are two samples, give them two names; if they are lanes of one, remove that column"
            )


def beside(sheet: Path, name: str) -> str:
    is_cram = (sheet.parent / f"{name}.cram").exists() and not (sheet.parent / f"{name}.bam").exists()
    return f"{name}.cram" if is_cram else f"{name}.bam"


def locate(sheet: Path, title: str, file: str) -> Path:
    path, folder = Path(file).expanduser() if file.startswith("~/") else Path(file), sheet.parent
    # nf-core writes its sheet into its results, with paths from the folder above them in which it was started.
    if title.lower() == "genome_bam" and len(path.parts) > 1:
        folder = next((above for above in sheet.absolute().parents if (above / path.parts[0]).is_dir()), folder)
    return (folder / path).resolve()


def file_stem(name: str, differs_only_in_case: bool) -> str:
    """The name itself, if make, the shell and any file system can take it; else a likeness that is just as unique."""
    # tximport takes any path with "genes" in it for a gene table.
    if PLAIN_NAME.fullmatch(name) and "genes" not in name and not differs_only_in_case:
        return name
    likeness = re.findall(r"[A-Za-z0-9]+", name[:60].replace("genes", "Genes"))
    return "_".join([*likeness, hashlib.sha256(name.encode()).hexdigest()[:8]])


def table_text(rows: Iterable[Iterable[str]]) -> str:
    """TSV in which a spreadsheet runs no formula, by the rule of the commands' tables."""
    return "".join("\t".join(f"'{cell}" if FORMULA.match(cell) else cell for cell in row) + "\n" for row in rows)


def sample_names(samples: dict[str, Sample]) -> str:
    return "".join(f"{sample.name}\n" for sample in samples.values())


def trait_titles(samples: dict[str, Sample]) -> list[str]:
    return list(dict.fromkeys(title for sample in samples.values() for title in sample.traits))


def sample_table(samples: dict[str, Sample]) -> str:
    """One row per sample, for R. Where its lanes differ in a column, the cell lists their values."""
    titles = trait_titles(samples)
    rows = [["sample", "stem", *titles]]
    for stem, sample in samples.items():
        rows.append([sample.name, stem, *(",".join(sorted(sample.traits.get(title, ()))) for title in titles)])
    return table_text(rows)
