"""Splits posts by author, keeping copies and near-copies of a post on one side."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components
from sklearn.feature_extraction.text import HashingVectorizer

from trident_core.domain.posts import Record
from trident_core.training.recipe import DataRecipe

NEAR_COPY_COSINE = 0.7


@dataclass(frozen=True)
class Split:
    """No model trains on `development` or `test`, and nothing is fitted on `test`."""

    train: list[Record]
    development: list[Record]
    test: list[Record]
    groups: dict[str, str]

    def fold(self, index: int, folds: int) -> tuple[list[Record], list[Record]]:
        """The posts that one fold model trains on, and those that it holds out."""
        if folds == 1:
            return self.train, self.development
        names = sorted({self.groups[record.post.id] for record in self.train}, key=_draw)
        held = set(names[index::folds])
        return (
            [record for record in self.train if self.groups[record.post.id] not in held],
            [record for record in self.train if self.groups[record.post.id] in held],
        )


def near_copies(records: Sequence[Record]) -> Iterator[tuple[int, int]]:
    """Pairs of posts that share most of their three-word runs, or are equal."""
    texts = [" ".join(record.post.text.casefold().split()) for record in records]
    first_seen: dict[str, int] = {}
    for index, text in enumerate(texts):
        if first_seen.setdefault(text, index) != index:
            yield first_seen[text], index
    runs = HashingVectorizer(ngram_range=(3, 3), binary=True, n_features=2**22).transform(texts)
    for start in range(0, len(texts), 1000):
        similar = (runs[start : start + 1000] @ runs.T).tocoo()
        close = (similar.data >= NEAR_COPY_COSINE) & (similar.row + start < similar.col)
        for a, b in zip(similar.row[close] + start, similar.col[close], strict=True):
            if texts[a] != texts[b]:
                yield int(a), int(b)


def link_groups(records: Sequence[Record]) -> dict[str, str]:
    """For each post's id, the group of authors that copies tie it to."""
    first_post: dict[str, int] = {}
    links = [(first_post.setdefault(r.post.group, i), i) for i, r in enumerate(records)]
    links += near_copies(records)
    graph = coo_matrix((np.ones(len(links)), tuple(zip(*links, strict=True))), (len(records),) * 2)
    components = connected_components(graph, directed=False)[1]
    names: dict[int, str] = {}
    for record, component in zip(records, components, strict=True):
        names[component] = min(names.get(component, record.post.group), record.post.group)
    return {r.post.id: names[component] for r, component in zip(records, components, strict=True)}


def _draw(name: str) -> bytes:
    return hashlib.sha256(name.encode()).digest()


def _share(setting: float | dict[str, float], source: str) -> float:
    return setting.get(source, setting.get("other", 0.0)) if isinstance(setting, dict) else setting


def split_by_author(records: Sequence[Record], data: DataRecipe, seed: int) -> Split:
    groups = link_groups(records)
    members: dict[str, list[Record]] = {}
    for record in sorted(records, key=lambda record: record.post.id):
        if data.max_words is None or len(record.post.text.split()) <= data.max_words:
            members.setdefault(groups[record.post.id], []).append(record)

    by_source: dict[str, list[list[Record]]] = {}
    room = data.max_posts or len(records)
    for name in sorted(members, key=lambda name: _draw(f"{seed}:{name}")):
        if room > 0:
            source = members[name][0].post.data_set
            by_source.setdefault(source, []).append(members[name])
            room -= len(members[name])

    split = Split([], [], [], groups)
    for source, drawn in sorted(by_source.items()):
        total, taken = sum(map(len, drawn)), 0
        test_end = _share(data.test, source) * total
        development_end = test_end + _share(data.development, source) * total
        for posts in drawn:
            if taken < test_end:
                split.test.extend(posts)
            elif taken < development_end:
                split.development.extend(posts)
            else:
                split.train.extend(posts)
            taken += len(posts)
    return split
