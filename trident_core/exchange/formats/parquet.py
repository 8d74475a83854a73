"""Parquet, through arro3: pyarrow would not fit in the stand-alone build."""

import io
import pickle
import sys
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen
from typing import Any, cast

from trident_core.domain.errors import InputError
from trident_core.exchange.formats import parquet_process
from trident_core.exchange.native import cell_text, flat_table
from trident_core.exchange.rows import Output, ReadOptions, Row, damage_named

BATCH_ROWS = 2_000
_DAMAGED = "it is damaged, or not a Parquet file"


def _batches(path: Path) -> Iterator[dict[str, list[Any]]]:
    command = [sys.executable, *parquet_process.ARGUMENTS]
    # What arro3 prints about a damaged file holds the file's bytes.
    with path.open("rb") as file, Popen(command, stdin=file, stdout=PIPE, stderr=DEVNULL) as child:
        pipe = cast(io.BufferedReader, child.stdout)
        with damage_named(_DAMAGED):
            while pipe.peek(1):
                yield pickle.load(pipe)
    if child.returncode:
        raise InputError(_DAMAGED)


def read(path: Path, options: ReadOptions) -> Iterator[Row]:
    number = 0
    for batch in _batches(path):
        for values in zip(*batch.values(), strict=True):
            number += 1
            yield Row(f"row {number}", dict(zip(batch, values, strict=True)))


def write(output: Output) -> list[str]:
    from arro3.core import Array, DataType, Field, RecordBatch, RecordBatchReader, Schema
    from arro3.io import write_parquet

    batches = []
    with flat_table(output) as (names, rows):
        schema = Schema([Field(name, DataType.string()) for name in names])
        while chunk := list(islice(rows, BATCH_ROWS)):
            cells = ([None if r.get(n) is None else cell_text(r[n]) for r in chunk] for n in names)
            arrays = [Array(each, DataType.string()) for each in cells]
            batches.append(RecordBatch(arrays, schema=schema))
    packed = io.BytesIO()  # arro3 panics if a write of its own fails
    write_parquet(RecordBatchReader.from_batches(schema, batches), packed, compression="snappy")
    output.path.write_bytes(packed.getbuffer())
    return []
