"""The one place that builds onnxruntime sessions."""

import threading
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import onnxruntime

from trident_core.decision.levels import Floats
from trident_core.domain.errors import BundleError, TridentError
from trident_core.inference.windows import Window

onnxruntime.disable_telemetry_events()

CPU = "CPUExecutionProvider"
CUDA = "CUDAExecutionProvider"
DIRECTML = "DmlExecutionProvider"
# Named one by one, because onnxruntime also has a provider that calls a remote service.
GPU_PROVIDERS = (CUDA, "ROCMExecutionProvider", DIRECTML, "CoreMLExecutionProvider")


class GpuError(TridentError):
    """A GPU that is missing, or whose answers are not the processor's."""


def gpu_provider() -> str | None:
    installed = onnxruntime.get_available_providers()
    return next((name for name in GPU_PROVIDERS if name in installed), None)


class OnnxModel:
    """Runs one unpadded window a call, so an answer never depends on another post."""

    def __init__(self, path: Path, provider: str = CPU) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # a post a thread scales better than a post split up
        options.enable_mem_pattern = False  # every window has its own length
        options.log_severity_level = 4
        if provider == CUDA:
            onnxruntime.preload_dlls()  # finds the CUDA libraries that pip installed
        try:
            self._session = onnxruntime.InferenceSession(
                path, options, [provider], enable_fallback=False
            )
        except Exception as error:  # onnxruntime's errors share no base class
            raise BundleError(f"{path.name} cannot be loaded ({type(error).__name__}).") from None
        if provider not in self._session.get_providers():
            raise GpuError(f"onnxruntime could not start {provider}. Check the GPU's driver.")
        self._turn = threading.Lock() if provider == DIRECTML else nullcontext()
        self._inputs = [each.name for each in self._session.get_inputs()]
        self._outputs = [each.name for each in self._session.get_outputs()]

    def run(self, window: Window) -> dict[str, Floats]:
        given = {"ids": window.ids, "types": window.type_ids}
        feed = {name: np.array([given[name]], dtype=np.int64) for name in self._inputs}
        with self._turn:
            results = zip(self._outputs, self._session.run(None, feed), strict=True)
        return {name: result[0].astype(np.float64) for name, result in results}
