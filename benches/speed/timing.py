"""Times shell commands on a given number of cores, and compares them."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass
from math import nan
from pathlib import Path

SHELL = ["bash", "-eu", "-o", "pipefail", "-c"]


@dataclass(frozen=True)
class Timing:
    wall: float = nan
    cpu: float = nan
    peak_mib: float = nan

    def beyond(self, other: Timing) -> Timing:
        return Timing(self.wall - other.wall, self.cpu - other.cpu, self.peak_mib)


@dataclass(frozen=True)
class Job:
    command: str
    # Read once beforehand, so that the disk is not timed.
    inputs: tuple[Path, ...] = ()
    # 0 for all of the run's.
    cores: int = 0


class Clock:
    def __init__(self, scratch: Path, cores: int, runs: int) -> None:
        self.scratch, self.cores, self.runs = scratch, cores, runs
        self.failed: list[str] = []

    def best(self, jobs: dict[str, Job]) -> dict[str, Timing]:
        """Each job's fastest run. Rounds are interleaved, so that a busy spell hits all jobs alike."""
        rounds = [{name: self.once(name, job) for name, job in jobs.items()} for _ in range(self.runs)]
        return {name: min((times[name] for times in rounds), key=lambda timing: timing.wall) for name in jobs}

    def once(self, name: str, job: Job) -> Timing:
        """Runs a job in an empty folder. One that fails is reported and has no figures."""
        shutil.rmtree(self.scratch, ignore_errors=True)
        self.scratch.mkdir(parents=True)
        subprocess.run(["wc", "-l", os.devnull, *job.inputs], stdout=subprocess.DEVNULL, check=True)
        cores = sorted(os.sched_getaffinity(0))[: job.cores or self.cores]
        command = ["taskset", "-c", ",".join(map(str, cores)), *SHELL, job.command]
        log = self.scratch / "stderr"
        with log.open("w") as errors:
            start = time.perf_counter()
            process = subprocess.Popen(command, cwd=self.scratch, stdout=subprocess.DEVNULL, stderr=errors)
            _, status, usage = os.wait4(process.pid, 0)
            timing = Timing(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
        if status != 0:
            self.failed.append(name)
            print(f"{name} FAILED: {job.command}\n{log.read_text(errors='replace')[-1000:]}", file=sys.stderr)
            return Timing()
        print(f"{name}: {timing.wall:.2f} s, {timing.cpu:.2f} s CPU, {timing.peak_mib:.0f} MiB", file=sys.stderr)
        return timing
