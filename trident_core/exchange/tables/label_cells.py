"""Checks labels as files spell them, and places their phrases in the post."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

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
from trident_core.exchange.account import Account, Heading
from trident_core.exchange.rows import MAX_SPANS, RowError
from trident_core.exchange.tables.cells import (
    is_blank,
    is_missing,
    is_quotable,
    structured,
    text_of,
)

NOT_ASSESSED = "not assessed"
NONE = "none"
EVIDENCE = "evidence"
MARKS = "\0tool's marks"  # the cell that holds a row's Marks
CLASS_GAP = r"\b#\b"  # as doccano joins the classes of a cell
_TOO_MANY = f"it passes the limit of {MAX_SPANS} phrases"
_EVIDENCE_NAMES = frozenset({EVIDENCE, "cue", "rationale", "highlight"})
# Among a tool's classes a timing is spelt out, since a bare "none" or "past" could be anything.
TIMING_CLASSES = {timing: f"timing: {timing.label}" for timing in reversed(Timing)}
_TIMING_OF_CLASS = {name_key(name): timing for timing, name in TIMING_CLASSES.items()}


def join_phrases(phrases: Iterable[str]) -> str:
    return "; ".join(phrases) or NONE


@dataclass
class Marks:
    """Labels as annotation tools hold them: classes for the post, and named spans.

    `ratings` count only if the user maps them. `left` names what has no place here. `layers` says
    which of evidence and factors were assessed, where the file knows. `pooled` marks are those of
    several raters, who may differ.
    """

    classes: list[str] = field(default_factory=list)
    spans: list[tuple[str, Any]] = field(default_factory=list)
    ratings: list[str] = field(default_factory=list)
    left: list[str] = field(default_factory=list)
    layers: list[str] | None = None
    pooled: bool = False


class Factor(str):
    """A factor's name, told apart from the other things that a label can mean."""


class Rating(NamedTuple):
    """A value of one of a site's scales. Among a tool's classes it is spelt "scale: value"."""

    scale: str
    value: str

    def __str__(self) -> str:
        return f"{self.scale}: {self.value}"


class PostText(NamedTuple):
    """A file's offsets count from `body`, which is where the text starts after any title."""

    whole: str
    body: int = 0


