"""A search finds a word however it was typed, and marks just what it found."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.helpers import act, add
from trident_app.ui.wording import one_line
from trident_core.domain.searching import found_in, index_words, terms_of
from trident_core.reports.shown_text import drawable
from trident_core.review.queue import QueueFilter, QueueIndex


def marked(text, query):
    return [text[start:end] for start, end in found_in(text, terms_of(query))]


def found(project, query, blind=False):
    return QueueIndex(project, "m", "Ben").select(QueueFilter(search=query), blind).tolist()


@pytest.mark.parametrize(
    ("text", "query", "marks"),
    [
        ("I want to die🥺, not diet", "die", ["die"]),
        ("🫠want❤️to🫥go to bed", '"want to go"', ["want❤️to🫥go"]),
        ("I can’t, I can't, I cant, I can", "cant", ["can’t", "can't", "cant"]),
        ("I cant", "can't", ["cant"]),
        ("I can't", "can", []),
        ("my dad's pills", "dad", ["dad"]),
        ("my dad's pills, your dad", '"my dad"', ["my dad"]),
        ("my dads", '"my dad"', []),
        ("我真的想死了", "想死", ["想死"]),
        ("我想去死", "想死", []),
        ("今天sad了", "sad", ["sad"]),
        ("मैं मरना चाहता हूँ", "मरना", ["मरना"]),
        ("मेरा दिन", "मार", []),
        ("ฉันอยากตายแล้ว", "อยากตาย", ["อยากตาย"]),
        ("Café, CAFE\u0301", "cafe", ["Café", "CAFE\u0301"]),
        ("took them💊", "💊", ["💊"]),
        ("therapy in the theatre", "the thera", ["therapy", "the"]),
    ],
)
def test_the_index_and_the_marks_agree(project, text, query, marks):
    add(project, [{"id": "0", "text": text}])
    assert (marked(text, query), found(project, query)) == (marks, [1] * bool(marks))


@given(text=st.text(st.sampled_from("as'’ é\u0301ि死🥺\ufe0f_½ﷺ-") | st.characters(codec="utf-8")))
def test_any_word_of_a_text_is_indexed_and_marked(text):
    for term in terms_of(text):
        assert " ".join(term.words) in index_words(text) and found_in(text, [term])


def test_an_actions_note_is_found_beside_the_posts_words(project):
    add(project, [{"text": "Rain again."}, {"text": "Rain."}])
    act(project, 2, "Ana", "monitor", note="Rang her sister")
    assert (found(project, "rain sister"), found(project, "sister", blind=True)) == ([2], [])


def test_a_note_that_was_undone_is_not_found(project):
    add(project, [{"text": "Rain."}])
    act(project, 1, "Ana", "monitor", note="Rang her sister").undo()
    assert found(project, "sister") == []


@pytest.mark.parametrize("line", ["मैं ठीक नहीं हूँ", "ฉันเหนื่อยที่สุด", "می\u200cخواهم"])
def test_a_line_keeps_its_vowels(line):
    assert one_line(line) == line


def test_a_line_loses_towers_of_marks_and_controls():
    assert drawable("a" + "\u0301" * 500 + "b\u202e\0") == "a" + "\u0301" * 4 + "b"
