"""All that the Study tab shows of two sources, in one call that can run off the window."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from statistics import median

from trident_core.domain.annotations import Annotation
from trident_core.domain.codebook import Codebook, Level, Timing
from trident_core.domain.errors import BundleError
from trident_core.domain.fingerprints import fingerprint, read_fingerprints
from trident_core.domain.labels import Prediction
from trident_core.domain.posts import Post
from trident_core.inference.bundle import Bundle, open_bundle
from trident_core.metrics import queues
from trident_core.metrics.agreement import Agreement, measure_agreement
from trident_core.metrics.slices import slices
from trident_core.metrics.summary import Summary, summarise
from trident_core.metrics.tables import Table
from trident_core.metrics.tally import Answer, Answers, Tally, assessed_ids
from trident_core.project.exposure import EXPORTED_AS_GOLD, taught_keys
from trident_core.project.listings import differing_cases
from trident_core.project.sources import (
    LATEST_GOLD,
    LabelSource,
    SourceKind,
    all_labels,
    answer_of,
    post_heads,
)
from trident_core.project.storage.rows import chunks
from trident_core.project.store import Project
from trident_core.study.groups import Kind, list_groups
from trident_core.study.sampling import NO_VALUE, value_in
from trident_core.study.votes import Scope, Votes, by_post, questions_in, votes_in

UNSETTLED = "Raters' posts that lack gold"
QUESTIONS = "Raters' questions"
DISAGREEMENTS = "Disagreements, severe first"
LIKELY_MISTAKES = "Likely mistakes in the labels"
LEAST_SURE = "Least sure, to label next"
CONFLICTS = "Differing decisions"
# Ways to slice, beside the files' own columns.
BY_LENGTH, BY_FACTOR, BY_SET, BY_TRAINING = "length", "factor", "set", "training data"
_LENGTHS = {25: "Under 25 words", 100: "25 to 99 words", 300: "100 to 299 words"}


@dataclass(frozen=True)
class ModelTraining:
    """Fingerprints by model. Only the shipped one is known never to have seen a site's gold."""

    fingerprints: Mapping[str, Collection[bytes]] = field(default_factory=dict)
    shipped: str = ""


@dataclass(frozen=True)
class Comparison:
    """`agreement` is between the two sources; `team` among all raters, if there are several."""

    reference: LabelSource
    other: LabelSource
    scope: Scope
    answers: tuple[Answers, Answers]
    summary: Summary
    queues: dict[str, list[str]]
    agreement: Agreement
    team: Agreement | None
    corpus: Table
    words: Mapping[str, int]
    trained_on: frozenset[str]

    @property
    def warning(self) -> str:
        if not self.trained_on:
            return ""
        return (
            f"{len(self.trained_on):,} of these {len(self.summary.tally.ids):,} posts were in the "
            "model's training data, or were exported as gold that it may have learnt from. Its "
            "scores on them flatter it."
        )


def training_of(bundle: Bundle | None, model: str | None) -> ModelTraining:
    """A model adapted from the shipped one has no list of its own, and learnt from the same."""
    with suppress(BundleError):
        shipped = open_bundle()
        own = read_fingerprints(bundle.folder) if bundle else frozenset()
        adapted = bundle is not None and bundle.manifest.members == shipped.manifest.members
        public = read_fingerprints(shipped.folder)
        return ModelTraining(
            {shipped.id: public, model or "": public if adapted else own}, shipped.id
        )
    return ModelTraining()


def _corpus_table(
    title: str, answers: Answers, words: Mapping[str, int], codebook: Codebook
) -> Table:
    given = [each for each in answers.values() if each.labels.assessed]
    lengths = [words[post] for post in assessed_ids(answers)]
    rows = [["Posts", f"{len(given):,}", ""], ["Authors", f"{len({a.group for a in given}):,}", ""]]
    rows += [["Words in a post, median", f"{median(lengths):,.0f}", ""]] if lengths else []
    tests = {
        level.label: [a.labels.level is level for a in given if a.labels.level is not None]
        for level in Level
    }
    for timing in reversed(Timing):
        timed = (a.labels.timing for a in given if a.labels.timing is not None)
        tests[f"Timing: {timing.label}"] = [each is timing for each in timed]
    for scale in codebook.scales:
        values = [a.labels.scales[scale.name] for a in given if scale.name in a.labels.scales]
        tests |= {f"{scale.name}: {value}": [v == value for v in values] for value in scale.values}
    for name in codebook.factor_names:
        tests[name] = [has for each in given if (has := each.has(name)) is not None]
    rows += [
        [name, f"{sum(has):,}", f"{sum(has) / len(has):.1%}"]
        for name, has in tests.items()
        if any(has)
    ]
    return Table(f"The corpus, by {title}", ["", "Count", "Share of those assessed"], rows)


