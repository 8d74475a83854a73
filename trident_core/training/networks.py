"""The torch networks behind each kind of member."""

import inspect
import re
from typing import Any

import torch
from huggingface_hub.errors import GatedRepoError
from tokenizers import Tokenizer
from torch import Tensor, nn
from transformers import AutoConfig, AutoModel, AutoModelForSequenceClassification

from trident_core.domain.codebook import BUILT_IN, FACTORS, Level, Timing
from trident_core.domain.errors import InputError
from trident_core.inference.windows import Windower, definition_hint
from trident_core.training.deberta import trim_relative_attention
from trident_core.training.recipe import Fitting
from trident_core.training.vocabulary import original_rows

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


class AttendingHead(nn.Module):
    """A score for each class, from the tokens that the class looks at."""

    def __init__(self, width: int, classes: int) -> None:
        super().__init__()
        self.attention = nn.Linear(width, classes)
        self.value = nn.Linear(width, classes)

    def forward(self, hidden: Tensor, lead: Tensor, mask: Tensor | None) -> Tensor:
        focus = self.attention(hidden) + lead
        if mask is not None:
            focus = focus.masked_fill(mask[..., None] == 0, -1e4)
        return torch.sum(focus.softmax(1) * self.value(hidden), 1)


class ThreeHead(Network):
    """Level, evidence and factors from one pass, and timing if it is asked for.

    A sentence's factors are its tokens' mean. With a `vector_layer`, that layer's states follow.
    """

    def __init__(self, encoder: Any, timed: bool) -> None:
        super().__init__(encoder)
        self.tags = nn.Linear(self.width, len(Level) - 1)
        self.level = AttendingHead(self.width, len(Level))
        self.factors = nn.Linear(self.width, len(FACTORS))
        self.timing = AttendingHead(self.width, len(Timing)) if timed else None
        self.outputs = ("level", "tags", "factors", *["timing"] * timed)
        self._vector_layer: int | None = None
        nn.init.constant_(self.tags.bias, -3.0)
        nn.init.constant_(self.factors.bias, -4.0)

    def give_vectors(self, layer: int) -> None:
        self._vector_layer = min(layer, self.encoder.config.num_hidden_layers)
        self.encoder.config.output_hidden_states = True
        self.outputs += ("vectors",)

    def forward(self, ids: Tensor, types: Tensor, mask: Tensor | None = None) -> tuple[Tensor, ...]:
        encoded = self.encode(ids, types, mask)
        hidden = encoded.last_hidden_state
        tags = self.tags(hidden)
        # Each level looks hardest at its own evidence; Indicator looks at anything suspicious.
        suspicion = tags.amax(-1, keepdim=True)
        level = self.level(hidden, torch.cat([suspicion, tags], -1), mask)
        outputs = [level, tags, self.factors(hidden)]
        if self.timing:
            outputs.append(self.timing(hidden, 0.5 * suspicion, mask))
        if self._vector_layer is not None:
            outputs.append(encoded.hidden_states[self._vector_layer])
        return tuple(outputs)

    @torch.no_grad()
    def start_from_definitions(self, windower: Windower) -> None:
        vectors = []
        for entry in BUILT_IN.factors:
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
    except (OSError, ValueError) as error:
        if isinstance(error.__cause__, GatedRepoError):
            raise InputError(
                f"{encoder} is gated. Accept its terms on its page at huggingface.co, then sign in "
                "with: hf auth login"
            ) from None
        raise InputError(
            f"{encoder} is neither a model folder nor a model that could be downloaded."
        ) from None


def longest_input(fitting: Fitting) -> int:
    """In tokens: a window, the special tokens and any hint."""
    hinted = fitting.position_marker or fitting.kind not in ("three_head", "classifier")
    return fitting.window + (LONGEST_HINT if hinted else 4)


def build_network(fitting: Fitting, tokenizer: Tokenizer, fused_attention: bool = False) -> Network:
    config = load_config(fitting.encoder)
    if fitting.layers:
        config.num_hidden_layers = min(fitting.layers, config.num_hidden_layers)
    # On a processor the fused kernel's backward pass is several times slower than plain products.
    attention = None if fused_attention else "eager"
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
        encoder = AutoModel.from_pretrained(fitting.encoder, **options)
        if fitting.kind == "three_head":
            network = ThreeHead(encoder, timed=fitting.timing_loss > 0)
        else:
            network = Classifier(encoder) if fitting.kind == "classifier" else Tagger(encoder)
    if rows := original_rows(tokenizer, fitting.encoder):
        table = network.encoder.get_input_embeddings().weight.detach()[rows]
        network.encoder.set_input_embeddings(nn.Embedding.from_pretrained(table))
    if config.model_type == "deberta-v2" and config.relative_attention:
        trim_relative_attention(network.encoder.base_model.encoder, longest_input(fitting))
    return network.eval()
