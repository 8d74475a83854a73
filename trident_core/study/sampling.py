"""Repeatable draws. A post's place depends only on the seed and its id, on any machine."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from trident_core.domain.codebook import name_key
from trident_core.domain.errors import InputError
from trident_core.domain.labels import Labels
from trident_core.domain.posts import Post

NO_VALUE = "(none)"


def _at_path(value: Any, path: str) -> Any:
    for step in path.split("."):
        value = value.get(step) if isinstance(value, Mapping) else None
    return value


def value_in(column: str, post: Post, labels: Labels) -> str | None:
    """Of one of the file's own columns, or else the author, level, timing or a scale."""
    timing, level = labels.timing, labels.level
    ours = {"author": post.author, "position": post.position, **labels.scales}
    ours |= {"level": None if level is None else level.label}
    ours |= {"timing": None if timing is None else timing.label}
    found = post.extra.get(column, _at_path(post.extra, column))
    if found is None:
        alike = {name_key(name): value for name, value in (*ours.items(), *post.extra.items())}
        found = alike.get(name_key(column))
    if found is None or isinstance(found, str):
        return " ".join((found or "").split()) or None
    return json.dumps(found, ensure_ascii=False).removesuffix(".0")


def column_values(column: str, rows: Mapping[str, str | None]) -> dict[str, str]:
    if not any(rows.values()):
        raise InputError(f"No post has a value in a column called {column}.")
    return {post: value or NO_VALUE for post, value in rows.items()}


def check_size(wanted: int, posts: int) -> None:
    if not 0 < wanted <= posts:
        raise InputError(f"{wanted:,} posts cannot be drawn from {posts:,}.")


def draw(strata: Mapping[str, str], size: int, seed: int) -> list[str]:
    """Ids, from each stratum in proportion. The largest remainders get the posts left over."""
    check_size(size, len(strata))

    def lot(name: str) -> bytes:
        return hashlib.sha256(f"{seed}\0{name}".encode(errors="replace")).digest()

    members = defaultdict(list)
    for post in sorted(strata, key=lot):
        members[strata[post]].append(post)
    shares = {name: divmod(size * len(posts), len(strata)) for name, posts in members.items()}
    spare = size - sum(whole for whole, _ in shares.values())
    lucky = set(sorted(shares, key=lambda name: (-shares[name][1], lot(name)))[:spare])
    return [
        post
        for name, posts in members.items()
        for post in posts[: shares[name][0] + (name in lucky)]
    ]
