"""What is particular to Reddit's submissions and comments."""

import re
from collections.abc import Collection

_ENTITIES = {"&amp;": "&", "&lt;": "<", "&gt;": ">"}
_PLACEHOLDERS = ("[deleted]", "[removed]")
# Copies of the text, which would outlive masking if they travelled as other columns.
COPIES_OF_TEXT = ("selftext_html", "body_html")


def is_reddit(columns: Collection[str]) -> bool:
    """For column names as `name_key` gives them."""
    marks = ("createdutc", "linkid", "parentid", "subreddit")
    has_text = "body" in columns or "title" in columns
    return "selftext" in columns or (
        has_text and "text" not in columns and any(m in columns for m in marks)
    )


def clean_text(text: str) -> str:
    if text.strip() in _PLACEHOLDERS:
        return ""
    return re.sub("&(?:amp|lt|gt);", lambda match: _ENTITIES[match[0]], text)


def known_author(author: str | None) -> str | None:
    """Deleted accounts are not one person."""
    return None if author in _PLACEHOLDERS else author
