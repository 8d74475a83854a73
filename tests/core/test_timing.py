"""Timing, from the members' chances to the queue's order and to files."""

import csv
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score, f1_score

from tests.helpers import POSTS, add, decide, labels, read, read_lines, write_lines
from trident_core.decision import answer
from trident_core.decision.evidence import words_of
from trident_core.decision.policy import Policy, Rescaling
from trident_core.domain.codebook import Level, Timing, timing_to_fit
from trident_core.domain.errors import InputError
from trident_core.domain.labels import Labels, Prediction, Raise
from trident_core.domain.priority import priority_of
from trident_core.domain.triage import Sensitivity, explain
from trident_core.inference.digest import digest
from trident_core.metrics.agreement import measure_agreement
from trident_core.metrics.summary import summarise
from trident_core.metrics.tally import Answer, Tally
from trident_core.review.queue import QueueFilter, QueueIndex

UNTIMED = Policy({"m": 1.0}, ("m",), {"m": Rescaling()})
TIMED = replace(UNTIMED, timing_weights={"m": 1.0}, urgent_from=0.3)
CHANCES = st.lists(st.floats(0.01, 1), min_size=4, max_size=4).map(lambda c: np.array(c) / sum(c))
TEXT = "some words to mark"


def predict(levels, timings, policy=TIMED):
    scores = answer.RawScores(
        {name: np.array(each) for name, each in levels.items()},
        {"m": np.full(24, -3.0)},
        lambda *_: [np.full(len(words_of(TEXT)), 0.9)],
        timings={name: np.array(each) for name, each in timings.items()},
    )
    return answer.decide(TEXT, scores, policy)


def sure(level, timing):
    chances = [np.eye(4)[each] * 0.96 + 0.01 for each in (Level[level.upper()], timing)]
    return predict({"m": chances[0]}, {"m": chances[1]})


def queue(project):
    return QueueIndex(project, "m", "Ana").select(QueueFilter()).tolist()


@given(CHANCES, CHANCES)
def test_timing_never_changes_the_level_and_fits_it(levels, timings):
    timed = predict({"m": levels}, {"m": timings}).labels
    assert replace(timed, timing=None) == predict({"m": levels}, {}, UNTIMED).labels
    assert timing_to_fit(timed.level, timed.timing) is timed.timing


@given(st.lists(st.tuples(CHANCES, CHANCES), min_size=2, max_size=6))
def test_every_urgent_post_comes_after_the_unscored_and_before_the_rest(posts):
    answers = [predict({"m": a}, {"m": b}) for a, b in posts]
    first, *rest = sorted([*answers, Prediction(error="foreign")], key=priority_of, reverse=True)
    urgent = [each.labels.timing is Timing.NOW for each in rest]
    assert first.error and urgent == sorted(urgent, reverse=True)


def test_the_queue_follows_priority(project):
    answers = [
        sure("Indicator", Timing.NONE),
        sure("Attempt", Timing.PAST),
        sure("Ideation", Timing.CURRENT),
        sure("Behavior", Timing.CURRENT),
        sure("Indicator", Timing.NOW),
        sure("Attempt", Timing.NOW),
        Prediction(error="foreign"),
    ]
    add(project, [{"text": f"post {n}"} for n in range(len(answers))])
    project.save_predictions("m", dict(enumerate(answers, 1)))
    assert queue(project) == [7, 6, 5, 4, 3, 2, 1]
    priorities = QueueIndex(project, "m", "").priorities()[1:]
    assert priorities == pytest.approx(list(map(priority_of, answers)))


@pytest.mark.parametrize(("timing", "order"), [(Timing.NOW, [1, 2]), (Timing.PAST, [2, 1])])
def test_a_persons_timing_counts_as_the_models_does(project, timing, order):
    add(project, POSTS[:2])
    project.save_predictions(
        "m", {1: sure("Attempt", Timing.CURRENT), 2: sure("Behavior", Timing.CURRENT)}
    )
    decide(project, 1, "Ana", "Attempt", timing)
    assert queue(project) == order


def test_a_decision_with_no_timing_keeps_the_models_now(project):
    add(project, POSTS[:2])
    project.save_predictions(
        "m", {1: sure("Attempt", Timing.CURRENT), 2: sure("Indicator", Timing.NOW)}
    )
    add(project, [POSTS[1] | {"level": "Indicator"}], rater="Ben")
    assert queue(project) == [2, 1]


@pytest.mark.parametrize("stage", ["router", "rule: completed act"])
def test_a_post_raised_to_attempt_sorts_as_attempt(stage):
    raised = Prediction(
        labels("Attempt"), (0, 0.99, 0.01, 0), raises=(Raise(stage, Level.ATTEMPT),)
    )
    assert priority_of(raised) > priority_of(Prediction(labels("Behavior"), (0, 0.3, 0.7, 0)))


