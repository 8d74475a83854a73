"""Feeds one of our parsers damaged input, and lists whatever is not a clear error.

pip install atheris
python -m tests.fuzz PARSER [SECONDS] [FOLDER OF MORE SEEDS]
"""

import csv
import io
import json
import random
import sys
import tempfile
import time
import traceback
import zipfile
import zlib
from contextlib import suppress
from copy import deepcopy
from pathlib import Path

import atheris
import zstandard

with atheris.instrument_imports(include=["trident_core"]):
    from tests.core.test_nesting import EXPORTS, THREAD
    from tests.helpers import DEMO, FORMAT_1, read
    from trident_core.domain.errors import TridentError
    from trident_core.domain.removal import is_notice
    from trident_core.domain.searching import found_in, index_words, terms_of
    from trident_core.exchange.choices import load_choices
    from trident_core.exchange.inputs import Input
    from trident_core.exchange.native import COLUMN_ORDER, flat, nested, to_json
    from trident_core.exchange.redaction import Redaction, mask_contacts
    from trident_core.exchange.rows import Problem, Purpose, ReadOptions, RowError
    from trident_core.exchange.tables import columns
    from trident_core.exchange.tables.dates import misread_in_format_1, parse_time
    from trident_core.exchange.writing import write_records

SLOW_SECONDS = 3
SHEET = "xl/worksheets/sheet1.xml"
VALUES = json.loads(
    r"""[null, true, 0, -1, 1e308, 1.5, NaN, 1000000000000000000000000000000, "", "NA", "Attempt",
    "HOP", "timing: now", "\ud83d", "2026-01-02", "01/02/2026", "9:04 GMT-5", "[1]", "{}", "{1:2}",
    "[b'a', {1}]", "<p>a<br>b</p>", "accept", " a b c", [], {}, [[]], [{}], [null], [1, 2, 3],
    [[0, 3, "x"]], {"0": "a"}, {"text": "a b c"}, [{"text": "a b c"}], {"start": 0, "end": 2},
    [{"start": 0, "end": 2, "labels": ["evidence"]}]]"""
)
NAMES = """
title subject published from ts date body selftext comments messages outer * . a.b data result value
choices labels taxonomy rating label cats entities Comments meta spans answer accept options trident
layers unplaced classes drafts annotator annotation_id lead_time user start end
"""
KEYS = [*COLUMN_ORDER, *sorted(columns.WHOLE), *NAMES.split(), "text (continued 1)"]
OPTIONS = [
    *[{}] * 6,
    {"header": False, "columns": {"text": "column 1"}},
    {"quotes": False},
    {"columns": {"author": "user.0.name"}},
    {"records": ("*", ".")},
    {"records": ("messages.a",)},
    {"label_map": {"x": "evidence", "7": "", "PERSON": "HOP"}},
    {"format": "doccano"},
    {"encoding": "latin-1"},
]
PRODIGY = {"text": "So tired.", "answer": "accept", "label": "HOP", "_task_hash": 1}
FLAT = {"id": 1, "text": "So tired.", "annotator": 1, "annotation_id": 1, "lead_time": 1}


def written(folder, name, form=None):
    records = [*read(DEMO)[:1], *read(FORMAT_1 / "export.jsonl")[:2]]
    write_records(lambda: records, folder / name, form)
    return folder / name


def seeds(parser, folder):
    """A brat seed is its three files, with a form feed between them."""
    if parser == "words":
        return [b"I can't, @a_b 555 0100", b"2026/03/12 9:04 PM GMT-5", b'{"header": false}']
    if parser == "brat":
        first = min(written(folder, "seed", "brat").glob("*.txt"))
        return [b"\f".join(first.with_suffix(e).read_bytes() for e in (".txt", ".ann", ".json"))]
    if parser == "workbook":
        return [zipfile.ZipFile(written(folder, "seed.xlsx")).read(SHEET)]
    if parser == "packed":
        lines = written(folder, "seed.jsonl", "doccano").read_bytes()
        with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
            archive.writestr("ana.jsonl", lines)
        parquet = written(folder, "seed.parquet").read_bytes()
        return [packed.getvalue(), zstandard.compress(lines), parquet]
    forms, values = {
        "table": (("csv", "tsv", "submission"), ()),
        "json": (("json", "jsonl"), (*EXPORTS.values(), THREAD)),
        "tools": (("label-studio", "doccano"), (PRODIGY, FLAT | {"risk": "Attempt"})),
    }[parser]
    files = [written(folder, "seed", form).read_bytes() for form in forms]
    return files + [json.dumps(value).encode() for value in values]


