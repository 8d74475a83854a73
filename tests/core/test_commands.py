import json

import pandas as pd
import pytest

from tests.helpers import DEMO, PASSPHRASE, POSTS, read, read_lines, write_lines
from trident_core import api
from trident_core.batch.scoring import ScoringTask, score_file
from trident_core.exchange.rows import ReadOptions
from trident_core.faults import describe, log_path
from trident_core.project.store import Project


@pytest.fixture
def posts(tmp_path):
    return write_lines(tmp_path / "posts.jsonl", [post | {"wave": 2} for post in POSTS])


def test_score_keeps_order_columns_and_unscored_rows(trident, posts, tmp_path):
    assert trident("score", posts, "-o", tmp_path / "out.jsonl")[0] == 0
    rows = read_lines(tmp_path / "out.jsonl")
    assert [(row["id"], row["text"], row["wave"]) for row in rows] == [
        (p["id"], p["text"], 2) for p in POSTS
    ]
    assert sum(rows[1]["probabilities"].values()) == pytest.approx(1, abs=1e-4)
    assert len(rows[1]["factor_scores"]) == 24
    assert "level" not in rows[3] and "English" in rows[3]["error"]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out.jsonl", "posts.jsonl"]


def test_scoring_resumes_and_shards_give_the_same_file(trident, posts, tmp_path):
    task, seen = ScoringTask(posts, ReadOptions()), []

    def interrupt(done, total):
        if done == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        score_file(task, tmp_path / "a.csv", progress=interrupt)
    assert not (tmp_path / "a.csv").exists()
    with next((tmp_path / ".a.csv.progress").iterdir()).open("a") as journal:
        journal.write('{"level": "Ind')
    score_file(task, tmp_path / "a.csv", progress=lambda done, total: seen.append(done))
    assert seen == [3, 4]
    assert trident("score", posts, "-o", tmp_path / "b.csv", "--shards", 3, "--workers", 2)[0] == 0
    assert (tmp_path / "a.csv").read_bytes() == (tmp_path / "b.csv").read_bytes()


def test_evaluate_compare_and_agreement(trident, tmp_path):
    scored = tmp_path / "scored.xlsx"
    trident("score", DEMO, "-o", scored)
    result = json.loads(trident("evaluate", DEMO, scored, "--json")[1])
    assert result["risk_f1"] > 0.7 and result["only_gold"] == 2
    assert result["composite"] == pytest.approx(
        0.4 * result["risk_f1"] + 0.3 * (result["evidence_f1"] + result["factor_f1"])
    )
    assert f"{result['composite']:.3f}" in trident("evaluate", DEMO, scored)[1]

    trident("convert", scored, "-o", tmp_path / "s.csv", "--format", "submission")
    assert (
        json.loads(trident("evaluate", DEMO, tmp_path / "s.csv", "--json")[1])["composite"]
        == result["composite"]
    )
    paired = json.loads(trident("compare", DEMO, scored, DEMO, "--json")[1])
    assert paired["holds"] and paired["mean_difference"] > 0
    agreed = json.loads(trident("agreement", DEMO, DEMO, "--json")[1])
    assert (agreed["level_kappa"], agreed["level_alpha"], agreed["evidence_f1"]) == (1, 1, 1)


