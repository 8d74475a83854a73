"""Fine-tunes one network, resumably."""

import random
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import save_model
from torch import Tensor
from transformers import get_linear_schedule_with_warmup

from trident_core.domain.errors import InputError
from trident_core.domain.posts import Record
from trident_core.inference.windows import Windower
from trident_core.training.examples import Example, batch_by_length, build_examples, passes_of
from trident_core.training.invented import Invented
from trident_core.training.losses import Loss
from trident_core.training.networks import Network, ThreeHead, build_network
from trident_core.training.recipe import Fitting
from trident_core.training.sampling import Sampler
from trident_core.training.vocabulary import load_tokenizer, pruned

WEIGHTS = "weights.safetensors"
TOKENIZER_FILE = "tokenizer.json"
CHECKPOINT = "checkpoint.pt"
CHECKPOINT_SECONDS = 180.0
WARM_UP_SHARE = 0.06

StepReport = Callable[[int, int, float], None]


def plan_batches(
    sampler: Sampler, fitting: Fitting, windower: Windower, seed: int
) -> list[list[Example]]:
    """Every batch of the run. The seed fixes them, so a resumed run sees the same ones."""
    rng = random.Random(seed)
    batches = []
    for _ in range(fitting.epochs):
        samples = sampler.epoch(rng)
        examples = [e for sample in samples for e in build_examples(sample, fitting, windower, rng)]
        batches += batch_by_length(examples, fitting.batch_tokens, rng)
    return batches


def fit(
    fitting: Fitting,
    records: Sequence[Record],
    invented: Invented,
    seed: int,
    folder: Path,
    report: StepReport,
    vocabulary: Sequence[str] = (),
) -> None:
    """Writes the weights and tokenizer to `folder`, going on from a checkpoint if there is one.

    The texts of `vocabulary` keep their pieces when a large vocabulary is pruned.
    """
    torch.manual_seed(seed)
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    tokenizer = pruned(load_tokenizer(fitting.encoder), vocabulary)
    tokenizer.save(str(folder / TOKENIZER_FILE), pretty=False)
    windower = Windower(tokenizer, fitting.window)
    sampler = Sampler(records, fitting, invented)
    batches = plan_batches(sampler, fitting, windower, seed)
    if not batches:
        raise InputError(f"No training post has the labels that a {fitting.kind} member needs.")

    network = build_network(fitting, tokenizer, fused_attention=device.type == "cuda")
    if isinstance(network, ThreeHead):
        network.start_from_definitions(windower)
    network.encoder.get_input_embeddings().requires_grad_(not fitting.freeze_embeddings)
    if fitting.frozen_layers:
        network.freeze_below(fitting.frozen_layers)
    network.to(device).train(fitting.dropout)
    optimizer = _optimizer(network, fitting)
    schedule = get_linear_schedule_with_warmup(
        optimizer, int(WARM_UP_SHARE * len(batches)), len(batches)
    )
    loss_of = Loss(fitting, sampler.factor_counts, device)
    mean_batch = sum(map(len, batches)) / len(batches)

    resumable: dict[str, Any] = {"network": network, "optimizer": optimizer, "schedule": schedule}
    done = _restore(folder / CHECKPOINT, resumable)
    saved_at = time.monotonic()
    for step in range(done, len(batches)):
        torch.manual_seed(seed * 1_000_003 + step)
        total = 0.0
        for examples in passes_of(batches[step], fitting.batch_tokens):
            with torch.autocast(device.type, torch.bfloat16, enabled=has_bfloat16(device)):
                outputs = network(*_pad(examples, network, device))
            loss = loss_of(outputs, examples) / mean_batch
            loss.backward()
            total += loss.item()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 5.0, foreach=True)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
        if time.monotonic() - saved_at >= CHECKPOINT_SECONDS:
            state = {name: part.state_dict() for name, part in resumable.items()}
            torch.save({**state, "done": step + 1}, folder / "partial")
            (folder / "partial").replace(folder / CHECKPOINT)
            saved_at = time.monotonic()
        report(step + 1, len(batches), total)

    save_model(network.cpu(), str(folder / "partial"))
    (folder / "partial").replace(folder / WEIGHTS)
    (folder / CHECKPOINT).unlink(missing_ok=True)


def _optimizer(network: Network, fitting: Fitting) -> torch.optim.Optimizer:
    # An entailment member's head is the library's own, inside `encoder` but not its base model.
    body = set(network.encoder.base_model.parameters())
    trained = [weight for weight in network.parameters() if weight.requires_grad]
    groups = [
        {"params": [w for w in trained if w in body], "lr": fitting.learning_rate},
        {"params": [w for w in trained if w not in body], "lr": fitting.head_learning_rate},
    ]
    return torch.optim.AdamW(groups, weight_decay=0.01, fused=True)


def _restore(path: Path, resumable: dict[str, Any]) -> int:
    if not path.exists():
        return 0
    state = torch.load(path, map_location="cpu", weights_only=True)
    for name, part in resumable.items():
        part.load_state_dict(state[name])
    return int(state["done"])


def has_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu._is_avx512_bf16_supported())


def _pad(batch: Sequence[Example], network: Network, device: torch.device) -> list[Tensor]:
    windows = [window for example in batch for window in example.windows]
    columns = (
        ([window.ids for window in windows], network.encoder.config.pad_token_id or 0),
        ([window.type_ids for window in windows], 0),
        ([[1] * len(window.ids) for window in windows], 0),
    )
    return [
        torch.nn.utils.rnn.pad_sequence(list(map(torch.tensor, rows)), True, filler).to(device)
        for rows, filler in columns
    ]
