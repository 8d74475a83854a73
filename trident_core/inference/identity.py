"""Takes a writer's stated gender, ethnicity and orientation out of what decides the level."""

import re

_TRAITS = """
gay lesbian bi bisexual pansexual asexual queer straight heterosexual homosexual lgbt lgbtq
trans transgender cis cisgender nonbinary non-binary genderfluid intersex ftm mtf male female
black white brown asian african american european latino latina latinx hispanic arab indian
chinese japanese korean mexican native indigenous aboriginal caucasian biracial mixed-race
pakistani filipino filipina jewish muslim christian hindu sikh
"""
_PEOPLE = "man woman guy girl boy dude lady person lesbian latina latino"
_TRAIT = rf"(?:{'|'.join((_TRAITS + _PEOPLE).split())})\b"
_TRAIT_RUN = rf"(?:an?\s)?{_TRAIT}(?:(?:,?\s|\sand\s|-){_TRAIT}){{0,5}}"
_AGE = r"(?:(?:an?\s)?\d\d(?:[ -]?(?:years?[ -]old|y/?o))?,?\s(?:and\s)?)"
_STATED = re.compile(
    rf"(\b(?:i['’]?m|i\sam|as|being)\s(?:(?:also|just)\s)?{_AGE}?){_TRAIT_RUN}"
    rf"|\b{_TRAIT_RUN}(?=\shere\b)",
    re.IGNORECASE,
)
_DESCRIBED = re.compile(
    rf"\b(?:an?\s)?(?:(?:{_TRAIT}\s){{1,4}}(?:{'|'.join(_PEOPLE.split())})|lesbian)\b",
    re.IGNORECASE,
)
_AGE_AND_SEX = re.compile(r"\b([1-7]\d)/?[mf]\b|\b[mf]/?([1-7]\d)\b", re.IGNORECASE)


def without_identity(text: str) -> str:
    """Every stated identity becomes the same words, so that none can move a close call."""
    text = _DESCRIBED.sub("a person", _STATED.sub(r"\1a person", text))
    return _AGE_AND_SEX.sub(r"\1\2", text)
