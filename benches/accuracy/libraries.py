"""Libraries with known truth, made once and kept in the work folder.

Each is a folder as the referee lays it out: annotation.gtf, truth.tsv and genome.bam.
"""

import csv
import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

SHARED = Path(os.environ.get("SHARED", Path(__file__).resolve().parents[3] / "shared")).resolve()
REFEREE = SHARED / "referee"
SIRV = SHARED / "data/sirv"
Table = list[dict[str, str]]


def parse(text: str) -> Table:
    return list(csv.DictReader(text.splitlines(), delimiter="\t"))


def shell(script: str, folder: Path, *arguments: object) -> str:
    """Returns the script's stdout. Its stderr is shown only if it fails."""
    command = ["bash", "-euo", "pipefail", "-c", script, "-", *map(str, arguments)]
    done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8")
    if done.returncode:
        raise SystemExit(f"accuracy: in {folder}, this failed: {script}\n{done.stderr}")
    return done.stdout


@dataclass(frozen=True)
class Library:
    folder: Path
    genome: Path

    def truth(self) -> Table:
        return parse((self.folder / "truth.tsv").read_text())


@dataclass(frozen=True)
class Work:
    folder: Path

    def prepare(self) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        if not (self.folder / "libraries/single/sorted.bam").exists():
            subprocess.run([REFEREE / "prepare", self.folder], check=True)
        # The peers keep their indexes beside the genome.
        if not (self.folder / "SIRV.fa").exists():
            shutil.copyfile(SIRV / "SIRV.fa", self.folder / "SIRV.fa")

    def referee(self, name: str) -> Library:
        genome = "SIRV.fa" if name.startswith("sirv") else "chr20.fa"
        return Library(self.folder / "libraries" / name, self.folder / genome)

    def simulated(self, options: str) -> Library:
        """True alignments on chr20, from these options of `simulate`."""
        folder = self.folder / "simulated" / options.replace("--", "").replace(" ", "_")
        if not (folder / "genome.bam").exists():
            folder.mkdir(parents=True, exist_ok=True)
            script = """simulate --out . --gtf ../../chr20.gtf --fasta ../../chr20.fa "$@" |
                          samtools view -1 -o part.bam
                        mv part.bam genome.bam"""
            shell(script, folder, *options.split())
        return Library(folder, self.folder / "chr20.fa")

    def spike_in(self, sample: str, annotation: str) -> Library:
        """A real sample with one of the annotations SIRV_C, SIRV_O and SIRV_I."""
        whole = self.referee(f"sirv.{sample}")
        folder = self.folder / "spike-ins" / f"{annotation}.{sample}"
        if not (folder / "truth.tsv").exists():
            folder.mkdir(parents=True, exist_ok=True)
            # Only the exon lines give every isoform's true strand.
            script = """awk '$3 == "exon"' "$1" | gffread -T > annotation.gtf
                        ln -sf "$2"/{genome.bam,reads_1.fq,reads_2.fq,truth.tsv} ."""
            shell(script, folder, SIRV / f"{annotation}.gtf", whole.folder)
        return Library(folder, whole.genome)
