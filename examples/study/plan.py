"""Turns the sheet and the settings into the files in OUT/plan that the steps of both workflows depend on.

make can neither name a file with a space in it nor notice a changed option. So each step's arguments go into a
file of their own, which is written only when they change.
"""

import os
import shlex
import sys
from collections.abc import Mapping
from pathlib import Path

from design import design_table
from sheet import Sample, read_sheet, sample_names, sample_table
from sheet_text import SheetError

Settings = Mapping[str, str]
# Two samples cannot show how much of their difference is chance.
FEWEST_POOLED = 3


def update(path: Path, text: str) -> None:
    content = os.fsencode(text)
    if not path.exists() or path.read_bytes() != content:
        draft = path.with_name(".draft")
        draft.write_bytes(content)
        draft.replace(path)


def set_arguments(*arguments: str) -> str:
    """A line of shell, after which "$@" stands for the arguments."""
    return f"set -- {shlex.join(arguments)}\n"


def count_plan(settings: Settings, stem: str, sample: Sample) -> str:
    """The arguments of nurd-count, and the times of the files that they name."""
    sources = [Path(settings["ANNOTATION"]).resolve(), *sample.lanes]
    arguments = [*shlex.split(settings["COUNT"]), "--sample", sample.name, "-a", *map(str, sources)]
    if settings["REFERENCE"] and any(lane.suffix.lower() not in (".bam", ".sam") for lane in sample.lanes):
        sources.append(Path(settings["REFERENCE"]).resolve())
        arguments += ["--reference", str(sources[-1])]
    line = set_arguments(*arguments)
    times = [path.stat().st_mtime_ns if path.is_file() else None for path in sources]
    if None not in times:
        return f"{line}# Modified at {times}\n"

    # Alignments may be archived once they are counted, as long as nothing else changes.
    problem = f"sample {sample.name}: no file {sources[times.index(None)]}"
    stream, plan = Path(settings["OUT"], "streams", f"{stem}.nurd"), Path(settings["OUT"], "plan", f"{stem}.count")
    if not (stream.exists() and plan.exists() and stream.stat().st_mtime_ns >= plan.stat().st_mtime_ns):
        raise SheetError(problem)
    earlier = os.fsdecode(plan.read_bytes())
    if not earlier.startswith(line):
        raise SheetError(f"{problem}; it must be counted again, as its files or options have changed")
    for path, now, then in zip(sources, times, earlier[earlier.rindex("[") + 1 : -2].split(", ")):
        if now not in (None, int(then)):
            raise SheetError(f"{problem}; it must be counted again, as {path} has changed")
    return earlier


def is_on(settings: Settings, name: str) -> bool:
    """Snakemake reads `yes` and `no` in a file of settings as True and False."""
    answer = {"yes": True, "true": True, "no": False, "false": False}.get(settings[name].lower())
    if answer is None:
        raise SheetError(f"{name} is {settings[name]!r}, but must be yes or no")
    return answer


def is_default_model(settings: Settings) -> bool:
    """The others are the papers', which know no fates, tracks or pool."""
    return settings["MODEL"] in ("", "fragment", "long")


def extras(settings: Settings) -> list[str]:
    """The patterns of each sample's results that not every study has."""
    if is_on(settings, "TRACKS") and not is_default_model(settings):
        raise SheetError(f"TRACKS needs the model fragment or long, not {settings['MODEL']}")
    tracks = ["tracks/{}.observed.bedGraph", "tracks/{}.fitted.bedGraph"] if is_on(settings, "TRACKS") else []
    return ["fates/{}.tsv", *tracks] if is_default_model(settings) else []


def write_plan(settings: Settings) -> None:
    """Takes the Makefile's settings, all of them. Writes nothing if one is refused."""
    samples = read_sheet(Path(settings["SHEET"]))
    design = design_table(samples, settings["GROUP"], settings["COVARIATES"], settings["BOOTSTRAPS"])
    by_group = ["--groups", "plan/design", "--switches", "switches.tsv"] if design else []
    model = ["--model", settings["MODEL"]] if settings["MODEL"] else []
    is_pooled = is_on(settings, "POOL") and is_default_model(settings) and len(samples) >= FEWEST_POOLED
    files = {f"plan/{stem}.count": count_plan(settings, stem, sample) for stem, sample in samples.items()} | {
        "plan/fit": set_arguments(*model, *shlex.split(settings["FIT"])),
        "plan/pool": " ".join(sorted(samples)) if is_pooled else "",
        "plan/salmon": set_arguments("--bootstraps", settings["BOOTSTRAPS"]),
        "plan/report": set_arguments(*by_group, *(f"--gene={gene}" for gene in shlex.split(settings["GENES"]))),
        "plan/design": design,
        "plan/switches.R": Path(__file__).with_name("switches.R").read_text(),
        "plan/stems": " ".join(samples),
        "plan/extras": " ".join(pattern.format(stem) for pattern in extras(settings) for stem in samples),
        "plan/names": sample_names(samples),
        "samples.tsv": sample_table(samples),
    }
    Path(settings["OUT"], "plan").mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        update(Path(settings["OUT"], name), text)


if __name__ == "__main__":
    try:
        write_plan(os.environ)
    except (SheetError, OSError) as error:
        sys.exit(str(error))
