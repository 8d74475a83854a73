"""The public Python API: `read`, `score` and `evaluate`, on pandas DataFrames.

These three functions and `TridentError` stay compatible between releases. All else is internal.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from os import PathLike
from pathlib import Path
from typing import Any, Literal, TypeAlias

import pandas as pd

from trident_core.domain.errors import TridentError
from trident_core.domain.posts import Record
from trident_core.exchange.inputs import Input
from trident_core.exchange.native import nested
from trident_core.exchange.rows import Purpose, ReadOptions, Row
from trident_core.exchange.tables.shared_names import with_names_kept_apart
from trident_core.inference.bundle import open_bundle
from trident_core.inference.scorer import Scorer
from trident_core.metrics.summary import summarise
from trident_core.metrics.tally import Answer, Tally

__all__ = ["TridentError", "evaluate", "read", "score"]

_Posts: TypeAlias = pd.DataFrame | str | PathLike[str]
_SCORED_COLUMNS = (
    "id",
    "text",
    "level",
    "evidence",
    "factors",
    "probabilities",
    "error",
    "timing",
    "timing_probabilities",
    "priority",
)


def _cell(value: Any) -> Any:
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return None
    return value.tolist() if hasattr(value, "tolist") else value


def _source(posts: _Posts, options: ReadOptions) -> Input:
    if not isinstance(posts, pd.DataFrame):
        return Input.of_file(Path(posts), options)

    def rows(_: ReadOptions) -> Iterator[Row]:
        for number, cells in enumerate(posts.to_dict("records"), 1):
            yield Row(f"row {number}", {str(name): _cell(value) for name, value in cells.items()})

    return Input("DataFrame", rows, options)


def _frame(records: Iterable[Record], given: Input, always: Iterable[str] = ()) -> pd.DataFrame:
    rows = list(map(nested, with_names_kept_apart(list(records).copy)()))
    names = dict.fromkeys([*always, *(name for row in rows for name in row)])
    frame = pd.DataFrame(
        [[row.get(name) for name in names] for row in rows], columns=list(names), dtype=object
    )
    frame.attrs["account"] = given.account.lines()
    return frame


@lru_cache(maxsize=1)
def _scorer(folder: Path, bundle_id: str) -> Scorer:
    return Scorer(open_bundle(folder))


def read(
    path: str | PathLike[str],
    *,
    columns: Mapping[str, str] | None = None,
    label_map: Mapping[str, str] | None = None,
    encoding: str | None = None,
    date_order: Literal["dmy", "mdy"] | None = None,
    records: str | Sequence[str] = (),
    quotes: bool | None = None,
) -> pd.DataFrame:
    """Any file that can be imported, as one row a post with the native file's fields.

    The frame's `attrs["account"]` says which columns were taken, and what was left.
    """
    paths = (records,) if isinstance(records, str) else tuple(records)
    options = ReadOptions(
        None,
        encoding,
        columns or {},
        label_map or {},
        date_order=date_order,
        records=paths,
        quotes=quotes,
    )
    given = _source(path, options)
    return _frame(given.records(), given)


def score(
    posts: _Posts,
    *,
    model: str | PathLike[str] | None = None,
    columns: Mapping[str, str] | None = None,
) -> pd.DataFrame:
    """One row for each post, in order. One that was not scored has an `error` and no `level`."""
    given = _source(posts, ReadOptions(columns=columns or {}))
    if isinstance(posts, pd.DataFrame) and not len(posts):
        return _frame((), given, _SCORED_COLUMNS)
    bundle = open_bundle(Path(model) if model else None)
    records = given.records(Purpose.POSTS)
    scored = _scorer(bundle.folder, bundle.id).score_all(record.post for record in records)
    frame = _frame(scored, given, _SCORED_COLUMNS)
    return frame.set_axis(posts.index) if isinstance(posts, pd.DataFrame) else frame


def evaluate(gold: _Posts, predicted: _Posts) -> dict[str, Any]:
    """What `trident evaluate --json` prints. Rows are joined by id."""
    sides = (_source(side, ReadOptions()).by_id() for side in (gold, predicted))
    answers = ({post: Answer.of(record) for post, record in side.items()} for side in sides)
    return summarise(Tally(*answers)).to_json()
