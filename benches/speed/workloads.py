"""The sections of the benchmark. Each times its jobs and their peers together, and gives their ratios."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from math import nan
from pathlib import Path

from inputs import FORMATS, Inputs, Library, copies_of, quote
from timing import Clock, Job, Timing

SALMON = os.environ.get("SALMON", "salmon")
SAMPLES = int(os.environ.get("SAMPLES", "100"))


@dataclass(frozen=True)
class Row:
    work: str
    timing: Timing = Timing()
    against: str = ""
    ratio: float = nan
    must: float = nan
    goal: float = nan


def compared(times: dict[str, Timing], work: str, peer: str, must: float = nan, goal: float = nan) -> Row:
    return Row(work, times[work], peer, times[work].wall / times[peer].wall, must, goal)


def on(library: Library, template: str, cores: int = 0) -> Job:
    command = template.format(gtf=quote(library.annotation), bam=quote(library.bam))
    return Job(command, (library.annotation, library.bam), cores)


def on_stream(stream: Path, command: str, cores: int = 0) -> Job:
    return Job(f"{command} {quote(stream)}", (stream,), cores)


COUNT = "nurd-count -a {gtf} {bam}"
PIPE = COUNT + " | nurd-solve"
READ = "samtools view -c -@ $(nproc) {bam}"
FEATURE_COUNTS = "featureCounts -T $(nproc) -p --countReadPairs -s 2 -a {gtf} -o counts {bam}"
SALMON_QUANT = SALMON + " quant -a {bam} --annotation {gtf} -l A -p $(nproc) -o salmon"


def counted(inputs: Inputs, library: Library) -> Path:
    return inputs.fresh("counts.nurd", on(library, COUNT).command)


def table(inputs: Inputs, clock: Clock) -> Iterator[Row]:
    """The pipe in each of its forms, beside reading the file."""
    whole, grouped, cram = inputs.whole(), inputs.whole(grouped=True), inputs.cram()
    stream = counted(inputs, whole)
    jobs = {
        "read": on(whole, READ),
        "sorted BAM": on(whole, PIPE),
        "featureCounts": on(whole, FEATURE_COUNTS),
        "four stages": on(whole, COUNT + " | nurd-gbc | nurd-lbc | nurd-solve"),
        "stored stream": on_stream(stream, "nurd-solve"),
        "samtools view": on(whole, "samtools view {bam}"),
        "SAM piped in": on(whole, "samtools view {bam} | nurd-count -a {gtf} | nurd-solve"),
        "name-grouped BAM": on(grouped, PIPE),
        "read, CRAM": on(cram, READ),
        "CRAM": on(cram, PIPE),
    }
    times = clock.best(jobs)
    yield compared(times, "sorted BAM", "read", 1.9, 1.4)
    yield compared(times, "sorted BAM", "featureCounts", 1.0, 0.5)
    yield compared(times, "SAM piped in", "samtools view", 1.6, 1.3)
    yield compared(times, "name-grouped BAM", "read", 2.3, times["sorted BAM"].wall / times["read"].wall)
    yield compared(times, "four stages", "sorted BAM", 1.3, 1.15)
    yield compared(times, "stored stream", "read", 0.7, 0.4)
    yield compared(times, "CRAM", "read, CRAM", 1.5, 1.2)
    yield Row("the stream's size", against="1 MB", ratio=stream.stat().st_size / 1e6, must=130, goal=80)
    peak = times["sorted BAM"].peak_mib
    yield Row("peak memory", Timing(peak_mib=peak), "1 MiB", peak, 350, 200)
    yield from (compared(times, name, "read") for name, job in jobs.items() if "nurd-" not in job.command)


def peers(inputs: Inputs, clock: Clock) -> Iterator[Row]:
    """Other quantifiers, and the papers' model."""
    whole, grouped = inputs.whole(), inputs.whole(grouped=True)
    others = {
        "StringTie": on(whole, "stringtie -e --rf -p $(nproc) -G {gtf} -o out.gtf {bam}"),
        "salmon, grouped": on(grouped, SALMON_QUANT),
        "papers' model": on(whole, PIPE + " --model mn-urd"),
        "papers' model, exons only": on(whole, COUNT + " --exons-only | nurd-solve --model mn-urd"),
    }
    times = clock.best(others | {"NURD": on(whole, PIPE)})
    yield from (compared(times, name, "NURD") for name in others)


