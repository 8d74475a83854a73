"""A record in this product's own shape, nested for JSON or flat for tables."""

import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import pydantic_core

from trident_core.domain.codebook import name_key
from trident_core.domain.labels import Labels
from trident_core.domain.posts import Post, Record, iso
from trident_core.domain.priority import priority_of
from trident_core.exchange.reviews import log_fields, review_fields
from trident_core.exchange.rows import Output
from trident_core.exchange.tables import columns
from trident_core.exchange.tables.label_cells import NONE, NOT_ASSESSED, join_phrases

WITHHELD = "\0withheld"  # the text of a post whose text is left out of an export

_FIRST = ("id", "author", "time", "position", "text", *columns.LABEL_ROLES)
COLUMN_ORDER = (
    *_FIRST,
    *columns.REVIEW_DETAILS,
    *columns.FLAGS,
    *columns.FOLLOW_UP,
    "priority",
    "model_level",
    "model_timing",
    "model_evidence",
    "model_factors",
    "model_error",
    "error",
    "probabilities",
)
_RESERVED = {
    name_key(name)
    for name in (*_FIRST, *columns.LABEL_DETAILS, *columns.MODEL_COLUMNS, "probabilities")
} - {"position", "timing", "scales", "modelscales"}
_RESERVED |= set(columns.NAMES["title"]) - {"subject"}  # or reading would join them to the text


def to_json(value: Any) -> str:
    """Several times faster than the standard library, which large exports need."""
    return pydantic_core.to_json(value).decode()


def post_fields(post: Post) -> dict[str, Any]:
    fields = {
        "id": post.id,
        "author": post.author,
        "time": post.time and iso(post.time),
        "position": post.position,
        "text": None if post.text == WITHHELD else post.text,
    }
    return {name: value for name, value in fields.items() if value is not None}


def with_extra(fields: dict[str, Any], post: Post) -> dict[str, Any]:
    """Adds the input's other columns, renaming any that would shadow one of ours."""
    for name, value in post.extra.items():
        while name in fields or name_key(name) in _RESERVED:
            name = f"input_{name}"
        fields[name] = value
    return fields


def nested(record: Record) -> dict[str, Any]:
    fields = post_fields(record.post)
    prediction, others = record.prediction, record.annotations
    if others and not record.labels.assessed:
        fields |= review_fields(record.post.id, others[0])
        others = others[1:]
    else:
        fields |= record.labels.to_json()
    if prediction:
        model = prediction.to_json() | {"priority": priority_of(prediction)}
        model |= {"model_name": record.model} if record.model else {}
        alone = not record.annotations and record.labels in (Labels(), prediction.labels)
        fields |= model if alone else {"model": model}
    if others:
        fields["annotations"] = [review_fields(record.post.id, each) for each in others]
    fields |= {"differing": True} if record.differing else {}
    fields |= {"raised_unconfirmed": True} if record.raised else {}
    return with_extra(fields | log_fields(record), record.post)


def _label_cells(fields: dict[str, Any], prefix: str) -> dict[str, Any]:
    """Takes the labels out of `fields`, as cells that a person can read and edit."""
    level, timing, spans, factors = (fields.pop(name, None) for name in columns.LABEL_ROLES)
    missing = "" if level is None else NOT_ASSESSED
    cells = {
        "level": level or "",
        "evidence": missing if spans is None else join_phrases(span["text"] for span in spans),
        "factors": missing if factors is None else "; ".join(factors) or NONE,
    }
    if timing:
        cells["timing"] = timing
    if spans:
        cells["evidence_spans"] = spans
    if shown := fields.pop("factor_evidence", None):
        cells["factor_evidence"] = shown
    if prefix and "scales" in fields:
        cells["scales"] = fields.pop("scales")
    return {prefix + name: value for name, value in cells.items()}


def _scale_cells(fields: dict[str, Any], record: Record) -> dict[str, str]:
    """People's scales get a column each. A model's stay together, apart from theirs."""
    first = record.annotations[0].labels if record.annotations else Labels()
    scales = (record.labels if record.labels.assessed else first).scales
    if not scales or "probabilities" in fields or fields.get("scales") != scales:
        return {}
    for name in fields.keys() & scales.keys():  # a column from before the scale was made
        fields[f"input_{name}"] = fields.pop(name)
    return dict(fields.pop("scales"))


def flat(record: Record) -> dict[str, Any]:
    fields = nested(record)
    if record.prediction or record.annotations or record.labels.assessed:
        fields |= _label_cells(fields, "") | _scale_cells(fields, record)
    if record.prediction and isinstance(fields.get("model"), dict):
        model = fields.pop("model")
        fields |= _label_cells(model, "model_")
        fields |= {"model_error" if name == "error" else name: v for name, v in model.items()}
    return {name: to_json(v) if type(v) in (list, dict) else v for name, v in fields.items()}


def ordered_columns(names: Iterable[str]) -> list[str]:
    """What a reader looks for first, then the input's own columns, then machine detail."""
    detail = {
        *columns.LINKS,
        *columns.LOGS,
        *columns.LABEL_DETAILS,
        *columns.MODEL_DETAILS,
        *columns.MODEL_COLUMNS,
    }
    rank = {name: index for index, name in enumerate(COLUMN_ORDER)}
    return sorted(names, key=lambda n: rank.get(n, len(rank) + (n in detail))) or ["id", "text"]


@contextmanager
def flat_table(
    output: Output,
    row_of: Callable[[Record], dict[str, Any]] = flat,
    order: Callable[[Iterable[str]], list[str]] = ordered_columns,
) -> Iterator[tuple[list[str], Iterator[dict[str, Any]]]]:
    """Columns and rows. The header needs every row first, so they wait beside the output."""
    names: dict[str, Any] = {}
    with tempfile.TemporaryFile(dir=output.path.parent) as waiting:
        for row in map(row_of, output.records()):
            names |= row
            waiting.write(pydantic_core.to_json(row) + b"\n")
        waiting.seek(0)
        yield order(names), map(pydantic_core.from_json, waiting)


def cell_text(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else str(value)