def test_import_then_export_gives_every_post_and_label(trident, tmp_path, monkeypatch):
    project = tmp_path / "a.trident"
    assert "TRIDENT_PASSPHRASE" in trident("import", project, DEMO)[2]
    monkeypatch.setenv("TRIDENT_PASSPHRASE", PASSPHRASE)
    assert "Posts added: 40" in trident("import", project, DEMO)[1]
    trident("export", project, "-o", tmp_path / "queue.csv")
    assert [(r.post, r.answer) for r in read(tmp_path / "queue.csv")] == [
        (r.post, r.labels) for r in read(DEMO)
    ]
    trident("import", project, tmp_path / "queue.csv")
    trident("export", project, "-o", tmp_path / "gold.jsonl", "--labels", "gold")
    gold = read(tmp_path / "gold.jsonl")
    assert {r.post.extra.pop("gold_from") for r in gold} == {"Imported"}
    assert gold == [r for r in read(DEMO) if r.labels.assessed]
    assert (
        "It has: gold."
        in trident("export", project, "-o", tmp_path / "x.csv", "--labels", "Ben")[2]
    )

    for name in ("Ana", "Ben"):
        trident("import", tmp_path / "b.trident", DEMO, "--as", name)
    trident(
        "export", tmp_path / "b.trident", "-o", tmp_path / "ls.json", "--format", "label-studio"
    )
    tasks = json.loads((tmp_path / "ls.json").read_bytes())
    assert (len(tasks), len(tasks[0]["annotations"])) == (40, 2)
    assert (tmp_path / "ls.config.xml").exists()


@pytest.mark.parametrize(
    "command",
    [
        "score BAD -o out.csv",
        "convert BAD -o out.xlsx",
        "import out.trident BAD",
        "evaluate BAD BAD",
    ],
)
def test_a_fault_names_the_row_and_leaves_nothing(trident, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TRIDENT_PASSPHRASE", PASSPHRASE)
    (tmp_path / "bad.jsonl").write_text('{"text": "fine"}\n{"text": "secret\n')
    status, _, message = trident(*command.replace("BAD", "bad.jsonl").split())
    assert status == 1 and "bad.jsonl, line 2" in message and "secret" not in message
    assert [path.name for path in tmp_path.iterdir()] == ["bad.jsonl"]


def test_raters_with_no_post_in_common_get_no_figure(trident, tmp_path):
    files = [
        write_lines(tmp_path / f"{n}.jsonl", [{"id": n, "text": "a", "level": "Ideation"}])
        for n in "ab"
    ]
    status, output, message = trident("agreement", *files)
    assert (status, output) == (1, "") and "no labelled post in common" in message


def test_doctor(trident, tmp_path):
    status, report, _ = trident("doctor")
    assert status == 0 and "hashes match" in report
    status, report, _ = trident("doctor", "--model", tmp_path)
    assert status == 1 and "FAIL Model" in report


def test_an_unexpected_error_is_logged_without_its_words():
    try:
        int(POSTS[0]["text"])
    except ValueError as error:
        message = describe(error)
    assert "ValueError" in log_path().read_text()
    assert "zucchini" not in message + log_path().read_text()


def test_the_dataframe_api():
    frame = pd.DataFrame({"Post": [POSTS[1]["text"], None], "wave": [1, 2]}, index=["x", "y"])
    scored = api.score(frame)
    assert (
        scored.loc["x", "level"] == "Ideation" and scored.loc["y", "error"] == "The post is empty."
    )
    assert scored["wave"].tolist() == [1, 2]
    gold = api.read(DEMO)
    assert api.evaluate(gold, DEMO)["risk_f1"] == 1
    assert api.evaluate(gold.head(5), api.score(gold.head(5)))["posts"] == 5
    with pytest.raises(api.TridentError, match="no text column"):
        api.score(pd.DataFrame({"a": [1]}))


@pytest.mark.parametrize("command", ["convert", "score"])
@pytest.mark.parametrize("name", ["clinic.trident", "CLINIC.TRIDENT", "clinic.csv"])
@pytest.mark.parametrize("passphrase", [None, "secret words"])
def test_no_output_replaces_a_project(trident, posts, tmp_path, command, name, passphrase):
    Project(path := tmp_path / name, passphrase, create=True).close()
    before = path.read_bytes()
    status, _, message = trident(command, posts, "-o", path, "--format", "csv")
    assert (status, path.read_bytes()) == (1, before) and "project's name" in message


def test_any_other_output_is_replaced(trident, posts, tmp_path):
    (path := tmp_path / "out.jsonl").write_bytes(b"x" * 4096)
    assert trident("convert", posts, "-o", path)[0] == 0 and len(read_lines(path)) == len(POSTS)
