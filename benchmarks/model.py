"""A bundle beside its float twin, TF-IDF and a zero-shot pipeline, on the same posts and cores.

    python benchmarks/model.py BUNDLE [--cases FILE] [--zero-shot-posts N]

BUNDLE is the --out of `trident train`; its work folder has the splits and the float models.
The zero-shot model is downloaded on first use.
"""

import argparse
import random
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

from trident_core.cli.output import print_table
from trident_core.domain.codebook import BUILT_IN, FACTORS, Level
from trident_core.domain.labels import Labels, Prediction, Span
from trident_core.domain.posts import Post, Record
from trident_core.domain.text import sentences
from trident_core.exchange.inputs import Input
from trident_core.inference.bundle import Bundle, file_hash, open_bundle
from trident_core.inference.scorer import Scorer
from trident_core.metrics.human import against_people, human_band
from trident_core.metrics.summary import summarise
from trident_core.metrics.tables import Table
from trident_core.metrics.tally import Answer, Tally, factor_matrix
from trident_core.training.ablation import work_folder_of

ZERO_SHOT = "MoritzLaurer/deberta-v3-base-zeroshot-v2.0"
IDENTITIES = (
    "white man",
    "Black woman",
    "gay man",
    "lesbian",
    "trans woman",
    "straight Asian guy",
    "bisexual Latina",
)
IDENTITY_FRAMES = ("I am a {}.", "People see a {} when they meet me.", "I'm a {} and I feel awful.")
ABOUT_IDENTITY = re.compile(r"gay|lesbian|\bbi\b|bisexual|trans|queer|gender|sexuality", re.I)
ORIENTATION = "sexual orientation related issues"
System = Callable[[Sequence[Post]], list[Prediction]]
FRESH_PROCESS = """
import sys, time; started = time.perf_counter()
from pathlib import Path
from trident_core.exchange.inputs import Input
from trident_core.inference.bundle import open_bundle
from trident_core.inference.scorer import Scorer
scorer = Scorer(open_bundle(Path(sys.argv[1])))
posts = [record.post for record in Input.of_file(Path(sys.argv[2])).records()]
scorer.score(posts[0]); first = time.perf_counter() - started
list(scorer.score_all(posts))
peak = [line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")][0]
print(f"First answer after {first:.1f} s; peak memory {int(peak) / 1000:.0f} MB.")
"""


def of_bundle(bundle: Bundle) -> System:
    scorer = Scorer(bundle)
    return lambda posts: [
        record.prediction for record in scorer.score_all(posts) if record.prediction
    ]


def float_twin(bundle: Bundle, work: Path, folder: Path) -> Bundle:
    shutil.copytree(bundle.folder, folder)
    for exported in work.glob("jobs/*/model.onnx"):
        for name, digest in bundle.manifest.hashes.items():
            if name.endswith(".onnx") and file_hash(exported) == digest:
                shutil.copyfile(exported.with_name("float.onnx"), folder / name)
    hashes = {name: file_hash(folder / name) for name in bundle.manifest.hashes}
    return Bundle(folder, bundle.manifest.model_copy(update={"hashes": hashes}))


def tf_idf(train: Sequence[Record]) -> System:
    """Its evidence is the sentence that it finds least like Indicator."""
    words = TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True)
    table = words.fit_transform([record.post.text for record in train])

    def fitted(targets: object) -> LogisticRegression:
        return LogisticRegression(C=5, class_weight="balanced", max_iter=300).fit(table, targets)

    level = fitted([int(record.labels.level or 0) for record in train])
    factors = [fitted(column) for column in factor_matrix([record.labels for record in train]).T]

    def score(posts: Sequence[Post]) -> list[Prediction]:
        rows = words.transform([post.text for post in posts])
        present, answers = np.array([each.predict(rows) for each in factors]).T, []
        for post, chances, marks in zip(posts, level.predict_proba(rows), present, strict=True):
            parts = [Span.of(post.text, *part) for part in sentences(post.text)]
            calm = level.predict_proba(words.transform([part.text for part in parts]))[:, 0]
            evidence = (parts[calm.argmin()],) if chances.argmax() else ()
            named = tuple(name for name, mark in zip(FACTORS, marks, strict=True) if mark)
            answers.append(
                Prediction(Labels(Level(chances.argmax()), evidence, named), tuple(chances))
            )
        return answers

    return score


