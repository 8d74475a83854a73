"""From taggers' word scores to at most three readable phrases."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from trident_core.decision.levels import Floats
from trident_core.decision.policy import Policy
from trident_core.domain.labels import Span
from trident_core.domain.matching import phrases_match, plain
from trident_core.domain.text import Range, whole_words

MAX_PHRASES = 3
MIN_WORDS, MAX_WORDS = 3, 12
_MOST_PROPOSALS = 12
_WORD = re.compile(r"\w+(?:['’*-]\w+)*")
_NEED_MORE = "a an the my of to for with at in from i am was have be kill end take commit go"
_CONNECTIVES = frozenset({"and", "but", "or", "so", "because", "that"})
_UNFINISHED = _CONNECTIVES - {"that"} | frozenset(_NEED_MORE.split())
_SUBJECTS = frozenset({"i", "i'm", "im", "i've", "ive", "i'd", "i'll"})
_OPENERS = _SUBJECTS | _CONNECTIVES - {"that"} | {"if", "when", "since", "though"}
_PAUSE = re.compile(r'[,;:()"“”–—]| - ')
_STOP = re.compile(r"[.!?\n\r…\u2028\u2029]")


@dataclass(frozen=True)
class Proposal:
    span: Span
    confidence: float
    tagger: int


def words_of(text: str) -> list[Range]:
    return [match.span() for match in _WORD.finditer(text)]


def _joined(text: str, words: Sequence[Range], index: int) -> bool:
    """Whether a word and the next one are in one sentence."""
    if not 0 <= index < len(words) - 1:
        return False
    return not _STOP.search(text, words[index][1], words[index + 1][0])


def _runs(text: str, words: Sequence[Range], marked: Sequence[int]) -> list[list[int]]:
    """Marked words as first and last indexes. One unmarked word does not break a phrase."""
    runs: list[list[int]] = []
    for index in marked:
        last = runs[-1][1] if runs else -9
        if index - last <= 2 and all(_joined(text, words, i) for i in range(last, index)):
            runs[-1][1] = index
        else:
            runs.append([index, index])
    return runs


def _to_clause(
    text: str, words: Sequence[Range], first: int, last: int, reach: int
) -> tuple[int, int]:
    """Widens a phrase to its subject and to its clause's end, where those are near."""

    def word(index: int) -> str:
        return text[slice(*words[index])].lower().replace("’", "'")

    def ends_clause(index: int) -> bool:
        if not _joined(text, words, index):
            return True
        gap = text[words[index][1] : words[index + 1][0]]
        return bool(_PAUSE.search(gap)) or word(index + 1) in _OPENERS

    ends = range(last, min(last + reach + 1, first + MAX_WORDS))
    last = next(filter(ends_clause, ends), last)
    for start in range(first, max(first - reach - 1, last - MAX_WORDS, -1), -1):
        if word(start) in _SUBJECTS or ends_clause(start - 1):
            return start, last
    return first, last


def _readable(
    text: str, words: Sequence[Range], scores: Floats, first: int, last: int, reach: int
) -> Span:
    """Grows a fragment, trims an overlong run, and does not stop on a word that needs more."""
    while last - first + 1 < MIN_WORDS:
        before = scores[first - 1] if _joined(text, words, first - 1) else -1
        after = scores[last + 1] if _joined(text, words, last) else -1
        if max(before, after) < 0:
            break
        first, last = (first - 1, last) if before >= after else (first, last + 1)
    while last - first + 1 > MAX_WORDS:
        first, last = (first + 1, last) if scores[first] < scores[last] else (first, last - 1)

    def is_in(group: frozenset[str], index: int) -> bool:
        return text[slice(*words[index])].lower() in group

    while last - first + 1 < MAX_WORDS and is_in(_UNFINISHED, last) and _joined(text, words, last):
        if text[words[last][1]] == ",":
            break
        last += 1
    if reach:
        first, last = _to_clause(text, words, first, last, reach)
    if last - first >= MIN_WORDS and is_in(_CONNECTIVES, first):
        first += 1
    start, end = whole_words(text, words[first][0], words[last][1])
    return Span.of(text, start, end) if start < end else Span.of(text, *words[first])


def _propose(
    text: str, words: Sequence[Range], scores: Floats, policy: Policy, tagger: int
) -> list[Proposal]:
    runs = _runs(text, words, np.flatnonzero(scores >= policy.word_threshold).tolist())
    # A stray word beside a real phrase is noise.
    runs = [run for run in runs if run[1] > run[0]] or runs
    found = [
        Proposal(
            _readable(text, words, scores, a, b, policy.clause_reach),
            float(scores[a : b + 1].mean()),
            tagger,
        )
        for a, b in runs
    ]
    return sorted(found, key=lambda proposal: -proposal.confidence)[:_MOST_PROPOSALS]


def vote(proposals: Sequence[Proposal], votes: int) -> list[Span]:
    """Each cluster's commonest form, most taggers first. A tagger votes once in a cluster."""
    clusters: list[list[Proposal]] = []
    for proposal in sorted(proposals, key=lambda proposal: -proposal.confidence):
        mine = proposal.span.text
        for cluster in clusters:
            theirs = cluster[0].span.text
            if phrases_match(mine, theirs) or phrases_match(theirs, mine):
                cluster.append(proposal)
                break
        else:
            clusters.append([proposal])

    def voters(cluster: list[Proposal]) -> int:
        return len({proposal.tagger for proposal in cluster})

    chosen: list[Span] = []
    for cluster in sorted(clusters, key=voters, reverse=True):
        form = Counter(plain(proposal.span.text) for proposal in cluster).most_common(1)[0][0]
        span = next(p.span for p in cluster if plain(p.span.text) == form)
        if voters(cluster) >= votes and not any(span.overlaps(s.start, s.end) for s in chosen):
            chosen.append(span)
    return chosen[:MAX_PHRASES]


def choose_evidence(text: str, panel: Sequence[Floats], policy: Policy) -> list[Span]:
    """Where no phrase wins the vote, the panel's best one: a raised level always shows why."""
    words = words_of(text)
    if not words:
        return []
    proposals = [
        proposal
        for tagger, scores in enumerate(panel)
        for proposal in _propose(text, words, scores, policy, tagger)
        if proposal.confidence >= policy.span_confidence
    ]
    if chosen := vote(proposals, min(policy.votes, len(panel))):
        return chosen
    mean = np.mean(panel, axis=0)
    lenient = replace(policy, word_threshold=0.5 * float(mean.max()))
    return [_propose(text, words, mean, lenient, 0)[0].span]
