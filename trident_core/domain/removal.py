"""What platforms leave in the place of a text that was taken down."""

import re

from trident_core.domain.posts import Post

BODY_REMOVED = "body_removed"  # a column that travels with a post of which only the title is left

_GONE = frozenset(
    {"removed", "deleted", "unavailable", "omitted", "withheld", "redacted", "unsent"}
)
# A notice has no other words, so that nobody's own sentence can pass for one.
_NOTICE_WORDS = """
a account admin admins administrator an and anonymised anonymized audio author automod automoderator
been by comment community content contentpolicy copyright filter filters for gif guidelines has help
image in is it mass media message mod moderator moderators mods notice of on original originally
person policy post posted poster redact reddit reply response rule rules s sender sorry spam sticker
submission the this to tweet user video violating was who with you
"""
_NOTICE = _GONE | frozenset(_NOTICE_WORDS.split())
_WORD = re.compile(r"https?://\S+|([^\W_]+)")
_LAST_BRACKET = re.compile(rf"\[[^\[\]]*\b(?:{'|'.join(_GONE)})\b[^\[\]]*\]$", re.IGNORECASE)
_LONGEST = 400


def is_notice(text: str) -> bool:
    if len(text) > _LONGEST:
        return False
    words = set(_WORD.findall(text.lower())) - {""}
    return bool(words & _GONE) and words <= _NOTICE


def is_partly_removed(post: Post) -> bool:
    """Its file said so, or it ends in a notice, as where someone joined titles to bodies."""
    last_line = post.text.rstrip().rpartition("\n")[2]
    marked = str(post.extra.get(BODY_REMOVED)).lower() == "true"
    return marked or is_notice(last_line) or bool(_LAST_BRACKET.search(last_line[-_LONGEST:]))
