"""The shared task's rule for when two phrases are the same evidence."""

from collections.abc import Sequence

MAX_LENGTH_RATIO = 3


def plain(phrase: str) -> str:
    return " ".join(phrase.lower().split())


def phrases_match(predicted: str, gold: str) -> bool:
    predicted, gold = plain(predicted), plain(gold)
    if not predicted or not gold or not (predicted in gold or gold in predicted):
        return False
    return len(predicted.split()) <= MAX_LENGTH_RATIO * len(gold.split())


def match_phrases(predicted: Sequence[str], gold: Sequence[str]) -> dict[int, int]:
    """A maximum one-to-one matching, from gold index to predicted index."""
    options = [[g for g, other in enumerate(gold) if phrases_match(p, other)] for p in predicted]
    taken: dict[int, int] = {}

    def place(index: int, tried: set[int]) -> bool:
        for option in options[index]:
            if option not in tried:
                tried.add(option)
                if option not in taken or place(taken[option], tried):
                    taken[option] = index
                    return True
        return False

    for index in range(len(predicted)):
        place(index, set())
    return taken


def phrase_f1(predicted: Sequence[str], gold: Sequence[str]) -> float:
    if not predicted or not gold:
        return float(not predicted and not gold)
    return 2 * len(match_phrases(predicted, gold)) / (len(predicted) + len(gold))
