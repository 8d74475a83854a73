"""Checks labels as files spell them, and places their phrases in the post."""

import ast
import json
import re
from collections.abc import Iterable, Mapping
from typing import Any

from trident_core.domain.codebook import (
    Codebook,
    Level,
    Timing,
    find_level,
    find_timing,
    name_key,
)
from trident_core.domain.errors import InputError
from trident_core.domain.labels import Labels, Prediction, Raise, Span
from trident_core.domain.placing import from_utf16, place_phrase
from trident_core.exchange.rows import MAX_SPANS, RowError
from trident_core.exchange.tables.columns import is_blank

NOT_ASSESSED = "not assessed"
NONE = "none"
_MAX_LITERAL = 100_000
# Among a tool's classes a timing is spelt out, since a bare "none" or "past" could be anything.
TIMING_CLASSES = {timing: f"timing: {timing.label}" for timing in reversed(Timing)}
_TIMING_OF_CLASS = {name_key(name): timing for timing, name in TIMING_CLASSES.items()}


def join_phrases(phrases: Iterable[str]) -> str:
    return "; ".join(phrases) or NONE


def structured(value: Any) -> Any:
    """A cell that holds a JSON or Python list or object, as that value; else the cell."""
    if not isinstance(value, str) or value.strip()[:1] + value.strip()[-1:] not in ("[]", "{}"):
        return value
    try:
        return json.loads(value)
    except (ValueError, RecursionError):
        try:
            return ast.literal_eval(value.strip()) if len(value) < _MAX_LITERAL else value
        except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            return value


class LabelParser:
    """Parses the labels of one post. `text` is None where a file has labels alone."""

    def __init__(self, label_map: Mapping[str, str], codebook: Codebook) -> None:
        self._find_factor = codebook.find_factor
        self._map = {name_key(raw) or raw: name for raw, name in label_map.items()}
        for name in filter(None, self._map.values()):
            if find_level(name) is None and self._find_factor(name) is None:
                raise InputError(f"a label is mapped to {name}, which is not in the codebook")

    def labels(self, cells: Mapping[str, Any], text: str | None) -> Labels:
        shown = structured(cells.get("factor_evidence")) or {}
        if not isinstance(shown, dict):
            raise RowError("factor_evidence must give the sentences of each factor")
        given = _names(cells.get("level"), single=True), _names(cells.get("factors"))
        classes = _names(cells.get("classes")) or []
        timings = [
            _TIMING_OF_CLASS[key] for key in map(name_key, classes) if key in _TIMING_OF_CLASS
        ]
        classes = [name for name in classes if name_key(name) not in _TIMING_OF_CLASS]
        names = self._resolve([*classes, *(given[0] or ()), *(given[1] or ()), *shown], text)

        levels = {level for name in names.values() if isinstance(level := name, Level)}
        if len(levels) > 1:
            raise RowError("it has more than one level")
        level = next(iter(levels), None)
        factors = tuple(name for name in names.values() if isinstance(name, str))
        evidence = self._evidence(cells, text)

        # Beside a level, an empty cell means none. In an unlabelled row it means nothing.
        def assessed(key: str, found: object) -> bool:
            if "layers" in cells:
                return key in cells["layers"]
            value = cells.get(key)
            if is_blank(value):
                return bool(found) or (value is not None and level is not None)
            return not (isinstance(value, str) and name_key(value) == name_key(NOT_ASSESSED))

        return Labels(
            level,
            evidence if assessed("evidence", evidence) else None,
            factors if assessed("factors", factors) else None,
            {
                name: _spans(spans, text)
                for raw, spans in shown.items()
                if isinstance(name := names[raw], str)
            },
            max(timings, default=find_timing(str(cells.get("timing") or ""))),
        )

    def prediction(self, cells: Mapping[str, Any], text: str | None) -> Prediction:
        if not is_blank(cells.get("error")):
            return Prediction(error=str(cells["error"]))
        try:
            chances = structured(cells.get("probabilities")) or {}
            by_level = {find_level(name): float(value) for name, value in chances.items()}
            probabilities = tuple(by_level[level] for level in Level) if by_level else ()
            chances = structured(cells.get("timing_probabilities")) or {}
            by_timing = {find_timing(name): float(value) for name, value in chances.items()}
            timings = tuple(by_timing[timing] for timing in Timing) if by_timing else ()
            scores = structured(cells.get("factor_scores")) or {}
            factor_scores = {
                name: float(v) for raw, v in scores.items() if (name := self._find_factor(raw))
            }
            raises = tuple(map(Raise.from_json, structured(cells.get("raised_by")) or ()))
        except (AttributeError, KeyError, TypeError, ValueError):
            raise RowError(
                "its probabilities or scores are not as this product writes them"
            ) from None
        if not all(0 <= chance <= 1 for chance in probabilities + timings):
            raise RowError("a probability is not between 0 and 1")
        labels = self.labels(cells, text)
        return Prediction(labels, probabilities, factor_scores, raises, None, timings)

    def _resolve(self, raw_names: list[str], text: str | None) -> dict[str, Level | str | None]:
        names: dict[str, Level | str | None] = {}
        unknown = []
        for raw in raw_names:
            name = self._map.get(name_key(raw) or raw, raw) if self._map else raw
            names[raw] = self._find_factor(name) or find_level(name)
            if name and names[raw] is None:
                unknown.append(raw)
        if unknown:
            # A shifted cell could be a piece of a post, which no message may quote.
            first = unknown[0]
            quotable = len(first) <= 30 and len(first.split()) <= 3 and first != text
            raise RowError(
                f"{f'the label “{first}”' if quotable else 'a label'} is not in the codebook. "
                "Map it or drop it (--map LABEL=NAME or --map LABEL=)",
                tuple(unknown),
            )
        return names

    def _evidence(self, cells: Mapping[str, Any], text: str | None) -> tuple[Span, ...]:
        phrases = cells.get("evidence")
        if not is_blank(exact := cells.get("evidence_spans")):
            spans = _spans(exact, text)
            # Phrases that someone has edited since the export win over the stored offsets.
            if join_phrases(span.text for span in spans).split() == str(phrases or "").split():
                return spans
        return _spans(phrases, text)


