"""Exports a trained network as ONNX, in 8 bits unless that strays from the float model."""

import logging
import re
import shutil
import warnings
from collections.abc import Callable, Sequence
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from safetensors.torch import load_model
from tokenizers import Tokenizer
from torch import Tensor, nn

from trident_core.domain.codebook import BUILT_IN
from trident_core.domain.errors import TridentError
from trident_core.inference.runtime import OnnxModel
from trident_core.inference.windows import Window, Windower, definition_hint
from trident_core.training.fitting import TOKENIZER_FILE, WEIGHTS
from trident_core.training.networks import Network, ThreeHead, build_network
from trident_core.training.recipe import Fitting

MODEL_FILE = "model.onnx"
WEIGHT_PARTS = "*.onnx_data"
MAX_FILE_BYTES = 60_000_000
SMALL_TENSOR_BYTES = 20_000
# Blockwise weights take every fourth value, which answers alike and compresses a sixth smaller.
WEIGHT_STEP = 4
MIN_AGREEMENT = 0.985
NEGLIGIBLE_LOGITS = 0.02


class ByteEmbedding(nn.Module):
    """An embedding table in 8 bits with a scale for each row, so outliers spoil one row only."""

    def __init__(self, table: Tensor) -> None:
        super().__init__()
        scales = table.abs().amax(1, keepdim=True).clamp_min(1e-8) / 127
        self.scales = nn.Buffer(scales)
        self.table = nn.Buffer((table / scales).round().to(torch.int8))

    def forward(self, ids: Tensor) -> Tensor:
        return self.table[ids].float() * self.scales[ids]


def _trace(network: Network, window: Window, path: Path) -> None:
    lengthwise = [name for name in network.outputs if name in ("tags", "factors", "vectors")]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the agreement gate checks what the tracer warns of
        torch.onnx.export(
            network,
            (torch.tensor([window.ids]), torch.tensor([window.type_ids])),
            str(path),
            input_names=["ids", "types"],
            output_names=list(network.outputs),
            dynamic_axes={name: {1: "tokens"} for name in ("ids", "types", *lengthwise)},
            opset_version=17,
            dynamo=False,
        )


def _share_weights(path: Path) -> None:
    """A weight used twice is traced as a copy, which the quantisers would leave in float."""
    model = onnx.load(path)
    graph, weights = model.graph, {weight.name for weight in model.graph.initializer}
    copies = [n for n in graph.node if n.op_type == "Identity" and n.input[0] in weights]
    originals = {node.output[0]: node.input[0] for node in copies}
    for node in copies:
        graph.node.remove(node)
    for node in graph.node:
        node.input[:] = [originals.get(name, name) for name in node.input]
    onnx.save(model, path)


def _nodes_outside(path: Path, pattern: str) -> list[str]:
    return [n.name for n in onnx.load(path).graph.node if not re.search(pattern, n.name)]


def _dynamic_8_bit(source: Path, target: Path) -> None:
    """Fastest. The reduced range keeps x86 processors without VNNI from saturating."""
    quantize_dynamic(
        source,
        target,
        op_types_to_quantize=["MatMul"],
        per_channel=True,
        reduce_range=True,
        weight_type=QuantType.QInt8,
        nodes_to_exclude=_nodes_outside(source, "^/encoder"),
        extra_options={"DefaultTensorType": onnx.TensorProto.FLOAT},
    )


def _blockwise_8_bit(source: Path, target: Path, only: str = "^/encoder") -> None:
    """Activations get a scale for each block too, so an outlier spoils only its own block."""
    from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer

    logging.getLogger().setLevel(logging.WARNING)  # that import turns on every library's chatter
    quantiser = MatMulNBitsQuantizer(
        onnx.load(source),
        bits=8,
        block_size=128,
        is_symmetric=True,
        accuracy_level=4,
        nodes_to_exclude=_nodes_outside(source, only),
    )
    quantiser.process()
    model = quantiser.model.model
    packed = {node.input[1] for node in model.graph.node if node.op_type == "MatMulNBits"}
    for weight in model.graph.initializer:
        if weight.name in packed:
            # Round half to even, so that the coarser steps add no bias.
            steps = np.round(np.frombuffer(weight.raw_data, np.uint8) / WEIGHT_STEP)
            coarse = np.minimum(steps * WEIGHT_STEP, 255)
            weight.raw_data = coarse.astype(np.uint8).tobytes()
    onnx.save(model, target)