class LabelParser:
    """Parses the labels of one post. `text` is None where a file has labels alone."""

    def __init__(self, label_map: Mapping[str, str], codebook: Codebook, account: Account) -> None:
        self._find_factor, self._account = codebook.find_factor, account
        self._codebook = codebook
        self._map = {name_key(raw) or raw: name for raw, name in label_map.items()}
        for name in filter(None, self._map.values()):
            if self._meaning(name) is None:
                raise InputError(f"a label is mapped to {name}, which is not in the codebook")

    def labels(self, cells: Mapping[str, Any], text: PostText | None) -> Labels:
        shown = cells.get("factor_evidence")
        shown = {} if is_missing(shown) else structured(shown)
        if not isinstance(shown, dict):
            raise RowError("factor_evidence must give the sentences of each factor")
        if not isinstance(marks := cells.get(MARKS), Marks):
            marks = Marks()
        if len(marks.spans) > MAX_SPANS:
            raise RowError(_TOO_MANY)
        rated = [name for name in marks.ratings if name_key(name) in self._map]
        for name in (name for name in marks.ratings if name not in rated):
            self._account.note(Heading.RATINGS, name)
        self._leave(*marks.left)
        given = _names(cells.get("level"), single=True) + _names(cells.get("factors"))
        marked = _names(marks.classes) + rated
        scaled = self._scale_cells(cells)
        named = [(str(name), spans) for name, spans in shown.items()]
        spanned = [(name, [span]) for name, span in marks.spans]
        meanings = self._resolve(
            given + marked + scaled + [name for name, _ in named + spanned], text
        )

        def among(names: Iterable[str], kind: type) -> list[Any]:
            return [meanings[name] for name in names if isinstance(meanings[name], kind)]

        levels = set(among(given + marked, Level))
        # The codebook gives a post the highest level that any of its words support.
        highest = max([*levels, *among((name for name, _ in spanned), Level)], default=None)
        if levels - {highest}:
            if not marks.pooled:
                raise RowError("it has more than one level. Leave one of them in the file")
            self._leave("the lower levels, where raters who share their labels differ")
        factors = among(given + marked + [name for name, _ in spanned], Factor)
        if not _gives(cells.get("factors")):  # else a factor was deleted there, if it is not listed
            factors += among((name for name, _ in named), Factor)
        evidence = self._evidence(cells, text)
        sentences: dict[str, tuple[Span, ...]] = dict.fromkeys(factors, ())
        for name, spans in named + spanned:
            if (meaning := meanings[name]) in sentences:
                sentences[meaning] += _spans(spans, text)
            elif isinstance(meaning, Factor):
                self._leave("the sentences of a factor that its row does not list")
            elif meaning is not None:
                evidence += _spans(spans, text)

        layers = marks.layers
        if layers is None and any(
            meanings[n] is not None and not isinstance(meanings[n], Rating)
            for n in (*marked, *dict(spanned))
        ):
            layers = ["evidence", "factors"]

        # Beside a level, an empty cell means none. In an unlabelled row it means nothing.
        def assessed(key: str, found: object) -> bool:
            value = cells.get(key)
            said = _gives(value) and (highest is not None or not is_blank(value))
            return bool(found) or said or key in (layers or ())

        return Labels(
            highest,
            evidence if assessed("evidence", evidence) else None,
            tuple(map(str, factors)) if assessed("factors", factors) else None,
            {str(name): spans for name, spans in sentences.items()},
            max(among(given + marked, Timing), default=find_timing(str(cells.get("timing") or ""))),
            dict(among(given + marked + scaled, Rating)),
        )

    def _scale_cells(self, cells: Mapping[str, Any]) -> list[str]:
        """As classes, or as they were typed if the user has mapped them."""
        listed = structured(cells.get("scales"))
        given = dict(listed) if isinstance(listed, dict) else {}
        given |= {
            scale.name: cells[scale.name] for scale in self._codebook.scales if scale.name in cells
        }
        found = []
        for name, cell in given.items():
            scale, typed = self._codebook.find_scale(str(name)), text_of(cell).strip()
            if scale is None:
                self._leave(f"the scale {name}, which is not in the codebook")
            elif scale.find_value(typed) or not says_nothing(cell):
                mapped = (
                    not scale.find_value(typed)
                    and self._map.get(name_key(typed) or typed) is not None
                )
                found.append(typed if mapped else str(Rating(scale.name, typed)))
        return found

    def prediction(self, cells: Mapping[str, Any], text: PostText | None) -> Prediction:
        if not is_missing(cells.get("error")):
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
        except (AttributeError, KeyError, TypeError, ValueError, OverflowError):
            raise RowError(
                "its probabilities or scores are not as this product writes them"
            ) from None
        if not all(0 <= chance <= 1 for chance in probabilities + timings):
            raise RowError("a probability is not between 0 and 1")
        labels = self.labels(cells, text)
        return Prediction(labels, probabilities, factor_scores, raises, None, timings)

    def _leave(self, *names: str) -> None:
        for name in names:
            self._account.note(Heading.LABELS, name)

    def _meaning(self, name: str) -> Level | Timing | Rating | str | None:
        for scale in self._codebook.scales:
            if name.casefold().startswith(prefix := f"{scale.name}:".casefold()):
                value = scale.find_value(name[len(prefix) :])
                return None if value is None else Rating(scale.name, value)
        if factor := self._find_factor(name):
            return Factor(factor)
        key = name_key(name)
        return EVIDENCE if key in _EVIDENCE_NAMES else _TIMING_OF_CLASS.get(key, find_level(name))

    def _resolve(self, names: list[str], text: PostText | None) -> dict[str, Any]:
        """What each name means, after the user's map. A dropped one means None."""
        meanings, unknown = {}, []
        for raw in names:
            name = self._map.get(name_key(raw) or raw, raw) if self._map else raw
            meanings[raw] = self._meaning(name)
            if not name:
                self._leave(raw)
            elif meanings[raw] is None:
                unknown.append(raw)
        if unknown:
            quoted = [f"“{n}”" for n in dict.fromkeys(unknown) if is_quotable(n) and (n, 0) != text]
            which = f"the label {' or '.join(quoted[:5])}" if quoted else "a label"
            raise RowError(
                f"{which} is not in the codebook. "
                "Map it or drop it (--map LABEL=NAME or --map LABEL=)",
                tuple(unknown),
            )
        return meanings

    def _evidence(self, cells: Mapping[str, Any], text: PostText | None) -> tuple[Span, ...]:
        phrases = cells.get("evidence")
        if not is_missing(exact := cells.get("evidence_spans")):
            spans = _spans(exact, text)
            # Phrases that someone has edited since the export win over the stored offsets.
            if join_phrases(span.text for span in spans).split() == str(phrases or "").split():
                return spans
        return _spans(phrases, text)


