"""Learning from a site's labels, with the bundled model."""

import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.helpers import FORMAT_1, read, read_lines, write_lines
from tests.pets import CODEBOOK, PETS, TOML, WITH_A_PET, WITH_NONE, pet_rows
from trident_core.adapting.files import adapt_records, write_bundle
from trident_core.adapting.learning import Learner, Verdict
from trident_core.adapting.proof import FOLDS, Misses, deal_folds
from trident_core.adapting.regression import Ridge
from trident_core.adapting.targets import subjects_of
from trident_core.adapting.teaching import Labelled
from trident_core.decision.answer import choose
from trident_core.decision.heads import Layer
from trident_core.domain.codebook import BUILT_IN, Level, Timing
from trident_core.domain.labels import Labels
from trident_core.domain.posts import Post, Record
from trident_core.inference.bundle import open_bundle
from trident_core.inference.scorer import Scorer
from trident_core.metrics.tally import Answer

A_DRAFT = {"status": "draft", "reviewer": "Ana", "review_id": "", "reviewed_at": "", "blind": False}
WITHOUT_TORCH = """
import sys
sys.modules.update(dict.fromkeys(["torch", "transformers", "sklearn", "scipy", "pandas"]))
from trident_core.cli.main import main
main()
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A folder with a site's labels, its codebook, and the bundle that came of them."""
    folder = tmp_path_factory.mktemp("site")
    (folder / "own.toml").write_text(TOML, "utf-8")
    data = write_lines(folder / "labels.jsonl", pet_rows())
    flags = ["--data", data, "--codebook", folder / "own.toml", "--out", folder / "model"]
    subprocess.run([sys.executable, "-c", WITHOUT_TORCH, "adapt", *flags], check=True)
    return folder


@pytest.fixture(scope="module")
def adapted(site):
    return Scorer(open_bundle(site / "model"))


def test_a_learnt_factor_is_suggested_with_its_sentence(adapted):
    labels = adapted.score(Post("", WITH_A_PET)).labels
    assert [s.text for s in labels.factor_evidence[PETS]] == ["My kitten chewed her lead again."]


def test_a_learnt_factor_is_scored_where_it_is_absent(adapted):
    prediction = adapted.score(Post("", WITH_NONE))
    assert prediction.own_factors == {PETS} and PETS not in prediction.labels.factors


def test_a_learnt_scale_is_suggested(adapted):
    texts = "What a wonderful afternoon.", "What a horrible afternoon."
    assert [adapted.score(Post("", t)).labels.scales["kind of day"] for t in texts] == [
        "good",
        "bad",
    ]


def test_labels_that_were_not_learnt_stay_as_they_were(adapted, scorer):
    post = Post("", "I am so lonely, nobody ever calls me. I wish I was dead.")
    before, after = scorer.score(post), adapted.score(post)
    assert (after.probabilities, after.labels.evidence) == (
        before.probabilities,
        before.labels.evidence,
    )
    assert before.factor_scores.items() <= after.factor_scores.items()


def test_the_bundle_holds_no_text_and_no_weights(site):
    held = "".join(path.read_text("utf-8") for path in (site / "model").iterdir())
    assert len(held) < 500_000
    assert not any(word in held for word in ("Quillon", "gas bill", "puppy"))


def test_the_card_says_what_it_was_fitted_on(site):
    assert "36 posts by 36 authors" in (site / "model/MODEL_CARD.md").read_text("utf-8")


@pytest.mark.parametrize("extension", ["jsonl", "csv"])
def test_scoring_with_the_bundle_needs_no_codebook(site, trident, tmp_path, extension):
    posts = write_lines(tmp_path / "new.jsonl", [{"text": WITH_A_PET}])
    out = tmp_path / f"scored.{extension}"
    assert trident("score", posts, "-o", out, "--model", site / "model")[0] == 0
    labels = read(out, codebook=CODEBOOK)[0].answer
    assert PETS in labels.factors and labels.scales


