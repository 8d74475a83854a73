"""Learning from a site's labels, beside its baselines.

    python benchmarks/adapting.py CORPUS [--cache FILE]

CORPUS has own-factors.jsonl, own-factors.toml and real/gaur-batch-2.xlsx. Settings were chosen on
the last 200 posts of the first and on the 300 that are learnt from of the last, so no figure is
measured on those. The untuned MiniLM is downloaded on first use. The cache holds only numbers.
"""

import argparse
import hashlib
import os
import shelve
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import cycle, islice, pairwise
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, f1_score
from sklearn.model_selection import cross_val_predict

from trident_core.adapting.choosing import OFFERED, choose_posts
from trident_core.adapting.fitting import Fitter
from trident_core.adapting.learning import Learner
from trident_core.adapting.projects import Gathered
from trident_core.adapting.proof import Misses
from trident_core.adapting.regression import best_cut
from trident_core.adapting.targets import subjects_of
from trident_core.adapting.teaching import Labelled
from trident_core.cli.output import print_table
from trident_core.decision.answer import choose
from trident_core.decision.heads import Features, Head, Layer
from trident_core.domain.posts import Post, Record
from trident_core.domain.site_codebook import load_codebook
from trident_core.exchange.inputs import Input
from trident_core.exchange.rows import ReadOptions, Row
from trident_core.inference.bundle import open_bundle
from trident_core.inference.scorer import Scorer
from trident_core.metrics.paired import compare_paired
from trident_core.metrics.tables import Table
from trident_core.metrics.tally import Answer
from trident_core.project.codebooks import change_codebook
from trident_core.project.importing import import_posts
from trident_core.project.store import Project
from trident_core.project.vectors import save_features

UNTUNED = "sentence-transformers/all-MiniLM-L12-v2"
REPORTED, LEARNT_FROM, CHOSEN, DRAWS, TIMED = 700, 300, 150, 5, 1_000
GAUR = ReadOptions(
    columns={"text": "Reddit Post", "level": "Suicide Risk"},
    label_map=dict.fromkeys(("supportive", "uninformative", "uniformative"), "Indicator"),
    sheet_authors=True,
)
BUNDLE = open_bundle()
POLICY = BUNDLE.manifest.policy


@cache
def untuned_encoder() -> Any:
    from transformers import AutoModel, AutoTokenizer

    return AutoTokenizer.from_pretrained(UNTUNED), AutoModel.from_pretrained(UNTUNED)


def untuned_vector(text: str) -> np.ndarray:
    tokenizer, model = untuned_encoder()
    tokens = tokenizer(text, truncation=True, max_length=256, return_tensors="pt")
    return model(**tokens).last_hidden_state[0].mean(0).detach().numpy()


def baseline(x: Any, gold: np.ndarray, learn: np.ndarray, test: np.ndarray) -> np.ndarray:
    """Logistic regression, with its strength and each threshold chosen by cross-validation."""
    given = []
    for y in gold[learn].T:
        models = [LogisticRegression(C=c, class_weight="balanced") for c in (0.3, 3, 30)]
        held = [cross_val_predict(m, x[learn], y, method="decision_function") for m in models]
        best = int(np.argmax([average_precision_score(y, scores) for scores in held]))
        scores = models[best].fit(x[learn], y).decision_function(x[test])
        given.append(scores >= best_cut(held[best], y))
    return np.array(given).T


