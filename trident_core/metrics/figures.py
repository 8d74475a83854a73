"""A measured number that knows what it rests on, or why it does not exist."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Figure:
    value: float | None
    posts: int
    why_undefined: str = ""
    interval: tuple[float, float] | None = None

    def __str__(self) -> str:
        if self.value is None:
            return f"undefined: {self.why_undefined}"
        if self.interval is None:
            return f"{self.value:.3f}"
        return f"{self.value:.3f} ({self.interval[0]:.3f} to {self.interval[1]:.3f})"


def ratio(top: ArrayLike, bottom: ArrayLike, otherwise: float = 0.0) -> Floats:
    top, bottom = np.broadcast_arrays(np.asarray(top, float), np.asarray(bottom, float))
    result = np.full(top.shape, otherwise)
    np.divide(top, bottom, out=result, where=bottom != 0)
    return result


def share(part: int, whole: int, why_undefined: str) -> Figure:
    return Figure(part / whole, whole) if whole else Figure(None, 0, why_undefined)
