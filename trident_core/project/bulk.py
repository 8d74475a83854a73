"""What makes work on a hundred thousand posts quick."""

import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from operator import itemgetter
from typing import Any

from sqlalchemy import Connection, Table, insert

_USUAL_THRESHOLDS = gc.get_threshold()


@contextmanager
def fewer_collections() -> Iterator[None]:
    """Records hold no cycles, yet searching them for some took a fifth of the time."""
    gc.set_threshold(100_000)
    try:
        yield
    finally:
        gc.set_threshold(*_USUAL_THRESHOLDS)


def insert_rows(db: Connection, table: Table, rows: Sequence[dict[str, Any]]) -> None:
    """Skips SQLAlchemy's handling of each value, so the values must be ones that SQLite takes."""
    statement = insert(table).compile(db, column_keys=list(rows[0]))
    db.exec_driver_sql(str(statement), list(map(itemgetter(*statement.positiontup or ()), rows)))