class Benchmark:
    def __init__(self, corpus: Path, stored: shelve.Shelf[Any]) -> None:
        self._stored, self.scorer = stored, Scorer(BUNDLE)
        self.codebook = load_codebook(corpus / "own-factors.toml")
        self.names = [entry.name for entry in self.codebook.own_factors]
        self.subjects = subjects_of(self.codebook, self.names)
        options = ReadOptions(codebook=self.codebook)
        self.own = list(Input.of_file(corpus / "own-factors.jsonl", options).records())
        self.site = [
            (record, features)
            for record in Input.of_file(corpus / "real/gaur-batch-2.xlsx", GAUR).records()
            if record.labels.level is not None
            and (features := self.remembered(self.features, record.post.text))
        ]

    def remembered(self, work: Callable[[str], Any], text: str) -> Any:
        key = f"{BUNDLE.id} {work.__name__} {hashlib.sha256(text.encode()).hexdigest()}"
        if key not in self._stored:
            self._stored[key] = work(text)
        return self._stored[key]

    def features(self, text: str) -> Features | None:
        return self.scorer.score_with_features(Post("", text))[1]

    def labelled(self, record: Record, features: Features) -> Labelled:
        answer = Answer.of(record, self.codebook)
        return Labelled(answer, dict.fromkeys(Layer, 1.0), record.post.id, features)

    def own_factors(self) -> list[list[str]]:
        texts = [record.post.text for record in self.own]
        gold = np.array([[n in r.labels.factors for n in self.names] for r in self.own])
        vectors = np.array([self.remembered(self.scorer.vector, text) for text in texts])
        untuned = np.array([self.remembered(untuned_vector, text) for text in texts])
        untuned /= np.linalg.norm(untuned, axis=1, keepdims=True)
        # Only a site's own factors are measured here, and they read nothing but the vector.
        posts = [
            self.labelled(record, replace(self.site[0][1], written=vector))
            for record, vector in zip(self.own, vectors, strict=True)
        ]

        def adapted(learn: Sequence[int], test: np.ndarray) -> np.ndarray:
            learner = Learner(BUNDLE, self.scorer, [posts[n] for n in learn], [])
            learner.learn(self.subjects)
            heads = list(learner.heads.values())
            given = (choose(posts[n].features, POLICY, heads).labels.factors for n in test)
            return np.array([[name in factors for name in self.names] for factors in given])

        scores: dict[str, list[np.ndarray]] = {}
        for seed in range(DRAWS):
            learn, test = np.split(np.random.default_rng(seed).permutation(REPORTED), [LEARNT_FROM])
            words = TfidfVectorizer(sublinear_tf=True).fit([texts[n] for n in learn])
            for name, given in {
                "ours": adapted(learn, test),
                "tf-idf": baseline(words.transform(texts), gold, learn, test),
                "untuned": baseline(untuned, gold, learn, test),
                "chosen": adapted(self.chosen(posts, [*learn, *range(REPORTED, len(posts))]), test),
                "half": adapted(learn[:CHOSEN], test),
            }.items():
                scores.setdefault(name, []).append(f1_score(gold[test], given, average=None))
        means = {name: np.mean(each, 1) for name, each in scores.items()}
        shown = {
            name: f"{each.mean():.3f} ± {each.std(ddof=1):.3f}" for name, each in means.items()
        }
        for name, each in scores.items():
            print(name, dict(zip(self.names, np.mean(each, 0).round(2).tolist(), strict=True)))
        return [
            [
                "Own factors, mean F1 from 300 posts",
                shown["ours"],
                f"TF-IDF {shown['tf-idf']}; untuned MiniLM {shown['untuned']}",
                met(means["ours"].mean() > max(means["tf-idf"].mean(), means["untuned"].mean())),
            ],
            [
                "Mean F1 from 150 posts chosen among 500",
                shown["chosen"],
                f"300 random {shown['ours']}; 150 random {shown['half']}",
                met(means["chosen"].mean() >= means["ours"].mean()),
            ],
        ]

    def chosen(self, posts: Sequence[Labelled], pool: list[int]) -> list[int]:
        """In rounds, as the window offers them, starting from the definitions alone."""
        targets = [each[0] for each in self.subjects.values()]
        encode, taken = partial(self.remembered, self.scorer.vector), []
        while len(taken) < CHOSEN:
            labelled, rest = [posts[n] for n in taken], [n for n in pool if n not in taken]
            fitter = Fitter(labelled, [posts[n].features for n in rest], encode, POLICY)
            heads = {h.name: h for target in targets for h in fitter.fit([target], labelled)}
            vectors = np.array([posts[n].features.written for n in rest])
            count = min(OFFERED, CHOSEN - len(taken))
            taken += [rest[row] for row in choose_posts(fitter, targets, heads, vectors, count)]
        return taken

    def another_site(self) -> list[str]:
        def turn(post: Labelled) -> bytes:
            return hashlib.sha256(post.answer.group.removeprefix("author:").encode()).digest()

        posts = sorted((self.labelled(*each) for each in self.site), key=turn)
        learn = posts[:LEARNT_FROM]
        test = [each for each in posts[LEARNT_FROM:] if turn(each) != turn(learn[-1])]
        learner = Learner(BUNDLE, self.scorer, learn, [])
        (trial,) = learner.learn(subjects_of(self.codebook, ["level"]))

        def answers(heads: Sequence[Head]) -> dict[str, Answer]:
            return {
                p.post: Answer(choose(p.features, POLICY, heads).labels, p.answer.group)
                for p in test
            }

        sides = {p.post: p.answer for p in test}, answers([]), answers([*learner.heads.values()])
        result = compare_paired(*sides)
        gold, *given = ([each.labels for each in side.values()] for side in sides)
        before, after = (Misses.of(gold, each) for each in given)
        severe = sum(each.severe for each in gold)

        def figures(score: float, misses: Misses) -> str:
            missed = f"missed {misses.severe} of {severe}, {misses.as_indicator} as Indicator"
            return f"{score:.3f}; {missed}"

        return [
            f"Another site, level F1 on {len(test)} posts",
            f"{figures(result.score_b, after)}; wins {result.win_rate:.0%} "
            f"({result.shown_interval}); it said “{trial.verdict.value}”",
            f"The shipped model {figures(result.score_a, before)}",
            met(result.holds and all(a <= b for a, b in zip(after, before, strict=True))),
        ]

    def speed(self, folder: Path) -> list[str]:
        """Every label is tried. Those that the clinicians did not give are stand-ins."""
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
        from PySide6.QtCore import QTimer
        from PySide6.QtWidgets import QApplication, QWidget

        from trident_app.ui.tasks import run_task

        rows, found = [], {}
        posts = zip(islice(cycle(self.site), TIMED), cycle(self.own))
        for key, ((record, features), own) in enumerate(posts, 1):
            given = choose(features, POLICY).labels
            labels = {"level": record.labels.level.label, "timing": given.timing.label}
            labels["factors"] = [*given.factors, *own.labels.factors]
            post = {"id": str(key), "author": record.post.author, "text": record.post.text}
            rows.append(Row(f"row {key}", post | labels))
            found[key] = features
        with Project(folder / "timed.trident", "a passphrase to time with", create=True) as project:
            change_codebook(project, self.codebook, "benchmark")
            import_posts(project, Input("rows", lambda _: iter(rows)), "benchmark")
            save_features(project, BUNDLE.base_id, found, labelled=True)
            application, window, beats = QApplication([]), QWidget(), [time.perf_counter()]
            timer = QTimer(application, interval=10)
            timer.timeout.connect(lambda: beats.append(time.perf_counter()))
            timer.start()
            started = time.process_time()
            gathered = run_task(window, "Reading", partial(Gathered, project, BUNDLE))
            run_task(window, "Learning", partial(gathered.improve, ()))
            used, wall = time.process_time() - started, time.perf_counter() - beats[0]
        pause = max(later - earlier for earlier, later in pairwise(beats))
        return [
            "1,000 labelled posts with stored vectors",
            f"{wall:.0f} s, {used:.0f} s of processor; the window's longest pause {pause:.2f} s",
            "60 s",
            met(wall < 60),
        ]


def met(passed: bool) -> str:
    return "Met" if passed else "Missed"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--cache", type=Path)
    arguments = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as scratch,
        shelve.open(str(arguments.cache or Path(scratch) / "cache")) as shelf,
    ):
        benchmark = Benchmark(arguments.corpus, shelf)
        speed = benchmark.speed(Path(scratch))  # first, while the invented posts are still unread
        rows = [*benchmark.own_factors(), benchmark.another_site(), speed]
    print_table(Table("Adapting", ["Measure", "Result", "Beside", "Target"], rows))