def test_only_relearns_one_label_and_keeps_the_others(site, trident, tmp_path):
    data = write_lines(tmp_path / "few.jsonl", pet_rows()[:9])
    flags = "--model", site / "model", "--only", "PET", "--out", tmp_path / "next"
    assert trident("adapt", "--data", data, *flags)[0] == 0
    (pets, day), (new_pets, new_day) = (open_bundle(f).heads for f in flags[1::4])
    assert new_day == day and new_pets != pets


def test_a_bundle_of_another_release_says_to_adapt_again(site, trident, tmp_path):
    manifest = json.loads((site / "model/manifest.json").read_bytes())
    manifest["hashes"]["reader.tokenizer.json"] = "0"
    (tmp_path / "manifest.json").write_text(json.dumps(manifest))
    posts = site / "labels.jsonl"
    assert (
        "Adapt it again"
        in trident("score", posts, "-o", tmp_path / "o.csv", "--model", tmp_path)[2]
    )


def test_weights_that_do_not_ship_are_copied(tmp_path):
    write_bundle(open_bundle(FORMAT_1 / "bundle"), tmp_path / "copy")
    assert Scorer(open_bundle(tmp_path / "copy")).id == open_bundle(FORMAT_1 / "bundle").id


@pytest.mark.parametrize(
    ("row", "flags", "cause"),
    [
        ({}, [], "No post has a person's label"),
        ({"level": "Attempt", **A_DRAFT}, [], "drafts"),
        ({"level": "Attempt"}, ["--only", "pets"], "needs --codebook"),
        ({"level": "Attempt"}, ["--model", FORMAT_1 / "bundle"], "gives no vectors"),
    ],
)
def test_what_cannot_be_learnt_from_is_refused(trident, tmp_path, row, flags, cause):
    data = write_lines(tmp_path / "labels.jsonl", [{"text": WITH_NONE, **row}])
    status, _, said = trident("adapt", "--data", data, "--out", tmp_path / "model", *flags)
    assert status == 1 and cause in said and not (tmp_path / "model").exists()


def test_the_models_own_answers_teach_nothing(trident, tmp_path):
    posts = write_lines(tmp_path / "posts.jsonl", [{"text": WITH_NONE}])
    assert trident("score", posts, "-o", tmp_path / "scored.jsonl")[0] == 0
    said = trident("adapt", "--data", tmp_path / "scored.jsonl", "--out", tmp_path / "model")[2]
    assert "teach nothing" in said


def test_another_folder_is_not_written_over(site, trident):
    status, _, said = trident("adapt", "--data", site / "labels.jsonl", "--out", site)
    assert status == 1 and "is not an adapted model" in said


def test_a_factor_is_learnt_from_the_codebooks_examples_alone():
    more = "We have two spaniels.", "My cat is ill."
    entry = CODEBOOK.own_factors[0]
    examples = (*entry.examples, *(replace(entry.examples[0], text=text) for text in more))
    codebook = replace(CODEBOOK, factors=(*BUILT_IN.factors, replace(entry, examples=examples)))
    records = [Record(Post(r["id"], r["text"])) for r in pet_rows()[:9] if not r["factors"]]
    bundle = open_bundle()
    outcome = adapt_records(bundle, records, codebook, [PETS], lambda *_: None)
    adapted = bundle.adapted(outcome.adaptation)
    assert (
        PETS in Scorer(adapted).score(Post("", "Today was lovely. My dog is ill.")).labels.factors
    )
    assert (outcome.trials[0].wanted, PETS in adapted.less_reliable_factors) == (27, True)


@pytest.fixture(scope="module")
def invented(scorer):
    """Sixty invented posts of all levels, with the model's answers standing for a site's."""
    rows = read_lines(Path(__file__).parents[2] / "training/invented-posts.jsonl")
    by_level = ([r for r in rows if r["level"] == level.label][:15] for level in Level)
    scored = (scorer.score_with_features(Post("", r["text"])) for rows in by_level for r in rows)
    return [(prediction.labels, features) for prediction, features in scored if features]


