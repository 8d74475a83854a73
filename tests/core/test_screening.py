"""Which posts the model is not asked about."""

import pytest

from tests.helpers import read, write_lines
from trident_core.domain.labels import Prediction
from trident_core.domain.posts import Post
from trident_core.domain.removal import BODY_REMOVED, is_partly_removed
from trident_core.inference.screening import FOREIGN, NO_WORDS, PARTLY_REMOVED, why_unreadable


@pytest.mark.parametrize(
    "notice",
    [
        "[ Removed by Reddit in response to a copyright notice. ]",
        "\\[deleted\\]",
        "[removed by moderator]\n\n[removed]",
        "This message was deleted.",
        "<Media omitted>",
        "[removed]\n\n[View Poll](https://example.org/poll/1)",
        "Sorry, this post was removed by the moderators of r/example.",
        "This Post is from a suspended account. Learn more",
        "(post withdrawn by author, will be automatically deleted in 24 hours unless flagged)",
        "*This post was mass deleted and anonymized with [Redact](https://example.org)*",
    ],
)
def test_a_notice_of_removal_is_nothing_to_read(notice):
    assert Prediction(error=why_unreadable(notice)).textless


@pytest.mark.parametrize(
    "text", ["&#x200B;", "https://example.org/a", "&nbsp; 🙂", "[View Poll](https://example.org)"]
)
def test_codes_and_addresses_are_no_words(text):
    assert why_unreadable(text) == NO_WORDS


@pytest.mark.parametrize(
    "text",
    [
        "Message deleted by me because I want to die",
        "[removed for saying that I want to die]",
        "I deleted this",
        "imma die",
        "die die die",
        "i must dieee",
        "bye guys",
    ],
)
def test_a_persons_own_words_are_read(text):
    assert why_unreadable(text) is None


@pytest.mark.parametrize("text", ["ich hasse die schule", "me quiero morir"])
def test_words_shared_with_english_do_not_make_a_post_english(text):
    assert why_unreadable(text) == FOREIGN


@pytest.mark.parametrize(
    "row",
    [
        {"title": "A question", "selftext": "[removed]"},
        {"title": "A question", "text": "[ Removed by Reddit ]"},
        {"text": "A question [deleted]"},
    ],
)
def test_a_title_says_that_its_body_was_removed(tmp_path, row):
    assert is_partly_removed(read(write_lines(tmp_path / "a.jsonl", [row]))[0].post)


def test_a_post_that_speaks_of_removal_is_whole():
    assert not is_partly_removed(Post("p", "My post said [removed] and I felt unheard."))


@pytest.mark.parametrize(
    ("title", "answer"), [("The garden needs water", PARTLY_REMOVED), ("I want to die", "Ideation")]
)
def test_a_title_alone_can_raise_a_post_but_not_clear_it(scorer, title, answer):
    scored = scorer.score(Post("p", title, extra={BODY_REMOVED: True}))
    assert (scored.error or scored.labels.level.label) == answer
