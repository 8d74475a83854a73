import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment

from trident_core.domain.codebook import BUILT_IN, FACTORS, find_level, search_entries
from trident_core.domain.matching import match_phrases, phrase_f1, phrases_match
from trident_core.domain.placing import place_phrase
from trident_core.domain.text import MAX_SENTENCE_WORDS, sentences, whole_words

phrases = st.lists(
    st.lists(st.sampled_from("abc"), min_size=1, max_size=5).map(" ".join), max_size=5
)


@pytest.mark.parametrize("typed", [" IDEATION. ", "Ｉｄｅａｔｉｏｎ"])
def test_a_level_is_found_however_it_is_typed(typed):
    assert find_level(typed).label == "Ideation"


def test_codebook_has_24_factors_of_which_five_protect():
    assert len(FACTORS) == 24
    assert [e.code for e in BUILT_IN.factors if e.protective] == ["SUP", "COP", "CAP", "RES", "LIF"]


@pytest.mark.parametrize(("query", "first"), [("social s", "SUP"), ("lon", "LON"), ("debt", "SES")])
def test_codebook_search_puts_the_likeliest_first(query, first):
    assert search_entries(query, BUILT_IN.factors)[0].code == first


@pytest.mark.parametrize(
    ("predicted", "gold", "matches"),
    [
        ("Want  to\ndie", "I want to die", True),
        ("a b c d e f", "c d", True),
        ("a b c d e f g", "c d", False),
        ("want to live", "want to die", False),
        ("", "die", False),
    ],
)
def test_match_rule(predicted, gold, matches):
    assert phrases_match(predicted, gold) is matches


def test_empty_sides():
    assert (phrase_f1([], []), phrase_f1(["a"], []), phrase_f1([], ["a"])) == (1, 0, 0)


@given(phrases, phrases)
def test_matching_is_maximum(predicted, gold):
    table = np.array([[phrases_match(p, g) for g in gold] for p in predicted])
    table = table.reshape(len(predicted), len(gold))
    assert len(match_phrases(predicted, gold)) == table[linear_sum_assignment(table, True)].sum()


@pytest.mark.parametrize(
    ("phrase", "found"),
    [
        ("i don't care", ["I don’t care"]),
        ("tired & broke", ["Tired &amp; broke"]),
        ("Monday ... I stop", ["Monday is when I stop"]),
        ("Tired ... the end", ["Tired", "the end"]),
        ("never written", [None]),
    ],
)
def test_phrases_are_placed_despite_small_changes(phrase, found):
    text = "Tired &amp; broke. I don’t care. Monday is when I stop. " + "More. " * 30 + "the end"
    assert [
        text[s.start : s.end] if s.placed else None for s in place_phrase(text, phrase)
    ] == found


@given(st.text('ab .!\n"', max_size=300))
def test_sentences_cover_every_word_once(text):
    parts = [text[start:end].split() for start, end in sentences(text)]
    assert [word for part in parts for word in part] == text.split()
    assert all(0 < len(part) <= MAX_SENTENCE_WORDS for part in parts)


def test_whole_words_keep_contractions():
    text = "so, don't stop."
    assert text[slice(*whole_words(text, 8, 12))] == "don't stop"
