"""Text, ids, offsets and labels survive every two-way format."""

import csv
import tempfile
from datetime import UTC, datetime
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.helpers import labels, read
from trident_core.domain.annotations import Annotation
from trident_core.domain.codebook import FACTORS, Level, Timing
from trident_core.domain.labels import Labels, Prediction, Span
from trident_core.domain.posts import Post, Record
from trident_core.exchange.formats.registry import WRITABLE
from trident_core.exchange.redaction import Redaction, mask_contacts
from trident_core.exchange.writing import write_records

AWKWARD = [
    "🙂",
    "\r\n",
    "\n",
    "\r",
    "  ",
    "\t",
    ";",
    ",",
    '"',
    "'",
    "=",
    "-",
    "é",
    "\u2028",
    "\u00a0",
]
AWKWARD += [
    "\x0b",
    "\uffff",
    "_x005F",
    "\ufeff",
    "NA",
    "none",
    "_x000D_",
    "<r>",
    "</r>",
    "&amp;",
    "[",
    "]",
    "007",
    "word",
]
TWO_WAY = [name for name in WRITABLE if name not in ("submission", "task")]
TIME = datetime(2026, 3, 12, 21, 4, tzinfo=UTC)


@st.composite
def records(draw):
    made = []
    for name in draw(
        st.lists(
            st.sampled_from(["007", "7", "1" * 20, "a/b.c", "=x", "É"]),
            min_size=1,
            max_size=3,
            unique=True,
        )
    ):
        text = "".join(draw(st.lists(st.sampled_from(AWKWARD), max_size=12)))
        solid = [n for n, character in enumerate(text) if not character.isspace()]
        ends = st.lists(st.sampled_from(solid), min_size=2, max_size=2) if solid else st.nothing()
        placed = ends.map(lambda pair, text=text: Span.of(text, min(pair), max(pair) + 1))
        spans = st.lists(placed | st.just(Span("not; here")), max_size=3).map(tuple)
        factors = draw(st.none() | st.lists(st.sampled_from(FACTORS), max_size=3).map(tuple))
        shown = {factor: draw(spans) for factor in factors or ()}
        level, timing = (draw(st.none() | st.sampled_from(scale)) for scale in (Level, Timing))
        given = Labels(level, draw(st.none() | spans), factors, shown, timing)
        author, time = draw(st.sampled_from([None, "ash"])), draw(st.sampled_from([None, TIME]))
        made.append(Record(Post(name, text, author, time, extra={"wave": "2"}), given))
    return made


def through(name, given):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "posts" + WRITABLE[name].extension)
        write_records(lambda: given, path, name)
        return sorted(read(path), key=lambda record: record.post.id)


@pytest.mark.parametrize("name", TWO_WAY)
@given(made=records())
def test_posts_and_labels_survive(name, made):
    assert through(name, made) == sorted(made, key=lambda record: record.post.id)


@pytest.mark.parametrize("name", ["jsonl", "csv", "xlsx", "parquet", "label-studio"])
def test_raters_and_the_model_stay_apart(name):
    text = "🙂 I wish I was gone"
    model = Prediction(
        labels("Ideation", text, "I was gone"), (0.25, 0.5, 0.125, 0.125), {"hopelessness": 0.5}
    )
    people = (
        Annotation(
            "Ana",
            labels("Behavior", text, "wish", FACTORS[:2]),
            note="=why",
            time=TIME,
            blind=True,
            seconds=4.5,
        ),
        Annotation("Ben", labels("Indicator"), time=TIME),
    )
    record = Record(Post("p", text), prediction=model, annotations=people, model="m-1")
    assert through(name, [record]) == [record]


def test_a_post_longer_than_an_excel_cell_is_not_cut(tmp_path):
    record = Record(Post("p", "long 🙂 " * 9_000))
    assert "continued" in write_records(lambda: [record], tmp_path / "a.xlsx")[0]
    assert read(tmp_path / "a.xlsx") == [record]


def test_nothing_exported_runs_as_a_formula(tmp_path):
    texts = ["=1+1", "+1", "-2 sleep", "@SUM(A1)", "\t=1", " =1", "{=1}"]
    made = [Record(Post(f"={n}", text, extra={"=head": text})) for n, text in enumerate(texts)]
    for name in ("a.xlsx", "a.csv"):
        write_records(lambda: made, tmp_path / name)
    sheet = openpyxl.load_workbook(tmp_path / "a.xlsx").active
    assert {cell.data_type for row in sheet.iter_rows() for cell in row} == {"s"}
    with (tmp_path / "a.csv").open(encoding="utf-8-sig", newline="") as file:
        assert not any(cell.strip()[0] in "=+-@" for row in csv.reader(file) for cell in row)


def test_the_shared_tasks_files(tmp_path):
    text = "Worn out. I want it over; truly."
    made = [
        Record(
            Post("P1", text, "U1", position=3),
            labels("Ideation", text, "I want it over", ["hopelessness"]),
        ),
        Record(Post("P2", "Fine.", "U1", position=4), labels("Indicator")),
    ]
    assert through("task", made) == made
    notes = write_records(lambda: made, tmp_path / "s.csv", "submission")
    assert "leaves out the text" in notes[0]
    with (tmp_path / "s.csv").open(encoding="utf-8", newline="") as file:
        assert list(csv.reader(file)) == [
            ["row_id", "risk_level", "evidence", "factors"],
            ["P1", "Ideation", "I want it over", "['hopelessness']"],
            ["P2", "Indicator", "none", "[]"],
        ]


@pytest.mark.parametrize(
    "contact",
    [
        "a.b+c@example.org",
        "+44 (0)20 7946 0000",
        "555-010-0199",
        "https://example.org/a?b",
        "example.com/me",
        "@some_one",
        "u/some-one",
        "someone#1234",
    ],
)
def test_contacts_are_masked_in_place(contact):
    assert (
        mask_contacts(f"Try {contact} at 10:30 on 2026-03-12")
        == f"Try {'█' * len(contact)} at 10:30 on 2026-03-12"
    )


def test_redaction_keeps_offsets_and_leaves_no_copy():
    text = "🙂 mail me@example.org, I want out"
    given = labels("Ideation", text, "example.org, I want")
    record = Record(
        Post("p", text, "ash", extra={"link": "ash"}),
        given,
        Prediction(given),
        (Annotation("Ana", given, note=text),),
    )
    (masked,) = through("jsonl", [Redaction(pseudonymise=True, mask=True).apply(record, b"key")])
    assert masked.labels.evidence[0].text == "███████████, I want"
    assert masked.post.author.startswith("author-") and masked.post.extra == {}
    assert "example" not in masked.annotations[0].note + repr(masked)
    bare = Redaction(omit_text=True).apply(record, b"key")
    assert "want" not in bare.post.text + bare.annotations[0].note + repr(bare)
    assert bare.labels.evidence[0].start == given.evidence[0].start
