"""What is particular to Reddit's submissions and comments."""

import re
from collections.abc import Collection

_ENTITIES = {"&amp;": "&", "&lt;": "<", "&gt;": ">"}
_PLACEHOLDERS = ("[deleted]", "[removed]")


def is_reddit(columns: Collection[str]) -> bool:
    """For column names as `name_key` gives them."""
    marks = ("createdutc", "linkid", "parentid", "subreddit")
    has_text = "body" in columns or "title" in columns
    return "selftext" in columns or (
        has_text and "text" not in columns and any(m in columns for m in marks)
    )


def is_placeholder(text: str | None) -> bool:
    """What stands for a deleted text or account. Such accounts are not one person."""
    return text is not None and text.strip() in _PLACEHOLDERS


def clean_text(text: str) -> str:
    if is_placeholder(text):
        return ""
    return re.sub("&(?:amp|lt|gt);", lambda match: _ENTITIES[match[0]], text)
