"""Every row, sheet and column of a file is taken or named, and no post is taken twice."""

import csv
import json
import shutil
import tempfile
import zipfile
from pathlib import Path

import pytest
import zstandard
from arro3.core import Array, DataType, Table
from arro3.io import write_parquet
from hypothesis import given, settings
from hypothesis import strategies as st
from sqlalchemy import update

from tests.core.test_reading import workbook
from tests.helpers import PASSPHRASE, add, read_lines, write_lines
from trident_core import api
from trident_core.exchange.account import Heading
from trident_core.exchange.ids import made_id
from trident_core.exchange.inputs import Input
from trident_core.project.importing import RowsRefusedError, import_posts
from trident_core.project.storage import schema
from trident_core.project.store import Project

WISH = "I want it all to end"
MARCH, JUNE = ({"author": "ash", "time": f"2026-0{n}-01", "text": WISH} for n in (3, 6))
COLUMNS = ["id", "author", "text", "level"]
ROWS = st.lists(
    st.fixed_dictionaries(
        {
            "id": st.sampled_from(["", "1", "2", "3"]),
            "author": st.sampled_from(["ash", "user"]),
            "text": st.sampled_from([WISH, "post", "", '"Fine", they said\n2,ash,no', "NA"]),
            "level": st.sampled_from(["", "Attempt", "Indicator", "odd"]),
        }
    ),
    min_size=1,
    max_size=8,
)


def delimited(path, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, COLUMNS, delimiter="," if path.suffix == ".csv" else "\t")
        writer.writeheader()
        writer.writerows(rows)


def zipped(path, rows):
    with zipfile.ZipFile(path, "w") as archive:
        archive.write(write_lines(path.with_name("all.jsonl"), rows), "all.jsonl")


def folder(path, rows):
    path.mkdir()
    for number, row in enumerate(rows):
        (path / f"{number}.txt").write_bytes(row["text"].encode())
        (path / f"{number}.ann").write_text(row["level"] and f"A1\tRisk T1 {row['level']}")
        (path / f"{number}.json").write_text(json.dumps({"id": row["id"]}))


def parquet(path, rows):
    cells = {name: Array([row[name] for row in rows], DataType.string()) for name in COLUMNS}
    write_parquet(Table.from_pydict(cells), path)


def reshaped(shape):
    return lambda path, rows: write_lines(path, [shape(n, dict(r)) for n, r in enumerate(rows)])