def says_nothing(value: Any) -> bool:
    return is_blank(value) or (
        isinstance(value, str) and value.strip().casefold() in (NONE, NOT_ASSESSED, "n/a", "-")
    )


def _names(value: Any, single: bool = False) -> list[str] | None:
    value = structured(value)
    if says_nothing(value):
        return None
    if not isinstance(value, list | tuple | set):
        value = [value] if single else re.split(r"[;,|\n]", str(value))
    return [str(name).strip() for name in value if not says_nothing(name)]


def _spans(value: Any, text: str | None) -> tuple[Span, ...]:
    value = structured(value)
    if says_nothing(value):
        return ()
    if not isinstance(value, list | tuple):
        value = [value] if isinstance(value, dict) else str(value).split(";")
    if len(value) > MAX_SPANS:
        raise RowError(f"it passes the limit of {MAX_SPANS} phrases")
    return tuple(span for item in value for span in _span(item, text))


def _squeezed(phrase: str) -> str:
    return "".join(phrase.replace("\\n", "").split())


def _offset(value: Any) -> int:
    if isinstance(value, bool) or not re.fullmatch(r"\d{1,9}(\.0)?", str(value).strip()):
        raise RowError("a phrase's start and end must be whole numbers from 0")
    return int(float(value))


def _span(item: Any, text: str | None) -> tuple[Span, ...]:
    if isinstance(item, str):
        return place_phrase(text or "", item)
    if not isinstance(item, dict):
        raise RowError("a phrase must be text, or have a start and an end")
    item = {str(key).strip().lower(): value for key, value in item.items()}
    quote = str(item.get("text") or "")
    if item.get("start") is None and item.get("end") is None:
        if not quote:
            raise RowError("a phrase has neither text nor offsets")
        return (Span(quote),) if "start" in item else place_phrase(text or "", quote)
    start, end = _offset(item.get("start")), _offset(item.get("end"))
    if text is None:
        return (Span(quote, start, end),)
    if start < end <= len(text) and (not quote or _squeezed(text[start:end]) == _squeezed(quote)):
        return (Span.of(text, start, end),)
    if quote:
        # Some tools count UTF-16 units, and some files had their line ends changed.
        shifted = Span.of(text, from_utf16(text, start), from_utf16(text, end))
        if _squeezed(shifted.text) == _squeezed(quote):
            return (shifted,)
        if (found := place_phrase(text, quote)) and found[0].placed:
            return found
    raise RowError(f"the phrase at {start}–{end} is not in the post")
