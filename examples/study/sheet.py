"""Reads a sample sheet, for the Makefile and the Snakefile alike."""

import csv
import hashlib
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

SAMPLE_TITLE = re.compile(r"sample([ _]?(id|name))?", re.IGNORECASE)
FILE_TITLE = re.compile(r"(bam|sam|file|path|alignment)s?([ _]?(file|path|name))?[ _]?\d*", re.IGNORECASE)
PLAIN_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,99}")


class SheetError(Exception):
    """A fault in the sheet, worded for whoever wrote it."""


@dataclass
class Sample:
    name: str
    lanes: list[Path] = field(default_factory=list)
    # The values of the sheet's other columns, such as the condition.
    traits: dict[str, set[str]] = field(default_factory=dict)


def read_sheet(sheet: Path) -> dict[str, Sample]:
    """The samples in the sheet's order, by the stem of their result files."""
    samples: dict[str, Sample] = {}
    listed: dict[Path, int] = {}
    for line, cells in read_rows(sheet):
        name = next(cell for title, cell in cells if SAMPLE_TITLE.fullmatch(title))
        files = [cell for title, cell in cells if FILE_TITLE.fullmatch(title)] or [f"{name}.bam"]
        if not name or not any(files):
            raise SheetError(f"{sheet}, line {line}: the row has no {'file' if name else 'sample name'}")
        if not name.isprintable():
            raise SheetError(f"{sheet}, line {line}: the name {name!r} holds a tab, line break or hidden character")
        sample = samples.setdefault(name, Sample(name))
        for file in filter(None, files):
            lane = (sheet.parent / (Path(file).expanduser() if file.startswith("~/") else file)).resolve()
            if lane in listed:
                raise SheetError(f"{sheet}, line {line}: {file} is already on line {listed[lane]}")
            listed[lane] = line
            sample.lanes.append(lane)
        for title, cell in cells:
            if title and cell and not SAMPLE_TITLE.fullmatch(title) and not FILE_TITLE.fullmatch(title):
                sample.traits.setdefault(title, set()).add(" ".join(cell.split()))
    if not samples:
        raise SheetError(f"{sheet}: no samples below the header")
    spellings = Counter(name.lower() for name in samples)
    return {file_stem(name, spellings[name.lower()] > 1): sample for name, sample in samples.items()}


def read_rows(sheet: Path) -> Iterator[tuple[int, list[tuple[str, str]]]]:
    """Each row below the header: its line, and its cells with their titles."""
    try:
        text = sheet.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise SheetError(f'{sheet}: not UTF-8 text; save it as "CSV UTF-8"') from None
    for delimiter in "\t,;":
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
        for index, (_, header) in enumerate(rows):
            titles = [" ".join(title.lstrip("#").split()) for title in header]
            if not any(map(SAMPLE_TITLE.fullmatch, titles)):
                continue
            for line, row in rows[index + 1 :]:
                is_comment = len(row) == 1 < len(titles) and row[0].startswith("#")
                if any(row[len(titles) :]):
                    raise SheetError(f"{sheet}, line {line}: the row has more cells than the header")
                if any(row) and row != header and not is_comment:
                    yield line, list(zip(titles, row + [""] * len(titles)))
            return
    raise SheetError(f"{sheet}: no header with a column `sample`, in cells parted by tabs, commas or semicolons")


def file_stem(name: str, differs_only_in_case: bool) -> str:
    """The name itself, if make, the shell and any file system can take it; else a likeness that is just as unique."""
    # tximport takes any path with "genes" in it for a gene table.
    if PLAIN_NAME.fullmatch(name) and "genes" not in name and not differs_only_in_case:
        return name
    likeness = re.findall(r"[A-Za-z0-9]+", name[:60].replace("genes", "Genes"))
    return "_".join([*likeness, hashlib.sha256(name.encode()).hexdigest()[:8]])


def sample_names(samples: dict[str, Sample]) -> str:
    return "".join(f"{sample.name}\n" for sample in samples.values())


def sample_table(samples: dict[str, Sample]) -> str:
    """One row per sample, for R. Where its lanes differ in a column, the cell lists their values."""
    titles = list(dict.fromkeys(title for sample in samples.values() for title in sample.traits))
    rows = [["sample", "stem", *titles]]
    for stem, sample in samples.items():
        rows.append([sample.name, stem, *(",".join(sorted(sample.traits.get(title, ()))) for title in titles)])
    return "".join("\t".join(row) + "\n" for row in rows)
