"""Runs tasks as one Slurm array, through submitit."""

import math
import shutil
import signal
import subprocess
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import submitit
from submitit.core.utils import FailedJobError, FailedSubmissionError, UncompletedJobError

from trident_core.batch.tasks import Task, report
from trident_core.domain.errors import InputError, TridentError

MOST_REQUEUES = 30
LONGEST_POLL_SECONDS = 30.0
_DEFAULTS = {"time": 24 * 60, "cpus_per_task": 1, "job_name": "trident"}

Submitted = submitit.Job[str | None]


class _Requeued:
    """submitit queues such a job again at the time limit. The task resumes from its own files."""

    def __call__(self, task: Task, threads: int) -> str | None:
        """A fault that the user can mend comes back as its message."""
        try:
            task(threads)
        except TridentError as error:
            return str(error)
        return None

    def checkpoint(self, task: Task, threads: int) -> submitit.helpers.DelayedSubmission:
        return submitit.helpers.DelayedSubmission(self, task, threads)


def run_on_slurm(
    tasks: Sequence[Task],
    logs: Path,
    options: Mapping[str, str | int],
    at_once: int | None,
    memory: int | None,
) -> None:
    settings = {**_DEFAULTS, **options}
    if memory and not any(name.startswith("mem") for name in options):
        settings["mem"] = f"{math.ceil(memory / 2**30)}G"
    if at_once:
        settings["array_parallelism"] = at_once
    logs.mkdir(mode=0o700, parents=True, exist_ok=True)
    executor = submitit.SlurmExecutor(logs, max_num_timeout=MOST_REQUEUES)
    try:
        executor.update_parameters(**settings)
    except ValueError as error:
        raise InputError(f"A Slurm setting is wrong: {str(error).splitlines()[0]}") from None
    try:
        threads = [settings["cpus_per_task"]] * len(tasks)
        jobs = executor.map_array(_Requeued(), tasks, threads)
    except (FailedJobError, FailedSubmissionError) as error:
        raise TridentError(f"Slurm refused the jobs: {str(error).strip()}") from None

    array = jobs[0].job_id.partition("_")[0]
    try:
        with _interrupted_by_signals():
            report("Slurm", f"submitted as {array}, with logs in {logs}")
            _wait(array, len(jobs))
    except BaseException:
        subprocess.run(["scancel", array], check=False)
        report("Slurm", f"cancelling {array}")
        _wait(array, len(jobs))  # or a rerun could write to the same files as a dying job
        raise

    faults = [
        f"{task.name}: {fault}"
        for task, job in zip(tasks, jobs, strict=True)
        if (fault := _fault_of(job))
    ]
    if faults:
        advice = f"The logs are in {logs}. The same command goes on from what was saved."
        raise TridentError("\n".join([*faults, advice]))
    shutil.rmtree(logs, ignore_errors=True)  # submitit's pickles hold the posts


@contextmanager
def _interrupted_by_signals() -> Iterator[None]:
    """`kill` and a closed terminal then act as Ctrl+C does, unless nohup has said otherwise."""
    in_main = threading.current_thread() is threading.main_thread()
    endings = (signal.SIGTERM, signal.SIGHUP) if in_main else ()
    caught = [each for each in endings if signal.getsignal(each) == signal.SIG_DFL]
    for each in caught:
        signal.signal(each, signal.default_int_handler)
    try:
        yield
    finally:
        for each in caught:
            signal.signal(each, signal.SIG_DFL)


def _wait(array: str, total: int) -> None:
    """Asks squeue. submitit asks sacct, so without accounting it never sees that a job died."""
    left, pause = total, 0.5
    while left:
        time.sleep(pause)
        pause = min(pause * 1.2, LONGEST_POLL_SECONDS)
        command = ["squeue", "--me", "--all", "--array", "--noheader", "--format=%F"]
        answer = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
        # A busy controller may not answer, which says nothing about the jobs.
        if answer.returncode == 0 and (queued := answer.stdout.split().count(array)) != left:
            left = queued
            report("Slurm", f"{total - left} of {total} jobs have ended")


def _fault_of(job: Submitted) -> str | None:
    try:
        # result() would wait for sacct first. This waits only for a slow shared disk.
        outcome, message = job._get_outcome_and_result()
    except UncompletedJobError:
        return f"job {job.job_id} was killed: cancelled, or out of memory or time."
    return message if outcome == "success" else f"job {job.job_id} failed."
