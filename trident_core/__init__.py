"""Scoring, evaluation and training for TRIDENT Review."""

import os

# onnxruntime reads this once, at its first import, and reports usage unless it is set.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

__version__ = "0.1.0"