def _lacks(gold: Annotation | Prediction | None, given: list[Annotation]) -> bool:
    """Whether a rater assessed a layer that gold has not. A ruling is the last word."""
    if not isinstance(gold, Annotation):
        return True
    return not gold.is_ruling and any(gold.labels.over(a.labels) != gold.labels for a in given)


def _unsettled(project: Project, votes: Votes) -> list[int]:
    """The widest gap between raters first."""
    given = by_post(votes)
    gold = all_labels(project, LATEST_GOLD, given)

    def gap(key: int) -> tuple[int, int]:
        levels = [each.labels.level or 0 for each in given[key]]
        return min(levels) - max(levels), -max(levels)

    return sorted((key for key in given if _lacks(gold.get(key), given[key])), key=gap)


def _read_posts(
    project: Project, keys: list[int], model: str, training: ModelTraining
) -> tuple[dict[str, int], set[str]]:
    """Each post's words, and those that the model was trained on."""
    taught = taught_keys(project, model) if model else set()
    if model and model != training.shipped:
        taught |= taught_keys(project, EXPORTED_AS_GOLD)
    public = training.fingerprints.get(model, ()) if model else ()
    words, trained_on = {}, set()
    for chunk in chunks(keys):
        for key, post in project.posts(chunk).items():
            words[post.id] = len(post.text.split())
            if key in taught or (public and fingerprint(post.text) in public):
                trained_on.add(post.id)
    return words, trained_on


def compare_sources(
    project: Project,
    reference: LabelSource,
    other: LabelSource,
    scope: Scope = Scope(),  # noqa: B008 (frozen)
    training: ModelTraining = ModelTraining(),
) -> Comparison:
    heads = {key: post for key, post in post_heads(project).items() if scope.holds(key)}
    codebook, votes = project.codebook, votes_in(project, scope)

    def answers(given: Mapping[int, Annotation | Prediction]) -> dict[str, Answer]:
        return {
            heads[key].id: answer_of(each, heads[key].group, codebook)
            for key, each in given.items()
            if isinstance(each, Prediction) or scope.counts(each)
        }

    sides = {source: all_labels(project, source, heads) for source in {reference, other}}
    first, second = answers(sides[reference]), answers(sides[other])
    tally = Tally(first, second)
    model, people = (other, reference) if other.kind is SourceKind.MODEL else (reference, other)
    of_model, of_people = (second, first) if model is other else (first, second)
    labelled = set() if people.kind is SourceKind.MODEL else assessed_ids(of_people)
    judged = model.model if model.kind is SourceKind.MODEL else ""
    words, trained_on = _read_posts(project, list(sides[reference]), judged, training)
    again = other.title + (" again" if other.title == reference.title else "")
    team = {person: answers(given) for person, given in votes.items()}
    return Comparison(
        reference,
        other,
        scope,
        (first, second),
        summarise(tally, codebook),
        {
            DISAGREEMENTS: queues.disagreements(tally),
            UNSETTLED: [heads[key].id for key in _unsettled(project, votes)],
            QUESTIONS: [heads[key].id for key in questions_in(project, scope)],
            CONFLICTS: [case.post.id for case in differing_cases(project) if case.key in heads],
            LIKELY_MISTAKES: queues.likely_mistakes(tally),
            LEAST_SURE: queues.least_sure(of_model, labelled),
        },
        measure_agreement({reference.title: first, again: second}, codebook),
        measure_agreement(team, codebook) if len(team) > 1 else None,
        _corpus_table(reference.title, first, words, codebook),
        words,
        frozenset(trained_on.intersection(tally.ids)),
    )


def _posts(project: Project, ids: list[str]) -> dict[int, Post]:
    return {k: p for chunk in chunks(project.keys_of(ids)) for k, p in project.posts(chunk).items()}


def _length(words: int) -> str:
    return next((name for most, name in _LENGTHS.items() if words < most), "300 words or more")


def slice_comparison(project: Project, comparison: Comparison, by: str) -> dict[str, Summary]:
    """Factors, levels and scales are the reference's."""
    reference, ids = comparison.answers[0], comparison.summary.tally.ids
    parts: dict[str, Collection[str]]
    if by == BY_LENGTH:
        parts = {post: [_length(comparison.words[post])] for post in ids}
    elif by == BY_FACTOR:
        parts = {post: reference[post].labels.factors or [NO_VALUE] for post in ids}
    elif by == BY_TRAINING:
        parts = {
            post: ["Trained on" if post in comparison.trained_on else "Not known to be trained on"]
            for post in ids
        }
    elif by == BY_SET:
        sets = list_groups(project, Kind.SET)
        keys = zip(project.keys_of(ids), ids, strict=True)
        parts = {post: [g.name for g in sets if key in g.roles] or [NO_VALUE] for key, post in keys}
    else:
        posts = _posts(project, ids).values()
        parts = {p.id: [value_in(by, p, reference[p.id].labels) or NO_VALUE] for p in posts}
    tallies = slices(*comparison.answers, parts)
    return {name: summarise(tally, intervals=False) for name, tally in tallies.items()}
