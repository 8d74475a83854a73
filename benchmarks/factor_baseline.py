"""The factor F1 that a trained pool has to beat: logistic regression on frozen MiniLM vectors.

    python benchmarks/factor_baseline.py DIR

It uses the split of the run that built DIR, and chooses its settings on the development posts.
"""

import sys
from itertools import product
from pathlib import Path

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold
from transformers import AutoModel, AutoTokenizer

from trident_core.decision.factors import fit_thresholds
from trident_core.decision.levels import Floats
from trident_core.domain.codebook import FACTORS
from trident_core.domain.labels import Labels
from trident_core.domain.posts import Record
from trident_core.exchange.inputs import Input
from trident_core.metrics.paired import compare_paired
from trident_core.metrics.tally import Answer, Answers, Tally, factor_matrix, scores_of
from trident_core.training.ablation import work_folder_of

ENCODERS = ("sentence-transformers/all-MiniLM-L6-v2", "sentence-transformers/all-MiniLM-L12-v2")
STRENGTHS = (0.3, 1, 3, 10, 30)
CUTS = ("zero", "each", "shrunk")


@torch.no_grad()
def vectors_of(encoder: str, records: list[Record]) -> Floats:
    tokenizer, model = AutoTokenizer.from_pretrained(encoder), AutoModel.from_pretrained(encoder)
    inputs = (tokenizer(r.post.text, truncation=True, return_tensors="pt") for r in records)
    means = torch.cat([model(**each).last_hidden_state.mean(1) for each in inputs])
    return torch.nn.functional.normalize(means).numpy()


def log_odds(vectors: Floats, gold: Floats, strength: float, asked: Floats) -> Floats:
    model = LogisticRegression(C=strength, class_weight="balanced", max_iter=500)
    return np.column_stack(
        [
            model.fit(vectors, column).decision_function(asked)
            if column.any()
            else np.full(len(asked), -20.0)
            for column in gold.T
        ]
    )


def answers_of(records: list[Record]) -> Answers:
    return {record.post.id: Answer.of(record) for record in records}


def main(bundle: Path) -> None:
    work = work_folder_of(bundle)
    train, development, test, scored = (
        list(Input.of_file(work / f"{name}.jsonl").by_id().values())
        for name in ("train", "development", "test", "test-scored")
    )
    train = [record for record in train if record.labels.factors is not None]
    gold, asked = factor_matrix([record.labels for record in train]), development + test
    folds = list(GroupKFold(5).split(gold, groups=[record.post.group for record in train]))
    vectors = {name: vectors_of(name, train + asked) for name in ENCODERS}

    candidates = {}
    for encoder, strength in product(ENCODERS, STRENGTHS):
        known, unknown = np.split(vectors[encoder], [len(train)])
        out_of_fold = np.zeros(gold.shape)
        for kept, held in folds:
            out_of_fold[held] = log_odds(known[kept], gold[kept], strength, known[held])
        scores = log_odds(known, gold, strength, unknown)
        for cut in CUTS:
            cuts = 0 if cut == "zero" else fit_thresholds(out_of_fold, gold, cut == "shrunk")
            candidates[encoder, strength, cut] = {
                record.post.id: Answer(
                    Labels(factors=tuple(np.array(FACTORS)[row].tolist())), record.post.group
                )
                for record, row in zip(asked, scores >= np.array(cuts), strict=True)
            }

    def on_development(answers: Answers) -> float:
        return float(
            scores_of(Tally(answers_of(development), answers).counts_by_author().sum(0))[2]
        )

    best = max(candidates, key=lambda key: on_development(candidates[key]))
    print(f"Chosen on development, at {on_development(candidates[best]):.3f}: {best}")
    result = compare_paired(
        answers_of(test), candidates[best], answers_of(scored), metric="factor_f1"
    )
    print(f"On {result.posts} test posts: baseline {result.score_a:.3f}, pool {result.score_b:.3f}")
    print(f"The pool wins {result.win_rate:.0%}; 95% interval of its gain {result.shown_interval}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
