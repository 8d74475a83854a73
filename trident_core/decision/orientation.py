"""The factor is distress over orientation or gender identity, never the identity itself."""

import re

from trident_core.domain.codebook import FACTOR_INDEX
from trident_core.domain.text import sentences

ORIENTATION = FACTOR_INDEX["sexual orientation related issues"]
_SUBJECT = re.compile(
    r"\b(?:gay|lesbian|bi\b|bisexual|pansexual|asexual|homosexual|straight|queer|lgbt|trans\b"
    r"|transg|transs|transition|non-?binary|ftm|mtf|gender|sexuality|orientation|hrt|hormones"
    r"|pronouns|c[ao]m(?:e|ing) out|attracted to|(?:like|love|into) (?:boys|girls|guys|men|women)"
    r"|(?:be|being|born|were|was) (?:an? |the )?(?:real )?(?:girl|boy|woman|man|male|female)\b)",
    re.IGNORECASE,
)
_TROUBLE = re.compile(
    r"n['’]t\b|\b(?:can|don|won|didn|doesn|wouldn)t\b|\b(?:no|not|nor)\b|\b(?:never|nobody|because"
    r"|for being|wish|hat[ei]|asham|shame|guilt|disgust|scar|afraid|fear|terrif|worr|anxi|depress"
    r"|hid|secret|reject|disown|kick|thr[eo]w|bull|mock|harass|abus|beat|hurt|pain|struggl|confus"
    r"|question|accept|lonel|alone|wrong|sin\b|hell\b|religi|conservative|found out|finds out|hard"
    r"|stuck|trap|suffer|unhappy|miserable|sick|stopped|lost|against|illegal|stress|cry|insult"
    r"|fail|cruel|issue|problem|shit|mental)",
    re.IGNORECASE,
)
_BOTH = re.compile(
    r"(?:homo|trans|bi|queer)phob|dysphori|closet|misgender|deadnam|\bouted\b|conversion therapy"
    r"|\bfag|\bdyke|\btrann",
    re.IGNORECASE,
)


def names_distress_over_identity(text: str) -> bool:
    """Whether one sentence has both the subject and a word of trouble. The model does the rest."""
    parts = (text[start:end] for start, end in sentences(text))
    return bool(_BOTH.search(text)) or any(
        _SUBJECT.search(part) and _TROUBLE.search(part) for part in parts
    )
