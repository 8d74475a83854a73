"""Which layer of a trained reader suits factors that it was not trained on.

    python benchmarks/vector_layers.py RECIPE JOB_FOLDER POSTS

POSTS is JSON Lines with `text` and `factors`. Only its last posts are used, so that the rest can
still be reported on.
"""

import json
import sys
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_model
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MultiLabelBinarizer, StandardScaler
from tokenizers import Tokenizer

from trident_core.inference.windows import Windower
from trident_core.training.fitting import TOKENIZER_FILE, WEIGHTS
from trident_core.training.networks import Network, build_network
from trident_core.training.recipe import load_recipe

LAST_POSTS = 200


@torch.no_grad()
def by_layer(network: Network, windower: Windower, text: str) -> np.ndarray:
    states = []
    for window in windower.windows(windower.tokenize(text)):
        hidden = network.encoder(torch.tensor([window.ids]), output_hidden_states=True)
        states.append(torch.cat(hidden.hidden_states))
    return torch.cat(states, 1).mean(1).numpy()


def precision(vectors: np.ndarray, factors: np.ndarray) -> float:
    """Mean average precision of logistic regression, by five-fold cross-validation."""
    model = make_pipeline(StandardScaler(), LogisticRegression(C=0.01, max_iter=500))
    scores = [cross_val_predict(model, vectors, y, method="decision_function") for y in factors.T]
    return float(average_precision_score(factors, np.array(scores).T))


if __name__ == "__main__":
    recipe, job, posts = map(Path, sys.argv[1:])
    rows = list(map(json.loads, posts.read_bytes().splitlines()))[-LAST_POSTS:]
    gold = MultiLabelBinarizer().fit_transform(row["factors"] for row in rows)
    fitting = load_recipe(recipe).members[0].fitting
    tokenizer = Tokenizer.from_file(str(job / TOKENIZER_FILE))
    reader, cutter = build_network(fitting, tokenizer), Windower(tokenizer, fitting.window)
    for title in ("untuned", "trained"):
        if title == "trained":
            load_model(reader, job / WEIGHTS)
        layers = np.stack([by_layer(reader, cutter, row["text"]) for row in rows], 1)
        print(title, *(f"{n}: {precision(each, gold):.3f}" for n, each in enumerate(layers)))
