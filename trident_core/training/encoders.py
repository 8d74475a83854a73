"""Finds a recipe's encoders and tries them, so that none fails hours into a run."""

from collections.abc import Sequence
from dataclasses import dataclass

import transformers
from transformers import AutoModel

from trident_core.domain.errors import InputError
from trident_core.inference.windows import Windower
from trident_core.routing.sizes import count_weights
from trident_core.training.networks import load_config, longest_input
from trident_core.training.recipe import Fitting
from trident_core.training.vocabulary import expected_pieces, load_tokenizer

_SENTENCE = "I have picked a date"


@dataclass(frozen=True)
class Encoder:
    """An encoder's shape. One that cannot be had here is taken to be of base size."""

    layers: int = 12
    width: int = 768
    heads: int = 12
    table_weights: int = 25_000_000
    other_weights: int = 86_000_000
    why_absent: str | None = None

    def layers_in(self, fitting: Fitting) -> int:
        return min(fitting.layers or self.layers, self.layers)

    def weights_in(self, fitting: Fitting) -> int:
        return self.table_weights + self.other_weights * self.layers_in(fitting) // self.layers


def inspect_encoders(members: Sequence[Fitting]) -> dict[str, Encoder]:
    transformers.logging.set_verbosity_error()
    return {
        name: _inspect(name, max(longest_input(m) for m in members if m.encoder == name))
        for name in sorted({member.encoder for member in members})
    }


def _inspect(name: str, longest: int) -> Encoder:
    try:
        config = load_config(name)
    except InputError as error:
        return Encoder(why_absent=str(error))
    try:
        tokenizer = load_tokenizer(name)
    except Exception as error:  # the Rust library raises plain Exceptions
        raise InputError(f"The tokenizer of {name} does not load: {error}") from None
    # With its vocabulary's file missing, a tokenizer loads all the same and knows no word.
    if len(set(Windower(tokenizer, longest).tokenize(_SENTENCE).ids)) < len(_SENTENCE.split()):
        raise InputError(f"The tokenizer of {name} knows no words. Its vocabulary is missing.")
    if longest > (positions := getattr(config, "max_position_embeddings", longest)):
        raise InputError(f"{name} reads {positions} tokens, and its window needs {longest}.")
    table, others = count_weights(AutoModel, config)
    table = min(table, expected_pieces(tokenizer) * config.hidden_size)
    shape = config.num_hidden_layers, config.hidden_size, config.num_attention_heads
    return Encoder(*shape, table, others)


def fetch_weights(name: str) -> None:
    """Done once, before the jobs, because a cluster's nodes often reach no network."""
    transformers.logging.disable_progress_bar()
    try:
        AutoModel.from_pretrained(name)
    except (OSError, ValueError):
        raise InputError(f"The weights of {name} are missing or could not be downloaded.") from None
