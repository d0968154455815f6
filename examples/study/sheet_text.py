"""Splits a sample sheet's text into titled cells, however it was saved."""

from __future__ import annotations

import csv
import re
import sys
from collections.abc import Iterator
from pathlib import Path

SAMPLE_TITLE = re.compile(r"sample([ _]?(id|name))?", re.IGNORECASE)
ALIGNMENTS = re.compile(r"\.(bam|sam|cram)\b", re.IGNORECASE)
# Such as mouse #12 or a colour: as likely a first cell as a comment.
NUMBERED = re.compile(r"#(\d|[0-9A-Fa-f]{6}\b)")
Cells = list[tuple[str, str]]


class SheetError(Exception):
    """A fault in the sheet or the settings, worded for whoever wrote it."""


def read_rows(sheet: Path) -> Iterator[tuple[int, Cells]]:
    """Each row below the header: its line, and its cells with their titles."""
    try:
        lines = sheet.read_text(encoding="utf-8-sig").split("\n")
        for delimiter in "\t,;":
            if header := find_header(lines, delimiter):
                yield from rows_below(sheet, lines, delimiter, *header)
                return
    except (UnicodeDecodeError, csv.Error):
        raise SheetError(f'{sheet}: not UTF-8 text; save it as "CSV UTF-8"') from None
    raise SheetError(f"{sheet}: no header with a column `sample`, in cells parted by tabs, commas or semicolons")


def record_at(lines: list[str], start: int, delimiter: str) -> tuple[list[str], int]:
    """The cells of the row that starts there, and the index after its last line: past the end if a quote is open."""
    rest = (lines[index] + "\n" if index < len(lines) else "\n" for index in range(start, len(lines) + 1))
    reader = csv.reader(rest, delimiter=delimiter, skipinitialspace=True)
    try:
        return [cell.strip() for cell in next(reader)], start + reader.line_num
    except csv.Error:
        # A cell has grown past the reader's limit.
        if reader.line_num > 1:
            return [], len(lines) + 1
        raise


def as_titles(cells: list[str]) -> list[str]:
    return [" ".join(cell.lstrip("#").split()) for cell in cells]


def find_header(lines: list[str], delimiter: str) -> tuple[list[str], int] | None:
    """The titles, and the index of the line after them."""
    for start in range(len(lines)):
        cells, end = record_at(lines, start, delimiter)
        if end <= len(lines) and any(map(SAMPLE_TITLE.fullmatch, as_titles(cells))):
            return as_titles(cells), end
    return None


def rows_below(
    sheet: Path, lines: list[str], delimiter: str, titles: list[str], end: int
) -> Iterator[tuple[int, Cells]]:
    while end < len(lines):
        start, text = end, lines[end].lstrip(" ")
        at = f"{sheet}, line {start + 1}"
        if text.startswith("#"):
            end += 1
            has_cells = len(titles) == 1 or delimiter in text.rstrip(delimiter)
            if has_cells and NUMBERED.match(text):
                raise SheetError(f"{at}: the row starts with #; remove it, or put its first cell in quotes to use it")
            if has_cells and as_titles(text.split(delimiter)) != titles:
                print(f"{at}: skipped, as it starts with #", file=sys.stderr)
            continue
        row, end = record_at(lines, start, delimiter)
        # A note may have several lines, but none that looks like a row.
        inner = [line for cell in row if "\n" in cell for line in cell.split("\n")]
        if end > len(lines) or any(
            line.count(delimiter) >= len(titles) - 1 or ALIGNMENTS.search(line) for line in inner
        ):
            raise SheetError(f"{at}: a quote is not closed")
        if any(row[len(titles) :]):
            raise SheetError(f"{at}: the row has more cells than the header")
        # A spreadsheet quotes a comment that has a comma in it.
        is_comment = len(titles) > 1 and text.startswith('"#') and not any(row[1:])
        if any(row) and as_titles(row) != titles and not is_comment:
            yield start + 1, list(zip(titles, row + [""] * len(titles)))
