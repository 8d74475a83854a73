"""Finds the stored post that a file means, where the id is one that we made or disguised."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain, count
from typing import NamedTuple

from sqlalchemy import Connection, select

from trident_core.domain.posts import Post, Record, first_id
from trident_core.exchange.ids import made_id, stem_of_made
from trident_core.exchange.redaction import AUTHOR_MARK, POST_MARK, pseudonym
from trident_core.exchange.tables.cells import is_missing
from trident_core.exchange.tables.columns import fields_of
from trident_core.project.storage import schema

_POSTS = schema.posts.c
_MINUTE = 60_000_000  # a spreadsheet drops the seconds of a time that passes through it
# The posts that share a made id's stem, by their minute: each one's id and other columns.
_Family = dict[int | None, dict[str, str]]


def _minute(post: Post) -> int | None:
    return schema.stamp(post.time) // _MINUTE if post.time else None


def _former_stems(post: Post) -> Iterator[tuple[str, list[str]]]:
    """Its id if it was once imported without its title or author, and what was then left over."""
    title, _, body = post.text.partition("\n\n")
    yield made_id(post.author, body), [title]
    if post.author:
        yield made_id(None, post.text), [post.author]
        yield made_id(None, body), [title, post.author]


class _OldPost(NamedTuple):
    id: str
    author: str | None
    time: int | None
    extra: str

    def is_source_of(self, post: Post) -> bool:
        """For a post of the same text, whose id this one has only among its other columns."""
        if not is_missing(self.author) and self.author != post.author:
            return False
        if self.time and post.time and self.time // _MINUTE != _minute(post):
            return False
        others = json.loads(self.extra)
        if stem_of_made(post.id):
            return is_missing(self.id) or "annotation_id" in others
        return post.id in (str(each).strip() for each in fields_of(others, {}).values())


class Recogniser:
    """For one import. The same words at another time get a new id, and at the same time the old."""

    def __init__(self, db: Connection, secret: bytes) -> None:
        self._db, self._secret = db, secret
        self._families: dict[str, _Family] = {}
        self._given: dict[str, str] = {}
        self._claimed: set[str] = set()
        self._any_stored = db.scalar(select(_POSTS.key).limit(1)) is not None

    def as_stored(self, records: Sequence[Record]) -> list[Post]:
        if not self._any_stored:
            return [record.post for record in records]
        posts = [self._undisguised(self._as_first_read(record)) for record in records]
        self._find_in_format_1(posts)
        stems = {
            post.id: [(stem, []), *_former_stems(post)]
            for post in posts
            if (stem := stem_of_made(post.id)) and first_id(post.id) == post.id
        }
        wanted = {*stems, *(stem for found in stems.values() for stem, _ in found)}
        query = select(_POSTS.id, _POSTS.time).where(_POSTS.id.in_(wanted))
        stored = {name: time and time // _MINUTE for name, time in self._db.execute(query)}
        for post in posts:
            if post.id in stems and post.id not in self._given:
                self._given[post.id] = self._id_for(post, stems[post.id], stored)
                self._claimed.add(self._given[post.id])
        return [replace(post, id=self._given.get(post.id, post.id)) for post in posts]

    def _find_in_format_1(self, posts: Sequence[Post]) -> None:
        """Format 1 knew fewer id columns, and took `NA` or a Label Studio task number as an id."""
        alike = [p for p in posts if p.id not in self._given and hash(p.text) in self._format_1]
        known = set(self._db.scalars(select(_POSTS.id).where(_POSTS.id.in_([p.id for p in alike]))))
        for post in (each for each in alike if each.id not in known):
            olds = self._format_1[hash(post.text)]
            if old := next((old for old in olds if old.is_source_of(post)), None):
                olds.remove(old)
                self._given[post.id] = old.id
                self._claimed.add(old.id)

    @cached_property
    def _format_1(self) -> dict[int, list[_OldPost]]:
        """Posts with no record of their import, by their text's hash."""
        texts, found = schema.texts.c, defaultdict(list)
        query = select(texts.text, _POSTS.id, _POSTS.author, _POSTS.time, texts.extra)
        query = query.join_from(schema.posts, schema.texts).where(_POSTS.import_key.is_(None))
        for text, *rest in self._db.execute(query.order_by(_POSTS.key)):
            found[hash(text)].append(_OldPost(*rest))
        return found

    def _as_first_read(self, record: Record) -> Post:
        """The stored time stays, since packets that are out hold it too."""
        post, misread = record.post, record.misread_time
        if misread is None:
            return post
        stored = self._db.scalar(select(_POSTS.time).where(_POSTS.id == post.id))
        return replace(post, time=misread) if stored == schema.stamp(misread) else post

    def _id_for(
        self, post: Post, stems: list[tuple[str, list[str]]], stored: dict[str, int | None]
    ) -> str:
        minute, free = _minute(post), post.id not in self._claimed
        if free and post.id in stored and minute in (None, stored[post.id]):
            return post.id
        for stem, left_over in stems:
            family = self._family(stem) if stem in stored else {}
            for members in (family.get(minute, {}), family.get(None, {})):
                for name, extra in members.items():
                    columns = json.loads(extra).values()
                    if name not in self._claimed and all(each in columns for each in left_over):
                        del members[name]
                        return name
        if free and post.id not in stored:
            return post.id
        stem = stems[0][0]
        dated = f"{stem}-{post.time:%Y%m%dT%H%M}" if post.time else f"{stem}-undated"
        names = chain([dated], (f"{dated}-{number}" for number in count(2)))
        return next(name for name in names if name not in self._claimed)

    def _family(self, stem: str) -> _Family:
        if stem not in self._families:
            query = select(_POSTS.id, _POSTS.time, schema.texts.c.extra).join(schema.texts)
            query = query.where(_POSTS.id >= stem, _POSTS.id < f"{stem}.").order_by(_POSTS.key)
            family = self._families[stem] = {}
            for name, time, extra in self._db.execute(query):
                family.setdefault(time and time // _MINUTE, {})[name] = extra
        return self._families[stem]

    def _undisguised(self, post: Post) -> Post:
        """A pseudonymised export that comes back with labels is about the project's own posts."""
        if post.id.startswith(POST_MARK):
            post = replace(post, id=self._real_names.get(post.id, post.id))
        if post.author and post.author.startswith(AUTHOR_MARK):
            post = replace(post, author=self._real_names.get(post.author, post.author))
        return post

    @cached_property
    def _real_names(self) -> dict[str, str]:
        return {
            pseudonym(mark, name, self._secret): name
            for mark, column in ((POST_MARK, _POSTS.id), (AUTHOR_MARK, _POSTS.author))
            for name in self._db.scalars(select(column).where(column.is_not(None)).distinct())
        }
