"""submitit and the runner are real. Slurm's commands are scripts that run the jobs in turn."""

import os
import signal
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from submitit.core.core import Job

from trident_core.batch.runners import Runner
from trident_core.domain.errors import InputError, TridentError

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Slurm runs on Linux")

COMMANDS = {
    "sbatch": 'cp "$1" submitted; cp "$1" queued; echo Submitted batch job 7',
    "srun": 'shift 5; exec "$@"',
    "scancel": 'echo "$@" > cancelled; rm -f queued',
    "scontrol": "touch requeued",
    "squeue": """
        [ -e interrupt ] && { signal=$(cat interrupt); rm interrupt; kill -$signal $PPID; exit; }
        [ -e queued ] || exit 0
        rm queued
        export SLURM_JOB_ID=7 SLURM_ARRAY_JOB_ID=7
        for SLURM_ARRAY_TASK_ID in 0 1; do
            export SLURM_ARRAY_TASK_ID
            bash submitted >&2
            if [ -e requeued ]; then rm requeued; bash submitted >&2; fi
        done
        exit 0""",
}


@dataclass(frozen=True)
class Chore:
    """Leaves a file when it ends. On its first try it may get a signal."""

    name: str
    signal: int = 0
    fault: str = ""

    def __call__(self, threads):
        if self.fault:
            raise InputError(self.fault)
        if self.signal and not Path("tried").exists():
            Path("tried").touch()
            os.kill(os.getpid(), self.signal)
        Path(self.name).touch()


@pytest.fixture
def run(tmp_path, monkeypatch):
    for name, script in COMMANDS.items():
        (tmp_path / name).write_text(f"#!/bin/bash\n{script}\n")
        (tmp_path / name).chmod(0o700)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))
    monkeypatch.setattr(Job, "_results_timeout_s", 0)
    monkeypatch.chdir(tmp_path)

    def first_then_another(first, **options):
        Runner(slurm=options).run([first, Chore("second")], tmp_path / "logs", memory=5 * 10**9)

    return first_then_another


@pytest.mark.parametrize(
    ("options", "asked"), [({}, ["--mem=5G"]), ({"mem_per_cpu": "9G"}, ["--mem-per-cpu=9G"])]
)
def test_jobs_ask_for_memory_unless_the_user_did(run, options, asked):
    run(Chore("first"), **options)
    assert [w for w in Path("submitted").read_text().split() if w.startswith("--mem")] == asked


def test_a_job_at_its_time_limit_is_queued_again(run):
    run(Chore("first", signal.SIGUSR2))
    assert Path("tried").exists() and Path("first").exists()


def test_a_killed_job_is_named_and_the_others_finish(run):
    with pytest.raises(TridentError, match="first: job 7_0 was killed"):
        run(Chore("first", signal.SIGKILL))
    assert Path("second").exists()


def test_a_jobs_own_message_reaches_the_user(run):
    with pytest.raises(TridentError, match="first: The router does not fit"):
        run(Chore("first", fault="The router does not fit."))


@pytest.mark.parametrize("name", ["INT", "TERM"])
def test_an_interrupted_run_cancels_its_jobs(run, name):
    Path("interrupt").write_text(name)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    try:
        with pytest.raises(KeyboardInterrupt):
            run(Chore("first"))
    finally:
        signal.signal(signal.SIGINT, before)
    assert Path("cancelled").read_text() == "7\n"


def test_a_time_limit_that_is_not_minutes_is_refused(run):
    with pytest.raises(InputError, match="in minutes"):
        run(Chore("first"), time="2:00:00")
