"""Words that make a sentence worth a closer reading. They choose sentences and decide nothing."""

import re

DEATH = re.compile(
    r"suicid|kill|\bdi(e|ed)\b|dying|dea(d|th)|\bend|alive|\bliv|exist|harm|\bcut|attempt|bye", re.I
)
METHOD = re.compile(
    r"\b(tried|plan|note|letter|pills|overdos|jump|hang|gun|rope|bridge|knife|drown|blood|scars?\b"
    r"|relapse|hospital|disappear|wake up|be here|do it|give up|hurt)",
    re.I,
)
# Evidence justifies the level alone, so the words that say when are often in other sentences.
TIME = re.compile(
    r"\b(to(ni(ght|te)|day|morrow)|tmrw?|(right|is|for) now|rn|this (is it|morning|evening|time)"
    r"|about to|just (took|swallowed|drank|did|cut)|(minutes?|hours?)|midnight|in the morning"
    r"|(good ?)?bye|farewell|(last|final) (post|day|night|words?|message|time|meal)|see you"
    r"|ago|(last|next) (week|month|year)|yesterday|when i was|back then|used to|no longer)\b",
    re.I,
)