def depth(inputs: Inputs, clock: Clock) -> Iterator[Row]:
    """Growth with the reads."""
    for factor, library in [(0.4, inputs.thinned(0.4)), (1, inputs.whole()), (4, inputs.whole(4))]:
        name = f"{factor * inputs.pairs / 1e6:g} million pairs"
        yield compared(clock.best({"read": on(library, READ), name: on(library, PIPE)}), name, "read")


def genes(inputs: Inputs, clock: Clock) -> Iterator[Row]:
    """Growth with the annotation, on the same reads."""
    bam = inputs.thinned(0.01).bam
    libraries = {copies: Library(inputs.annotation_as("refFlat", copies=copies), bam) for copies in (1, 3, 10)}
    times = clock.best({f"{copies} x annotation": on(library, PIPE) for copies, library in libraries.items()})
    yield from (compared(times, name, "1 x annotation") for name in times)


def threads(inputs: Inputs, clock: Clock) -> Iterator[Row]:
    """Each stage on one core and on two, and the serial share that follows by Amdahl's law."""
    whole = inputs.whole()
    counts = counted(inputs, whole)
    with_global = inputs.fresh("global.nurd", f"nurd-gbc {quote(counts)}")
    with_local = inputs.fresh("local.nurd", f"nurd-lbc {quote(with_global)}")
    stages = {
        "whole pipe": on(whole, PIPE),
        "nurd-count": on(whole, COUNT),
        "nurd-gbc": on_stream(counts, "nurd-gbc"),
        "nurd-lbc": on_stream(with_global, "nurd-lbc"),
        "nurd-solve": on_stream(with_local, "nurd-solve"),
    }
    for name, job in stages.items():
        one, two = clock.best({f"{name} on {n}": Job(job.command, job.inputs, n) for n in (1, 2)}).values()
        serial = min(max(2 * two.wall / one.wall - 1, 0), 1)
        yield Row(f"{name}, two cores", two, "one core", two.wall / one.wall, must=1 / 1.7)
        yield Row(f"{name}, serial share", Timing(serial * one.wall), "one core", serial)


def size(inputs: Inputs, _: Clock) -> Iterator[Row]:
    """The bytes of each kind of row."""
    stream = inputs.fresh("local.nurd", on(inputs.whole(), COUNT).command + " 2> /dev/null | nurd-lbc")
    program = "{ rows[$1]++; bytes[$1] += length + 1 } END { for (kind in rows) print bytes[kind], rows[kind], kind }"
    lines = subprocess.run(["awk", program, stream], capture_output=True, text=True, check=True).stdout.splitlines()
    total = stream.stat().st_size
    for held, rows, kind in sorted(((int(a), int(b), c) for a, b, c in map(str.split, lines)), reverse=True):
        yield Row(f"{kind}: {rows} rows, {held} bytes", against="all bytes", ratio=held / total)


def startup(inputs: Inputs, clock: Clock) -> Iterator[Row]:
    """About 1,000 reads, with the whole annotation in each format."""
    bam = inputs.thinned(500 / inputs.pairs).bam
    jobs = {
        kind + ending: on(Library(inputs.annotation_as(kind, gzipped=bool(ending)), bam), PIPE)
        for kind in FORMATS
        for ending in ("", ".gz")
    }
    times = clock.best(jobs | {"featureCounts": on(Library(inputs.whole().annotation, bam), FEATURE_COUNTS)})
    yield from (compared(times, name, "featureCounts") for name in jobs)


