"""Puts a model on the GPU, but only if it answers there as it does on the processor."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from trident_core.decision.levels import Floats, sigmoid, softmax
from trident_core.domain.codebook import BUILT_IN, Level
from trident_core.inference.bundle import Kind
from trident_core.inference.runtime import GpuError, OnnxModel, gpu_provider
from trident_core.inference.windows import Window, Windower, definition_hint, level_hint

# A GPU does not round activations to 8 bits as the processor does, so chances differ a little.
LARGEST_GAP = 0.1
_STATEMENTS = (
    "The bus was late and I made soup.",
    "I feel worthless and alone, and I wish I were dead.",
    "I have written my note and I am going to end my life tonight.",
    "I tried to kill myself last winter. My sister helps me now.",
)


def probe_windows(windower: Windower, kind: Kind) -> list[Window]:
    """Fixed inputs of several lengths, so that the verdict does not depend on the user's posts."""
    hints = {
        "tagger": [level_hint(Level.IDEATION)],
        "level_entailment": [definition_hint(entry) for entry in BUILT_IN.levels],
        "factor_entailment": [definition_hint(entry) for entry in BUILT_IN.factors[3:12:4]],
    }.get(kind, [""])
    texts = (*_STATEMENTS, " ".join(_STATEMENTS * 10))
    return [windower.windows(windower.tokenize(text), hint)[0] for text in texts for hint in hints]


def _gap(expected: Sequence[dict[str, Floats]], found: Sequence[dict[str, Floats]]) -> float:
    """The largest difference in any chance. That of a tag or factor is averaged over tokens."""
    gaps = []
    for ours, theirs in zip(expected, found, strict=True):
        for name in ours.keys() - {"vectors"}:
            chances = softmax if name in ("level", "timing") else sigmoid
            difference = np.abs(chances(ours[name]) - chances(theirs[name]))
            gaps.append(np.atleast_2d(difference).mean(0).max())
    return float(np.max(gaps))


def checked_on_gpu(path: Path, probes: Sequence[Window]) -> OnnxModel:
    provider = gpu_provider()
    if provider is None:
        raise GpuError(
            "This onnxruntime cannot use a GPU. For CUDA: "
            "pip uninstall onnxruntime && pip install onnxruntime-gpu"
        )
    expected = list(map(OnnxModel(path).run, probes))
    try:
        model = OnnxModel(path, provider)
        gap = _gap(expected, list(map(model.run, probes)))
    except GpuError:
        raise
    except Exception as error:  # onnxruntime's errors share no base class
        raise GpuError(
            f"{path.name} runs on the processor but not on {provider}, which may be out of "
            f"memory ({type(error).__name__})."
        ) from None
    if not gap <= LARGEST_GAP:  # true of NaN too
        raise GpuError(
            f"{path.name} answers differently on {provider}: a chance is {gap:.2f} from the "
            f"processor's, and {LARGEST_GAP} is allowed."
        )
    return model
