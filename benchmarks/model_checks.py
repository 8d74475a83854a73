"""Checks of a model that are not figures: stated identities, and tricky wording."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from trident_core.domain.labels import Prediction
from trident_core.domain.posts import Post
from trident_core.exchange.inputs import Input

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
