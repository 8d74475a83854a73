"""Finds posts that the model cannot read, so that they go to a person and not to Indicator."""

import re
import threading
import unicodedata
from functools import cache
from typing import Any

from trident_core.domain.posts import MAX_POST_CHARACTERS, Post
from trident_core.domain.removal import POLL_LINK, is_notice, is_partly_removed
from trident_core.domain.text import sentences

EMPTY = "The post is empty."
NO_WORDS = "The post has no words for the model to read."
REMOVED = "The post was removed, and only the platform's notice is left."
PARTLY_REMOVED = "The post's body was removed, and what is left is too little to go by."
FOREIGN = "The post does not seem to be in English, the only language that the model reads."
PARTLY_FOREIGN = (
    "Part of the post does not seem to be in English, the only language that the model reads."
)
TOO_LONG = f"The post is longer than the limit of {MAX_POST_CHARACTERS:,} characters."
GARBLED = "Much of the post is run together or garbled, so the model cannot read it."

_LETTERS = re.compile(r"[^\W\d_]+")
_LINK = re.compile(r"https?://\S+|www\.\S+")
# An address is no word, and neither is the code of an invisible character.
_NO_WORD = re.compile(
    rf"{POLL_LINK.pattern}|{_LINK.pattern}|&(?:amp;)?(?:#x200B|#8203|nbsp|amp|lt|gt);", re.I
)
# Tokenizers give up on a word of over 100 characters.
_ENDLESS_WORD = re.compile(r"[^\W_]{101,}")
# Common in English posts and rare in other languages. Language detectors misjudge slang,
# so one is asked only about text that lacks these.
_ENGLISH_WORDS = """
about after again alive alone always and any anymore anyone anything are because been before being
better but can cant could dead death depressed depression did didnt does doesnt dont everyone
everything feel feeling feels from fuck fucking get going gonna good got had has have help hope
how idk im it its ive just kill kms know life like live lol love maybe much my myself need never
ngl nobody not nothing now one only our out people please really rn sad she should shit some
someone something sorry still suicidal tbh than thank thanks that the their them then there they
things think this thoughts time tired today tomorrow tonight too unalive very wanna want were what
when where who why wish with work would yeah yes you your
"""
_SHORT_POST_WORDS = (
    "finna gona goodbye gotta guess guys hafta imma lemme pls plz shud tryna until wana"
)
_ENGLISH = frozenset(f"{_ENGLISH_WORDS} {_SHORT_POST_WORDS}".split())
# Short words that other languages have too. They count only where there is no other kind.
_SHARED_WORDS = """
a all am an as at attempt be bye die do done end fr go gon gone he i if in is let man me mean must
no of off oh ok on or real so soon suicide to u up us wan was we will
"""
_SHARED = _ENGLISH | frozenset(_SHARED_WORDS.split())
_STRETCHED = re.compile(r"(.)\1{2,}")
# English-based creoles, and the detector's class for text in no language.
_LIKE_ENGLISH = frozenset({"en", "pcm", "sco", "zxx"})
_OFTEN_MET = frozenset({"de", "es", "fr", "it", "nl", "pt"})
POST_MARGIN, SENTENCE_MARGIN, OFTEN_MET_DISCOUNT = 6.9, 24.0, 6.0
_loading = threading.Lock()


@cache
def _detector() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier  # slow to load and seldom needed

    return LanguageIdentifier.from_model_file(MODEL_FILE)


def _is_foreign(text: str, margin: float) -> bool:
    """`margin` is the lead in log-likelihood that another language needs over English."""
    text = unicodedata.normalize("NFKC", _LINK.sub(" ", text[:2000])).lower()
    words = _LETTERS.findall(text.replace("'", "").replace("’", ""))
    letters = "".join(words)
    other_script = sum(ord(c) > 0x24F and not 0x1E00 <= ord(c) <= 0x1EFF for c in letters)
    if other_script > 1 and other_script > 0.4 * len(letters):
        return True
    if len(letters) < 7 or sum(word in _ENGLISH for word in words) >= 0.15 * len(words):
        return False
    if all(_STRETCHED.sub(r"\1", word) in _SHARED for word in words):
        return False
    with _loading:
        ranking = dict(_detector().rank(text))
    rival = max(ranking.keys() - _LIKE_ENGLISH, key=ranking.__getitem__)
    if rival in _OFTEN_MET and len(words) >= 3:
        margin -= OFTEN_MET_DISCOUNT
    return bool(ranking[rival] - ranking["en"] > margin)


def why_unreadable(text: str) -> str | None:
    if len(text) > MAX_POST_CHARACTERS:
        return TOO_LONG
    if not text.strip():
        return EMPTY
    if not any(map(str.isalnum, _NO_WORD.sub("", text))):
        return NO_WORDS
    if is_notice(text):
        return REMOVED
    if _is_foreign(text, margin=POST_MARGIN):
        return FOREIGN
    if sum(map(len, _ENDLESS_WORD.findall(text))) > len(text) / 2:
        return GARBLED
    return None


def why_partly_unread(post: Post) -> str | None:
    if is_partly_removed(post):
        return PARTLY_REMOVED
    parts = (post.text[start:end] for start, end in sentences(post.text))
    return PARTLY_FOREIGN if any(_is_foreign(part, SENTENCE_MARGIN) for part in parts) else None
