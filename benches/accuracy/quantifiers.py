"""Runs the quantifiers. The peers' results are kept; ours are made anew in every run, by the commands on PATH."""

import gzip
import tempfile
from array import array
from functools import cache
from pathlib import Path
from threading import Lock

from libraries import REFEREE, Library, Table, parse, shell

REPLICATES = 100
# Peers use all cores, and build indexes that several libraries share.
ONE_PEER = Lock()
# One knot of weight 1 for each kind of curve, so that none is fitted.
FLATTEN = r"""awk '$1 == "isoform" { gene = $3; split($6, exon, "-") }
    $1 == "end" { print "gbc\tbin\t1\t1\nlbc\t" gene "\texon\t" exon[1] "\t1" } 1'"""
COUNT = "nurd-count --threads 1 -a annotation.gtf genome.bam"
OURS = {"nurd": f"{COUNT} | nurd-solve --threads 1", "nurd-flat": f"{COUNT} | {FLATTEN} | nurd-solve --threads 1"}


@cache
def estimate(library: Library, tool: str) -> Table:
    """A table with salmon's columns Name, TPM and NumReads. A peer is named as in the referee's `peers`."""
    if tool in OURS:
        rows = parse(shell(OURS[tool], library.folder))
        return [{"Name": row["transcript_id"], "TPM": row["TPM"], "NumReads": row["expected_count"]} for row in rows]
    path = library.folder / "peers" / f"{tool}.sf"
    if not path.exists() or path.stat().st_size == 0:
        with ONE_PEER:
            shell(
                'nice -n 15 "$1" "$2" . "$3"; test -s "$4"',
                library.folder,
                REFEREE / "peers",
                library.genome,
                tool,
                path,
            )
    return parse(path.read_text())


def column(library: Library, tool: str, name: str) -> dict[str, float]:
    return {row["Name"]: float(row[name]) for row in estimate(library, tool)}


def read_replicates(folder: Path) -> dict[str, list[float]]:
    names = gzip.decompress((folder / "aux_info/bootstrap/names.tsv.gz").read_bytes()).decode().split()
    values = array("d", gzip.decompress((folder / "aux_info/bootstrap/bootstraps.gz").read_bytes()))
    return {name: list(values[index :: len(names)]) for index, name in enumerate(names)}


def replicates(library: Library, tool: str) -> dict[str, list[float]]:
    """Each isoform's inferential replicates, from `nurd` or `salmon-genome`."""
    if tool == "nurd":
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch) / "out"
            shell(OURS[tool] + ' --bootstraps "$1" --salmon "$2"', library.folder, REPLICATES, folder)
            return read_replicates(folder)
    script = """[ -d bootstraps ] && exit
        nice -n 15 "${SALMON2:-salmon}" quant -a genome.bam --annotation annotation.gtf --numBootstraps "$1" -o part
        mv part bootstraps"""
    shell(script, library.folder, REPLICATES)
    return read_replicates(library.folder / "bootstraps")
