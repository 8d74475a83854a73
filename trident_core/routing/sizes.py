"""How much room a model needs, from its configuration alone, and how much there is."""

from typing import Any

import psutil
import torch
from transformers import MODEL_FOR_CAUSAL_LM_MAPPING, AutoModelForCausalLM

from trident_core.domain.errors import InputError

GIGABYTE = 10**9
# Four bits, and a 32-bit scale for each block of 64.
_BYTES_IN_4_BITS = 0.5 + 4 / 64
_WORKING_ROOM = 1.05


def in_gigabytes(size: float) -> str:
    return f"{size / GIGABYTE:,.1f} GB"


def count_weights(auto_class: Any, config: Any) -> tuple[int, int]:
    """The weights of the vocabulary's tables, and all the others. Nothing is allocated."""
    with torch.device("meta"):
        model = auto_class.from_config(config)
    layers = (model.get_input_embeddings(), model.get_output_embeddings())
    tables = sum(weight.numel() for weight in {layer.weight for layer in layers if layer})
    return tables, model.num_parameters() - tables


def router_needs(config: Any) -> tuple[int, int]:
    """A router's bytes on disk, in 16 bits, and in memory, where its tables stay unquantised."""
    if type(config) not in MODEL_FOR_CAUSAL_LM_MAPPING:
        raise InputError(f"{config.name_or_path} is not a language model that can be a router.")
    tables, others = count_weights(AutoModelForCausalLM, config)
    loaded = tables * (2 if torch.cuda.is_available() else 4) + others * _BYTES_IN_4_BITS
    return 2 * (tables + others), int(_WORKING_ROOM * loaded)


def why_router_does_not_fit(name: str, config: Any) -> str | None:
    needed = router_needs(config)[1]
    if torch.cuda.is_available():
        kind = "GPU memory"
        free = sum(torch.cuda.mem_get_info(n)[0] for n in range(torch.cuda.device_count()))
    else:
        kind, free = "memory", psutil.virtual_memory().available
    if needed <= free:
        return None
    return (
        f"The router {name} does not fit: in 4 bits it needs about {in_gigabytes(needed)} of "
        f"{kind}, and {in_gigabytes(free)} is free."
    )
