"""The disk and memory that a run needs, against what this machine has."""

import os
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import psutil
import torch

from trident_core.batch.runners import MOST_WORKERS, Runner
from trident_core.domain.codebook import Level
from trident_core.domain.errors import InputError
from trident_core.inference.runtime import gpu_provider
from trident_core.routing.sizes import (
    GIGABYTE,
    in_gigabytes,
    router_needs,
    why_router_does_not_fit,
)
from trident_core.training.encoders import Encoder
from trident_core.training.jobs import Job
from trident_core.training.networks import load_config, longest_input
from trident_core.training.recipe import Fitting

LIBRARY_MEMORY = GIGABYTE
# Bytes for each weight of a model.
_FLOAT, _EXPORTED, _CHECKPOINT, _LOADED = 4, 1.1, 12, 1.5
_TRAINING = 16  # the weight, its gradient and Adam's two moments
_EXPORTING = 24  # the tracer and the quantiser each hold several copies
# Bytes kept for the backward pass in each layer: by token and width, and by head and token pair.
_STATES, _ATTENTION = 120, 24


@dataclass(frozen=True)
class Needs:
    """In bytes. The memory is that of the largest single job."""

    disk: int
    bundle: int
    fitting: int
    training: int  # main memory, which on a GPU only the export fills
    scoring: int


def uses_gpu(runner: Runner) -> bool:
    if runner.slurm is None:
        return torch.cuda.is_available()
    return "gpu" in str(runner.slurm.get("gres")) or any("gpu" in name for name in runner.slurm)


def _fitting_memory(member: Fitting, encoder: Encoder) -> int:
    length = longest_input(member)
    tokens = max(member.batch_tokens, length * (len(Level) if "level" in member.kind else 1))
    by_token = _STATES * encoder.width + _ATTENTION * encoder.heads * length
    layers = max(encoder.layers_in(member) - member.frozen_layers, 1)
    return _TRAINING * encoder.weights_in(member) + tokens * layers * by_token


def needs_of(jobs: Sequence[Job], encoders: Mapping[str, Encoder], runner: Runner) -> Needs:
    def weights(job: Job) -> int:
        return encoders[job.member.encoder].weights_in(job.member)

    to_do = [job for job in jobs if not job.done]
    largest = max(map(weights, to_do), default=0)
    bundle = int(_EXPORTED * sum(map(weights, jobs)))
    kept = (_FLOAT + _EXPORTED) * sum(map(weights, to_do))
    fitting = max((_fitting_memory(j.member, encoders[j.member.encoder]) for j in to_do), default=0)
    member = max(weights(job) * len(job.member.seeds) * job.member.folds for job in jobs)
    return Needs(
        # A checkpoint is written beside the last one.
        disk=int(kept + bundle + 2 * _CHECKPOINT * largest),
        bundle=bundle,
        fitting=LIBRARY_MEMORY + fitting,
        training=LIBRARY_MEMORY + max(_EXPORTING * largest, 0 if uses_gpu(runner) else fitting),
        scoring=2 * LIBRARY_MEMORY + int(_LOADED * member),
    )


def check_room(needs: Needs, work: Path, runner: Runner) -> tuple[list[str], list[str]]:
    """Lines that report, and lines that name what is short."""
    disk = shutil.disk_usage(next(each for each in (work, *work.parents) if each.exists())).free
    wants = [("disk", needs.disk, disk)]
    lines = [
        f"The bundle will be about {in_gigabytes(needs.bundle)}, and scoring with it will need "
        f"about {in_gigabytes(LIBRARY_MEMORY + _LOADED / _EXPORTED * needs.bundle)} of memory."
    ]
    if runner.slurm is None:
        memory = max(needs.training, needs.scoring)
        wants.append(("memory for one job", memory, psutil.virtual_memory().total))
    else:
        lines.append(
            f"Each Slurm job will ask for memory: {in_gigabytes(needs.training)} to train and "
            f"{in_gigabytes(needs.scoring)} to score."
        )
    if uses_gpu(runner):
        lines.append(
            f"A job needs at most about {in_gigabytes(needs.fitting)} of GPU memory, and less with "
            "a lower batch_tokens."
        )
        if not gpu_provider():
            lines.append("To calibrate on the GPU, install onnxruntime-gpu in onnxruntime's place.")
    shortages = []
    for what, needed, there in wants:
        line = f"It needs about {in_gigabytes(needed)} of {what}, and has {in_gigabytes(there)}."
        lines.append(line)
        if needed > there:
            shortages.append(line)
    return lines, shortages


def fitted_runner(runner: Runner, memory: int) -> Runner:
    """Unless the user chose, one local job at a time on a GPU, or as many as the memory holds."""
    if runner.workers or runner.slurm is not None:
        return runner
    most = 1 if uses_gpu(runner) else min(os.cpu_count() or 1, MOST_WORKERS)
    return replace(runner, workers=max(1, min(most, psutil.virtual_memory().available // memory)))


def describe_router(name: str, runner: Runner) -> str:
    """The router is no obstacle: the bundle is written before it is tried."""
    without = "The bundle does not need it; only the ablation's routing row does."
    try:
        config = load_config(name)
        disk, memory = map(in_gigabytes, router_needs(config))
    except InputError as error:
        return f"The router {error} {without}"
    if runner.slurm is None and (why := why_router_does_not_fit(name, config)):
        return f"{why} {without}"
    return f"The router {name} takes about {disk} in the model cache, and {memory} when loaded."
