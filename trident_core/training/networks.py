"""The torch networks behind each kind of member."""

import inspect
import re
from typing import Any

import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from transformers import AutoConfig, AutoModel, AutoModelForSequenceClassification, AutoTokenizer

from trident_core.domain.codebook import FACTOR_ENTRIES, FACTORS, Level
from trident_core.domain.errors import InputError
from trident_core.inference.windows import Windower, definition_hint
from trident_core.training.recipe import Fitting

LONGEST_HINT = 68


class Network(nn.Module):
    """An encoder under small heads. `outputs` names what `forward` returns."""

    outputs: tuple[str, ...]

    def __init__(self, encoder: Any) -> None:
        super().__init__()
        self.encoder = encoder
        self.width: int = encoder.config.hidden_size
        self._typed = getattr(encoder.config, "type_vocab_size", 0) > 1 and (
            "token_type_ids" in inspect.signature(encoder.forward).parameters
        )

    def encode(self, ids: Tensor, types: Tensor, mask: Tensor | None) -> Any:
        typed = {"token_type_ids": types} if self._typed else {}
        return self.encoder(input_ids=ids, attention_mask=mask, **typed)

    def freeze_below(self, layers: int) -> None:
        """The backward pass then stops early, which saves two thirds of those layers' cost."""
        for name, weight in self.encoder.named_parameters():
            layer = re.search(r"\blayers?\.(\d+)\.", name)
            below = "embeddings" in name or "encoder.LayerNorm" in name
            if int(layer[1]) < layers if layer else below:
                weight.requires_grad_(False)


class ThreeHead(Network):
    """Level, evidence and factors from one pass. A sentence's factors are its tokens' mean."""

    outputs = ("level", "tags", "factors")

    def __init__(self, encoder: Any) -> None:
        super().__init__(encoder)
        self.tags = nn.Linear(self.width, len(Level) - 1)
        self.attention = nn.Linear(self.width, len(Level))
        self.value = nn.Linear(self.width, len(Level))
        self.factors = nn.Linear(self.width, len(FACTORS))
        nn.init.constant_(self.tags.bias, -3.0)
        nn.init.constant_(self.factors.bias, -4.0)

    def forward(self, ids: Tensor, types: Tensor, mask: Tensor | None = None) -> tuple[Tensor, ...]:
        hidden = self.encode(ids, types, mask).last_hidden_state
        tags = self.tags(hidden)
        # Each level looks hardest at its own evidence; Indicator looks at anything suspicious.
        focus = self.attention(hidden) + torch.cat([tags.amax(-1, keepdim=True), tags], -1)
        if mask is not None:
            focus = focus.masked_fill(mask[..., None] == 0, -1e4)
        return (focus.softmax(1) * self.value(hidden)).sum(1), tags, self.factors(hidden)

    @torch.no_grad()
    def start_from_definitions(self, windower: Windower) -> None:
        vectors = []
        for entry in FACTOR_ENTRIES:
            window = windower.windows(windower.tokenize(definition_hint(entry)))[0]
            ids, types = torch.tensor([window.ids]), torch.tensor([window.type_ids])
            vectors.append(self.encode(ids, types, None).last_hidden_state[0].mean(0))
        stacked = torch.stack(vectors)
        self.factors.weight.copy_(1.5 * nn.functional.normalize(stacked - stacked.mean(0)))


class Classifier(Network):
    outputs = ("level",)

    def __init__(self, encoder: Any) -> None:
        super().__init__(encoder)
        self.level = nn.Linear(self.width, len(Level))

    def forward(self, ids: Tensor, types: Tensor, mask: Tensor | None = None) -> tuple[Tensor, ...]:
        hidden = self.encode(ids, types, mask).last_hidden_state
        if mask is None:
            return (self.level(hidden.mean(1)),)
        return (self.level((hidden * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)),)


class Tagger(Network):
    outputs = ("tags",)

    def __init__(self, encoder: Any) -> None:
        super().__init__(encoder)
        self.tags = nn.Linear(self.width, 1)
        nn.init.constant_(self.tags.bias, -2.0)

    def forward(self, ids: Tensor, types: Tensor, mask: Tensor | None = None) -> tuple[Tensor, ...]:
        return (self.tags(self.encode(ids, types, mask).last_hidden_state),)


class Entailment(Network):
    """Log-odds that the post entails the definition, from an NLI head if the encoder has one."""

    outputs = ("entailment",)

    def forward(self, ids: Tensor, types: Tensor, mask: Tensor | None = None) -> tuple[Tensor, ...]:
        logits = self.encode(ids, types, mask).logits
        column = _entailment_column(self.encoder.config)
        if column is None:
            return (logits[:, 0],)
        others = [index for index in range(self.encoder.config.num_labels) if index != column]
        return (logits[:, column] - logits[:, others].logsumexp(-1),)


def _entailment_column(config: Any) -> int | None:
    return next((i for i, name in config.id2label.items() if name.lower() == "entailment"), None)


def load_config(encoder: str) -> Any:
    try:
        return AutoConfig.from_pretrained(encoder)
    except (OSError, ValueError):
        raise InputError(
            f"{encoder} is neither a model folder nor a model that could be downloaded."
        ) from None


def load_tokenizer(encoder: str) -> Tokenizer:
    return Tokenizer.from_str(AutoTokenizer.from_pretrained(encoder).backend_tokenizer.to_str())


def build_network(fitting: Fitting, attention: str | None = None) -> Network:
    config = load_config(fitting.encoder)
    if fitting.layers:
        config.num_hidden_layers = min(fitting.layers, config.num_hidden_layers)
    options = {"config": config, "dtype": torch.float32, "attn_implementation": attention}
    network: Network
    if fitting.kind.endswith("entailment"):
        if _entailment_column(config) is None:
            config.num_labels = 1
        network = Entailment(
            AutoModelForSequenceClassification.from_pretrained(
                fitting.encoder, ignore_mismatched_sizes=True, **options
            )
        )
    else:
        kinds = {"three_head": ThreeHead, "classifier": Classifier, "tagger": Tagger}
        network = kinds[fitting.kind](AutoModel.from_pretrained(fitting.encoder, **options))
    if config.model_type == "deberta-v2" and config.relative_attention:
        hinted = fitting.position_marker or fitting.kind not in ("three_head", "classifier")
        reach = fitting.window + (LONGEST_HINT if hinted else 4)
        _drop_far_positions(network.encoder.base_model.encoder, reach)
    return network.eval()


def _drop_far_positions(stack: Any, reach: int) -> None:
    """DeBERTa scores every token against 512 distances; no window holds the far ones."""
    table = stack.rel_embeddings.weight.detach()
    middle = len(table) // 2
    if reach < middle:
        near = table[middle - reach : middle + reach].clone()
        stack.rel_embeddings = nn.Embedding.from_pretrained(near, freeze=False)
        for layer in stack.layer:
            layer.attention.self.pos_ebd_size = reach
