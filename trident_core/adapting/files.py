"""Adapting outside a project: from a file's records, to a bundle's folder."""

import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path

from trident_core.adapting.learning import Learner, Progress, learning_scorer
from trident_core.adapting.outcome import Outcome, outcome_of
from trident_core.adapting.targets import subjects_of
from trident_core.adapting.teaching import Labelled, Teaching, case_of, teaching_of
from trident_core.domain.codebook import Codebook
from trident_core.domain.errors import InputError, TridentError
from trident_core.domain.files import replacing
from trident_core.domain.posts import Post, Record
from trident_core.inference.bundle import CARD, MANIFEST, Bundle, open_bundle
from trident_core.project.vectors import MOST_LABELLED

MOST_UNLABELLED = 100


def adapt_records(
    bundle: Bundle,
    records: Iterable[Record],
    codebook: Codebook,
    only: Sequence[str],
    progress: Progress,
) -> Outcome:
    """`progress` counts the posts as they are read, which is nearly all of the time."""
    subjects = subjects_of(codebook, only)
    firsts = [targets[0] for targets in subjects.values()]
    taught: list[tuple[Post, Teaching]] = []
    others: list[Post] = []
    for record in records:
        said = teaching_of(case_of(record, codebook), codebook)
        if said and any(target.given(said.answer) is not None for target in firsts):
            taught.append((record.post, said))
        elif len(others) < MOST_UNLABELLED:
            others.append(record.post)
        if len(taught) > MOST_LABELLED:
            raise InputError(f"The limit is {MOST_LABELLED:,} labelled posts. Use trident train.")
    if not taught and not any(target.entry and target.entry.examples for target in firsts):
        raise InputError(
            f"No post has a person's label for any of these: {', '.join(subjects)}. "
            "A model's answers, drafts and screenings teach nothing. If people have corrected a "
            "scored file, delete its probabilities and model_name."
        )
    scorer = learning_scorer(bundle)
    posts, found = [post for post, _ in taught] + others, []
    for features in scorer.features_of_all(posts):
        found.append(features)
        progress(len(found), len(posts))
    labelled = [
        Labelled(said.answer, said.weights, post.id, features)
        for (post, said), features in zip(taught, found, strict=False)
        if features
    ]
    learner = Learner(bundle, scorer, labelled, list(filter(None, found[len(taught) :])))
    return outcome_of(bundle, learner, learner.learn(subjects), labelled)


def check_place(out: Path) -> None:
    """Only an empty folder or an earlier adapted bundle is replaced."""
    if not out.exists() or (out.is_dir() and not any(out.iterdir())):
        return
    try:
        manifest = open_bundle(out).manifest
    except TridentError:
        manifest = None
    if not (manifest and manifest.adaptation):
        raise InputError(f"{out} exists, and is not an adapted model. Choose another folder.")


def write_bundle(bundle: Bundle, out: Path) -> None:
    """It names the weights that ship, and copies any others. The manifest goes last."""
    check_place(out)
    shipped = bundle.manifest.hashes == open_bundle().manifest.hashes
    changes = {"shipped_weights": shipped, "adaptation": bundle.adaptation}
    manifest = bundle.manifest.model_copy(update=changes)
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise TridentError(f"{out} could not be made: {error.strerror}.") from None
    for name in () if shipped else manifest.hashes:
        with replacing(out / name) as draft:
            shutil.copyfile(bundle.weights_folder / name, draft)
    for name, text in {CARD: bundle.card(), MANIFEST: manifest.model_dump_json()}.items():
        with replacing(out / name) as draft:
            draft.write_text(text + "\n", "utf-8")
