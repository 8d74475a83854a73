"""Files as people really have them."""

import json
import zipfile
from datetime import UTC, datetime

import openpyxl
import pytest
import zstandard
from arro3.core import Array, DataType, Table
from arro3.io import write_parquet

from tests.helpers import read, write_lines
from trident_core.domain.codebook import Level
from trident_core.domain.errors import InputError
from trident_core.exchange.inputs import Input
from trident_core.exchange.preview import preview


def workbook(path, sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def phrases(record):
    return [record.post.text[s.start : s.end] if s.placed else None for s in record.answer.evidence]


@pytest.mark.parametrize(
    "content",
    [
        'id,text,date\na,"Café, shut",2026-03-13\n',
        "\ufeffPosts, March;;\r\n;;\r\nID;Post ;Date\r\n;;\r\na;Café, shut;13.03.2026\r\n",
        "sep=\t\nId\tTEXT\tDate\na\tCafé, shut\t3/13/26\nId\tTEXT\tDate\n",
        "id|message|timestamp|\ra|Café, shut|13 March 2026|\r",
        'id,text,date\na,"Café, shut",46094\n',
        'id, text, date\n-,,(day)\na, "Café, shut", 2026/03/13\nTotal,,1\n',
    ],
)
def test_an_untidy_table_reads_like_a_clean_one(file, content):
    (post,) = (record.post for record in read(file("a.csv", content)))
    assert (post.id, post.text, post.time, post.extra) == (
        "a",
        "Café, shut",
        datetime(2026, 3, 13, tzinfo=UTC),
        {},
    )


@pytest.mark.parametrize("name", ["a.jsonl", "a.json"])
@pytest.mark.parametrize(
    "content", ['{"Text": "a"}\r\r{"text": "b"}', '[\n{"text": "a"},\n{"text": "b"}]']
)
def test_json_lists_and_lines_read_under_either_name(file, name, content):
    assert [record.post.text for record in read(file(name, content))] == ["a", "b"]


def test_text_that_looks_like_data_stays_text(file):
    content = "id,text,round\n01,NA,2\n1,null,2\n98765432109876543210,17,3\nx,=2*2,3\ny,,3\n"
    posts = [record.post for record in read(file("a.csv", content))]
    assert [p.id for p in posts] == ["01", "1", "98765432109876543210", "x", "y"]
    assert [p.text for p in posts] == ["NA", "null", "17", "=2*2", ""]
    assert posts[0].extra == {"round": "2"}


def test_a_dates_order_comes_from_the_column_or_the_user(file):
    assert read(file("a.csv", "text,date\na,01/02/2026\nb,25/02/2026\n"))[0].post.time.month == 2
    unclear = file("b.csv", "text,date\na,01/02/2026\n")
    assert read(unclear, date_order="mdy")[0].post.time.month == 1
    with pytest.raises(InputError, match=r"b\.csv, row 2: .*--date-order"):
        read(unclear)


def test_another_encoding_is_named_not_guessed(file):
    path = file("a.csv", "text\ncafé\n".encode("cp1252"))
    with pytest.raises(InputError, match="--encoding"):
        read(path)
    assert read(path, encoding="cp1252")[0].post.text == "café"


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "id,words\n1,secret words\n", "no text column"),
        ("a.csv", "text,text\nsecret,words\n", "two columns"),
        ("a.csv", "id,text\n1,secret, words\n", "row 2: it has more cells"),
        ("a.csv", 'id,text\n1,"secret\n2,words\n', "row 2: a quotation mark"),
        ("a.csv", "id,text\n1.23457E+19,secret\n", "rounded its id"),
        ("a.csv", "text,date\nsecret,March\n", "time cannot be read"),
        ("a.csv", "text,level\nhello,a secret that slipped one cell over\n", "a label is not in"),
        ("a.csv", "", "no posts"),
        ("a.csv", "text\n" + "secret " * 30_000, "limit of 200,000"),
        ("a.jsonl", '{"text": "a"}\n{"text": "secret\n', "line 2: it is not valid JSON"),
        ("a.jsonl", '{"text": ["secret"]}', "a list or an object"),
        ("a.jsonl", '{"text": "secret", "evidence": [{"start": 2, "end": 99}]}', "not in the post"),
        ("a.jsonl", '{"text": "a", "b": ' + "[" * 50 + "]" * 50 + "}", "nesting"),
        ("a.jsonl", "x" * 8_000_001, "limit of 8,000,000"),
        ("a.json", "[" * 100_000, "nesting"),
        ("a.xlsx", "secret", "damaged"),
        ("a.parquet", "secret", "damaged"),
        ("a.zst", "secret words", "damaged"),
        ("a.zip", "secret", "damaged"),
        ("a.docx", "secret", "format is unknown"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_input_names_the_file_and_cause_but_no_post(file, name, content, cause):
    with pytest.raises(InputError, match=cause) as raised:
        read(file(name, content))
    assert str(raised.value).startswith(name) and "secret" not in str(raised.value)


def test_the_shared_tasks_workbook(tmp_path):
    header = [
        "row_id",
        "anon_user_id",
        "post_id",
        "post",
        "suicide risk",
        "evidence for suicide risk level",
        "factors",
    ]
    rows = [
        [
            "P1",
            "U1",
            0,
            "I can’t stay. June is when I go.",
            "ideation ",
            "i can't stay; June ... I go; unsaid",
            "['hopelessness', 'hopelessness']",
        ],
        ["P2", "U2", 0, "All well.", "INDICATOR", "none", "[]"],
    ]
    first, second = read(workbook(tmp_path / "a.xlsx", {"Sheet": [header, *rows]}))
    assert (first.post.id, first.post.position, first.labels.level) == ("P1", 0, Level.IDEATION)
    assert phrases(first) == ["I can’t stay", "June is when I go", None]
    assert first.labels.factors == ("hopelessness",)
    assert (second.labels.evidence, second.labels.factors) == ((), ())


def test_sheets_become_authors_and_odd_labels_are_offered_for_mapping(tmp_path):
    head = [None, "Reddit Post", "Suicide Risk"]
    sheets = {
        "user-1": [head, [0, "Thanks", "Suportive"], [1, "Thanks", "ideation"]],
        "user-2": [head, [0, "Hi", "junk"]],
        "Notes": [["Made in May"]],
    }
    path = workbook(tmp_path / "a.xlsx", sheets)
    assert set(preview(Input.of_file(path)).unknown_labels) == {"suportive", "junk"}
    found = read(path, label_map={"suportive": "Indicator", "JUNK": ""})
    assert [(r.post.author, r.labels.level) for r in found] == [
        ("user-1", 0),
        ("user-1", 1),
        ("user-2", None),
    ]
    assert len({record.post.id for record in found}) == 3


def test_offsets_are_checked_against_their_quotes(tmp_path):
    text = "🌧🌧 a\r\nso  very\ntired"
    spans = [
        {"start": 6, "end": 20, "text": "so  very\ntired"},
        {"start": 8, "end": 22, "text": "so very\\ntired"},
    ]
    (record,) = read(write_lines(tmp_path / "a.jsonl", [{"text": text, "evidence": spans}]))
    assert phrases(record) == ["so  very\ntired"]


def test_half_an_emoji_does_not_stop_a_file(file):
    assert read(file("a.jsonl", r'{"text": "cut \ud83d"}'))[0].post.text == "cut \ufffd"


def test_a_reddit_dump(file):
    lines = [
        {
            "id": "a",
            "author": "x",
            "created_utc": 1700000000,
            "title": "Tea &amp;amp; toast",
            "selftext": "[removed]",
        },
        {
            "id": "b",
            "author": "[deleted]",
            "created_utc": "1700000060",
            "title": "Exams",
            "selftext": "Failed é.",
        },
        {
            "id": "c",
            "author": "[deleted]",
            "created_utc": 1700000120,
            "link_id": "t3_b",
            "body": "Same.",
        },
    ]
    packed = b"".join(zstandard.compress(json.dumps(line).encode() + b"\n") for line in lines)
    posts = [record.post for record in read(file("RS.zst", packed))]
    assert [p.text for p in posts] == ["Tea &amp; toast", "Exams\n\nFailed é.", "Same."]
    assert posts[1].group != posts[2].group and posts[1].time.year == 2023
    with pytest.raises(InputError, match="cut short"):
        read(file("cut.zst", packed[:-9]))


def test_label_studios_own_export(file):
    def result(level):
        return [
            {"from_name": "r", "type": "choices", "value": {"choices": [level]}},
            {
                "from_name": "e",
                "type": "labels",
                "value": {"start": 2, "end": 8, "labels": ["cue"]},
            },
        ]

    task = {
        "id": 9,
        "data": {"text": "🙂 so low", "post_id": "p1"},
        "annotations": [
            {"completed_by": 1, "result": result("Ideation")},
            {"completed_by": {"email": "b@example.org"}, "was_cancelled": True},
        ],
        "predictions": [{"model_version": "m1", "result": result("Attempt")}],
    }
    (record,) = read(file("a.json", json.dumps([task])))
    assert (record.post.id, phrases(record), record.model) == ("p1", ["so low"], "m1")
    assert [(a.rater, a.status) for a in record.annotations] == [
        ("user 1", "confirmed"),
        ("b@example.org", "skipped"),
    ]
    assert record.prediction.labels.level == Level.ATTEMPT


def test_doccanos_zip_has_a_rater_in_each_file(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for name, label in (("ana", [[3, 9, "cue"]]), ("ben", ["Ideation", "HOP"])):
            line = {"id": 1, "post_id": "p1", "text": "🙂 so low", "label": label, "Comments": []}
            archive.writestr(f"{name}.jsonl", json.dumps(line))
    (record,) = read(tmp_path / "a.zip")
    assert (record.post.id, phrases(record)) == ("p1", ["so low"])
    assert (record.annotations[1].rater, record.annotations[1].labels.factors) == (
        "ben",
        ("hopelessness",),
    )


def test_a_folder_of_text_with_brat_annotations(file, tmp_path):
    file("one.txt", "days are long")
    file(
        "one.ann", "T1\tCue 0 4;9 13\tdays long\nA1\tRisk T1 ideation\n#1\tAnnotatorNotes T1\thm\n"
    )
    file("two.TXT", "plain")
    first, second = read(tmp_path)
    assert (phrases(first), first.labels.level) == (["days", "long"], Level.IDEATION)
    assert (second.post.id, second.labels.assessed) == ("two", False)


def test_pasted_text():
    assert [r.post.text for r in Input.of_text("one\nmore\n \ntwo\n").records()] == [
        "one\nmore",
        "two",
    ]


def test_a_damaged_parquet_file_prints_nothing_of_its_own(file, capfd):
    with pytest.raises(InputError, match="damaged"):
        read(file("a.parquet", b"PAR1 secret \x04\0\0\0PAR1"))
    assert capfd.readouterr() == ("", "")


def test_a_parquet_file_that_aborts_its_library_is_refused_whole(file, tmp_path):
    texts = [f"So tired, day {day}." for day in range(3_000)]
    write_parquet(Table.from_pydict({"text": Array(texts, DataType.string())}), tmp_path / "a")
    sound = (tmp_path / "a").read_bytes()
    assert [r.post.text for r in read(file("a.parquet", sound))] == texts
    # The footer now says that the column starts at byte -5.
    with pytest.raises(InputError, match="damaged"):
        read(file("b.parquet", sound.replace(b"\x26\x08\x1c", b"\x26\x09\x1c")))
