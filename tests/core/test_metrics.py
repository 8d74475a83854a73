import random

import krippendorff
import numpy as np
import pytest
from sklearn import metrics

from tests.helpers import labels
from trident_core.domain.codebook import FACTORS, Level
from trident_core.domain.labels import Labels
from trident_core.domain.posts import Post
from trident_core.metrics import paired, queues
from trident_core.metrics.agreement import measure_agreement
from trident_core.metrics.human import against_people
from trident_core.metrics.paired import compare_paired
from trident_core.metrics.summary import summarise
from trident_core.metrics.tally import Answer, Tally, factor_matrix


def rater(seed, noise, gaps=0.0, posts=120, authors=40):
    answers, slips = {}, random.Random(seed)
    for post in range(posts):
        rng = slips if slips.random() < noise else random.Random(post)
        given = Labels(Level(rng.randrange(4)), (), tuple(rng.sample(FACTORS[:20], 3)))
        if slips.random() >= gaps:
            answers[f"p{post:03}"] = Answer(given, f"a{post % authors}")
    return answers


def columns(*sides):
    shared = sorted(set.intersection(*map(set, sides)))
    return [[side[post].labels for post in shared] for side in sides]


@pytest.mark.parametrize("seed", range(4))
def test_scores_equal_scikit_learn(seed):
    gold, other = rater(0, 0, gaps=0.1), rater(seed + 1, 0.4, gaps=0.1)
    summary = summarise(Tally(gold, other))
    levels = [[int(each.level) for each in side] for side in columns(gold, other)]
    factors = list(map(factor_matrix, columns(gold, other)))
    risk = metrics.f1_score(*levels, average="weighted")
    macro = metrics.f1_score(*factors, average="macro", zero_division=0)
    found = [figure.value for figure in summary.scores.values()]
    assert found == pytest.approx([risk, 1, macro, 0.4 * risk + 0.3 + 0.3 * macro])
    assert summary.confusion.tolist() == metrics.confusion_matrix(*levels).tolist()
    rows = [[r.precision.value, r.recall.value, r.f1.value, r.support] for r in summary.classes[:4]]
    assert np.allclose(rows, np.transpose(metrics.precision_recall_fscore_support(*levels)))
    assert summary.absent_factors == list(FACTORS[20:])
    assert summary.tally.only_reference == len(gold.keys() - other.keys()) > 0
    low, high = summary.scores["risk_f1"].interval
    assert low < risk < high


@pytest.mark.parametrize("seed", range(4))
def test_agreement_equals_the_libraries(seed):
    raters = {name: rater(f"{seed}{name}", 0.3, gaps=0.2) for name in "abc"}
    result = measure_agreement(raters)
    table = [
        [float(r[p].labels.level) if p in r else np.nan for p in rater(0, 0)]
        for r in raters.values()
    ]
    expected = krippendorff.alpha(table, level_of_measurement="ordinal")
    assert result.level_alpha.value == pytest.approx(expected)

    pair, sides = result.pairs[0], columns(raters["a"], raters["b"])
    levels = [[int(each.level) for each in side] for side in sides]
    kappas = (pair.level_kappa, pair.level_kappa_linear, pair.level_kappa_quadratic)
    for figure, weights in zip(kappas, (None, "linear", "quadratic"), strict=True):
        assert figure.value == pytest.approx(metrics.cohen_kappa_score(*levels, weights=weights))
        assert figure.posts == len(levels[0])
    first = [factor_matrix(side)[:, 0] for side in sides]
    assert pair.factor_kappa[FACTORS[0]].value == pytest.approx(metrics.cohen_kappa_score(*first))
    assert "every answer is the same" in str(pair.factor_kappa[FACTORS[-1]])


def test_a_layer_that_was_not_assessed_is_not_scored_as_empty():
    gold = {"p": Answer(labels("Ideation", "I want out", "want out"), "a")}
    scores = summarise(Tally(gold, {"p": Answer(Labels(Level.IDEATION), "a")})).scores
    assert scores["risk_f1"].value == 1
    assert str(scores["evidence_f1"]) == "undefined: no post has evidence from both sides"
    assert scores["composite"].value is None


def test_no_post_in_common_gives_reasons_not_figures():
    one, other = ({name: Answer(labels("Attempt"), name)} for name in "pq")
    assert all(f.value is None for f in summarise(Tally(one, other)).scores.values())
    assert "no post in common" in str(measure_agreement({"a": one, "b": other}).level_alpha)