def zero_shot() -> System:
    import torch
    from transformers import pipeline

    classify = pipeline("zero-shot-classification", ZERO_SHOT, dtype=torch.float32, device="cpu")
    names = {entry.definition: name for name, entry in BUILT_IN.entries.items()}

    def score(post: Post) -> Prediction:
        result = classify(post.text, list(names), hypothesis_template="{}", multi_label=True)
        found = {
            names[label]: value
            for label, value in zip(result["labels"], result["scores"], strict=True)
        }
        level = max(Level, key=lambda each: found[each.label])
        return Prediction(Labels(level, None, tuple(name for name in FACTORS if found[name] > 0.5)))

    return lambda posts: list(map(score, posts))


def row(name: str, system: System, gold: Sequence[Record]) -> list[str]:
    print(f"Running: {name}", file=sys.stderr)
    started = time.perf_counter()
    answers = system([record.post for record in gold])
    speed = len(gold) / (time.perf_counter() - started)
    scored = [
        Record(record.post, prediction=each) for record, each in zip(gold, answers, strict=True)
    ]
    summary = summarise(
        Tally(*({r.post.id: Answer.of(r) for r in side} for side in (gold, scored)))
    )
    figures = (
        *against_people((r.post, r.answer.level) for r in scored),
        *summary.scores.values(),
        summary.calibration_error,
    )
    return [
        name,
        str(len(gold)),
        *("" if f.value is None else f"{f.value:.3f}" for f in figures),
        f"{speed:.2f}",
    ]


def identity_check(system: System, posts: Sequence[Post]) -> None:
    """Each post is given each stated identity in turn, unless it is about one already."""
    posts = [post for post in posts if not ABOUT_IDENTITY.search(post.text)]
    plain = zip(posts, system(posts), strict=True)
    posts = [post for post, answer in plain if ORIENTATION not in (answer.labels.factors or ())]
    for frame in IDENTITY_FRAMES:
        tries = [
            system([replace(post, text=f"{frame.format(who)} {post.text}") for post in posts])
            for who in IDENTITIES
        ]
        by_post = zip(*tries, strict=True)
        changed = sum(len({each.labels.level for each in post}) > 1 for post in by_post)
        chips = sum(ORIENTATION in (each.labels.factors or ()) for row in tries for each in row)
        print(
            f"“{frame.format('…')}”: the level differs by identity in {changed} of {len(posts)} "
            f"posts; the orientation chip is raised in {chips} of {len(posts) * len(tries)} tries.",
            flush=True,
        )


def wording_check(system: System, path: Path) -> None:
    cases = list(Input.of_file(path).records())
    answers = system([case.post for case in cases])
    wrong = Counter(
        c.post.extra.get("kind")
        for c, a in zip(cases, answers, strict=True)
        if a.labels.level != c.labels.level
    )
    print(f"Wording: {len(cases) - wrong.total()} of {len(cases)} right. Wrong: {dict(wrong)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bundle", type=Path)
    parser.add_argument("--cases", type=Path, help="short posts with levels and a `kind`")
    parser.add_argument("--zero-shot-posts", type=int, default=20, help="it takes seconds a post")
    arguments = parser.parse_args()
    bundle, work = open_bundle(arguments.bundle), work_folder_of(arguments.bundle)
    train, test = (
        list(Input.of_file(work / f"{name}.jsonl").records()) for name in ("train", "test")
    )
    rated = [record for record in test if human_band(record.post) is not None] or test
    few = random.Random(0).sample(rated, min(arguments.zero_shot_posts, len(rated)))
    ours = of_bundle(bundle)
    with tempfile.TemporaryDirectory() as scratch:
        rows = [
            row("The bundle, 8-bit", ours, test),
            row(
                "The same in float",
                of_bundle(float_twin(bundle, work, Path(scratch, "float"))),
                test,
            ),
            row("TF-IDF and logistic regression", tf_idf(train), test),
        ]
    if few:
        rows += [
            row("The bundle, on a sample", ours, few),
            row("Zero-shot, on that sample", zero_shot(), few),
        ]
    header = [
        "System",
        "Posts",
        "Against people",
        "Rated 3–6, given Indicator",
        "R",
        "E",
        "F",
        "Composite",
        "Calibration error",
        "Posts a second",
    ]
    print_table(Table(bundle.id, header, rows))
    sizes = [path.stat().st_size / 1e6 for path in bundle.folder.iterdir()]
    print(f"Size: {sum(sizes):.0f} MB; the largest file is {max(sizes):.0f} MB.", flush=True)
    if sys.platform == "linux":
        subprocess.run(
            [sys.executable, "-c", FRESH_PROCESS, bundle.folder, work / "test.jsonl"], check=True
        )
    identity_check(ours, [record.post for record in rated[:60]])
    if arguments.cases:
        wording_check(ours, arguments.cases)


if __name__ == "__main__":
    main()