def learn(scorer, invented, only, relabel):
    labelled = [
        Labelled(Answer(relabel(labels), f"u{n}"), dict.fromkeys(Layer, 1.0), f"p{n}", features)
        for n, (labels, features) in enumerate(invented)
    ]
    learner = Learner(open_bundle(), scorer, labelled, [])
    return learner.learn(subjects_of(BUILT_IN, [only]))[0], learner


def stricter(labels):
    return replace(labels, level=Level.BEHAVIOR) if labels.level is Level.IDEATION else labels


def laxer(labels):
    return replace(labels, level=Level.IDEATION) if labels.level is Level.BEHAVIOR else labels


def test_a_sites_stricter_level_is_learnt_and_its_gain_holds(scorer, invented):
    trial, _ = learn(scorer, invented, "level", stricter)
    assert trial.verdict is Verdict.BETTER and trial.gain.after > trial.gain.before + 0.15


def test_a_head_that_fits_the_site_but_misses_invented_plans_is_refused(scorer, invented):
    trial, learner = learn(scorer, invented, "level", laxer)
    assert trial.gain.holds and not trial.on_invented.passed
    assert (trial.verdict, learner.heads) == (Verdict.MISSES_MORE, {})


def test_labels_that_call_everything_calm_never_lower_a_severe_post(scorer, invented):
    def calm(labels):
        return replace(labels, level=Level.ATTEMPT if labels.urgent else Level.INDICATOR)

    heads = list(learn(scorer, invented, "level", calm)[1].heads.values())
    policy = open_bundle().manifest.policy
    severe = [features for labels, features in invented if labels.level.severe]
    assert all(choose(features, policy, heads).labels.level.severe for features in severe)


def test_labels_without_emergencies_never_unmark_an_urgent_post(scorer, invented):
    def unhurried(labels):
        return replace(labels, timing=min(labels.timing, Timing.CURRENT))

    trial, learner = learn(scorer, invented, "timing", unhurried)
    assert (trial.verdict, learner.heads) == (Verdict.MISSES_MORE, {})


def test_labels_that_agree_with_the_model_change_nothing(scorer, invented):
    assert learn(scorer, invented, "factors", lambda labels: labels)[0].verdict is Verdict.NO_GAIN


def test_a_built_in_factor_follows_the_sites_use_of_it(scorer, invented):
    def wider(labels):
        return replace(labels, factors=("hopelessness",) * bool(labels.level))

    assert learn(scorer, invented, "hopelessness", wider)[0].verdict is Verdict.BETTER


def test_a_severe_post_given_as_past_counts_as_missed():
    gold, given = (Labels(Level.ATTEMPT, timing=t) for t in (Timing.CURRENT, Timing.PAST))
    assert Misses.of([gold], [given]) == (1, 0, 0)


@given(st.lists(st.sampled_from("abcdefgh"), min_size=1))
def test_an_authors_posts_share_a_fold(authors):
    dealt = set(zip(authors, deal_folds(authors), strict=True))
    assert len(dealt) == len(set(authors))
    assert len({fold for _, fold in dealt}) == min(FOLDS, len(dealt))


@pytest.mark.parametrize("columns", [5, 40])
def test_held_out_scores_are_those_of_a_fit_without_the_author(columns):
    rng = np.random.default_rng(0)
    x, y, weights = rng.normal(size=(20, columns)), rng.normal(size=(20, 1)), rng.uniform(size=20)
    held_out = Ridge(x, weights, ["a"] * 3 + list(map(str, range(17)))).fit(y, None)[1]
    x, y = (each - np.average(each, 0, weights) for each in (x, y))
    rest = x[3:].T * weights[3:]
    refitted = np.linalg.solve(rest @ x[3:] + 6 * np.eye(columns), rest @ y[3:])
    assert held_out[:3] == pytest.approx(x[:3] @ refitted)
