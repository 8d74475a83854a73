"""Other tools' labels arrive whole, or are named as left out."""

import csv
import json
import zipfile

import pytest

from tests.core.test_reading import phrases
from tests.helpers import read, read_lines, write_lines
from trident_core.domain.codebook import Level, Timing
from trident_core.domain.errors import InputError
from trident_core.exchange.inputs import Input
from trident_core.exchange.writing import write_records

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


@pytest.mark.parametrize("address", ["/data/upload/3/a.txt", "s3://posts/a", "texts/a.txt"])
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


def test_a_flat_exports_level_is_found_beside_spans_called_label(tmp_path):
    row = {"id": 7, "text": TEXT, "annotator": 1, "annotation_id": 1, "lead_time": 1}
    path = write_lines(tmp_path / "a.jsonl", [row | {"label": [SPAN], "sentiment": "Attempt"}])
    for chosen in ({}, {"level": "sentiment"}):
        (record,) = read(path, columns=chosen)
        assert (record.answer.level, phrases(record)) == (Level.ATTEMPT, ["I want out"])


def test_prodigys_flags_split_no_post_but_its_metadata_does(tmp_path):
    asked = {"text": TEXT, "answer": "accept", "accept": ["Ideation"], "meta": {"ref": 1}}
    rows = [asked | {"_annotator_id": "ana", "flagged": True}, asked | {"_annotator_id": "ben"}]
    found = read(write_lines(tmp_path / "a.jsonl", [*rows, rows[1] | {"meta": {"ref": 2}}]))
    assert [len(record.annotations) for record in found] == [2, 1]


@pytest.mark.parametrize("form", ["json", "csv"])
def test_doccanos_other_zips_have_a_rater_in_each_file(tmp_path, form):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for name, label in (("ana", ["Ideation", "HOP"]), ("ben", ["Attempt"])):
            row = {"id": 1, "text": TEXT, "post_id": "p", "label": label, "Comments": ["a", "b"]}
            table = f"{','.join(row)}\n1,{TEXT},p,{'#'.join(label)},a#b\n"
            archive.writestr(f"{name}.{form}", table if form == "csv" else json.dumps([row]))
    (record,) = read(tmp_path / "a.zip")
    said = [(a.rater, a.labels.level, len(a.labels.factors), a.note) for a in record.annotations]
    assert (record.post.id, said) == ("p", [("ana", 1, 1, "a\nb"), ("ben", 3, 0, "a\nb")])


@pytest.mark.parametrize("name", ["level", "label"])
def test_doccanos_metadata_is_no_label(tmp_path, name):
    row = {"text": TEXT, name: "Indicator", "cats": ["Attempt"], "Comments": []}
    (record,) = read(write_lines(tmp_path / "a.jsonl", [row]))
    assert (record.answer.level, record.post.extra) == (3, {f"input_{name}": "Indicator"})


def test_doccano_gets_what_its_importer_keeps(tmp_path):
    shown = {"level": "Ideation", "evidence": ["want out"], "factor_evidence": {"HOP": [SPAN]}}
    rows = [{"text": TEXT, "author": "ash"} | shown, {"text": "I’m fine"}]
    given, path = read(write_lines(tmp_path / "a.jsonl", rows)), tmp_path / "b.jsonl"
    write_records(lambda: given, path, "doccano")
    first, second = read_lines(path)
    assert path.read_bytes().isascii() and first.keys() == second.keys()
    assert first["entities"] == [[16, 24, "evidence"]] and read(path) == given
    write_lines(path, [first | {"cats": ["Ideation"]}])
    assert read(path)[0].labels.factors == ()


def test_the_highest_level_of_doccanos_shared_labels_stands(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "a.zip", "w") as archive:
        archive.writestr("all.jsonl", json.dumps({"text": TEXT, "label": ["Attempt", "Indicator"]}))
    assert read(path)[0].labels.level is Level.ATTEMPT and "the lower levels" in left(path)


def test_doccanos_classes_share_a_cell(file):
    labels = read(file("a.csv", f"text,label\n{TEXT},Ideation#HOP#timing: past\n"))[0].labels
    assert (labels.level, labels.factors, labels.timing) == (1, ("hopelessness",), Timing.PAST)