def _mixed_8_bit(source: Path, target: Path) -> None:
    """Blockwise only for the feed-forward outputs, whose inputs have the worst outliers."""
    _blockwise_8_bit(source, target, only=r"layer\.\d+/output/dense")
    _dynamic_8_bit(target, target)


METHODS: dict[str, Callable[[Path, Path], object]] = {
    "dynamic 8-bit": _dynamic_8_bit,
    "mixed 8-bit": _mixed_8_bit,
    "blockwise 8-bit": _blockwise_8_bit,
    # Four times the size, but a run of days does not end on one model that rounds badly.
    "32-bit": shutil.copyfile,
}


def _agreement(expected: list[tuple[Tensor, ...]], found: list[dict[str, Any]]) -> float:
    """The lowest correlation of any output, after taking away each column's mean."""
    worst = 1.0
    for index, name in enumerate(found[0]):
        columns = np.atleast_1d(found[0][name]).shape[-1]
        a = np.concatenate([each[index].numpy().reshape(-1, columns) for each in expected])
        b = np.concatenate([np.reshape(each[name], (-1, columns)) for each in found])
        if not np.allclose(a, b, atol=NEGLIGIBLE_LOGITS):
            correlation = np.corrcoef((a - a.mean(0)).ravel(), (b - a.mean(0)).ravel())[0, 1]
            worst = min(worst, float(np.nan_to_num(correlation)))
    return worst


def _split_weights(path: Path, name: str) -> None:
    """Moves a large model's weights to files beside it, each small enough for a git host."""
    for old in path.parent.glob(WEIGHT_PARTS):
        old.unlink()
    if path.stat().st_size <= MAX_FILE_BYTES:
        return
    model, part, size = onnx.load(path), 1, 0
    for weight in model.graph.initializer:
        if len(weight.raw_data) >= SMALL_TENSOR_BYTES:
            if size and size + len(weight.raw_data) > MAX_FILE_BYTES:
                part, size = part + 1, 0
            size += len(weight.raw_data)
            onnx.external_data_helper.set_external_data(weight, f"{name}.{part}.onnx_data")
    onnx.save(model, path)


def export(
    fitting: Fitting, folder: Path, texts: Sequence[str], name: str, vector_layer: int | None = None
) -> dict[str, Any]:
    """Writes the model by the first method that agrees. `texts` gate the quantisation."""
    tokenizer = Tokenizer.from_file(str(folder / TOKENIZER_FILE))
    network = build_network(fitting, tokenizer)
    load_model(network, folder / WEIGHTS)
    if isinstance(network, ThreeHead) and vector_layer is not None:
        network.give_vectors(vector_layer)
    table = network.encoder.get_input_embeddings().weight.detach()

    windower = Windower(tokenizer, fitting.window)
    hints = cycle(
        map(definition_hint, BUILT_IN.entries.values()) if "entailment" in fitting.kind else [""]
    )
    windows = [windower.windows(windower.tokenize(text), next(hints))[0] for text in texts]
    with torch.no_grad():
        expected = [network(torch.tensor([w.ids]), torch.tensor([w.type_ids])) for w in windows]
    network.encoder.set_input_embeddings(ByteEmbedding(table))
    traced = folder / "traced.onnx"
    _trace(network, windows[0], traced)
    _share_weights(traced)

    logging.disable(logging.WARNING)  # the quantisers narrate every node
    try:
        for method, quantise in METHODS.items():
            quantise(traced, folder / MODEL_FILE)
            session = OnnxModel(folder / MODEL_FILE)
            agreement = _agreement(expected, [session.run(window) for window in windows])
            if agreement >= MIN_AGREEMENT:
                _split_weights(folder / MODEL_FILE, name)
                found = {"quantisation": method, "agreement_with_float": round(agreement, 4)}
                return found | {"vector_layer": vector_layer}
    finally:
        logging.disable(logging.NOTSET)
        traced.unlink()
    raise TridentError(
        f"{fitting.encoder} does not survive export: its outputs correlate with the float "
        f"model's at {agreement:.3f}, and {MIN_AGREEMENT} is needed."
    )
