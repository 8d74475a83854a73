"""The one place that builds onnxruntime sessions."""

from pathlib import Path

import numpy as np
import onnxruntime

from trident_core.decision.levels import Floats
from trident_core.domain.errors import BundleError
from trident_core.inference.windows import Window

onnxruntime.disable_telemetry_events()


class OnnxModel:
    """Runs one unpadded window a call, so an answer never depends on another post."""

    def __init__(self, path: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # a post a thread scales better than a post split up
        options.enable_mem_pattern = False  # every window has its own length
        options.log_severity_level = 4
        try:
            self._session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
        except Exception as error:  # onnxruntime's errors share no base class
            raise BundleError(f"{path.name} cannot be loaded ({type(error).__name__}).") from None
        self._inputs = [each.name for each in self._session.get_inputs()]
        self._outputs = [each.name for each in self._session.get_outputs()]

    def run(self, window: Window) -> dict[str, Floats]:
        given = {"ids": window.ids, "types": window.type_ids}
        feed = {name: np.array([given[name]], dtype=np.int64) for name in self._inputs}
        results = zip(self._outputs, self._session.run(None, feed), strict=True)
        return {name: result[0].astype(np.float64) for name, result in results}
