"""Rough times for training and calibration, from the work and this machine's arithmetic."""

import random
import time
from collections.abc import Mapping, Sequence

import torch

from trident_core.domain.codebook import FACTORS, Level
from trident_core.inference.runtime import gpu_provider
from trident_core.training.encoders import Encoder
from trident_core.training.examples import shown_factors
from trident_core.training.fitting import has_bfloat16
from trident_core.training.held_out import ScoringJob
from trident_core.training.jobs import Job
from trident_core.training.sampling import Sample, Sampler

TOKENS_PER_WORD = 1.25
HINT_TOKENS = 22
SHARE_OF_PEAK = 0.65
# One window at a time, a GPU waits on the launch of each kernel. This is a guess.
GPU_SECONDS_A_LAYER = 0.0006


def _operations_per_second(device: torch.device, bfloat16: bool) -> float:
    size = 4096 if device.type == "cuda" else 768
    square = torch.randn(size, size, device=device, dtype=torch.bfloat16 if bfloat16 else None)
    (square @ square).sum().item()
    start = time.perf_counter()
    for _ in range(8):
        (square @ square).sum().item()
    return SHARE_OF_PEAK * 8 * 2 * size**3 / (time.perf_counter() - start)


def _operations_a_token(encoder: Encoder, layers: float) -> float:
    """A layer has 12 width² weights, and a forward pass costs 2 operations for each."""
    return layers * 24 * encoder.width**2


def _tokens(sample: Sample, job: Job) -> float:
    words = sum(len(sentence.text.split()) for sentence in sample.sentences)
    tokens = min(words * TOKENS_PER_WORD, job.member.window)
    passes = {
        "tagger": int(bool(sample.level)),
        "level_entailment": len(Level),
        "factor_entailment": min(24, len(shown_factors(sample)) + job.member.negatives),
    }
    kind = job.member.kind
    return passes[kind] * (tokens + HINT_TOKENS) if kind in passes else tokens


def _training_minutes(job: Job, encoder: Encoder, speed: float) -> float:
    member = job.member
    epoch = Sampler(job.train, member.fitting, job.invented).epoch(random.Random(0))
    tokens = member.epochs * sum(_tokens(sample, job) for sample in epoch)
    layers = encoder.layers_in(member)
    # The backward pass costs twice the forward one, and stops at the frozen layers.
    passes = layers + 2 * max(layers - member.frozen_layers, 0)
    return tokens * _operations_a_token(encoder, passes) / speed / 60


def _scoring_minutes(job: ScoringJob, encoder: Encoder, speed: float) -> float:
    member, left = job.member, job.posts_left
    hints = {
        "tagger": len(Level) - 1,
        "level_entailment": len(Level),
        "factor_entailment": len(FACTORS),
    }.get(member.kind, 0)
    windows = tokens = 0.0
    for post in job.posts[len(job.posts) - left :]:
        length = len(post.text.split()[: member.digest_words]) * TOKENS_PER_WORD
        count = 1 + length // member.window
        windows += count * max(hints, 1)
        tokens += hints * (length + count * HINT_TOKENS) if hints else length
    layers = len(job.models) * encoder.layers_in(member)
    if gpu_provider():
        return windows * layers * GPU_SECONDS_A_LAYER / 60
    return tokens * _operations_a_token(encoder, layers) / speed / 60


def describe_time(
    jobs: Sequence[Job], scoring: Sequence[ScoringJob], encoders: Mapping[str, Encoder]
) -> list[str]:
    """A line for each member, and the totals of what is still to do."""
    cuda = torch.cuda.is_available()
    device = torch.device("cuda" if cuda else "cpu")
    training_speed = _operations_per_second(device, has_bfloat16(device))
    scoring_speed = _operations_per_second(torch.device("cpu"), bfloat16=False)
    lines, training, calibration = [], 0.0, 0.0
    for name, member in {job.member.name: job.member for job in jobs}.items():
        encoder = encoders[member.encoder]
        mine = [job for job in jobs if job.member == member]
        missing = sum(not job.done for job in mine)
        to_train = missing and missing * _training_minutes(mine[0], encoder, training_speed)
        to_score = sum(
            _scoring_minutes(job, encoder, scoring_speed) for job in scoring if job.member == member
        )
        training += to_train
        calibration += to_score
        lines.append(
            f"{name}: {member.kind} on {member.encoder}, {missing} of {len(mine)} jobs to do, "
            f"about {to_train:,.0f} min to train and {to_score:,.0f} to score"
            + (" (not available here; base size assumed)" if encoder.why_absent else "")
        )
    return [
        *lines,
        f"Training will take about {training:,.0f} minutes on this machine's "
        f"{'GPU' if cuda else 'processor'}.",
        f"Calibration, which scores the held-out posts, will take about {calibration:,.0f} minutes "
        f"on its {'GPU' if gpu_provider() else 'processor'}.",
    ]
