"""Levels and users' own words, made fit for one line of a widget."""

import unicodedata

from trident_core.domain.annotations import Annotation
from trident_core.domain.codebook import Level
from trident_core.domain.evidence_rules import broken_rules
from trident_core.domain.labels import Labels
from trident_core.domain.posts import Post
from trident_core.exchange.tables.cells import is_prose
from trident_core.project.settings import Use
from trident_core.reports.shown_text import drawable
from trident_core.reports.wording import annotation_line
from trident_core.review.arrays import NOT_SCORED

LEVEL_NAMES = {NOT_SCORED: "Not scored", **{int(level): level.label for level in Level}}
USES = {"Clinicians and a study": Use.BOTH, "Clinicians": Use.CLINIC, "A study": Use.STUDY}


def one_line(text: str, length: int = 140) -> str:
    """Safe to lay out quickly, whatever the text holds."""
    composed = unicodedata.normalize("NFC", " ".join(text[: 4 * length].split()))
    line = drawable(composed)
    return line if len(line) <= length and len(text) <= 4 * length else line[:length].rstrip() + "…"


def level_name(labels: Labels, otherwise: str = "No level") -> str:
    return otherwise if labels.level is None else labels.level.label


def evidence_warning(labels: Labels) -> str:
    broken = broken_rules(labels)
    return f"By the codebook, {' and '.join(broken)}." if broken else ""


def said_by(annotation: Annotation, length: int = 160) -> str:
    note = f": “{one_line(annotation.note, length)}”" if annotation.note else ""
    return annotation_line(annotation) + note


def unscored_prose(post: Post) -> dict[str, str]:
    """A line for each other column that has words which the model never saw."""
    return {
        name: f"{one_line(name, 20)} (not scored): {one_line(value, 2_000)}"
        for name, value in post.extra.items()
        if is_prose(value) and value not in post.text
    }
