"""`timing` and `priority` are names that a user's own columns may have too. Neither is refused."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from typing import Any

from trident_core.domain.codebook import find_timing, name_key
from trident_core.domain.labels import Prediction
from trident_core.domain.posts import Record
from trident_core.domain.priority import priority_of
from trident_core.exchange.rows import Records
from trident_core.exchange.tables.label_cells import says_nothing

_SHARED = frozenset({"timing", "priority"})


def holds_timings(values: Iterable[Any]) -> bool:
    """By most of its cells, so that one slip of the keyboard does not lose a column of `now`."""
    votes = [
        is_timing
        for value in values
        if (is_timing := find_timing(str(value or "")) is not None) or not says_nothing(value)
    ]
    return not votes or 2 * sum(votes) > len(votes)


def is_own_priority(value: Any, prediction: Prediction) -> bool:
    """Ours can be worked out from the answer beside it."""
    try:
        number = float(str(value).replace(",", "."))
    except ValueError:
        return False
    return math.isclose(number, priority_of(prediction), abs_tol=1e-4)


def with_names_kept_apart(records: Records) -> Records:
    """The user's column keeps its name, unless any row of the output needs that name."""

    @cache
    def needed(name: str) -> bool:
        return any(_uses(record, name) for record in records())

    def renamed() -> Iterator[Record]:
        for record in records():
            extra = record.post.extra
            if clashing := [n for n in extra if name_key(n) in _SHARED and needed(name_key(n))]:
                extra = {_free(n, extra) if n in clashing else n: v for n, v in extra.items()}
                record = replace(record, post=replace(record.post, extra=extra))
            yield record

    return renamed


def _free(name: str, taken: Iterable[str]) -> str:
    while name in taken:
        name = f"input_{name}"
    return name


def _uses(record: Record, name: str) -> bool:
    if name == "priority":
        return record.prediction is not None
    given = [record.labels, *(each.labels for each in record.annotations)]
    given += [record.prediction.labels] if record.prediction else []
    return any(labels.timing is not None for labels in given)
