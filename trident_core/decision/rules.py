"""Three rules that read only the clause around marked evidence, and only ever raise a level."""

import re
from collections.abc import Sequence

from trident_core.domain.codebook import Level
from trident_core.domain.labels import Raise, Span
from trident_core.domain.text import clause_around

_ACT = (
    r"(?:kill(?:ing)? myself|kms|end(?:ing)? (?:it|my life|things)|take my (?:own )?life|"
    r"(?:commit )?suicide)"
)
_TIME = (
    r"(?:tonight|tomorrow|this weekend|next (?:week|month)|on my birthday"
    r"|on (?:mon|tues|wednes|thurs|fri|satur|sun)day|in (?:\d+|an?|a few|two|three) "
    r"(?:hour|day|week)s?)"
)
_INTENT = r"(?:going to|gonna|will|i['’]?ll|plan(?:ning)? (?:to|on)|about to)"
_I = r"\bi(?:['’]?ve| have| had)?(?: \w+ly| already| just| once| even)?"

RULES: dict[str, tuple[Level, re.Pattern[str]]] = {
    name: (level, re.compile(pattern.replace(" ", r"\s+"), re.IGNORECASE))
    for name, level, pattern in (
        (
            "completed act",
            Level.ATTEMPT,
            rf"{_I} (?:tried|attempted) (?:to )?{_ACT}"
            r"|\bmy (?:(?:last|first|second|failed|previous) )?suicide attempts?\b",
        ),
        ("urgency", Level.BEHAVIOR, rf"\b{_INTENT} (?:\w+ )?{_ACT}(?: all)? {_TIME}\b"),
        (
            "preparation",
            Level.BEHAVIOR,
            rf"{_I} (?:wrote|written|finished) (?:my|a|the) (?:suicide|goodbye) (?:note|letter)",
        ),
    )
}
_DOUBT = re.compile(
    r"\b(?:not|never|no|if|almost|nearly|wish|dream\w*|(?:do|did|wo|have|ai|would)n['’]?t)\b", re.I
)


def apply_rules(
    text: str, spans: Sequence[Span], level: Level, names: Sequence[str]
) -> list[Raise]:
    """The raises in rising order, each with the words that set it off."""
    raises: list[Raise] = []
    clauses = [clause_around(text, span.start, span.end) for span in spans]
    for name in sorted(names, key=lambda name: RULES[name][0]):
        target, pattern = RULES[name]
        for start, end in clauses:
            match = pattern.search(text, start, end)
            if target > level and match and not _DOUBT.search(text, start, match.end()):
                raises.append(Raise(f"rule: {name}", target, Span.of(text, *match.span())))
                level = target
    return raises
