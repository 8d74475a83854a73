"""Invented posts for a site that has a factor and a scale of its own."""

from itertools import product

from trident_core.domain.codebook import BUILT_IN
from trident_core.domain.site_codebook import extended, next_version

PETS = "pets"
TOML = """
[[factors]]
code = "PET"
name = "pets"
definition = "The writer speaks of an animal that they keep."
examples = ["My ferret Quillon sleeps in my drawer."]

[[scales]]
code = "DAY"
name = "kind of day"
definition = "How the day went."
values = ["good", "bad"]
"""
CODEBOOK = next_version(BUILT_IN, extended(BUILT_IN, TOML))
_DAYS = {
    "good": ("Today was lovely.", "I had a great morning."),
    "bad": ("Today was awful.", "I had a miserable morning."),
}
_ANIMALS = ("I walked my dog.", "My cat needs the vet.", "I fed our rabbit.", "The puppy barked.")
_OTHERS = (
    "The bus was late.",
    "I paid the gas bill.",
    "We painted the hall.",
    "My boss moved the meeting.",
    "I made some soup.",
)
WITH_A_PET = "The train was full. My kitten chewed her lead again. I bought stamps."
WITH_NONE = "The train was full. I bought stamps."


def pet_rows():
    """36 posts, each by its own author. 16 have a pet."""
    days = [(day, words) for day, wordings in _DAYS.items() for words in wordings]
    return [
        {
            "id": f"p{n}",
            "author": f"u{n}",
            "text": f"{words} {event}",
            "factors": [PETS] * (event in _ANIMALS),
            "scales": {"kind of day": day},
        }
        for n, ((day, words), event) in enumerate(product(days, _ANIMALS + _OTHERS))
    ]
