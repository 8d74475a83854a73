"""A rough training time, from the size of the work and this machine's arithmetic."""

import random
import time
from collections.abc import Sequence

import torch

from trident_core.domain.codebook import Level
from trident_core.domain.errors import InputError
from trident_core.training.examples import shown_factors
from trident_core.training.fitting import has_bfloat16
from trident_core.training.jobs import Job
from trident_core.training.networks import load_config
from trident_core.training.sampling import Sample, Sampler

TOKENS_PER_WORD = 1.25
HINT_TOKENS = 22
SHARE_OF_PEAK = 0.65
_BASE_SIZE = (12, 768)


def _operations_per_second() -> float:
    cuda = torch.cuda.is_available()
    size = 4096 if cuda else 768
    device = torch.device("cuda" if cuda else "cpu")
    square = torch.randn(size, size, device=device)
    square = square.bfloat16() if has_bfloat16(device) else square
    (square @ square).sum().item()
    start = time.perf_counter()
    for _ in range(8):
        (square @ square).sum().item()
    return SHARE_OF_PEAK * 8 * 2 * size**3 / (time.perf_counter() - start)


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


def encoder_sizes(encoders: set[str], must_exist: bool) -> dict[str, tuple[int, int] | None]:
    """Layers and width of each encoder, or None for one that cannot be had here."""
    sizes: dict[str, tuple[int, int] | None] = {}
    for name in sorted(encoders):
        try:
            config = load_config(name)
            sizes[name] = config.num_hidden_layers, config.hidden_size
        except InputError:
            if must_exist:
                raise
            sizes[name] = None
    return sizes


def describe_jobs(jobs: Sequence[Job], must_exist: bool) -> list[str]:
    """A line for each member, and the total of what is still to do."""
    members = {job.member.name: job for job in jobs}
    sizes = encoder_sizes({job.member.encoder for job in jobs if not job.done}, must_exist)
    speed, lines, total = _operations_per_second(), [], 0.0
    for name, job in members.items():
        member = job.member
        mine = [each for each in jobs if each.member.name == name]
        missing = sum(not each.done for each in mine)
        line = f"{name}: {member.kind} on {member.encoder}, {missing} of {len(mine)} jobs to do"
        if missing:
            layers, width = sizes[member.encoder] or _BASE_SIZE
            epoch = Sampler(job.train, member.fitting, job.invented).epoch(random.Random(0))
            tokens = member.epochs * sum(_tokens(sample, job) for sample in epoch)
            # A layer has 12 width² weights, and training costs 6 operations a weight and token.
            minutes = missing * tokens * 72 * (member.layers or layers) * width**2 / speed / 60
            total += minutes
            line += f", about {minutes:,.0f} min"
            line += "" if sizes[member.encoder] else " (not available here; base size assumed)"
        lines.append(line)
    device = "GPU" if torch.cuda.is_available() else "processor"
    return [*lines, f"Training will take about {total:,.0f} minutes on this machine's {device}."]
