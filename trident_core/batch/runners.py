"""Runs independent jobs in local processes, or on Slurm through submitit."""

import multiprocessing
import os
import shutil
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass, field
from pathlib import Path

from trident_core.domain.errors import InputError, TridentError

Job = Callable[[int], None]  # given the number of threads that it may use


@dataclass(frozen=True)
class Runner:
    """`slurm` holds submitit's Slurm parameters; None means this machine."""

    workers: int | None = None
    slurm: dict[str, str | int] | None = field(default=None)

    def check(self) -> None:
        if self.slurm is not None and not shutil.which("sbatch"):
            raise InputError("Slurm was asked for, but there is no sbatch on this machine.")

    def run(self, jobs: Sequence[Job], logs: Path) -> None:
        """Jobs keep their results on disk, so a failed run loses only the unfinished ones."""
        cores = os.cpu_count() or 1
        workers = min(self.workers or min(cores, 4), len(jobs))
        if jobs and self.slurm is not None:
            self._run_on_slurm(jobs, logs)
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

    def _run_on_slurm(self, jobs: Sequence[Job], logs: Path) -> None:
        try:
            import submitit
            from submitit.core.utils import (
                FailedJobError,
                FailedSubmissionError,
                UncompletedJobError,
            )
        except ImportError:
            raise TridentError('Slurm needs the training extra: pip install ".[train]"') from None

        self.check()
        settings = {
            "time": 24 * 60,
            "cpus_per_task": 1,
            "job_name": "trident",
            **(self.slurm or {}),
        }
        if self.workers:
            settings["array_parallelism"] = self.workers
        logs.mkdir(mode=0o700, parents=True, exist_ok=True)
        executor = submitit.SlurmExecutor(logs)
        try:
            executor.update_parameters(**settings)
        except ValueError as error:
            raise InputError(f"A Slurm setting is wrong: {str(error).splitlines()[0]}") from None
        try:
            with executor.batch():
                submitted = [executor.submit(job, int(settings["cpus_per_task"])) for job in jobs]
            for each in submitted:
                each.result()
        except (FailedJobError, FailedSubmissionError, UncompletedJobError):
            raise TridentError(
                f"A Slurm job was refused or failed. See the logs in {logs}."
            ) from None
        shutil.rmtree(logs, ignore_errors=True)  # submitit's pickles hold the posts
