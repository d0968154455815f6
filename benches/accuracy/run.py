#!/usr/bin/env python3
"""Measures the accuracy of the commands on PATH beside other quantifiers, and prints a TSV table for each section.

Libraries and the peers' results are made once and kept in WORK. That needs `simulate` on PATH, the referee in $SHARED
(by default ../shared) with the tools that its README lists, and salmon 2 as `salmon` or $SALMON2.

Errors are the referee's metrics, in percent. `nurd-flat` is the default model with flat curves. `nurd_ratio` is the
geometric mean of our errors over the row's, without `wrong_major`: below 1, we are better.
"""

import argparse
from pathlib import Path

from headline import referee
from libraries import Work
from simulated import biases, depths, intervals, protocols, shifts
from spike_ins import annotations, folds

SECTIONS = {it.__name__: it for it in (referee, annotations, folds, shifts, biases, protocols, intervals, depths)}


def main() -> None:
    listing = "\n".join(f"  {name:12} {section.__doc__}" for name, section in SECTIONS.items())
    parser = argparse.ArgumentParser(
        description=__doc__, epilog=f"sections:\n{listing}", formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("work", type=Path, metavar="WORK")
    parser.add_argument("sections", nargs="*", metavar="SECTION", help="by default, all")
    options = parser.parse_args()
    if unknown := set(options.sections) - SECTIONS.keys():
        parser.error(f"no such section: {', '.join(sorted(unknown))}")
    work = Work(options.work.resolve())
    work.prepare()
    for name in options.sections or SECTIONS:
        print(f"# {name}: {SECTIONS[name].__doc__}")
        for index, row in enumerate(SECTIONS[name](work)):
            if index == 0:
                print(*row, sep="\t")
            print(*(f"{it:.3f}" if isinstance(it, float) else it for it in row.values()), sep="\t", flush=True)
        print()


if __name__ == "__main__":
    main()
