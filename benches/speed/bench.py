#!/usr/bin/env python3
"""Times the commands beside other tools. usage: bench.py WORK [SECTION...]; see docs/performance.md."""

from __future__ import annotations

import os
import sys
from math import isnan
from pathlib import Path

from chart import svg
from inputs import Inputs
from timing import Clock
from workloads import SECTIONS, Row

COLUMNS = ["section", "work", "wall_s", "cpu_s", "peak_MiB", "against", "ratio", "must", "goal", "verdict"]


def verdict(row: Row) -> str:
    if isnan(row.ratio):
        return "FAILED"
    if row.ratio < 0:
        return "too short to time"
    if row.ratio > row.must:
        return "MISSED"
    if not isnan(row.goal):
        return "goal met" if row.ratio <= row.goal else "short of the goal"
    return "" if isnan(row.must) else "met"


def line(section: str, row: Row) -> str:
    def figure(value: float, digits: int = 2) -> str:
        return "" if isnan(value) else f"{value:.{digits}f}"

    timing = [figure(row.timing.wall), figure(row.timing.cpu), figure(row.timing.peak_mib, 0)]
    ratios = [figure(ratio) for ratio in (row.ratio, row.must, row.goal)]
    return "\t".join([section, row.work, *timing, row.against, *ratios, verdict(row)]) + "\n"


def main(work: Path, sections: list[str]) -> None:
    setting = os.environ.get
    annotation = Path(os.environ["ANNOTATION"]).resolve() if setting("ANNOTATION") else None
    libraries = Path(setting("LIBRARIES", work)).resolve()
    inputs = Inputs(work, libraries, annotation, int(setting("PAIRS", "10000000")), int(setting("SEED", "1")))
    clock = Clock(work / "scratch", int(setting("THREADS", len(os.sched_getaffinity(0)))), int(setting("RUNS", "3")))
    # Each section's rows are kept, so that one can be run again without the others.
    kept = {section: inputs.own(f"{section}.tsv") for section in SECTIONS}
    for section in sections:
        rows = "".join(line(section, row) for row in SECTIONS[section](inputs, clock))
        kept[section].parent.mkdir(parents=True, exist_ok=True)
        kept[section].write_text(rows)
        print(rows, end="", flush=True)
        everything = "".join(path.read_text() for path in kept.values() if path.exists())
        records = [dict(zip(COLUMNS, row.split("\t"))) for row in everything.splitlines()]
        (work / "speed.tsv").write_text("\t".join(COLUMNS) + "\n" + everything)
        (work / "speed.svg").write_text(svg(records))
    print(f"wrote {work / 'speed.tsv'} and speed.svg", file=sys.stderr)
    if clock.failed:
        sys.exit(f"failed: {', '.join(clock.failed)}")


if __name__ == "__main__":
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= set(SECTIONS):
        sys.exit(f"{__doc__}\nSections: {' '.join(SECTIONS)}")
    main(Path(sys.argv[1]).resolve(), sys.argv[2:] or list(SECTIONS))
