"""Learning inside a project: gathering its labels, and adopting the result or going back."""

from collections.abc import Container, Sequence
from dataclasses import dataclass

import numpy as np
from sqlalchemy import func, select

from trident_core.adapting.choosing import choose_posts
from trident_core.adapting.learning import Learner, Progress, learning_scorer
from trident_core.adapting.outcome import Outcome, outcome_of
from trident_core.adapting.targets import subjects_of
from trident_core.adapting.teaching import Labelled, Teaching, teaching_of
from trident_core.decision.heads import Features
from trident_core.domain.annotations import Status
from trident_core.domain.text import counted
from trident_core.inference.bundle import Bundle
from trident_core.inference.scorer import Scorer, model_id
from trident_core.project import audit
from trident_core.project.exposure import note_taught, taught_keys
from trident_core.project.storage.rows import chunks
from trident_core.project.storage.schema import annotations
from trident_core.project.store import Project
from trident_core.project.vectors import (
    MOST_LABELLED,
    keep_as_labelled,
    load_features,
    save_features,
)

FEWEST_UNLABELLED = 300  # read now, if scoring has not left as many
SAVED_TOGETHER = 50


@dataclass(frozen=True)
class Improvement:
    """`offered` has the keys of the posts that would teach the site's own labels most."""

    outcome: Outcome
    offered: list[int]


class Gathered:
    """A project's labels with their features. Only posts that have none stored are read."""

    def __init__(self, project: Project, bundle: Bundle, progress: Progress) -> None:
        self._bundle, self._codebook = bundle, project.codebook
        self._scorer = learning_scorer(bundle)
        taught = _teachings(project)
        keep_as_labelled(project, taught)
        self._features = load_features(project, bundle.base_id)
        spare = len(self._features.keys() - taught.keys())
        others = [k for k in project.all_keys() if k not in taught and k not in self._features]
        lacking = [key for key in taught if key not in self._features]
        if self._codebook.own_factors or self._codebook.scales:
            lacking += others[::-1][: max(0, FEWEST_UNLABELLED - spare)]
        self._features |= _read(project, self._scorer, lacking, taught, progress)
        self._labelled = {
            key: Labelled(said.answer, said.weights, post, self._features[key])
            for key, (post, said) in taught.items()
            if key in self._features
        }

    def improve(self, only: Sequence[str], progress: Progress) -> Improvement:
        labelled = list(self._labelled.values())
        unlabelled = [key for key in self._features if key not in self._labelled]
        pool = [self._features[key] for key in unlabelled]
        learner = Learner(self._bundle, self._scorer, labelled, pool)
        trials = learner.learn(subjects_of(self._codebook, only), progress)

        own = [trial.targets[0] for trial in trials if trial.targets[0].entry]
        # Once all are labelled, those that were labelled before a factor or scale existed are left.
        keys = unlabelled or [
            key
            for key, each in self._labelled.items()
            if any(target.given(each.answer) is None for target in own)
        ]
        heads = {head.name: head for trial in trials for head in trial.heads}
        vectors = np.array([self._features[key].written for key in keys])
        return Improvement(
            outcome_of(self._bundle, learner, trials, labelled),
            [keys[row] for row in choose_posts(learner.fitter, own, heads, vectors)],
        )


def _teachings(project: Project) -> dict[int, tuple[str, Teaching]]:
    """Of the posts that were labelled last, each with its id."""
    said = annotations.c
    finished = said.status.in_([Status.CONFIRMED, Status.ADJUDICATED, Status.GOLD])
    query = select(said.post).where(finished).group_by(said.post)
    with project.reading() as db:
        keys = db.scalars(query.order_by(func.max(said.time).desc()).limit(MOST_LABELLED)).all()
    return {
        case.key: (case.post.id, teaching)
        for chunk in chunks(sorted(keys))
        for case in project.cases(chunk)
        if (teaching := teaching_of(case, project.codebook))
    }


def _read(
    project: Project,
    scorer: Scorer,
    keys: Sequence[int],
    taught: Container[int],
    progress: Progress,
) -> dict[int, Features]:
    """Saves as it goes, so that cancelling loses little."""
    found: dict[int, Features] = {}
    done = 0
    for chunk in chunks(keys, SAVED_TOGETHER):
        posts = project.posts(chunk)
        for key, features in zip(posts, scorer.features_of_all(posts.values()), strict=True):
            progress(done := done + 1, len(keys))
            if features:
                found[key] = features
        for labelled in (True, False):
            part = {k: found[k] for k in chunk if k in found and (k in taught) == labelled}
            save_features(project, scorer.base_id, part, labelled)
    return found


def adopt(project: Project, bundle: Bundle, outcome: Outcome, by: str, router: str | None) -> None:
    """`bundle` is the one in use. It is remembered, to go back to."""
    adapted, keys = bundle.adapted(outcome.adaptation), project.keys_of(list(outcome.taught))
    earlier = taught_keys(project, model_id(bundle, router))  # some of its heads may stay
    note_taught(project, {*keys, *earlier}, model_id(adapted, router))
    project.change_settings(adaptations=(*project.settings.adaptations[-1:], outcome.adaptation))
    audit.log(project, by, "model", f"adopted {adapted.id}, from {counted(len(keys), 'post')}")


def go_back(project: Project, by: str) -> None:
    project.change_settings(adaptations=project.settings.adaptations[:-1])
    audit.log(project, by, "model", "went back")
