"""Turns the sheet and the Makefile's variables into the files in OUT/plan that rules.mk depends on.

make can neither name a file with a space in it nor notice a changed option. So each step's arguments go into a
file of their own, which is written only when they change.
"""

import os
import shlex
import sys
from pathlib import Path

from sheet import Sample, SheetError, read_sheet, sample_names, sample_table


def update(path: Path, text: str) -> None:
    content = os.fsencode(text)
    if not path.exists() or path.read_bytes() != content:
        draft = path.with_name(".draft")
        draft.write_bytes(content)
        draft.replace(path)


def set_arguments(*arguments: str) -> str:
    """A line of shell, after which "$@" stands for the arguments."""
    return f"set -- {shlex.join(arguments)}\n"


def words(variable: str) -> list[str]:
    return shlex.split(os.environ[variable])


def plan_count(out: Path, stem: str, sample: Sample, annotation: Path) -> None:
    plan = out / "plan" / f"{stem}.count"
    line = set_arguments(*words("COUNT"), "--sample", sample.name, "-a", str(annotation), *map(str, sample.lanes))
    inputs = [annotation, *sample.lanes]
    missing = [path for path in inputs if not path.is_file()]
    if not missing:
        update(plan, f"{line}# Modified at {[path.stat().st_mtime_ns for path in inputs]}\n")
        return
    # Alignments may be archived once they are counted.
    stream = out / "streams" / f"{stem}.nurd"
    is_counted = stream.exists() and plan.exists() and stream.stat().st_mtime_ns >= plan.stat().st_mtime_ns
    if not (is_counted and plan.read_bytes().startswith(os.fsencode(line))):
        raise SheetError(f"sample {sample.name}: no file {missing[0]}")


def main() -> None:
    out = Path(os.environ["OUT"])
    samples = read_sheet(Path(os.environ["SHEET"]))
    (out / "plan").mkdir(parents=True, exist_ok=True)
    for stem, sample in samples.items():
        plan_count(out, stem, sample, Path(os.environ["ANNOTATION"]).resolve())
    update(out / "plan/fit", set_arguments("--model", os.environ["MODEL"], *words("FIT")))
    update(out / "plan/salmon", set_arguments("--bootstraps", os.environ["BOOTSTRAPS"]))
    update(out / "plan/report", set_arguments(*(f"--gene={gene}" for gene in words("GENES"))))
    update(out / "plan/stems", " ".join(samples))
    update(out / "plan/names", sample_names(samples))
    update(out / "samples.tsv", sample_table(samples))


if __name__ == "__main__":
    try:
        main()
    except (SheetError, OSError) as error:
        sys.exit(str(error))
