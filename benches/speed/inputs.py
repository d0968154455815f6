"""Makes each input once, and keeps it."""

from __future__ import annotations

import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from shlex import quote as quote_text

from timing import SHELL

FORMATS = ["gtf", "gff3", "refFlat", "genePred", "bed"]


def quote(path: Path) -> str:
    return quote_text(str(path))


def made(path: Path, command: str) -> Path:
    """The file that holds a command's output. One that was cut short does not get the name."""
    if not path.exists():
        print(f"making {path}", file=sys.stderr)
        path.parent.mkdir(parents=True, exist_ok=True)
        part = path.with_name(path.name + ".part")
        with part.open("wb") as out:
            subprocess.run([*SHELL, command], stdout=out, check=True)
        part.rename(path)
    return path


@dataclass(frozen=True)
class Library:
    annotation: Path
    bam: Path


@dataclass(frozen=True)
class Inputs:
    work: Path
    libraries: Path
    annotation: Path | None
    pairs: int
    seed: int

    def simulated(self, folder: Path, options: str, *, grouped: bool = False) -> Library:
        simulate = f"simulate --out {quote(folder)} --scenario realistic --seed {self.seed} {options}"
        bam = made(folder / "genome.bam", f"{simulate} | samtools view -@ $(nproc) -b")
        if not grouped:
            bam = made(folder / "sorted.bam", f"samtools sort -@ $(nproc) -T {quote(folder / 'sort')} {quote(bam)}")
        return Library(folder / "annotation.gtf", bam)

    def whole(self, times: int = 1, *, grouped: bool = False) -> Library:
        """The main library, or the same sequenced several times as deep."""
        folder = self.libraries / f"whole.{times * self.pairs}.{self.seed}"
        if self.annotation is None and not (folder / "genome.bam").exists():
            sys.exit(f"{folder} has no library yet. Name a whole genome's annotation to make it from: ANNOTATION=FILE")
        source = f"--gtf {quote(self.annotation)}" if self.annotation else ""
        return self.simulated(folder, f"{source} --multi-mapped 0.03 --fragments {times * self.pairs}", grouped=grouped)

    def own(self, name: str) -> Path:
        return self.work / f"inputs.{self.pairs}.{self.seed}" / name

    def thinned(self, share: float) -> Library:
        whole = self.whole()
        thin = f"samtools view -@ $(nproc) -b --subsample {share} {quote(whole.bam)}"
        return Library(whole.annotation, made(self.own(f"thinned.{share}.bam"), thin))

    def tenth(self, name: str, options: str) -> Library:
        """A library of its own kind, with a tenth of the main one's fragments."""
        return self.simulated(self.own(name), f"--fragments {self.pairs // 10} {options}")

    def variant(self, name: str, options: str) -> Library:
        return self.tenth(name, f"--gtf {quote(self.whole().annotation)} {options}")

    def shuffled(self, library: Library) -> Library:
        bam = quote(library.bam)
        shuffle = f"{{ samtools view -H {bam}; samtools view {bam} | shuf --random-source={bam}; }} | samtools view -b"
        return Library(library.annotation, made(self.own("shuffled.bam"), shuffle))

    def cram(self) -> Library:
        """The main library, against a reference that is made from its reads and embedded."""
        whole = self.whole()
        convert = f"samtools view -@ $(nproc) -O cram,embed_ref=2 {quote(whole.bam)}"
        return Library(whole.annotation, made(whole.bam.with_suffix(".cram"), convert))

    def without_nh(self, library: Library) -> Library:
        """As an aligner writes it that shows ties only by their MAPQ."""
        ties = """awk -v OFS='\\t' '!/^@/ && $12 != "NH:i:1" { $5 = 0 } 1'"""
        strip = f"samtools view -h {quote(library.bam)} | {ties} | samtools view -b -x NH -x HI"
        return Library(library.annotation, made(self.own("without-nh.bam"), strip))

    def crowded(self, isoforms: int) -> Library:
        script = quote(Path(__file__).with_name("crowded.awk"))
        gtf = made(self.own(f"crowded.{isoforms}.gtf"), f"awk -v isoforms={isoforms} -f {script}")
        return self.tenth(f"crowded.{isoforms}", f"--gtf {quote(gtf)}")

    def annotation_as(self, kind: str, *, copies: int = 1, gzipped: bool = False) -> Path:
        """The main library's genes in another format. Further copies lie on contigs of their own."""
        if gzipped:
            return made(self.own(f"genes.{kind}.gz"), f"gzip < {quote(self.annotation_as(kind))}")
        gtf, script = self.whole().annotation, Path(__file__).with_name("convert.awk")
        if kind == "gtf":
            return gtf
        rows = f"nurd-count -a {quote(gtf)} <(printf '@HD\\tVN:1.6\\n') 2> /dev/null"
        convert = f"awk -v format={kind} -v copies={copies} -f {quote(script)}"
        return made(self.own(f"genes.{copies}.{kind}"), f"{rows} | {convert}")

    def fresh(self, name: str, command: str) -> Path:
        """A file that depends on the build, and so is not kept."""
        path = self.work / "streams" / name
        path.unlink(missing_ok=True)
        return made(path, command + " 2> /dev/null")


def copies_of(path: Path, count: int) -> Iterator[Path]:
    for number in range(count):
        copy = path.with_name(f"sample{number}{path.suffix}")
        copy.unlink(missing_ok=True)
        subprocess.run(["ln", path, copy], check=True)
        yield copy
