"""Gold from the raters' agreement, layer by layer."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from itertools import chain
from typing import TypeVar

from sqlalchemy import insert

from trident_core.domain.annotations import FROM_RATERS, GOLD, Annotation, Status
from trident_core.domain.case import Case
from trident_core.domain.codebook import Codebook, Level, Timing, timing_to_fit
from trident_core.domain.errors import InputError
from trident_core.domain.history import new_uid, uids_of
from trident_core.domain.labels import Labels, Span
from trident_core.domain.matching import plain
from trident_core.domain.posts import now
from trident_core.domain.standing import Annotations
from trident_core.domain.text import counted
from trident_core.metrics.tables import Table
from trident_core.project import audit
from trident_core.project.annotations import name_gold_version
from trident_core.project.sources import answer_of
from trident_core.project.storage import rows, schema
from trident_core.project.store import Project
from trident_core.study.votes import Scope, by_post, votes_in

T = TypeVar("T", bound=Hashable)


class Rule(StrEnum):
    """Each takes all that the one before it does."""

    UNANIMOUS = "unanimous"
    MAJORITY = "majority"
    SINGLE = "single"

    def carries(self, votes: int, voters: int) -> bool:
        enough = votes == voters if self is Rule.UNANIMOUS else 2 * votes > voters
        return enough and voters >= (1 if self is Rule.SINGLE else 2)


def same_phrase(one: Span, other: Span) -> bool:
    return one.overlaps(other.start, other.end) or plain(one.text) == plain(other.text)


def _carried_phrases(rule: Rule, marked: Sequence[Sequence[Span]], voters: int) -> dict[Span, int]:
    """The shortest of each phrase that enough raters marked, with its votes."""
    kept: dict[Span, int] = {}
    for span in sorted(chain(*marked), key=lambda each: (len(each.text), each.start)):
        votes = sum(any(same_phrase(span, other) for other in spans) for spans in marked)
        if rule.carries(votes, voters) and not any(same_phrase(span, each) for each in kept):
            kept[span] = votes
    return kept


@dataclass
class Verdict:
    """`votes` has each layer that was settled, with its votes and its voters."""

    labels: Labels = field(default_factory=Labels)
    votes: dict[str, tuple[int, int]] = field(default_factory=dict)
    unsettled: list[str] = field(default_factory=list)


class _Count:
    def __init__(self, rule: Rule, given: Sequence[Annotation], codebook: Codebook) -> None:
        self._rule, self._given, self._codebook = rule, given, codebook
        self.verdict = Verdict()
        labels = [each.labels for each in given]
        level = self._choose("level", (each.level for each in labels))
        timing = self._choose("timing", (each.timing for each in labels))
        scales = {
            scale.name: value
            for scale in codebook.scales
            if (value := self._choose(scale.name, (each.scales.get(scale.name) for each in labels)))
        }
        evidence, factors = self._evidence(level), self._factors()
        sentences = {
            name: each.factor_evidence[name] for each in labels for name in each.factor_evidence
        }
        self.verdict.labels = Labels(
            level, evidence, factors, sentences, timing_to_fit(level, timing), scales
        )

    def _settle(self, layer: str, votes: int, voters: int, possible: bool = True) -> bool:
        if settled := possible and self._rule.carries(votes, voters):
            self.verdict.votes[layer] = votes, voters
        elif voters:
            self.verdict.unsettled.append(layer)
        return settled

    def _choose(self, layer: str, values: Iterable[T | None]) -> T | None:
        counts = Counter(value for value in values if value is not None)
        value, votes = counts.most_common(1)[0] if counts else (None, 0)
        return value if self._settle(layer, votes, counts.total()) else None

    def _factors(self) -> tuple[str, ...] | None:
        """Each factor has its own vote, and all of them must carry."""
        answers = [answer_of(each, "", self._codebook) for each in self._given]
        voters = sum(each.labels.factors is not None for each in answers)
        present, dissent, possible = [], 0, True
        for name in {name for each in answers for name in each.labels.factors or ()}:
            said = Counter(has for each in answers if (has := each.has(name)) is not None)
            has, votes = said.most_common(1)[0]
            possible &= votes == said.total() or self._rule.carries(votes, said.total())
            dissent = max(dissent, said.total() - votes)
            present += [name] * has
        return (
            tuple(present) if self._settle("factors", voters - dissent, voters, possible) else None
        )

    def _evidence(self, level: Level | None) -> tuple[Span, ...] | None:
        """Only phrases that were marked for the level that carried."""
        assessed = [each.labels for each in self._given if each.labels.evidence is not None]
        marked = [each.evidence or () for each in assessed if each.level in (level, None)]
        kept = _carried_phrases(self._rule, marked, len(assessed))
        votes = min(kept.values(), default=marked.count(()))
        return tuple(kept) if self._settle("evidence", votes, len(assessed)) else None


def verdict_of(rule: Rule, given: Sequence[Annotation], codebook: Codebook) -> Verdict:
    return _Count(rule, given, codebook).verdict


def _with_common_phrases(labels: Labels, marked: Sequence[Sequence[Span]]) -> Labels:
    """Those that most raters marked, whatever level each gave."""
    own = labels.evidence or ()
    common = _carried_phrases(Rule.SINGLE, marked, len(marked))
    added = tuple(span for span in common if not any(same_phrase(span, each) for each in own))
    return replace(labels, evidence=own + added) if added else labels


def first_ruling(case: Case, given: Sequence[Annotation], codebook: Codebook) -> Labels:
    """Where an adjudication starts: gold, then the majority, then the gravest, then the model."""
    gold = case.history.labels_of(GOLD)
    labels = (gold.labels if gold else Labels()).over(
        verdict_of(Rule.SINGLE, given, codebook).labels
    )
    others = sorted((each.labels for each in given), key=lambda each: -(each.level or 0))
    for each in sorted(others, key=lambda each: each.level is not labels.level) or [case.suggested]:
        labels = labels.over(each)
    if labels.level and not (gold and gold.labels.evidence):
        labels = _with_common_phrases(labels, [each.evidence or () for each in others])
    urgent = case.standing.labels.urgent
    return replace(
        labels, timing=Timing.NOW if urgent else timing_to_fit(labels.level, labels.timing)
    )


def _gold_for(case: Case, verdict: Verdict, version: int, codebook: Codebook) -> Annotation | None:
    """Imported gold fills the layers left, where it has the same level. None if nothing changes."""
    imported = [a for a in case.history.newest if a.status is Status.GOLD and not a.is_consensus]
    under = Annotations(imported).labels_of(GOLD)
    fill = under.labels if under else Labels()
    if verdict.labels.level not in (None, fill.level):
        fill = replace(fill, evidence=None, timing=None)
    labels, current = verdict.labels.over(fill), case.history.labels_of(GOLD)
    hidden = {each.name for each in codebook.factors if each.hidden}
    if kept := hidden.intersection(fill.factors or ()):  # no rater could have given these
        labels = replace(labels, factors=tuple(kept.union(labels.factors or ())))
    parts = [f"{layer} {votes} of {voters}" for layer, (votes, voters) in verdict.votes.items()]
    parts += ["the rest imported"] * (labels != verdict.labels)
    note = f"{FROM_RATERS}: {', '.join(parts) or 'no longer agreed'}"
    if current and current.is_consensus:
        if (current.labels, current.note) == (labels, note):
            return None
    elif not verdict.votes:
        return None
    seen = uids_of(case.history.finished_of(GOLD))
    return Annotation(GOLD, labels, Status.GOLD, note, codebook=version, uid=new_uid(), seen=seen)


class Consensus:
    """What each rule would give, for the posts of a scope that have no ruling."""

    def __init__(self, project: Project, scope: Scope) -> None:
        self._project = project
        self._given = by_post(votes_in(project, scope))
        if not self._given:
            raise InputError("No rater has labelled these posts, so there is nothing to agree on.")
        cases = project.cases(sorted(self._given))
        self._cases = [case for case in cases if not case.ruling]
        self.ruled = len(cases) - len(self._cases)
        self._verdicts = {
            rule: [
                verdict_of(rule, self._given[case.key], project.codebook) for case in self._cases
            ]
            for rule in Rule
        }

    def _lowered(self, case: Case, verdict: Verdict) -> bool:
        gold, given = verdict.labels, [each.labels for each in self._given[case.key]]
        calmer = (
            "timing" in verdict.votes and not gold.urgent and any(each.urgent for each in given)
        )
        milder = gold.level is not None and not gold.level.severe
        return calmer or (milder and any((each.level or 0) >= Level.BEHAVIOR for each in given))

    def table(self) -> Table:
        """The counts, before anything is made."""
        columns = self._verdicts.values()
        layers = [
            "level",
            "timing",
            "evidence",
            "factors",
            *(s.name for s in self._project.codebook.scales),
        ]
        counts = {
            layer[0].upper() + layer[1:]: [sum(layer in v.votes for v in each) for each in columns]
            for layer in layers
            if any(layer in (*v.votes, *v.unsettled) for v in self._verdicts[Rule.SINGLE])
        }
        counts["Every layer"] = [sum(not v.unsettled for v in each) for each in columns]
        counts["Left for a ruling"] = [sum(bool(v.unsettled) for v in each) for each in columns]
        counts["Severe or urgent outvoted"] = [
            sum(map(self._lowered, self._cases, each)) for each in columns
        ]
        title = f"Settled, of {counted(len(self._cases), 'post')}"
        title += f". Rulings stay on {self.ruled:,} more" * bool(self.ruled)
        header = ["Layer", "Unanimous", "Majority", "Majority, or a single rater"]
        return Table(
            title, header, [[name, *(f"{n:,}" for n in row)] for name, row in counts.items()]
        )

    def make_gold(self, rule: Rule, by: str) -> int:
        """One new version, which replaces what any rule gave before. Returns the posts changed."""
        project, made = self._project, {}
        for case, verdict in zip(self._cases, self._verdicts[rule], strict=True):
            version = max(each.codebook for each in self._given[case.key])
            if gold := _gold_for(case, verdict, version, project.codebook):
                made[case.key] = gold
        if made:
            with project.writing() as db:
                name = f"{FROM_RATERS.lower()}: {rule}, {now().astimezone():%d %b %Y}"
                time = name_gold_version(db, name, schema.stamp(now()))
                found = [
                    rows.annotation_row(key, each) | {"time": time} for key, each in made.items()
                ]
                db.execute(insert(schema.annotations), found)
                audit.record(db, by, "gold", f"{rule}: {counted(len(made), 'post')}")
        return len(made)