FLAT = {"annotator": 1, "annotation_id": 1, "lead_time": 1}
WRITERS = {
    "a.csv": delimited,
    "a.tsv": delimited,
    "a.txt": delimited,
    "a.xlsx": lambda path, rows: workbook(
        path, {"S": [COLUMNS, *(list(map(r.get, COLUMNS)) for r in rows)]}
    ),
    "a.parquet": parquet,
    "a.jsonl": write_lines,
    "a.json": lambda path, rows: path.write_text(json.dumps(rows)),
    "nested.json": lambda path, rows: path.write_text(json.dumps({"a": {"b": rows}})),
    "a.zst": lambda path, rows: path.write_bytes(
        zstandard.compress(write_lines(path, rows).read_bytes())
    ),
    "a.zip": zipped,
    "brat": folder,
    "label-studio.jsonl": reshaped(lambda n, row: {"data": row, "annotations": []}),
    "flat.jsonl": reshaped(lambda n, row: row | FLAT | {"post_id": row["id"], "id": n // 2}),
    "doccano.jsonl": reshaped(lambda n, row: {"label": [row.pop("level")]} | row),
    "prodigy.jsonl": reshaped(lambda n, row: {"label": row.pop("level"), "answer": "accept"} | row),
}


@pytest.fixture(scope="module")
def empty_project(tmp_path_factory):
    path = tmp_path_factory.mktemp("empty") / "a.trident"
    Project(path, None, create=True).close()
    return path


@pytest.mark.parametrize("name", WRITERS)
@settings(max_examples=15)
@given(rows=ROWS)
def test_each_row_becomes_a_post_a_named_duplicate_or_a_named_refusal(empty_project, name, rows):
    with tempfile.TemporaryDirectory() as work:
        WRITERS[name](Path(work, name), rows)
        shutil.copy(empty_project, work)
        with Project(Path(work, "a.trident"), None) as project:
            report = import_posts(project, Input.of_file(Path(work, name)), "t", skip_bad_rows=True)
            posts = list(project.posts(project.all_keys()).values())
    noted = report.account.names
    named = [*noted.get(Heading.PRESENT, ()), *noted.get(Heading.JOINED, ())]
    named += [problem.place for problem in report.problems]
    assert len(posts) + len(set(named)) == len(rows)
    assert {post.text for post in posts} <= {row["text"] for row in rows}


@pytest.mark.parametrize("command", ["convert IN -o out.jsonl", "import out.trident IN"])
def test_a_command_says_what_it_took_and_left(trident, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TRIDENT_PASSPHRASE", PASSPHRASE)
    posts = [["Wave 2"], ["Post", "Added later", "Risk"], ["Rain.", WISH, "junk"]]
    workbook(tmp_path / "IN.xlsx", {"May": posts, "June": [["Words"], [WISH]]})
    status, _, said = trident(*command.replace("IN", "IN.xlsx").split(), "--map", "junk=")
    assert status == 0 and WISH not in said
    for part in ("text from “Post”", ": Added later.", ": June.", ": junk.", "sheet May, row 1"):
        assert part in said


def test_every_other_column_and_every_empty_post_is_named(file):
    source = Input.of_file(file("a.csv", "text,wave,more\nRain.,2,kill myself\n,2,\n"))
    list(source.records())
    named = [source.account.names[each] for each in (Heading.KEPT, Heading.PROSE, Heading.EMPTY)]
    assert named == [["wave", "more"], ["more"], ["row 3"]]


def test_the_api_gives_the_account_with_the_frame(tmp_path):
    frame = api.read(write_lines(tmp_path / "a.jsonl", [{"text": "Rain.", "more": {"a": WISH}}]))
    assert frame.attrs["account"][-1].endswith(": more.")


def test_a_folder_names_the_files_that_it_did_not_read(tmp_path):
    for name in ("a.txt", "b.docx", "c.ann"):
        (tmp_path / name).write_text("Rain.")
    source = Input.of_file(tmp_path)
    assert len(list(source.records())) == 1
    assert source.account.left() == ["Files that were not read: b.docx; c.ann."]


@pytest.mark.parametrize(("ids", "advised"), [("aaaa", False), ("abca", True)])
def test_skipping_is_advised_only_for_a_few_rows(trident, tmp_path, monkeypatch, ids, advised):
    monkeypatch.setenv("TRIDENT_PASSPHRASE", PASSPHRASE)
    rows = [{"id": name, "text": f"Day {n}."} for n, name in enumerate(ids)]
    status, _, said = trident("import", tmp_path / "p", write_lines(tmp_path / "a.jsonl", rows))
    assert (status, "--skip-bad-rows" in said) == (1, advised)


@pytest.mark.parametrize(
    "change", [{"author": "bay"}, {"time": "2026-06-01"}, {"level": "Attempt"}]
)
def test_two_rows_with_one_id_must_agree(project, change):
    row = MARCH | {"id": "1", "level": "Indicator"}
    with pytest.raises(RowsRefusedError, match="row 2: row 1 has the same id"):
        add(project, [row, row | change])


@pytest.mark.parametrize("change", [{"author": "bay"}, {"time": "2026-06-01"}])
def test_another_files_post_under_a_known_id_is_not_already_there(project, change):
    add(project, [MARCH | {"id": "1"}])
    with pytest.raises(RowsRefusedError, match="with another"):
        add(project, [MARCH | {"id": "1"} | change])


def test_an_edited_post_comes_in_on_request(trident, tmp_path, monkeypatch):
    monkeypatch.setenv("TRIDENT_PASSPHRASE", PASSPHRASE)
    path = write_lines(tmp_path / "a.jsonl", [{"id": "1", "text": t} for t in ("Rain.", WISH)])
    assert "edited posts: 1." in trident("import", tmp_path / "p", path, "--new-versions")[1]


@settings(max_examples=25)
@given(files=st.lists(st.lists(st.sampled_from([MARCH, JUNE]), min_size=1, max_size=3), max_size=4))
def test_a_repeated_post_is_a_post_and_a_repeated_file_is_nothing(empty_project, files):
    with tempfile.TemporaryDirectory() as work:
        shutil.copy(empty_project, work)
        with Project(Path(work, "a.trident"), None) as project:
            added = [add(project, rows).added for rows in files * 2]
    most = sum(max((rows.count(row) for rows in files), default=0) for row in (MARCH, JUNE))
    assert (sum(added[: len(files)]), sum(added[len(files) :])) == (most, 0)


def test_the_first_of_repeated_posts_keeps_the_id_that_it_always_had(trident, tmp_path):
    trident("convert", write_lines(tmp_path / "a.jsonl", [MARCH, JUNE]), "-o", tmp_path / "b.jsonl")
    ids = [row["id"] for row in read_lines(tmp_path / "b.jsonl")]
    assert ids == ["p5c2ef36f3386ba", "p5c2ef36f3386ba-2"]


def test_a_post_that_once_came_without_its_author_is_not_doubled(project):
    add(project, [{"id": made_id(None, WISH), "text": WISH, "author": "", "sender": "ash"}])
    assert add(project, [{"text": WISH, "sender": "ash"}]).present == 1


def test_a_post_that_once_came_without_its_title_is_offered_as_a_new_version(project):
    add(project, [{"id": made_id(None, "Thanks."), "text": "Thanks.", "input_title": WISH}])
    assert add(project, [{"title": WISH, "text": "Thanks."}], skip_bad_rows=True).edited == 1


@pytest.mark.parametrize("named", [{}, {"id": "1"}])
@pytest.mark.parametrize(
    ("spelling", "stored"),
    [("2026-03-12 21:04 GMT-5", "2026-03-12 16:04"), ("202603122104", "1976-06-02 22:38:42.104")],
)
def test_a_post_whose_time_was_once_misread_is_not_doubled(project, named, spelling, stored):
    add(project, [MARCH | named | {"time": stored}])
    assert add(project, [MARCH | named | {"time": spelling}]).present == 1


@pytest.mark.parametrize(
    ("stored", "row"),
    [
        ({"id": made_id("ash", WISH), "input_tweet_id": 7}, {"tweet_id": 7}),
        ({"id": "thread", "input_comment_id": "c"}, {"comment_id": "c"}),
        ({"id": "12", "annotation_id": 3}, {}),
    ],
)
def test_a_post_that_format_1_gave_another_id_is_not_doubled(project, stored, row):
    add(project, [MARCH | stored])
    with project.writing() as db:
        db.execute(update(schema.posts).values(import_key=None))
    assert [add(project, [MARCH | row]).present for _ in range(2)] == [1, 1]
    assert add(project, [JUNE | row]).added == 1