def test_widening_an_exact_span_never_raises_agreement():
    text = "one two three four five six seven eight"
    gold = {"p": Answer(labels("Ideation", text, "three four"), "a")}
    found = [
        measure_agreement({"a": gold, "b": {"p": Answer(labels("Ideation", text, wide), "a")}})
        for wide in ("three four", "two three four five", text)
    ]
    assert [each.pairs[0].evidence_f1.value for each in found] == [1, 1, 0.5]


def test_reliability_and_queues():
    rows = {
        "right": ("Ideation", "Ideation", (0.05, 0.95, 0, 0)),
        "missed": ("Behavior", "Indicator", (0.95, 0.05, 0, 0)),
        "near": ("Attempt", "Behavior", (0, 0, 0.55, 0.45)),
    }
    gold = {post: Answer(labels(row[0]), post) for post, row in rows.items()}
    model = {post: Answer(labels(row[1]), post, row[2]) for post, row in rows.items()}
    summary = summarise(Tally(gold, model))
    assert summary.calibration_error.value == pytest.approx((2 * 0.45 + 0.55) / 3)
    assert summarise(Tally(model, gold)).calibration_error == summary.calibration_error
    assert summary.under_call_ids() == queues.likely_mistakes(summary.tally) == ["missed"]
    assert queues.disagreements(summary.tally) == ["missed", "near"]
    assert queues.least_sure(model, set())[0] == "near"


def test_paired_comparison_tells_gain_from_noise():
    gold, weak, strong = rater(0, 0), rater(1, 0.6), rater(2, 0.1)
    gain = compare_paired(gold, weak, strong, seeds_of_a=[rater(3, 0.6)], best_of=5)
    assert gain.holds and gain.required_win_rate == 0.9
    assert gain.mean_difference > gain.null_band > 0
    assert gain.selection_inflation == pytest.approx(gain.spread * np.sqrt(2 * np.log(5)))
    same = compare_paired(gold, weak, weak)
    assert (same.win_rate, same.mean_difference, same.holds) == (0, 0, False)


def test_identical_answers_are_ties_and_raise_no_false_alarm():
    same = compare_paired(rater(0, 0), rater(1, 0.6), rater(1, 0.6))
    assert (same.tie_rate, same.false_alarm_rate, same.interval) == (1, 0, (0, 0))


def test_equal_systems_hold_about_as_often_as_the_false_alarm_rate_says(monkeypatch):
    monkeypatch.setattr(paired, "NULL_TRIALS", 5)
    gold = rater(0, 0)
    trials = [compare_paired(gold, rater(n, 0.4), rater(n + 1, 0.4)) for n in range(1, 400, 2)]
    stated = np.mean([each.false_alarm_rate for each in trials])
    assert 0.15 < stated < 0.25
    assert np.mean([each.holds for each in trials]) == pytest.approx(stated, abs=0.08)
    assert np.mean([each.interval[0] <= 0 <= each.interval[1] for each in trials]) >= 0.88


def test_the_interval_of_a_real_gain_lies_above_zero():
    gain = compare_paired(rater(0, 0), rater(1, 0.6), rater(2, 0.1))
    assert 0 < gain.interval[0] < gain.score_b - gain.score_a < gain.interval[1]


def test_resampling_draws_authors_not_posts():
    gold, a, b = (rater(n, noise, authors=2) for n, noise in enumerate((0, 0.5, 0.5)))
    halves = [{p: x for p, x in gold.items() if x.group == name} for name in ("a0", "a1")]
    gaps = [
        np.diff([summarise(Tally(half, side)).scores["composite"].value for side in (a, b)])[0]
        for half in halves
    ]
    assert compare_paired(gold, a, b).spread == pytest.approx(np.std(gaps), rel=0.05)


def test_human_ratings_are_compared_on_three_bands():
    given = [(0, 0), (2, 1), (4, 3), (6, 0)]
    f1, missed = against_people(
        (Post(str(n), "", extra={"human_cssrs": rating}), Level(level))
        for n, (rating, level) in enumerate(given)
    )
    assert f1.value == pytest.approx(
        metrics.f1_score([0, 1, 2, 2], [0, 1, 2, 0], average="weighted")
    )
    assert (missed.value, missed.posts) == (0.5, 2)
