"""Where labels break the codebook's rules for evidence. They are warned of, never refused."""

from trident_core.domain.codebook import Level
from trident_core.domain.labels import Labels

MOST_PHRASES, FEWEST_WORDS, MOST_WORDS = 3, 2, 10


def broken_rules(labels: Labels) -> list[str]:
    phrases = labels.evidence or ()
    lengths = [len(span.text.split()) for span in phrases]
    rules = {
        "Indicator has no evidence": labels.level is Level.INDICATOR and bool(phrases),
        "a level above Indicator has a phrase": bool(labels.level) and labels.evidence == (),
        f"a post has at most {MOST_PHRASES} phrases": len(phrases) > MOST_PHRASES,
        f"a phrase has {FEWEST_WORDS} to {MOST_WORDS} words": any(
            not FEWEST_WORDS <= words <= MOST_WORDS for words in lengths
        ),
    }
    return [rule for rule, broken in rules.items() if broken]