def test_the_line_under_the_levels_says_why_an_indicator_post_is_urgent():
    line = explain(sure("Indicator", Timing.NOW), Sensitivity.BALANCED)
    assert line.startswith("Urgent: a 97% chance of an emergency. The model suggests Indicator.")


@pytest.mark.parametrize(
    ("level", "timing", "asked"),
    [
        ((0.99, 0.01, 0, 0), (0.99, 0, 0.01, 0), False),
        ((0.9, 0.1, 0, 0), (0.99, 0, 0.01, 0), True),
        ((0.99, 0.01, 0, 0), (0.9, 0, 0, 0.1), True),
    ],
)
def test_the_slow_member_is_spared_only_where_level_and_timing_are_both_calm(level, timing, asked):
    weights = {"m": 1.0, "slow": 9.0}
    policy = replace(
        TIMED,
        level_weights=weights,
        timing_weights=weights,
        spared_when_calm=("slow",),
        calm_below=0.05,
    )
    found = predict({"m": level, "slow": (0, 0, 0, 1)}, {"m": timing, "slow": (0, 0, 0, 1)}, policy)
    assert (found.labels.level is Level.ATTEMPT) is asked


def test_a_timed_digest_keeps_the_sentence_that_says_when():
    parts = [
        "Hello all.",
        "The soup was cold.",
        "It will be tonight.",
        "I want to go.",
        "So be it.",
    ]
    chosen = digest(parts, [0, 0.01, 0, 0.9, 0], 8, timed=True)
    assert chosen == "It will be tonight. I want to go."


def test_timing_is_compared_as_the_libraries_do_and_stays_out_of_the_composite():
    rng = np.random.default_rng(0)
    first, second = rng.integers(4, size=(2, 60))
    base = labels("Ideation", factors=["hopelessness"])
    a, b, untimed = (
        {str(n): Answer(replace(base, timing=timing), str(n)) for n, timing in enumerate(side)}
        for side in (map(Timing, first), map(Timing, second), [None] * 60)
    )
    timed, plain = (summarise(Tally(a, side)).to_json() for side in (b, untimed))
    assert timed["timing_f1"] == pytest.approx(f1_score(first, second, average="weighted"))
    assert (timed["composite"], plain["timing_f1"]) == (plain["composite"], None)
    kappa = measure_agreement({"a": a, "b": b}).to_json()["timing_kappa"]
    assert kappa == pytest.approx(cohen_kappa_score(first, second))


def table(tmp_path, column, values):
    with (path := tmp_path / "in.csv").open("w", newline="") as file:
        csv.writer(file).writerows(
            [["text", column], *([f"I am tired {n}", v] for n, v in enumerate(values))]
        )
    return path


def test_timing_is_read_as_people_type_it(tmp_path):
    records = read(table(tmp_path, "Timing", ["NOW ", "None", "", "past", "n/a"]))
    assert [each.labels.timing for each in records] == [
        Timing.NOW,
        Timing.NONE,
        None,
        Timing.PAST,
        None,
    ]


def test_one_slip_does_not_lose_a_column_of_timings(tmp_path):
    records = read(table(tmp_path, "timing", ["now", "now", "nwo"]))
    assert [each.labels for each in records] == [Labels(timing=Timing.NOW)] * 2 + [Labels()]
    assert records[2].post.extra == {"timing": "nwo"}


@pytest.mark.parametrize("column", ["timing", "priority"])
@pytest.mark.parametrize("command", ["convert", "score"])
def test_a_users_own_column_of_that_name_travels(tmp_path, trident, column, command):
    values, out = ["morning", "none", "2"], tmp_path / "out.jsonl"
    assert trident(command, table(tmp_path, column, values), "-o", out)[0] == 0
    name = column if command == "convert" else f"input_{column}"
    assert [row[name] for row in read_lines(out)] == values


def test_a_chosen_column_that_holds_no_timings_is_refused(tmp_path):
    with pytest.raises(InputError, match="does not hold timings"):
        read(table(tmp_path, "when", ["soon", "later"]), columns={"timing": "when"})


@pytest.mark.parametrize("extension", ["jsonl", "csv", "xlsx"])
def test_scored_output_has_a_priority_for_every_post_and_reads_back(tmp_path, trident, extension):
    out = tmp_path / f"out.{extension}"
    trident("score", write_lines(tmp_path / "a.jsonl", POSTS), "-o", out)
    trident("convert", out, "-o", tmp_path / "b.jsonl")
    rows = {row["id"]: row for row in read_lines(tmp_path / "b.jsonl")}
    assert max(rows, key=lambda post: rows[post]["priority"]) == "spanish"
    assert sum(rows["wish"]["timing_probabilities"].values()) == pytest.approx(1, abs=1e-4)
    assert rows["wish"]["timing"] == "current" and "input_priority" not in rows["wish"]
