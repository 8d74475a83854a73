"""Runs independent jobs in local processes, or on Slurm."""

import multiprocessing
import os
import shutil
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass, field
from pathlib import Path

from trident_core.batch.tasks import Task
from trident_core.domain.errors import InputError, TridentError

MOST_WORKERS = 4


@dataclass(frozen=True)
class Runner:
    """`slurm` holds submitit's Slurm parameters; None means this machine."""

    workers: int | None = None
    slurm: dict[str, str | int] | None = field(default=None)

    def check(self) -> None:
        if self.slurm is None:
            return
        if not shutil.which("sbatch"):
            raise InputError("Slurm was asked for, but there is no sbatch on this machine.")
        if not isinstance(self.slurm.get("time", 0), int):
            raise InputError("Give Slurm's time limit in minutes, such as time=240.")

    def run(self, jobs: Sequence[Task], logs: Path, memory: int | None = None) -> None:
        """A failed run loses only the unfinished jobs. Slurm is asked for `memory` bytes a job."""
        cores = os.cpu_count() or 1
        workers = min(self.workers or min(cores, MOST_WORKERS), len(jobs))
        if jobs and self.slurm is not None:
            self.check()
            try:
                from trident_core.batch.slurm import run_on_slurm
            except ImportError:
                raise TridentError(
                    'Slurm needs the training extra: pip install ".[train]"'
                ) from None
            run_on_slurm(jobs, logs, self.slurm, self.workers, memory)
        elif workers <= 1:
            for job in jobs:
                job(cores)
        else:
            pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"))
            try:
                for future in [pool.submit(job, max(1, cores // workers)) for job in jobs]:
                    future.result()
            except BrokenProcessPool:
                raise TridentError(
                    "A worker was killed, perhaps for memory. Try --workers 1."
                ) from None
            finally:
                pool.shutdown(cancel_futures=True)