def _gives(value: Any) -> bool:
    """Whether a cell says what its layer holds, if only that it is empty."""
    if not isinstance(value, str):
        return not is_missing(value)
    key = name_key(value)
    return key in ("", NONE) or not (is_missing(value) or key == name_key(NOT_ASSESSED))


def says_nothing(value: Any) -> bool:
    return is_missing(value) or (
        isinstance(value, str) and value.strip().casefold() in (NONE, NOT_ASSESSED, "-")
    )


def _names(value: Any, single: bool = False) -> list[str]:
    value = structured(value)
    if says_nothing(value):
        return []
    if not isinstance(value, list | tuple | set):
        value = re.split(CLASS_GAP if single else r"[;,|\n]", str(value))
    return [str(name).strip() for name in value if not says_nothing(name)]


def _spans(value: Any, text: PostText | None) -> tuple[Span, ...]:
    value = structured(value)
    if says_nothing(value):
        return ()
    if not isinstance(value, list | tuple):
        value = [value] if isinstance(value, dict) else str(value).split(";")
    if len(value) > MAX_SPANS:
        raise RowError(_TOO_MANY)
    return tuple(span for item in value for span in _span(item, text))


def _squeezed(phrase: str) -> str:
    return "".join(phrase.replace("\\n", "").split())


def _offset(value: Any) -> int:
    if isinstance(value, bool) or not re.fullmatch(r"\d{1,9}(\.0)?", str(value).strip()):
        raise RowError("a phrase's start and end must be whole numbers from 0")
    return int(float(value))


def _span(item: Any, text: PostText | None) -> tuple[Span, ...]:
    whole, body = text or PostText("")
    if isinstance(item, str):
        return place_phrase(whole, item)
    if not isinstance(item, dict):
        raise RowError("a phrase must be text, or have a start and an end")
    item = {str(key).strip().lower(): value for key, value in item.items()}
    quote = str(item.get("text") or "")
    if item.get("start") is None and item.get("end") is None:
        if not quote:
            raise RowError("a phrase has neither text nor offsets")
        return (Span(quote),) if "start" in item else place_phrase(whole, quote)
    start, end = _offset(item.get("start")), _offset(item.get("end"))
    if text is None:
        return (Span(quote, start, end),)
    span = Span.of(whole, body + start, body + end)
    if start < end <= len(whole) - body and (not quote or _squeezed(span.text) == _squeezed(quote)):
        return (span,)
    if quote:
        # Some tools count UTF-16 units, and some files had their line ends changed.
        span = Span.of(whole, *(body + from_utf16(whole[body:], n) for n in (start, end)))
        if span.text and _squeezed(span.text) == _squeezed(quote):
            return (span,)
        if (found := place_phrase(whole, quote)) and found[0].placed:
            return found
    raise RowError(f"the phrase at {start}–{end} is not in the post")
