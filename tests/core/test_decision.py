from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from trident_core.decision.answer import RawScores, decide
from trident_core.decision.evidence import Proposal, choose_evidence, vote, words_of
from trident_core.decision.factors import fit_rescaling, fit_thresholds, pooled
from trident_core.decision.levels import most_severe
from trident_core.decision.policy import Policy, Rescaling
from trident_core.decision.rules import RULES, apply_rules
from trident_core.domain.codebook import Level
from trident_core.domain.labels import Span
from trident_core.domain.placing import place_phrase
from trident_core.domain.text import whole_words
from trident_core.domain.triage import Sensitivity, explain

POLICY = Policy({"m": 1.0}, ("m",), {"m": Rescaling()})


def answer(text, chances, policy=POLICY, router=None):
    def word_scores(name, level):
        return [np.full(len(words_of(text)), 0.9)]

    readings = RawScores({"m": np.array(chances)}, {"m": np.full(24, -3.0)}, word_scores, router)
    return decide(text, readings, policy)


def test_one_severe_window_decides_the_post():
    windows = np.array([[0.97, 0.01, 0.01, 0.01]] * 30 + [[0.05, 0.05, 0.1, 0.8]])
    assert most_severe(windows) == pytest.approx(windows[-1])


def test_a_costly_miss_lifts_a_doubtful_indicator_and_says_so():
    chances = (0.5, 0.15, 0.3, 0.05)
    assert answer("a b c", chances).labels.level == Level.INDICATOR
    assert answer("a b c", chances).labels.evidence == ()
    cautious = answer("a b c", chances, replace(POLICY, miss_cost=3))
    assert cautious.labels.level == Level.BEHAVIOR
    assert "Indicator is likelier" in explain(cautious, Sensitivity.BALANCED)


@pytest.mark.parametrize(
    ("text", "phrase", "level"),
    [
        ("I tried to kill myself in May.", "kill myself", Level.ATTEMPT),
        ("I'm going to end it tomorrow.", "end it", Level.BEHAVIOR),
        ("I wrote my goodbye letter.", "goodbye letter", Level.BEHAVIOR),
        ("I'm not going to end it tomorrow.", "end it", None),
        ("What if I tried to kill myself?", "kill myself", None),
        ("I want out. I tried to kill myself in May.", "I want out", None),
    ],
)
def test_rules_read_only_the_marked_clause(text, phrase, level):
    raises = apply_rules(text, place_phrase(text, phrase), Level.IDEATION, list(RULES))
    assert [step.level for step in raises] == ([level] if level else [])


def test_a_rule_shows_its_words_and_never_lowers():
    policy, text = replace(POLICY, rules=tuple(RULES)), "I will end it tonight"
    assert "rule for urgency on “will end it tonight”" in explain(
        answer(text, (0, 1, 0, 0), policy), 1
    )
    assert answer(text, (0, 0, 0, 1), policy).labels.level == Level.ATTEMPT


@pytest.mark.parametrize("level", list(Level))
def test_the_router_only_raises_and_leaves_indicator_alone(level):
    chances = np.eye(4)[level]
    assert answer("a b", chances, router=lambda: False).labels.level == level
    assert answer("a b", chances, router=lambda: True).labels.level == (
        Level.ATTEMPT if level else level
    )


def test_the_vote_needs_different_taggers_and_emits_the_commonest_form():
    text = "so I want to stop now and rest and rest"
    spans = [(3, 17, 0), (5, 17, 1), (5, 17, 2), (22, 30, 0), (31, 39, 0)]
    proposals = [Proposal(Span.of(text, a, b), 0.9 - n / 10, n) for a, b, n in spans]
    assert [span.text for span in vote(proposals, 2)] == ["want to stop"]


@pytest.mark.parametrize("reach", [0, 4])
@given(st.text("aI' .,\n🙂é_-", min_size=1, max_size=120), st.randoms(use_true_random=False))
def test_evidence_is_verbatim_whole_words(reach, text, rng):
    scores = np.array([rng.random() for _ in words_of(text)])
    spans = choose_evidence(text, [scores], replace(POLICY, clause_reach=reach))
    assert bool(spans) == bool(len(scores)) and len(spans) <= 3
    for span in spans:
        assert text[span.start : span.end] == span.text != ""
        if any(map(str.isalnum, span.text)):
            assert whole_words(text, span.start, span.end) == (span.start, span.end)


def test_a_phrase_does_not_stop_on_a_word_that_needs_more():
    text = "and I have a plan to end my life soon"
    scores = np.array([0.9] * 6 + [0.1] * 4)
    assert choose_evidence(text, [scores], POLICY)[0].text == "I have a plan to end my life"


@pytest.mark.parametrize(
    ("text", "phrase"),
    [
        (
            "Lately I just don't [want to exist] at all, you know",
            "I just don't want to exist at all",
        ),
        ("It rained. Tired of [being alive here] but fed", "Tired of being alive here"),
        ("I said that on most of those days [dying seemed easy] to me in the long run", None),
    ],
)
def test_a_phrase_grows_to_a_clause_that_is_within_reach(text, phrase):
    marked = text[text.index("[") + 1 : text.index("]")]
    text = text.replace("[", "").replace("]", "")
    start = text.index(marked)
    scores = np.array([start <= at < start + len(marked) for at, _ in words_of(text)], float)
    (span,) = choose_evidence(text, [scores], replace(POLICY, clause_reach=4))
    assert span.text == (phrase or marked)


def test_a_cautious_raise_is_not_called_a_close_call():
    said = explain(
        answer("a b c", [0.66, 0.01, 0.03, 0.3], replace(POLICY, miss_cost=3)), Sensitivity.BALANCED
    )
    assert "suggests Attempt" in said and "Indicator is likelier" in said and "close" not in said


def test_rescaling_restores_the_out_of_fold_spread():
    folded = np.random.default_rng(0).normal(-2, 3, (200, 24))
    deployed = 0.8 * folded + 1
    assert pooled({"m": deployed}, {"m": fit_rescaling(deployed, folded)}) == pytest.approx(folded)


def test_thresholds_separate_what_can_be_separated():
    gold = np.random.default_rng(0).random((200, 24)) < 0.3
    logits = np.where(gold, 1.0, -1.0) + np.linspace(-3, 3, 24)
    assert ((logits >= fit_thresholds(logits, gold, shrunk=False)) == gold).all()
