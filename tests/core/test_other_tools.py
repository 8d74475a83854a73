"""Other tools' labels arrive whole, or are named as left out."""

import csv
import json
import zipfile

import pytest

from tests.core.test_reading import phrases
from tests.helpers import read, write_lines
from trident_core.domain.codebook import Level, Timing
from trident_core.domain.errors import InputError
from trident_core.exchange.inputs import Input

TEXT = "No one rings. I want out."
SPAN = {"start": 14, "end": 24, "text": "I want out", "labels": ["evidence"]}
WHEN = "2026-05-01T09:00:00Z"


def left(path):
    given = Input.of_file(path)
    list(given.records())
    return "\n".join(given.account.left())


def task(tmp_path, *values, text=TEXT, **more):
    result = [{"from_name": name, "type": name, "value": value} for name, value in values]
    made = {"data": {"text": text}, "annotations": [{"completed_by": 1, "result": result}]}
    return write_lines(tmp_path / "a.jsonl", [made | more])


@pytest.mark.parametrize("name", ["flat.jsonl", "flat.csv"])
def test_label_studios_flat_exports_read_as_its_full_one(tmp_path, name):
    shared = {"id": 7, "post_id": "p", "text": TEXT, "updated_at": WHEN, "lead_time": 2.5}
    shared |= {"created_at": WHEN, "wave": "two"}
    first = {"q1": "Attempt", "q2": {"choices": ["HOP", "LON"]}, "q3": [SPAN], "note": "why"}
    rows = [
        shared | {"annotator": 1, "annotation_id": 1} | first,
        shared | {"annotator": 2, "annotation_id": 2, "q1": "Ideation", "q4": "timing: now"},
    ]
    if name == "flat.csv":
        with (tmp_path / name).open("w", newline="") as file:
            writer = csv.DictWriter(file, [*rows[0], "q4"])
            writer.writeheader()
            for row in rows:
                writer.writerow({k: v if type(v) is str else json.dumps(v) for k, v in row.items()})
    else:
        write_lines(tmp_path / name, rows)
    said = {
        1: [{"choices": ["Attempt", "HOP", "LON"]}, SPAN, {"text": ["why"]}],
        2: [{"choices": ["Ideation", "timing: now"]}],
    }
    annotations = [
        {"completed_by": n, "updated_at": WHEN, "lead_time": 2.5}
        | {"result": [{"value": value} for value in values]}
        for n, values in said.items()
    ]
    full = {"data": {"post_id": "p", "text": TEXT, "wave": "two"}, "annotations": annotations}
    (record,) = read(write_lines(tmp_path / "full.jsonl", [full]))
    assert read(tmp_path / name) == [record] and record.annotations[1].labels.timing is Timing.NOW


def test_a_taxonomy_gives_its_leaves(tmp_path):
    path = task(tmp_path, ("taxonomy", {"taxonomy": [["Risk", "Social", "LON"], ["Behavior"]]}))
    answer = read(path)[0].answer
    assert (answer.level, answer.factors) == (Level.BEHAVIOR, ("poor social support",))


def test_a_rating_is_named_until_it_is_mapped(tmp_path):
    path = task(tmp_path, ("stars", {"rating": 4}))
    assert "stars 4" in left(path)
    assert read(path, label_map={"stars 4": "Attempt"})[0].answer.level is Level.ATTEMPT


def test_what_has_no_place_here_is_named(tmp_path):
    path = task(tmp_path, ("relation", {}), drafts=[{"result": []}], predictions=[{}, {}])
    assert all(name in left(path) for name in ("relation", "drafts", "predictions before"))


@pytest.mark.parametrize("address", ["/data/upload/3/a.txt", "s3://posts/a"])
def test_the_address_of_a_text_is_not_the_post(tmp_path, address):
    with pytest.raises(InputError, match="address of a file"):
        read(task(tmp_path, text=address))


def test_older_doccanos_numbered_labels_are_mapped_for_each_user(tmp_path):
    marks = [{"label": 3, "start_offset": 14, "end_offset": 24, "user": 1}, {"label": 5, "user": 2}]
    path = write_lines(tmp_path / "a.jsonl", [{"id": 1, "text": TEXT, "annotations": marks}])
    with pytest.raises(InputError, match=r"“3”.*--map"):
        read(path)
    (record,) = read(path, label_map={"3": "evidence", "5": "Ideation"})
    assert phrases(record) == ["I want out"]
    assert (record.annotations[1].rater, record.annotations[1].labels.level) == ("user 2", 1)


def test_doccanos_comments_are_their_writers_notes(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for name, label in (("ana", ["Ideation"]), ("ben", [])):
            line = {"id": 1, "text": TEXT, "label": label, "Comments": [f"from {name}"]}
            archive.writestr(f"{name}.jsonl", json.dumps(line))
    (record,) = read(tmp_path / "a.zip")
    assert [(a.rater, a.note) for a in record.annotations] == [
        ("ana", "from ana"),
        ("ben", "from ben"),
    ]


def test_span_names_are_mapped_like_other_labels(tmp_path):
    spans = [[0, 2, "NAME"], [0, 13, "alone"], [14, 24, "wish"]]
    path = write_lines(tmp_path / "a.jsonl", [{"text": TEXT, "label": spans}])
    with pytest.raises(InputError, match="“NAME”"):
        read(path)
    (record,) = read(path, label_map={"name": "", "alone": "LON", "wish": "evidence"})
    assert phrases(record) == ["I want out"]
    assert record.labels.factor_evidence["poor social support"][0].text == "No one rings."


def test_spans_named_after_levels_give_the_highest(tmp_path):
    spans = [[0, 13, "Ideation"], [14, 24, "Behavior"]]
    (record,) = read(write_lines(tmp_path / "a.jsonl", [{"text": TEXT, "label": spans}]))
    assert (record.labels.level, len(record.labels.evidence)) == (Level.BEHAVIOR, 2)


def test_prodigy_gives_only_what_was_accepted(tmp_path):
    answers = {"Attempt": "reject", "Ideation": "accept", "HOP": "accept", "LON": "ignore"}
    rows = [
        {"text": TEXT, "_task_hash": n, "label": label, "answer": answer}
        for n, (label, answer) in enumerate(answers.items())
    ]
    (record,) = read(path := write_lines(tmp_path / "a.jsonl", rows))
    assert (record.labels.level, record.labels.factors) == (Level.IDEATION, ("hopelessness",))
    assert "rejected labels; ignored labels" in left(path)


def test_prodigys_annotators_stay_apart(tmp_path):
    asked = {"text": TEXT, "_task_hash": 1, "answer": "accept"}
    spans = [{"start": 14, "end": 24, "label": "EVIDENCE"}]
    rows = [
        asked | {"_annotator_id": "ana", "accept": ["Ideation"], "spans": spans},
        asked | {"_annotator_id": "ben", "accept": [2], "options": [{"id": 2, "text": "Attempt"}]},
    ]
    (record,) = read(write_lines(tmp_path / "a.jsonl", rows))
    assert [(a.rater, a.labels.level) for a in record.annotations] == [("ana", 1), ("ben", 3)]
    assert phrases(record) == ["I want out"]


def test_a_flat_exports_unknown_answer_is_named_where_raters_differ(tmp_path):
    rows = [
        {"ID": 7, "Text": TEXT, "Annotator": n, "Annotation ID": n, "Lead time": 1, "Mood": mood}
        for n, mood in enumerate(["Low", "Flat"], 1)
    ]
    assert "results of Mood" in left(write_lines(tmp_path / "a.jsonl", rows))
