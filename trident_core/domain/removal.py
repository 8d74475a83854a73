"""What platforms leave in the place of a text that was taken down."""

import re

from trident_core.domain.posts import Post

BODY_REMOVED = "body_removed"  # a column that travels with a post of which only the title is left

_GONE = frozenset(
    {"removed", "deleted", "unavailable", "omitted", "withheld", "redacted", "unsent"}
    | {"withdrawn", "suspended"}
)
# A notice has no other words, so that nobody's own sentence can pass for one.
_NOTICE_WORDS = """
a account admin administrator admins an and anonymised anonymized audio author automatically automod
automoderator be been by comment community content contentpolicy copyright filter filters flagged
for from gif guidelines has help hours image in is it learn mass media message mod moderator
moderators mods more notice of on original originally person policy post posted poster redact reddit
reply response rule rules s sender sorry spam sticker submission the this to tweet unless user video
violating was who will with you
"""
_NOTICE = _GONE | frozenset(_NOTICE_WORDS.split())
# Reddit adds this, and leaves it after a removal.
POLL_LINK = re.compile(r"\[View Poll\]\(\S{1,200}\)")
_WORD = re.compile(r"https?://\S+|\br/\w+|([^\W\d_]+)")
_LAST_BRACKET = re.compile(rf"\[[^\[\]]*\b(?:{'|'.join(_GONE)})\b[^\[\]]*\]$", re.IGNORECASE)
_LONGEST = 400


def is_notice(text: str) -> bool:
    if len(text) > _LONGEST:
        return False
    words = set(_WORD.findall(POLL_LINK.sub("", text).lower())) - {""}
    return bool(words & _GONE) and words <= _NOTICE


def is_partly_removed(post: Post) -> bool:
    """Its file said so, or it ends in a notice, as where someone joined titles to bodies."""
    last_line = POLL_LINK.sub("", post.text).rstrip().rpartition("\n")[2]
    marked = str(post.extra.get(BODY_REMOVED)).lower() == "true"
    return marked or is_notice(last_line) or bool(_LAST_BRACKET.search(last_line[-_LONGEST:]))