def changed(value, rng):
    if isinstance(value, dict) and rng.random() < 0.9:
        key = rng.choice(list(value) if value and rng.random() < 0.75 else KEYS)
        inner = value.pop(key, None)
        return value if rng.random() < 0.1 else value | {key: changed(inner, rng)}
    if isinstance(value, list) and value and rng.random() < 0.85:
        index = rng.randrange(len(value))
        value += deepcopy(value[index : index + (rng.random() < 0.15)])
        value[index] = changed(value[index], rng)
        return value
    return deepcopy(rng.choice(VALUES))


def changed_json(data, rng):
    try:
        return json.dumps(changed(json.loads(data), rng)).encode()
    except ValueError:
        lines = changed(list(map(json.loads, data.splitlines())), rng)
        return "\n".join(map(json.dumps, lines)).encode()


def changed_table(data, rng):
    rows = list(csv.reader(io.StringIO(data.decode())))
    row = rng.choice(rows)
    index, value = rng.randrange(len(row)), rng.choice(KEYS if row is rows[0] else VALUES)
    with suppress(ValueError):
        value = changed(json.loads(row[index]), rng)
    row[index] = value if isinstance(value, str) else json.dumps(value)
    csv.writer(text := io.StringIO()).writerows(rows)
    return text.getvalue().encode()


def mutated(parser, data, size, seed):
    """Most changed bytes would only break the syntax, so values are changed too."""
    rng = random.Random(seed)
    change = {"json": changed_json, "tools": changed_json, "table": changed_table}.get(parser)
    if change and rng.random() < 0.75:
        with suppress(csv.Error, IndexError, RecursionError, TypeError, ValueError):
            return change(data, rng)[:size]
    return atheris.Mutate(data, size)


def saved(parser, data, folder, rng):
    if parser == "brat":
        (folder := folder / "brat").mkdir(exist_ok=True)
        for end, part in zip(
            ("txt", "ann", "json"), [*data.split(b"\f"), b"", b"{}"], strict=False
        ):
            (folder / f"a.{end}").write_bytes(part)
        return folder
    if parser == "workbook":
        path = folder / "a.xlsx"
        with zipfile.ZipFile(folder / "seed.xlsx") as seed, zipfile.ZipFile(path, "w") as book:
            for name in seed.namelist():
                book.writestr(name, data if name == SHEET else seed.read(name))
        return path
    packed = {b"PK": "zip", b"PA": "parquet"}.get(data[:2], "zst")
    ends = {"table": ("csv", "tsv", "txt"), "packed": (packed,)}.get(parser, ("json", "jsonl"))
    (path := folder / f"a.{rng.choice(ends)}").write_bytes(data)
    return path


def parse(parser, data, folder):
    rng = random.Random(zlib.crc32(data))
    path = saved(parser, data, folder, rng)
    if parser == "words":
        text = data.decode(errors="ignore")
        found_in(text, terms_of(text[:30])), index_words(text), is_notice(text)
        assert len(mask_contacts(text, text[:5])) == len(text)
        with suppress(RowError):
            misread_in_format_1(text, parse_time(text, lambda: "dmy"))
        load_choices(path, ReadOptions(columns={"a": "b"}))
        return
    source = Input.of_file(path, ReadOptions(**rng.choice(OPTIONS)))
    for entry in source.entries(rng.choice([Purpose.EVERYTHING, *Purpose]), distinct=True):
        if isinstance(entry, Problem):
            str(entry).encode()
        else:
            to_json([nested(entry[1]), flat(Redaction(False, True, True).apply(entry[1], b"key"))])
    "".join(source.account.lines()).encode()


def main(parser, seconds="600", *more_seeds):
    folder, faults = Path(tempfile.mkdtemp(prefix="fuzz-")), set()
    (corpus := folder / "corpus").mkdir()
    for number, seed in enumerate(seeds(parser, folder)):
        (corpus / f"seed-{number}").write_bytes(seed)

    def try_one(data):
        started, fault = time.process_time(), None
        try:
            with suppress(TridentError):
                parse(parser, data, folder)
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)
            place = [each for each in frames if "site-packages" not in each.filename][-1]
            fault = f"{type(error).__name__} at {place.filename}:{place.lineno}"
        fault = "slow" if time.process_time() - started > SLOW_SECONDS else fault
        if fault and fault not in faults:
            faults.add(fault)
            (kept := folder / f"fault-{len(faults)}").write_bytes(data)
            print(f"FAULT {fault}, from {kept}", flush=True)

    limits = [f"-max_total_time={seconds}", "-max_len=20000", "-rss_limit_mb=4000"]
    atheris.Setup(
        [sys.argv[0], str(corpus), *more_seeds, *limits, f"-artifact_prefix={folder}/"],
        try_one,
        custom_mutator=lambda *given: mutated(parser, *given),
    )
    atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
