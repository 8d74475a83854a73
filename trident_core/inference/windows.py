"""Cuts a post into overlapping windows of tokens. Training and scoring share this."""

import itertools
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from trident_core.domain.codebook import Entry, Level


@dataclass(frozen=True)
class Window:
    """One input to an encoder: tokens `first` to `last` of the post, starting at `lead`."""

    ids: list[int]
    type_ids: list[int]
    lead: int
    first: int
    last: int


@dataclass(frozen=True)
class Tokens:
    ids: list[int]
    offsets: NDArray[np.int64]

    def within(self, start: int, end: int) -> slice:
        """The tokens that overlap a range of characters."""
        first = np.searchsorted(self.offsets[:, 1], start, side="right")
        return slice(int(first), int(np.searchsorted(self.offsets[:, 0], end, side="left")))


def definition_hint(entry: Entry) -> str:
    return f"{entry.name.capitalize()}: {entry.definition}"


def level_hint(level: Level) -> str:
    return f"Risk level: {level.label}"


def position_hint(position: int | None) -> str:
    return "" if position is None else f"Post {position} by this author."


class Windower:
    """Windows of `size` post tokens, each followed by an optional hint such as a definition."""

    def __init__(self, tokenizer: Tokenizer, size: int) -> None:
        tokenizer.no_truncation()
        tokenizer.no_padding()
        tokenizer.encode_special_tokens = True  # "[SEP]" in a post is only text
        self._tokenizer = tokenizer
        self._size = size

    def tokenize(self, text: str) -> Tokens:
        encoding = self._tokenizer.encode(text, add_special_tokens=False)
        return Tokens(encoding.ids, np.array(encoding.offsets, dtype=np.int64).reshape(-1, 2))

    def windows(self, tokens: Tokens, hint: str = "") -> list[Window]:
        # A stand-in post shows where this tokenizer puts its special tokens.
        frame = self._tokenizer.encode("a", hint or None)
        sides = zip(frame.special_tokens_mask, frame.sequence_ids, strict=True)
        slots = [i for i, (special, side) in enumerate(sides) if not special and side != 1]
        lead, tail = slots[0], slots[-1] + 1
        ids, types = frame.ids, frame.type_ids
        return [
            Window(
                ids[:lead] + tokens.ids[first:last] + ids[tail:],
                types[:lead] + [types[lead]] * (last - first) + types[tail:],
                lead,
                first,
                last,
            )
            for first, last in self._ranges(len(tokens.ids))
        ]

    def _ranges(self, count: int) -> list[tuple[int, int]]:
        """The fewest equal windows that overlap by a sixth of the size."""
        if count <= self._size:
            return [(0, count)]
        overlap = self._size // 6
        parts = -(-(count - overlap) // (self._size - overlap))
        cuts = [(count - overlap) * part // parts for part in range(parts + 1)]
        return [(a, b + overlap) for a, b in itertools.pairwise(cuts)]