def wide(inputs: Inputs, clock: Clock) -> Iterator[Row]:
    """Other kinds of library, and each option, at a tenth of the depth."""
    ordinary = inputs.variant("ordinary", "--multi-mapped 0.03")
    libraries = {
        "ordinary": ordinary,
        "single reads": inputs.variant("single", "--single-end --unstranded --read-length 75"),
        "shuffled": inputs.shuffled(ordinary),
        "30% multi-mapped": inputs.variant("multi-mapped", "--multi-mapped 0.3"),
        "30% multi-mapped, no NH": inputs.without_nh(inputs.variant("multi-mapped", "--multi-mapped 0.3")),
        "one deep gene": inputs.tenth("deep", "--genes 1"),
        "3,000 isoforms in a gene": inputs.crowded(3000),
    }
    jobs = {name: on(library, PIPE) for name, library in libraries.items()}
    jobs["--ignore-duplicates"] = on(ordinary, COUNT + " --ignore-duplicates | nurd-solve")
    options = ["--genes", "--details details.tsv", "--salmon salmon", "--no-length-correction"]
    options += ["--fates fates.tsv", "--tracks tracks", "--annotation"]
    options += [f"--model {model}" for model in ("urd", "gn-urd", "ln-urd", "mn-urd", "mn-urd --iterations 5")]
    times = clock.best(jobs | {option: on(ordinary, f"{PIPE} {option}") for option in options})
    yield from (compared(times, name, "ordinary") for name in times)


def study(inputs: Inputs, clock: Clock) -> Iterator[Row]:
    """The commands that take many samples, each with the whole annotation and a hundredth of the depth."""
    stream = counted(inputs, inputs.thinned(0.01))
    result = inputs.fresh("result.tsv", f"nurd-solve {quote(stream)}")
    streams, results = (" ".join(map(quote, copies_of(path, SAMPLES))) for path in (stream, result))
    commands = {"nurd-merge": streams, "nurd-matrix": results, "nurd-report": streams, "nurd-pool": streams}
    targets = {"nurd-report": (0.5 * SAMPLES, 0.2 * SAMPLES), "nurd-pool": (SAMPLES, 0.5 * SAMPLES)}
    jobs = {f"{name}, {SAMPLES} samples": Job(f"{name} {files}", (stream, result)) for name, files in commands.items()}
    times = clock.best(jobs | {"solving one": on_stream(stream, "nurd-solve")})
    yield from (compared(times, job, "solving one", *targets.get(name, ())) for name, job in zip(commands, jobs))


def pool(inputs: Inputs, clock: Clock) -> Iterator[Row]:
    """Pooling samples as deep as the main library."""
    stream = counted(inputs, inputs.whole())
    name, streams = f"nurd-pool, {SAMPLES} deep samples", " ".join(map(quote, copies_of(stream, SAMPLES)))
    times = clock.best({name: Job(f"nurd-pool {streams}", (stream,)), "solving one": on_stream(stream, "nurd-solve")})
    yield compared(times, name, "solving one", SAMPLES, 0.5 * SAMPLES)


def bootstraps(inputs: Inputs, clock: Clock) -> Iterator[Row]:
    """100 replicates, as the time that they add to a run."""
    grouped = inputs.whole(grouped=True)
    stream = counted(inputs, inputs.whole())
    jobs = {
        "no replicates": on_stream(stream, "nurd-solve --salmon salmon"),
        "100 replicates": on_stream(stream, "nurd-solve --salmon salmon --bootstraps 100"),
        "salmon": on(grouped, SALMON_QUANT),
        "salmon, 100 replicates": on(grouped, SALMON_QUANT + " --numBootstraps 100"),
    }
    without, with_them, salmon, salmon_with_them = clock.best(jobs).values()
    times = {"100 bootstraps": with_them.beyond(without), "salmon's": salmon_with_them.beyond(salmon)}
    yield compared(times, "100 bootstraps", "salmon's", 0.5, 0.2)


SECTIONS: dict[str, Callable[[Inputs, Clock], Iterator[Row]]] = {
    section.__name__: section
    for section in (table, peers, depth, genes, threads, size, startup, wide, study, pool, bootstraps)
}
